//! What one version of a chart puts into a cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::resource::Resource;
use super::shipped::Shipped;
use crate::remark::{Remark, RemarkId};
use crate::schema::crd::Defect;
use crate::yaml::Json;

#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// Every CRD and variant, whether or not the values switch it on.
    pub crds: Vec<Shipped>,
    /// The text of the templated CRDs that have conditions inside their spec, in enough forms to take every branch.
    pub written: Vec<Shipped>,
    /// What else a fresh install renders, hooks included.
    pub resources: Vec<Resource>,
    /// Files in `crds/` that make `helm install` fail, with the reason.
    pub defects: Vec<(String, Defect)>,
    /// Templates that did not render, so nothing is known of their resources.
    pub left_out: BTreeSet<String>,
    /// The keys of the values that can switch a CRD.
    pub gate_keys: BTreeSet<String>,
    /// The files that are too large for Helm, with their sizes.
    pub oversized_files: Vec<(String, u64)>,
    /// Where a post-renderer needs them: the document of each CRD that is switched on, by name.
    pub documents: BTreeMap<String, Json>,
    pub version_label: Option<VersionLabel>,
    pub has_unvendored_dependency: bool,
    pub remarks: Vec<Remark>,
}

/// A label that is invalid once Flux has added `+DIGEST` to the chart's version.
#[derive(Debug, Clone)]
pub struct VersionLabel {
    pub key: String,
    pub file: String,
}

impl Contents {
    /// The CRDs that the given values switch on.
    pub fn enabled_crds(&self) -> impl Iterator<Item = &Shipped> {
        self.crds.iter().filter(|shipped| shipped.enabled)
    }

    /// The forms that the CRD `name` has under any values.
    pub fn variants(&self, name: &str) -> impl Iterator<Item = &Shipped> {
        self.crds
            .iter()
            .filter(move |shipped| shipped.crd.name == name)
    }

    pub fn enabled_crd(&self, name: &str) -> Option<&Shipped> {
        self.enabled_crds().find(|shipped| shipped.crd.name == name)
    }

    /// Whether something had to be stood in for to render the chart.
    pub fn has_placeholders(&self) -> bool {
        self.remarks
            .iter()
            .any(|remark| remark.id == RemarkId::RenderRepaired)
    }
}
