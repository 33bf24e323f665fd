//! YAML in which each value knows its file and line, also after patches from other files were merged into it.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, LazyLock};

use crate::error::Result;
use crate::schema::apiserver::{Path, PathStep};
use crate::yaml::{self, Json, Node, Value};

static NOTHING: LazyLock<Placed> = LazyLock::new(Placed::default);

/// A clone shares its lists and mappings, since each overlay takes its own copy of a base.
#[derive(Debug, Clone, Default)]
pub struct Placed {
    pub file: Arc<str>,
    pub line: u32,
    pub content: PlacedContent,
}

#[derive(Debug, Clone, Default)]
pub enum PlacedContent {
    #[default]
    Null,
    Scalar(Json),
    List(Arc<Vec<Placed>>),
    Map(Arc<BTreeMap<String, Placed>>),
}

impl Placed {
    /// The objects in the text of `file`.
    pub fn objects(file: &str, text: &str) -> Result<Vec<Self>> {
        Self::below_line(&file.into(), 0, text)
    }

    /// The objects in a string that holds YAML, as an inline patch does.
    pub fn embedded(&self) -> Result<Vec<Self>> {
        Self::below_line(&self.file, self.line, self.text().unwrap_or_default())
    }

    fn below_line(file: &Arc<str>, lines_before: u32, text: &str) -> Result<Vec<Self>> {
        let nodes = yaml::objects(file, text)?;
        Ok(nodes
            .iter()
            .map(|node| Self::of(node, file, lines_before))
            .collect())
    }

    fn of(node: &Node, file: &Arc<str>, lines_before: u32) -> Self {
        let child = |node: &Node| Self::of(node, file, lines_before);
        let content = match &node.value {
            Value::Null => PlacedContent::Null,
            Value::List(items) => PlacedContent::List(Arc::new(items.iter().map(child).collect())),
            Value::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, node)| (key.to_string(), child(node)));
                PlacedContent::Map(Arc::new(entries.collect()))
            }
            _ => PlacedContent::Scalar(node.to_json()),
        };
        Self {
            file: file.clone(),
            line: node.line.saturating_add(lines_before),
            content,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, PlacedContent::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self.content, PlacedContent::Scalar(Json::Bool(true)))
    }

    pub fn is_false(&self) -> bool {
        matches!(self.content, PlacedContent::Scalar(Json::Bool(false)))
    }

    /// A string that is not empty.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            PlacedContent::Scalar(Json::String(text)) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// Any scalar, as text.
    pub fn spelled(&self) -> Option<String> {
        match &self.content {
            PlacedContent::Scalar(Json::String(_)) => self.text().map(Into::into),
            PlacedContent::Scalar(other) => Some(other.to_string()),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match &self.content {
            PlacedContent::List(items) => items,
            _ => &[],
        }
    }

    /// The strings of a list.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Self::text)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&String, &Self)> {
        let entries = match &self.content {
            PlacedContent::Map(entries) => Some(entries.iter()),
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

    pub fn kind(&self) -> &str {
        self["kind"].text().unwrap_or_default()
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.api().0 == group
    }

    pub fn name(&self) -> &str {
        self["metadata"]["name"].text().unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self["metadata"]["namespace"].text()
    }

    /// The line of the value at `path`, or of its nearest parent.
    pub fn line_of(&self, path: &Path) -> u32 {
        let mut here = self;
        for step in &path.0 {
            let next = match step {
                PathStep::Key(key) => &here[key],
                PathStep::Index(index) => here.items().get(*index).unwrap_or(&NOTHING),
            };
            if next.line == 0 {
                break;
            }
            here = next;
        }
        here.line
    }

    pub fn to_json(&self) -> Json {
        match &self.content {
            PlacedContent::Null => Json::Null,
            PlacedContent::Scalar(scalar) => scalar.clone(),
            PlacedContent::List(items) => items.iter().map(Self::to_json).collect(),
            PlacedContent::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.clone(), value.to_json()))
                .collect(),
        }
    }

    /// Other content at the same place.
    pub fn with_content(&self, content: PlacedContent) -> Self {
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
        self.with_content(PlacedContent::Map(Arc::new(entries.collect())))
    }

    pub fn with_text(&self, text: &str) -> Self {
        self.with_content(PlacedContent::Scalar(text.into()))
    }

    /// This mapping with one entry set, or with `None` removed.
    pub fn with_entry(&self, key: &str, value: Option<Self>) -> Self {
        let others = self.entries().filter(|(other, _)| *other != key);
        let others = others.map(|(key, value)| (key.as_str(), value.clone()));
        self.with_entries(others.chain(value.map(|value| (key, value))))
    }
}

/// What is not there is null, on line 0.
impl Index<&str> for Placed {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        match &self.content {
            PlacedContent::Map(entries) => entries.get(key).unwrap_or(&NOTHING),
            _ => &NOTHING,
        }
    }
}
