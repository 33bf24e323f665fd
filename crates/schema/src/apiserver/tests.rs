//! What a server cannot be asked, and what random input meets too rarely. `tests/model` covers the rest.

use serde_json::json;

use super::*;
use crate::KubeVersion;
use crate::crd::{Crd, Schema};
use crate::samples::{manifest, version};
use crate::yaml::{self, Json};

pub fn read(manifest: &Json) -> (Crd, Vec<crate::crd::Defect>) {
    Crd::read(yaml::first_document("test.json", &manifest.to_string()).unwrap())
}

fn crd(spec: Json) -> Crd {
    read(&manifest(
        "example.com",
        json!([version("v1", true, &spec)]),
    ))
    .0
}

pub fn schema(spec: Json) -> Schema {
    crd(spec).versions[0]
        .schema
        .property("spec")
        .unwrap()
        .clone()
}

#[test]
fn edits_and_faults_name_their_place() {
    let item = json!({"type": "object", "required": ["id"], "properties": {
        "id": {"type": "integer", "maximum": 5},
        "mode": {"type": "string", "default": "a"},
    }});
    let list = schema(json!({"type": "array", "items": item}));
    let written = write(
        &list,
        &json!([{"id": 6, "x": 1}, {"id": null, "mode": null}]),
        None,
        None,
    );
    let edits: Vec<_> = written
        .edits
        .iter()
        .map(|edit| format!("{} {:?}", edit.path, edit.kind))
        .collect();
    assert_eq!(
        edits,
        [
            "[0].x Pruned",
            "[1].id NullDropped",
            "[0].mode Defaulted",
            "[1].mode NullReplaced"
        ]
    );
    let faults: Vec<_> = written
        .faults
        .iter()
        .map(|fault| format!("{} {}", fault.path, fault.cause))
        .collect();
    assert_eq!(
        faults,
        [
            "[0].id fails `maximum`",
            "[1] lacks the required field `id`"
        ]
    );
}

#[test]
fn ratcheting_forgives_a_junctor_only_as_a_whole() {
    let spec = schema(json!({
        "type": "object",
        "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
        "allOf": [{"properties": {"a": {"maximum": 1}}}],
    }));
    let old = json!({"a": 2, "b": 1});
    assert_eq!(
        write(&spec, &old, Some(&old), None).verdict(),
        Admission::Accepted
    );
    assert_eq!(
        write(&spec, &json!({"a": 2, "b": 2}), Some(&old), None).verdict(),
        Admission::Rejected
    );
}

#[test]
fn a_default_outside_the_storage_version_makes_every_update_a_change() {
    let properties = json!({"a": {"type": "integer"}, "b": {"type": "integer", "default": 1}});
    let strict = json!({"type": "object", "properties": properties, "required": ["a"]});
    let versions = json!([
        version("v1", false, &strict),
        version("v2", true, &json!({"type": "object"}))
    ]);
    let crd = read(&manifest("example.com", versions)).0;
    let object = json!({"metadata": {"name": "a"}, "spec": {}});
    assert_eq!(
        write_object(&crd, &crd.versions[0], &object, Some(&object), None).verdict(),
        Admission::Rejected
    );
}

#[test]
fn a_write_to_the_status_does_not_check_embedded_resources() {
    let mut only = version("v1", true, &json!({"type": "object"}));
    only["subresources"] = json!({"status": {}});
    only["schema"]["openAPIV3Schema"]["properties"]["status"] = json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    let crd = read(&manifest("example.com", json!([only]))).0;
    let old = json!({"metadata": {"name": "a"}});
    let status = json!({"status": {"apiVersion": "v1", "kind": "not a kind"}});
    assert!(write_status(&crd, &crd.versions[0], &status, &old, None).intact());
}

#[test]
fn what_depends_on_the_kubernetes_version_is_doubtful() {
    for (spec, value) in [
        (
            json!({"type": "integer", "format": "int32"}),
            json!(1_i64 << 31),
        ),
        (
            json!({"type": "string", "format": "k8s-short-name"}),
            json!("A"),
        ),
    ] {
        assert_eq!(
            write(&schema(spec), &value, None, None).verdict(),
            Admission::Unknown
        );
    }
}

#[test]
fn a_given_kubernetes_version_decides() {
    let count = schema(json!({"type": "integer", "format": "int32"}));
    let name = schema(json!({"type": "string", "format": "k8s-short-name"}));
    let short = schema(json!({"type": "string", "maxLength": 1}));
    let long = json!("ab");
    for (schema, value, old, minor, expected) in [
        (&count, json!(1_i64 << 31), None, 35, Admission::Accepted),
        (&count, json!(1_i64 << 31), None, 36, Admission::Rejected),
        (&name, json!("A"), None, 34, Admission::Accepted),
        (&name, json!("A"), None, 35, Admission::Rejected),
        (&short, long.clone(), Some(&long), 29, Admission::Rejected),
        (&short, long.clone(), Some(&long), 30, Admission::Accepted),
    ] {
        let written = write(schema, &value, old, Some(KubeVersion::v1(minor)));
        assert_eq!(written.verdict(), expected, "{value} on 1.{minor}");
    }
}

#[test]
fn samples_are_valid_in_their_format_and_in_those_it_implies() {
    for (narrow, _, samples) in format::FORMATS {
        for (wide, ..) in format::FORMATS
            .into_iter()
            .filter(|(wide, ..)| narrow.implies(*wide))
        {
            samples.iter().for_each(|sample| {
                assert_eq!(wide.accepts(sample), Some(true), "{sample} as {wide:?}")
            });
        }
    }
}

#[test]
fn defects_say_what_is_wrong() {
    for (spec, expected) in [
        (
            json!({"type": "string", "pattern": "(?=a)"}),
            "the pattern `(?=a)` is not valid in Go: a look-ahead",
        ),
        (
            json!({"type": "string", "x-kubernetes-validations": [{"rule": "self ="}]}),
            "the rule `self =` is not valid CEL",
        ),
        (
            json!({"type": "integer", "minimum": 1, "default": 0}),
            "the default 0 fails `minimum`",
        ),
        (
            json!({"type": "object", "default": {"a": 1}}),
            "the default has the undeclared field .a",
        ),
    ] {
        let found = assess(&crd(spec), None, None).defects;
        assert!(
            found.len() == 1 && found[0].message.starts_with(expected),
            "{found:?}"
        );
    }
}
