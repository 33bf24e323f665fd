//! What `review` and `preflight` predict, against helmfile, and against the writes of Argo CD and Flux, on a real API server.

use super::{
    CRD, KEEP, annotated, application, assert_example, bump, helm_release, helmfile, hurt, large,
    publish, remedy, review, widget, widgets,
};
use crate::common::{BINARY, Cluster, HELMS, Ran, Run, rules};

/// A cluster whose working directory is a repository, and the address of the releases.
fn start() -> (Cluster, String) {
    let cluster = Cluster::start();
    cluster
        .sandbox
        .git(&["init", "--quiet", "--initial-branch=main"]);
    let (old, new) = (widgets(&["size"]), widgets(&["size", "colour"]));
    let url = publish(
        &cluster.sandbox,
        &[
            ("1.0.0-dir", &[("crds/a.yaml", &old)]),
            ("1.0.0-template", &[("templates/a.yaml", &old)]),
            (
                "1.0.0-kept",
                &[("templates/a.yaml", &annotated(&old, KEEP))],
            ),
            ("2.0.0-dir", &[("crds/a.yaml", &new)]),
            ("2.0.0-template", &[("templates/a.yaml", &new)]),
            ("2.0.0-large", &[("templates/a.yaml", &large(&new))]),
            ("2.0.0-narrow", &[("crds/a.yaml", &widgets(&["colour"]))]),
        ],
    );
    (cluster, url)
}

/// What an upgrade has done, in the words of `outcome`.
fn observed(cluster: &Cluster, upgrade: &Ran) -> &'static str {
    let live = cluster.kubectl(&[
        "get",
        "crd",
        CRD,
        "--output=jsonpath={.metadata.deletionTimestamp}{.spec}",
    ]);
    if upgrade.code != 0 {
        "fails"
    } else if !live.stdout.starts_with('{') {
        "deletes"
    } else if live.stdout.contains("colour") {
        "ok"
    } else {
        "stale"
    }
}

fn reset(cluster: &Cluster) {
    cluster
        .kubectl(&["delete", &format!("crd/{CRD}"), "--ignore-not-found"])
        .exits(0);
    cluster.kubectl(&["delete", "secrets", "--all"]).exits(0);
}

fn chart_folder(version: &str) -> String {
    format!("../home/widgets-{version}")
}

#[test]
fn helmfile_does_what_is_predicted_and_the_lines_to_add_mend_it() {
    let (cluster, url) = start();
    let repository = &cluster.sandbox;
    let cases = [
        ("1.0.0-dir", "2.0.0-dir", "stale", Some("crd-not-upgraded")),
        (
            "1.0.0-dir",
            "2.0.0-template",
            "fails",
            Some("crd-not-owned"),
        ),
        ("1.0.0-template", "2.0.0-dir", "deletes", None),
    ];
    for helm in HELMS {
        let sync = || {
            cluster
                .command_with_helm(helm, "helmfile")
                .args(["sync", "--quiet"])
                .run()
        };
        for (old, new, outcome, rule) in cases {
            reset(&cluster);
            repository.write("helmfile.yaml", helmfile(&url, old, ""));
            sync().exits(0);
            bump(
                repository,
                "helmfile.yaml",
                &helmfile(&url, old, ""),
                &helmfile(&url, new, ""),
            );
            let chart = review(repository, &[]).exits(1).chart();
            assert_eq!(
                [
                    chart["outcome"].as_str().unwrap(),
                    observed(&cluster, &sync())
                ],
                [outcome; 2],
                "{helm}: {old} to {new}"
            );
            let Some(rule) = rule else { continue };
            let lines: String = remedy(&chart, rule)
                .lines()
                .map(|line| format!("  {line}\n"))
                .collect();
            repository.write("helmfile.yaml", helmfile(&url, new, &lines));
            assert_eq!(review(repository, &[]).exits(0).chart()["outcome"], "ok");
            let synced = sync();
            assert_eq!(
                observed(&cluster, &synced),
                "ok",
                "{helm} with {lines}{}",
                synced.stderr
            );
        }
    }
}

#[test]
fn a_render_and_an_apply_do_what_is_predicted_for_argo_cd() {
    let (cluster, url) = start();
    for (old, new, skips, is_server_side, outcome) in [
        ("1.0.0-dir", "2.0.0-dir", false, false, "ok"),
        ("1.0.0-template", "2.0.0-dir", true, false, "stale"),
        ("1.0.0-template", "2.0.0-dir", false, false, "ok"),
        ("1.0.0-dir", "2.0.0-template", false, false, "ok"),
        ("1.0.0-template", "2.0.0-large", false, false, "fails"),
        ("1.0.0-template", "2.0.0-large", false, true, "ok"),
    ] {
        let sync = |version: &str| {
            let rendered = cluster
                .command("helm")
                .args([
                    "template",
                    &chart_folder(version),
                    &format!("--include-crds={}", !skips),
                ])
                .run()
                .exits(0);
            let objects = rendered.stdout
                + "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}";
            let flags =
                ["server-side", "force-conflicts"].map(|flag| format!("--{flag}={is_server_side}"));
            cluster
                .command("kubectl")
                .args(["apply", "--filename=-"])
                .args(flags)
                .feed(&format!("---\n{objects}"))
        };
        reset(&cluster);
        sync(old).exits(0);
        let app = |version| {
            application(
                &url,
                version,
                &format!("skipCrds: {skips}"),
                &format!("ServerSideApply={is_server_side}"),
            )
        };
        bump(&cluster.sandbox, "a.yaml", &app(old), &app(new));
        let predicted = review(&cluster.sandbox, &[]).chart();
        assert_eq!(
            [
                predicted["outcome"].as_str().unwrap(),
                observed(&cluster, &sync(new))
            ],
            [outcome; 2],
            "{old} to {new}"
        );
    }

    // There is no Helm release, and the live objects count.
    cluster
        .command("kubectl")
        .args(["apply", "--filename=-"])
        .feed(&widget("live", "size: a"))
        .exits(0);
    cluster
        .sandbox
        .write("mine.yaml", widget("mine", "size: a"));
    let preflight = |version, flags: &[&str]| {
        cluster
            .command(BINARY)
            .args([
                "preflight",
                &chart_folder(version),
                "--deployer=argocd",
                "--format=json",
            ])
            .args(flags)
            .run()
    };
    assert_eq!(
        preflight("2.0.0-template", &[]).exits(0).chart()["outcome"],
        "ok"
    );
    let chart = preflight("2.0.0-narrow", &["--objects=mine.yaml"])
        .exits(1)
        .chart();
    assert_eq!(
        hurt(&chart),
        [
            "live pruned .spec.size -:null",
            "mine pruned .spec.size mine.yaml:6"
        ]
    );
}

#[test]
fn applying_crds_as_the_releases_field_manager_removes_keep_as_is_predicted_for_flux() {
    let (cluster, url) = start();
    for (policy, outcome) in [("Skip", "stale"), ("CreateReplace", "deletes")] {
        reset(&cluster);
        cluster
            .command("helm")
            .args(["install", "widgets", &chart_folder("1.0.0-kept")])
            .run()
            .exits(0);
        let release =
            |version| helm_release(&url, version, &format!("upgrade: {{crds: {policy}}}"));
        bump(
            &cluster.sandbox,
            "a.yaml",
            &release("1.0.0-kept"),
            &release("2.0.0-dir"),
        );
        let predicted = review(&cluster.sandbox, &[]).exits(1).chart();
        let new = chart_folder("2.0.0-dir");
        if policy == "CreateReplace" {
            cluster
                .kubectl(&[
                    "apply",
                    "--server-side",
                    "--force-conflicts",
                    "--field-manager=helm",
                    "--filename",
                    &format!("{new}/crds"),
                ])
                .exits(0);
        }
        let upgrade = cluster
            .command("helm")
            .args(["upgrade", "widgets", &new])
            .run();
        assert_eq!(
            [
                predicted["outcome"].as_str().unwrap(),
                observed(&cluster, &upgrade)
            ],
            [outcome; 2]
        );
    }

    // Flux may store a release in its own namespace, and the cluster's HelmRelease has the policy.
    reset(&cluster);
    cluster
        .command("helm")
        .args(["install", "widgets", &chart_folder("1.0.0-dir")])
        .run()
        .exits(0);
    let mut secret = cluster
        .kubectl(&[
            "get",
            "secret",
            "sh.helm.release.v1.widgets.v1",
            "--output=json",
        ])
        .json();
    secret["metadata"] = serde_json::json!({"name": secret["metadata"]["name"], "labels": secret["metadata"]["labels"], "namespace": "kube-system"});
    cluster.kubectl(&["delete", "secrets", "--all"]).exits(0);
    let create = |object: &str| {
        cluster
            .command("kubectl")
            .args(["create", "--filename=-"])
            .feed(object)
            .exits(0)
    };
    create(&secret.to_string());
    let preflight = || {
        cluster
            .command(BINARY)
            .args([
                "preflight",
                &chart_folder("2.0.0-dir"),
                "--deployer=flux",
                "--release=widgets",
                "--format=json",
            ])
            .run()
    };
    let chart = preflight().exits(1).chart();
    assert_eq!(
        (chart["old_version"].as_str(), rules(&chart["findings"])),
        (Some("1.0.0-dir"), vec!["crd-not-upgraded"])
    );
    let kind = widgets(&[])
        .replace("example.com", "helm.toolkit.fluxcd.io")
        .replace("widgets", "helmreleases")
        .replace("Widget", "HelmRelease");
    create(&kind.replace(
        "            properties:\n",
        "            x-kubernetes-preserve-unknown-fields: true\n",
    ));
    cluster
        .kubectl(&["wait", "--for=condition=Established", "crd", "--all"])
        .exits(0);
    create(
        "{apiVersion: helm.toolkit.fluxcd.io/v1, kind: HelmRelease, metadata: {name: widgets}, spec: {upgrade: {crds: CreateReplace}}}",
    );
    assert_eq!(preflight().exits(0).chart()["outcome"], "ok");
    let audited = cluster
        .command(BINARY)
        .args(["audit", "--format=json"])
        .run()
        .exits(0)
        .chart();
    assert_eq!(audited["crds"][0]["name"], CRD);
}

#[test]
fn the_example_of_preflight_is_current() {
    let cluster = Cluster::start();
    cluster.sandbox.copy("fixtures/example/old", "old");
    cluster.sandbox.copy("fixtures/example/new", "widgets");
    cluster
        .command("helm")
        .args(["install", "widgets", "./old"])
        .run()
        .exits(0);
    cluster
        .command("kubectl")
        .args(["apply", "--filename=-"])
        .feed(&widget("storefront", "replicas: 8"))
        .exits(0);
    let ran = cluster
        .command(BINARY)
        .args(["preflight", "./widgets", "--release", "widgets"])
        .run()
        .exits(1);
    assert_example(
        "docs/preflight.md",
        "crdlint preflight ./widgets --release widgets",
        &ran.stdout,
    );
}

#[test]
fn a_description_that_stays_old_stops_no_deployer_in_preflight() {
    let cluster = Cluster::start();
    cluster.sandbox.copy("fixtures/example/old", "widgets");
    cluster
        .command("helm")
        .args(["install", "widgets", "./widgets"])
        .run()
        .exits(0);
    cluster.sandbox.edit(
        "widgets/crds/widgets.yaml",
        "maximum: 10",
        "maximum: 10\n                  description: How many.",
    );
    for deployer in ["helm", "flux"] {
        let chart = cluster
            .command(BINARY)
            .args([
                "preflight",
                "./widgets",
                "--release=widgets",
                "--format=json",
                "--deployer",
                deployer,
            ])
            .run()
            .exits(0)
            .chart();
        assert_eq!(
            [&chart["impact"], &chart["outcome"]],
            ["cosmetic", "ok"],
            "{deployer}"
        );
    }
}
