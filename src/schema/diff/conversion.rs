//! Fields that are lost on the way through another version, where no webhook converts.

use super::delta::Delta;
use super::fields::shape;
use crate::report::Impact;
use crate::rules::Rule;
use crate::schema::crd::{Crd, Schema, Type, Version};
use crate::schema::witness::schema_cursor::{self, Cursor, Descent, IMPLICIT};
use crate::schema::witness::{Breakage, WitnessSearch};

/// The other versions that prune an object of `version`: it is stored in one, and kubectl edits it through another.
fn detours<'a>(crd: &'a Crd, version: &Version) -> Vec<(&'static str, &'a Version)> {
    if crd.webhook.is_some() || crd.preserve_unknown_fields {
        return Vec::new();
    }
    let stored = crd
        .storage_version()
        .map(|other| ("the storage version", other));
    let edited = crd
        .preferred_version()
        .filter(|other| !other.storage)
        .map(|other| ("the version kubectl uses", other));
    stored
        .into_iter()
        .chain(edited)
        .filter(|(_, other)| other.name != version.name)
        .collect()
}

pub fn losses(
    (old, before): (&Crd, &Version),
    (new, after): (&Crd, &Version),
    search: &WitnessSearch,
) -> Vec<Delta> {
    let mut earlier: Vec<&Schema> = detours(old, before)
        .into_iter()
        .map(|(_, other)| &*other.schema)
        .collect();
    let mut changes = Vec::new();
    for (role, other) in detours(new, after) {
        let mut trip = RoundTrip {
            search,
            name: format!("{}, {role}", other.name),
            changes: Vec::new(),
        };
        trip.node(
            &Cursor::root(&before.schema, &after.schema),
            &other.schema,
            &earlier,
        );
        changes.extend(trip.changes);
        earlier.push(&other.schema);
    }
    changes
}

struct RoundTrip<'a> {
    search: &'a WitnessSearch<'a>,
    name: String,
    changes: Vec<Delta>,
}

impl RoundTrip<'_> {
    /// `other` prunes this place now. What one of `earlier` prunes was lost already.
    fn node(&mut self, at: &Cursor, other: &Schema, earlier: &[&Schema]) {
        let ends = |schema: &Schema| schema.children().next().is_none();
        if ends(at.old) && ends(other) && other.preserve_unknown || std::ptr::eq(at.old, other) {
            return;
        }
        if schema_cursor::holds(at.old, Type::Object) {
            let resource = at.is_root() || other.embedded_resource;
            for (name, _) in at
                .old
                .properties
                .iter()
                .filter(|(name, _)| !(resource && IMPLICIT.contains(&name.as_str())))
            {
                self.child(at, Descent::Field(name), other, earlier);
            }
            self.child(at, Descent::Value, other, earlier);
        }
        if at.old.items.is_some() {
            self.child(at, Descent::Item, other, earlier);
        }
    }

    fn child(&mut self, parent: &Cursor, step: Descent, other: &Schema, earlier: &[&Schema]) {
        let (Some(old), Some(new)) = (
            schema_cursor::below(parent.old, step),
            schema_cursor::below(parent.new, step),
        ) else {
            return;
        };
        let Some(earlier) = earlier
            .iter()
            .map(|schema| schema_cursor::below(schema, step))
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let at = parent.child(step, old, new);
        match schema_cursor::below(other, step) {
            Some(other) => self.node(&at, other, &earlier),
            None => {
                let message = format!(
                    "field is lost in {}, which lacks it and has no conversion webhook",
                    self.name
                );
                let change = Delta::new(Rule::ConversionLosesField, other.lines.start, message)
                    .values(shape(old), ());
                let change = change
                    .at(at.path())
                    .judged(self.search.ask(&at, Breakage::Lost), Impact::None);
                self.changes
                    .extend((change.impact > Impact::None).then_some(change));
            }
        }
    }
}
