//! The keywords of OpenAPI: types, bounds, patterns, formats and junctors.

use serde_json::Map;

use super::site::Site;
use super::{Admission, Cause, Fault};
use crate::apiserver::{Feature, Format, number, pattern};
use crate::crd::{Additional, Range, Schema, Type};
use crate::yaml::Json;

/// The members of an `enum` from which a search by halves is faster than a walk.
const LONG_ENUM: usize = 256;

/// What the keywords alone say of a value.
pub fn verdict(schema: &Schema, site: &Site) -> Admission {
    let mut faults = Vec::new();
    keywords(schema, site, &mut faults);
    Admission::of(&faults)
}

/// Adds the faults of a value and of all that is in it.
pub fn keywords(schema: &Schema, site: &Site, faults: &mut Vec<Fault>) {
    let format = schema.format.as_deref().and_then(Format::named);
    let mut checks = ValueChecks {
        schema,
        site,
        faults,
    };
    checks.record("type", has_type(schema, format, site));
    checks.demand(
        "enum",
        schema.allowed.is_empty() || is_member(site.value, &schema.allowed),
    );
    match site.value {
        Json::Null => return,
        Json::Bool(_) => {}
        Json::Number(value) => checks.number(value),
        Json::String(text) => checks.string(text, format),
        Json::Array(items) => checks.count(items.len(), schema.item_count, "minItems", "maxItems"),
        Json::Object(fields) => checks.object(fields),
    }
    checks.junctors();
    site.children(schema, |schema, site| keywords(schema, site, faults));
}

/// The checks of one value against one node of a schema.
struct ValueChecks<'a> {
    schema: &'a Schema,
    site: &'a Site<'a>,
    faults: &'a mut Vec<Fault>,
}

impl ValueChecks<'_> {
    /// `passes` is `None` where the model cannot tell.
    fn record(&mut self, keyword: &'static str, passes: Option<bool>) {
        if passes != Some(true) {
            let fault = self.site.fault(Cause::Keyword(keyword), passes.is_some());
            self.faults.push(fault);
        }
    }

    fn demand(&mut self, keyword: &'static str, passes: bool) {
        self.record(keyword, Some(passes));
    }

    /// Records a value that fails a format which older servers ignore.
    fn fails_recent_format(&mut self, feature: Feature) {
        let is_checked = feature.works_on(self.site.kube);
        self.record("format", is_checked.map(|is_checked| !is_checked));
    }

    fn count(&mut self, count: usize, range: Range, min_key: &'static str, max_key: &'static str) {
        let count = i64::try_from(count).unwrap_or(i64::MAX);
        self.demand(min_key, range.min.is_none_or(|min| count >= min));
        self.demand(max_key, range.max.is_none_or(|max| count <= max));
    }

    fn number(&mut self, value: &serde_json::Number) {
        for keyword in number::failures(self.schema, value) {
            self.demand(keyword, false);
        }
        if number::overflows_format(self.schema, value) {
            self.fails_recent_format(Feature::NumberFormats);
        }
    }

    fn string(&mut self, text: &str, format: Option<Format>) {
        let length = text.chars().count();
        self.count(length, self.schema.length, "minLength", "maxLength");
        if let Some(source) = &self.schema.pattern {
            self.record("pattern", pattern::get(source).matches(text));
        }
        let Some(format) = format else { return };
        match format.accepts(text) {
            Some(false) if format.is_recent() => self.fails_recent_format(Feature::NameFormats),
            passes => self.record("format", passes),
        }
    }

    fn object(&mut self, fields: &Map<String, Json>) {
        let schema = self.schema;
        self.count(
            fields.len(),
            schema.property_count,
            "minProperties",
            "maxProperties",
        );
        self.demand("additionalProperties", !has_forbidden_field(schema, fields));
        for name in &schema.required {
            if !fields.contains_key(name) {
                self.faults
                    .push(self.site.fault(Cause::Required(name.clone()), true));
            }
        }
    }

    /// A junctor is ratcheted as a whole or not at all: ratcheting does not look inside its branches.
    fn junctors(&mut self) {
        let schema = self.schema;
        let whole = Site {
            old: None,
            ..*self.site
        };
        for branch in &schema.all_of {
            keywords(branch, &whole, self.faults);
        }
        self.branches("anyOf", &schema.any_of, 1, usize::MAX);
        self.branches("oneOf", &schema.one_of, 1, 1);
        if let Some(not) = schema.not.as_deref() {
            self.branches("not", std::slice::from_ref(not), 0, 0);
        }
    }

    /// Demands that the value meets from `least` to `most` of the branches.
    fn branches(&mut self, keyword: &'static str, branches: &[Schema], least: usize, most: usize) {
        if branches.is_empty() {
            return;
        }
        let inside = Site {
            old: None,
            unchanged: false,
            ..*self.site
        };
        let mut met = 0;
        let mut doubtful = 0;
        for branch in branches {
            match verdict(branch, &inside) {
                Admission::Accepted => met += 1,
                Admission::Unknown => doubtful += 1,
                Admission::Rejected => {}
            }
        }
        if met + doubtful < least || met > most {
            self.demand(keyword, false);
        } else if met < least || met + doubtful > most {
            self.record(keyword, None);
        }
    }
}

fn is_member(value: &Json, allowed: &[Json]) -> bool {
    // The search for witnesses tries every member, which must not take quadratic time.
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

fn has_type(schema: &Schema, format: Option<Format>, site: &Site) -> Option<bool> {
    // The check of a default does not know the extension.
    let int_or_string = schema.int_or_string && !site.in_default;
    let is = |kind| schema.kind == Some(kind);
    let untyped = schema.kind.is_none() && !int_or_string;
    Some(match site.value {
        Json::Null => untyped || schema.nullable,
        Json::String(_) | Json::Array(_) if untyped => true,
        // A format brings a type check of its own, even where the schema names no type.
        _ if untyped => format.is_none(),
        Json::String(_) => is(Type::String) || int_or_string,
        Json::Number(value) if is(Type::Integer) || int_or_string => number::is_integer(value),
        Json::Number(_) => is(Type::Number),
        Json::Bool(_) => is(Type::Boolean),
        Json::Object(_) => is(Type::Object),
        // The server lets a list pass for a string with a format. Nothing should be built on that.
        Json::Array(_) if is(Type::String) && format.is_some() => return None,
        Json::Array(_) => is(Type::Array),
    })
}
