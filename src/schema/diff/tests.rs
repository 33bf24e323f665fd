use serde_json::json;

use super::*;
use crate::report::Impact;
use crate::schema::apiserver::tests::manifest;
use crate::yaml::{self, Json};

fn crd(spec: Json) -> Crd {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    let text = manifest("example.com", versions).to_string();
    Crd::read(yaml::first_document("crd.json", &text).unwrap()).0
}

#[test]
fn the_kubernetes_version_decides_on_formats_that_recent_releases_check() {
    for (kind, format, since) in [
        ("integer", "int32", 36),
        ("number", "float", 36),
        ("string", "k8s-short-name", 35),
        ("string", "k8s-long-name", 35),
    ] {
        let old = crd(json!({"type": kind}));
        let new = crd(json!({"type": kind, "format": format}));
        for (minor, impact) in [
            (None, Impact::Risky),
            (Some(since - 1), Impact::Compatible),
            (Some(since), Impact::Breaking),
        ] {
            let changes = compare(
                Some(&old),
                Some(&new),
                "crd.json",
                minor.map(KubeVersion::v1),
            );
            assert_eq!(changes[0].impact, impact, "{format} on {minor:?}");
            assert_eq!(
                changes[0].witness.is_some(),
                impact == Impact::Breaking,
                "{format}"
            );
        }
    }
}

#[test]
fn a_rule_that_the_given_server_drops_is_no_change() {
    let old = crd(json!({"type": "integer"}));
    let new = crd(json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self > 0"}]}));
    let changes = |minor| {
        compare(
            Some(&old),
            Some(&new),
            "crd.json",
            Some(KubeVersion::v1(minor)),
        )
    };
    assert!(changes(24).is_empty());
    assert_eq!(changes(25)[0].impact, Impact::Breaking);
}
