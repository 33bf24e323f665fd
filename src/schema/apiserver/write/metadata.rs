//! What the server demands of `apiVersion`, `kind` and `metadata`, whatever the schema says.

use crate::schema::apiserver::{Format, pattern};
use crate::yaml::Json;

const KIND: &str = "^[a-zA-Z]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$";
const LABEL: &str = "^[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$";

fn is_subdomain(text: &str) -> bool {
    Format::LongName.accepts(text) == Some(true)
}

fn matches(source: &str, text: &str) -> bool {
    pattern::get(source).matches(text) == Some(true)
}

/// Whether a whole object has a name, and valid labels and annotations.
pub fn has_valid_metadata(object: &Json) -> bool {
    let metadata = &object["metadata"];
    let is_named = metadata["name"]
        .as_str()
        .map_or(metadata["generateName"].is_string(), is_subdomain);
    is_named && is_metadata(metadata)
}

/// Whether a value has what `x-kubernetes-embedded-resource` asks for.
pub fn is_embeddable(value: &Json) -> bool {
    let name = value["metadata"]["name"].as_str().unwrap_or_default();
    value["apiVersion"]
        .as_str()
        .is_some_and(|text| !text.is_empty() && text.matches('/').count() <= 1)
        && value["kind"]
            .as_str()
            .is_some_and(|kind| matches(KIND, kind))
        && !(name == "." || name == ".." || name.contains(['/', '%']))
        && is_metadata(&value["metadata"])
}

fn is_metadata(metadata: &Json) -> bool {
    let is_key = |key: &str| match key.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && matches(LABEL, name),
        None => matches(LABEL, key),
    };
    let each = |field: &str, is_valid: &dyn Fn(&str, &str) -> bool| match &metadata[field] {
        Json::Object(entries) => entries.iter().all(|(key, value)| {
            value.is_null() || value.as_str().is_some_and(|text| is_valid(key, text))
        }),
        other => other.is_null(),
    };
    (metadata.is_object() || metadata.is_null())
        && ["name", "generateName", "namespace"]
            .iter()
            .all(|key| metadata[key].is_string() || metadata[key].is_null())
        && each("labels", &|key, value| {
            is_key(key) && (value.is_empty() || matches(LABEL, value))
        })
        && each("annotations", &|key, _| is_key(&key.to_lowercase()))
}
