//! What is read for one comparison. `of_charts` and `of_cluster` gather it.

use std::collections::{BTreeMap, BTreeSet};

use super::upgrade::UpgradeManifest;
use super::values_schema::ValuesFault;
use crate::error::Result;
use crate::input::chart::{ChartTree, Contents, release_size};
use crate::input::cluster::ClusterState;
use crate::input::repo::survey::CrdHome;
use crate::remark::Remark;
use crate::schema::KubeVersion;
use crate::yaml::Json;

/// Which resources matter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only the templates that can yield a CRD are rendered.
    Crds,
    /// Other resources too, if the chart has CRDs. For a chart that was found, and not asked for.
    ChartsWithCrds,
    Everything,
}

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
    /// For a live cluster: what `values.schema.json` refuses.
    pub values_faults: Vec<ValuesFault>,
    /// Where the CRDs that the new chart no longer has are now, by name.
    pub elsewhere: BTreeMap<String, Elsewhere>,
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
}

#[derive(Debug, Clone)]
pub struct ReleaseSize {
    /// Of what Helm can store.
    pub percent: usize,
    /// The chart's `Chart.yaml`.
    pub file: String,
}

impl ReleaseSize {
    pub(super) fn of(chart: &ChartTree, manifest: &str, scope: Scope) -> Result<Option<Self>> {
        if scope == Scope::Crds {
            return Ok(None);
        }
        let percent = release_size::percent(chart.top, manifest)?;
        Ok(percent.map(|percent| Self {
            percent,
            file: chart.top.metadata.file.clone(),
        }))
    }
}
