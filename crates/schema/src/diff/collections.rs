//! Lists, maps, and what an object does with the fields that it does not declare.

use serde_json::json;

use super::delta::{Delta, missing_from};
use super::fields::shape;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::{
    Additional, EMBEDDED, LIST_KEYS, LIST_TYPE, ListType, MAP_TYPE, PRESERVE, Schema, Step, Type,
};
use crate::kinds::Impact;
use crate::rules::Rule;
use crate::witness::schema_cursor::{self, Cursor, IMPLICIT, holds};
use crate::witness::{Breakage, Safety};
use crate::yaml::Json;

impl SchemaDiff<'_> {
    pub fn collections(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        if written_list_type(old) != written_list_type(new) {
            self.list_type(at);
        }
        if written_map_type(old) != written_map_type(new) {
            self.map_type(at);
        }
        if old.embedded_resource != new.embedded_resource {
            self.embedded(at);
        }
        self.additional_properties(at);
        if old.preserve_unknown != new.preserve_unknown && !follows_its_list(at) {
            self.preserve_unknown(at);
        }
        self.items(at);
    }

    fn items(&mut self, at: &Cursor) {
        match (&at.old.items, &at.new.items) {
            (None, None) => {}
            (Some(before), Some(after)) => self.node(&at.child(Step::Item, before, after)),
            _ if !holds(at.old, Type::Array) => {}
            (before, after) => {
                let change = Delta::replaced(
                    Rule::TypeChanged,
                    Key::at(at, "items"),
                    "items",
                    before.as_deref().map(shape),
                    after.as_deref().map(shape),
                );
                let item = at.child(
                    Step::Item,
                    schema_cursor::items(at.old),
                    schema_cursor::items(at.new),
                );
                self.add_with_parts(at, change, SchemaDiff::run(self.search, &item));
            }
        }
    }

    fn map_type(&mut self, at: &Cursor) {
        let change = Delta::replaced(
            Rule::MapTypeChanged,
            Key::at(at, MAP_TYPE),
            "map type",
            written_map_type(at.old),
            written_map_type(at.new),
        );
        let impact = if at.old.atomic_map == at.new.atomic_map {
            Impact::Compatible
        } else {
            Impact::Risky
        };
        self.add(at, change.with_impact(impact));
    }

    fn list_type(&mut self, at: &Cursor) {
        let Cursor { old, new, .. } = *at;
        let merges_alike = match (&old.list_type, &new.list_type) {
            (ListType::Map(was), ListType::Map(now)) => {
                was.len() == now.len() && missing_from(was, now).is_empty()
            }
            (was, now) => was == now,
        };
        let makes_duplicates = match (&old.list_type, &new.list_type) {
            (ListType::Map(was), ListType::Map(now)) => !missing_from(was, now).is_empty(),
            (_, ListType::Atomic) | (ListType::Map(_), ListType::Set) => false,
            _ => true,
        };
        let keyword = match old.list_type {
            ListType::Map(_) => LIST_KEYS,
            ListType::Atomic | ListType::Set => LIST_TYPE,
        };
        let safety = if makes_duplicates {
            self.search.ask(at, Breakage::Keyword(LIST_TYPE))
        } else {
            Safety::Safe
        };
        let least = if merges_alike {
            Impact::Compatible
        } else {
            Impact::Risky
        };
        let change = Delta::replaced(
            Rule::ListTypeChanged,
            Key::at(at, keyword),
            "list type",
            written_list_type(old),
            written_list_type(new),
        );
        self.add(at, change.judged(safety, least));
    }

    fn embedded(&mut self, at: &Cursor) {
        let was = at.old.embedded_resource;
        let message = if was {
            "no longer an embedded resource"
        } else {
            "now an embedded resource"
        };
        let change = Delta::new(
            Rule::EmbeddedResourceChanged,
            Key::at(at, EMBEDDED),
            message,
        )
        .values(was, !was);
        if at.is_root() {
            self.judge(at, change, None);
        } else if was {
            let parts = IMPLICIT
                .into_iter()
                .flat_map(|name| self.field_consequences(at, name));
            self.add_with_parts(at, change, parts.collect());
        } else {
            self.judge(at, change, Some(Breakage::Keyword(EMBEDDED)));
        }
    }

    fn additional_properties(&mut self, at: &Cursor) {
        match (&at.old.additional, &at.new.additional) {
            (Additional::Schema(before), Additional::Schema(after)) => {
                self.node(&at.child(Step::Value, before, after));
            }
            (before, after) if before == after => {}
            (before, after) => {
                let keyword = "additionalProperties";
                let change = Delta::replaced(
                    Rule::AdditionalPropertiesChanged,
                    Key::at(at, keyword),
                    keyword,
                    written_additional(before),
                    written_additional(after),
                );
                self.add_with_parts(at, change, self.undeclared_consequences(at));
            }
        }
    }

    fn undeclared_consequences(&self, at: &Cursor) -> Vec<Delta> {
        self.consequences(
            at,
            Step::Value,
            schema_cursor::undeclared(at.old),
            schema_cursor::undeclared(at.new),
        )
    }

    fn preserve_unknown(&mut self, at: &Cursor) {
        let key = Key::at(at, PRESERVE);
        if at.new.preserve_unknown {
            let change = Delta::new(Rule::UnknownFieldsKept, key, "unknown fields are now kept");
            return self.add(at, change.values(false, true));
        }
        let change = Delta::new(
            Rule::UnknownFieldsPruned,
            key,
            "unknown fields are now pruned",
        );
        self.add_with_parts(
            at,
            change.values(true, false),
            self.pruning_consequences(at),
        );
    }

    fn pruning_consequences(&self, at: &Cursor) -> Vec<Delta> {
        let Cursor { old, new, .. } = *at;
        let mut parts = Vec::new();
        // Otherwise `additionalProperties` governs the undeclared fields, and has been compared.
        if old.additional == new.additional && old.values().is_none() {
            parts.extend(self.undeclared_consequences(at));
        }
        // The items of a list lose the flag with it.
        if let (Some(before), Some(after)) = (&old.items, &new.items)
            && !after.preserve_unknown
        {
            parts.extend(self.pruning_consequences(&at.child(Step::Item, before, after)));
        }
        parts
    }
}

/// Whether items gain or lose `x-kubernetes-preserve-unknown-fields` together with their list, in one edit.
fn follows_its_list(at: &Cursor) -> bool {
    matches!(at.parent, Some((list, Step::Item))
        if list.old.preserve_unknown == at.old.preserve_unknown && list.new.preserve_unknown == at.new.preserve_unknown)
}

fn written_list_type(schema: &Schema) -> Option<Json> {
    match &schema.list_type {
        ListType::Atomic => schema.other.get(LIST_TYPE).cloned(),
        ListType::Set => Some(json!("set")),
        ListType::Map(keys) => Some(format!("map by {}", keys.join(", ")).into()),
    }
}

fn written_map_type(schema: &Schema) -> Option<Json> {
    if schema.atomic_map {
        Some(json!("atomic"))
    } else {
        schema.other.get(MAP_TYPE).cloned()
    }
}

fn written_additional(additional: &Additional) -> Json {
    match additional {
        Additional::Absent => Json::Null,
        Additional::Bool(allowed) => Json::from(*allowed),
        Additional::Schema(values) => shape(values),
    }
}
