//! Pairs the API versions, and compares what each offers.

use super::edit::{edit, replaced};
use super::walk::Walk;
use super::{conversion, subresources};
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::{Crd, Schema, Version};
use crate::schema::witness::schema_cursor::{Place, opened};
use crate::schema::witness::{Budget, Search};

pub fn compare(old: &Crd, new: &Crd, budget: &Budget) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut add = |version: &Version, found: Vec<Change>| {
        changes.extend(found.into_iter().map(|change| Change {
            version: Some(version.name.clone()),
            ..change
        }));
    };
    for before in &old.versions {
        let search = Search::new(old, Some(new), &before.name, budget);
        let Some(after) = new.version(&before.name) else {
            add(before, vec![removed(before, new, &search)]);
            continue;
        };
        add(after, offer(before, after, &search));
        let mut found = subresources::compare(before, after, &search);
        found.extend(schemas(
            (old, &before.schema),
            (new, &after.schema),
            &search,
        ));
        if before.served && after.served {
            found.extend(conversion::losses((old, before), (new, after), &search));
        } else {
            // No request meets both schemas. What the storage version does to the others is judged with them.
            let most = if after.storage {
                Impact::Risky
            } else {
                Impact::Compatible
            };
            for change in found.iter_mut().filter(|change| change.impact > most) {
                (change.impact, change.witness, change.undecided) = (most, None, false);
            }
        }
        add(after, found);
    }
    for after in new
        .versions
        .iter()
        .filter(|version| old.version(&version.name).is_none())
    {
        add(
            after,
            vec![
                edit(Rule::VersionAdded, after.lines.start, "version added")
                    .values((), after.name.as_str()),
            ],
        );
    }
    let stored = |crd: &Crd| crd.storage_version().map(|version| version.name.clone());
    if stored(old) != stored(new) {
        let line = new
            .storage_version()
            .map_or(new.lines.of("versions"), |version| {
                version.lines.of("storage")
            });
        changes.push(replaced(
            Rule::StorageVersionChanged,
            line,
            "storage version",
            stored(old),
            stored(new),
        ));
    }
    changes
}

fn removed(version: &Version, new: &Crd, search: &Search) -> Change {
    let (impact, message) = match (version.storage, version.served) {
        (true, _) => (
            Impact::Breaking,
            "storage version removed: the server refuses the update until it is migrated",
        ),
        (false, true) => (Impact::Breaking, "served version removed"),
        (false, false) => (
            Impact::Risky,
            "unserved version removed: the server refuses that if it was ever stored",
        ),
    };
    let witness = version
        .served
        .then(|| search.unserved(&Place::root(&version.schema, &version.schema)))
        .flatten();
    let change = edit(Rule::VersionRemoved, new.lines.of("versions"), message)
        .values(version.name.as_str(), ());
    Change {
        impact,
        witness,
        ..change
    }
}

fn offer(old: &Version, new: &Version, search: &Search) -> Vec<Change> {
    let mut changes = Vec::new();
    let line = new.lines.of("served");
    if old.served && !new.served {
        let witness = search.unserved(&Place::root(&old.schema, &old.schema));
        changes.push(Change {
            witness,
            ..edit(Rule::VersionUnserved, line, "no longer served").values(true, false)
        });
    } else if new.served && !old.served {
        changes.push(edit(Rule::VersionServed, line, "now served").values(false, true));
    }
    let line = new.lines.of("deprecated");
    if new.deprecated && !old.deprecated {
        let impact = if old.served && new.served {
            Impact::Risky
        } else {
            Impact::Compatible
        };
        changes.push(
            edit(Rule::VersionDeprecated, line, "version deprecated")
                .values(false, true)
                .with_impact(impact),
        );
    } else if old.deprecated && !new.deprecated {
        changes.push(
            edit(Rule::VersionUndeprecated, line, "no longer deprecated").values(true, false),
        );
    } else if old.deprecation_warning != new.deprecation_warning {
        let (before, after) = (
            old.deprecation_warning.clone(),
            new.deprecation_warning.clone(),
        );
        changes.push(replaced(
            Rule::WordingChanged,
            new.lines.of("deprecationWarning"),
            "warning",
            before,
            after,
        ));
    }
    changes
}

/// Compares two schemas, either of which may be under `spec.preserveUnknownFields`.
fn schemas(
    (old, before): (&Crd, &Schema),
    (new, after): (&Crd, &Schema),
    search: &Search,
) -> Vec<Change> {
    let walk = |before: &Schema, after: &Schema| Walk::run(search, &Place::root(before, after));
    let line = new.lines.of("preserveUnknownFields");
    match (old.preserve_unknown_fields, new.preserve_unknown_fields) {
        (false, false) => walk(before, after),
        (true, true) => walk(&opened(before), &opened(after)),
        (false, true) => {
            let mut changes = walk(before, &opened(after));
            changes.retain(|change| change.rule != Rule::UnknownFieldsKept);
            changes.insert(
                0,
                edit(Rule::UnknownFieldsKept, line, "unknown fields are now kept")
                    .values(false, true),
            );
            changes
        }
        (true, false) => {
            let (pruned, mut changes): (Vec<_>, Vec<_>) = walk(&opened(before), after)
                .into_iter()
                .partition(|change| change.rule == Rule::UnknownFieldsPruned);
            let message = "unknown fields are now pruned, which v1beta1 did not do by default";
            let change = edit(Rule::UnknownFieldsPruned, line, message).values(true, false);
            changes.insert(
                0,
                change.with_impact(Impact::Compatible).standing_for(pruned),
            );
            changes
        }
    }
}
