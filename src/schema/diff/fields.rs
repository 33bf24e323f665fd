//! The declared fields of an object.

use serde_json::json;

use super::edit::{edit, quoted};
use super::scalars::type_name;
use super::walk::Walk;
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::{Schema, Type};
use crate::schema::witness::schema_cursor::{self, IMPLICIT, Place, Step};
use crate::schema::witness::{Harm, Verdict};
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

fn same_shape(a: &Schema, b: &Schema) -> bool {
    type_name(a) == type_name(b)
        && a.properties
            .iter()
            .map(|(name, _)| name)
            .eq(b.properties.iter().map(|(name, _)| name))
        && a.children().count() == b.children().count()
        && a.children()
            .zip(b.children())
            .all(|(a, b)| same_shape(a, b))
}

impl Walk<'_> {
    pub fn fields(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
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
        if old.required != new.required {
            self.required(at);
        }
    }

    fn kept(&mut self, at: &Place, name: &str, before: &Schema, after: &Schema) {
        let resource = at.is_root() || at.old.embedded_resource && at.new.embedded_resource;
        if !(resource && IMPLICIT.contains(&name)) {
            return self.node(&at.child(Step::Field(name), before, after));
        }
        if before == after {
            return;
        }
        let (recorded, root) = (
            self.changes.len(),
            at.is_root().then_some(&self.search.identity),
        );
        if let [Some(old), Some(new)] =
            [at.old, at.new].map(|schema| schema_cursor::field(schema, name, root))
        {
            self.node(&at.child(Step::Field(name), &old, &new));
        }
        if self.changes.len() == recorded {
            let change = edit(
                Rule::FieldAdded,
                after.lines.start,
                "what the server implies is spelled out differently",
            );
            self.add(&at.child(Step::Field(name), before, after), change);
        }
    }

    /// All that happens to a field that only one side declares.
    fn fate(&self, at: &Place, name: &str) -> Vec<Change> {
        let root = at.is_root().then_some(&self.search.identity);
        let [old, new] = [at.old, at.new].map(|schema| schema_cursor::field(schema, name, root));
        self.parts(at, Step::Field(name), old.as_deref(), new.as_deref())
    }

    fn removed(&mut self, at: &Place, name: &str, schema: &Schema, added: &[&(String, Schema)]) {
        let kept =
            schema_cursor::field(at.new, name, at.is_root().then_some(&self.search.identity))
                .is_some();
        let message = if kept {
            "field no longer declared"
        } else {
            "field removed"
        };
        let mut change =
            edit(Rule::FieldRemoved, at.new.lines.start, message).values(shape(schema), ());
        let twins = added
            .iter()
            .take(RENAME_CANDIDATES)
            .filter(|(_, other)| !kept && same_shape(schema, other));
        let likeness = |(other, twin): &(String, Schema)| {
            f64::from(u8::from(twin.description == schema.description))
                + strsim::sorensen_dice(name, other)
        };
        let nearest = twins.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        change.hint = nearest.map(|(other, _)| format!("renamed to `{other}`?"));
        let change = change
            .with_impact(Impact::Compatible)
            .standing_for(self.fate(at, name));
        self.add(&at.child(Step::Field(name), schema, schema), change);
    }

    fn added(&mut self, at: &Place, name: &str, schema: &Schema) {
        let field = at.child(Step::Field(name), &schema_cursor::ANYTHING, schema);
        let mut change =
            edit(Rule::FieldAdded, schema.lines.start, "field added").values((), shape(schema));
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
                    .shown_by(self.search.trip(&field));
            }
        }
        let least = change.impact;
        let mut change = change.standing_for(self.fate(at, name));
        if change.impact > least {
            change.message += ", under a name that could hold other values";
        }
        self.add(&field, change);
    }

    fn required(&mut self, at: &Place) {
        let (old, new, line) = (at.old, at.new, at.new.lines.of("required"));
        for name in new.required.iter().filter(|name| !old.requires(name)) {
            let implicit = at.is_root() && IMPLICIT.contains(&name.as_str());
            let verdict = if implicit {
                Verdict::Safe
            } else {
                self.search.ask(at, Harm::Required(name))
            };
            let change =
                edit(Rule::RequiredAdded, line, "field is now required").values(false, true);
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
            let change = edit(Rule::RequiredRemoved, line, "field is no longer required")
                .values(true, false);
            self.add(&at.child(Step::Field(name), old, new), change);
        }
    }
}
