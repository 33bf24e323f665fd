//! From the bytes of a file to its documents and objects.

use std::borrow::Cow;

use super::build::{Builder, Malformed, RepeatedKey};
use super::{Node, Value};

/// Why a file is not YAML that can be read.
#[derive(Debug)]
pub struct Error {
    /// The file, as the caller named it.
    pub file: String,
    /// The line, counted from 1, where there is one.
    pub line: Option<u32>,
    /// What is wrong.
    pub cause: String,
}

type Result<T> = std::result::Result<T, Error>;

/// The text of a file: UTF-8, or UTF-16 with a byte-order mark.
pub fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        _ => Err(Error {
            file: file.into(),
            line: None,
            cause: "is not UTF-8 text; save it as UTF-8".into(),
        }),
    }
}

/// The documents of a file that are not empty.
pub fn documents<'a>(file: &str, text: &'a str) -> Result<Vec<Node<'a>>> {
    read(file, text, &mut Builder::default())
}

/// As [`documents`], but a key beats a merge key wherever it stands, as the standard has it and kubectl does not.
pub(super) fn standard_documents<'a>(file: &str, text: &'a str) -> Result<Vec<Node<'a>>> {
    let mut builder = Builder::default();
    builder.own_keys_win = true;
    read(file, text, &mut builder)
}

fn read<'a>(file: &str, text: &'a str, builder: &mut Builder<'a>) -> Result<Vec<Node<'a>>> {
    builder.build(text).or_else(|Malformed { line, cause }| {
        json_stream(text).ok_or_else(|| Error {
            file: file.into(),
            line: Some(line),
            cause: cause + hint(text, line),
        })
    })
}

/// The first document of a file, or null.
pub fn first_document<'a>(file: &str, text: &'a str) -> Result<Node<'a>> {
    let first = documents(file, text)?.into_iter().next();
    Ok(first.unwrap_or_default())
}

/// The objects in a file: its documents, with each `kind: List` replaced by its items.
pub fn objects<'a>(file: &str, text: &'a str) -> Result<Vec<Node<'a>>> {
    let objects = objects_as_written(file, text)?.into_iter();
    Ok(objects.map(|(object, _)| object).collect())
}

/// As [`objects`], each with a key that it has twice, if there is one.
pub fn objects_as_written<'a>(
    file: &str,
    text: &'a str,
) -> Result<Vec<(Node<'a>, Option<RepeatedKey>)>> {
    let mut builder = Builder::default();
    let mut objects = Vec::new();
    for document in read(file, text, &mut builder)? {
        flatten(document, &mut objects);
    }
    let mut objects: Vec<_> = objects.into_iter().map(|object| (object, None)).collect();
    for repeated in builder.repeated {
        let before = objects.partition_point(|(object, _)| object.line <= repeated.line);
        if let Some((_, known)) = objects[..before].last_mut() {
            known.get_or_insert(repeated);
        }
    }
    Ok(objects)
}

fn flatten<'a>(node: Node<'a>, objects: &mut Vec<Node<'a>>) {
    let kind = node.text_at(&["kind"]).unwrap_or_default();
    if !kind.ends_with("List") || node.get("items").is_none() {
        objects.push(node);
    } else if let Value::Map(entries) = node.value
        && let Some((_, list)) = entries.into_iter().find(|(key, _)| key == "items")
        && let Value::List(items) = list.value
    {
        for item in items {
            flatten(item, objects);
        }
    }
}

/// Names what a paste often leaves at or just before the line of an error. The parser's message does not.
fn hint(text: &str, line: u32) -> &'static str {
    let mut near = text.lines().skip((line as usize).saturating_sub(2)).take(2);
    match near.find(|line| line.contains('\u{a0}') || line.starts_with("```")) {
        Some(line) if line.starts_with("```") => " (remove the Markdown code fence)",
        Some(_) => " (this line or the one before holds a no-break space)",
        None => "",
    }
}

/// kubectl also reads JSON objects written one after another, which is not YAML.
fn json_stream(text: &str) -> Option<Vec<Node<'_>>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut nodes = Vec::new();
    let mut start = 0;
    let mut builder = Builder::default();
    while let Some(object) = stream.next() {
        object.ok()?;
        let piece = text.get(start..stream.byte_offset())?;
        if !piece.trim_start().starts_with('{') {
            return None;
        }
        nodes.extend(builder.build(piece).ok()?);
        builder.lines_before += piece.matches('\n').count();
        start = stream.byte_offset();
    }
    if nodes.is_empty() { None } else { Some(nodes) }
}
