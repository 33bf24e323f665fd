//! The chart's other resources beside its CRDs.

use super::{Files, check, grown_widgets, job, large_widgets, widgets, with_spec};
use crate::common::crd;

fn converted(crd: &str, client: &str) -> String {
    let second = crd[crd.find("  - name: v1").unwrap()..]
        .replace("name: v1", "name: v2")
        .replace("storage: true", "storage: false");
    let conversion = format!(
        "conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {{{client}}}}}}}"
    );
    with_spec(crd, &conversion) + &second
}

fn beside(crd: String, template: &str) -> Files {
    vec![
        ("crds/a.yaml", crd),
        ("templates/other.yaml", template.to_owned()),
    ]
}

const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: '{{ .Release.Name }}-hooks'}, spec: {ports: [{port: 443}]}}";

#[test]
fn a_conversion_webhook_needs_a_service_of_the_chart() {
    let with = |service: &str, template: &str| {
        let new = beside(
            converted(&widgets(), &format!("service: {{{service}}}")),
            template,
        );
        check(&beside(widgets(), template), &new)
    };
    let rule = "conversion-service-missing";
    with("namespace: a, name: converter", SERVICE).finds(rule, "warning", "a/converter");
    with(
        "namespace: a, name: release-name-hooks, port: 9443",
        SERVICE,
    )
    .finds(rule, "warning", "port 9443");
    with("namespace: a, name: widgets-hooks", SERVICE).lacks(rule);
    // The operator of a chart of CRDs is in another chart, but never under the scaffold's name.
    with("namespace: a, name: converter", "").lacks(rule);
    with("namespace: system, name: webhook-service", "").finds(
        rule,
        "warning",
        "system/webhook-service",
    );
}

#[test]
fn a_placeholder_bundle_is_a_warning_whenever_its_crd_changes() {
    let with = |crd: String, bundle: &str| {
        vec![(
            "crds/a.yaml",
            converted(
                &crd,
                &format!("caBundle: {bundle}, url: 'https://example.com'"),
            ),
        )]
    };
    let rule = "conversion-ca-placeholder";
    check(&with(widgets(), "Cg=="), &with(grown_widgets(), "Cg=="))
        .finds(rule, "warning", "caBundle");
    check(&with(widgets(), "Cg=="), &with(widgets(), "Cg==")).finds(rule, "note", "caBundle");
    let certificate = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t";
    check(&with(widgets(), "Cg=="), &with(widgets(), certificate)).lacks(rule);
}

#[test]
fn the_charts_own_objects_are_held_to_its_crds() {
    let with = |version: &str, spec: &str| {
        beside(
            widgets(),
            &format!(
                "apiVersion: example.com/{version}\nkind: Widget\nmetadata: {{name: main}}\nspec:\n  {spec}\n"
            ),
        )
    };
    let rule = "resource-invalid";
    let valid = with("v1", "size: s");
    check(&valid, &with("v1", "sise: s"))
        .finds(rule, "warning", ".spec.sise")
        .upgrades("ok", "fails");
    check(&valid, &with("v1", "size: 1"))
        .finds(rule, "error", ".spec.size fails `type`")
        .upgrades("fails", "fails");
    check(&valid, &with("v2", "size: s")).finds(rule, "error", "does not serve");
    check(&with("v1", "size: 2"), &with("v1", "size: 1"))
        .finds(rule, "warning", "as in the last release")
        .upgrades("ok", "ok");
    check(&valid, &with("v1", "size: m")).lacks(rule);
}

#[test]
fn a_value_that_users_have_to_give_is_no_fault() {
    let crd = format!("{}                enum: [small]\n", widgets());
    let object = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: main}\nspec:\n  size: {{ required \"a size\" .Values.size | quote }}\n";
    for object in [
        object,
        &object.replace("required \"a size\"", "default \"\""),
    ] {
        check(&beside(crd.clone(), ""), &beside(crd.clone(), object)).lacks("resource-invalid");
    }
}

#[test]
fn a_job_that_does_not_force_conflicts_fails_on_a_changed_crd() {
    let old = beside(widgets(), "");
    let with = |crd, command| check(&old, &beside(crd, &job(command)));
    let rule = "crd-job-fails";
    let unforced = "args: [apply, --server-side, -f, /files]";
    with(grown_widgets(), unforced)
        .finds(rule, "error", "conflict on widgets.example.com")
        .upgrades("fails", "fails");
    with(widgets(), unforced)
        .finds(rule, "warning", "any changed CRD")
        .upgrades("ok", "ok");
    check(
        &beside(widgets(), &job(unforced)),
        &beside(grown_widgets(), &job(unforced)),
    )
    .finds(rule, "warning", "as in the last release");
    with(
        grown_widgets(),
        "command: [sh, -c, 'set -e; kubectl apply --server-side=true -f /files']",
    )
    .finds(rule, "error", "conflict");
    for command in [
        "args: [apply, --server-side, --force-conflicts, -f, /files]",
        "args: [apply, -f, /files]",
        "command: [sh, -c, 'kubectl apply --server-side $FLAGS -f /files']",
        "command: [sh, -c, 'kubectl apply --server-side -f /files || kubectl replace -f /files']",
    ] {
        with(grown_widgets(), command).lacks(rule);
    }
    with(large_widgets(300_000), "args: [apply, -f, /files]").finds(
        rule,
        "error",
        "without --server-side",
    );
}

#[test]
fn a_job_needs_the_right_to_write_each_crd() {
    let allowed = job("args: [apply, --server-side, --force-conflicts, -f, /files]");
    let old = beside(widgets(), &allowed);
    let two = format!("{}---\n{}", grown_widgets(), crd("gadgets", &["size"]));
    let with = |from, to| check(&old, &beside(two.clone(), &allowed.replace(from, to)));
    let rule = "crd-job-fails";
    for (from, to, forbidden) in [
        ("create, patch", "create", "write widgets.example.com:"),
        ("create, patch", "patch", "write gadgets.example.com:"),
        (
            "verbs:",
            "resourceNames: [widgets.example.com], verbs:",
            "write gadgets.example.com:",
        ),
        ("name: default", "name: other", "widgets.example.com"),
    ] {
        with(from, to)
            .finds(rule, "error", forbidden)
            .upgrades("fails", "fails");
    }
    for (from, to) in [
        ("get, create, patch", "'*'"),
        (
            "ClusterRole, name: writer",
            "ClusterRole, name: cluster-admin",
        ),
        (
            "restartPolicy:",
            "serviceAccountName: given\n      restartPolicy:",
        ),
    ] {
        with(from, to).lacks(rule);
    }
}

#[test]
fn the_config_map_of_a_job_has_two_limits() {
    let with = |bytes| {
        beside(
            large_widgets(bytes),
            &job("args: [apply, --server-side, --force-conflicts, -f, /files]"),
        )
    };
    let rule = "config-map-too-large";
    check(&with(1), &with(200_000)).lacks(rule);
    check(&with(1), &with(300_000))
        .finds(rule, "warning", "client-side apply")
        .upgrades("ok", "ok");
    check(&with(1), &with(1_100_000))
        .finds(rule, "error", "ConfigMap/definitions")
        .upgrades("fails", "fails");
}

#[test]
fn a_role_that_lists_every_kind_is_told_of_a_new_one() {
    let role = |name: &str, account: &str, resources: &str| {
        let api = "apiVersion: rbac.authorization.k8s.io/v1";
        format!(
            "---\n{{{api}, kind: ClusterRole, metadata: {{name: {name}}}, rules: [{{apiGroups: [example.com], resources: [{resources}], verbs: [list]}}]}}
---\n{{{api}, kind: ClusterRoleBinding, metadata: {{name: {name}}}, roleRef: {{kind: ClusterRole, name: {name}}}, subjects: [{{kind: User, name: {account}}}]}}\n"
        )
    };
    let two = format!("{}---\n{}", widgets(), crd("wheels", &["size"]));
    let three = format!("{two}---\n{}", crd("gadgets", &["size"]));
    let with = |roles: String| check(&beside(two.clone(), &roles), &beside(three.clone(), &roles));
    let rule = "role-lacks-crd";
    let operator = role("operator", "robot", "widgets, wheels");
    with(operator.clone()).finds(
        rule,
        "warning",
        "ClusterRole/operator gives permission for every kind of its API group but the new gadgets",
    );
    with(operator.clone() + &role("more", "somebody", "gadgets")).finds(
        rule,
        "warning",
        "ClusterRole/operator",
    );
    with(operator + &role("more", "robot", "gadgets")).lacks(rule);
    with(role("operator", "robot", "widgets")).lacks(rule);
    with(role("operator", "robot", "'*'")).lacks(rule);
}
