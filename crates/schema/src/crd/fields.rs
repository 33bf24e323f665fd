//! Typed values out of YAML nodes. A value of the wrong type is a defect, and null is absence.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::yaml::{Json, Node, Value};

/// A reason for the API server to refuse a CRD.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Defect {
    pub line: u32,
    pub message: String,
    /// Whether it is only a key that the API lacks, which a client that does not ask for strictness gets away with.
    pub is_unknown_key: bool,
}

impl Defect {
    /// A defect other than an unknown key.
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
            is_unknown_key: false,
        }
    }
}

/// How the schemas of a CRD are kept in memory. It makes no difference to any result.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Holding {
    Whole,
    /// In about a tenth of the memory, at the price of unpacking them for each use.
    Packed,
}

pub struct Reader {
    /// Whether the document is `apiextensions.k8s.io/v1beta1`.
    pub legacy: bool,
    /// Whether the node at hand is below `items` or `additionalProperties`.
    pub is_in_element: bool,
    pub holding: Holding,
    pub defects: Vec<Defect>,
    descriptions: HashSet<Arc<str>, foldhash::fast::RandomState>,
}

impl Reader {
    pub fn new(legacy: bool, holding: Holding) -> Self {
        Self {
            legacy,
            is_in_element: false,
            holding,
            defects: Vec::new(),
            descriptions: HashSet::default(),
        }
    }

    pub fn defect(&mut self, line: u32, message: impl Into<String>) {
        self.defects.push(Defect::new(line, message));
    }

    fn mistyped<T: Default>(&mut self, key: &str, node: &Node, wanted: &str) -> T {
        if !node.is_null() {
            self.defect(
                node.line,
                format!("`{key}` must be {wanted}, not {}", node.kind()),
            );
        }
        T::default()
    }

    /// Records a key that the API does not have. kubectl and Helm 4 refuse it. The servers of v1beta1 dropped it, and
    /// all do so inside an element, which they decode without strictness.
    pub fn unknown(&mut self, path: String, node: &Node, kept: &mut BTreeMap<String, Json>) {
        if !self.legacy && !self.is_in_element {
            self.defects.push(Defect {
                is_unknown_key: true,
                ..Defect::new(node.line, format!("unknown field `{path}`"))
            });
        }
        kept.insert(path, node.to_json());
    }

    /// An empty string is absence too.
    pub fn text(&mut self, key: &str, node: Node) -> Option<String> {
        match node.value {
            Value::Text(text) if text.is_empty() => None,
            Value::Text(text) => Some(text.into_owned()),
            _ => self.mistyped(key, &node, "a string"),
        }
    }

    /// As [`Self::text`]. A generated CRD repeats the same descriptions many times, and they are most of its size.
    pub fn description(&mut self, key: &str, node: Node) -> Option<Arc<str>> {
        let Some(text) = node.text() else {
            return self.mistyped(key, &node, "a string");
        };
        if text.is_empty() {
            return None;
        }
        if let Some(known) = self.descriptions.get(text) {
            return Some(known.clone());
        }
        let shared = Arc::<str>::from(text);
        self.descriptions.insert(shared.clone());
        Some(shared)
    }

    pub fn name(&mut self, key: &str, node: Node) -> String {
        self.text(key, node).unwrap_or_default()
    }

    pub fn flag(&mut self, key: &str, node: Node) -> bool {
        match node.value {
            Value::Bool(flag) => flag,
            _ => self.mistyped(key, &node, "a boolean"),
        }
    }

    pub fn count(&mut self, key: &str, node: Node) -> Option<i64> {
        match node.value {
            Value::Int(count) => Some(count),
            _ => self.mistyped(key, &node, "an integer"),
        }
    }

    pub fn number(&mut self, key: &str, node: Node) -> Option<f64> {
        match node.value {
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => self.mistyped(key, &node, "a number"),
        }
    }

    pub fn list<'a>(&mut self, key: &str, node: Node<'a>) -> Vec<Node<'a>> {
        match node.value {
            Value::List(items) => items,
            _ => self.mistyped(key, &node, "a list"),
        }
    }

    pub fn names(&mut self, key: &str, node: Node) -> Vec<String> {
        self.list(key, node)
            .into_iter()
            .map(|item| self.name(&format!("{key}[]"), item))
            .collect()
    }

    pub fn map<'a>(&mut self, key: &str, node: Node<'a>) -> Vec<(Cow<'a, str>, Node<'a>)> {
        match node.value {
            Value::Map(entries) => entries,
            _ => self.mistyped(key, &node, "a mapping"),
        }
    }

    /// The entries of a mapping that are not null.
    pub fn entries<'a>(&mut self, key: &str, node: Node<'a>) -> Vec<(Cow<'a, str>, Node<'a>)> {
        let mut entries = self.map(key, node);
        entries.retain(|(_, value)| !value.is_null());
        entries
    }
}
