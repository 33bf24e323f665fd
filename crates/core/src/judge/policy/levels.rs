//! The levels and the ignores of the configuration, applied to findings.

use crate::model::config::Config;
use crate::model::config::ignore::Ignore;
use crate::report::Finding;

pub struct Levelled {
    pub findings: Vec<Finding>,
    /// The ignores that matched a finding.
    pub used_ignores: Vec<Ignore>,
}

/// Gives each finding its configured level, if it has one, and leaves out those that are off or ignored.
pub fn with_levels(findings: Vec<Finding>, config: &Config) -> Levelled {
    let is_used = |ignore: &&Ignore| {
        findings
            .iter()
            .any(|finding| ignore.matches_finding(finding))
    };
    let used_ignores: Vec<Ignore> = config.ignore.iter().filter(is_used).cloned().collect();
    let mut kept = Vec::new();
    for finding in findings {
        let level = match config.rules.get(&finding.rule) {
            Some(configured) => configured.level(),
            None => Some(finding.level),
        };
        if let Some(level) = level
            && !used_ignores
                .iter()
                .any(|ignore| ignore.matches_finding(&finding))
        {
            kept.push(finding.with_level(level));
        }
    }
    Levelled {
        findings: kept,
        used_ignores,
    }
}
