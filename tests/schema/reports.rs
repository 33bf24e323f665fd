//! What a change says beside its impact, and input that no fixture can hold.

use serde_json::{Value, json};

use super::{diff, widgets};
use crate::common::{Sandbox, rules};

fn changes(old: &Value, new: &Value) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", old.to_string());
    sandbox.write("new.json", new.to_string());
    sandbox
        .crdlint(&["diff", "old.json", "new.json", "--format", "json"])
        .exits(0)
        .chart()["changes"]
        .clone()
}

fn field(schema: Value) -> Value {
    widgets(json!({"properties": {"value": schema}}))
}

#[test]
fn a_removed_field_beside_a_new_one_of_its_shape_may_be_renamed() {
    let hints = |case| {
        diff(case, "old", "new")["changes"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|it| it.get("hint").cloned())
            .collect::<Vec<_>>()
    };
    assert_eq!(hints("field-renamed"), ["renamed to `sizeBytes`?"]);
    let other_shape = changes(
        &field(json!({"type": "string"})),
        &widgets(json!({"properties": {"values": {"type": "integer"}}})),
    );
    assert_eq!(rules(&other_shape), ["field-removed", "field-added"]);
    assert_eq!(other_shape[0].get("hint"), None);
}

#[test]
fn breaking_changes_to_the_status_and_to_alpha_versions_are_marked() {
    let marks = |case| diff(case, "old", "new")["changes"][0]["marks"].clone();
    assert_eq!(marks("field-removed-in-status"), json!(["status"]));
    assert_eq!(marks("version-unserved"), json!(["alpha"]));
    assert_eq!(marks("bound-maximum-lowered"), Value::Null);
}

#[test]
fn an_unknown_key_is_a_risky_change() {
    let mut new = field(json!({"type": "string", "const": "a"}));
    new["spec"]["flavour"] = "mint".into();
    let found = changes(&field(json!({"type": "string"})), &new);
    assert_eq!(rules(&found), ["unexplained-change"; 2]);
    assert!(
        found
            .as_array()
            .unwrap()
            .iter()
            .all(|change| change["impact"] == "risky")
    );
}

#[test]
fn what_helm_and_kubectl_add_is_no_change() {
    let (old, mut new) = (widgets(json!({})), widgets(json!({})));
    new["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": "Helm"});
    new["metadata"]["annotations"] = json!({
        "helm.sh/resource-policy": "keep",
        "meta.helm.sh/release-name": "widgets",
        "kubectl.kubernetes.io/last-applied-configuration": "{}",
    });
    new["metadata"]["resourceVersion"] = "7".into();
    new["status"] = json!({"storedVersions": ["v1"]});
    assert_eq!(changes(&old, &new), json!([]));
}

#[test]
fn a_rule_that_cannot_be_evaluated_is_undecided() {
    let old = json!({"type": "string", "pattern": "^[a-z]{1,8}$"});
    let mut new = old.clone();
    new["x-kubernetes-validations"] = json!([{"rule": "frobnicate(self)"}]);
    let change = &changes(&field(old), &field(new))[0];
    assert_eq!(
        (&change["impact"], &change["undecided"]),
        (&json!("risky"), &json!(true))
    );
}

#[test]
fn int32_is_risky_and_names_the_release_that_enforces_it() {
    let change = &diff("format-int64-to-int32", "old", "new")["changes"][0];
    assert_eq!(change["impact"], "risky");
    assert!(
        change["message"].as_str().unwrap().contains("1.36"),
        "{change}"
    );
}

#[test]
fn a_search_that_is_too_large_ends_and_is_never_called_compatible() {
    let list = json!({"type": "array", "items": {"type": "string"}});
    let mut limited = list.clone();
    limited["maxItems"] = i64::MAX.into();
    let mut nested = json!({"type": "string", "minLength": 1_000_000_000});
    for _ in 0..8 {
        nested = json!({"type": "array", "minItems": 1000, "items": nested});
    }
    let pattern = |count| json!({"type": "string", "pattern": format!("^[ab]*a[ab]{{{count}}}$")});
    let beside = |value| {
        widgets(json!({"required": ["big"], "properties": {"big": nested, "value": value}}))
    };
    for (old, new) in [
        (field(list), field(limited)),
        (field(pattern(40)), field(pattern(41))),
        (
            beside(json!({"type": "integer"})),
            beside(json!({"type": "integer", "minimum": 0})),
        ),
    ] {
        let change = &changes(&old, &new)[0];
        assert!(
            change["undecided"] == true || change["impact"] == "breaking",
            "{change}"
        );
    }
}

#[test]
fn a_deep_schema_gets_a_witness() {
    let nest = |leaf| {
        (0..200).fold(leaf, |inner: String, _| {
            format!("{{type: object, required: [a], properties: {{a: {inner}}}}}")
        })
    };
    let sandbox = Sandbox::new();
    for (file, leaf) in [
        ("old.yaml", "{type: integer}"),
        ("new.yaml", "{type: integer, minimum: 0}"),
    ] {
        let text = serde_yaml::to_string(&field("LEAF".into())).unwrap();
        sandbox.write(file, text.replace("LEAF", &nest(leaf.to_owned())));
    }
    sandbox
        .crdlint(&["diff", "old.yaml", "new.yaml", "--format", "json"])
        .exits(0)
        .says("\"effect\": \"rejected\"");
}
