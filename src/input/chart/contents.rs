//! What one version of a chart puts into a cluster.

use std::collections::BTreeSet;

use super::resource::Resource;
use super::shipped::Shipped;
use crate::remark::Remark;
use crate::schema::crd::Defect;

#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// Every CRD and variant, whether or not the values switch it on.
    pub crds: Vec<Shipped>,
    /// The text of the templated CRDs that have conditions inside their spec, with every branch taken.
    pub written: Vec<Shipped>,
    /// What else a fresh install renders, hooks included.
    pub resources: Vec<Resource>,
    /// Files in `crds/` that make `helm install` fail, with the reason.
    pub defects: Vec<(String, Defect)>,
    /// Whether Helm 3 would print the files of `crds/` with no `---` between them.
    pub crds_dir_runs_together: bool,
    /// Templates that did not render, so nothing is known of their resources.
    pub left_out: BTreeSet<String>,
    /// The keys of the values that can switch a CRD.
    pub gate_keys: BTreeSet<String>,
    pub remarks: Vec<Remark>,
}
