//! What the server changes while it decodes an object: unknown fields, nulls and defaults.

use super::path::Trail;
use super::{Edit, EditKind};
use crate::schema::crd::{Additional, Schema};
use crate::yaml::Json;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A whole object, whose `apiVersion`, `kind` and `metadata` need no declaration.
    Root,
    /// A whole object of a CRD with `preserveUnknownFields: true`.
    UnprunedRoot,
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

pub fn decode(schema: &Schema, value: &mut Json, place: Place, edits: &mut Vec<Edit>) {
    prune(schema, value, place, edits);
    fill(schema, value, &Trail::Root, edits);
}

/// Drops undeclared fields, and nulls that are neither allowed nor defaulted.
pub fn prune(schema: &Schema, value: &mut Json, place: Place, edits: &mut Vec<Edit>) {
    if place != Place::UnprunedRoot {
        prune_node(
            Some(schema),
            value,
            false,
            place == Place::Root,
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
            let (trail, declared) = (
                Trail::Key(trail, key),
                schema.and_then(|schema| schema.field(key)),
            );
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
    if let Some(default) = schema
        .default
        .as_deref()
        .filter(|_| value.is_null() && !schema.nullable)
    {
        *value = default.clone();
        edits.push(edit(trail, EditKind::NullReplaced));
    }
    match value {
        Json::Object(fields) => {
            for (name, property) in &schema.properties {
                if let Some(default) = property
                    .default
                    .as_deref()
                    .filter(|_| !fields.contains_key(name))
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
