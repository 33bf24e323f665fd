//! Upgrades with each way. One Helm installs, and the other upgrades.

use super::{CRD, release};
use crate::common::{Cluster, HELMS, Ran, Run, crd, widgets_with};

fn helm(cluster: &Cluster, helm: &str, line: &str) -> Ran {
    cluster.command(helm).args(line.split(' ')).run()
}

fn declares(cluster: &Cluster, plural: &str, text: &str) -> bool {
    let crd = cluster.kubectl(&[
        "get",
        "crd",
        &format!("{plural}.example.com"),
        "--output=jsonpath={.spec}",
    ]);
    crd.stdout.contains(text)
}

fn apply(cluster: &Cluster, text: &str) {
    let flags = [
        "apply",
        "--server-side",
        "--force-conflicts",
        "--filename=-",
    ];
    cluster.command("kubectl").args(flags).feed(text).exits(0);
}

#[test]
fn the_guard_stops_an_upgrade_onto_old_crds_and_lets_newer_ones_pass() {
    let cluster = Cluster::start();
    let repository = &cluster.sandbox;
    release(repository);
    helm(&cluster, "helm3", "install widgets ./widgets").exits(0);
    let new = widgets_with("size: {type: string, maxLength: 9}, colour: {type: string}");
    repository.write(CRD, &new);
    repository.crdlint(&["deliver", "guard"]).exits(0);
    let upgrade = "upgrade widgets ./widgets --reuse-values";
    for version in HELMS {
        helm(&cluster, version, upgrade)
            .exits(1)
            .says("widgets.example.com")
            .says("kubectl apply");
    }
    assert_eq!(
        helm(&cluster, "helm3", "history widgets --output=json")
            .json()
            .as_array()
            .unwrap()
            .len(),
        1
    );
    helm(
        &cluster,
        "helm4",
        &format!("{upgrade} --dry-run=server --set crdGuard.enabled=false"),
    )
    .exits(0);

    apply(&cluster, &new.replace(", maxLength: 9", ""));
    helm(&cluster, "helm4", upgrade).exits(1);
    apply(
        &cluster,
        &new.replace("maxLength: 9}", "maxLength: 20}, shape: {type: string}"),
    );
    helm(&cluster, "helm4", upgrade).exits(0);

    apply(&cluster, &new);

    // A script applies the CRDs first, and so gets past the guard.
    repository.write("widgets/crds/more/gadgets.yaml", crd("gadgets", &["size"]));
    repository.edit("widgets/Chart.yaml", "1.0.0", "2.0.0");
    helm(&cluster, "helm3", upgrade)
        .exits(1)
        .says("gadgets.example.com");
    let script = repository.crdlint(&["plan", "widgets"]).exits(0).stdout;
    let mut shell = cluster.command_with_helm("helm4", "sh");
    shell.envs([
        ("RELEASE", "widgets"),
        ("NAMESPACE", "default"),
        ("CHART", "./widgets"),
    ]);
    shell.feed(&script).exits(0);
    assert!(declares(&cluster, "gadgets", "size"));
}

#[test]
fn the_job_of_a_subchart_applies_large_and_nested_crds_with_its_own_few_rights() {
    let cluster = Cluster::start_with_rbac();
    let _node = cluster.node();
    let repository = &cluster.sandbox;
    release(repository);
    let inner = "widgets/charts/inner";
    repository.write(
        &format!("{inner}/Chart.yaml"),
        "apiVersion: v2\nname: inner\nversion: 0.1.0\n",
    );
    repository.write(
        &format!("{inner}/crds/anvils.yaml"),
        crd("anvils", &["size"]),
    );
    cluster
        .kubectl(&[
            "label",
            "namespace",
            "default",
            "pod-security.kubernetes.io/warn=restricted",
        ])
        .exits(0);
    helm(&cluster, "helm3", "install widgets ./widgets").exits(0);
    repository.crdlint(&["deliver", "job", "widgets"]).exits(0);

    // Together they are more than one ConfigMap holds.
    let large = |plural| {
        format!(
            "{}                description: {}\n",
            crd(plural, &["colour"]),
            "a".repeat(600_000)
        )
    };
    repository.write(&format!("{inner}/crds/anvils.yaml"), large("anvils"));
    repository.write(&format!("{inner}/crds/deep/gadgets.yaml"), large("gadgets"));
    let upgrade = helm(
        &cluster,
        "helm4",
        "upgrade widgets ./widgets --reuse-values",
    )
    .exits(0);
    assert!(!upgrade.stderr.contains("PodSecurity"), "{upgrade:?}");
    assert!(declares(&cluster, "anvils", "colour") && declares(&cluster, "gadgets", "colour"));

    apply(
        &cluster,
        &widgets_with("size: {type: string, maxLength: 3}"),
    );
    repository.write(CRD, crd("widgets", &["shape"]));
    helm(&cluster, "helm3", "upgrade widgets ./widgets").exits(0);
    assert!(declares(&cluster, "widgets", "shape"));
    let left = cluster.kubectl(&[
        "get",
        "clusterroles,configmaps,serviceaccounts,jobs",
        "--output=name",
    ]);
    assert!(!left.exits(0).stdout.contains("apply-crds"));
    helm(&cluster, "helm3", "template ./widgets")
        .says("verbs: [get, create, patch]")
        .says("resourceNames");
}

#[test]
fn crds_that_became_templates_are_handed_over_by_the_note_and_never_deleted() {
    let cluster = Cluster::start();
    let repository = &cluster.sandbox;
    release(repository);
    helm(&cluster, "helm3", "install widgets ./widgets").exits(0);
    repository.write(
        CRD,
        widgets_with("size: {type: string, description: 'As in {{ .Size }}'}"),
    );
    repository.crdlint(&["deliver", "templates"]).exits(0);
    assert!(!repository.path("widgets/crds").exists());
    let note = repository.crdlint(&["notes"]).exits(0).stdout;
    let commands = note.split("```").nth(1).unwrap().trim_start_matches("sh");
    let mut shell = cluster.command_with_helm("helm4", "sh");
    shell.envs([
        ("RELEASE", "widgets"),
        ("NAMESPACE", "default"),
        ("CHART", "./widgets"),
    ]);
    shell.arg("-e").feed(commands).exits(0);
    helm(
        &cluster,
        "helm4",
        "upgrade widgets ./widgets --reuse-values",
    )
    .exits(0);
    assert!(declares(&cluster, "widgets", "As in {{ .Size }}"));
    helm(
        &cluster,
        "helm3",
        "upgrade widgets ./widgets --set crdTemplates.enabled=false",
    )
    .exits(0);
    helm(
        &cluster,
        "helm4",
        "upgrade widgets ./widgets --set crdTemplates.enabled=true",
    )
    .exits(0);
    helm(&cluster, "helm3", "uninstall widgets").exits(0);
    let deleted = cluster.kubectl(&[
        "get",
        "crd",
        "widgets.example.com",
        "--output=jsonpath={.metadata.deletionTimestamp}",
    ]);
    assert_eq!(deleted.exits(0).stdout, "");
}
