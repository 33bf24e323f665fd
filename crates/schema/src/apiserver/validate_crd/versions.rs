//! What the server demands of the versions of a CRD, outside their schemas.

use std::collections::BTreeSet;

use super::{Assessment, field_path};
use crate::apiserver::names::is_dns_label;
use crate::apiserver::{Feature, pattern};
use crate::crd::{Crd, Type, Version};
use crate::yaml::Json;

const WARNING_BYTES: usize = 256;
/// Go's `unicode.IsPrint`.
const PRINTABLE: &str = r"^[\pL\pM\pN\pP\pS ]*$";
const SELECTABLE_FIELDS: usize = 8;
const COLUMN_TYPES: &[&str] = &["integer", "number", "string", "boolean", "date"];
#[rustfmt::skip]
const COLUMN_FORMATS: &[&str] = &["int32", "int64", "float", "double", "byte", "date", "date-time", "password"];

pub fn check(crd: &Crd, found: &mut Assessment) {
    let stored = crd.versions.iter().filter(|it| it.storage).count();
    if stored != 1 {
        let message = format!("exactly one version must have `storage: true`, not {stored}");
        found.defect(crd.lines.of("versions"), message);
    }
    let mut seen = BTreeSet::new();
    for version in &crd.versions {
        let name = &version.name;
        if !seen.insert(name) {
            found.defect(version.lines.start, format!("{name} is listed twice"));
        }
        if !is_dns_label(name) {
            let message = format!("the version {name:?} is not a DNS label");
            found.defect(version.lines.start, message);
        }
        deprecation_warning(version, found);
        scale(version, found);
        printer_columns(version, found);
        if !version.selectable_fields.is_empty() {
            let line = version.lines.of("selectableFields");
            let mut part = Assessment::new(found.kube);
            for message in selectable_fields(crd, version) {
                part.defect(line, message);
            }
            found.include_under(Feature::SelectableFields, line, part);
        }
    }
}

fn deprecation_warning(version: &Version, found: &mut Assessment) {
    if !version.lines.has("deprecationWarning") {
        return;
    }
    let text = version.deprecation_warning.as_deref().unwrap_or_default();
    let fault = if !version.deprecated {
        "needs `deprecated: true`"
    } else if text.is_empty() {
        "cannot be empty"
    } else if text.len() > WARNING_BYTES {
        &format!("has {} bytes, more than {WARNING_BYTES}", text.len())
    } else if pattern::get(PRINTABLE).matches(text) == Some(false) {
        "cannot hold a line break, a tab or another character that does not print"
    } else {
        return;
    };
    let line = version.lines.of("deprecationWarning");
    found.defect(line, format!("`deprecationWarning` {fault}"));
}

fn scale(version: &Version, found: &mut Assessment) {
    let Some(scale) = &version.scale else { return };
    let line = version.lines.of("scale");
    if !scale.spec_replicas.starts_with(".spec.") {
        found.defect(line, "`specReplicasPath` must be under .spec");
    }
    if !scale.status_replicas.starts_with(".status.") {
        found.defect(line, "`statusReplicasPath` must be under .status");
    }
    if let Some(path) = &scale.label_selector
        && !path.starts_with(".spec.")
        && !path.starts_with(".status.")
    {
        found.defect(line, "`labelSelectorPath` must be under .spec or .status");
    }
}

fn printer_columns(version: &Version, found: &mut Assessment) {
    let is_among = |value: &Json, words: &[&str]| words.iter().any(|word| value == word);
    for column in &version.printer_columns {
        let path = column["jsonPath"].as_str().unwrap_or_default();
        let lack = if !column["name"].is_string() {
            "a `name`"
        } else if !path.starts_with('.') {
            "a `jsonPath` that starts with `.`"
        } else if !is_among(&column["type"], COLUMN_TYPES) {
            &format!("one of the types {}", COLUMN_TYPES.join(", "))
        } else if !column["format"].is_null() && !is_among(&column["format"], COLUMN_FORMATS) {
            &format!("no format, or one of {}", COLUMN_FORMATS.join(", "))
        } else if column["priority"]
            .as_i64()
            .is_some_and(|priority| i32::try_from(priority).is_err())
        {
            "a `priority` that fits 32 bits"
        } else {
            continue;
        };
        let name = column["name"].as_str().unwrap_or(path);
        let line = version.lines.of("additionalPrinterColumns");
        found.defect(line, format!("the printer column {name:?} needs {lack}"));
    }
}

fn selectable_fields(crd: &Crd, version: &Version) -> Vec<String> {
    let mut faults = Vec::new();
    let mut seen = BTreeSet::new();
    for path in &version.selectable_fields {
        let fault = match field_path::follow(&version.schema, path, false) {
            Err(fault) => fault,
            Ok(_) if path.is_empty() => "needs a `jsonPath`".to_owned(),
            Ok(_) if path.split('.').nth(1) == Some("metadata") => {
                "cannot be in `metadata`".to_owned()
            }
            Ok(_) if !seen.insert(path) => "is listed twice".to_owned(),
            Ok(field) => match field.and_then(|field| field.kind) {
                Some(Type::String | Type::Integer | Type::Boolean) => continue,
                _ => "is not a string, an integer or a boolean".to_owned(),
            },
        };
        faults.push(format!("the selectable field {path:?} {fault}"));
    }
    if seen.len() > SELECTABLE_FIELDS {
        faults.push(format!(
            "a version has at most {SELECTABLE_FIELDS} selectable fields"
        ));
    }
    // The server moves what all versions share up to the spec, where it then finds the fields without a schema.
    let is_shared = crd
        .versions
        .iter()
        .all(|other| other.selectable_fields == version.selectable_fields);
    let is_first = crd
        .versions
        .first()
        .is_some_and(|first| first.name == version.name);
    if is_first
        && is_shared
        && crd
            .versions
            .iter()
            .any(|other| other.schema != version.schema)
    {
        faults.push(
            "all versions have the same `selectableFields`, which the server takes only if their schemas are the same \
             too; make the lists differ, if only in their order"
                .to_owned(),
        );
    }
    faults
}
