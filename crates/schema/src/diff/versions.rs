//! Pairs the API versions, and compares what each offers.

use std::collections::HashSet;

use super::delta::Delta;
use super::key::Key;
use super::walk::SchemaDiff;
use super::{conversion, subresources};
use crate::KubeVersion;
use crate::crd::{Crd, Schema, Version};
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::schema_cursor::{Cursor, opened};
use crate::witness::{Budget, WitnessSearch};

pub fn compare(old: &Crd, new: &Crd, kube: Option<KubeVersion>, budget: &Budget) -> Vec<Delta> {
    let mut changes = Vec::new();
    for before in &old.versions {
        let search = WitnessSearch::new(old, Some(new), &before.name, kube, budget);
        let found = match new.version(&before.name) {
            Some(after) => {
                let mut found = kept((old, before), (new, after), &search);
                if before.served && after.served {
                    found.extend(conversion::refused_edits(
                        (old, before),
                        new,
                        search,
                        &found,
                    ));
                }
                found
            }
            None => vec![removed(before, new, &search)],
        };
        changes.extend(
            found
                .into_iter()
                .map(|change| change.in_version(&before.name)),
        );
    }
    changes.extend(migration(old, new, &changes, kube, budget));
    for after in &new.versions {
        if old.version(&after.name).is_none() {
            let key = Key::near(after.lines.start);
            let change = Delta::new(Rule::VersionAdded, key, "version added");
            changes.push(
                change
                    .values((), after.name.as_str())
                    .in_version(&after.name),
            );
        }
    }
    changes.extend(storage(old, new));
    changes
}

/// The fields that stored objects lose because their version is no longer served, unless `known` names them already.
fn migration(
    old: &Crd,
    new: &Crd,
    known: &[Delta],
    kube: Option<KubeVersion>,
    budget: &Budget,
) -> Vec<Delta> {
    let Some(stored) = old.storage_version() else {
        return Vec::new();
    };
    if stored.served && new.version(&stored.name).is_some_and(|it| it.served) {
        return Vec::new();
    }
    let is_loss = |change: &&Delta| {
        change.impact == Impact::Breaking
            && matches!(change.rule, Rule::FieldRemoved | Rule::ConversionLosesField)
    };
    let named: HashSet<_> = known
        .iter()
        .filter(is_loss)
        .map(|change| &change.path)
        .collect();
    let search = WitnessSearch::new(old, None, &stored.name, kube, budget);
    conversion::migration_losses(old, stored, new, &search)
        .into_iter()
        .filter(|change| !named.contains(&change.path))
        .map(|change| change.in_version(&stored.name))
        .collect()
}

fn storage(old: &Crd, new: &Crd) -> Option<Delta> {
    let name = |crd: &Crd| crd.storage_version().map(|version| version.name.clone());
    if name(old) == name(new) {
        return None;
    }
    let line = match new.storage_version() {
        Some(version) => version.lines.of("storage"),
        None => new.lines.of("versions"),
    };
    Some(Delta::replaced(
        Rule::StorageVersionChanged,
        Key::near(line),
        "storage version",
        name(old),
        name(new),
    ))
}

/// The changes in a version that both CRDs have.
fn kept(
    (old, before): (&Crd, &Version),
    (new, after): (&Crd, &Version),
    search: &WitnessSearch,
) -> Vec<Delta> {
    let mut changes = availability(before, after, search);
    let mut content = subresources::compare(before, after, search);
    content.extend(schemas((old, &before.schema), (new, &after.schema), search));
    if before.served && after.served {
        changes.extend(content);
        changes.extend(conversion::losses((old, before), (new, after), search));
    } else {
        // No request meets both schemas. What the storage version prunes is reported for the served versions.
        let most = if after.storage {
            Impact::Risky
        } else {
            Impact::Compatible
        };
        changes.extend(content.into_iter().map(|change| change.capped(most)));
    }
    changes
}

fn removed(version: &Version, new: &Crd, search: &WitnessSearch) -> Delta {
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
    let witness = if version.served {
        search.unserved(&Cursor::root(&version.schema, &version.schema))
    } else {
        None
    };
    let key = Key::removed("name", version.lines.start, new.lines.of("versions"));
    let change = Delta::new(Rule::VersionRemoved, key, message).values(version.name.as_str(), ());
    change.with_impact(impact).shown_by(witness)
}

/// Whether a version is served, and whether it is deprecated.
fn availability(old: &Version, new: &Version, search: &WitnessSearch) -> Vec<Delta> {
    let mut changes = Vec::new();
    let key = Key::of("served", &old.lines, &new.lines);
    if old.served && !new.served {
        let witness = search.unserved(&Cursor::root(&old.schema, &old.schema));
        let change = Delta::new(Rule::VersionUnserved, key, "no longer served");
        changes.push(change.values(true, false).shown_by(witness));
    } else if new.served && !old.served {
        changes.push(Delta::new(Rule::VersionServed, key, "now served").values(false, true));
    }
    let key = Key::of("deprecated", &old.lines, &new.lines);
    if new.deprecated && !old.deprecated {
        let impact = if old.served && new.served {
            Impact::Risky
        } else {
            Impact::Compatible
        };
        changes.push(
            Delta::new(Rule::VersionDeprecated, key, "version deprecated")
                .values(false, true)
                .with_impact(impact),
        );
    } else if old.deprecated && !new.deprecated {
        changes.push(
            Delta::new(Rule::VersionUndeprecated, key, "no longer deprecated").values(true, false),
        );
    } else if old.deprecation_warning != new.deprecation_warning {
        let before = old.deprecation_warning.clone();
        let after = new.deprecation_warning.clone();
        changes.push(Delta::replaced(
            Rule::WordingChanged,
            Key::of("deprecationWarning", &old.lines, &new.lines),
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
    search: &WitnessSearch,
) -> Vec<Delta> {
    let walk =
        |before: &Schema, after: &Schema| SchemaDiff::run(search, &Cursor::root(before, after));
    let key = Key::of("preserveUnknownFields", &old.lines, &new.lines);
    match (old.preserve_unknown_fields, new.preserve_unknown_fields) {
        (false, false) => walk(before, after),
        (true, true) => walk(&opened(before), &opened(after)),
        (false, true) => {
            let mut changes = walk(before, &opened(after));
            changes.retain(|change| change.rule != Rule::UnknownFieldsKept);
            changes.insert(
                0,
                Delta::new(Rule::UnknownFieldsKept, key, "unknown fields are now kept")
                    .values(false, true),
            );
            changes
        }
        (true, false) => {
            let (pruned, mut changes): (Vec<_>, Vec<_>) = walk(&opened(before), after)
                .into_iter()
                .partition(|change| change.rule == Rule::UnknownFieldsPruned);
            let message = "unknown fields are now pruned, which v1beta1 did not do by default";
            let change = Delta::new(Rule::UnknownFieldsPruned, key, message).values(true, false);
            changes.insert(
                0,
                change.with_impact(Impact::Compatible).with_worst_of(pruned),
            );
            changes
        }
    }
}
