//! Descriptions, titles and examples, and keywords that crdlint does not know.

use super::definition::differences;
use super::delta::Delta;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::{LIST_TYPE, MAP_TYPE};
use crate::rules::Rule;
use crate::witness::schema_cursor::Cursor;

impl SchemaDiff<'_> {
    pub fn wording(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        if old.description != new.description {
            let message = match (&old.description, &new.description) {
                (None, _) => "description added",
                (_, None) => "description removed",
                _ => "description changed",
            };
            let change = Delta::new(
                Rule::DescriptionChanged,
                Key::at(at, "description"),
                message,
            );
            self.add(
                at,
                change.values(old.description.as_deref(), new.description.as_deref()),
            );
        }
        if old.other == new.other {
            return;
        }
        for (key, before, after) in differences(&old.other, &new.other) {
            let rule = match key {
                "title" | "example" | "externalDocs" => Rule::WordingChanged,
                LIST_TYPE | MAP_TYPE => continue,
                _ => Rule::UnexplainedChange,
            };
            self.add(
                at,
                Delta::replaced(rule, Key::at(at, key), key, before.cloned(), after.cloned()),
            );
        }
    }
}
