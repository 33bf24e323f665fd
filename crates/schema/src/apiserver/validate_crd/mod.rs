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
pub use definition::ANNOTATION_BYTES;

use crate::KubeVersion;
use crate::apiserver::as_stored;
use crate::crd::Crd;

/// What a server of this version, or else the newest, makes of a CRD. The CRD's `previous` form only serves to say
/// which bound was raised.
pub fn assess(crd: &Crd, previous: Option<&Crd>, kube: Option<KubeVersion>) -> Assessment {
    let crd = &*crd.unpacked();
    let previous = previous.map(Crd::unpacked);
    let previous = previous.as_deref();
    let mut assessment = Assessment::new(kube);
    definition::check(crd, &mut assessment);
    webhook::check(crd, &mut assessment);
    versions::check(crd, &mut assessment);
    let stored = as_stored(crd, kube);
    for (version, stored) in crd.versions.iter().zip(&stored.versions) {
        // Each step builds on the one before, and is skipped if that found a defect.
        let mut found = Assessment::new(kube);
        structure::check(crd, version, &mut found);
        if found.defects.is_empty() && !crd.written.legacy_api {
            let previous = previous.and_then(|previous| previous.version(&version.name));
            rules::check(version, previous, &mut found);
        }
        if found.defects.is_empty() {
            defaults::check(&stored.schema, &mut found);
        }
        assessment.include(found);
    }
    assessment.finish()
}
