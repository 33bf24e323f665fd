//! Commands, flags, exit codes, JSON keys and the variables of a script.

use serde_json::Value;

use super::released;
use crate::common::{Sandbox, crdlint};

const OLD: &str = "fixtures/example/old";
const NEW: &str = "fixtures/example/new";

#[test]
fn every_command_takes_its_flags() {
    let table = released("flags.txt");
    let mut rows = table.lines().map(|line| line.split_once(':').unwrap());
    let (_, shared) = rows.next().unwrap();
    let sandbox = Sandbox::new();
    for (command, own) in rows {
        for flag in own.split_whitespace().chain(shared.split_whitespace()) {
            // A flag that is unknown, or has a wrong value, is refused before `--help` is reached.
            sandbox.crdlint(&[command, flag, "--help"]).exits(0);
        }
        sandbox
            .crdlint(&[command, "--never-released", "--help"])
            .exits(2);
    }
}

#[test]
fn the_exit_codes_keep_their_meaning() {
    crdlint(&["check", OLD, "--against", OLD]).exits(0);
    crdlint(&["check", NEW, "--against", OLD]).exits(1);
    crdlint(&["check", "no-such-chart", "--against", OLD]).exits(2);
    crdlint(&["diff", OLD, NEW]).exits(0);
    crdlint(&["diff", OLD, NEW, "--fail-on=compatible"]).exits(1);
}

#[test]
fn reports_hold_to_the_released_schema() {
    let schema: Value = serde_json::from_str(&released("report.schema.json")).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    for arguments in [&["check", NEW, "--against", OLD][..], &["diff", OLD, NEW]] {
        let report = crdlint(&[arguments, &["--format=json"]].concat()).json();
        assert_ne!(report["charts"][0]["changes"][0], Value::Null);
        validator.validate(&report).unwrap();
    }
}

/// The keys that an object of `schema` may have, however deep, each after the keys that lead to it.
fn keys(root: &Value, schema: &Value, path: &str, found: &mut Vec<String>) {
    if let Some(target) = schema["$ref"].as_str() {
        keys(root, root.pointer(&target[1..]).unwrap(), path, found);
    }
    for branch in schema["anyOf"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("items"))
    {
        keys(root, branch, path, found);
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{key}");
        keys(root, inner, &path, found);
        found.push(path);
    }
}

#[test]
fn todays_schema_has_every_released_key() {
    let all_keys = |text: &str| {
        let schema: Value = serde_json::from_str(text).unwrap();
        let mut found = Vec::new();
        keys(&schema, &schema, "", &mut found);
        found
    };
    let today = all_keys(include_str!("../../schemas/report.schema.json"));
    let mut lost = all_keys(&released("report.schema.json"));
    assert!(lost.contains(&".charts.changes.witness.updated".to_owned()));
    lost.retain(|key| !today.contains(key));
    assert_eq!(lost, Vec::<String>::new());
}

#[test]
fn scripts_read_their_variables() {
    let case = "fixtures/lifecycle/crds-changed";
    let (old, new) = (format!("{case}/old"), format!("{case}/new"));
    for (flag, variables) in [
        (
            "--all",
            &["RELEASE", "NAMESPACE", "CHART", "VERSION", "KUBE_CONTEXT"][..],
        ),
        ("--rollback", &["REVISION", "RESTORE_CRDS"]),
        ("--no-helm", &["STEP"]),
    ] {
        let script = crdlint(&["plan", &new, "--against", &old, flag])
            .exits(0)
            .stdout;
        for variable in variables {
            assert!(
                script.contains(&format!("${{{variable}:")),
                "{flag}: {variable}"
            );
        }
    }
}
