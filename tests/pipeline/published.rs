//! Published charts, from a chart repository and a registry on loopback.

use serde_json::Value;

use super::example;
use crate::common::http::{self, Registry};
use crate::common::{BINARY, HELMS, Run, Sandbox, rules};

/// The example, with the old chart packaged in `site/` as 1.4.1, 1.4.2 and a pre-release.
fn packaged() -> Sandbox {
    let sandbox = example();
    for version in ["1.4.1", "1.4.2", "1.4.3-rc.1"] {
        sandbox
            .command("helm")
            .args(["package", "old", "--destination=site", "--version", version])
            .run()
            .exits(0);
    }
    sandbox
}

fn chart_repository(sandbox: &Sandbox) -> String {
    let url = http::serve_folder(sandbox.path("site"));
    sandbox
        .command("helm")
        .args(["repo", "index", "site", "--url", &url])
        .run()
        .exits(0);
    url
}

#[track_caller]
fn base_version(sandbox: &Sandbox, helm: &str, against: &str) -> Value {
    let mut command = sandbox.command(BINARY);
    let chart = command
        .args(["new", "--crds-only", "--format=json", "--against", against])
        .env("HELM_BIN", helm)
        .run();
    let chart = chart.exits(1).chart();
    assert!(
        rules(&chart["findings"]).contains(&"major-bump-missing"),
        "{against}: {chart:#}"
    );
    assert_eq!(
        std::fs::read_dir(sandbox.path("../tmp")).unwrap().count(),
        0
    );
    chart["old_version"].clone()
}

#[test]
fn a_chart_repository_gives_the_named_release_or_else_the_last() {
    let sandbox = packaged();
    let url = chart_repository(&sandbox);
    for helm in HELMS {
        sandbox
            .command(helm)
            .args(["repo", "add", "shop", &url])
            .run()
            .exits(0);
        for pinned in ["shop/widgets@1.4.1", &format!("{url}/widgets-1.4.1.tgz")] {
            assert_eq!(base_version(&sandbox, helm, pinned), "1.4.1");
        }
        for place in ["shop/widgets", "shop", &url] {
            assert_eq!(base_version(&sandbox, helm, place), "1.4.2");
        }
    }
    sandbox
        .crdlint(&["diff", "shop/widgets@1.4.1", "shop/widgets@1.4.2"])
        .exits(0)
        .says("unchanged");
    sandbox
        .crdlint(&["new", "--against", "shop/widgets@9.9.9"])
        .exits(2)
        .says("9.9.9");
    sandbox.crdlint(&["fix", "new", "--against", &url]).exits(0);
    sandbox.crdlint(&["new", "--against", &url]).exits(0);
}

#[test]
fn a_registry_gives_the_named_release_or_else_the_last() {
    let sandbox = packaged();
    let archives = [
        "site/widgets-1.4.1.tgz",
        "site/widgets-1.4.2.tgz",
        "site/widgets-1.4.3-rc.1.tgz",
    ];
    let Registry { url, .. } = &Registry::start(&sandbox, &archives);
    for helm in HELMS {
        assert_eq!(
            base_version(&sandbox, helm, &format!("{url}/widgets:1.4.1")),
            "1.4.1"
        );
        assert_eq!(
            base_version(&sandbox, helm, &format!("{url}/widgets")),
            "1.4.2"
        );
        assert_eq!(base_version(&sandbox, helm, url), "1.4.2");
    }
    sandbox
        .crdlint(&["new", "--against", &format!("{url}/widgets:9.9.9")])
        .exits(2)
        .says("not found");
    sandbox.crdlint(&["fix", "new", "--against", url]).exits(0);
    sandbox.crdlint(&["new", "--against", url]).exits(0);
}

#[test]
fn credentials_in_an_address_are_never_shown() {
    let sandbox = packaged();
    let url = chart_repository(&sandbox).replace("://", "://me:hunter2@");
    for (against, code) in [
        ("/widgets-1.4.2.tgz?token=hunter2", 1),
        ("/absent.tgz?token=hunter2", 2),
        ("", 1),
        ("/absent", 2),
    ] {
        let ran = sandbox
            .crdlint(&[
                "new",
                "--format=json",
                "--against",
                &format!("{url}{against}"),
            ])
            .exits(code);
        assert!(
            !ran.stdout.contains("hunter2") && !ran.stderr.contains("hunter2"),
            "{ran:?}"
        );
    }
}

#[test]
fn an_umbrella_chart_sees_what_a_dependency_bump_brings() {
    let sandbox = packaged();
    sandbox
        .command("helm")
        .args(["package", "new", "--destination=site"])
        .run()
        .exits(0);
    let registry = Registry::start(
        &sandbox,
        &["site/widgets-1.4.2.tgz", "site/widgets-1.5.0.tgz"],
    );
    for repository in [&chart_repository(&sandbox), &registry.url] {
        for (side, version, wanted) in [("before", "3.0.0", "~1.4.0"), ("after", "3.0.1", "1.5.0")]
        {
            let dependency =
                format!("{{name: widgets, version: '{wanted}', repository: '{repository}'}}");
            let chart = format!(
                "apiVersion: v2\nname: suite\nversion: {version}\ndependencies: [{dependency}]\n"
            );
            sandbox.write(&format!("{side}/Chart.yaml"), chart);
        }
        sandbox
            .crdlint(&["after", "--against=before"])
            .exits(0)
            .says("widgets");
        let fetched = sandbox.crdlint(&[
            "after",
            "--against=before",
            "--fetch-dependencies",
            "--format=json",
        ]);
        let chart = fetched.exits(1).chart();
        assert_eq!(
            (&chart["impact"], &chart["crds"][0]["subchart"]),
            (&"breaking".into(), &"widgets".into())
        );
        sandbox
            .crdlint(&[
                "diff",
                "before",
                "after",
                "--fetch-dependencies",
                "--fail-on=breaking",
            ])
            .exits(1);
        assert!(!sandbox.path("after/charts").exists());
    }
}
