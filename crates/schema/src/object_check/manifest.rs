//! An object in a file, which is applied in the version that it names.

use super::harm::{ApiVersion, ObjectHarm, Request, harms, of_fault};
use crate::KubeVersion;
use crate::apiserver::{self, EditKind};
use crate::crd::Crd;
use crate::yaml::Json;

/// What `new` does to a manifest, and `old` did not do already.
pub fn manifest_harms(
    old: Option<&Crd>,
    new: &Crd,
    version: &str,
    object: &Json,
    kube: Option<KubeVersion>,
) -> Vec<ObjectHarm> {
    match (
        old.and_then(|old| served(old, version)),
        served(new, version),
    ) {
        (None, None) => Vec::new(),
        (Some(_), None) => vec![ObjectHarm::NotServed],
        (None, Some(after)) => on_create(after, object, kube),
        (Some(before), Some(after)) => {
            let mut found = harms(before, after, object, Request::Rewrite, kube);
            if !found.is_empty() {
                // A value that was out of bounds is no more so under a tighter bound.
                let earlier = on_create(before, object, kube);
                found.retain(|harm| !earlier.iter().any(|known| is_same_rejection(harm, known)));
            }
            found
        }
    }
}

fn served<'a>(crd: &'a Crd, name: &str) -> Option<ApiVersion<'a>> {
    let version = crd.served_version(name)?;
    Some(ApiVersion { crd, version })
}

/// What the server rejects or prunes.
fn on_create(to: ApiVersion, object: &Json, kube: Option<KubeVersion>) -> Vec<ObjectHarm> {
    let write = apiserver::write_object(to.crd, to.version, object, None, kube);
    let pruned = write
        .edits
        .into_iter()
        .filter(|edit| edit.kind == EditKind::Pruned);
    write
        .faults
        .into_iter()
        .map(of_fault)
        .chain(pruned.map(|edit| ObjectHarm::Pruned(edit.path)))
        .collect()
}

fn is_same_rejection(one: &ObjectHarm, other: &ObjectHarm) -> bool {
    match (one, other) {
        (ObjectHarm::Rejected { path, .. }, ObjectHarm::Rejected { path: known, .. }) => {
            path == known
        }
        _ => false,
    }
}
