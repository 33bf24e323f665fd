//! Defaults, and which of them programs cannot tell from an absent field.

use super::delta::Delta;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::Schema;
use crate::kinds::{Impact, Mark};
use crate::rules::Rule;
use crate::witness::schema_cursor::Cursor;
use crate::yaml::Json;

/// How a switch that is a string says that it is off.
const OFF: [&str; 5] = ["disabled", "false", "never", "none", "off"];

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

/// Whether the default of a new field leaves its feature off.
pub fn is_off(schema: &Schema) -> bool {
    match schema.default.as_deref() {
        Some(Json::Number(number)) => number.as_f64() == Some(0.0),
        Some(Json::String(word)) if OFF.contains(&word.to_lowercase().as_str()) => true,
        _ => is_empty(schema),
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
        let mut change = Delta::replaced(rule, Key::at(at, "default"), "default", before, after)
            .shown_by(self.search.default_witness(at));
        if change.impact < Impact::Breaking && is_empty(at.old) && is_empty(at.new) {
            change = change.marked(Mark::EmptyDefault);
        }
        self.add(at, change);
    }
}
