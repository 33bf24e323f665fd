//! Values mean what they mean to Helm.

use serde_json::{Value, json};

use super::site::{Site, play};
use crate::common::{Run, rules};

#[test]
fn values_mean_what_they_mean_to_helm() {
    play(&[
        ("flags", "helm4", preflight_predicts_what_each_flag_does),
        (
            "forget",
            "helm3",
            a_values_file_drops_a_key_that_the_chart_refuses,
        ),
    ]);
}

fn preflight_predicts_what_each_flag_does(site: &Site) {
    // Chart 2 switches the CRD off by default, and also needs a value that only the release has.
    for (major, default) in [(1, true), (2, false)] {
        site.chart(major, "templates", &site.simple_crd(&["size"]));
        site.gate(major, "and .Values.own .Values.default");
        site.write(
            &format!("{major}/values.yaml"),
            &format!("default: {default}\n"),
        );
    }
    site.write("on.yaml", "default: true\n");
    site.install(&["--set=own=true"]);
    for (flags, stays) in [
        (&[][..], false),
        (&["--values=on.yaml"], false),
        (&["--values=on.yaml", "--reset-values"], false),
        (&["--values=on.yaml", "--reset-then-reuse-values"], true),
        (&["--reset-then-reuse-values"], false),
        (&["--reuse-values"], true),
    ] {
        let dry_run = site.helm("upgrade", &[&["./2", "--dry-run=server"], flags].concat());
        let manifest = dry_run.exits(0).stdout;
        assert_eq!(
            manifest.contains("CustomResourceDefinition"),
            stays,
            "{flags:?}"
        );
        let report = site
            .preflight("2", &[&["--format=json"], flags].concat())
            .chart();
        let is_deleted = rules(&report["findings"]).contains(&"crd-deleted");
        assert_eq!(is_deleted, !stays, "{flags:?}");
    }

    site.store("v1", "main", json!({"size": "s"}));
    site.run(&site.plan(&[]), 2, &[], &["--values=on.yaml"])
        .exits(0)
        .says("Helm forgets the release's own");
    assert_eq!(
        site.live_crd()["metadata"]["deletionTimestamp"],
        Value::Null
    );
}

fn a_values_file_drops_a_key_that_the_chart_refuses(site: &Site) {
    site.widened("crds");
    site.write("2/values.schema.json", r#"{"properties": {"old": false}}"#);
    site.install(&["--set=old=1,kept=2"]);
    let script = site.plan(&[]);
    site.run(&script, 2, &[], &[])
        .exits(1)
        .says("Nothing was changed");
    site.write("mine.yaml", "kept: 3\n");
    site.run(&script, 2, &[], &["-f", "mine.yaml"]).exits(0);
    let mut helm = site.command("helm");
    helm.args([
        "get",
        "values",
        "forget",
        "--namespace=forget",
        "--output=json",
    ]);
    assert_eq!(helm.run().json(), json!({"kept": 3}));
}

#[test]
fn a_chart_that_is_not_built_yet_stops_the_script_before_any_write() {
    play(&[("token", "helm4", a_token_is_no_version)]);
}

fn a_token_is_no_version(site: &Site) {
    site.widened("crds");
    site.install(&[]);
    let script = site.plan(&[]);
    let metadata = "apiVersion: v2\nname: widgets\nversion: ${VERSION}\n";
    site.write("2/Chart.yaml", metadata);
    site.run(&script, 2, &[], &[]).exits(2).says("has a token");
    assert!(!site.has_field("colour"));
}
