//! Patterns, rules and defaults for which the server surely refuses a CRD.

use super::coerce::{self, Place};
use super::{Cause, EditKind, cel, pattern, validate};
use crate::schema::KubeVersion;
use crate::schema::crd::{Crd, Defect, LIST_TYPE, Schema};
use crate::yaml::Json;

/// Why the server would refuse a CRD that is well formed. Rules are parsed, but not checked for types or cost.
pub fn defects(crd: &Crd, _kube: Option<KubeVersion>) -> Vec<Defect> {
    let mut defects = Vec::new();
    for version in &crd.versions {
        visit(&version.schema, true, &mut defects);
    }
    // Versions can share one schema.
    defects.sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
    defects.dedup_by(|a, b| a.line == b.line && a.message == b.message);
    defects
}

fn visit(schema: &Schema, check_defaults: bool, defects: &mut Vec<Defect>) {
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
    if let Some(default) = schema.default.as_deref().filter(|_| check_defaults)
        && let Some(message) = default_defect(schema, default)
    {
        defects.push(Defect::new(schema.lines.of("default"), message));
    }
    for child in schema
        .properties
        .iter()
        .map(|(_, property)| property)
        .chain(schema.items.as_deref())
    {
        visit(child, check_defaults, defects);
    }
    // The server does not look at the defaults below `additionalProperties`.
    for child in schema.branches().chain(schema.values()) {
        visit(child, false, defects);
    }
}

fn default_defect(schema: &Schema, default: &Json) -> Option<String> {
    let mut edits = Vec::new();
    coerce::prune(schema, &mut default.clone(), Place::Inner, &mut edits);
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
    let faults = validate::faults(schema, default, None, false);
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
