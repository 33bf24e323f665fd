//! Where the key that a breaking change is about stands in the old CRD and in the new one.

use super::places::{along, schema_at};
use crate::change::Change;
use crate::change::{Position, Spot};
use crate::crd::{self, Crd, Lines, Schema};
use crate::kinds::Impact;
use crate::rules::Rule;

/// A key, and its line on each side that has it.
struct KeyLines<'a> {
    key: &'a str,
    old: Option<u32>,
    new: Option<u32>,
}

/// The change with its [`Spot`], if it is breaking. Both sides are put in the change's own file.
pub fn with_spot(change: Change, old: Option<&Crd>, new: Option<&Crd>) -> Change {
    if change.impact != Impact::Breaking {
        return change;
    }
    let place = |line: Option<u32>| {
        Some(Position {
            line: line.filter(|line| *line > 0)?,
            file: change.file.clone(),
        })
    };
    let found = old.and_then(|old| key_lines(&change, old, new));
    let spot = found.map(|found| Spot {
        key: Some(found.key.into()),
        old: place(found.old),
        new: place(found.new),
    });
    Change {
        spot: spot.map(Box::new),
        ..change
    }
}

fn key_lines<'a>(change: &Change, old: &'a Crd, new: Option<&'a Crd>) -> Option<KeyLines<'a>> {
    let removed = |line| KeyLines {
        key: "name",
        old: Some(line),
        new: None,
    };
    let Some(new) = new else {
        return Some(removed(old.lines.of("name")));
    };
    let Some(version) = &change.version else {
        return keyword(change, &old.lines, &new.lines);
    };
    let before = old.version(version)?;
    let Some(after) = new.version(version) else {
        return Some(removed(before.lines.start));
    };
    match &change.path {
        Some(path) => in_schema(change, path, &before.schema, &after.schema),
        None => keyword(change, &before.lines, &after.lines)
            .or_else(|| keyword(change, &old.lines, &new.lines)),
    }
}

fn in_schema<'a>(
    change: &Change,
    path: &str,
    old: &'a Schema,
    new: &'a Schema,
) -> Option<KeyLines<'a>> {
    match change.rule {
        Rule::FieldRemoved => Some(KeyLines {
            key: field_name(old, path)?,
            old: Some(schema_at(old, path)?.lines.start),
            new: None,
        }),
        Rule::FieldAdded => Some(KeyLines {
            key: field_name(new, path)?,
            old: None,
            new: change.line,
        }),
        Rule::ValidationAdded | Rule::ValidationChanged => {
            let mut rules = schema_at(old, path)?.validations.iter();
            let edited = rules.find(|it| change.old.as_str() == Some(&it.rule));
            Some(KeyLines {
                key: "rule",
                old: edited.map(|it| it.lines.start),
                new: change.line,
            })
        }
        // The path is the field's, and `required` is a keyword of the object above it.
        Rule::RequiredAdded => {
            let mut above = along(old, path).into_iter().zip(along(new, path)).rev();
            above.find_map(|(old, new)| keyword(change, &old.schema.lines, &new.schema.lines))
        }
        _ => keyword(
            change,
            schema_at(old, path).map_or(&Lines::default(), |it| &it.lines),
            &schema_at(new, path)?.lines,
        ),
    }
}

/// The name of the declared field at `path`.
fn field_name<'a>(root: &'a Schema, path: &str) -> Option<&'a str> {
    along(root, path).iter().rev().nth(1)?.next
}

/// Of the keywords that the change's rule watches, the one that it was raised for.
fn keyword(change: &Change, old: &Lines, new: &Lines) -> Option<KeyLines<'static>> {
    let candidates = keywords(change.rule)
        .iter()
        .filter(|key| old.has(key) || new.has(key))
        .filter(|key| Some(new.of(key)) == change.line);
    // In flow style, several keywords share the line.
    let key = candidates.min_by_key(|key| !change.message.starts_with(**key))?;
    Some(KeyLines {
        key,
        old: old.has(key).then(|| old.of(key)),
        new: new.has(key).then(|| new.of(key)),
    })
}

fn keywords(rule: Rule) -> &'static [&'static str] {
    match rule {
        Rule::AdditionalPropertiesChanged => &["additionalProperties"],
        Rule::BoundLoosened | Rule::BoundTightened => &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "minLength",
            "maxLength",
            "minItems",
            "maxItems",
            "minProperties",
            "maxProperties",
        ],
        Rule::ConversionChanged => &["conversion"],
        Rule::DefaultAdded | Rule::DefaultChanged | Rule::DefaultRemoved => &["default"],
        Rule::EmbeddedResourceChanged => &[crd::EMBEDDED],
        Rule::EnumNarrowed => &["enum"],
        Rule::FormatChanged => &["format"],
        Rule::JunctorChanged => &["allOf", "anyOf", "oneOf", "not"],
        Rule::KindChanged | Rule::NameChanged | Rule::NameRemoved => {
            &["kind", "listKind", "singular", "shortNames", "categories"]
        }
        Rule::ListTypeChanged => &[crd::LIST_TYPE, crd::LIST_KEYS],
        Rule::MapTypeChanged => &[crd::MAP_TYPE],
        Rule::MultipleOfChanged => &["multipleOf"],
        Rule::NullableAdded | Rule::NullableRemoved => &["nullable"],
        Rule::PatternAdded | Rule::PatternChanged => &["pattern"],
        Rule::RequiredAdded => &["required"],
        Rule::ScaleSubresourceAdded
        | Rule::ScaleSubresourceChanged
        | Rule::ScaleSubresourceRemoved => &["scale"],
        Rule::ScopeChanged => &["scope"],
        Rule::SelectableFieldRemoved => &["selectableFields"],
        Rule::StatusSubresourceAdded | Rule::StatusSubresourceRemoved => &["subresources"],
        Rule::StorageVersionChanged => &["storage"],
        Rule::TypeChanged => &["type", crd::INT_OR_STRING, "items"],
        Rule::UnknownFieldsPruned => &[crd::PRESERVE, "preserveUnknownFields"],
        Rule::VersionUnserved => &["served"],
        _ => &[],
    }
}
