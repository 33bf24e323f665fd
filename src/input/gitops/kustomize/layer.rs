//! What a Flux Kustomization adds to the kustomization of its folder.

use serde_json::json;

use crate::yaml::{Json, Located};

/// The keys of a kustomization that `spec` sets. It is empty for null.
pub fn of(spec: &Located) -> serde_json::Map<String, Json> {
    let as_text = |patch: &Located| {
        patch
            .text()
            .map_or_else(|| patch.to_json().to_string(), str::to_owned)
    };
    // In Flux's older API versions, an entry of `patchesStrategicMerge` is the patch itself.
    let merges = spec["patchesStrategicMerge"]
        .items()
        .iter()
        .map(|it| json!({"patch": as_text(it)}));
    let entries = spec["patches"]
        .items()
        .iter()
        .chain(spec["patchesJson6902"].items());
    let targeted =
        entries.map(|it| json!({"patch": as_text(&it["patch"]), "target": it["target"].to_json()}));
    let layer = [
        ("patches", merges.chain(targeted).collect()),
        ("components", spec["components"].to_json()),
        ("namespace", spec["targetNamespace"].to_json()),
        ("namePrefix", spec["namePrefix"].to_json()),
        ("nameSuffix", spec["nameSuffix"].to_json()),
    ];
    let is_set =
        |value: &Json| !value.is_null() && value.as_array().is_none_or(|it| !it.is_empty());
    let set = layer.into_iter().filter(|(_, value)| is_set(value));
    set.map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Lists are added to, and other values replaced.
pub fn over(kustomization: Json, layer: serde_json::Map<String, Json>) -> Json {
    let Json::Object(mut merged) = kustomization else {
        return layer.into();
    };
    for (key, value) in layer {
        match (merged.get_mut(&key), value) {
            (Some(Json::Array(items)), Json::Array(more)) => items.extend(more),
            (_, value) => drop(merged.insert(key, value)),
        }
    }
    merged.into()
}
