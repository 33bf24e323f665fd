//! What a version offers beside its schema: `/status`, `/scale`, printer columns and field selectors.

use std::mem::discriminant;

use serde_json::json;

use super::delta::{Delta, missing_from};
use super::key::Key;
use crate::crd::{Scale, Step, Type, Version};
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::schema_cursor::{self, Cursor};
use crate::witness::{Breakage, Safety, WitnessSearch};
use crate::yaml::Json;

pub fn compare(old: &Version, new: &Version, search: &WitnessSearch) -> Vec<Delta> {
    let root = Cursor::root(&old.schema, &new.schema);
    let mut changes: Vec<_> = status(old, new, &root, search).into_iter().collect();
    changes.extend(scale(old, new, &root, search));
    changes.extend(columns(old, new));
    changes.extend(selectable_fields(old, new));
    changes
}

fn selectable_fields(old: &Version, new: &Version) -> Vec<Delta> {
    let before = &old.selectable_fields;
    let after = &new.selectable_fields;
    let key = Key::of("selectableFields", &old.lines, &new.lines);
    let mut changes = Vec::new();
    for path in missing_from(before, after) {
        changes.push(Delta::replaced(
            Rule::SelectableFieldRemoved,
            key.clone(),
            "selector",
            path.as_str(),
            (),
        ));
    }
    for path in missing_from(after, before) {
        changes.push(Delta::replaced(
            Rule::SelectableFieldAdded,
            key.clone(),
            "selector",
            (),
            path.as_str(),
        ));
    }
    if changes.is_empty() && before != after {
        changes.push(Delta::replaced(
            Rule::SelectableFieldAdded,
            key.clone(),
            "selectableFields",
            before.clone(),
            after.clone(),
        ));
    }
    changes
}

/// Visits the place at a path such as `.spec.replicas`, if the old schema keeps a value there.
fn visit<T>(from: &Cursor, path: &str, then: &dyn Fn(&Cursor) -> T) -> Option<T> {
    let Some(path) = path.strip_prefix('.') else {
        return Some(then(from));
    };
    if !schema_cursor::holds(from.old, Type::Object) {
        return None;
    }
    let (name, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
    let old = schema_cursor::field(from.old, name, None)?;
    let new = schema_cursor::field(from.new, name, None);
    visit(
        &from.child(Step::Field(name), &old, new.as_ref().unwrap_or(&old)),
        rest,
        then,
    )
}

fn status(old: &Version, new: &Version, root: &Cursor, search: &WitnessSearch) -> Option<Delta> {
    let key = Key::of("subresources", &old.lines, &new.lines);
    match (old.status, new.status) {
        (false, true) => {
            let verdict = visit(root, ".status", &|status| {
                search.ask(status, Breakage::Lost)
            });
            let message =
                "status subresource added: a status that is written with the object is ignored";
            let change = Delta::new(Rule::StatusSubresourceAdded, key, message).values(false, true);
            Some(change.judged(verdict.unwrap_or(Safety::Safe), Impact::Compatible))
        }
        (true, false) => {
            let witness = visit(root, ".status", &|status| search.unserved(status)).flatten();
            let change = Delta::new(
                Rule::StatusSubresourceRemoved,
                key.clone(),
                "status subresource removed",
            )
            .values(true, false);
            Some(change.shown_by(witness))
        }
        _ => None,
    }
}

/// What the scale subresource demands of every write, by path.
fn scale_checks(version: &Version) -> Vec<(&str, Breakage<'static>)> {
    let Some(scale) = &version.scale else {
        return Vec::new();
    };
    let count = Breakage::Outside(0.0, i32::MAX.into());
    let mut checks = vec![
        (scale.spec_replicas.as_str(), count),
        (&scale.status_replicas, count),
    ];
    checks.extend(
        scale
            .label_selector
            .as_deref()
            .map(|path| (path, Breakage::NotText)),
    );
    checks
}

fn scale(old: &Version, new: &Version, root: &Cursor, search: &WitnessSearch) -> Option<Delta> {
    let (rule, message, least) = match (&old.scale, &new.scale) {
        (before, after) if before == after => return None,
        (None, _) => (
            Rule::ScaleSubresourceAdded,
            "scale subresource added",
            Impact::Compatible,
        ),
        (_, None) => (
            Rule::ScaleSubresourceRemoved,
            "scale subresource removed",
            Impact::Breaking,
        ),
        (Some(before), Some(after))
            if *before
                == Scale {
                    label_selector: None,
                    ..after.clone()
                } =>
        {
            (
                Rule::ScaleSubresourceChanged,
                "scale subresource gained a label selector",
                Impact::Compatible,
            )
        }
        _ => (
            Rule::ScaleSubresourceChanged,
            "scale subresource points at other fields",
            Impact::Risky,
        ),
    };
    let shown = |scale: &Scale| {
        json!({
            "specReplicasPath": scale.spec_replicas,
            "statusReplicasPath": scale.status_replicas,
            "labelSelectorPath": scale.label_selector,
        })
    };
    let change = Delta::new(rule, Key::of("scale", &old.lines, &new.lines), message)
        .values(old.scale.as_ref().map(shown), new.scale.as_ref().map(shown));
    let before = scale_checks(old);
    let mut parts = Vec::new();
    for (path, breakage) in scale_checks(new) {
        let was_checked = before
            .iter()
            .any(|(known, check)| *known == path && discriminant(check) == discriminant(&breakage));
        if !was_checked && let Some(safety) = visit(root, path, &|at| search.ask(at, breakage)) {
            parts.push(change.clone().judged(safety, least));
        }
    }
    Some(change.with_impact(least).with_worst_of(parts))
}

fn columns(old: &Version, new: &Version) -> Vec<Delta> {
    let before = &old.printer_columns;
    let after = &new.printer_columns;
    if before == after {
        return Vec::new();
    }
    let key = Key::of("additionalPrinterColumns", &old.lines, &new.lines);
    let name = |column: &Json| column["name"].as_str().unwrap_or_default().to_owned();
    let change = |rule, column: &Json, what: &str| {
        Delta::new(
            rule,
            key.clone(),
            format!("printer column `{}` {what}", name(column)),
        )
    };
    let without_words = |column: &Json| {
        let mut column = column.clone();
        if let Some(keys) = column.as_object_mut() {
            keys.shift_remove("description");
        }
        column
    };
    let mut changes = Vec::new();
    let mut added = missing_from(after, before);
    for was in missing_from(before, after) {
        let now = added
            .iter()
            .position(|column| column["name"] == was["name"])
            .map(|index| added.remove(index));
        let (rule, what) = match now {
            None => (Rule::PrinterColumnRemoved, "removed"),
            Some(now) if without_words(now) == without_words(was) => {
                (Rule::WordingChanged, "is described anew")
            }
            Some(_) => (Rule::PrinterColumnChanged, "changed"),
        };
        changes.push(change(rule, was, what).values(was.clone(), now.cloned()));
    }
    changes.extend(
        added
            .into_iter()
            .map(|now| change(Rule::PrinterColumnAdded, now, "added").values((), now.clone())),
    );
    if changes.is_empty() {
        let names = |columns: &[Json]| columns.iter().map(name).collect::<Vec<_>>();
        changes.push(Delta::replaced(
            Rule::PrinterColumnChanged,
            key.clone(),
            "order of columns",
            names(before),
            names(after),
        ));
    }
    changes
}
