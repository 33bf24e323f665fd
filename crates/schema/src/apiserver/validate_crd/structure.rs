//! What the server demands of a schema's shape: that it is "structural", and that its list types make sense.

use std::collections::BTreeSet;

use super::{Assessment, Shortfall};
use crate::apiserver::{Feature, Format, pattern};
use crate::crd::{
    Additional, Crd, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, ListType, MAP_TYPE, PRESERVE,
    Schema, Type, VALIDATIONS, Version,
};

/// Keywords that the root cannot have, even as an empty list, if the version has the status subresource.
#[rustfmt::skip]
const NOT_BESIDE_STATUS: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "enum", "default", "minProperties", "maxProperties", MAP_TYPE];

/// The fields of every resource, with their types.
pub const RESOURCE_FIELDS: [(&str, Type); 3] = [
    ("apiVersion", Type::String),
    ("kind", Type::String),
    ("metadata", Type::Object),
];

pub fn check(crd: &Crd, version: &Version, found: &mut Assessment) {
    let root = &*version.schema;
    check_values(root, found);
    // v1beta1 asked for a structural schema only where it pruned.
    if crd.written.legacy_api && crd.preserve_unknown_fields {
        return;
    }
    check_root(root, version.status, found);
    check_resource(root, found);
    check_node(root, found);
}

/// The patterns and formats of a schema, which need no structure around them.
fn check_values(schema: &Schema, found: &mut Assessment) {
    if let Some(source) = &schema.pattern
        && let Some(reason) = pattern::get(source).refusal()
    {
        let message = format!("the pattern `{source}` is not valid in Go: {reason}");
        found.defect(schema.lines.of("pattern"), message);
    }
    if schema
        .format
        .as_deref()
        .and_then(Format::named)
        .is_some_and(Format::is_recent)
    {
        found.require(
            Feature::NameFormats,
            Shortfall::Dropped,
            schema.lines.of("format"),
        );
    }
    for inner in schema.children().chain(schema.branches()) {
        check_values(inner, found);
    }
}

fn check_root(root: &Schema, has_status: bool, found: &mut Assessment) {
    let lines = &root.lines;
    if root.kind.is_some_and(|kind| kind != Type::Object) {
        found.defect(
            lines.of("type"),
            "the root of a schema must have `type: object`",
        );
    }
    let mut forbid = |keyword: &str, is_present: bool, place: &str| {
        if is_present {
            found.defect(
                lines.of(keyword),
                format!("`{keyword}` is not allowed at the root {place}"),
            );
        }
    };
    forbid("nullable", root.nullable, "of a schema");
    forbid(
        "additionalProperties",
        root.additional != Additional::Absent,
        "of a schema",
    );
    if has_status {
        let place = "beside the status subresource";
        for keyword in NOT_BESIDE_STATUS {
            forbid(keyword, lines.has(keyword), place);
        }
        forbid(EMBEDDED, root.embedded_resource, place);
        forbid(INT_OR_STRING, root.int_or_string, place);
    }
    if let Some(metadata) = root.property("metadata")
        && !restricts_only_names(metadata)
    {
        found.defect(
            metadata.lines.start,
            "the root's `metadata` can only restrict `name` and `generateName`",
        );
    }
    for branch in root.branches() {
        declared_outside(branch, root, found);
    }
}

fn restricts_only_names(metadata: &Schema) -> bool {
    let mut rest = Schema {
        kind: None,
        default: None,
        ..metadata.clone()
    };
    rest.properties
        .retain(|(name, _)| name != "name" && name != "generateName");
    rest.other
        .retain(|key, _| ["title", LIST_TYPE, MAP_TYPE].contains(&key.as_str()));
    rest == Schema::default() && !metadata.lines.has("required")
}

/// The server makes this check for the junctors of the root alone.
fn declared_outside(branch: &Schema, outside: &Schema, found: &mut Assessment) {
    let properties = branch
        .properties
        .iter()
        .map(|(name, child)| (name.as_str(), child, outside.property(name)));
    let items = branch
        .items
        .as_deref()
        .map(|child| ("items", child, outside.items.as_deref()));
    for (name, child, declared) in properties.chain(items) {
        match declared {
            Some(declared) => declared_outside(child, declared, found),
            None => found.defect(
                child.lines.start,
                format!("`{name}` must also be declared outside the junctor"),
            ),
        }
    }
    for inner in branch.branches() {
        declared_outside(inner, outside, found);
    }
}

/// For the root, and for an embedded resource.
fn check_resource(resource: &Schema, found: &mut Assessment) {
    for (name, kind) in RESOURCE_FIELDS {
        let Some(field) = resource.property(name) else {
            continue;
        };
        if field.kind != Some(kind) {
            found.defect(
                field.lines.start,
                format!("`{name}` must have `type: {}`", kind.name()),
            );
        }
        if let Some(embedded) = field.find(&|inner| inner.embedded_resource) {
            found.defect(
                embedded.lines.of(EMBEDDED),
                format!("`{EMBEDDED}` is not allowed inside `{name}`"),
            );
        }
    }
}

fn check_node(schema: &Schema, found: &mut Assessment) {
    let lines = &schema.lines;
    let is_typed = schema.kind.is_some() || schema.other.contains_key("type");
    if !is_typed && !schema.int_or_string && !schema.preserve_unknown {
        let message =
            format!("a field needs a `type`, unless it has `{INT_OR_STRING}` or `{PRESERVE}`");
        found.defect(lines.start, message);
    }
    if schema.kind == Some(Type::Array) && schema.items.is_none() {
        found.defect(lines.start, "an array needs `items`");
    }
    check_closed(schema, found);
    if schema.int_or_string && (schema.preserve_unknown || schema.embedded_resource) {
        let keyword = if schema.preserve_unknown {
            PRESERVE
        } else {
            EMBEDDED
        };
        found.defect(
            lines.of(keyword),
            format!("`{keyword}` is not allowed beside `{INT_OR_STRING}`"),
        );
    }
    if schema.embedded_resource {
        check_embedded(schema, found);
    }
    for (keyword, kind) in [(MAP_TYPE, Type::Object), (LIST_TYPE, Type::Array)] {
        if schema.kind != Some(kind) && lines.has(keyword) {
            found.defect(
                lines.of(keyword),
                format!("`{keyword}` needs `type: {}`", kind.name()),
            );
        }
    }
    check_list(schema, found);

    // The pair of types that spells out int-or-string may stand in `anyOf`, or in that of the first `allOf`.
    for (index, branch) in schema.all_of.iter().enumerate() {
        check_branch(
            branch,
            index == 0 && branch.spells_out_int_or_string(),
            found,
        );
    }
    let any_of = if schema.spells_out_int_or_string() {
        &[]
    } else {
        &schema.any_of[..]
    };
    for branch in any_of
        .iter()
        .chain(&schema.one_of)
        .chain(schema.not.as_deref())
    {
        check_branch(branch, false, found);
    }
    for child in schema.children() {
        check_node(child, found);
    }
}

fn check_closed(schema: &Schema, found: &mut Assessment) {
    let is_open = matches!(
        schema.additional,
        Additional::Absent | Additional::Bool(true)
    );
    if !is_open && !schema.properties.is_empty() {
        found.defect(
            schema.lines.of("additionalProperties"),
            "`additionalProperties` is not allowed beside `properties`",
        );
    }
}

fn check_embedded(schema: &Schema, found: &mut Assessment) {
    let has_fields = schema.preserve_unknown || !schema.properties.is_empty();
    if schema.kind != Some(Type::Object) || schema.additional != Additional::Absent || !has_fields {
        let message = format!(
            "an embedded resource must be an object with `properties` or `{PRESERVE}`, and no map"
        );
        found.defect(schema.lines.of(EMBEDDED), message);
    }
    check_resource(schema, found);
}

fn check_list(list: &Schema, found: &mut Assessment) {
    let Some(items) = list.items.as_deref() else {
        return;
    };
    let line = list.lines.of(LIST_TYPE);
    if items.nullable && list.list_type != ListType::Atomic {
        found.defect(line, "the items of a set or map list cannot be nullable");
    }
    match &list.list_type {
        ListType::Atomic => {}
        ListType::Set => {
            let is_granular = items.kind == Some(Type::Object) && !items.atomic_map;
            if is_granular || items.list_type != ListType::Atomic {
                found.defect(line, "the items of a set must be scalars, or atomic");
            }
        }
        ListType::Map(keys) => {
            if keys.is_empty() || items.kind != Some(Type::Object) {
                found.defect(
                    line,
                    format!("a map list needs `{LIST_KEYS}`, and objects for items"),
                );
            }
            let mut seen = BTreeSet::new();
            for key in keys {
                if !is_usable_key(items, key) || !seen.insert(key) {
                    let message = format!(
                        "the list key `{key}` must be a scalar field, named once, required or defaulted, and not nullable"
                    );
                    found.defect(list.lines.of(LIST_KEYS), message);
                }
            }
        }
    }
}

fn is_usable_key(items: &Schema, key: &str) -> bool {
    items.property(key).is_some_and(|field| {
        let is_scalar = !matches!(field.kind, Some(Type::Array | Type::Object));
        is_scalar && !field.nullable && (items.requires(key) || field.default.is_some())
    })
}

fn check_branch(branch: &Schema, skips_any_of: bool, found: &mut Assessment) {
    let has_additional = !matches!(
        branch.additional,
        Additional::Absent | Additional::Bool(false)
    );
    let forbidden = [
        ("type", branch.kind.is_some()),
        ("description", branch.description.is_some()),
        ("title", branch.other.contains_key("title")),
        ("default", branch.default.is_some()),
        ("nullable", branch.nullable),
        ("additionalProperties", has_additional),
        (PRESERVE, branch.preserve_unknown),
        (EMBEDDED, branch.embedded_resource),
        (INT_OR_STRING, branch.int_or_string),
        (LIST_TYPE, branch.lines.has(LIST_TYPE)),
        (MAP_TYPE, branch.lines.has(MAP_TYPE)),
        (VALIDATIONS, !branch.validations.is_empty()),
    ];
    let place = "inside allOf, anyOf, oneOf or not";
    if let Some((keyword, _)) = forbidden.iter().find(|(_, is_present)| *is_present) {
        found.defect(
            branch.lines.of(keyword),
            format!("`{keyword}` is not allowed {place}"),
        );
    }
    if let Some(metadata) = branch.property("metadata") {
        found.defect(
            metadata.lines.start,
            format!("a field `metadata` is not allowed {place}"),
        );
    }
    check_closed(branch, found);
    let any_of = if skips_any_of {
        &[]
    } else {
        &branch.any_of[..]
    };
    let junctors = any_of
        .iter()
        .chain(&branch.all_of)
        .chain(&branch.one_of)
        .chain(branch.not.as_deref());
    for inner in junctors.chain(branch.children()) {
        check_branch(inner, false, found);
    }
}
