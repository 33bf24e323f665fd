//! One node of an `openAPIV3Schema`. A keyword that equals absence, such as `required: []`, is absent.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::yaml::Json;

pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const VALIDATIONS: &str = "x-kubernetes-validations";

/// The keywords of one node, with its children.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Schema {
    pub(crate) kind: Option<Type>,
    pub(crate) int_or_string: bool,
    pub(crate) nullable: bool,
    pub default: Option<Box<Json>>,
    /// `enum`, sorted by the members' JSON text.
    pub(crate) allowed: Vec<Json>,
    pub(crate) format: Option<String>,
    pub(crate) pattern: Option<String>,
    pub(crate) minimum: Option<f64>,
    pub(crate) exclusive_minimum: bool,
    pub(crate) maximum: Option<f64>,
    pub(crate) exclusive_maximum: bool,
    pub(crate) multiple_of: Option<f64>,
    pub(crate) length: Range,
    pub(crate) item_count: Range,
    pub(crate) property_count: Range,
    /// Sorted.
    pub(crate) required: Vec<String>,
    /// Sorted by name.
    pub(crate) properties: Vec<(String, Schema)>,
    pub(crate) additional: Additional,
    pub(crate) items: Option<Box<Schema>>,
    pub list_type: ListType,
    pub atomic_map: bool,
    pub(crate) preserve_unknown: bool,
    pub(crate) embedded_resource: bool,
    pub(crate) all_of: Vec<Schema>,
    pub(crate) any_of: Vec<Schema>,
    pub(crate) one_of: Vec<Schema>,
    pub(crate) not: Option<Box<Schema>>,
    pub validations: Vec<Validation>,
    pub description: Option<Arc<str>>,
    /// Keywords that no write depends on (`title`, `example`, a default list type spelled out), and unknown ones.
    pub(crate) other: BTreeMap<String, Json>,
    pub(crate) lines: Lines,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl Type {
    pub(crate) const ALL: [Self; 6] = [
        Self::Boolean,
        Self::Integer,
        Self::Number,
        Self::String,
        Self::Array,
        Self::Object,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

/// Limits on a count.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Range {
    pub(crate) min: Option<i64>,
    pub(crate) max: Option<i64>,
}

/// `additionalProperties`.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Additional {
    #[default]
    Absent,
    Bool(bool),
    Schema(Box<Schema>),
}

/// `x-kubernetes-list-type`.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    /// With its keys.
    Map(Vec<String>),
}

/// An entry of `x-kubernetes-validations`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Validation {
    pub rule: String,
    pub(crate) optional_old_self: bool,
    /// `message`, `messageExpression`, `reason` and `fieldPath`, which only shape the error.
    pub wording: BTreeMap<String, Json>,
    pub(crate) lines: Lines,
}

/// Where a node and its keys are. Lines take no part in comparisons.
#[derive(Debug, Clone, Default)]
pub struct Lines {
    pub start: u32,
    pub keys: Vec<(&'static str, u32)>,
}

impl PartialEq for Lines {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Lines {
    /// Keeps the line of `key`, if it is one of `known`.
    pub(super) fn note(&mut self, known: &[&'static str], key: &str, line: u32) {
        if let Some(key) = known.iter().find(|known| **known == key) {
            self.keys.push((key, line));
        }
    }

    /// Whether the node has a key, with any value but null.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|(name, _)| *name == key)
    }

    /// The line of a key, or of the node if it lacks that key.
    pub fn of(&self, key: &str) -> u32 {
        self.keys
            .iter()
            .find(|(name, _)| *name == key)
            .map_or(self.start, |(_, line)| *line)
    }
}

impl Schema {
    pub(crate) fn property(&self, name: &str) -> Option<&Schema> {
        // The search for a witness spends much of its time here, and the first byte mostly saves a call of `memcmp`.
        let first = name.bytes().next();
        self.properties
            .binary_search_by(|(key, _)| {
                key.bytes()
                    .next()
                    .cmp(&first)
                    .then_with(|| key.as_str().cmp(name))
            })
            .ok()
            .map(|index| &self.properties[index].1)
    }

    /// The schema of a map's values.
    pub(crate) fn values(&self) -> Option<&Schema> {
        match &self.additional {
            Additional::Schema(schema) => Some(schema),
            Additional::Absent | Additional::Bool(_) => None,
        }
    }

    /// The schema that applies to an object's field, declared or not.
    pub(crate) fn field(&self, name: &str) -> Option<&Schema> {
        self.property(name).or(self.values())
    }

    pub(crate) fn requires(&self, name: &str) -> bool {
        self.required
            .binary_search_by(|key| key.as_str().cmp(name))
            .is_ok()
    }

    /// Whether `anyOf` is the pair of types that generators write beside int-or-string.
    pub(crate) fn spells_out_int_or_string(&self) -> bool {
        let typed = |kind| Schema {
            kind: Some(kind),
            ..Schema::default()
        };
        self.any_of.len() == 2 && self.any_of == [typed(Type::Integer), typed(Type::String)]
    }

    /// The keyword that limits the size of a value, and its number.
    pub(crate) fn upper_bound(&self) -> (&'static str, Option<u64>) {
        let (keyword, range) = match self.kind {
            Some(Type::Array) => ("maxItems", self.item_count),
            Some(Type::Object) => ("maxProperties", self.property_count),
            _ => ("maxLength", self.length),
        };
        (keyword, range.max.map(|max| max.max(0).unsigned_abs()))
    }

    /// This node or the first of its descendants that passes a test.
    pub(crate) fn find(&self, test: &impl Fn(&Schema) -> bool) -> Option<&Schema> {
        if test(self) {
            return Some(self);
        }
        self.children().find_map(|child| child.find(test))
    }

    /// The branches of `allOf`, `anyOf`, `oneOf` and `not`.
    pub(crate) fn branches(&self) -> impl Iterator<Item = &Schema> {
        self.all_of
            .iter()
            .chain(&self.any_of)
            .chain(&self.one_of)
            .chain(self.not.as_deref())
    }

    /// The schemas of fields, map values and list items.
    pub fn children(&self) -> impl Iterator<Item = &Schema> {
        self.properties
            .iter()
            .map(|(_, child)| child)
            .chain(self.values())
            .chain(self.items.as_deref())
    }
}
