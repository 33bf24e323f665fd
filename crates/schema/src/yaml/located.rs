//! YAML in which each value knows its file and line, also after patches from other files were merged into it.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, LazyLock};

use serde_json::Value as Json;

use super::node::{Node, Value};
use super::read::{self, Error};

static NOTHING: LazyLock<Located> = LazyLock::new(Located::default);

/// A clone shares its lists and mappings, since each overlay takes its own copy of a base.
#[derive(Debug, Clone, Default)]
pub struct Located {
    pub file: Arc<str>,
    pub line: u32,
    pub content: LocatedValue,
}

/// What a [`Located`] holds.
#[derive(Debug, Clone, Default)]
pub enum LocatedValue {
    #[default]
    Null,
    Scalar(Json),
    List(Arc<Vec<Located>>),
    Map(Arc<BTreeMap<String, Located>>),
}

impl Located {
    /// The objects in the text of `file`.
    pub fn objects(file: &str, text: &str) -> Result<Vec<Self>, Error> {
        Self::below_line(&file.into(), 0, text)
    }

    /// The documents of a helmfile, in which a key beats a merge key wherever it stands.
    pub fn of_helmfile(file: &str, text: &str) -> Result<Vec<Self>, Error> {
        let (nodes, file) = (read::standard_documents(file, text)?, file.into());
        Ok(nodes.iter().map(|node| Self::of(node, &file, 0)).collect())
    }

    /// How many values it is, with those inside it.
    pub fn count(&self) -> usize {
        let inside = self.items().iter().chain(self.entries().map(|(_, it)| it));
        1 + inside.map(Self::count).sum::<usize>()
    }

    /// The objects in a string that holds YAML, as an inline patch does.
    pub fn embedded(&self) -> Result<Vec<Self>, Error> {
        Self::below_line(&self.file, self.line, self.text().unwrap_or_default())
    }

    fn below_line(file: &Arc<str>, lines_before: u32, text: &str) -> Result<Vec<Self>, Error> {
        let nodes = read::objects(file, text)?;
        Ok(nodes
            .iter()
            .map(|node| Self::of(node, file, lines_before))
            .collect())
    }

    fn of(node: &Node, file: &Arc<str>, lines_before: u32) -> Self {
        let child = |node: &Node| Self::of(node, file, lines_before);
        let content = match &node.value {
            Value::Null => LocatedValue::Null,
            Value::List(items) => LocatedValue::List(Arc::new(items.iter().map(child).collect())),
            Value::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, node)| (key.to_string(), child(node)));
                LocatedValue::Map(Arc::new(entries.collect()))
            }
            _ => LocatedValue::Scalar(node.to_json()),
        };
        Self {
            file: file.clone(),
            line: node.line.saturating_add(lines_before),
            content,
        }
    }

    /// A value with all its parts at one place.
    pub fn at(value: &Json, file: &str, line: u32) -> Self {
        let part = |part: &Json| Self::at(part, file, line);
        let content = match value {
            Json::Null => LocatedValue::Null,
            Json::Array(items) => LocatedValue::List(Arc::new(items.iter().map(part).collect())),
            Json::Object(entries) => LocatedValue::Map(Arc::new(
                entries
                    .iter()
                    .map(|(key, it)| (key.clone(), part(it)))
                    .collect(),
            )),
            scalar => LocatedValue::Scalar(scalar.clone()),
        };
        Self {
            file: file.into(),
            line,
            content,
        }
    }

    /// Whether it is null or absent.
    pub fn is_null(&self) -> bool {
        matches!(self.content, LocatedValue::Null)
    }

    /// Whether it is `true`.
    pub fn is_true(&self) -> bool {
        matches!(self.content, LocatedValue::Scalar(Json::Bool(true)))
    }

    /// Whether it is `false`.
    pub fn is_false(&self) -> bool {
        matches!(self.content, LocatedValue::Scalar(Json::Bool(false)))
    }

    /// A string that is not empty.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            LocatedValue::Scalar(Json::String(text)) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// Any scalar, as text.
    pub fn spelled(&self) -> Option<String> {
        match &self.content {
            LocatedValue::Scalar(Json::String(_)) => self.text().map(Into::into),
            LocatedValue::Scalar(other) => Some(other.to_string()),
            _ => None,
        }
    }

    /// The items of a list. Any other value has none.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            LocatedValue::List(items) => items,
            _ => &[],
        }
    }

    /// The strings of a list.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Self::text)
    }

    /// The entries of a mapping. Any other value has none.
    pub fn entries(&self) -> impl Iterator<Item = (&String, &Self)> {
        let entries = match &self.content {
            LocatedValue::Map(entries) => Some(entries.iter()),
            _ => None,
        };
        entries.into_iter().flatten()
    }

    /// This, or `other` if this is not set.
    pub fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_null() { other } else { self }
    }

    /// The API group and version of an object.
    pub fn api(&self) -> (&str, &str) {
        let api = self["apiVersion"].text().unwrap_or_default();
        api.split_once('/').unwrap_or(("", api))
    }

    /// An object's `kind`.
    pub fn kind(&self) -> &str {
        self["kind"].text().unwrap_or_default()
    }

    /// Whether it is an object of this API group and kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.api().0 == group
    }

    /// An object's name.
    pub fn name(&self) -> &str {
        self["metadata"]["name"].text().unwrap_or_default()
    }

    /// An object's namespace.
    pub fn namespace(&self) -> Option<&str> {
        self["metadata"]["namespace"].text()
    }

    /// The value without its places.
    pub fn to_json(&self) -> Json {
        match &self.content {
            LocatedValue::Null => Json::Null,
            LocatedValue::Scalar(scalar) => scalar.clone(),
            LocatedValue::List(items) => items.iter().map(Self::to_json).collect(),
            LocatedValue::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.clone(), value.to_json()))
                .collect(),
        }
    }

    /// Other content at the same place.
    pub fn with_content(&self, content: LocatedValue) -> Self {
        Self {
            file: self.file.clone(),
            line: self.line,
            content,
        }
    }

    /// A mapping at the same place, with these entries.
    pub fn with_entries<'a>(&self, entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value));
        self.with_content(LocatedValue::Map(Arc::new(entries.collect())))
    }

    /// Another string at the same place.
    pub fn with_text(&self, text: &str) -> Self {
        self.with_content(LocatedValue::Scalar(text.into()))
    }

    /// This mapping with one entry set, or with `None` removed.
    pub fn with_entry(&self, key: &str, value: Option<Self>) -> Self {
        let others = self.entries().filter(|(other, _)| *other != key);
        let others = others.map(|(key, value)| (key.as_str(), value.clone()));
        self.with_entries(others.chain(value.map(|value| (key, value))))
    }
}

/// What is not there is null, on line 0.
impl Index<&str> for Located {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        match &self.content {
            LocatedValue::Map(entries) => entries.get(key).unwrap_or(&NOTHING),
            _ => &NOTHING,
        }
    }
}
