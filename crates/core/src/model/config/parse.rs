//! From the text of the file to its keys, or to what is wrong with it.

use super::ignore::Ignore;
use super::keys::{Config, FORMAT};
use crate::error::{Error, Result};
use crate::report::{DeployerKind, Impact};
use crate::rules::Rule;
use crate::{version, words};

/// The keys that an entry of `overrides` cannot have.
pub(super) const TOP_LEVEL_KEYS: [&str; 5] = [
    "config-version",
    "charts",
    "exclude",
    "target-branch",
    "overrides",
];

impl Config {
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        // Our own reader has the limits on depth and aliases.
        let documents = crate::yaml::documents(file, text)?;
        let Some(top) = documents.first().filter(|top| !top.is_null()) else {
            return Ok(Self::default());
        };
        // Checked first, since a newer format has keys that are unknown here.
        if let Some(format) = top
            .get("config-version")
            .filter(|format| format.to_json() != FORMAT)
        {
            let cause = format!(
                "config-version must be the number {FORMAT}; a higher one needs a newer crdlint"
            );
            return Err(Error::at(file, format.line, cause));
        }
        let config: Self = serde_yaml::from_str(text).map_err(|error| {
            let line = error
                .location()
                .and_then(|place| u32::try_from(place.line()).ok());
            Error::Input {
                file: file.into(),
                line,
                cause: with_suggestion(&error.to_string()),
                text: None,
            }
        })?;
        config
            .validate()
            .map_err(|cause| Error::input(file, cause))?;
        Ok(config)
    }

    fn validate(&self) -> std::result::Result<(), String> {
        self.validate_policy()?;
        if self
            .tag_pattern
            .as_ref()
            .is_some_and(|pattern| !pattern.ends_with("{version}"))
        {
            return Err("tag-pattern: must end in {version}, as in \"{name}-{version}\"".into());
        }
        if self
            .repository
            .as_ref()
            .is_some_and(|address| !address.starts_with("https://"))
        {
            return Err("repository: must be the https:// address of the git repository".into());
        }
        let is_address = |guide: &String| {
            guide.starts_with("https://")
                && !guide
                    .contains(|c: char| c.is_whitespace() || c.is_control() || "<>\\".contains(c))
        };
        if !self.upgrade_guide.iter().all(is_address) {
            return Err("upgrade-guide: must be an https:// address".into());
        }
        if self.controllers().contains(&DeployerKind::Helm) {
            return Err("notes-controllers: the controllers are flux and argocd".into());
        }
        for (name, chart) in &self.overrides {
            if chart.has_top_level_keys() {
                let keys = words::some_of(TOP_LEVEL_KEYS, TOP_LEVEL_KEYS.len());
                return Err(format!(
                    "overrides.{name}: {keys} belong at the top of the file"
                ));
            }
            chart
                .validate()
                .map_err(|cause| format!("overrides.{name}.{cause}"))?;
        }
        Ok(())
    }

    fn validate_policy(&self) -> std::result::Result<(), String> {
        for rule in self.rules.keys() {
            if rule.description().level.is_none() {
                return Err(format!(
                    "rules: {rule} is a kind of change and has no level; list it under `ignore`"
                ));
            }
        }
        for impact in self.lower.values() {
            if !matches!(impact, Impact::Compatible | Impact::Risky) {
                return Err(
                    "lower: a breaking change can count as `risky` or as `compatible`".into(),
                );
            }
        }
        // The name of a branch would accept whatever is merged into it.
        let is_commit =
            |id: &String| (7..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_hexdigit());
        if let Some(oldest) = self
            .upgrade_from
            .as_ref()
            .filter(|it| version::parse(it).is_none())
        {
            return Err(format!("upgrade-from: `{oldest}` is not a version"));
        }
        if !self.backlog.iter().all(is_commit) {
            return Err("backlog: must be the id of a commit".into());
        }
        for waiver in &self.waivers {
            if version::parse(&waiver.version).is_none() {
                return Err(format!("waivers: `{}` is not a version", waiver.version));
            }
        }
        let of_ignores = self.ignore.iter().map(|ignore| &ignore.reason);
        let mut reasons = of_ignores.chain(self.waivers.iter().map(|waiver| &waiver.reason));
        if reasons.any(|reason| reason.trim().is_empty()) {
            return Err("every ignore and waiver needs a reason".into());
        }
        if self.ignore.iter().any(Ignore::matches_everything) {
            return Err("ignore: an entry needs a rule, crd, version or path".into());
        }
        Ok(())
    }

    fn has_top_level_keys(&self) -> bool {
        self.config_version.is_some()
            || !self.charts.is_empty()
            || !self.exclude.is_empty()
            || self.target_branch.is_some()
            || !self.overrides.is_empty()
    }
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a question about the nearest name.
fn with_suggestion(message: &str) -> String {
    let message = message
        .rsplit_once(" at line ")
        .map_or(message, |(message, _)| message);
    let split = message
        .split_once("`, expected ")
        .filter(|(problem, _)| problem.contains("unknown "));
    let Some((problem, known)) = split else {
        return message.into();
    };
    let given = problem.rsplit('`').next().unwrap_or_default();
    let problem = problem
        .replace("unknown field", "unknown key")
        .replace("unknown variant", "unknown name");
    let names = known
        .split('`')
        .skip(1)
        .step_by(2)
        .map(|name| (strsim::jaro_winkler(&given.to_lowercase(), name), name));
    match names.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness > 0.75 => {
            format!("{problem}`; did you mean `{name}`?")
        }
        _ if known.contains(Rule::CrdInvalid.id()) => {
            format!("{problem}`; `crdlint explain` lists the rules")
        }
        _ => format!("{problem}`; expected {known}"),
    }
}
