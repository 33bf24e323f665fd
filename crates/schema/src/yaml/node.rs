//! The tree that a YAML document becomes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// A value and its line. In a mapping, that is the line of its key.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Node<'a> {
    pub line: u32,
    #[serde(borrow)]
    pub value: Value<'a>,
}

/// The entries of a mapping, sorted by key, each key once.
pub type Entries<'a> = Vec<(Cow<'a, str>, Node<'a>)>;

/// The JSON data model, which is all that reaches an API server.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(#[serde(borrow)] Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Entries<'a>),
}

impl<'a> Node<'a> {
    /// The value of a key, if this is a mapping.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let Value::Map(entries) = &self.value else {
            return None;
        };
        entries
            .binary_search_by(|(name, _)| name.as_ref().cmp(key))
            .ok()
            .map(|index| &entries[index].1)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text at a path of keys.
    pub fn text_at(&self, path: &[&str]) -> Option<&str> {
        path.iter()
            .try_fold(self, |node, key| node.get(key))?
            .text()
    }

    /// A scalar as Helm reads it into a string field: `version: 1.10` is "1.1".
    pub fn to_text(&self) -> String {
        match &self.value {
            Value::Text(text) => text.to_string(),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => self.to_json().to_string(),
            Value::Null | Value::List(_) | Value::Map(_) => String::new(),
        }
    }

    /// Whether it is null.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// The kind of value, for messages.
    pub(crate) fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Text(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }

    /// The value without its lines.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::from(*flag),
            Value::Int(number) => Json::from(*number),
            Value::Float(number) => Json::from(*number),
            Value::Text(text) => Json::from(text.as_ref()),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, node)| (key.to_string(), node.to_json()))
                .collect(),
        }
    }

    /// About how long the value is as compact JSON. Escapes are not counted.
    pub fn json_bytes(&self) -> usize {
        match &self.value {
            Value::Text(text) => text.len() + 2,
            Value::List(items) => {
                1 + items
                    .iter()
                    .map(|item| item.json_bytes() + 1)
                    .sum::<usize>()
            }
            Value::Map(entries) => {
                1 + entries
                    .iter()
                    .map(|(key, node)| key.len() + node.json_bytes() + 4)
                    .sum::<usize>()
            }
            _ => 4,
        }
    }

    /// The number of mappings in the value, itself included.
    pub fn mappings(&self) -> usize {
        match &self.value {
            Value::List(items) => items.iter().map(Node::mappings).sum(),
            Value::Map(entries) => {
                1 + entries
                    .iter()
                    .map(|(_, node)| node.mappings())
                    .sum::<usize>()
            }
            _ => 0,
        }
    }

    /// Takes each line from the same place in `source`, or from the nearest parent that `source` has.
    pub fn take_lines_from(&mut self, source: Option<&Node>, parent_line: u32) {
        let line = source.map_or(parent_line, |source| source.line);
        self.line = line;
        match &mut self.value {
            Value::Map(entries) => {
                for (key, node) in entries {
                    node.take_lines_from(source.and_then(|source| source.get(key)), line);
                }
            }
            Value::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let twin = match source.map(|source| &source.value) {
                        Some(Value::List(twins)) => twins.get(index),
                        _ => None,
                    };
                    item.take_lines_from(twin, line);
                }
            }
            _ => {}
        }
    }
}
