//! Compares two CRDs of one name. One edit is one change, and no difference goes unreported.

mod collections;
mod conversion;
mod defaults;
mod definition;
mod delta;
mod embedded;
mod fields;
mod junctors;
mod key;
mod scalars;
mod subresources;
#[cfg(test)]
mod tests;
mod validations;
mod versions;
mod walk;
mod wording;

use std::borrow::Cow;

use delta::Delta;
pub use delta::from_first_difference;
use key::Key;

use crate::KubeVersion;
use crate::apiserver::as_stored;
use crate::change::Change;
use crate::crd::Crd;
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::schema_cursor::{Cursor, with_inherited_preserving};
use crate::witness::{Budget, WitnessSearch};

/// The changes from `old` to `new`, either of which may be absent, with `file` as their file.
/// Without `kube`, a verdict holds for every supported version of Kubernetes.
pub fn compare(
    old: Option<&Crd>,
    new: Option<&Crd>,
    file: &str,
    kube: Option<KubeVersion>,
) -> Vec<Change> {
    let old = old.map(Crd::unpacked);
    let new = new.map(Crd::unpacked);
    // What the given server drops from a CRD is no change.
    let old = old.as_deref().map(|crd| as_stored(crd, kube));
    let new = new.as_deref().map(|crd| as_stored(crd, kube));
    let budget = Budget::default();
    let (name, deltas) = match (old.as_deref(), new.as_deref()) {
        (Some(old), Some(new)) => {
            let mut deltas = definition::compare(old, new);
            let mut in_versions =
                versions::compare(&spelled_out(old), &spelled_out(new), kube, &budget);
            if in_versions.is_empty() && old.versions != new.versions {
                // The edit only spells out what was inherited.
                in_versions = versions::compare(old, new, kube, &budget)
                    .into_iter()
                    .map(|it| it.capped(Impact::Compatible))
                    .collect();
            }
            deltas.extend(in_versions);
            (&new.name, deltas)
        }
        (Some(old), None) => (&old.name, vec![removed(old, kube, &budget)]),
        (None, Some(new)) => (&new.name, vec![added(new)]),
        (None, None) => return Vec::new(),
    };
    deltas
        .into_iter()
        .map(|delta| delta.into_change(name, file, old.as_deref(), new.as_deref()))
        .collect()
}

/// The CRD with what a list hands down to its items written on those too.
fn spelled_out(crd: &Crd) -> Cow<'_, Crd> {
    let mut crd = Cow::Borrowed(crd);
    for index in 0..crd.versions.len() {
        if let Some(schema) = with_inherited_preserving(&crd.versions[index].schema) {
            crd.to_mut().versions[index].schema = schema.into();
        }
    }
    crd
}

fn added(new: &Crd) -> Delta {
    Delta::new(
        Rule::CrdAdded,
        Key::added("name", new.lines.of("name")),
        "CRD added",
    )
    .values((), new.name.as_str())
}

fn removed(old: &Crd, kube: Option<KubeVersion>, budget: &Budget) -> Delta {
    let witness = old.preferred_version().and_then(|version| {
        WitnessSearch::new(old, None, &version.name, kube, budget)
            .unserved(&Cursor::root(&version.schema, &version.schema))
    });
    let line = old.lines.of("name");
    Delta::new(
        Rule::CrdRemoved,
        Key::removed("name", line, line),
        "CRD removed",
    )
    .values(old.name.as_str(), ())
    .shown_by(witness)
}
