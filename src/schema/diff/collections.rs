//! Lists, maps, and what an object does with the fields that it does not declare.

use serde_json::json;

use super::edit::{edit, missing_from, replaced};
use super::fields::shape;
use super::walk::Walk;
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::{
    Additional, EMBEDDED, LIST_KEYS, LIST_TYPE, ListType, MAP_TYPE, PRESERVE, Schema, Type,
};
use crate::schema::witness::schema_cursor::{self, IMPLICIT, Place, Step, holds};
use crate::schema::witness::{Harm, Verdict};
use crate::yaml::Json;

impl Walk<'_> {
    pub fn collections(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
        if old.list_type != new.list_type || old.other.get(LIST_TYPE) != new.other.get(LIST_TYPE) {
            self.list_type(at);
        }
        if old.atomic_map != new.atomic_map || old.other.get(MAP_TYPE) != new.other.get(MAP_TYPE) {
            let [before, after] = [old, new].map(|it| {
                if it.atomic_map {
                    Some(json!("atomic"))
                } else {
                    it.other.get(MAP_TYPE).cloned()
                }
            });
            let impact = if old.atomic_map == new.atomic_map {
                Impact::Compatible
            } else {
                Impact::Risky
            };
            let change = replaced(
                Rule::MapTypeChanged,
                new.lines.of(MAP_TYPE),
                "map type",
                before,
                after,
            );
            self.add(at, change.with_impact(impact));
        }
        if old.embedded_resource != new.embedded_resource {
            self.embedded(at);
        }
        self.undeclared(at);
        match (&old.items, &new.items) {
            (None, None) => {}
            (Some(before), Some(after)) => self.node(&at.child(Step::Item, before, after)),
            _ if !holds(old, Type::Array) => {}
            _ => {
                let [before, after] = [old, new].map(|schema| schema.items.as_deref().map(shape));
                let change = replaced(
                    Rule::TypeChanged,
                    new.lines.of("items"),
                    "items",
                    before,
                    after,
                );
                let parts = Walk::run(
                    self.search,
                    &at.child(
                        Step::Item,
                        schema_cursor::items(old),
                        schema_cursor::items(new),
                    ),
                );
                self.add(
                    at,
                    change.with_impact(Impact::Compatible).standing_for(parts),
                );
            }
        }
    }

    fn list_type(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
        let [before, after] = [old, new].map(|schema| match &schema.list_type {
            ListType::Atomic => schema.other.get(LIST_TYPE).cloned(),
            ListType::Set => Some(json!("set")),
            ListType::Map(keys) => Some(format!("map by {}", keys.join(", ")).into()),
        });
        let (merges_alike, collides) = match (&old.list_type, &new.list_type) {
            (ListType::Map(was), ListType::Map(now)) => {
                let kept = missing_from(was, now).is_empty();
                (kept && was.len() == now.len(), !kept)
            }
            (ListType::Atomic, ListType::Atomic) => (true, false),
            (_, ListType::Atomic) | (ListType::Map(_), ListType::Set) => (false, false),
            _ => (false, true),
        };
        let line = new.lines.of(if matches!(old.list_type, ListType::Map(_)) {
            LIST_KEYS
        } else {
            LIST_TYPE
        });
        let verdict = if collides {
            self.search.ask(at, Harm::Keyword(LIST_TYPE))
        } else {
            Verdict::Safe
        };
        let least = if merges_alike {
            Impact::Compatible
        } else {
            Impact::Risky
        };
        self.add(
            at,
            replaced(Rule::ListTypeChanged, line, "list type", before, after)
                .judged(verdict, least),
        );
    }

    fn embedded(&mut self, at: &Place) {
        let (was, line) = (at.old.embedded_resource, at.new.lines.of(EMBEDDED));
        let message = if was {
            "no longer an embedded resource"
        } else {
            "now an embedded resource"
        };
        let change = edit(Rule::EmbeddedResourceChanged, line, message).values(was, !was);
        if at.is_root() || !was {
            return self.judge(
                at,
                change,
                (!at.is_root()).then_some(Harm::Keyword(EMBEDDED)),
            );
        }
        let parts = IMPLICIT.into_iter().flat_map(|name| {
            let [old, new] =
                [at.old, at.new].map(|schema| schema_cursor::field(schema, name, None));
            self.parts(at, Step::Field(name), old.as_deref(), new.as_deref())
        });
        let change = change
            .with_impact(Impact::Compatible)
            .standing_for(parts.collect());
        self.add(at, change);
    }

    /// All that happens to the values one step down, as parts of a single edit.
    pub fn parts(
        &self,
        parent: &Place,
        step: Step,
        old: Option<&Schema>,
        new: Option<&Schema>,
    ) -> Vec<Change> {
        let Some(old) = old.filter(|_| holds(parent.old, Type::Object)) else {
            return Vec::new();
        };
        let at = parent.child(step, old, new.unwrap_or(old));
        match new {
            Some(_) => Walk::run(self.search, &at),
            None => vec![
                edit(Rule::FieldRemoved, 0, "")
                    .judged(self.search.ask(&at, Harm::Lost), Impact::Compatible),
            ],
        }
    }

    fn undeclared(&mut self, at: &Place) {
        let (old, new) = (at.old, at.new);
        let mut explained = false;
        match (&old.additional, &new.additional) {
            (Additional::Schema(before), Additional::Schema(after)) => {
                explained = true;
                self.node(&at.child(Step::Value, before, after));
            }
            (before, after) if before == after => {}
            (before, after) => {
                explained = true;
                let [before, after] = [before, after].map(|additional| match additional {
                    Additional::Absent => Json::Null,
                    Additional::Bool(allowed) => Json::from(*allowed),
                    Additional::Schema(values) => shape(values),
                });
                let keyword = "additionalProperties";
                let change = replaced(
                    Rule::AdditionalPropertiesChanged,
                    new.lines.of(keyword),
                    keyword,
                    before,
                    after,
                );
                let parts = self.parts(
                    at,
                    Step::Value,
                    schema_cursor::undeclared(old),
                    schema_cursor::undeclared(new),
                );
                self.add(
                    at,
                    change.with_impact(Impact::Compatible).standing_for(parts),
                );
            }
        }
        let line = new.lines.of(PRESERVE);
        if new.preserve_unknown && !old.preserve_unknown {
            self.add(
                at,
                edit(Rule::UnknownFieldsKept, line, "unknown fields are now kept")
                    .values(false, true),
            );
        } else if old.preserve_unknown && !new.preserve_unknown {
            let mut parts = match explained {
                true => Vec::new(),
                false => self.parts(
                    at,
                    Step::Value,
                    schema_cursor::undeclared(old),
                    schema_cursor::undeclared(new),
                ),
            };
            // On a list, the flag keeps the unknown fields of its items.
            if let (Some(before), Some(after)) = (&old.items, &new.items) {
                let kept = schema_cursor::undeclared(before)
                    .is_none()
                    .then_some(&*schema_cursor::ANYTHING);
                parts.extend(self.parts(
                    &at.child(Step::Item, before, after),
                    Step::Value,
                    kept,
                    schema_cursor::undeclared(after),
                ));
            }
            let change = edit(
                Rule::UnknownFieldsPruned,
                line,
                "unknown fields are now pruned",
            )
            .values(true, false);
            self.add(
                at,
                change.with_impact(Impact::Compatible).standing_for(parts),
            );
        }
    }
}
