//! Reads an `openAPIV3Schema`.

use std::collections::BTreeMap;

use super::fields::Reader;
use super::{
    Additional, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, ListType, MAP_TYPE, PRESERVE,
    Schema, Type, VALIDATIONS, Validation,
};
use crate::yaml::{Json, Node, Value};

/// The keywords whose lines are kept, commonest first.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "type", "description", "properties", "items", "required", "format", "default", "enum", "pattern", "minimum",
    "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems",
    "minProperties", "maxProperties", "additionalProperties", "nullable", "allOf", "anyOf", "oneOf", "not", "title",
    "example", "externalDocs", LIST_TYPE, LIST_KEYS, MAP_TYPE, PRESERVE, EMBEDDED, INT_OR_STRING, VALIDATIONS,
];

#[rustfmt::skip]
const RULE_KEYS: &[&str] = &["message", "messageExpression", "reason", "fieldPath", "optionalOldSelf"];

/// Keywords of JSON Schema that the API knows and forbids.
const FORBIDDEN: &[&str] = &[
    "$ref",
    "$schema",
    "id",
    "additionalItems",
    "definitions",
    "dependencies",
    "patternProperties",
    "uniqueItems",
];

impl Reader {
    pub fn schema(&mut self, key: &str, node: Node) -> Schema {
        let mut schema = Schema::default();
        schema.lines.start = node.line;
        let entries = self.entries(key, node);
        schema.lines.keys.reserve_exact(entries.len());
        let mut list_keys = Vec::new();
        for (key, value) in entries {
            schema.lines.note(KEYWORDS, &key, value.line);
            match key.as_ref() {
                LIST_KEYS => list_keys = self.names(&key, value),
                _ => self.keyword(&mut schema, &key, value),
            }
        }
        match &mut schema.list_type {
            ListType::Map(keys) => *keys = list_keys,
            _ if list_keys.is_empty() => {}
            _ => {
                self.defect(
                    schema.lines.of(LIST_KEYS),
                    format!("`{LIST_KEYS}` needs `{LIST_TYPE}: map`"),
                );
                schema.other.insert(LIST_KEYS.to_owned(), list_keys.into());
            }
        }
        schema
    }

    fn keyword(&mut self, schema: &mut Schema, key: &str, value: Node) {
        match key {
            "description" => schema.description = self.description(key, value),
            "type" => self.type_name(schema, value),
            "properties" => {
                let entries = self.map(key, value);
                schema.properties.reserve_exact(entries.len());
                for (name, child) in entries {
                    let child = self.schema(&name, child);
                    schema.properties.push((name.into_owned(), child));
                }
            }
            "items" => schema.items = Some(self.element(key, value)),
            "additionalProperties" => {
                schema.additional = match value.value {
                    Value::Bool(allowed) => Additional::Bool(allowed),
                    _ => Additional::Schema(self.element(key, value)),
                }
            }
            "required" => {
                schema.required = self.names(key, value);
                schema.required.sort();
                schema.required.dedup();
            }
            "enum" => {
                schema.allowed = self.list(key, value).iter().map(Node::to_json).collect();
                schema.allowed.sort_by_cached_key(Json::to_string);
                schema.allowed.dedup();
            }
            "default" => schema.default = Some(Box::new(value.to_json())),
            "format" => schema.format = self.text(key, value),
            "pattern" => schema.pattern = self.text(key, value),
            "nullable" => schema.nullable = self.flag(key, value),
            "minimum" => schema.minimum = self.number(key, value),
            "maximum" => schema.maximum = self.number(key, value),
            "exclusiveMinimum" => schema.exclusive_minimum = self.flag(key, value),
            "exclusiveMaximum" => schema.exclusive_maximum = self.flag(key, value),
            "multipleOf" => schema.multiple_of = self.number(key, value),
            "minLength" => schema.length.min = self.count(key, value),
            "maxLength" => schema.length.max = self.count(key, value),
            "minItems" => schema.item_count.min = self.count(key, value),
            "maxItems" => schema.item_count.max = self.count(key, value),
            "minProperties" => schema.property_count.min = self.count(key, value),
            "maxProperties" => schema.property_count.max = self.count(key, value),
            "allOf" => schema.all_of = self.schemas(key, value),
            "anyOf" => schema.any_of = self.schemas(key, value),
            "oneOf" => schema.one_of = self.schemas(key, value),
            "not" => schema.not = Some(Box::new(self.schema(key, value))),
            _ => self.extension(schema, key, value),
        }
    }

    fn element(&mut self, key: &str, node: Node) -> Box<Schema> {
        let was_in_element = std::mem::replace(&mut self.is_in_element, true);
        let schema = self.schema(key, node);
        self.is_in_element = was_in_element;
        Box::new(schema)
    }

    fn type_name(&mut self, schema: &mut Schema, value: Node) {
        let line = value.line;
        let Some(name) = self.text("type", value) else {
            return;
        };
        schema.kind = Type::ALL.into_iter().find(|kind| kind.name() == name);
        if schema.kind.is_none() {
            self.defect(line, format!("`{name}` is not a type"));
            schema.other.insert("type".to_owned(), name.into());
        }
    }

    /// The keywords that Kubernetes adds, those that only document, and those that it does not take.
    fn extension(&mut self, schema: &mut Schema, key: &str, value: Node) {
        let line = value.line;
        match (key, value.text()) {
            (INT_OR_STRING, _) => schema.int_or_string = self.flag(key, value),
            (EMBEDDED, _) => schema.embedded_resource = self.flag(key, value),
            (PRESERVE, _) => {
                if matches!(value.value, Value::Bool(false)) {
                    self.defect(line, format!("`{key}` must be true or absent"));
                }
                schema.preserve_unknown = self.flag(key, value);
            }
            (VALIDATIONS, _) => {
                schema.validations = self
                    .list(key, value)
                    .into_iter()
                    .map(|rule| self.validation(rule))
                    .collect();
            }
            (LIST_TYPE, Some("set")) => schema.list_type = ListType::Set,
            (LIST_TYPE, Some("map")) => schema.list_type = ListType::Map(Vec::new()),
            (MAP_TYPE, Some("atomic")) => schema.atomic_map = true,
            ("title", _) => {
                if let Some(title) = self.text(key, value) {
                    schema.other.insert(key.to_owned(), title.into());
                }
            }
            ("externalDocs", _) => {
                schema.other.insert(key.to_owned(), value.to_json());
                self.external_docs(value);
            }
            (LIST_TYPE, Some("atomic")) | (MAP_TYPE, Some("granular")) | ("example", _) => {
                schema.other.insert(key.to_owned(), value.to_json());
            }
            (LIST_TYPE | MAP_TYPE, _) => {
                self.defect(line, format!("`{key}` cannot be {}", value.to_json()));
                schema.other.insert(key.to_owned(), value.to_json());
            }
            ("uniqueItems", _) if matches!(value.value, Value::Bool(false)) => {}
            ("id" | "$schema", Some("")) => {}
            ("definitions" | "patternProperties", _) if matches!(&value.value, Value::Map(entries) if entries.is_empty()) =>
                {}
            _ if FORBIDDEN.contains(&key) => {
                self.defect(line, format!("`{key}` is not allowed in a CRD"));
                schema.other.insert(key.to_owned(), value.to_json());
            }
            _ => self.unknown(key.to_owned(), &value, &mut schema.other),
        }
    }

    fn external_docs(&mut self, node: Node) {
        for (key, value) in self.entries("externalDocs", node) {
            match key.as_ref() {
                "description" | "url" => {
                    self.text(&key, value);
                }
                _ => self.unknown(format!("externalDocs.{key}"), &value, &mut BTreeMap::new()),
            }
        }
    }

    fn schemas(&mut self, key: &str, node: Node) -> Vec<Schema> {
        self.list(key, node)
            .into_iter()
            .map(|branch| self.schema(key, branch))
            .collect()
    }

    fn validation(&mut self, node: Node) -> Validation {
        let mut validation = Validation::default();
        validation.lines.start = node.get("rule").map_or(node.line, |rule| rule.line);
        for (key, value) in self.entries(VALIDATIONS, node) {
            validation.lines.note(RULE_KEYS, &key, value.line);
            match key.as_ref() {
                "rule" => validation.rule = self.name(&key, value),
                "optionalOldSelf" => validation.optional_old_self = self.flag(&key, value),
                "message" | "messageExpression" | "reason" | "fieldPath" => {
                    if let Some(text) = self.text(&key, value) {
                        validation.wording.insert(key.into_owned(), text.into());
                    }
                }
                _ => self.unknown(key.into_owned(), &value, &mut validation.wording),
            }
        }
        validation
    }
}
