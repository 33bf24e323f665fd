//! `allOf`, `anyOf`, `oneOf` and `not`, which Kubernetes calls junctors.

use super::delta::Delta;
use super::key::Key;
use super::walk::SchemaDiff;
use crate::crd::Schema;
use crate::rules::Rule;
use crate::witness::Breakage;
use crate::witness::schema_cursor::Cursor;
use crate::yaml::{self, Json};

/// The most comparisons spent on pairing branches.
const PAIRINGS: usize = 10_000;

/// A branch of a junctor as it is written.
fn written(schema: &Schema) -> Json {
    let number = |limit: Option<f64>| limit.map_or(Json::Null, yaml::number);
    let list = |branches: &[Schema]| branches.iter().map(written).collect::<Json>();
    let keywords = [
        ("type", schema.kind.map(|kind| kind.name()).into()),
        ("required", schema.required.clone().into()),
        ("enum", schema.allowed.clone().into()),
        ("format", schema.format.clone().into()),
        ("pattern", schema.pattern.clone().into()),
        ("minimum", number(schema.minimum)),
        ("exclusiveMinimum", schema.exclusive_minimum.into()),
        ("maximum", number(schema.maximum)),
        ("exclusiveMaximum", schema.exclusive_maximum.into()),
        ("multipleOf", number(schema.multiple_of)),
        ("minLength", schema.length.min.into()),
        ("maxLength", schema.length.max.into()),
        ("minItems", schema.item_count.min.into()),
        ("maxItems", schema.item_count.max.into()),
        ("minProperties", schema.property_count.min.into()),
        ("maxProperties", schema.property_count.max.into()),
        (
            "properties",
            schema
                .properties
                .iter()
                .map(|(name, child)| (name.clone(), written(child)))
                .collect(),
        ),
        ("items", schema.items.as_deref().map(written).into()),
        ("allOf", list(&schema.all_of)),
        ("anyOf", list(&schema.any_of)),
        ("oneOf", list(&schema.one_of)),
        ("not", schema.not.as_deref().map(written).into()),
    ];
    let present = |(key, value): &(&str, Json)| match value {
        Json::Null | Json::Bool(false) => false,
        Json::Array(members) => !members.is_empty(),
        Json::Object(members) => !members.is_empty() || *key != "properties",
        _ => true,
    };
    keywords.into_iter().filter(present).collect()
}

/// Whether every branch of `these` is one of `those`.
fn among(these: &[Schema], those: &[Schema]) -> bool {
    these.len().saturating_mul(those.len()) <= PAIRINGS
        && these.iter().all(|branch| those.contains(branch))
}

fn branches<'a>(schema: &'a Schema, keyword: &str) -> &'a [Schema] {
    match keyword {
        "allOf" => &schema.all_of,
        "anyOf" => &schema.any_of,
        "oneOf" => &schema.one_of,
        _ => schema.not.as_deref().map_or(&[], std::slice::from_ref),
    }
}

/// Whether the form of the branches alone shows that the new junctor accepts all that the old ones did.
fn is_plainly_looser(at: &Cursor, keyword: &str) -> bool {
    let before = branches(at.old, keyword);
    let after = branches(at.new, keyword);
    let is_covered = |was: &[Schema]| !was.is_empty() && among(was, after);
    match keyword {
        _ if after.is_empty() => true,
        "allOf" => among(after, before),
        "anyOf" => is_covered(before) || is_covered(&at.old.one_of),
        "oneOf" => before.len() == after.len() && among(before, after) && among(after, before),
        _ => false,
    }
}

impl SchemaDiff<'_> {
    pub fn junctors(&mut self, at: &Cursor) {
        for keyword in ["allOf", "anyOf", "oneOf", "not"] {
            if branches(at.old, keyword) == branches(at.new, keyword) {
                continue;
            }
            let shown = |schema| match branches(schema, keyword) {
                [] => Json::Null,
                [only] if keyword == "not" => written(only),
                several => several.iter().map(written).collect(),
            };
            let key = Key::at(at, keyword);
            let change = Delta::replaced(
                Rule::JunctorChanged,
                key,
                keyword,
                shown(at.old),
                shown(at.new),
            );
            let breakage = (!is_plainly_looser(at, keyword)).then_some(Breakage::Keyword(keyword));
            self.judge(at, change, breakage);
        }
    }
}
