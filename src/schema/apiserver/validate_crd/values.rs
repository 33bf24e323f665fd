//! Patterns, rules and defaults for which the server surely refuses a CRD.

use crate::schema::KubeVersion;
use crate::schema::apiserver::write::{self, Cause, EditKind};
use crate::schema::apiserver::{cel, pattern};
use crate::schema::crd::{Defect, LIST_TYPE, Schema};
use crate::yaml::Json;

pub fn visit(
    schema: &Schema,
    check_defaults: bool,
    kube: Option<KubeVersion>,
    defects: &mut Vec<Defect>,
) {
    if let Some(source) = &schema.pattern
        && let Some(reason) = pattern::get(source).refusal()
    {
        let message = format!("the pattern `{source}` is not valid in Go: {reason}");
        defects.push(Defect::new(schema.lines.of("pattern"), message));
    }
    for validation in &schema.validations {
        if let Some(reason) = cel::get(&validation.rule).refusal() {
            let message = format!(
                "the rule `{}` is not valid CEL: {reason}",
                validation.rule.trim()
            );
            defects.push(Defect::new(validation.lines.of("rule"), message));
        }
    }
    if check_defaults
        && let Some(default) = &schema.default
        && let Some(message) = default_defect(schema, default, kube)
    {
        defects.push(Defect::new(schema.lines.of("default"), message));
    }
    for child in schema
        .properties
        .iter()
        .map(|(_, property)| property)
        .chain(schema.items.as_deref())
    {
        visit(child, check_defaults, kube, defects);
    }
    // The server does not look at the defaults below `additionalProperties`.
    for child in schema.branches().chain(schema.values()) {
        visit(child, false, kube, defects);
    }
}

fn default_defect(schema: &Schema, default: &Json, kube: Option<KubeVersion>) -> Option<String> {
    let write::Write { edits, faults, .. } = write::write_default(schema, default, kube);
    let is_metadata = |path: &str| path.contains(".metadata.");
    let mut unknown = edits
        .iter()
        .filter(|edit| edit.kind == EditKind::Pruned)
        .map(|edit| edit.path.to_string());
    if let Some(path) = unknown.find(|path| !is_metadata(path)) {
        return Some(format!("the default has the undeclared field {path}"));
    }
    // List types are not checked in a default.
    let is_checked = |cause: &Cause| *cause != Cause::Keyword(LIST_TYPE);
    let fault = faults
        .iter()
        .find(|fault| fault.sure && is_checked(&fault.cause))?;
    let place = if fault.path.0.is_empty() {
        String::new()
    } else {
        format!(", at {},", fault.path)
    };
    Some(format!("the default {default}{place} {}", fault.cause))
}
