//! Defaults, and which of them leave users nothing to do.

use super::delta::Delta;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::{Schema, Step};
use crate::kinds::{Impact, Mark};
use crate::rules::Rule;
use crate::witness::schema_cursor::Cursor;
use crate::yaml::Json;

/// How a switch that is a string says that it is on.
const ON: [&str; 4] = ["always", "enabled", "on", "true"];

/// Whether a field has no default, or one that is empty or `false`, with all the defaults below it.
fn is_empty(schema: &Schema) -> bool {
    match schema.default.as_deref() {
        None | Some(Json::Null) => true,
        Some(Json::Bool(is_on)) => !is_on,
        // Where a number may be left out, that often means "choose one".
        Some(Json::Number(_)) => false,
        Some(Json::String(text)) => text.is_empty(),
        Some(Json::Array(items)) => items.is_empty(),
        Some(Json::Object(fields)) => {
            fields.is_empty() && schema.properties.iter().all(|(_, field)| is_empty(field))
        }
    }
}

/// Whether the default of a new field turns a feature on for everyone. Any other only says what the operator does where
/// the field is left out, as it would with no default in the schema.
pub fn switches_on(schema: &Schema) -> bool {
    let Some(default) = schema.default.as_deref() else {
        return false;
    };
    let mut fields = schema.properties.iter();
    is_on(default) || fields.any(|(_, field)| switches_on(field))
}

fn is_on(value: &Json) -> bool {
    match value {
        Json::Bool(is_on) => *is_on,
        Json::String(word) => ON.contains(&word.to_lowercase().as_str()),
        Json::Object(fields) => fields.values().any(is_on),
        Json::Null | Json::Number(_) | Json::Array(_) => false,
    }
}

impl SchemaDiff<'_> {
    pub fn default(&mut self, at: &Cursor) {
        let before = at.old.default.as_deref().cloned();
        let after = at.new.default.as_deref().cloned();
        let rule = match (&before, &after) {
            (None, _) => Rule::DefaultAdded,
            (_, None) => Rule::DefaultRemoved,
            _ => Rule::DefaultChanged,
        };
        let change = Delta::replaced(rule, Key::at(at, "default"), "default", before, after)
            .shown_by(self.search.default_witness(at));
        let was_required =
            matches!(at.parent, Some((parent, Step::Field(name))) if parent.old.requires(name));
        let change = match rule {
            _ if change.impact == Impact::Breaking => change,
            // No valid object lacks the field.
            Rule::DefaultAdded if was_required => change.with_impact(Impact::Compatible),
            _ if is_empty(at.old) && is_empty(at.new) => change.marked(Mark::HarmlessDefault),
            _ => change,
        };
        self.add(at, change);
    }
}
