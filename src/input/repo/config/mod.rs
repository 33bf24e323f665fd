//! `.crdlint.yaml`. `schemas/config.schema.json` describes the same format for editors.

pub mod ignore;
pub mod presets;

use std::collections::BTreeMap;
use std::fmt;

use globset::GlobMatcher;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::report::{Impact, Level, Mark};
use crate::rules::Rule;
use crate::version::{self, Bump, Version};
use ignore::Ignore;
use presets::{Cell, Demand, Preset};

/// The newest format that this program reads.
const FORMAT: u64 = 1;

/// The whole file, or one chart's entry under `overrides`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    config_version: Option<u64>,
    pub charts: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub target_branch: Option<String>,
    pub overrides: BTreeMap<String, Config>,

    pub policy: Option<Preset>,
    cells: BTreeMap<Cell, CellOverride>,
    /// The impact that a breaking change with this mark counts as.
    pub lower: BTreeMap<Mark, Impact>,
    pub rules: BTreeMap<Rule, RuleLevel>,
    pub ignore: Vec<Ignore>,
    waivers: Vec<Waiver>,
    pub releasing: Option<ReleaseMode>,
    pub tag_pattern: Option<String>,
    pub notes_file: Option<String>,
    pub chart_reference: Option<String>,
    pub repository: Option<String>,
    pub profiles: BTreeMap<String, Profile>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct CellOverride {
    bump: Option<Bump>,
    notes: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleLevel {
    Off,
    Note,
    Warning,
    Error,
}

/// Lifts the bump, but not the note, for one version.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Waiver {
    version: String,
    reason: String,
}

/// When the version in `Chart.yaml` changes.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReleaseMode {
    /// Each pull request sets it.
    EveryMerge,
    /// A later pull request, or the packaging, sets it.
    Later,
}

/// Values under which the chart is checked, beside its defaults.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub values: Vec<String>,
    pub set: Vec<String>,
}

/// A pattern for folders.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(GlobMatcher);

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        Ok(Self(
            globset::GlobBuilder::new(text)
                .literal_separator(true)
                .build()?
                .compile_matcher(),
        ))
    }
}

impl Glob {
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

impl RuleLevel {
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Off => None,
            Self::Note => Some(Level::Note),
            Self::Warning => Some(Level::Warning),
            Self::Error => Some(Level::Error),
        }
    }
}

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
            }
        })?;
        config
            .validate()
            .map_err(|cause| Error::input(file, cause))?;
        Ok(config)
    }

    fn validate(&self) -> std::result::Result<(), String> {
        if let Some(rule) = self
            .rules
            .keys()
            .find(|rule| rule.description().level.is_none())
        {
            return Err(format!(
                "rules: {rule} is a kind of change and has no level; list it under `ignore`"
            ));
        }
        if self
            .lower
            .values()
            .any(|impact| !matches!(impact, Impact::Compatible | Impact::Risky))
        {
            return Err("lower: a breaking change can count as `risky` or as `compatible`".into());
        }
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
        if let Some(waiver) = self
            .waivers
            .iter()
            .find(|waiver| version::parse(&waiver.version).is_none())
        {
            return Err(format!("waivers: `{}` is not a version", waiver.version));
        }
        let reasons = self.ignore.iter().map(|ignore| &ignore.reason);
        if reasons
            .chain(self.waivers.iter().map(|waiver| &waiver.reason))
            .any(|reason| reason.trim().is_empty())
        {
            return Err("every ignore and waiver needs a reason".into());
        }
        if self.ignore.iter().any(Ignore::matches_everything) {
            return Err("ignore: an entry needs a rule, crd, version or path".into());
        }
        for (name, chart) in &self.overrides {
            let has_lists = !(chart.charts.is_empty()
                && chart.exclude.is_empty()
                && chart.overrides.is_empty());
            if has_lists || chart.target_branch.is_some() || chart.config_version.is_some() {
                let keys = "config-version, charts, exclude, target-branch and overrides";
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

    /// The settings of one chart. Its own lists and mappings add to the general ones.
    pub fn for_chart(&self, name: &str) -> Self {
        let own = self.overrides.get(name).cloned().unwrap_or_default();
        Self {
            policy: own.policy.or(self.policy),
            cells: self.cells.clone().into_iter().chain(own.cells).collect(),
            lower: self.lower.clone().into_iter().chain(own.lower).collect(),
            rules: self.rules.clone().into_iter().chain(own.rules).collect(),
            profiles: self
                .profiles
                .clone()
                .into_iter()
                .chain(own.profiles)
                .collect(),
            ignore: [self.ignore.clone(), own.ignore].concat(),
            waivers: [self.waivers.clone(), own.waivers].concat(),
            releasing: own.releasing.or(self.releasing),
            tag_pattern: own.tag_pattern.or_else(|| self.tag_pattern.clone()),
            notes_file: own.notes_file.or_else(|| self.notes_file.clone()),
            chart_reference: own.chart_reference.or_else(|| self.chart_reference.clone()),
            repository: own.repository.or_else(|| self.repository.clone()),
            ..Self::default()
        }
    }

    pub fn demand(&self, cell: Cell) -> Demand {
        let preset = self.policy.unwrap_or_default().demand(cell);
        let own = self.cells.get(&cell);
        Demand {
            bump: own.and_then(|own| own.bump).unwrap_or(preset.bump),
            notes: own.and_then(|own| own.notes).unwrap_or(preset.notes),
        }
    }

    /// The reason for which `version` needs no bump.
    pub fn waiver(&self, version: &Version) -> Option<&str> {
        let waiver = self
            .waivers
            .iter()
            .find(|waiver| version::parse(&waiver.version).as_ref() == Some(version));
        waiver.map(|waiver| waiver.reason.as_str())
    }
}

impl fmt::Display for ReleaseMode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::EveryMerge => "every merge is a release",
            Self::Later => "the version is set at release",
        })
    }
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a question about the nearest name.
fn with_suggestion(message: &str) -> String {
    let message = message
        .rsplit_once(" at line ")
        .map_or(message, |(message, _)| message);
    let split = message
        .split_once("`, expected ")
        .filter(|(complaint, _)| complaint.contains("unknown "));
    let Some((complaint, known)) = split else {
        return message.into();
    };
    let given = complaint.rsplit('`').next().unwrap_or_default();
    let complaint = complaint
        .replace("unknown field", "unknown key")
        .replace("unknown variant", "unknown name");
    let names = known
        .split('`')
        .skip(1)
        .step_by(2)
        .map(|name| (strsim::jaro_winkler(&given.to_lowercase(), name), name));
    match names.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness > 0.75 => {
            format!("{complaint}`; did you mean `{name}`?")
        }
        _ if known.contains(Rule::CrdInvalid.id()) => {
            format!("{complaint}`; `crdlint explain` lists the rules")
        }
        _ => format!("{complaint}`; expected {known}"),
    }
}
