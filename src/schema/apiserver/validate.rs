//! Validation of a decoded value: keywords, list types, embedded resources and CEL, with ratcheting.

use std::collections::{HashMap, HashSet};

use serde_json::Map;

use super::cel::{self, Outcome};
use super::path::Trail;
use super::{Cause, Fault, Format, Verdict, number, pattern, resource};
use crate::schema::crd::{Additional, EMBEDDED, LIST_TYPE, ListType, Range, Schema, Type};
use crate::yaml::Json;

/// The members of an `enum` from which a search by halves is faster than a walk.
const LONG_ENUM: usize = 256;

/// A value, with what ratcheting knows of it.
#[derive(Clone, Copy)]
struct Site<'a> {
    value: &'a Json,
    old: Option<&'a Json>,
    /// Whether this value, or one around it, is as before.
    unchanged: bool,
    trail: Trail<'a>,
}

impl<'a> Site<'a> {
    fn top(schema: &Schema, value: &'a Json, old: Option<&'a Json>) -> Self {
        Self {
            value,
            old,
            unchanged: old.is_some_and(|old| same(schema, value, old)),
            trail: Trail::Root,
        }
    }

    /// Visits each field or item that `schema` describes.
    fn children(&self, schema: &Schema, mut visit: impl FnMut(&Schema, &Site)) {
        let mut enter = |schema: &Schema, value: &Json, old: Option<&Json>, trail: Trail| {
            let unchanged = self.unchanged || old.is_some_and(|old| same(schema, value, old));
            visit(
                schema,
                &Site {
                    value,
                    old,
                    unchanged,
                    trail,
                },
            );
        };
        match (self.value, &schema.items) {
            (Json::Object(fields), _) => {
                for (key, value) in fields {
                    let Some(schema) = schema.field(key) else {
                        continue;
                    };
                    enter(
                        schema,
                        value,
                        self.old.and_then(|old| old.get(key)),
                        Trail::Key(&self.trail, key),
                    );
                }
            }
            (Json::Array(items), Some(item_schema)) => {
                let olds = self.old.and_then(|old| Keyed::new(schema, old));
                for (index, item) in items.iter().enumerate() {
                    let old = olds.as_ref().and_then(|olds| olds.twin(item));
                    enter(item_schema, item, old, Trail::Index(&self.trail, index));
                }
            }
            _ => {}
        }
    }

    fn fault(&self, cause: Cause, sure: bool) -> Fault {
        Fault {
            path: self.trail.path(),
            cause,
            sure,
            ratcheted: self.unchanged,
        }
    }
}

/// The items of a map list, by their keys.
struct Keyed<'a> {
    keys: &'a [String],
    items: HashMap<Vec<Option<&'a Json>>, &'a Json>,
}

impl<'a> Keyed<'a> {
    fn new(schema: &'a Schema, list: &'a Json) -> Option<Self> {
        let ListType::Map(keys) = &schema.list_type else {
            return None;
        };
        // Reversed, so that the first of two duplicates wins.
        Some(Self {
            keys,
            items: list
                .as_array()?
                .iter()
                .rev()
                .map(|item| (key_of(keys, item), item))
                .collect(),
        })
    }

    fn twin(&self, item: &'a Json) -> Option<&'a Json> {
        self.items
            .get(&key_of(self.keys, item))
            .copied()
            .filter(|_| item.is_object())
    }
}

fn key_of<'a>(keys: &[String], item: &'a Json) -> Vec<Option<&'a Json>> {
    keys.iter().map(|key| item.get(key)).collect()
}

/// Ratcheting's equality. It ignores the order of a map list, and never holds for an object with an undeclared field.
fn same(schema: &Schema, value: &Json, old: &Json) -> bool {
    match (value, old) {
        (Json::Object(fields), Json::Object(olds)) => {
            fields.len() == olds.len()
                && fields.iter().all(|(key, field)| {
                    schema
                        .field(key)
                        .zip(olds.get(key))
                        .is_some_and(|(schema, old)| same(schema, field, old))
                })
        }
        (Json::Array(items), Json::Array(olds)) => match (Keyed::new(schema, old), &schema.items) {
            (Some(keyed), Some(schema)) => {
                items.len() == olds.len()
                    && items
                        .iter()
                        .all(|item| keyed.twin(item).is_some_and(|old| same(schema, item, old)))
            }
            _ => items == olds,
        },
        _ => value == old,
    }
}

/// All faults of a decoded value. `root` says that it is a whole object.
pub fn faults(schema: &Schema, value: &Json, old: Option<&Json>, root: bool) -> Vec<Fault> {
    let site = Site::top(schema, value, old);
    let mut faults = Vec::new();
    keywords(schema, &site, &mut faults);
    extensions(schema, &site, &mut faults);
    if let Some(old) = old {
        forgive_duplicates(schema, old, &mut faults);
    }
    if !faults
        .iter()
        .any(|fault| fault.stops_rules() && fault.sure && !fault.ratcheted)
    {
        rules(schema, &site, root, &mut faults);
    }
    faults
}

pub fn keyword_faults(schema: &Schema, value: &Json) -> Vec<Fault> {
    let mut faults = Vec::new();
    keywords(schema, &Site::top(schema, value, None), &mut faults);
    faults
}

/// One duplicate anywhere in the stored object switches off every check for duplicates.
fn forgive_duplicates(schema: &Schema, old: &Json, faults: &mut [Fault]) {
    let is_duplicate = |fault: &Fault| fault.cause == Cause::Keyword(LIST_TYPE);
    if faults.iter().any(is_duplicate) {
        let mut before = Vec::new();
        extensions(schema, &Site::top(schema, old, None), &mut before);
        let ratcheted = before.iter().any(is_duplicate);
        faults
            .iter_mut()
            .filter(|fault| is_duplicate(fault))
            .for_each(|fault| fault.ratcheted = ratcheted);
    }
}

fn keywords(schema: &Schema, site: &Site, faults: &mut Vec<Fault>) {
    // A check passes, fails, or cannot be decided.
    let mut check = |keyword, passes: Option<bool>| {
        if passes != Some(true) {
            faults.push(site.fault(Cause::Keyword(keyword), passes.is_some()));
        }
    };
    let format = schema.format.as_deref().and_then(Format::named);
    check("type", has_type(schema, format, site.value));
    check(
        "enum",
        Some(schema.allowed.is_empty() || is_member(site.value, &schema.allowed)),
    );
    let mut count = |range: Range, count: usize, min, max| {
        let count = i64::try_from(count).unwrap_or(i64::MAX);
        check(min, Some(range.min.is_none_or(|min| count >= min)));
        check(max, Some(range.max.is_none_or(|max| count <= max)));
    };
    match site.value {
        Json::Null => return,
        Json::Bool(_) => {}
        Json::Number(value) => {
            number::failures(schema, value).for_each(|keyword| check(keyword, Some(false)));
            check(
                "format",
                (!number::overflows_format(schema, value)).then_some(true),
            );
        }
        Json::String(text) => {
            count(
                schema.length,
                text.chars().count(),
                "minLength",
                "maxLength",
            );
            if let Some(source) = &schema.pattern {
                check("pattern", pattern::get(source).matches(text));
            }
            if let Some(format) = format {
                check(
                    "format",
                    format
                        .accepts(text)
                        .filter(|accepts| *accepts || !format.is_recent()),
                );
            }
        }
        Json::Array(items) => count(schema.item_count, items.len(), "minItems", "maxItems"),
        Json::Object(fields) => {
            count(
                schema.property_count,
                fields.len(),
                "minProperties",
                "maxProperties",
            );
            check(
                "additionalProperties",
                Some(!has_forbidden_field(schema, fields)),
            );
            let missing = schema
                .required
                .iter()
                .filter(|name| !fields.contains_key(*name));
            faults.extend(missing.map(|name| site.fault(Cause::Required(name.clone()), true)));
        }
    }
    junctors(schema, site, faults);
    site.children(schema, |schema, site| keywords(schema, site, faults));
}

fn is_member(value: &Json, allowed: &[Json]) -> bool {
    // A search tries every member, so a long list must not be walked for each.
    let is_listed = || {
        let text = value.to_string();
        allowed
            .binary_search_by(|member| member.to_string().cmp(&text))
            .is_ok()
    };
    (allowed.len() > LONG_ENUM && (value.is_string() || value.is_i64()) && is_listed())
        || allowed
            .iter()
            .any(|member| number::equals_member(value, member))
}

fn has_forbidden_field(schema: &Schema, fields: &Map<String, Json>) -> bool {
    schema.additional == Additional::Bool(false)
        && fields.keys().any(|key| schema.property(key).is_none())
}

fn has_type(schema: &Schema, format: Option<Format>, value: &Json) -> Option<bool> {
    let is = |kind| schema.kind == Some(kind);
    let untyped = schema.kind.is_none() && !schema.int_or_string;
    Some(match value {
        Json::Null => untyped || schema.nullable,
        Json::String(_) | Json::Array(_) if untyped => true,
        // A format brings a type check of its own, even where the schema names no type.
        _ if untyped => format.is_none(),
        Json::String(_) => is(Type::String) || schema.int_or_string,
        Json::Number(value) if is(Type::Integer) || schema.int_or_string => {
            number::is_integer(value)
        }
        Json::Number(_) => is(Type::Number),
        Json::Bool(_) => is(Type::Boolean),
        Json::Object(_) => is(Type::Object),
        // The server lets a list pass for a string with a format. Nothing should be built on that.
        Json::Array(_) if is(Type::String) && format.is_some() => return None,
        Json::Array(_) => is(Type::Array),
    })
}

fn junctors(schema: &Schema, site: &Site, faults: &mut Vec<Fault>) {
    // A junctor is ratcheted as a whole or not at all: ratcheting does not look inside its branches.
    schema
        .all_of
        .iter()
        .for_each(|branch| keywords(branch, &Site { old: None, ..*site }, faults));
    let inside = Site {
        old: None,
        unchanged: false,
        ..*site
    };
    let mut demand = |keyword, branches: &[Schema], least: usize, most: usize| {
        let (mut met, mut doubtful) = (0, 0);
        for branch in branches {
            let mut found = Vec::new();
            keywords(branch, &inside, &mut found);
            met += usize::from(Verdict::of(&found) == Verdict::Accepted);
            doubtful += usize::from(Verdict::of(&found) == Verdict::Unknown);
        }
        if !branches.is_empty() && (met < least || met + doubtful > most) {
            faults.push(site.fault(
                Cause::Keyword(keyword),
                met + doubtful < least || met > most,
            ));
        }
    };
    demand("anyOf", &schema.any_of, 1, usize::MAX);
    demand("oneOf", &schema.one_of, 1, 1);
    demand(
        "not",
        schema
            .not
            .as_deref()
            .map(std::slice::from_ref)
            .unwrap_or_default(),
        0,
        0,
    );
}

/// List types and embedded resources, which are not ratcheted value by value.
fn extensions(schema: &Schema, site: &Site, faults: &mut Vec<Fault>) {
    let mut refuse = |keyword| {
        faults.push(Fault {
            ratcheted: false,
            ..site.fault(Cause::Keyword(keyword), true)
        })
    };
    match site.value {
        Json::Array(items) if has_duplicate(&schema.list_type, items) => refuse(LIST_TYPE),
        Json::Object(_) if schema.embedded_resource && !resource::is_embeddable(site.value) => {
            refuse(EMBEDDED);
        }
        _ => {}
    }
    Site { old: None, ..*site }.children(schema, |schema, site| extensions(schema, site, faults));
}

fn has_duplicate(list_type: &ListType, items: &[Json]) -> bool {
    match list_type {
        ListType::Atomic => false,
        ListType::Set => items.iter().collect::<HashSet<_>>().len() < items.len(),
        ListType::Map(keys) => {
            items
                .iter()
                .any(|item| !item.is_object() && !item.is_null())
                || items
                    .iter()
                    .map(|item| key_of(keys, item))
                    .collect::<HashSet<_>>()
                    .len()
                    < items.len()
        }
    }
}

fn rules(schema: &Schema, site: &Site, root: bool, faults: &mut Vec<Fault>) {
    if site.value.is_null() {
        return;
    }
    let old = site.old.filter(|old| !old.is_null());
    for validation in &schema.validations {
        let rule = cel::get(&validation.rule);
        let text = || validation.rule.clone();
        let (cause, sure, forgivable) =
            match rule.run(schema, site.value, old, validation.optional_old_self, root) {
                Outcome::Passes => continue,
                Outcome::Fails => (Cause::Rule(text()), true, !rule.is_transition()),
                Outcome::Errs => (Cause::RuleError(text()), true, false),
                Outcome::Unknown => (Cause::Rule(text()), false, false),
            };
        faults.push(Fault {
            ratcheted: forgivable && site.unchanged,
            ..site.fault(cause, sure)
        });
    }
    site.children(schema, |schema, site| rules(schema, site, false, faults));
}
