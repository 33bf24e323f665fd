//! The checks that the API server makes before it takes a CRD.

mod defects;
mod definition;
mod structure;
mod values;

use defects::Defects;

use crate::schema::KubeVersion;
use crate::schema::crd::{Crd, Defect};

/// Why the server would refuse a CRD that was read without a defect.
pub fn defects(crd: &Crd, kube: Option<KubeVersion>) -> Vec<Defect> {
    let mut defects = Defects::default();
    defects.definition(crd);
    // v1beta1 asked for a structural schema only where it pruned.
    if !(crd.written.legacy_api && crd.preserve_unknown_fields) {
        for version in &crd.versions {
            defects.structure(version);
        }
    }
    if defects.0.is_empty() {
        for version in &crd.versions {
            values::visit(&version.schema, true, kube, &mut defects.0);
        }
    }
    // Versions can share one schema.
    defects.0.sort();
    defects.0.dedup();
    defects.0
}
