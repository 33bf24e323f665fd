//! What `check` says of a release that changes what its CRDs ask of a server.

use serde_json::{Value, json};

use super::crds::{RULES, edited, with_spec, with_validation};
use crate::common::Sandbox;

/// One release of a chart with one templated CRD.
struct ChartRelease<'a> {
    kube_version: &'a str,
    crd: Value,
}

fn release(kube_version: &str, crd: Value) -> ChartRelease<'_> {
    ChartRelease { kube_version, crd }
}

fn charts(old: ChartRelease, new: ChartRelease) -> Sandbox {
    let sandbox = Sandbox::new();
    for (chart, version, mut release) in [("old", "1.0.0", old), ("new", "2.0.0", new)] {
        let range = release.kube_version;
        let metadata =
            format!("apiVersion: v2\nname: widgets\nversion: {version}\nkubeVersion: '{range}'\n");
        sandbox.write(&format!("{chart}/Chart.yaml"), metadata);
        release.crd["metadata"]["annotations"] = json!({"helm.sh/resource-policy": "keep"});
        let manifest = serde_yaml::to_string(&release.crd).unwrap();
        sandbox.write(&format!("{chart}/templates/crd.yaml"), manifest);
    }
    sandbox
}

fn check(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let command = ["check", "new", "--against=old", "--format=json"];
    sandbox.crdlint(&[&command, flags].concat()).chart()
}

/// Each finding of a rule, as `level: message`.
fn said(chart: &Value, rule: &str) -> Vec<String> {
    let findings = chart["findings"].as_array().unwrap().iter();
    let text = |finding: &Value, key| finding[key].as_str().unwrap().to_owned();
    findings
        .filter(|it| it["rule"] == rule)
        .map(|it| format!("{}: {}", text(it, "level"), text(it, "message")))
        .collect()
}

fn ruled(rule: &str) -> Value {
    with_validation(json!({"rule": rule}))
}

fn positives(max_items: u64, description: &str) -> ChartRelease<'static> {
    let rules = json!([{"rule": "self.all(a, a > 0)"}]);
    let list = json!({"type": "array", "description": description, "maxItems": max_items, "items": {"type": "integer"}, RULES: rules});
    release("", with_spec(list))
}

#[test]
fn a_raised_bound_that_breaks_the_budget_is_named_and_fails_the_upgrade() {
    let chart = check(&charts(positives(10, "a"), positives(2_000_000, "a")), &[]);
    assert_eq!(
        chart["plain_upgrade"],
        json!({"helm3": "fails", "helm4": "fails"})
    );
    let advice = "`maxItems` on .spec was raised from 10 to 2000000, and at most 1999999 fits";
    assert!(
        said(&chart, "crd-invalid")[0].ends_with(advice),
        "{chart:#}"
    );
}

#[test]
fn a_defect_that_the_last_release_had_too_is_a_warning() {
    let untyped = "field {description: a}";
    let old = || release("", edited(&[untyped]));
    let same = check(
        &charts(
            old(),
            release("", edited(&[untyped, "root {description: b}"])),
        ),
        &[],
    );
    let found = said(&same, "crd-invalid");
    assert!(
        found[0].starts_with("warning") && found[0].ends_with("(as in the last release)"),
        "{found:?}"
    );

    let twice = edited(&["field {description: a, properties: {b: {}}}"]);
    let chart = check(&charts(old(), release("", twice)), &[]);
    assert!(said(&chart, "crd-invalid")[0].starts_with("error"));
}

#[test]
fn a_cost_near_the_budget_is_a_warning_only_if_the_release_raises_it() {
    for (before, level) in [(10, "warning"), (1_700_000, "warning"), (1_800_000, "note")] {
        let sandbox = charts(positives(before, "a"), positives(1_800_000, "b"));
        let found = said(&check(&sandbox, &[]), "cel-cost-near-budget");
        assert_eq!(found.len(), 1);
        assert!(
            found[0].starts_with(level) && found[0].contains("9,000,002, 90% of the budget"),
            "{found:?}"
        );
    }
}

#[test]
fn a_rule_that_cannot_be_typed_is_told_and_not_called_invalid() {
    let new = ruled("google.protobuf.Int64Value{value: 1} == self.i");
    let chart = check(&charts(release("", ruled("true")), release("", new)), &[]);
    assert!(said(&chart, "cel-unchecked")[0].starts_with("warning"));
    assert_eq!(said(&chart, "crd-invalid"), [""; 0]);
}

#[test]
fn a_raised_floor_is_held_to_the_kube_version_of_the_chart() {
    let plain = "self.s != ''";
    let address = "isIP(self.s)";
    let sorted = "self.ls.sort() == self.ls";
    for (old_rule, old_range, new_rule, new_range, expected) in [
        (
            plain,
            ">= 1.25.0-0",
            address,
            ">= 1.25.0-0",
            Some(("warning", "allows 1.25")),
        ),
        (
            plain,
            "",
            address,
            ">=1.30.4 <1.36",
            Some(("warning", "allows 1.30")),
        ),
        (
            plain,
            "",
            address,
            "1.20.x || ~1.28 || >=1.33",
            Some(("warning", "allows 1.28")),
        ),
        (
            plain,
            ">= 1.25.0-0",
            address,
            ">= 1.31.0-0",
            Some(("note", "now rules such a server out")),
        ),
        (plain, ">= 1.31.0-0", address, ">= 1.31.0-0", None),
        (
            "isCIDR(self.s)",
            ">= 1.25.0-0",
            address,
            ">= 1.25.0-0",
            None,
        ),
        (
            plain,
            "",
            address,
            "",
            Some(("warning", "has no `kubeVersion`")),
        ),
        (
            plain,
            "",
            sorted,
            "",
            Some(("warning", "has no `kubeVersion`")),
        ),
    ] {
        let sandbox = charts(
            release(old_range, ruled(old_rule)),
            release(new_range, ruled(new_rule)),
        );
        let chart = check(&sandbox, &[]);
        let found = said(&chart, "kubernetes-too-old");
        let context = format!("{new_rule} under {new_range:?}: {found:?}");
        assert_eq!(found.len(), usize::from(expected.is_some()), "{context}");
        if let Some((level, end)) = expected {
            assert!(
                found[0].starts_with(level) && found[0].ends_with(end),
                "{context}"
            );
        }
        assert_eq!(said(&chart, "crd-invalid"), [""; 0]);
    }
}

#[test]
fn the_note_names_the_version() {
    for range in [">= 1.25.0-0", ">= 1.31.0-0"] {
        let old = release(">= 1.25.0-0", ruled("true"));
        charts(old, release(range, ruled("isIP(self.s)")))
            .crdlint(&["notes", "new", "--against=old"])
            .says("needs Kubernetes 1.31");
    }
}

#[test]
fn a_key_that_the_given_server_drops_is_a_warning_and_no_change() {
    let selectable = edited(&["/spec/versions/0 {selectableFields: [{jsonPath: .spec.name}]}"]);
    let sandbox = charts(release("", edited(&[])), release("", selectable));
    let chart = check(&sandbox, &["--kube-version=1.29.0"]);
    assert_eq!(chart["changes"], json!([]));
    assert_eq!(
        said(&chart, "kubernetes-too-old"),
        [
            "warning: widgets.example.com needs Kubernetes 1.31 for `selectableFields`; an older server ignores that, and this check is for 1.29"
        ]
    );
    let chart = check(&sandbox, &["--kube-version=1.31.0"]);
    assert_eq!(chart["changes"].as_array().unwrap().len(), 1);
    assert_eq!(said(&chart, "kubernetes-too-old"), [""; 0]);
}

#[test]
fn a_rule_that_an_allowed_server_only_ignores_is_a_note() {
    let selectable = edited(&["/spec/versions/0 {selectableFields: [{jsonPath: .spec.name}]}"]);
    for (new, level) in [(ruled("self.s != 'a'"), "note"), (selectable, "warning")] {
        let range = ">= 1.23.0-0";
        let sandbox = charts(release(range, edited(&[])), release(range, new));
        let found = said(&check(&sandbox, &[]), "kubernetes-too-old");
        assert!(found[0].starts_with(level), "{found:?}");
    }
}
