//! The keys of the file, and what they mean for one chart.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use super::glob::Glob;
use super::ignore::Ignore;
use super::presets::{Cell, Demand, Preset};
use crate::escape::uri_part;
use crate::report::{DeployerKind, Impact, Level, Mark};
use crate::rules::Rule;
use crate::version::{self, Bump, Version};

/// The newest format that this program reads.
pub(super) const FORMAT: u64 = 1;
/// The whole file, or one chart's entry under `overrides`.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The version of this format.
    #[cfg_attr(test, schemars(extend("const" = FORMAT)))]
    pub(super) config_version: Option<u64>,
    /// Globs for the folders of the charts to check, from the top of the repository.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub charts: Vec<Glob>,
    /// Globs for the folders of charts to leave out. For `review`, the folders and files of pins and objects.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub exclude: Vec<Glob>,
    /// The branch whose merge base is used where no tag is.
    pub target_branch: Option<String>,
    /// Settings for single charts, by the name in Chart.yaml.
    pub overrides: BTreeMap<String, Config>,

    /// What a CRD change asks of a release.
    pub policy: Option<Preset>,
    /// Single rows of the policy.
    #[cfg_attr(test, schemars(schema_with = "super::schema::cells"))]
    pub(super) cells: BTreeMap<Cell, CellOverride>,
    /// The impact that a change with this mark counts as, at most.
    #[cfg_attr(test, schemars(schema_with = "super::schema::lower"))]
    pub lower: BTreeMap<Mark, Impact>,
    /// The level of each kind of finding.
    #[cfg_attr(test, schemars(schema_with = "super::schema::rule_levels"))]
    pub rules: BTreeMap<Rule, RuleLevel>,
    /// Changes and findings to leave out of the verdict.
    pub ignore: Vec<Ignore>,
    /// Chart versions that need no bump. They still need their note.
    pub(super) waivers: Vec<Waiver>,
    /// A commit. The unreleased changes that it has already ask for no bump and no note.
    #[cfg_attr(test, schemars(regex(pattern = "^[0-9a-f]{7,64}$")))]
    pub backlog: Option<String>,
    /// The oldest release that users may upgrade from. By default, those of the two years before the last one.
    pub upgrade_from: Option<String>,
    /// Whether each pull request sets the version, or a later step.
    pub releasing: Option<ReleaseMode>,
    /// Whose number the chart's version is.
    pub versioning: Option<Versioning>,
    /// Globs for the folders or files from which the chart's CRDs are generated, from the top of the repository.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub crd_sources: Option<Vec<Glob>>,
    /// How the packaged chart delivers the CRDs that its build adds, or whether a Job applies its `crds/`.
    pub crd_delivery: Option<CrdDelivery>,
    /// The form of release tags, such as `{name}-{version}`.
    #[cfg_attr(test, schemars(regex(pattern = r"\{version\}$")))]
    pub tag_pattern: Option<String>,
    /// The file that holds the upgrade notes, relative to the chart.
    pub notes_file: Option<String>,
    /// The address of an upgrade guide that notes link to. It may hold `{name}` and `{version}`.
    #[cfg_attr(test, schemars(regex(pattern = "^https://")))]
    pub(super) upgrade_guide: Option<String>,
    /// The controllers whose users get a line in a note. By default, all.
    #[cfg_attr(
        test,
        schemars(schema_with = "super::schema::controllers"),
        serde(default)
    )]
    pub(super) notes_controllers: Option<Vec<DeployerKind>>,
    /// What users give to `helm install`. `{name}` stands for the chart's name.
    pub chart_reference: Option<String>,
    /// The git repository, for commands that fetch raw files.
    #[cfg_attr(test, schemars(regex(pattern = "^https://")))]
    pub repository: Option<String>,
    /// Named sets of values under which the chart is checked, beside its defaults.
    pub profiles: BTreeMap<String, Profile>,

    /// For `review`: what deploys the charts, in place of what the repository suggests.
    pub deployer: Option<DeployerKind>,
    /// For `review`: what an upgrade does with `crds/`.
    pub upgrade_crds: Option<CrdPolicy>,
    /// For `review`: whether Argo CD or kubectl applies CRDs server-side.
    pub server_side_apply: Option<bool>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct CellOverride {
    #[cfg_attr(test, schemars(schema_with = "super::schema::bump", default))]
    bump: Option<Bump>,
    notes: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RuleLevel {
    Off,
    Note,
    Warning,
    Error,
}

/// Lifts the bump, but not the note, for one version.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Waiver {
    pub version: String,
    #[cfg_attr(test, schemars(regex(pattern = r"\S")))]
    pub reason: String,
}

/// When the version in `Chart.yaml` changes.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ReleaseMode {
    /// Each pull request sets it.
    EveryMerge,
    /// A later pull request, or the packaging, sets it.
    Later,
}

/// Whose number a chart's version is.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Versioning {
    /// The maintainer chooses it for the chart.
    Own,
    /// It is the version of the app.
    App,
    /// It is a date.
    Calendar,
}

/// How CRDs reach a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum CrdDelivery {
    /// They are in `crds/`, which Helm installs and never upgrades.
    CrdsDir,
    /// They are templates.
    Template,
    /// A Job, or the app itself, applies them in every upgrade.
    Job,
}

/// What an upgrade does with `crds/`, in Flux's words.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum CrdPolicy {
    /// Nothing.
    Skip,
    /// It creates the CRDs that are missing.
    Create,
    /// It also updates the others.
    CreateReplace,
}

/// Values under which the chart is checked, beside its defaults.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Values files, relative to the configuration.
    pub values: Vec<String>,
    /// Values, each as `key=value`.
    pub set: Vec<String>,
}

impl fmt::Display for Versioning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Own => "own",
            Self::App => "app",
            Self::Calendar => "calendar",
        })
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
            backlog: own.backlog.or_else(|| self.backlog.clone()),
            upgrade_from: own.upgrade_from.or_else(|| self.upgrade_from.clone()),
            releasing: own.releasing.or(self.releasing),
            versioning: own.versioning.or(self.versioning),
            crd_sources: own.crd_sources.or_else(|| self.crd_sources.clone()),
            crd_delivery: own.crd_delivery.or(self.crd_delivery),
            tag_pattern: own.tag_pattern.or_else(|| self.tag_pattern.clone()),
            notes_file: own.notes_file.or_else(|| self.notes_file.clone()),
            upgrade_guide: own.upgrade_guide.or_else(|| self.upgrade_guide.clone()),
            notes_controllers: own
                .notes_controllers
                .or_else(|| self.notes_controllers.clone()),
            chart_reference: own.chart_reference.or_else(|| self.chart_reference.clone()),
            repository: own.repository.or_else(|| self.repository.clone()),
            deployer: own.deployer.or(self.deployer),
            upgrade_crds: own.upgrade_crds.or(self.upgrade_crds),
            server_side_apply: own.server_side_apply.or(self.server_side_apply),
            ..Self::default()
        }
    }

    /// The address of the upgrade guide for one release.
    pub fn guide_for(&self, name: &str, version: &Version) -> Option<String> {
        let guide = self
            .upgrade_guide
            .as_ref()?
            .replace("{name}", &uri_part(name));
        Some(guide.replace("{version}", &version.to_string()))
    }

    pub fn controllers(&self) -> Vec<DeployerKind> {
        let all = || vec![DeployerKind::Flux, DeployerKind::Argocd];
        self.notes_controllers.clone().unwrap_or_else(all)
    }

    pub fn demand(&self, cell: Cell) -> Demand {
        let preset = self.policy.unwrap_or_default().demand(cell);
        let own = match self.cells.get(&cell) {
            // A fix is a kind of compatible change.
            None if cell == Cell::FixDelivered => self.cells.get(&Cell::CompatibleDelivered),
            own => own,
        };
        Demand {
            bump: own.and_then(|own| own.bump).unwrap_or(preset.bump),
            notes: own.and_then(|own| own.notes).unwrap_or(preset.notes),
        }
    }

    pub fn with_versioning(&self, versioning: Option<Versioning>) -> Self {
        Self {
            versioning,
            ..self.clone()
        }
    }

    /// Whether the version is not the maintainer's to choose, and nothing in the configuration asks for a bump anyway.
    pub fn has_bound_version(&self) -> bool {
        let is_bound = matches!(
            self.versioning,
            Some(Versioning::App | Versioning::Calendar)
        );
        let asks_for_bump = self.policy.is_some()
            || self.cells.values().any(|cell| cell.bump.is_some())
            || self.rules.get(&Rule::MajorBumpMissing) == Some(&RuleLevel::Error);
        is_bound && !asks_for_bump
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
