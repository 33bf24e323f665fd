//! The objects that are sent, and where to.

use serde_json::json;

use crdlint_schema::yaml::Json;

pub fn group(crd: &Json) -> &str {
    crd["spec"]["group"].as_str().unwrap()
}

pub fn collection(object: &Json) -> String {
    format!("/apis/{}/widgets", object["apiVersion"].as_str().unwrap())
}

pub fn address(object: &Json) -> String {
    format!(
        "{}/{}",
        collection(object),
        object["metadata"]["name"].as_str().unwrap()
    )
}

pub fn widget(crd: &Json, index: usize, spec: Json) -> Json {
    let metadata = json!({"name": format!("w{index}")});
    json!({"apiVersion": format!("{}/v1", group(crd)), "kind": "Widget", "metadata": metadata, "spec": spec})
}

/// The parts that the schema governs.
pub fn content(object: &Json) -> Json {
    json!({"spec": object["spec"], "status": object["status"]})
}

/// Whether `stored` has all that `sent` has.
pub fn keeps(stored: &Json, sent: &Json) -> bool {
    match (stored, sent) {
        (Json::Object(stored), Json::Object(sent)) => sent
            .iter()
            .all(|(key, sent)| stored.get(key).is_some_and(|stored| keeps(stored, sent))),
        (Json::Array(stored), Json::Array(sent)) => stored
            .iter()
            .zip(sent)
            .all(|(stored, sent)| keeps(stored, sent)),
        _ => stored == sent,
    }
}

pub fn is_intact(answer: &Result<Json, String>, sent: &Json) -> bool {
    answer.as_ref().is_ok_and(|stored| keeps(stored, sent))
}
