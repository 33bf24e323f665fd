//! The checks that the API server makes before it takes a CRD. `docs/validity.md` lists them.

mod advice;
mod assessment;
mod budget;
mod charge;
mod defaults;
mod definition;
mod field_path;
mod rules;
mod structure;
#[cfg(test)]
mod tests;
mod versions;
mod webhook;

pub use assessment::{Assessment, Caution, CautionKind, Requirement, Shortfall};

use crate::schema::KubeVersion;
use crate::schema::crd::{Crd, Defect, Version};

/// Why the server would refuse a CRD that was read without a defect.
pub fn defects(crd: &Crd, kube: Option<KubeVersion>) -> Vec<Defect> {
    assess(crd, None, kube).defects
}

/// What a server of this version, or else the newest, makes of a CRD. The CRD's `previous` form only serves to say
/// which bound was raised.
pub fn assess(crd: &Crd, previous: Option<&Crd>, kube: Option<KubeVersion>) -> Assessment {
    let mut assessment = Assessment::new(kube);
    definition::check(crd, &mut assessment);
    webhook::check(crd, &mut assessment);
    versions::check(crd, &mut assessment);
    for version in &crd.versions {
        let previous = previous.and_then(|previous| previous.version(&version.name));
        assessment.include(assess_schema(crd, version, previous, kube));
    }
    assessment.finish()
}

/// Each step builds on the one before, and is skipped if that found a defect.
fn assess_schema(
    crd: &Crd,
    version: &Version,
    previous: Option<&Version>,
    kube: Option<KubeVersion>,
) -> Assessment {
    let mut assessment = Assessment::new(kube);
    structure::check_values(&version.schema, &mut assessment);
    // v1beta1 asked for a structural schema only where it pruned.
    if !(crd.written.legacy_api && crd.preserve_unknown_fields) {
        structure::check(version, &mut assessment);
    }
    if assessment.defects.is_empty() && !crd.written.legacy_api {
        rules::check(version, previous, &mut assessment);
    }
    if assessment.defects.is_empty() {
        defaults::check(&version.schema, &mut assessment);
    }
    assessment
}
