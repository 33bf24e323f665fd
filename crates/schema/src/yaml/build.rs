//! From the parser's events to trees. This is the only file that knows the YAML parser.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::Engine;
use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::{Entries, Node, Value, scalar};
use crate::limits;

/// A list or mapping whose end has not come yet.
struct Open<'a> {
    node: Node<'a>,
    anchor: usize,
    key: Option<PendingKey<'a>>,
    /// Whether it has a `<<`, whose keys are there to be overridden.
    has_merge: bool,
}

impl Open<'_> {
    fn awaits_key(&self) -> bool {
        matches!(self.node.value, Value::Map(_)) && self.key.is_none()
    }
}

/// A key that waits for its value.
enum PendingKey<'a> {
    Name(Cow<'a, str>, u32),
    Merge,
}

#[derive(Default)]
pub struct Builder<'a> {
    open: Vec<Open<'a>>,
    anchors: HashMap<usize, Node<'a>>,
    documents: Vec<Node<'a>>,
    /// The lines of the file that come before the text given to `build`.
    pub lines_before: usize,
    /// Whether a key beats a `<<` that comes after it.
    pub own_keys_win: bool,
    pub repeated: Vec<RepeatedKey>,
    nodes: usize,
    mappings: usize,
    copies: Copies,
}

/// The memory that aliases take. It is bound by the size of the text, so that many small files cannot add up to much.
#[derive(Default)]
struct Copies {
    bytes: u64,
    text_bytes: u64,
}

/// A key that a mapping has twice, with different values.
#[derive(Debug, Clone)]
pub struct RepeatedKey {
    pub key: String,
    /// That of the one that counts.
    pub line: u32,
}

/// The error is a cause to show to the user.
type Built<T> = Result<T, String>;

/// Why a text could not be read, and where.
pub struct Malformed {
    pub line: u32,
    pub cause: String,
}

impl<'a> Builder<'a> {
    /// The documents that are not empty. The limits count across calls.
    pub fn build(&mut self, text: &'a str) -> Result<Vec<Node<'a>>, Malformed> {
        self.copies.text_bytes += text.len() as u64;
        // One above our own limit, so that the message is ours.
        let depth = limits::YAML_DEPTH + 1;
        let options =
            granit_parser::options! { flow_nesting_limit: depth, block_nesting_limit: depth };
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| {
                let cause = if error.info().contains("limit") {
                    too_deep()
                } else {
                    format!("not valid YAML: {}", error.info())
                };
                Malformed {
                    line: error.marker().line() as u32,
                    cause,
                }
            })?;
            let line = (self.lines_before + span.start.line()) as u32;
            self.event(event, line)
                .map_err(|cause| Malformed { line, cause })?;
        }
        Ok(std::mem::take(&mut self.documents))
    }

    fn event(&mut self, event: Event<'a>, line: u32) -> Built<()> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                if plain
                    && value == "<<"
                    && let Some(parent) = self.open.last_mut()
                    && parent.awaits_key()
                {
                    parent.key = Some(PendingKey::Merge);
                    parent.has_merge = true;
                    return Ok(());
                }
                let value = resolve(value, plain, tag.as_deref())?;
                self.finish(Node { line, value }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => {
                self.start(Value::List(Vec::new()), line, anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => {
                self.start(Value::Map(Vec::new()), line, anchor_id)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open {
                    mut node,
                    anchor,
                    has_merge,
                    ..
                }) = self.open.pop()
                else {
                    return Ok(());
                };
                if let Value::Map(entries) = &mut node.value {
                    let repeated = keep_last_of_each_key(entries);
                    self.repeated.extend(repeated.filter(|_| !has_merge));
                }
                self.finish(node, anchor)
            }
            Event::Alias { anchor_id, .. } => {
                let node = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or("an anchor holds an alias of itself")?;
                let copy = copy(node, self.open.len(), &mut self.copies)?;
                self.finish(Node { line, ..copy }, 0)
            }
            _ => Ok(()),
        }
    }

    fn start(&mut self, value: Value<'a>, line: u32, anchor: usize) -> Built<()> {
        if self.open.len() >= limits::YAML_DEPTH {
            return Err(too_deep());
        }
        self.mappings += usize::from(matches!(value, Value::Map(_)));
        if self.mappings > limits::YAML_MAPPINGS {
            return Err(format!(
                "holds more than the limit of {} mappings",
                limits::YAML_MAPPINGS
            ));
        }
        self.open.push(Open {
            node: Node { line, value },
            anchor,
            key: None,
            has_merge: false,
        });
        Ok(())
    }

    fn finish(&mut self, node: Node<'a>, anchor: usize) -> Built<()> {
        self.nodes += 1;
        if self.nodes > limits::YAML_NODES {
            return Err(format!(
                "holds more than the limit of {} values",
                limits::YAML_NODES
            ));
        }
        if anchor != 0 {
            self.anchors
                .insert(anchor, copy(&node, 0, &mut self.copies)?);
        }
        let Some(parent) = self.open.last_mut() else {
            if !node.is_null() {
                self.documents.push(node);
            }
            return Ok(());
        };
        match (&mut parent.node.value, parent.key.take()) {
            (Value::List(items), _) => items.push(node),
            (Value::Map(entries), Some(PendingKey::Name(name, line))) => {
                entries.push((name, Node { line, ..node }))
            }
            (Value::Map(entries), Some(PendingKey::Merge)) => {
                let own = if self.own_keys_win { entries.len() } else { 0 };
                merge(entries, node.value)?;
                entries.rotate_left(own);
            }
            _ => parent.key = Some(key(node)?),
        }
        Ok(())
    }
}

fn too_deep() -> String {
    format!(
        "is nested deeper than the limit of {} levels",
        limits::YAML_DEPTH
    )
}

fn resolve<'a>(text: Cow<'a, str>, plain: bool, tag: Option<&Tag>) -> Built<Value<'a>> {
    let standard_tag = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
    let value = match standard_tag.as_deref() {
        Some("binary") => {
            let packed: String = text.split_whitespace().collect();
            let bytes = base64::prelude::BASE64_STANDARD
                .decode(packed)
                .map_err(|_| "!!binary is not base64")?;
            Value::Text(String::from_utf8_lossy(&bytes).into_owned().into())
        }
        Some("int" | "float" | "bool" | "null") => scalar::resolve(text),
        _ if plain && tag.is_none() => scalar::resolve(text),
        _ => Value::Text(text),
    };
    match value {
        Value::Float(float) if !float.is_finite() => Err("JSON cannot hold .inf or .nan".into()),
        value => Ok(value),
    }
}

fn key(node: Node<'_>) -> Built<PendingKey<'_>> {
    let line = node.line;
    match node.value {
        Value::Text(name) => Ok(PendingKey::Name(name, line)),
        Value::Null => Err("a key is null; quote it".into()),
        Value::List(_) | Value::Map(_) => {
            Err("a mapping or list is used as a key, as in an unrendered {{ template }}".into())
        }
        _ => Ok(PendingKey::Name(node.to_text().into(), line)),
    }
}

/// Later entries win, so a merge overrides what stands before it. In a list of merges the first wins.
fn merge<'a>(entries: &mut Entries<'a>, merged: Value<'a>) -> Built<()> {
    match merged {
        Value::Map(more) => entries.extend(more),
        Value::List(items) => items
            .into_iter()
            .rev()
            .try_for_each(|item| merge(entries, item.value))?,
        _ => return Err("<< needs a mapping or a list of mappings".into()),
    }
    Ok(())
}

fn keep_last_of_each_key(entries: &mut Entries) -> Option<RepeatedKey> {
    let mut repeated = None;
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|(key, dropped), (last_key, last)| {
            if repeated.is_none() && key == last_key && dropped.to_json() != last.to_json() {
                repeated = Some(RepeatedKey {
                    key: key.to_string(),
                    line: last.line,
                });
            }
            key == last_key
        });
    }
    repeated
}

/// Copies an anchored node, within the limits on depth and on expansion.
fn copy<'a>(node: &Node<'a>, depth: usize, copies: &mut Copies) -> Built<Node<'a>> {
    fn weigh(node: &Node, depth: usize) -> Built<usize> {
        let inside: Built<usize> = match &node.value {
            _ if depth > limits::YAML_DEPTH => Err(too_deep()),
            Value::Text(text) => Ok(text.len()),
            Value::List(items) => items.iter().map(|item| weigh(item, depth + 1)).sum(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, node)| Ok(key.len() + weigh(node, depth + 1)?))
                .sum(),
            _ => Ok(0),
        };
        Ok(size_of::<(Cow<str>, Node)>() + inside?)
    }
    copies.bytes += weigh(node, depth)? as u64;
    if copies.bytes > limits::ALIAS_BYTES {
        return Err(limits::too_large(
            "the expansion of its aliases",
            limits::ALIAS_BYTES,
        ));
    }
    if copies.bytes > limits::ALIAS_FLOOR + limits::ALIAS_FACTOR * copies.text_bytes {
        let factor = limits::ALIAS_FACTOR;
        return Err(format!(
            "the expansion of its aliases is larger than the limit of {factor} times the file"
        ));
    }
    Ok(node.clone())
}
