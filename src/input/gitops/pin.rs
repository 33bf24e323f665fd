//! One release whose chart and version a repository names.

use super::documents::Documents;
use super::placeholder;
use super::values::PinValues;
use crate::input::source::remote::{Remote, without_credentials};
use crate::model::chart::VersionRange;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::base_name;
use crate::yaml::{Json, Located};

/// Addresses come from the repository, so none may start a plugin of Helm that clones or runs what it is given.
const SCHEMES: [&str; 5] = ["https://", "http://", "oci://", "s3://", "gs://"];
/// What a pin with no version means.
const ANY_VERSION: &str = "*";

#[derive(Debug, Clone)]
pub struct PinnedChart {
    pub format: PinFormat,
    /// The entry point that deploys it, which tells the clusters of one repository apart.
    pub root: String,
    /// The file that declares the release. The version may be in a source or a patch.
    pub file: String,
    pub chart: PinnedVersion,
    pub release: Rollout,
    /// Whether values or `installed: false` switch it off.
    pub is_off: bool,
    pub helm_release: Option<HelmReleaseIdentity>,
    /// Whether the deployer is a guess, since nothing in the repository deploys the wrapper or the kustomization.
    pub is_deployer_assumed: bool,
}

/// If either changes, Flux uninstalls the release.
#[derive(Debug, Clone)]
pub struct HelmReleaseIdentity {
    /// Of the HelmRelease itself.
    pub name: String,
    pub storage_namespace: Option<String>,
    /// Whether the HelmRelease is deleted when it leaves the repository.
    pub is_pruned: bool,
}

/// How a chart is rolled out.
#[derive(Debug, Clone, PartialEq)]
pub struct Rollout {
    pub name: String,
    pub namespace: Option<String>,
    pub values: PinValues,
    pub deployment: Deployment,
    pub options: HelmOptions,
}

/// How the deployer runs Helm, where that is not as usual.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct HelmOptions {
    /// Whether the old chart's defaults stay, as with `--reuse-values`.
    pub reuses_values: bool,
    pub skips_schema: bool,
    /// For plain manifests: whether Flux deletes one that leaves them.
    pub prunes: bool,
    pub skips_hooks: bool,
    /// Whether a values file that the chart lacks is passed over.
    pub ignores_missing_files: bool,
    /// Whether a chart of another name upgrades the release all the same.
    pub renames_in_place: bool,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    /// Kustomizations without files, which the rendered CRDs go through in turn.
    pub post_renderers: Vec<Json>,
    /// The keys of the release that are not read, and could change the outcome.
    pub unread_keys: Vec<String>,
}

/// Those of a mapping's keys that are not among the words of `known`, each after `start`.
pub fn unread_keys(mapping: &Located, start: &str, known: &str) -> Vec<String> {
    let keys = mapping.entries().map(|(key, _)| key);
    let unread = keys.filter(|key| !known.split_whitespace().any(|it| it == *key));
    unread.map(|key| format!("{start}{key}")).collect()
}

#[derive(Debug, Clone, PartialEq)]
pub struct PinnedVersion {
    pub name: String,
    /// As it is spelled.
    pub version: String,
    pub file: String,
    pub line: u32,
    pub origin: ChartOrigin,
    /// The files and folders from which a template or a generator may fill the version in.
    pub filled_from: Vec<String>,
    pub unwritten: Option<UnwrittenVersion>,
}

/// A template has no line with the version, so its actions may add one.
#[derive(Debug, Clone, PartialEq)]
pub struct UnwrittenVersion {
    /// The first action from the place of the version on. It may hold a secret.
    pub action: String,
    /// The keys under which its values are likely to have the version.
    pub keys: &'static [&'static str],
}

#[derive(Debug, Clone, PartialEq)]
pub enum ChartOrigin {
    Published(Remote),
    /// A chart in this folder of the repository.
    Folder(String),
    /// No chart, but the CRDs in these files of the repository.
    Files(Vec<String>),
    /// No chart, but the CRDs in the file at this address.
    Address(String),
    /// With the reason.
    Unresolved(String),
}

impl PinnedChart {
    /// A pin that is switched on, and is declared in the file of its version.
    pub fn new(format: PinFormat, root: &str, chart: PinnedVersion, release: Rollout) -> Self {
        Self {
            format,
            root: root.into(),
            file: chart.file.clone(),
            chart,
            release,
            is_off: false,
            helm_release: None,
            is_deployer_assumed: false,
        }
    }
}

impl Rollout {
    /// With no values and no options.
    pub fn plain(name: &str, deployment: Deployment) -> Self {
        Self {
            name: name.into(),
            namespace: None,
            values: PinValues::default(),
            deployment,
            options: HelmOptions::default(),
        }
    }
}

impl PinnedVersion {
    /// For what no chart repository has.
    pub fn unpublished(name: &str, version: &str, file: &str, origin: ChartOrigin) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            file: file.into(),
            line: 1,
            origin,
            filled_from: Vec::new(),
            unwritten: None,
        }
    }

    /// The chart `name` in the repository or registry at `address`. `version` is null where `holder` leaves it out.
    pub fn new(
        name: &str,
        address: Result<&str, String>,
        version: &Located,
        holder: &Located,
    ) -> Self {
        let spelled = version.spelled().unwrap_or(ANY_VERSION.into());
        let origin = address.and_then(|address| remote(name, address, &spelled));
        let place = version.or(holder);
        Self {
            name: base_name(&placeholder::unmasked(name)).into(),
            filled_from: Vec::new(),
            unwritten: None,
            version: placeholder::unmasked(&spelled),
            file: place.file.to_string(),
            line: place.line,
            origin: origin.map_or_else(ChartOrigin::Unresolved, ChartOrigin::Published),
        }
    }

    /// The chart at an address of a registry that ends in its name.
    pub fn in_registry(address: &str, version: &Located, holder: &Located) -> Self {
        let address = address.trim_end_matches('/');
        let (place, name) = address.rsplit_once('/').unwrap_or_default();
        Self::new(name, Ok(place), version, holder)
    }

    /// If it is in a template and has no version, `keys` are watched in place of one.
    pub fn or_watching(self, documents: &Documents, keys: &'static [&'static str]) -> Self {
        if self.version != ANY_VERSION || self.unwritten.is_some() {
            return self;
        }
        let template = documents.template(&self.file);
        let action = template.and_then(|text| placeholder::first_action(text, self.line));
        Self {
            unwritten: action.map(|action| UnwrittenVersion { action, keys }),
            ..self
        }
    }

    pub fn filled_from(self, places: Vec<String>) -> Self {
        Self {
            filled_from: places,
            ..self
        }
    }
}

fn remote(name: &str, address: &str, version: &str) -> Result<Remote, String> {
    let shown = without_credentials(address);
    for (what, text) in [
        ("version", version),
        ("chart's name", name),
        ("address", &shown),
    ] {
        if placeholder::is_unresolved(text) {
            return Err(format!(
                "the {what} {} is filled in later, by a variable, a template or a generator",
                placeholder::unmasked(text)
            ));
        }
    }
    let address = address.trim_end_matches('/');
    if let Some((_, digest)) = version.split_once("sha256:")
        && address.starts_with("oci://")
    {
        return Ok(Remote {
            chart: format!("{address}/{name}@sha256:{digest}"),
            repository: None,
            version: None,
        });
    }
    // A tag cannot hold the `+` of a version, so Helm pushes it as `_`.
    let exact = version.replace('_', "+");
    if !VersionRange::parse(&exact).is_exact() {
        return Err(format!(
            "the version {version} is a range or a moving tag, so the repository does not say which release runs"
        ));
    }
    let remote = Remote::in_repository(name, address, Some(exact));
    if remote.repository.is_some() && !SCHEMES.iter().any(|scheme| address.starts_with(scheme)) {
        return Err(format!(
            "{shown} is not the address of a chart repository or a registry"
        ));
    }
    Ok(remote)
}

/// A pin at the base, and in the work tree.
pub struct PinBump {
    pub old: PinnedChart,
    pub new: PinnedChart,
    /// False if only the values differ, or the release is removed.
    pub version_differs: bool,
}

impl PinBump {
    /// Why one of the two charts cannot be had, if so.
    pub fn unresolved(&self) -> Option<&str> {
        [&self.new, &self.old]
            .into_iter()
            .find_map(|pin| match &pin.chart.origin {
                ChartOrigin::Unresolved(why) => Some(why.as_str()),
                _ => None,
            })
    }
}

impl ChartOrigin {
    pub fn is_chart(&self) -> bool {
        !matches!(self, Self::Files(_) | Self::Address(_))
    }

    pub fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Published(remote) => Some(remote),
            _ => None,
        }
    }
}
