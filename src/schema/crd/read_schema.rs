//! Reads an `openAPIV3Schema`.

use super::fields::Reader;
use super::{Additional, ListType, Schema, Type, Validation};
use crate::yaml::{Json, Node, Value};

pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const VALIDATIONS: &str = "x-kubernetes-validations";

/// The keywords whose lines are kept, commonest first.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "type", "description", "properties", "items", "required", "format", "default", "enum", "pattern", "minimum",
    "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems",
    "minProperties", "maxProperties", "additionalProperties", "nullable", "allOf", "anyOf", "oneOf", "not", "title",
    "example", "externalDocs", LIST_TYPE, LIST_KEYS, MAP_TYPE, PRESERVE, EMBEDDED, INT_OR_STRING, VALIDATIONS,
];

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
            schema.lines.keys.extend(
                KEYWORDS
                    .iter()
                    .find(|known| **known == key)
                    .map(|known| (*known, value.line)),
            );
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
        let line = value.line;
        match (key, value.text()) {
            ("description", _) => schema.description = self.text(key, value),
            ("type", _) => {
                let name = self.text(key, value);
                schema.kind = Type::ALL
                    .into_iter()
                    .find(|kind| Some(kind.name()) == name.as_deref());
                if let (Some(name), None) = (name, schema.kind) {
                    self.defect(line, format!("`{name}` is not a type"));
                    schema.other.insert(key.to_owned(), name.into());
                }
            }
            ("properties", _) => {
                let entries = self.map(key, value);
                schema.properties.reserve_exact(entries.len());
                for (name, child) in entries {
                    let child = self.schema(&name, child);
                    schema.properties.push((name.into_owned(), child));
                }
            }
            ("items", _) => schema.items = Some(Box::new(self.schema(key, value))),
            ("additionalProperties", _) => {
                schema.additional = match value.value {
                    Value::Bool(allowed) => Additional::Bool(allowed),
                    _ => Additional::Schema(Box::new(self.schema(key, value))),
                }
            }
            ("required", _) => {
                schema.required = self.names(key, value);
                schema.required.sort();
                schema.required.dedup();
            }
            ("enum", _) => {
                schema.allowed = self.list(key, value).iter().map(Node::to_json).collect();
                schema.allowed.sort_by_cached_key(Json::to_string);
                schema.allowed.dedup();
            }
            ("default", _) => schema.default = Some(Box::new(value.to_json())),
            ("format", _) => schema.format = self.text(key, value),
            ("pattern", _) => schema.pattern = self.text(key, value),
            ("nullable", _) => schema.nullable = self.flag(key, value),
            ("minimum", _) => schema.minimum = self.number(key, value),
            ("maximum", _) => schema.maximum = self.number(key, value),
            ("exclusiveMinimum", _) => schema.exclusive_minimum = self.flag(key, value),
            ("exclusiveMaximum", _) => schema.exclusive_maximum = self.flag(key, value),
            ("multipleOf", _) => schema.multiple_of = self.number(key, value),
            ("minLength", _) => schema.length.min = self.count(key, value),
            ("maxLength", _) => schema.length.max = self.count(key, value),
            ("minItems", _) => schema.item_count.min = self.count(key, value),
            ("maxItems", _) => schema.item_count.max = self.count(key, value),
            ("minProperties", _) => schema.property_count.min = self.count(key, value),
            ("maxProperties", _) => schema.property_count.max = self.count(key, value),
            ("allOf", _) => schema.all_of = self.schemas(key, value),
            ("anyOf", _) => schema.any_of = self.schemas(key, value),
            ("oneOf", _) => schema.one_of = self.schemas(key, value),
            ("not", _) => schema.not = Some(Box::new(self.schema(key, value))),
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
            ("title", _) => schema.other.extend(
                self.text(key, value)
                    .map(|title| (key.to_owned(), title.into())),
            ),
            (LIST_TYPE, Some("atomic"))
            | (MAP_TYPE, Some("granular"))
            | ("example" | "externalDocs", _) => {
                schema.other.insert(key.to_owned(), value.to_json());
            }
            (LIST_TYPE | MAP_TYPE, _) => {
                self.defect(line, format!("`{key}` cannot be {}", value.to_json()));
                schema.other.insert(key.to_owned(), value.to_json());
            }
            ("uniqueItems", _) if matches!(value.value, Value::Bool(false)) => {}
            _ if FORBIDDEN.contains(&key) => {
                self.defect(line, format!("`{key}` is not allowed in a CRD"));
                schema.other.insert(key.to_owned(), value.to_json());
            }
            _ => self.unknown(key.to_owned(), &value, &mut schema.other),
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
            match key.as_ref() {
                "rule" => validation.rule = self.name(&key, value),
                "optionalOldSelf" => validation.optional_old_self = self.flag(&key, value),
                "message" | "messageExpression" | "reason" | "fieldPath" => {
                    validation.wording.extend(
                        self.text(&key, value)
                            .map(|text| (key.into_owned(), text.into())),
                    );
                }
                _ => self.unknown(key.into_owned(), &value, &mut validation.wording),
            }
        }
        validation
    }
}
