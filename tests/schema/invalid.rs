//! `crd-invalid` fires for the CRDs that a real API server refuses, and for no others.

use serde_json::{Value, json};

use crate::common::{Cluster, Run, Sandbox};
use crate::widgets;

const ROOT: &str = "/spec/versions/0/schema/openAPIV3Schema";

/// Where to edit a valid CRD, and the keys to set there. `field` is a new field of its `spec`.
const EDITS: &str = r"
field {type: string}
field {}
field {type: text}
field {type: [string, integer]}
field {type: string, description: true}
field {type: string, const: a}
field {type: string, $ref: a}
field {type: string, maxLength: 1.5}
field {type: integer, minimum: 1, exclusiveMinimum: 1}
field {type: array}
field {type: array, items: [{type: string}]}
field {type: array, items: {type: string}, uniqueItems: true}
field {type: array, items: {type: string}, uniqueItems: false}
field {type: object, properties: {a: {type: string}}, additionalProperties: false}
field {type: object, properties: {a: {type: string}}, additionalProperties: true}
field {type: object, properties: {a: {type: string}}, additionalProperties: {type: string}}
field {type: object, additionalProperties: false}
field {type: object, additionalProperties: {}}
field {type: object, required: [undeclared]}
field {type: object, x-kubernetes-preserve-unknown-fields: false}
field {x-kubernetes-preserve-unknown-fields: true}
field {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
field {x-kubernetes-int-or-string: true, anyOf: [{type: string}, {type: integer}]}
field {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}]}
field {x-kubernetes-int-or-string: true, type: string}
field {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
field {type: string, anyOf: [{type: integer}, {type: string}]}
field {type: string, oneOf: [{description: a}]}
field {type: string, not: {nullable: true}}
field {type: string, allOf: [{default: a}]}
field {type: object, oneOf: [{properties: {a: {minLength: 1}}}]}
field {type: object, oneOf: [{additionalProperties: false}]}
field {type: object, x-kubernetes-embedded-resource: true}
field {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
field {type: object, x-kubernetes-embedded-resource: true, properties: {kind: {type: integer}}}
field {type: string, x-kubernetes-map-type: atomic}
field {type: object, x-kubernetes-map-type: whole}
field {type: string, x-kubernetes-list-type: atomic}
field {type: array, x-kubernetes-list-type: set, items: {type: object}}
field {type: array, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic}}
field {type: array, x-kubernetes-list-type: set, items: {type: array, items: {type: string}}}
field {type: array, x-kubernetes-list-type: set, items: {type: string, nullable: true}}
field {type: array, x-kubernetes-list-type: map, items: {type: object}}
field {type: array, x-kubernetes-list-map-keys: [a], items: {type: object, required: [a], properties: {a: {type: string}}}}
field {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: {type: object, properties: {a: {type: string}}}}
field {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: {type: object, properties: {a: {type: string, default: a}}}}
root {type: string}
root {nullable: true}
root {properties: {metadata: {type: object, description: a}}}
root {properties: {metadata: {type: object, properties: {name: {type: string, maxLength: 8}}}}}
root {properties: {metadata: {type: object, properties: {namespace: {type: string}}}}}
root {oneOf: [{properties: {other: {minLength: 1}}}]}
root {oneOf: [{required: [spec]}]}
/metadata {name: other.example.com}
/metadata {labels: {version: 1.0.0+build}}
/metadata {labels: {version: 1}}
/metadata {labels: {example.com/empty: ''}, annotations: {Example.com/Note: a b}}
/spec {scope: Global}
/spec {scope: null}
/spec {versions: []}
/spec {version: v1}
/spec {preserveUnknownFields: true}
/spec {preserveUnknownFields: false}
/spec {conversion: {strategy: Webhook}}
/spec {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: a}}}}}
/spec/names {shortNames: [W]}
/spec/names {listKind: Widget}
/spec/versions/0 {name: V1}
/spec/versions/0 {storage: false}
/spec/versions/0 {schema: null}
/spec/versions/0 {deprecationWarning: a}
/spec/versions/0 {subresources: {scale: {specReplicasPath: .a, statusReplicasPath: .status.a}}}
/spec/versions/0 {subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, oneOf: [{required: [a]}]}}}
/spec/versions/0 {additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}]}
/spec/versions/0 {additionalPrinterColumns: [{name: A, type: date, jsonPath: .a}]}
/spec/versions/0 {selectableFields: [{jsonPath: .spec.other}]}
";

fn edited(line: &str) -> Value {
    let (place, keys) = line.split_once(' ').unwrap();
    let keys: Value = serde_yaml::from_str(keys).unwrap();
    if place == "field" {
        return widgets(json!({"properties": {"value": keys}}));
    }
    let mut crd = widgets(json!({}));
    let target = crd
        .pointer_mut(if place == "root" { ROOT } else { place })
        .unwrap();
    target
        .as_object_mut()
        .unwrap()
        .extend(keys.as_object().unwrap().clone());
    crd
}

fn is_reported(crd: &Value) -> bool {
    let sandbox = Sandbox::new();
    for (chart, version, crd) in [("old", "1.0.0", &widgets(json!({}))), ("new", "2.0.0", crd)] {
        sandbox.write(
            &format!("{chart}/Chart.yaml"),
            format!("apiVersion: v2\nname: widgets\nversion: {version}\n"),
        );
        sandbox.write(&format!("{chart}/crds/widgets.json"), crd.to_string());
    }
    let chart = sandbox
        .crdlint(&["check", "new", "--against", "old", "--format", "json"])
        .chart();
    crate::common::rules(&chart["findings"]).contains(&"crd-invalid")
}

#[test]
fn a_crd_is_reported_exactly_if_the_server_refuses_it() {
    let cluster = Cluster::start();
    let mut refused = 0;
    let disagrees = |line: &&str| {
        let crd = edited(line);
        let url = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All&fieldValidation=Strict";
        let ran = cluster
            .command("kubectl")
            .args(["create", "--raw", url, "-f", "-"])
            .feed(&crd.to_string());
        refused += usize::from(ran.code != 0);
        is_reported(&crd) != (ran.code != 0)
    };
    assert_eq!(
        EDITS.trim().lines().filter(disagrees).collect::<Vec<_>>(),
        Vec::<&str>::new()
    );
    assert!(
        (40..65).contains(&refused),
        "the edits should fall on both sides, but {refused} were refused"
    );
}
