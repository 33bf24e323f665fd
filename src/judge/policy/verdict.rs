//! The policy, applied to one release. It changes nothing that it is given.

use std::collections::BTreeMap;

use super::causes::{self, Reason};
use super::cosmetic;
use super::demands::Demands;
use super::levels::with_levels;
use super::release::{Release, Timing};
use crate::input::repo::config::Config;
use crate::input::repo::config::ignore::Ignore;
use crate::input::repo::config::presets::{Cell, Demand, Preset};
use crate::judge::comparison::Comparison;
use crate::remark::Remark;
use crate::report::{BumpVerdict, Change, Finding, Level, NotesVerdict};
use crate::rules::Rule;
use crate::version::Version;

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// Every change, with the reason if it is ignored.
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    pub bump: Option<BumpVerdict>,
    pub notes: Option<NotesVerdict>,
    /// The version to release. Like `bump` and `notes`, it is `None` for a new chart.
    pub version: Option<Version>,
    pub remarks: Vec<Remark>,
    pub used_ignores: Vec<Ignore>,
}

/// Judges the changes and hazards under all values. Without `release`, the chart is new.
pub fn judge(comparison: &Comparison, release: Option<&Release>, config: &Config) -> Verdict {
    let of_hazards = comparison
        .described()
        .into_iter()
        .map(|described| described.finding)
        .chain(comparison.outside.iter().cloned());
    let Some(release) = release else {
        let levelled = with_levels(of_hazards.collect(), config);
        let changes = comparison.changes().into_iter().cloned().collect();
        return Verdict {
            changes,
            findings: levelled.findings,
            used_ignores: levelled.used_ignores,
            ..Verdict::default()
        };
    };
    let changes: Vec<Change> = comparison
        .changes()
        .into_iter()
        .map(|change| with_ignore(change, config))
        .collect();
    let reasons = causes::all(comparison, &changes, config);
    let demands = Demands {
        comparison,
        release,
        reasons: &reasons,
        config,
    };
    let bump = demands.bump();
    let note = demands.note(&bump.version);
    let unmet: Vec<Finding> = bump.finding.into_iter().chain(note.finding).collect();

    // What only a later release has to do is advice, unless the upgrade does harm.
    let can_wait = !reasons
        .iter()
        .any(|reason| matches!(reason, Reason::Harm(..)));
    let as_advice = |findings: Vec<Finding>| {
        findings
            .into_iter()
            .map(|finding| finding.with_level(Level::Note))
            .collect()
    };
    let unmet = with_levels(
        if matches!(release.timing, Timing::Later | Timing::AlreadyMerged) && can_wait {
            as_advice(unmet)
        } else {
            unmet
        },
        config,
    );
    // A configured level holds a branch to its own changes, and these are not its own.
    let is_backlog = release.timing == Timing::AlreadyMerged && can_wait;
    let unmet_findings = if is_backlog {
        as_advice(unmet.findings)
    } else {
        unmet.findings
    };

    // Nobody has to apply a CRD for its wording, so the hazard that says so makes way.
    let allows_rewording = config.demand(Cell::Cosmetic) == Demand::default();
    let reworded = if allows_rewording {
        cosmetic::reworded(&reasons, comparison)
    } else {
        BTreeMap::new()
    };
    let is_about_wording = |finding: &Finding| {
        finding.rule == Rule::CrdNotUpgraded
            && finding
                .subject
                .as_deref()
                .is_some_and(|crd| reworded.contains_key(crd))
    };
    let of_wording = if config.policy == Some(Preset::Semver) {
        Vec::new()
    } else {
        cosmetic::findings(&reworded, comparison)
    };
    let others = with_levels(
        of_wording
            .into_iter()
            .chain(of_hazards.filter(|finding| !is_about_wording(finding)))
            .collect(),
        config,
    );

    let for_changes = config
        .ignore
        .iter()
        .filter(|ignore| changes.iter().any(|change| ignore.matches_change(change)));
    Verdict {
        findings: [unmet_findings, others.findings].concat(),
        bump: Some(bump.verdict),
        notes: Some(note.verdict),
        version: Some(bump.version),
        remarks: Vec::from_iter(bump.waiver),
        used_ignores: for_changes
            .cloned()
            .chain(unmet.used_ignores)
            .chain(others.used_ignores)
            .collect(),
        changes,
    }
}

fn with_ignore(change: &Change, config: &Config) -> Change {
    let ignore = config
        .ignore
        .iter()
        .find(|ignore| ignore.matches_change(change));
    Change {
        ignored: ignore.map(|ignore| ignore.reason.clone()),
        ..change.clone()
    }
}

impl Verdict {
    pub fn has(&self, rule: Rule) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }

    pub fn needs_note(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.required)
    }
}
