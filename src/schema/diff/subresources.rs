//! What a version offers beside its schema: `/status`, `/scale`, printer columns and field selectors.

use serde_json::json;

use super::edit::{edit, missing_from, replaced};
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::{Scale, Type, Version};
use crate::schema::witness::schema_cursor::{self, Place, Step};
use crate::schema::witness::{Harm, Search, Verdict};
use crate::yaml::Json;

pub fn compare(old: &Version, new: &Version, search: &Search) -> Vec<Change> {
    let root = Place::root(&old.schema, &new.schema);
    let mut changes: Vec<_> = status(old, new, &root, search).into_iter().collect();
    changes.extend(scale(old, new, &root, search));
    changes.extend(columns(old, new));
    let (before, after, line) = (
        &old.selectable_fields,
        &new.selectable_fields,
        new.lines.of("selectableFields"),
    );
    let (gone, added) = (missing_from(before, after), missing_from(after, before));
    if before != after && gone.is_empty() && added.is_empty() {
        changes.push(replaced(
            Rule::SelectableFieldAdded,
            line,
            "selectableFields",
            before.clone(),
            after.clone(),
        ));
    }
    changes.extend(gone.iter().map(|it| {
        replaced(
            Rule::SelectableFieldRemoved,
            line,
            "selector",
            it.as_str(),
            (),
        )
    }));
    changes.extend(added.iter().map(|it| {
        replaced(
            Rule::SelectableFieldAdded,
            line,
            "selector",
            (),
            it.as_str(),
        )
    }));
    changes
}

/// Visits the place at a path such as `.spec.replicas`, if the old schema keeps a value there.
fn visit<T>(from: &Place, path: &str, then: &dyn Fn(&Place) -> T) -> Option<T> {
    let Some(path) = path.strip_prefix('.') else {
        return Some(then(from));
    };
    let (name, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
    let old = schema_cursor::field(from.old, name, None)
        .filter(|_| schema_cursor::holds(from.old, Type::Object))?;
    let new = schema_cursor::field(from.new, name, None);
    visit(
        &from.child(Step::Field(name), &old, new.as_ref().unwrap_or(&old)),
        rest,
        then,
    )
}

fn status(old: &Version, new: &Version, root: &Place, search: &Search) -> Option<Change> {
    let line = new.lines.of("subresources");
    match (old.status, new.status) {
        (false, true) => {
            let verdict = visit(root, ".status", &|status| search.ask(status, Harm::Lost));
            let message =
                "status subresource added: a status that is written with the object is ignored";
            let change = edit(Rule::StatusSubresourceAdded, line, message).values(false, true);
            Some(change.judged(verdict.unwrap_or(Verdict::Safe), Impact::Compatible))
        }
        (true, false) => {
            let witness = visit(root, ".status", &|status| search.unserved(status)).flatten();
            let change = edit(
                Rule::StatusSubresourceRemoved,
                line,
                "status subresource removed",
            )
            .values(true, false);
            Some(Change { witness, ..change })
        }
        _ => None,
    }
}

fn scale(old: &Version, new: &Version, root: &Place, search: &Search) -> Option<Change> {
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
    let change = edit(rule, new.lines.of("scale"), message)
        .values(old.scale.as_ref().map(shown), new.scale.as_ref().map(shown));
    let counted = |version: &Version| -> Vec<String> {
        version
            .scale
            .iter()
            .flat_map(|scale| [scale.spec_replicas.clone(), scale.status_replicas.clone()])
            .collect()
    };
    let replicas = Harm::Outside(0.0, i32::MAX.into());
    let (before, after) = (counted(old), counted(new));
    let verdicts = missing_from(&after, &before)
        .into_iter()
        .filter_map(|path| visit(root, path, &|at| search.ask(at, replicas)));
    let parts = verdicts
        .map(|verdict| change.clone().judged(verdict, least))
        .collect();
    Some(change.with_impact(least).standing_for(parts))
}

fn columns(old: &Version, new: &Version) -> Vec<Change> {
    let (before, after) = (&old.printer_columns, &new.printer_columns);
    if before == after {
        return Vec::new();
    }
    let line = new.lines.of("additionalPrinterColumns");
    let name = |column: &Json| column["name"].as_str().unwrap_or_default().to_owned();
    let change = |rule, column: &Json, what: &str| {
        edit(
            rule,
            line,
            format!("printer column `{}` {what}", name(column)),
        )
    };
    let without_words = |column: &Json| {
        let mut column = column.clone();
        column
            .as_object_mut()
            .map(|keys| keys.shift_remove("description"));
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
        changes.push(replaced(
            Rule::PrinterColumnChanged,
            line,
            "order of columns",
            names(before),
            names(after),
        ));
    }
    changes
}
