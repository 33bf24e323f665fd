//! The live CRDs of a release, what Helm has recorded of them, and what the server says to new ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::state::ClusterState;
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// Where a CRD has the certificate of its conversion webhook.
pub const CA_BUNDLE: &str = "/spec/conversion/webhook/clientConfig/caBundle";

/// CRDs by name.
pub type Crds = BTreeMap<String, Arc<Crd>>;

/// The CRDs that the charts of a release had.
#[derive(Default)]
pub struct Records {
    /// Of the installed chart.
    pub version: String,
    pub installed: Crds,
    /// From the earlier revisions whose chart is older than the new one.
    pub earlier: Vec<Arc<Crd>>,
}

pub struct Snapshot {
    pub state: ClusterState,
    pub records: Records,
    /// Each live CRD as the server has it. The state leaves out what others have added.
    pub documents: BTreeMap<String, Json>,
}

/// What the server says to one CRD.
#[derive(Debug, Clone, PartialEq)]
pub enum DryRun {
    Accepted,
    /// The user may not write CRDs, and so may not try to.
    Forbidden,
    /// Server-side apply meets fields of another manager.
    Conflict(String),
    /// It refuses what server-side apply merges, and takes the CRD as a replacement.
    MergeRefused(String),
    Refused(String),
}
