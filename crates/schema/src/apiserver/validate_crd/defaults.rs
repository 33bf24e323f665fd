//! What the server demands of the defaults in a schema.

use serde_json::json;

use super::Assessment;
use super::structure::RESOURCE_FIELDS;
use crate::KubeVersion;
use crate::apiserver::write::{is_embeddable, write_default};
use crate::apiserver::{Cause, EditKind, Path, PathStep, Write};
use crate::crd::{LIST_TYPE, Schema};
use crate::yaml::Json;

pub fn check(root: &Schema, found: &mut Assessment) {
    for (name, _) in RESOURCE_FIELDS {
        if let Some(defaulted) = root.property(name).and_then(first_with_default) {
            found.defect(
                defaulted.lines.of("default"),
                format!("the root's `{name}` cannot have a default"),
            );
        }
    }
    visit(root, true, found);
}

fn first_with_default(schema: &Schema) -> Option<&Schema> {
    schema.find(&|inner| inner.default.is_some())
}

/// The server does not look at the defaults below `additionalProperties`.
fn visit(schema: &Schema, is_root: bool, found: &mut Assessment) {
    if let Some(default) = &schema.default
        && let Some(message) = fault(schema, default, is_root, found.kube)
    {
        found.defect(schema.lines.of("default"), message);
    }
    for (name, property) in &schema.properties {
        if schema.embedded_resource && RESOURCE_FIELDS.iter().any(|(field, _)| field == name) {
            visit_metadata(property, &|value| embedded_with(name, value), found);
        } else {
            visit(property, false, found);
        }
    }
    if let Some(items) = &schema.items {
        visit(items, false, found);
    }
}

/// A valid embedded resource, but for one field.
fn embedded_with(name: &str, value: Json) -> Json {
    let mut resource = json!({"apiVersion": "v1", "kind": "Any"});
    resource[name] = value;
    resource
}

/// `embed` puts a value of `schema` at its place in an embedded resource.
fn visit_metadata(schema: &Schema, embed: &dyn Fn(Json) -> Json, found: &mut Assessment) {
    if let Some(default) = schema.default.as_deref() {
        let line = schema.lines.of("default");
        if !is_embeddable(&embed(default.clone())) {
            found.defect(line, format!("the default {default} is not valid in the `apiVersion`, `kind` or `metadata` of a resource"));
        } else if let Some(message) =
            invalidity(&write_default(schema, default, false, found.kube), default)
        {
            found.defect(line, message);
        }
    }
    if let Some(defaulted) = schema.values().and_then(first_with_default) {
        found.defect(
            defaulted.lines.of("default"),
            "the values of a map in `metadata` cannot have a default",
        );
    }
    for (name, property) in &schema.properties {
        visit_metadata(property, &|value| embed(json!({name: value})), found);
    }
    if let Some(items) = &schema.items {
        visit_metadata(items, &|value| embed(json!([value])), found);
    }
}

fn fault(
    schema: &Schema,
    default: &Json,
    is_root: bool,
    kube: Option<KubeVersion>,
) -> Option<String> {
    if is_root && !is_embeddable(default) {
        return Some("a default for the root needs a valid `apiVersion` and `kind`".to_owned());
    }
    let written = write_default(schema, default, is_root, kube);
    for edit in &written.edits {
        if edit.kind == EditKind::Pruned && !is_in_metadata(schema, is_root, &edit.path) {
            return Some(format!(
                "the default has the undeclared field {}",
                edit.path
            ));
        }
    }
    invalidity(&written, default)
}

fn invalidity(written: &Write, default: &Json) -> Option<String> {
    // List types are not checked in a default.
    let mut faults = written.faults.iter();
    let fault = faults.find(|fault| fault.sure && fault.cause != Cause::Keyword(LIST_TYPE))?;
    let place = if fault.path.0.is_empty() {
        String::new()
    } else {
        format!(", at {},", fault.path)
    };
    Some(format!("the default {default}{place} {}", fault.cause))
}

/// Whether a path leads into the `metadata` of a resource, where unknown fields are dropped without a word.
fn is_in_metadata(schema: &Schema, is_root: bool, path: &Path) -> bool {
    let mut here = schema;
    let mut is_resource = is_root || schema.embedded_resource;
    for step in &path.0 {
        let next = match step {
            PathStep::Key(key) if is_resource && key == "metadata" => return true,
            PathStep::Key(key) => here.field(key),
            PathStep::Index(_) => here.items.as_deref(),
        };
        let Some(next) = next else { break };
        here = next;
        is_resource = next.embedded_resource;
    }
    false
}
