//! The keys of a CRD that the server accepts and does not store, because their values are what Go leaves out.

use crate::yaml::{Node, Value};

/// A key and its value, such as `priority: 0`, with the first line that has it.
#[derive(Debug, Clone)]
pub struct DroppedKey {
    pub written: String,
    pub line: u32,
}

#[rustfmt::skip]
const OF_SCHEMA: [&str; 19] = [
    "allOf", "anyOf", "description", "enum", "exclusiveMaximum", "exclusiveMinimum", "format", "nullable", "oneOf",
    "pattern", "properties", "required", "title", "type", "uniqueItems", "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string", "x-kubernetes-list-map-keys", "x-kubernetes-validations",
];

/// Each such key of a v1 CRD's `spec`, once.
pub fn find(document: &Node) -> Vec<DroppedKey> {
    let mut found = Vec::new();
    let Some(spec) = document.get("spec") else {
        return found;
    };
    if document.text_at(&["apiVersion"]) != Some("apiextensions.k8s.io/v1") {
        return found;
    }
    add_empty(spec, &["preserveUnknownFields"], &mut found);
    if let Some(names) = spec.get("names") {
        add_empty(names, &["categories", "shortNames"], &mut found);
    }
    for version in items(spec.get("versions")) {
        add_empty(
            version,
            &["additionalPrinterColumns", "deprecated", "selectableFields"],
            &mut found,
        );
        for column in items(version.get("additionalPrinterColumns")) {
            add_empty(column, &["description", "format", "priority"], &mut found);
        }
        if let Some(schema) = version
            .get("schema")
            .and_then(|schema| schema.get("openAPIV3Schema"))
        {
            add_of_schema(schema, &mut found);
        }
    }
    found
}

fn items<'n>(list: Option<&'n Node<'n>>) -> &'n [Node<'n>] {
    match list.map(|list| &list.value) {
        Some(Value::List(items)) => items,
        _ => &[],
    }
}

fn add_of_schema(schema: &Node, found: &mut Vec<DroppedKey>) {
    let Value::Map(entries) = &schema.value else {
        return;
    };
    add_empty(schema, &OF_SCHEMA, found);
    for (key, value) in entries {
        match (&**key, &value.value) {
            ("properties", Value::Map(fields)) => fields
                .iter()
                .for_each(|(_, field)| add_of_schema(field, found)),
            ("allOf" | "anyOf" | "oneOf", Value::List(branches)) => branches
                .iter()
                .for_each(|branch| add_of_schema(branch, found)),
            ("additionalProperties" | "items" | "not", _) => add_of_schema(value, found),
            _ => {}
        }
    }
}

/// Adds those of `keys` that a mapping has with a zero or empty value.
fn add_empty(mapping: &Node, keys: &[&str], found: &mut Vec<DroppedKey>) {
    let Value::Map(entries) = &mapping.value else {
        return;
    };
    for (key, value) in entries {
        let empty = match &value.value {
            Value::Bool(false) => "false",
            Value::Int(0) => "0",
            Value::Text(text) if text.is_empty() => "\"\"",
            Value::List(items) if items.is_empty() => "[]",
            Value::Map(entries) if entries.is_empty() => "{}",
            _ => continue,
        };
        let written = format!("{key}: {empty}");
        if keys.contains(&&**key) && !found.iter().any(|known| known.written == written) {
            found.push(DroppedKey {
                written,
                line: value.line,
            });
        }
    }
}
