//! One release with many hazards at once, taken up and back on a real API server.

use crate::common::{Cluster, Run, rules};

const OLD: &str = r#"from-hook 80
guarded {"a":"old"}
immutable {"a":"old"}
job A B
kept {"a":"old"}
peers 80
plain {"a":"old"}
to-hook {"a":"old"}
web 80"#;

const NEW: &str = r#"added {"a":"new"}
from-hook 8080 90
guarded {"a":"old"}
immutable {"a":"new"}
job A
kept {"a":"old"}
peers 80
plain {"a":"new","b":"new"}
to-hook {"b":"new"}
web 8080"#;

const CONTENT: &str = r#"--output=jsonpath={range .items[*]}{.metadata.name} {.data}{.spec.ports[*].port}{.spec.template.spec.containers[0].env[*].name}{"\n"}{end}"#;

/// A cluster that holds the old chart, with the scripts `up.sh`, `back.sh` and `steps.sh` beside the charts.
fn installed(helm: &str) -> Cluster {
    let cluster = Cluster::start();
    let sandbox = &cluster.sandbox;
    sandbox.copy("fixtures/round-trip", ".");
    for (file, flags) in [
        ("up.sh", &[][..]),
        ("back.sh", &["--rollback"]),
        ("steps.sh", &["--no-helm"]),
    ] {
        sandbox.write(
            file,
            sandbox
                .crdlint(&[&["plan", "new", "--against", "old"], flags].concat())
                .exits(0)
                .stdout,
        );
    }
    run(
        &cluster,
        helm,
        "helm install demo old --namespace=demo --create-namespace --set=keep=false",
    );
    cluster
}

fn run(cluster: &Cluster, helm: &str, command: &str) -> String {
    let mut sh = cluster.command_with_helm(helm, "sh");
    sh.args(["-ec", command])
        .env("RELEASE", "demo")
        .env("NAMESPACE", "demo")
        .run()
        .exits(0)
        .stdout
}

fn content(cluster: &Cluster) -> String {
    let listed = cluster
        .kubectl(&[
            "get",
            "configmaps,services,jobs",
            "--namespace=demo",
            CONTENT,
        ])
        .exits(0)
        .stdout;
    let mut lines: Vec<&str> = listed.lines().collect();
    lines.sort();
    lines.join("\n")
}

fn there_and_back(installer: &str, helm: &str) {
    let cluster = installed(installer);
    let crds = || {
        cluster
            .kubectl(&["get", "crds", "--output=jsonpath={.items[*].metadata.uid}"])
            .exits(0)
            .stdout
    };
    let before = crds();
    run(&cluster, helm, "CHART=new sh up.sh");
    let saved = run(&cluster, helm, "cat crd-backup.*/resources.yaml");
    assert!(
        saved.contains(r#""name": "from-hook""#) && saved.contains(r#""name": "immutable""#),
        "{saved}"
    );
    assert!(!run(&cluster, helm, "CHART=new sh up.sh").contains("Delete "));
    assert_eq!(content(&cluster), NEW);
    run(&cluster, helm, "CHART=old sh back.sh");
    assert_eq!((content(&cluster).as_str(), crds()), (OLD, before));
}

#[test]
#[ignore = "slow"]
fn with_helm_3() {
    there_and_back("helm3", "helm3");
}

#[test]
#[ignore = "slow"]
fn with_helm_4() {
    there_and_back("helm4", "helm4");
}

#[test]
fn with_helm_4_on_a_release_of_helm_3() {
    there_and_back("helm3", "helm4");
}

#[test]
fn with_a_controller_that_runs_helm() {
    let cluster = installed("helm3");
    run(
        &cluster,
        "helm3",
        "export CHART=new; sh steps.sh; helm upgrade demo new --namespace=demo; STEP=after sh steps.sh",
    );
    assert_eq!(content(&cluster), NEW);
    cluster
        .kubectl(&["get", "crd", "widgets.round-trip.example.com"])
        .exits(0);

    let sandbox = &cluster.sandbox;
    sandbox
        .command("shellcheck")
        .args(["up.sh", "back.sh", "steps.sh"])
        .run()
        .exits(0);
    let chart = sandbox
        .crdlint(&["check", "new", "--against", "old", "--format=json"])
        .chart();
    assert!(rules(&chart["findings"]).contains(&"crd-keep-conditional"));
    sandbox
        .crdlint(&["notes", "new", "--against", "old"])
        .says("values decide whether widgets");
}

#[test]
fn back_from_an_upgrade_that_failed_half_way() {
    let cluster = installed("helm3");
    // Without the hooks the upgrade gets past the check of ownership, and fails on the immutable fields.
    run(
        &cluster,
        "helm3",
        "rm new/templates/from-hook.yaml new/templates/to-hook.yaml; ! helm upgrade demo new --namespace=demo",
    );
    assert!(content(&cluster).contains(r#"plain {"a":"new""#));
    run(&cluster, "helm3", "CHART=old sh back.sh");
    assert_eq!(content(&cluster), OLD);
}

#[test]
fn what_another_release_owns_is_never_recreated() {
    let cluster = installed("helm3");
    let take = "kubectl annotate configmap immutable --namespace=demo --overwrite meta.helm.sh/release-name=other";
    let said = run(&cluster, "helm3", &format!("{take}; CHART=new sh steps.sh"));
    assert!(
        said.contains("delete Job.v1.batch/job") && !said.contains("delete ConfigMap"),
        "{said}"
    );
}
