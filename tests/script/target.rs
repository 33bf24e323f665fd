//! The script acts on the cluster as it is, whatever it was planned from.

use serde_json::{Value, json};

use super::site::{Site, eventually, play, strings, version, yaml};
use crate::common::{Run, rules};

#[test]
fn the_script_acts_on_the_cluster_as_it_is() {
    play(&[
        ("wrong", "helm4", another_chart_version_or_cluster_stops_it),
        (
            "behind",
            "helm3",
            a_stale_crd_and_the_field_that_it_dropped_are_repaired,
        ),
        ("kinds", "helm4", the_chart_sees_the_kinds_of_the_cluster),
        ("kuberc", "helm4", a_kuberc_changes_nothing),
        (
            "stranded",
            "helm4",
            a_release_that_lists_a_version_which_goes_stops_it,
        ),
        ("twin", "helm4", a_twin_release_counts_while_it_has_objects),
        ("post", "helm3", a_post_renderer_counts),
    ]);
}

fn another_chart_version_or_cluster_stops_it(site: &Site) {
    site.widened("crds");
    site.chart(3, "crds", &site.simple_crd(&["size", "colour"]));
    site.install(&[]);
    let own = site.preflight("2", &["--format=script"]).stdout;
    let elsewhere = std::fs::read_to_string(site.cluster.kubeconfig()).unwrap();
    // The same server under another name stands for another cluster.
    site.write("elsewhere", &elsewhere.replace("127.0.0.1", "localhost"));
    site.run(&own, 2, &["KUBECONFIG=elsewhere"], &[])
        .exits(1)
        .says("this script is for the cluster at");

    let script = site.plan(&[]);
    let stops = |why: &str| {
        let before = site.marks();
        site.run(&script, 2, &[], &[]).exits(1).says(why);
        assert_eq!(site.marks(), before);
    };
    site.helm("upgrade", &["./3"]).exits(0);
    stops("the release is at 3.0.0, which is past 2.0.0");
    site.write(
        "3/Chart.yaml",
        "apiVersion: v2\nname: other\nversion: 0.1.0\n",
    );
    site.helm("upgrade", &["./3"]).exits(0);
    stops("the release runs the chart other");
}

fn a_stale_crd_and_the_field_that_it_dropped_are_repaired(site: &Site) {
    site.widened("crds");
    site.chart(3, "crds", &site.simple_crd(&["size", "colour"]));
    let own = yaml(&site.widget("v1", "own", json!({"colour": "red"})));
    site.write("2/templates/own.yaml", &own);
    site.write("3/templates/own.yaml", &own);
    site.install(&[]);
    eventually(|| site.helm("upgrade", &["./2"]));
    assert_eq!(site.read("v1", "own")["spec"], json!({}));
    let audit = |code| {
        let ran = site.crdlint(&["audit", "--namespace=behind", "--format=json"]);
        rules(&ran.exits(code).chart()["findings"]).join(" ")
    };
    assert_eq!(audit(1), "crd-behind");

    // Applying the CRD by hand does not bring the field back.
    let apply = [
        "apply",
        "--server-side",
        "--force-conflicts",
        "--field-manager=helm",
    ];
    site.kubectl(&[&apply[..], &["--filename=2/crds"]].concat())
        .exits(0);
    assert_eq!(audit(0), "resource-field-missing");
    site.kubectl(&[&apply[..], &["--filename=1/crds"]].concat())
        .exits(0);

    let script = site.crdlint(&["plan", "3", "--against=2"]).exits(0).stdout;
    site.run(&script, 3, &[], &[]).exits(0);
    assert_eq!(site.read("v1", "own")["spec"], json!({"colour": "red"}));
    assert_eq!(audit(0), "");
}

fn the_chart_sees_the_kinds_of_the_cluster(site: &Site) {
    site.narrowed("templates");
    for major in [1, 2] {
        site.gate(
            major,
            r#".Capabilities.APIVersions.Has "apps/v1/Deployment""#,
        );
    }
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    site.run(&site.plan(&[]), 2, &[], &[])
        .exits(1)
        .says("kinds/main: .spec.disk");
}

fn a_kuberc_changes_nothing(site: &Site) {
    site.widened("crds");
    for (major, label) in [(1, "a"), (2, "b")] {
        let labels = json!({"app": label});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "example.com/web"}]}});
        let spec = json!({"selector": {"matchLabels": labels}, "template": pod});
        let web = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
        site.write(&format!("{major}/templates/web.yaml"), &yaml(&web));
    }
    site.install(&[]);
    let asks =
        json!({"command": "delete", "options": [{"name": "interactive", "default": "true"}]});
    let kuberc = json!({"apiVersion": "kubectl.config.k8s.io/v1beta1", "kind": "Preference", "defaults": [asks]});
    site.write("kuberc", &yaml(&kuberc));
    site.run(&site.plan(&[]), 2, &["KUBERC=kuberc"], &[])
        .exits(0);
    let web = site
        .kubectl(&["get", "deployment/web", "--output=json"])
        .json();
    assert_eq!(web["spec"]["selector"]["matchLabels"]["app"], "b");
}

fn a_release_that_lists_a_version_which_goes_stops_it(site: &Site) {
    let sized = |name, storage| version(name, storage, strings(&["size"]));
    let both = [sized("v1beta1", false), sized("v1", true)];
    site.chart(1, "templates", &site.crd(&both));
    site.chart(2, "templates", &site.crd(&both[1..]));
    site.install(&[]);
    site.write(
        "shop/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    let deploy_shop = |version| {
        let widget = site.widget(version, "storefront", json!({"size": "s"}));
        site.write("shop/templates/widget.yaml", &yaml(&widget));
        let flags = ["--install", "--namespace=shop", "--create-namespace"];
        eventually(|| {
            site.command("helm")
                .args(["upgrade", "shop", "./shop"])
                .args(flags)
                .run()
        });
    };
    deploy_shop("v1beta1");
    let report = site.preflight("2", &["--format=json"]).exits(1).chart();
    assert!(rules(&report["findings"]).contains(&"release-stranded"));
    let script = site.plan(&[]);
    site.run(&script, 2, &[], &[]).exits(1).says("shop/shop");
    deploy_shop("v1");
    site.run(&script, 2, &[], &[]).exits(0);

    // A plain upgrade does strand it, and an audit says so.
    site.run(&site.plan(&["--rollback"]), 1, &[], &[]).exits(0);
    deploy_shop("v1beta1");
    site.helm("upgrade", &["./2"]).exits(0);
    let audit = site.crdlint(&["audit", "--namespace=shop", "--format=json"]);
    assert_eq!(
        rules(&audit.exits(1).chart()["findings"]),
        ["release-stranded"]
    );
}

fn a_twin_release_counts_while_it_has_objects(site: &Site) {
    let sized = |name, storage| version(name, storage, strings(&["size"]));
    let both = [sized("v1beta1", false), sized("v1", true)];
    for (major, versions, own) in [(1, &both[..], "v1beta1"), (2, &both[1..], "v1")] {
        site.chart(major, "crds", &site.crd(versions));
        let widget = site.widget(own, "{{ .Release.Name }}", json!({"size": "s"}));
        site.write(&format!("{major}/templates/own.yaml"), &yaml(&widget));
    }
    site.install(&[]);
    let mut helm = site.command("helm");
    helm.args(["install", "other", "./1", "--namespace=twin"])
        .run()
        .exits(0);
    let script = site.plan(&[]);
    site.run(&script, 2, &[], &[]).exits(1).says("twin/other");
    site.kubectl(&["delete", &site.crd_name(), "other"])
        .exits(0);
    site.run(&script, 2, &[], &[])
        .exits(0)
        .says("twin/other lists a version that goes");
}

fn a_post_renderer_counts(site: &Site) {
    for major in [1, 2] {
        site.chart(major, "templates", &site.simple_crd(&["size", "disk"]));
    }
    site.install(&[]);
    site.store("v1", "main", json!({"disk": "100Gi"}));
    site.write("rename", "#!/bin/sh\nsed s/disk:/drive:/\n");
    site.command("chmod").args(["+x", "rename"]).run().exits(0);
    site.run(&site.plan(&[]), 2, &[], &["--post-renderer=./rename"])
        .exits(1)
        .says("post/main: .spec.disk");
    assert_ne!(site.read("v1", "main")["spec"]["disk"], Value::Null);
}
