//! What is read for one comparison.

use std::collections::{BTreeMap, BTreeSet};

use super::chart::{Contents, Resource};
use super::cluster::ClusterState;
use crate::remark::Remark;
use crate::schema::KubeVersion;
use crate::yaml::Json;

/// Helm is always told a version, since its default differs between Helm 3 and 4.
pub const DEFAULT_KUBE_VERSION: &str = "1.34.0";

/// Every current cluster lists this, and Helm without a cluster does not.
pub const CRD_API: &str = "apiextensions.k8s.io/v1/CustomResourceDefinition";

/// Everything that is read for one comparison.
#[derive(Debug, Default)]
pub struct Inventory {
    pub old: Contents,
    pub new: Contents,
    /// What the cluster holds before the upgrade. `None` for a first release.
    pub state: Option<ClusterState>,
    /// What the upgrade renders, where that can differ from a fresh install.
    pub upgrade: Option<UpgradeManifest>,
    /// `None` if the new release is surely small.
    pub release_size: Option<ReleaseSize>,
    /// The CRDs that `helm show crds` prints, if that is all of the new chart's and nothing else, in Helm 3 as in Helm 4.
    pub shown_by_helm: Option<BTreeSet<String>>,
    /// For a live cluster: the document of each new CRD, by name.
    pub documents: BTreeMap<String, Json>,
    /// For a live cluster: the manifest as Helm printed it.
    pub manifest: String,
    /// For a live cluster: what `values.schema.json` refuses.
    pub values_faults: Vec<ValuesFault>,
    /// Where the CRDs that the new chart no longer has are now, by name.
    pub elsewhere: BTreeMap<String, Elsewhere>,
    /// What `--reuse-values` makes of the upgrade, where that was tried.
    pub reused: Option<Reused>,
    pub unread_files: Vec<UnreadFile>,
    pub release: String,
    pub namespace: String,
    pub kube: Option<KubeVersion>,
    /// The new chart's `kubeVersion`. In a live cluster only its own version counts.
    pub kube_version_range: Option<String>,
    pub old_kube_version_range: Option<String>,
    pub remarks: Vec<Remark>,
}

/// Where a CRD that has left a chart lives on.
#[derive(Debug, Clone, PartialEq)]
pub enum Elsewhere {
    /// Another chart of the repository ships it.
    Chart(CrdHome),
    /// The repository still generates it, or a dependency that was not read may have it.
    Possibly,
    /// The chart has the same kind under this name, in another API group.
    Renamed(String),
    /// Users have to bring it, since this template of the chart still makes an object of it.
    StillUsed(String),
}

#[derive(Debug, Clone)]
pub struct ReleaseSize {
    /// Of what Helm can store.
    pub percent: usize,
    /// The chart's `Chart.yaml`.
    pub file: String,
}

#[derive(Debug)]
pub struct UpgradeManifest {
    /// The names of the CRDs that are ordinary templates.
    pub crds: BTreeSet<String>,
    /// The CRDs for which a template refuses the upgrade, until they are applied.
    pub guarded: BTreeSet<String>,
    pub resources: Vec<Resource>,
    pub remarks: Vec<Remark>,
}

/// A value that a schema refuses. It never holds the value, which may be a secret.
#[derive(Debug, Clone)]
pub struct ValuesFault {
    /// The schema.
    pub file: String,
    pub path: String,
    pub cause: String,
}

/// A chart that ships a CRD.
#[derive(Debug, Clone, PartialEq)]
pub struct CrdHome {
    pub chart: String,
    pub path: String,
    /// Whether the CRD is a template there, and so has to belong to that chart's release.
    pub is_template: bool,
}

/// A dependency whose CRDs may have changed, and that could not be read on both sides.
#[derive(Debug, Clone, PartialEq)]
pub struct UnreadDependency {
    pub name: String,
    /// `None` on the side that does not have it.
    pub old_version: Option<String>,
    pub new_version: Option<String>,
}

/// A file that differs and looks like part of a CRD, though no CRD was read from it.
#[derive(Debug, Clone)]
pub struct UnreadFile {
    pub file: String,
    /// Whether it is a part or a copy of CRDs that were read, so that any change in those accounts for it.
    pub may_be_compared: bool,
}

/// The new chart, rendered with the defaults of the old one.
#[derive(Debug, Clone)]
pub enum Reused {
    /// With the names of its templated CRDs.
    Renders(BTreeSet<String>),
    Fails {
        file: String,
        /// Whether that template is one that delivers CRDs.
        is_for_crds: bool,
        cause: String,
    },
}
