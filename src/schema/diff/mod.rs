//! Compares two CRDs of one name. One edit is one change, and no difference goes unreported.

mod collections;
mod conversion;
mod definition;
mod edit;
mod fields;
mod logic;
mod scalars;
mod subresources;
mod versions;
mod walk;
mod wording;

use edit::edit;

use crate::report::{Change, Impact, Mark};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::crd::{Crd, Version};
use crate::schema::witness::schema_cursor::Place;
use crate::schema::witness::{Budget, Search};

/// The changes from `old` to `new`, either of which may be absent, with `file` as their file.
pub fn compare(
    old: Option<&Crd>,
    new: Option<&Crd>,
    file: &str,
    _kube: Option<KubeVersion>,
) -> Vec<Change> {
    let Some(crd) = new.or(old) else {
        return Vec::new();
    };
    let budget = Budget::default();
    let mut changes = match (old, new) {
        (Some(old), Some(new)) => {
            let mut changes = definition::compare(old, new);
            changes.extend(versions::compare(old, new, &budget));
            changes
        }
        (Some(old), None) => vec![removed(old, &budget)],
        (None, _) => {
            vec![
                edit(Rule::CrdAdded, crd.lines.of("name"), "CRD added")
                    .values((), crd.name.as_str()),
            ]
        }
    };
    for change in &mut changes {
        change.crd.clone_from(&crd.name);
        change.file = file.to_owned();
        if change.impact == Impact::Breaking {
            change.marks = marks(change, old);
        }
    }
    changes
}

fn removed(old: &Crd, budget: &Budget) -> Change {
    let witness = old.preferred_version().and_then(|version| {
        Search::new(old, None, &version.name, budget)
            .unserved(&Place::root(&version.schema, &version.schema))
    });
    Change {
        witness,
        ..edit(Rule::CrdRemoved, old.lines.of("name"), "CRD removed").values(old.name.as_str(), ())
    }
}

fn marks(change: &Change, old: Option<&Crd>) -> Vec<Mark> {
    let below = change
        .path
        .as_deref()
        .and_then(|path| path.strip_prefix(".status"));
    let status = below.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    let alpha = change
        .version
        .as_deref()
        .and_then(|name| old?.version(name))
        .is_some_and(Version::is_alpha);
    [status.then_some(Mark::Status), alpha.then_some(Mark::Alpha)]
        .into_iter()
        .flatten()
        .collect()
}
