//! `crdlint audit` on a real API server. Each repair that it prints is run.

use serde_json::Value;

use super::{Files, KEEP, annotated, assert_example, remedy, widget, write_chart};
use crate::common::{BINARY, Cluster, Ran, Run, crd, rules};

fn deploy(cluster: &Cluster, helm: &str, name: &str, version: &str, files: Files) {
    let folder = write_chart(&cluster.sandbox, name, version, files);
    cluster
        .command(helm)
        .args([
            "upgrade",
            "--install",
            name,
            &folder,
            "--namespace=shop",
            "--create-namespace",
        ])
        .run()
        .exits(0);
}

fn audit(cluster: &Cluster, flags: &[&str]) -> Ran {
    cluster.command(BINARY).arg("audit").args(flags).run()
}

fn apply(cluster: &Cluster, text: &str) {
    cluster
        .command("kubectl")
        .args([
            "apply",
            "--server-side",
            "--force-conflicts",
            "--filename=-",
        ])
        .feed(text)
        .exits(0);
}

fn entry<'a>(report: &'a Value, release: &str) -> &'a Value {
    report["charts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|chart| chart["release"]["name"] == release)
        .unwrap()
}

/// The CRD with a new storage version v2 that has these fields.
fn with_v2(plural: &str, fields: &[&str]) -> String {
    let second = crd(plural, fields)
        .split_once("  - name: v1")
        .unwrap()
        .1
        .to_owned();
    format!(
        "{}  - name: v2{second}",
        crd(plural, &["size"]).replace("storage: true", "storage: false")
    )
}

#[test]
fn each_state_is_found_and_its_command_repairs_it() {
    let cluster = Cluster::start();
    audit(&cluster, &[])
        .exits(0)
        .says("there is no Helm release");
    let in_crds = |helm, name, version, fields: &[&str]| {
        deploy(
            &cluster,
            helm,
            name,
            version,
            &[("crds/a.yaml", &crd(name, fields))],
        )
    };
    in_crds("helm3", "gadgets", "3.2.0", &["size"]);
    in_crds("helm4", "widgets", "1.0.0", &["size"]);
    in_crds("helm4", "widgets", "1.1.0", &["size", "colour"]);
    deploy(&cluster, "helm4", "plain", "1.0.0", &[]);
    assert_example(
        "docs/audit.md",
        "crdlint audit",
        &audit(&cluster, &[]).exits(1).stdout,
    );

    deploy(&cluster, "helm3", "missings", "1.0.0", &[]);
    in_crds("helm3", "missings", "2.0.0", &["size"]);
    in_crds("helm3", "narrows", "1.0.0", &["size", "colour"]);
    in_crds("helm3", "narrows", "2.0.0", &["size"]);
    in_crds("helm4", "aheads", "1.0.0", &["size"]);
    apply(&cluster, &crd("aheads", &["size", "colour"]));
    deploy(
        &cluster,
        "helm4",
        "templates",
        "1.0.0",
        &[("templates/a.yaml", &crd("templates", &["size"]))],
    );
    deploy(
        &cluster,
        "helm3",
        "twin",
        "1.0.0",
        &[("crds/a.yaml", &crd("templates", &["size"]))],
    );
    for (name, kind, field) in [("moveds", "Moved", "size"), ("lossys", "Lossy", "other")] {
        deploy(
            &cluster,
            "helm3",
            name,
            "1.0.0",
            &[("templates/a.yaml", &annotated(&crd(name, &["size"]), KEEP))],
        );
        apply(
            &cluster,
            &format!(
                "{{apiVersion: example.com/v1, kind: {kind}, metadata: {{name: a}}, spec: {{size: big}}}}"
            ),
        );
        deploy(
            &cluster,
            "helm3",
            name,
            "2.0.0",
            &[(
                "templates/a.yaml",
                &annotated(&with_v2(name, &[field]), KEEP),
            )],
        );
    }
    let parent = "apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies: [{name: sub, version: 1.0.0}]\n";
    deploy(
        &cluster,
        "helm4",
        "parent",
        "1.0.0",
        &[
            ("Chart.yaml", parent),
            (
                "charts/sub/Chart.yaml",
                "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
            ),
        ],
    );

    let report = audit(&cluster, &["--format=json"]).exits(1).json();
    let states: [(&str, &[&str]); 9] = [
        ("gadgets", &[]),
        ("widgets", &["crd-behind"]),
        ("missings", &["crd-behind"]),
        ("narrows", &["crd-behind"]),
        ("aheads", &["crd-ahead"]),
        ("templates", &["crd-keep-missing", "crd-shared"]),
        ("twin", &["crd-owned-elsewhere", "crd-shared"]),
        ("moveds", &["stored-version-old"]),
        ("lossys", &["stored-version-old"]),
    ];
    for (release, wanted) in states {
        let mut found = rules(&entry(&report, release)["findings"]);
        found.sort_unstable();
        assert_eq!(found, wanted, "{release}");
    }
    assert_eq!(
        entry(&report, "parent")["remark_ids"][0],
        "dependency-unread"
    );
    // What could erase a field is never a direct command.
    assert!(
        remedy(entry(&report, "narrows"), "crd-behind")
            .starts_with("crdlint preflight REPO/narrows@2.0.0 --release narrows -n shop")
    );
    let migrate = remedy(entry(&report, "lossys"), "stored-version-old");
    let mut sh = cluster.command("sh");
    sh.args(["-c", &migrate])
        .run()
        .exits(1)
        .says("default/a: .spec.size");

    for (helm, release, rule) in [
        ("helm4", "widgets", "crd-behind"),
        ("helm3", "missings", "crd-behind"),
        ("helm4", "templates", "crd-keep-missing"),
        ("helm4", "moveds", "stored-version-old"),
    ] {
        cluster
            .command_with_helm(helm, "sh")
            .args(["-ec", &remedy(entry(&report, release), rule)])
            .run()
            .exits(0);
    }
    let markdown = "--format=markdown=../home/audit.md";
    let report = cluster
        .command_with_helm("helm3", BINARY)
        .args(["audit", "-n", "shop", "--format=json", markdown])
        .run()
        .exits(1)
        .json();
    for release in ["widgets", "missings", "moveds"] {
        assert_eq!(
            rules(&entry(&report, release)["findings"]),
            [""; 0],
            "{release}"
        );
    }
    assert!(
        cluster
            .sandbox
            .read("../home/audit.md")
            .contains("| shop/narrows | narrows 2.0.0 | 1 | 1 behind |")
    );
    cluster
        .kubectl(&[
            "get",
            "moveds.v2.example.com",
            "a",
            "--output=jsonpath={.spec.size}",
        ])
        .exits(0)
        .says("big");

    // As the note that is left says, `keep` on the live CRD alone does not stop an uninstall.
    assert_eq!(entry(&report, "templates")["findings"][1]["level"], "note");
    cluster
        .command("helm")
        .args(["uninstall", "templates", "--namespace=shop", "--wait"])
        .run()
        .exits(0);
    cluster
        .kubectl(&["get", "crd", "templates.example.com"])
        .exits(1);
}

#[test]
fn what_cannot_be_read_is_said_and_does_not_pass() {
    let cluster = Cluster::start_with_rbac();
    deploy(
        &cluster,
        "helm4",
        "widgets",
        "1.0.0",
        &[("crds/a.yaml", &crd("widgets", &["size"]))],
    );
    let as_user = |flags: &[&str]| {
        cluster
            .command(BINARY)
            .env("HELM_KUBEASUSER", "auditor")
            .env("HELM_NAMESPACE", "shop")
            .arg("audit")
            .args(flags)
            .run()
    };
    cluster
        .kubectl(&[
            "create",
            "role",
            "read",
            "--verb=get,list",
            "--resource=secrets",
            "--namespace=shop",
        ])
        .exits(0);
    cluster
        .kubectl(&[
            "create",
            "rolebinding",
            "read",
            "--role=read",
            "--user=auditor",
            "--namespace=shop",
        ])
        .exits(0);
    // The server makes its own roles after it has started, and learns of new ones a moment late.
    let await_right = |right: &[&str]| {
        let can = || {
            cluster
                .kubectl(&[&["auth", "can-i", "--as=auditor"], right].concat())
                .code
                == 0
        };
        assert!((0..300).any(|_| can()), "{right:?}");
    };
    await_right(&["get", "/version"]);
    await_right(&["list", "secrets", "--namespace=shop"]);
    as_user(&["--namespace=shop"])
        .exits(2)
        .says("cannot read the CRD widgets.example.com");
    cluster
        .kubectl(&[
            "create",
            "clusterrole",
            "read",
            "--verb=get",
            "--resource=customresourcedefinitions",
        ])
        .exits(0);
    cluster
        .kubectl(&[
            "create",
            "clusterrolebinding",
            "read",
            "--clusterrole=read",
            "--user=auditor",
        ])
        .exits(0);
    await_right(&["get", "customresourcedefinitions"]);
    as_user(&[])
        .exits(2)
        .says("other namespaces")
        .says("shop/widgets");
    as_user(&["--namespace=shop"]).exits(0);
}

#[test]
fn what_helm_has_no_record_of_shows_in_the_objects() {
    let cluster = Cluster::start();
    let parent = |version: &str, fields: &[&str], own: &str| {
        let chart = format!(
            "apiVersion: v2\nname: parent\nversion: {version}\ndependencies: [{{name: sub, version: 1.0.0}}]\n"
        );
        let files = [
            ("Chart.yaml", &chart[..]),
            (
                "charts/sub/Chart.yaml",
                "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
            ),
            ("charts/sub/crds/a.yaml", &crd("widgets", fields)),
            ("templates/own.yaml", own),
        ];
        deploy(&cluster, "helm3", "parent", version, &files);
    };
    parent("1.0.0", &["size"], "");
    parent("2.0.0", &["size", "colour"], &widget("own", "colour: red"));
    let gadgets = crd("gadgets", &["size"]);
    deploy(
        &cluster,
        "helm3",
        "left",
        "1.0.0",
        &[("crds/a.yaml", &gadgets)],
    );
    apply(
        &cluster,
        "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}",
    );
    deploy(&cluster, "helm3", "left", "2.0.0", &[]);

    let report = audit(&cluster, &["--format=json"]).exits(1).json();
    let found = |release| rules(&entry(&report, release)["findings"]);
    assert_eq!(found("parent"), ["crd-behind"]);
    assert_eq!(found("left"), ["objects-left-behind"]);
}
