use super::*;
use crate::common::{HELMS, rules};

#[test]
fn live_crds_are_compared_with_both_charts() {
    let cluster = Cluster::start();
    for helm in HELMS {
        behind_and_ahead(&cluster, helm);
    }
    in_a_subchart(&cluster);
    owned_by_another_release(&cluster);
}

fn behind_and_ahead(cluster: &Cluster, helm: &str) {
    let (release, name) = (helm, format!("crd/widgets.{helm}.example.com"));
    install(
        cluster,
        helm,
        release,
        &[("crds/a.yaml", &crd(release, "p"))],
    );
    let second = chart(
        cluster,
        release,
        "1.1.0",
        &[("crds/a.yaml", &crd(release, "pq"))],
    );
    cluster
        .command(helm)
        .args(["upgrade", release, &second])
        .run()
        .exits(0);
    let third = chart(
        cluster,
        release,
        "1.2.0",
        &[("crds/a.yaml", &crd(release, "pqr"))],
    );
    let run = |format| {
        command(cluster, release, &third)
            .env("HELM_BIN", helm)
            .args(["--format", format])
            .run()
    };

    let behind = run("json")
        .exits(1)
        .says("behind the installed chart (1.1.0) at v1 .spec.q")
        .chart();
    assert_eq!(
        behind["plain_upgrade"],
        json!({"helm3": "stale", "helm4": "stale"})
    );
    run("script").says("#   Apply widgets");

    // What other tools add to a CRD is no difference.
    apply(cluster, &[crd(release, "pqr")]);
    cluster.kubectl(&["label", &name, "team=a"]).exits(0);
    cluster
        .kubectl(&["annotate", &name, "argocd.argoproj.io/tracking-id=a"])
        .exits(0);
    let current = run("json").exits(0).chart();
    assert_eq!(
        (&current["impact"], rules(&current["findings"])),
        (&json!("none"), vec![])
    );
    assert!(!run("script").exits(0).stdout.contains("#   Apply "));

    apply(cluster, &[crd(release, "pqrs")]);
    run("json")
        .exits(1)
        .says("crd-ahead")
        .says("would take away v1 .spec.s");
    run("script").says("this one changes nothing");
}

fn in_a_subchart(cluster: &Cluster) {
    let about = json!({"apiVersion": "v2", "name": "crds", "version": "1.0.0"});
    let [old, new] = ["pq", "pqr"].map(|fields| crd("sub", fields));
    install(
        cluster,
        "helm4",
        "sub",
        &[
            ("charts/crds/Chart.yaml", &about),
            ("charts/crds/crds/a.yaml", &old),
        ],
    );
    apply(cluster, &[crd("sub", "p")]);
    let files = [
        ("charts/crds/Chart.yaml", &about),
        ("charts/crds/crds/a.yaml", &new),
    ];
    assert!(
        !preflight(cluster, "sub", &files)
            .exits(1)
            .says("--against")
            .stdout
            .contains("crd-behind")
    );
    command(cluster, "sub", "sub-2.0.0")
        .arg("--against=sub-1.0.0")
        .run()
        .exits(1)
        .says("crd-behind");
    command(cluster, "sub", "sub-2.0.0")
        .arg("--against=sub-2.0.0")
        .run()
        .exits(2)
        .says("runs version 1.0.0");
}

fn owned_by_another_release(cluster: &Cluster) {
    install(
        cluster,
        "helm4",
        "owner",
        &[("templates/a.yaml", &crd("owner", "p"))],
    );
    install(cluster, "helm4", "guest", &[]);
    let new = crd("owner", "pq");
    let templated = preflight(cluster, "guest", &[("templates/a.yaml", &new)])
        .exits(1)
        .says("release default/owner");
    assert_eq!(templated.chart()["plain_upgrade"]["helm4"], "fails");
    cluster
        .command("helm4")
        .args(["upgrade", "guest", "guest-2.0.0"])
        .run()
        .exits(1)
        .says("ownership");
    preflight(cluster, "guest", &[("crds/a.yaml", &new)])
        .exits(1)
        .says("crd-owned-elsewhere");
    command(cluster, "guest", "guest-2.0.0")
        .arg("--format=script")
        .run()
        .says("this one changes nothing");
}
