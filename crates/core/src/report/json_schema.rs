//! Keeps `schemas/report.schema.json` equal to the types of the report.

use schemars::generate::SchemaSettings;

use super::Report;

#[test]
fn the_published_schema_is_current() {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let schema = generator.into_root_schema_for::<Report>();
    let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../schemas/report.schema.json"
    );
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "{path} is out of date; UPDATE_EXPECTED=1 rewrites it"
    );
}
