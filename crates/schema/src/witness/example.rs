//! An offending value, and how it is shown.

use super::schema_cursor::{Cursor, IMPLICIT};
use crate::apiserver::EditKind;
use crate::crd::Step;
use crate::yaml::Json;

/// The longest value that a summary shows whole.
const SHOWN_CHARS: usize = 100;

/// A value, and for a transition rule what it is updated to.
#[derive(Clone)]
pub struct Example {
    pub value: Json,
    pub updated: Option<Json>,
}

impl Example {
    /// For a whole object, whether the update takes its status away.
    pub fn drops_status(&self) -> bool {
        let lacks_status = |object: &Json| object.get("status").is_none();
        !lacks_status(&self.value) && self.updated.as_ref().is_some_and(lacks_status)
    }
}

/// How the first part of `sent` that `stored` lacks or holds differently was changed. Added defaults are no loss.
pub fn loss(sent: &Json, stored: Option<&Json>) -> Option<EditKind> {
    match (sent, stored) {
        (_, None) => Some(EditKind::Pruned),
        (Json::Object(sent), Some(Json::Object(stored))) => {
            sent.iter().find_map(|(key, it)| loss(it, stored.get(key)))
        }
        (Json::Array(sent), Some(Json::Array(stored))) => {
            sent.iter().zip(stored).find_map(|(a, b)| loss(a, Some(b)))
        }
        (sent, Some(stored)) => (sent != stored).then_some(EditKind::NullReplaced),
    }
}

/// The values that some steps lead to.
pub fn descend<'v>(value: &'v Json, steps: &[(Step<&str>, &Cursor)]) -> Vec<&'v Json> {
    let mut values = vec![value];
    for (step, parent) in steps {
        let mut below = Vec::new();
        for value in values {
            match (step, value) {
                (Step::Field(name), Json::Object(fields)) => below.extend(fields.get(*name)),
                (Step::Item, Json::Array(items)) => below.extend(items),
                (Step::Value, Json::Object(fields)) => {
                    let undeclared = fields
                        .iter()
                        .filter(|(key, _)| parent.old.property(key).is_none());
                    below.extend(undeclared.map(|(_, value)| value));
                }
                _ => {}
            }
        }
        values = below;
    }
    values
}

fn shown(value: &Json) -> String {
    // Anything but ASCII is escaped: the Kelvin sign looks like a K, and is in a witness only because it is not one.
    let mut text = String::new();
    for unit in value.to_string().encode_utf16().take(SHOWN_CHARS + 1) {
        match u8::try_from(unit) {
            Ok(ascii) if ascii.is_ascii() => text.push(ascii.into()),
            _ => text += &format!("\\u{unit:04x}"),
        }
    }
    if text.len() <= SHOWN_CHARS {
        return text;
    }
    let size = match value {
        Json::String(text) => format!(" ({} characters)", text.chars().count()),
        Json::Array(items) => format!(" ({} items)", items.len()),
        Json::Object(fields) => format!(" ({} fields)", fields.len()),
        _ => String::new(),
    };
    format!(
        "{}...{size}",
        text.chars().take(SHOWN_CHARS / 2).collect::<String>()
    )
}

/// An object without the fields that every object has.
pub fn content(object: &Json) -> Json {
    let fields = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| !IMPLICIT.contains(&name.as_str()));
    fields
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// The offending value at a place, in one line.
pub fn summary(at: &Cursor, example: &Example) -> String {
    let show = |value: &Json| {
        if at.is_root() {
            shown(&content(value))
        } else {
            shown(value)
        }
    };
    let place = if at.is_root() {
        "the object".to_owned()
    } else {
        at.path().to_string()
    };
    match &example.updated {
        Some(updated) => format!(
            "{place} changed from {} to {}",
            show(&example.value),
            show(updated)
        ),
        None => format!("{place}: {}", show(&example.value)),
    }
}
