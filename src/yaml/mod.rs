//! YAML as kubectl and Helm read it, with a line for every node.

#[cfg(test)]
mod fuzz;
mod read;
mod scalar;

use std::borrow::Cow;

pub use read::{decode, documents};
pub use serde_json::Value as Json;

use crate::error::Result;

/// A value and its line. In a mapping, that is the line of its key.
#[derive(Debug, Clone, Default)]
pub struct Node<'a> {
    pub line: u32,
    pub value: Value<'a>,
}

/// The entries of a mapping, sorted by key, each key once.
pub type Entries<'a> = Vec<(Cow<'a, str>, Node<'a>)>;

/// The JSON data model, which is all that reaches an API server.
#[derive(Debug, Clone, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Entries<'a>),
}

impl<'a> Node<'a> {
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let Value::Map(entries) = &self.value else {
            return None;
        };
        entries
            .binary_search_by(|(name, _)| name.as_ref().cmp(key))
            .ok()
            .map(|index| &entries[index].1)
    }

    pub fn text(&self) -> Option<&str> {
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

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// The kind of value, for messages.
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Text(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }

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

/// The objects in a file: its documents, with each `kind: List` replaced by its items.
pub fn objects<'a>(file: &str, text: &'a str) -> Result<Vec<Node<'a>>> {
    fn flatten<'a>(node: Node<'a>, objects: &mut Vec<Node<'a>>) {
        let is_list = node
            .text_at(&["kind"])
            .is_some_and(|kind| kind.ends_with("List"))
            && node.get("items").is_some();
        match node.value {
            Value::Map(entries) if is_list => {
                if let Some(Value::List(items)) = entries
                    .into_iter()
                    .find(|e| e.0 == "items")
                    .map(|e| e.1.value)
                {
                    items.into_iter().for_each(|item| flatten(item, objects));
                }
            }
            value => objects.push(Node {
                line: node.line,
                value,
            }),
        }
    }
    let mut objects = Vec::new();
    documents(file, text)?
        .into_iter()
        .for_each(|document| flatten(document, &mut objects));
    Ok(objects)
}

/// The first document of a file, or null.
pub fn first_document<'a>(file: &str, text: &'a str) -> Result<Node<'a>> {
    Ok(documents(file, text)?
        .into_iter()
        .next()
        .unwrap_or_default())
}

/// A number as kubectl sends it: a whole float becomes an integer.
pub fn number(value: f64) -> Json {
    Node {
        line: 0,
        value: scalar::from_float(value),
    }
    .to_json()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Json {
        first_document("test.yaml", text).unwrap().to_json()
    }

    fn refusal(text: &str) -> String {
        documents("test.yaml", text).unwrap_err().to_string()
    }

    #[test]
    fn bare_words_and_numbers_resolve_as_in_kubectl() {
        assert_eq!(
            read("[y, No, ON, yEs, 'on', ~, !!str 1]"),
            json!([true, false, true, "yEs", "on", null, "1"])
        );
        assert_eq!(
            read("[014, 0o14, 089, 0x1F, 0b11, 1e3, 1_000, 1.0]"),
            json!([12, 12, 89, 31, 3, 1000, 1000, 1])
        );
        assert_eq!(
            read("[1.10, -.5, +1, =, 1:30, 2024-01-02, 1e]"),
            json!([1.1, -0.5, 1, "=", "1:30", "2024-01-02", "1e"])
        );
        assert_eq!(
            read("{y: 1, off: 2, 014: 3}"),
            json!({"true": 1, "false": 2, "12": 3})
        );
        assert_eq!(read("!!binary aGk="), json!("hi"));
    }

    #[test]
    fn the_last_key_wins_and_a_merge_overrides_earlier_keys() {
        assert_eq!(read("a: {x: 1}\na: {z: 2}"), json!({"a": {"z": 2}}));
        let merged = read("a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc: {p: 0, <<: [*a, *b], q: 3}");
        assert_eq!(merged["c"], json!({"p": 1, "q": 3, "r": 2}));
    }

    #[test]
    fn a_block_at_the_end_of_a_file_keeps_its_line_break() {
        assert_eq!(read("a: |\n  text"), json!({"a": "text\n"}));
    }

    #[test]
    fn a_value_has_the_line_of_its_key() {
        let node = first_document("test.yaml", "# note\na:\n  b:\n  - 1\n").unwrap();
        assert_eq!(node.get("a").unwrap().get("b").unwrap().line, 3);
    }

    #[test]
    fn lists_and_json_streams_are_flattened() {
        assert_eq!(
            objects(
                "f",
                "---\n---\nkind: List\nitems: [{a: 1}, {a: 2}]\n---\na: 3"
            )
            .unwrap()
            .len(),
            3
        );
        assert_eq!(objects("f", "{\"a\": 1}\n{\"a\": 2}").unwrap().len(), 2);
    }

    #[test]
    fn what_kubectl_refuses_is_refused() {
        assert!(
            refusal("a:\n  b: {{ x }}")
                .starts_with("test.yaml:2: a mapping or list is used as a key")
        );
        assert!(refusal("a:\u{a0}1\nb: 2").contains("no-break space"));
        assert!(refusal("```yaml\na: 1\n```").contains("code fence"));
        assert!(refusal("~: 1").contains("null"));
        assert!(refusal("a: .inf").contains("JSON cannot hold"));
        assert!(refusal("a: &a [*a]").contains("itself"));
    }
}
