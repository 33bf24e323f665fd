//! The script starts from the right revision, in the right cluster, with tools that will do.

use serde_json::{Value, json};

use super::site::{Site, play, strings, version, yaml};
use crate::common::Run;

#[test]
fn the_script_finds_the_release_or_stops_before_it_writes() {
    play(&[
        ("failed", "helm3", a_failed_revision_lends_no_values),
        (
            "pending",
            "helm4",
            a_pending_release_or_an_old_tool_stops_it,
        ),
        ("context", "helm4", a_switch_of_context_does_not_move_it),
        ("flux", "helm4", a_release_is_found_in_its_storage_namespace),
        (
            "off",
            "helm4",
            a_hazard_of_other_values_is_no_reason_to_refuse,
        ),
    ]);
}

fn a_failed_revision_lends_no_values(site: &Site) {
    site.widened("templates");
    for major in [1, 2] {
        site.gate(major, ".Values.crds");
        let service = "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: {{ .Values.port | default 80 }} }]}}";
        site.write(&format!("{major}/templates/service.yaml"), service);
    }
    site.install(&["--set=crds=true"]);
    site.helm("upgrade", &["./1", "--set=port=808080"]).exits(1);
    site.run(
        &site.plan(&["--set=crds=true"]),
        2,
        &[],
        &["--set=port=8080"],
    )
    .exits(0);
    assert_eq!(
        site.live_crd()["metadata"]["deletionTimestamp"],
        Value::Null
    );
    assert!(site.has_field("colour"));
}

fn a_pending_release_or_an_old_tool_stops_it(site: &Site) {
    site.widened("crds");
    site.install(&[]);
    site.interrupt_upgrade(1);
    let script = site.plan(&[]);
    let stopped = site
        .run(&script, 2, &[], &[])
        .exits(1)
        .says("pending-upgrade");
    site.command("sh")
        .args(["-c", stopped.stderr.lines().last().unwrap()])
        .run()
        .exits(0);

    site.wrap("helm", "echo v3.12.3+g3a31588");
    site.run(&script, 2, &[], &[])
        .exits(1)
        .says("needs Helm 3.13 or later");
    site.wrap("helm", r#"exec "$real" "$@""#);
    let older = |minor| {
        format!(
            r#"case "$*" in *' version '*) "$real" "$@" | sed '1,/gitVersion/s/v1\.34/v1.{minor}/' ;; *) exec "$real" "$@" ;; esac"#
        )
    };
    site.wrap("kubectl", &older(23));
    site.run(&script, 2, &[], &[])
        .exits(1)
        .says("needs kubectl 1.24 or later");
    assert!(!site.has_field("colour"));
    site.wrap("kubectl", &older(27));
    site.run(&script, 2, &[], &[]).exits(0);
    assert!(site.has_field("colour"));
}

fn a_switch_of_context_does_not_move_it(site: &Site) {
    site.widened("crds");
    site.install(&[]);
    std::fs::copy(site.cluster.kubeconfig(), site.path("kubeconfig")).unwrap();
    for change in [
        "set-credentials nobody --token=invented",
        "set-context other --cluster=local --user=nobody",
    ] {
        site.command("kubectl")
            .args(["--kubeconfig=kubeconfig", "config"])
            .args(change.split(' '))
            .run()
            .exits(0);
    }
    site.wrap("kubectl", r#""$real" "$@" || exit; case "$*" in *version*) "$real" config use-context other >/dev/null ;; esac"#);
    site.run(&site.plan(&[]), 2, &["KUBECONFIG=kubeconfig"], &[])
        .exits(0);
    assert!(site.has_field("colour"));
    assert!(
        std::fs::read_to_string(site.path("kubeconfig"))
            .unwrap()
            .contains("current-context: other")
    );
}

fn a_release_is_found_in_its_storage_namespace(site: &Site) {
    site.widened("charts/extra/crds");
    for major in [1, 2] {
        let dependency = "dependencies: [{name: extra, version: 1.0.0, condition: extra.enabled}]";
        site.write(
            &format!("{major}/Chart.yaml"),
            &format!("apiVersion: v2\nname: widgets\nversion: {major}.0.0\n{dependency}\n"),
        );
        site.write(&format!("{major}/values.yaml"), "extra: {enabled: false}\n");
        site.write(
            &format!("{major}/charts/extra/Chart.yaml"),
            "apiVersion: v2\nname: extra\nversion: 1.0.0\n",
        );
    }
    site.install(&["--set=extra.enabled=true"]);
    let secret = "secret/sh.helm.release.v1.flux.v1";
    let mut record = site
        .kubectl(&["get", secret, "--output=json"])
        .exits(0)
        .json();
    site.kubectl(&["delete", secret]).exits(0);
    let script = site.plan(&["--no-helm", "--set=extra.enabled=true"]);
    site.run(&script, 2, &[], &[])
        .exits(1)
        .says("found no Helm release flux");
    site.run(&script, 2, &[], &["--values=/dev/null"])
        .exits(0)
        .says("Only the values that you passed count");
    assert!(!site.has_field("colour"));

    record["metadata"] =
        json!({"name": record["metadata"]["name"], "labels": record["metadata"]["labels"]});
    site.send(&["create", "--namespace=default", "--filename=-"], &record)
        .exits(0);
    site.run(&script, 2, &[], &[])
        .exits(0)
        .says("stored in default");
    assert!(site.has_field("colour"));
}

fn a_hazard_of_other_values_is_no_reason_to_refuse(site: &Site) {
    let sized = |name, storage| version(name, storage, strings(&["size"]));
    let mut unserved = sized("v1beta1", false);
    unserved["served"] = false.into();
    let webhook = "{{- if .Values.webhook }}\n  conversion:\n    strategy: Webhook\n    webhook: \
                   {conversionReviewVersions: [v1], clientConfig: {service: {name: widgets, namespace: default}}}\n{{- end }}\n";
    for (major, versions) in [
        (1, [sized("v1alpha1", false), sized("v1beta1", true)]),
        (2, [sized("v1", true), unserved]),
    ] {
        let crd = site.crd(&versions);
        site.chart(major, "templates", &crd);
        site.write(
            &format!("{major}/templates/widgets.yaml"),
            &(yaml(&crd) + webhook),
        );
    }
    site.crdlint(&["plan", "2", "--against=1", "--set=webhook=true"])
        .exits(0)
        .says("the script will refuse to run");
    site.install(&[]);
    site.run(&site.plan(&[]), 2, &[], &[]).exits(0);
}
