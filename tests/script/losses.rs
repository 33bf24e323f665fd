//! Nothing is erased without a yes, and what is erased can be restored.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::site::{Site, backup_of, eventually, object, play, strings, version, yaml};
use super::webhook::Webhook;
use crate::common::Run;

#[test]
fn values_are_erased_only_with_a_yes_and_come_back() {
    play(&[
        ("regret", "helm4", a_regretted_upgrade_is_undone),
        (
            "stored",
            "helm3",
            a_field_that_only_the_stored_version_shows_is_found,
        ),
        (
            "skipped",
            "helm4",
            a_crd_that_neither_planned_chart_has_is_guarded,
        ),
        (
            "webhook",
            "helm3",
            what_a_webhook_loses_is_found_and_what_it_renames_is_not,
        ),
        ("job", "helm4", a_crd_that_a_job_applies_is_guarded),
    ]);
}

#[test]
fn a_loss_is_found_wherever_it_hides() {
    play(&[
        ("late", "helm4", a_value_that_is_written_meanwhile_stops_it),
        ("null", "helm3", a_null_that_becomes_a_default_is_a_loss),
        ("earlier", "helm4", an_earlier_storage_version_is_read),
        ("unserved", "helm4", a_version_that_is_not_served_is_read),
        ("newhook", "helm3", a_new_webhook_needs_a_yes_and_a_copy),
    ]);
}

fn a_value_that_is_written_meanwhile_stops_it(site: &Site) {
    let old = version("v1beta1", true, strings(&["size", "disk"]));
    site.chart(1, "crds", &site.crd(&[old]));
    site.chart(2, "crds", &site.simple_crd(&["size"]));
    site.install(&[]);
    site.store("v1beta1", "early", json!({"size": "s"}));
    let late = site.widget("v1beta1", "late", json!({"disk": "100Gi"}));
    site.write("late.json", &late.to_string());
    // Another user gets in just before the first write to the CRD.
    site.wrap(
        "kubectl",
        r#"case "$*" in *--dry-run*) ;; *' apply '*|*' replace '*|*' patch '*)
  [ ! -f late.json ] || { "$real" -n late create -f late.json >/dev/null && rm late.json; } ;;
esac
exec "$real" "$@""#,
    );
    let script = site.plan(&[]);
    site.run(&script, 2, &[], &[])
        .exits(1)
        .says("late/late: .spec.disk")
        .says("was put back");
    assert_eq!(site.read("v1beta1", "late")["spec"]["disk"], "100Gi");
    site.edit("late", json!({"disk": null}));
    site.run(&script, 2, &[], &[]).exits(0);
}

fn a_null_that_becomes_a_default_is_a_loss(site: &Site) {
    for (major, size) in [
        (1, json!({"type": "string", "nullable": true})),
        (2, json!({"type": "string", "default": "large"})),
    ] {
        let only = version("v1", true, json!({"size": size}));
        site.chart(major, "crds", &site.crd(&[only]));
    }
    site.install(&[]);
    site.store("v1", "main", json!({"size": null}));
    site.run(&site.plan(&[]), 2, &[], &[])
        .exits(1)
        .says("null/main: .spec.size");
}

/// A widget is stored as v1beta1 with a field that v1 lacks, and then chart 1 makes v1 the storage version.
fn leave_in_v1beta1(site: &Site, is_served: bool) {
    let wide = |storage| version("v1beta1", storage, strings(&["size", "disk"]));
    site.chart(1, "templates", &site.crd(&[wide(true)]));
    site.install(&[]);
    site.store("v1beta1", "main", json!({"size": "s", "disk": "100Gi"}));
    let mut left = wide(false);
    left["served"] = is_served.into();
    let narrow = version("v1", true, strings(&["size"]));
    site.chart(1, "templates", &site.crd(&[left, narrow]));
    site.helm("upgrade", &["./1"]).exits(0);
    site.read("v1", "main");
    site.chart(2, "templates", &site.simple_crd(&["size"]));
}

fn an_earlier_storage_version_is_read(site: &Site) {
    leave_in_v1beta1(site, true);
    let report = site.preflight("2", &["--format=json"]).exits(1).chart();
    let mut objects = report["objects"].as_array().unwrap().iter();
    assert!(objects.any(|it| it["path"] == ".spec.disk" && it["effect"] == "pruned"));
    site.run(&site.plan(&[]), 2, &[], &[])
        .exits(1)
        .says("earlier/main: .spec.disk");
}

fn a_version_that_is_not_served_is_read(site: &Site) {
    leave_in_v1beta1(site, false);
    site.run(&site.plan(&[]), 2, &[], &[])
        .exits(1)
        .says("unserved/main: .spec.disk");
    assert_eq!(site.live_crd()["spec"]["versions"][0]["served"], false);
}

fn a_new_webhook_needs_a_yes_and_a_copy(site: &Site) {
    let webhook = Webhook::start();
    let old = |storage| version("v1beta1", storage, strings(&["colour", "disk"]));
    let new = version("v1", true, strings(&["paint"]));
    site.chart(1, "crds", &site.crd(&[old(true)]));
    site.chart(2, "crds", &webhook.converts(site.crd(&[old(false), new])));
    site.install(&[]);
    site.store("v1beta1", "main", json!({"colour": "red", "disk": "100Gi"}));
    let script = site.plan(&[]);
    site.run(&script, 2, &[], &[]).exits(1).says(".spec.disk");
    let backup = backup_of(&site.run(&script, 2, &["ACCEPT_LOSS=1"], &[]).exits(0));
    site.command("grep")
        .args(["-rq", "100Gi", &backup])
        .run()
        .exits(0);
}

/// A spec with lists, maps and unknown fields, and with `extra` in each of them.
fn nested(extra: &[&str]) -> Value {
    let with = |own: &[&str]| strings(&[own, extra].concat());
    let mut spec = with(&["size"]);
    spec["ports"] = json!({"type": "array", "items": object(with(&["name"]))});
    spec["zones"] = json!({"type": "object", "additionalProperties": object(with(&["id"]))});
    spec["kept"] = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    spec["free"] = if extra.is_empty() {
        object(json!({}))
    } else {
        spec["kept"].clone()
    };
    spec
}

fn a_regretted_upgrade_is_undone(site: &Site) {
    site.chart(
        1,
        "templates",
        &site.crd(&[version("v1", true, nested(&["disk"]))]),
    );
    site.chart(
        2,
        "templates",
        &site.crd(&[version("v1", true, nested(&[]))]),
    );
    site.install(&[]);
    let odd = "it's \"$(x)\": {\\n\t%s <é>,";
    let spec = json!({
        "size": "s",
        "disk": odd,
        "ports": [{"name": "a"}, {"name": "b", "disk": "d"}],
        "zones": {"a/b~\"c": {"id": "i", "disk": "z"}},
        "free": {"any": [1, {"deep": []}, "]"]},
        "kept": {"disk": "k"},
    });
    site.store("v1", "main", spec.clone());
    site.store(
        "v1",
        "moved",
        json!({"ports": [{"name": "a"}, {"name": "b", "disk": "d"}]}),
    );
    site.store("v1", "unhurt", json!({"size": "s", "kept": {"disk": "k"}}));
    let script = site.plan(&[]);

    let before = site.marks();
    let named =
        "regret/main: .spec.disk .spec.free.any .spec.ports[1].disk .spec.zones.a/b~\"c.disk\n";
    let stopped = site
        .run(&script, 2, &[], &[])
        .exits(1)
        .says(named)
        .says("ACCEPT_LOSS=1");
    assert!(!stopped.stderr.contains("unhurt") && !stopped.stderr.contains("$(x)"));
    site.run(&script, 2, &["DRY_RUN=1"], &[])
        .exits(1)
        .says(named)
        .says("Apply widgets.regret.example.com.");
    let dry = site
        .run(&script, 2, &["DRY_RUN=1", "ACCEPT_LOSS=1"], &[])
        .exits(0);
    assert!(!dry.stdout.contains("Saving to"));
    assert_eq!(site.marks(), before);

    let backup = backup_of(&site.run(&script, 2, &["ACCEPT_LOSS=1"], &[]).exits(0));
    for entry in walkdir::WalkDir::new(&backup) {
        let metadata = std::fs::metadata(entry.unwrap().path()).unwrap();
        assert_eq!(metadata.permissions().mode() & 0o077, 0);
    }
    site.edit("main", json!({"size": "later"}));
    site.edit("moved", json!({"ports": [{"name": "b"}, {"name": "a"}]}));
    site.store("v1", "later", json!({"size": "s"}));
    let restore = || site.command("sh").arg(format!("{backup}/restore.sh")).run();
    restore().exits(1).says("Is the old CRD back?");

    site.run(&site.plan(&["--rollback"]), 1, &[], &[]).exits(0);
    restore().exits(0);
    let mut wanted = spec;
    wanted["size"] = "later".into();
    assert_eq!(site.read("v1", "main")["spec"], wanted);
    assert_eq!(
        site.read("v1", "moved")["spec"]["ports"],
        json!([{"name": "b", "disk": "d"}, {"name": "a"}])
    );
    site.read("v1", "later");
}

fn a_field_that_only_the_stored_version_shows_is_found(site: &Site) {
    let narrow = |storage| version("v1", storage, strings(&["size"]));
    site.chart(
        1,
        "crds",
        &site.crd(&[
            narrow(false),
            version("v1beta1", true, strings(&["size", "disk"])),
        ]),
    );
    site.chart(2, "crds", &site.crd(&[narrow(true)]));
    site.install(&[]);
    site.store("v1beta1", "main", json!({"size": "s", "disk": "100Gi"}));
    site.crdlint(&["notes", "2", "--against=1"])
        .says(".spec.disk");
    let report = site.preflight("2", &["--format=json"]).exits(1).chart();
    assert!(
        report["objects"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["path"] == ".spec.disk" && it["effect"] == "pruned")
    );

    let script = site.plan(&[]);
    site.run(&script, 2, &[], &[])
        .exits(1)
        .says("stored/main: .spec.disk");
    let backup = backup_of(&site.run(&script, 2, &["ACCEPT_LOSS=1"], &[]).exits(0));
    site.run(&site.plan(&["--rollback"]), 1, &["RESTORE_CRDS=1"], &[])
        .exits(0);
    site.command("sh")
        .arg(format!("{backup}/restore.sh"))
        .run()
        .exits(0);
    assert_eq!(site.read("v1beta1", "main")["spec"]["disk"], "100Gi");
}

fn a_crd_that_neither_planned_chart_has_is_guarded(site: &Site) {
    let settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
    site.chart(1, "templates", &site.simple_crd(&["size"]));
    site.chart(2, "templates", &settings);
    site.chart(3, "templates", &settings);
    site.install(&[]);
    site.store("v1", "main", json!({"size": "s"}));
    site.run(
        &site.crdlint(&["plan", "3", "--against=2"]).exits(0).stdout,
        3,
        &[],
        &[],
    )
    .exits(0);
    assert_eq!(
        site.live_crd()["metadata"]["deletionTimestamp"],
        Value::Null
    );
    assert_eq!(site.read("v1", "main")["spec"]["size"], "s");
}

fn a_crd_that_a_job_applies_is_guarded(site: &Site) {
    let container = json!({"name": "main", "image": "example.com/kubectl", "command": ["kubectl", "apply", "-f", "/crds"]});
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [container]}});
    let metadata = json!({"name": "crds", "annotations": {"helm.sh/hook": "pre-upgrade"}});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": pod}});
    for (major, fields) in [(1, &["size", "disk"][..]), (2, &["size"])] {
        site.chart(major, "files", &site.simple_crd(fields));
        site.write(&format!("{major}/templates/job.yaml"), &yaml(&job));
    }
    site.install(&[]);
    eventually(|| site.kubectl(&["apply", "--filename=1/files"]));
    site.store("v1", "unhurt", json!({"size": "s"}));
    site.run(&site.plan(&[]), 2, &["DRY_RUN=1"], &[]).exits(0);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    site.run(&site.plan(&[]), 2, &[], &[])
        .exits(1)
        .says("job/main: .spec.disk");
}

fn what_a_webhook_loses_is_found_and_what_it_renames_is_not(site: &Site) {
    let webhook = Webhook::start();
    let old = version("v1beta1", true, strings(&["colour", "disk", "size"]));
    let new = |storage| version("v1", storage, strings(&["paint", "size"]));
    site.chart(1, "crds", &webhook.converts(site.crd(&[old, new(false)])));
    site.chart(2, "crds", &site.crd(&[new(true)]));
    site.install(&[]);
    // The value that is lost also stands in a field that is kept.
    site.store(
        "v1beta1",
        "lossy",
        json!({"colour": "red", "disk": "3", "size": "3"}),
    );
    site.store("v1beta1", "renamed", json!({"colour": "blue"}));
    let script = site.plan(&[]);
    let stopped = site
        .run(&script, 2, &[], &[])
        .exits(1)
        .says("/lossy: .spec.disk\n");
    assert!(!stopped.stderr.contains("renamed"), "{stopped:?}");
    site.kubectl(&["delete", &site.crd_name(), "lossy"])
        .exits(0);
    site.run(&script, 2, &[], &[]).exits(0);
    assert_eq!(site.read("v1", "renamed")["spec"], json!({"paint": "blue"}));
}
