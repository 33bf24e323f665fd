//! The installed release, as Helm has recorded it.

use std::collections::BTreeMap;

use crate::model::chart::Resource;
use crate::schema::crd::Crd;
use crate::version::{self, Version};

/// The revision that Helm would upgrade from.
pub struct InstalledRelease {
    pub name: String,
    pub revision: u64,
    pub content: RevisionContent,
    /// The revisions before it, oldest first.
    pub earlier: Vec<Revision>,
}

pub struct Revision {
    pub number: u64,
    /// `NAME-VERSION`.
    pub chart: String,
    pub status: String,
}

#[derive(Default)]
pub struct RevisionContent {
    pub namespace: String,
    pub chart_name: String,
    pub chart_version: String,
    /// The dependencies that are switched on.
    pub subcharts: Vec<String>,
    /// The CRDs in the manifest, which Helm updates and deletes.
    pub managed_crds: Vec<Crd>,
    /// Hooks, and `crds/` of the top chart. Helm keeps no record of a subchart's.
    pub other_crds: Vec<Crd>,
    /// The file of each CRD in `crds/`, by name.
    pub crd_files: BTreeMap<String, String>,
    pub resources: Vec<Resource>,
}

impl Revision {
    /// The version of its chart, if that is named `name`.
    pub fn version_of(&self, name: &str) -> Option<Version> {
        version_in(&self.chart, name)
    }
}

/// The version in `NAME-VERSION`, if the name is `name`.
pub fn version_in(chart: &str, name: &str) -> Option<Version> {
    version::parse(chart.strip_prefix(name)?.strip_prefix('-')?)
}
