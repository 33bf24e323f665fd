//! The declared fields of an object.

use serde_json::json;

use super::defaults;
use super::delta::{Delta, quoted};
use super::key::Key;
use super::scalars::type_name;
use super::walk::SchemaDiff;
use crate::crd::{Schema, Step, Type};
use crate::kinds::{Impact, Mark};
use crate::rules::Rule;
use crate::witness::schema_cursor::{self, Cursor, IMPLICIT};
use crate::witness::{Breakage, Safety};
use crate::yaml::Json;

/// A rename is only guessed among this many new fields.
const RENAME_CANDIDATES: usize = 32;

/// What a report shows of a whole field.
pub fn shape(schema: &Schema) -> Json {
    match &schema.default {
        Some(default) => json!({"type": type_name(schema), "default": default}),
        None => json!({"type": type_name(schema)}),
    }
}

fn same_names(a: &Schema, b: &Schema) -> bool {
    let names = a.properties.iter().map(|(name, _)| name);
    names.eq(b.properties.iter().map(|(name, _)| name))
}

fn same_shape(a: &Schema, b: &Schema) -> bool {
    type_name(a) == type_name(b)
        && same_names(a, b)
        && a.children().count() == b.children().count()
        && a.children()
            .zip(b.children())
            .all(|(a, b)| same_shape(a, b))
}

/// The new field of the same shape whose description and name are most like those of a removed one.
fn likely_rename<'a>(
    name: &str,
    schema: &Schema,
    added: &[&'a (String, Schema)],
) -> Option<&'a str> {
    let likeness = |(other, twin): &(String, Schema)| {
        let same_description = if twin.description == schema.description {
            1.0
        } else {
            0.0
        };
        same_description + strsim::sorensen_dice(name, other)
    };
    added
        .iter()
        .take(RENAME_CANDIDATES)
        .filter(|(_, other)| same_shape(schema, other))
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .map(|(other, _)| other.as_str())
}

impl SchemaDiff<'_> {
    pub fn fields(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        if same_names(old, new) {
            // This is nearly every object, and needs no search by name.
            for ((name, before), (_, after)) in old.properties.iter().zip(&new.properties) {
                self.kept(at, name, before, after);
            }
        } else {
            self.other_names(at);
        }
        if old.required != new.required {
            self.required(at);
        }
    }

    fn other_names(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        let added: Vec<_> = new
            .properties
            .iter()
            .filter(|(name, _)| old.property(name).is_none())
            .collect();
        for (name, before) in &old.properties {
            match new.property(name) {
                None => self.removed(at, name, before, &added),
                Some(after) => self.kept(at, name, before, after),
            }
        }
        for (name, after) in added {
            self.added(at, name, after);
        }
    }

    fn kept(&mut self, at: &Cursor, name: &str, before: &Schema, after: &Schema) {
        let resource = at.is_root() || at.old.embedded_resource && at.new.embedded_resource;
        if !(resource && IMPLICIT.contains(&name)) {
            return self.node(&at.child(Step::Field(name), before, after));
        }
        if before == after {
            return;
        }
        // The server adds constraints of its own to these fields, so the two spellings may mean the same.
        let changes = self.field_consequences(at, name);
        if changes.is_empty() {
            let change = Delta::new(
                Rule::FieldAdded,
                Key::near(after.lines.start),
                "what the server implies is spelled out differently",
            );
            self.add(&at.child(Step::Field(name), before, after), change);
        }
        self.changes.extend(changes);
    }

    fn removed(&mut self, at: &Cursor, name: &str, schema: &Schema, added: &[&(String, Schema)]) {
        let root = at.is_root().then_some(&self.search.identity);
        let key = Key::removed(name, schema.lines.start, at.new.lines.start);
        let change = if schema_cursor::field(at.new, name, root).is_some() {
            Delta::new(Rule::FieldRemoved, key, "field no longer declared")
        } else {
            Delta {
                hint: likely_rename(name, schema, added)
                    .map(|other| format!("renamed to `{other}`?")),
                ..Delta::new(Rule::FieldRemoved, key, "field removed")
            }
        };
        let field = at.child(Step::Field(name), schema, schema);
        self.add_with_parts(
            &field,
            change.values(shape(schema), ()),
            self.field_consequences(at, name),
        );
    }

    fn added(&mut self, at: &Cursor, name: &str, schema: &Schema) {
        let field = at.child(Step::Field(name), &schema_cursor::ANYTHING, schema);
        let key = Key::added(name, schema.lines.start);
        let mut change = Delta::new(Rule::FieldAdded, key, "field added").values((), shape(schema));
        let before = at.old.values().and_then(|values| values.default.as_ref());
        if let Some(default) = schema
            .default
            .as_ref()
            .filter(|default| Some(*default) != before)
        {
            change.message = format!("field added, with the default {}", quoted(default));
            if schema_cursor::holds(at.old, Type::Object) {
                change = change
                    .with_impact(Impact::Risky)
                    .shown_by(self.search.default_witness(&field));
            }
            if change.impact == Impact::Risky && !defaults::switches_on(schema) {
                change = change.marked(Mark::HarmlessDefault);
            }
        }
        // An object that declares no field is one for users to fill, so their names may be any.
        let is_beside_unknown =
            at.old.preserve_unknown && at.old.values().is_none() && !at.old.properties.is_empty();
        if is_beside_unknown && change.impact < Impact::Breaking {
            change = change.marked(Mark::BesideUnknown);
        }
        let least = change.impact;
        let mut change = change.with_worst_of(self.field_consequences(at, name));
        if change.impact > least && !is_beside_unknown {
            change.message += ", under a name that could hold other values";
            change.marks.clear();
        }
        self.add(&field, change);
    }

    fn required(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        let key = || Key::at(at, "required");
        for name in new.required.iter().filter(|name| !old.requires(name)) {
            let implicit = at.is_root() && IMPLICIT.contains(&name.as_str());
            let verdict = if implicit {
                Safety::Safe
            } else {
                self.search.ask(at, Breakage::Required(name))
            };
            let change =
                Delta::new(Rule::RequiredAdded, key(), "field is now required").values(false, true);
            self.add(
                &at.child(Step::Field(name), old, new),
                change.judged(verdict, Impact::Compatible),
            );
        }
        let dropped = |name: &str| old.property(name).is_some() && new.property(name).is_none();
        for name in old
            .required
            .iter()
            .filter(|name| !new.requires(name) && !dropped(name))
        {
            let change = Delta::new(Rule::RequiredRemoved, key(), "field is no longer required")
                .values(true, false);
            self.add(&at.child(Step::Field(name), old, new), change);
        }
    }
}
