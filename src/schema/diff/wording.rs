//! Descriptions, titles and examples, and keywords that crdlint does not know.

use super::definition::differences;
use super::edit::{edit, replaced};
use super::walk::Walk;
use crate::rules::Rule;
use crate::schema::crd::{LIST_TYPE, MAP_TYPE};
use crate::schema::witness::schema_cursor::Place;

impl Walk<'_> {
    pub fn wording(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
        if old.description != new.description {
            let message = match (&old.description, &new.description) {
                (None, _) => "description added",
                (_, None) => "description removed",
                _ => "description changed",
            };
            let change = edit(
                Rule::DescriptionChanged,
                new.lines.of("description"),
                message,
            );
            self.add(
                at,
                change.values(old.description.clone(), new.description.clone()),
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
                replaced(
                    rule,
                    new.lines.of(key),
                    key,
                    before.cloned(),
                    after.cloned(),
                ),
            );
        }
    }
}
