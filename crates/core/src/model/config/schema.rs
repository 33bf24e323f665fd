//! Generates `schemas/config.schema.json`.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::keys::{CellOverride, Config, RuleLevel};
use super::parse::TOP_LEVEL_KEYS;
use super::presets::Cell;

pub fn rule(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"description": "An id that `crdlint explain` lists.", "type": "string", "pattern": "^[a-z]+(-[a-z]+)*$"})
}

pub fn rule_levels(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": rule(generator),
        "additionalProperties": generator.subschema_for::<RuleLevel>(),
    })
}

pub fn cells(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": generator.subschema_for::<Cell>(),
        "additionalProperties": generator.subschema_for::<CellOverride>(),
    })
}

pub fn lower(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "propertyNames": {"enum": ["status", "alpha", "embedded"]},
        "additionalProperties": {"enum": ["compatible", "risky"]},
    })
}

pub fn controllers(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"enum": ["flux", "argocd"]}})
}

pub fn bump(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": ["none", "patch", "minor", "major"]})
}

/// An optional key is left out, not set to null.
fn without_null(schema: &mut Schema) {
    schema.remove("default");
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(choices) = schema.remove("anyOf") {
        schema.insert("$ref".into(), choices[0]["$ref"].clone());
    }
}

fn generate() -> Value {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(without_null));
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<Config>()
        .to_value();
    schema["title"] = json!("crdlint configuration (.crdlint.yaml)");
    let top = schema.as_object_mut().unwrap();
    top.shift_remove("description");

    let mut of_chart = top["properties"].as_object().unwrap().clone();
    of_chart.retain(|key, _| !TOP_LEVEL_KEYS.contains(&key.as_str()));
    for (key, property) in &mut of_chart {
        *property = json!({"$ref": format!("#/properties/{key}")});
    }
    schema["properties"]["overrides"]["additionalProperties"] =
        json!({"type": "object", "properties": of_chart, "additionalProperties": false});
    schema
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../schemas/config.schema.json"
    );
    let generated = format!("{:#}\n", generate());
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(path, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == generated,
        "{path} is out of date; UPDATE_EXPECTED=1 rewrites it"
    );
}
