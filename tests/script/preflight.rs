//! What `preflight` makes of a cluster's past.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::site::{Site, eventually, play, strings, version};
use super::webhook::Webhook;
use crate::common::{BINARY, Ran, Run, rules};

#[test]
fn preflight_reads_the_past_and_asks_the_server() {
    play(&[
        (
            "stale",
            "helm4",
            a_crd_that_plain_upgrades_left_old_is_behind,
        ),
        ("first", "helm3", a_first_install_meets_a_crd_that_is_there),
        ("renamed", "helm4", objects_of_a_dropped_crd_are_named),
        ("values", "helm4", values_are_held_to_the_new_schema),
        (
            "broken",
            "helm4",
            a_webhook_that_is_down_hides_only_its_versions,
        ),
        (
            "path",
            "helm4",
            a_server_behind_a_path_is_read_with_an_older_kubectl,
        ),
    ]);
}

#[test]
fn preflight_fails_for_harm_and_only_for_that() {
    play(&[
        ("asked", "helm4", the_running_webhook_is_asked),
        ("empty", "helm4", an_empty_default_hurts_nobody),
        ("levels", "helm4", the_configuration_counts),
    ]);
}

#[test]
fn audit_and_preflight_agree_on_any_live_crd() {
    play(&[("agree", "helm4", audit_and_preflight_agree)]);
}

fn audit_and_preflight_agree(site: &Site) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut any_crd = || {
        let mut spec = strings(&["size", "disk", "colour"][..random.usize(1..=3)]);
        spec["size"]["maxLength"] = random.u8(1..=2).into();
        spec["size"]["enum"] = json!(["a", "b"][..random.usize(1..=2)]);
        site.crd(&[version("v1", true, spec)])
    };
    let drift = |ran: Ran| {
        let chart = ran.chart();
        let found = rules(&chart["findings"]);
        ["crd-behind", "crd-ahead"].map(|rule| found.contains(&rule))
    };
    let mut seen = BTreeSet::new();
    for major in 1..=3 {
        site.chart(major, "crds", &any_crd());
        site.helm("upgrade", &["--install", &format!("./{major}")])
            .exits(0);
        for _ in 0..3 {
            let live = any_crd();
            let apply = [
                "apply",
                "--server-side",
                "--force-conflicts",
                "--field-manager=helm",
                "--filename=-",
            ];
            eventually(|| site.send(&apply, &live));
            let audit = drift(site.crdlint(&["audit", "--namespace=agree", "--format=json"]));
            let preflight = drift(site.preflight(&major.to_string(), &["--format=json"]));
            assert_eq!(audit, preflight, "chart {major} under {live}");
            seen.insert(audit);
        }
    }
    assert!(
        seen.contains(&[true, false]) && seen.contains(&[false, true]),
        "{seen:?}"
    );
}

fn the_running_webhook_is_asked(site: &Site) {
    let webhook = Webhook::start();
    let old = version("v1beta1", true, strings(&["colour", "disk", "size"]));
    let new = |storage| version("v1", storage, strings(&["paint", "size"]));
    site.chart(1, "crds", &webhook.converts(site.crd(&[old, new(false)])));
    site.chart(2, "crds", &site.crd(&[new(true)]));
    site.install(&[]);
    site.store(
        "v1beta1",
        "main",
        json!({"colour": "red", "disk": "3", "size": "3"}),
    );
    let report = report(site, &[], 1);
    let objects = report["objects"].as_array().unwrap().iter();
    let pruned = objects.filter(|it| it["effect"] == "pruned");
    assert_eq!(Vec::from_iter(pruned.map(|it| &it["path"])), [".spec.disk"]);
}

fn an_empty_default_hurts_nobody(site: &Site) {
    let mut spec = strings(&["size", "note"]);
    site.chart(
        1,
        "templates",
        &site.crd(&[version("v1", true, spec.clone())]),
    );
    spec["note"]["default"] = "".into();
    site.chart(2, "templates", &site.crd(&[version("v1", true, spec)]));
    site.install(&[]);
    site.store("v1", "main", json!({"size": "s"}));
    report(site, &[], 0);
}

fn the_configuration_counts(site: &Site) {
    site.widened("crds");
    site.install(&[]);
    site.helm("upgrade", &["./2"]).exits(0);
    let audit = |flags: &[&str]| site.crdlint(&[&["audit", "--namespace=levels"], flags].concat());
    audit(&[]).exits(1);
    report(site, &[], 1);
    site.write(
        "own.yaml",
        "rules: {crd-behind: warning, plain-upgrade-unsafe: warning}\n",
    );
    audit(&["--config=own.yaml"])
        .exits(0)
        .says("warning[crd-behind]");
    report(site, &["--config=own.yaml"], 0);
}

fn report(site: &Site, flags: &[&str], code: i32) -> Value {
    site.preflight(
        "2",
        &[&["--format=json", "--format=script=repair.sh"], flags].concat(),
    )
    .exits(code)
    .chart()
}

fn repair(site: &Site) {
    site.command("sh").arg("repair.sh").run().exits(0);
}

fn a_crd_that_plain_upgrades_left_old_is_behind(site: &Site) {
    site.chart(1, "crds", &site.simple_crd(&["size", "legacy"]));
    site.chart(2, "crds", &site.simple_crd(&["size", "colour"]));
    site.install(&[]);
    site.helm("upgrade", &["./2"]).exits(0);
    let stale = report(site, &[], 1);
    let findings = rules(&stale["findings"]);
    assert!(
        findings.contains(&"crd-behind") && !findings.contains(&"crd-ahead"),
        "{findings:?}"
    );
    // The advice is for one who cannot change the chart or its notes.
    assert!(
        !stale["findings"].to_string().contains("sers must"),
        "{stale:#}"
    );
    repair(site);
    assert_eq!(report(site, &[], 0)["impact"], "none");

    // After a rollback, it is an earlier revision that has the newer CRD.
    site.helm("rollback", &["1"]).exits(0);
    site.preflight("1", &[]).exits(1).says("crd-ahead");
}

fn a_first_install_meets_a_crd_that_is_there(site: &Site) {
    site.chart(1, "crds", &site.simple_crd(&["size"]));
    site.chart(2, "crds", &site.simple_crd(&["size", "colour"]));
    site.preflight("1", &[]).exits(0).says("first install");
    site.install(&[]);
    site.crdlint(&["preflight", "2", "--release=frist", "--namespace=first"])
        .exits(2)
        .says("did you mean first/first?");
    site.helm("uninstall", &[]).exits(0);
    let site = &site.with_helm("helm4");
    let first = report(site, &[], 1);
    assert_eq!(
        first["plain_upgrade"],
        json!({"helm3": "stale", "helm4": "fails"})
    );
    assert!(rules(&first["findings"]).contains(&"crd-field-conflict"));
    site.helm("install", &["./2"]).exits(1).says("conflict");
    repair(site);
    repair(site);
    report(site, &[], 0);
}

fn objects_of_a_dropped_crd_are_named(site: &Site) {
    let crd = site.simple_crd(&["size"]);
    site.chart(1, "crds", &crd);
    site.chart(
        2,
        "templates",
        &serde_json::from_str(&crd.to_string().replace("renamed.", "next.")).unwrap(),
    );
    site.install(&[]);
    site.store("v1", "storefront", json!({"size": "s"}));
    let renamed = report(site, &[], 0);
    assert!(rules(&renamed["findings"]).contains(&"objects-left-behind"));
    assert_eq!(renamed["objects"][0]["name"], "storefront");
    assert_eq!(renamed["objects"][0]["effect"], "left-behind");
}

fn values_are_held_to_the_new_schema(site: &Site) {
    site.chart(1, "crds", &site.simple_crd(&["size"]));
    site.chart(2, "crds", &site.simple_crd(&["size"]));
    let properties =
        json!({"replicas": {"type": "integer"}, "token": {"maxLength": 3}, "old": false});
    let schema = json!({"$schema": "http://json-schema.org/schema#", "required": ["replicas"], "properties": properties});
    site.write("2/values.schema.json", &schema.to_string());
    site.write("2/values.yaml", "replicas: 1\n");
    site.install(&["--set=token=a-long-secret"]);
    let refused = report(site, &[], 1);
    assert!(rules(&refused["findings"]).contains(&"values-refused"));
    assert!(
        refused.to_string().contains("at token") && !refused.to_string().contains("a-long-secret")
    );
    site.helm("upgrade", &["./2"]).exits(1);
    report(site, &["--set=token=abc,replicas=3"], 0);

    site.write(
        "2/values.schema.json",
        r#"{"$ref": "https://example.com/values.json"}"#,
    );
    assert_eq!(
        report(site, &[], 0)["remark_ids"],
        json!(["values-schema-unread"])
    );
}

fn a_webhook_that_is_down_hides_only_its_versions(site: &Site) {
    let webhook = Webhook::start();
    for (major, fields) in [(1, &["size", "disk"][..]), (2, &["size"])] {
        let versions = [
            version("v1", true, strings(fields)),
            version("v2", false, strings(fields)),
        ];
        site.chart(major, "templates", &webhook.converts(site.crd(&versions)));
    }
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    drop(webhook);
    let broken = report(site, &[], 1);
    assert!(
        rules(&broken["findings"]).contains(&"objects-unread"),
        "{broken:#}"
    );
    assert_eq!(broken["objects"][0]["path"], ".spec.disk");
}

fn a_server_behind_a_path_is_read_with_an_older_kubectl(site: &Site) {
    site.chart(1, "crds", &site.simple_crd(&["size", "disk"]));
    site.chart(2, "crds", &site.simple_crd(&["size"]));
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    let mut proxy = site
        .command("kubectl")
        .args(["proxy", "--port=0", "--api-prefix=/k8s/one/"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let started = BufReader::new(proxy.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let host = format!("http://{}", started.rsplit(' ').next().unwrap());
    let config = json!({
        "current-context": "one",
        "contexts": [{"name": "one", "context": {"cluster": "one"}}],
        "clusters": [{"name": "one", "cluster": {"server": format!("{host}/k8s/one")}}],
    });
    site.write("proxied", &config.to_string());
    // This is what kubectl did before 1.34.
    site.wrap(
        "kubectl",
        &format!(
            r#"case " $* " in
  *' --raw'*) exec "$real" "$@" --server={host} ;;
  *' version '*) "$real" "$@" | sed '1,/gitVersion/s/v1\.34/v1.33/' ;;
  *) exec "$real" "$@" ;;
esac"#
        ),
    );
    let mut preflight = site.command(BINARY);
    let checked = preflight
        .args([
            "preflight",
            "2",
            "--release=path",
            "--namespace=path",
            "--kubeconfig=proxied",
        ])
        .run();
    let stopped = site.run(&site.plan(&[]), 2, &["KUBECONFIG=proxied"], &[]);
    proxy.kill().unwrap();
    proxy.wait().unwrap();
    checked.exits(1).says("path/main");
    stopped.exits(1).says("path/main: .spec.disk");
}
