//! What the server demands of `apiVersion`, `kind` and `metadata`, whatever the schema says.

use crate::apiserver::names::{
    is_annotation_key, is_domain, is_kind, is_label_key, is_label_value,
};
use crate::yaml::Json;

/// Whether a whole object has a name, and valid labels and annotations.
pub fn has_valid_metadata(object: &Json) -> bool {
    let metadata = &object["metadata"];
    let is_named = metadata["name"]
        .as_str()
        .map_or(metadata["generateName"].is_string(), is_domain);
    is_named && is_metadata(metadata)
}

/// Whether a value has what `x-kubernetes-embedded-resource` asks for.
pub fn is_embeddable(value: &Json) -> bool {
    let name = value["metadata"]["name"].as_str().unwrap_or_default();
    value["apiVersion"]
        .as_str()
        .is_some_and(|text| !text.is_empty() && text.matches('/').count() <= 1)
        && value["kind"].as_str().is_some_and(is_kind)
        && !(name == "." || name == ".." || name.contains(['/', '%']))
        && is_metadata(&value["metadata"])
}

fn is_metadata(metadata: &Json) -> bool {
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
            is_label_key(key) && is_label_value(value)
        })
        && each("annotations", &|key, _| is_annotation_key(key))
}
