//! What the server changes while it decodes an object: unknown fields, nulls and defaults.

use super::{Edit, EditKind};
use crate::apiserver::path::Trail;
use crate::crd::{Additional, Schema};
use crate::yaml::Json;

/// What a value is, which decides how it is pruned.
#[derive(Clone, Copy, PartialEq)]
pub enum Pruning {
    /// A whole object, whose `apiVersion`, `kind` and `metadata` need no declaration.
    Root,
    /// A whole object of a CRD with `preserveUnknownFields: true`.
    UnprunedRoot,
    /// A value inside an object.
    Inner,
}

const METADATA_FIELDS: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// A decoded copy of a value, and what decoding changed.
pub fn decoded(schema: &Schema, value: &Json, pruning: Pruning) -> (Json, Vec<Edit>) {
    let mut value = value.clone();
    let mut edits = Vec::new();
    decode(schema, &mut value, pruning, &mut edits);
    (value, edits)
}

/// Prunes a value, and fills in its defaults.
pub fn decode(schema: &Schema, value: &mut Json, pruning: Pruning, edits: &mut Vec<Edit>) {
    prune(schema, value, pruning, edits);
    fill(schema, value, &Trail::Root, edits);
}

/// Drops undeclared fields, and nulls that are neither allowed nor defaulted.
pub fn prune(schema: &Schema, value: &mut Json, pruning: Pruning, edits: &mut Vec<Edit>) {
    if pruning != Pruning::UnprunedRoot {
        prune_node(
            Some(schema),
            value,
            false,
            pruning == Pruning::Root,
            &Trail::Root,
            edits,
        );
    }
}

fn edit(trail: &Trail, kind: EditKind) -> Edit {
    Edit {
        path: trail.path(),
        kind,
    }
}

/// `keep` is `x-kubernetes-preserve-unknown-fields`, which a list hands down to its items.
fn prune_node(
    schema: Option<&Schema>,
    value: &mut Json,
    keep: bool,
    root: bool,
    trail: &Trail,
    edits: &mut Vec<Edit>,
) {
    let keep = keep || schema.is_some_and(|schema| schema.preserve_unknown);
    let is_resource = root || schema.is_some_and(|schema| schema.embedded_resource);
    let is_map = schema.is_some_and(|schema| schema.additional != Additional::Absent);
    match value {
        Json::Object(fields) => fields.retain(|key, field| {
            let trail = Trail::Key(trail, key);
            let declared = schema.and_then(|schema| schema.field(key));
            if field.is_null()
                && declared.is_some_and(|schema| !schema.nullable && schema.default.is_none())
            {
                edits.push(edit(&trail, EditKind::NullDropped));
                return false;
            }
            if is_resource && key == "metadata" {
                prune_metadata(field, &trail, edits);
            } else if is_resource && (key == "apiVersion" || key == "kind") {
                return true;
            } else if declared.is_some() || is_map {
                prune_node(declared, field, false, false, &trail, edits);
            } else if !keep {
                edits.push(edit(&trail, EditKind::Pruned));
                return false;
            }
            true
        }),
        Json::Array(items) => {
            let item_schema = schema.and_then(|schema| schema.items.as_deref());
            for (index, item) in items.iter_mut().enumerate() {
                prune_node(
                    item_schema,
                    item,
                    keep,
                    false,
                    &Trail::Index(trail, index),
                    edits,
                );
            }
        }
        _ => {}
    }
}

/// Metadata passes through Go's `ObjectMeta`, whatever the schema says.
fn prune_metadata(metadata: &mut Json, trail: &Trail, edits: &mut Vec<Edit>) {
    let Json::Object(fields) = metadata else {
        return;
    };
    fields.retain(|key, _| {
        let known = METADATA_FIELDS.contains(&key.as_str());
        if !known {
            edits.push(edit(&Trail::Key(trail, key), EditKind::Pruned));
        }
        known
    });
}

fn fill(schema: &Schema, value: &mut Json, trail: &Trail, edits: &mut Vec<Edit>) {
    if value.is_null()
        && !schema.nullable
        && let Some(default) = schema.default.as_deref()
    {
        *value = default.clone();
        edits.push(edit(trail, EditKind::NullReplaced));
    }
    match value {
        Json::Object(fields) => {
            for (name, property) in &schema.properties {
                if let Some(default) = property.default.as_deref()
                    && !fields.contains_key(name)
                {
                    fields.insert(name.clone(), default.clone());
                    edits.push(edit(&Trail::Key(trail, name), EditKind::Defaulted));
                }
            }
            for (key, field) in fields {
                if let Some(declared) = schema.field(key) {
                    fill(declared, field, &Trail::Key(trail, key), edits);
                }
            }
        }
        Json::Array(items) => {
            let Some(item_schema) = &schema.items else {
                return;
            };
            for (index, item) in items.iter_mut().enumerate() {
                fill(item_schema, item, &Trail::Index(trail, index), edits);
            }
        }
        _ => {}
    }
}
