//! The chart's CRDs beside each other.

use super::{check, grown_widgets, widgets, with_short_name, with_spec};
use crate::common::crd;

#[test]
fn a_crd_that_is_defined_twice_fails_only_where_every_install_does() {
    let once = vec![("crds/a.yaml", widgets())];
    let with = |path, copy| vec![("crds/a.yaml", widgets()), (path, copy)];
    check(&once, &with("crds/b.yaml", grown_widgets())).finds(
        "crd-duplicate",
        "warning",
        "crds/a.yaml: the two differ",
    );
    let templated = vec![("templates/a.yaml", widgets())];
    let both = with("templates/a.yaml", widgets());
    check(&templated, &both).finds("crd-duplicate", "error", "helm install fails");
    let equal = with("crds/b.yaml", widgets());
    check(&equal, &equal).finds("crd-duplicate", "note", "as in the last release");
    let switched_off = format!("{{{{ if .Values.manage }}}}\n{}{{{{ end }}}}\n", widgets());
    check(&once, &with("templates/a.yaml", switched_off)).lacks("crd-duplicate");
}

#[test]
fn a_name_is_taken_by_another_crd_or_by_the_crds_own_past() {
    let file = |text| vec![("crds/a.yaml", text)];
    let own_singular = file(with_short_name(&widgets(), "widget"));
    check(&file(widgets()), &own_singular).finds(
        "crd-name-conflict",
        "warning",
        "short name `widget`",
    );
    // The server takes both at a first install, and so has them already.
    check(
        &own_singular,
        &file(with_short_name(&grown_widgets(), "widget")),
    )
    .lacks("crd-name-conflict");

    let first = with_short_name(&widgets(), "w");
    let second = with_short_name(&crd("wheels", &["size"]), "w");
    check(&file(first.clone()), &file(format!("{first}---\n{second}"))).finds(
        "crd-name-conflict",
        "warning",
        "widgets.example.com asks for it too",
    );
    check(&file(first.clone()), &file(second.clone())).finds(
        "crd-name-conflict",
        "warning",
        "which stays in the cluster",
    );
    let elsewhere = second.replace("example.com", "example.org");
    check(
        &file(first.clone()),
        &file(format!("{first}---\n{elsewhere}")),
    )
    .lacks("crd-name-conflict");
}

#[test]
fn a_key_that_the_server_drops_is_a_warning_once() {
    let file = |text| vec![("crds/a.yaml", text)];
    let spelled_out = with_spec(&widgets(), "preserveUnknownFields: false");
    check(&file(widgets()), &file(spelled_out.clone())).finds(
        "crd-key-dropped",
        "warning",
        "`preserveUnknownFields: false`",
    );
    let and_nullable = format!("{spelled_out}                nullable: false\n");
    check(&file(spelled_out.clone()), &file(and_nullable.clone())).finds(
        "crd-key-dropped",
        "warning",
        "`nullable: false`",
    );
    check(&file(and_nullable), &file(spelled_out)).finds(
        "crd-key-dropped",
        "note",
        "as in the last release",
    );
    let data = format!(
        "{}              flags: {{type: object, x-kubernetes-preserve-unknown-fields: true, default: {{nullable: false}}}}\n",
        widgets()
    );
    check(&file(widgets()), &file(data)).lacks("crd-key-dropped");
}

#[test]
fn a_crd_that_leaves_v1beta1_has_to_switch_pruning_on() {
    let legacy = "apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget, plural: widgets}, scope: Namespaced, version: v1}
";
    let old = vec![("templates/a.yaml", legacy.to_owned())];
    let file = |text| vec![("templates/a.yaml", text)];
    let defaulted = format!("{}                default: small\n", widgets());
    check(&old, &file(widgets()))
        .finds("crd-keeps-unknown-fields", "warning", "still not pruned")
        .upgrades("ok", "ok");
    check(&old, &file(defaulted.clone()))
        .finds("crd-keeps-unknown-fields", "error", "refuses its defaults")
        .upgrades("fails", "fails");
    let switched = check(
        &old,
        &file(with_spec(&defaulted, "preserveUnknownFields: false")),
    );
    switched.lacks("crd-keeps-unknown-fields");
    switched.lacks("crd-key-dropped");
}

#[test]
fn an_invalid_crd_that_the_last_release_had_too_does_not_fail_the_check() {
    let file = |crd: String, pattern| {
        vec![(
            "crds/a.yaml",
            format!("{crd}                pattern: {pattern}\n"),
        )]
    };
    check(&file(widgets(), "a**"), &file(grown_widgets(), "a**")).finds(
        "crd-invalid",
        "warning",
        "as in the last release",
    );
    check(&file(widgets(), "a**"), &file(widgets(), "b**")).finds("crd-invalid", "error", "b**");
}
