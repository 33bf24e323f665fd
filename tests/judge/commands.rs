//! The exit code, the report and the files on disk agree.

use serde_json::json;

use super::{chart_yaml, pair, run};
use crate::common::{Sandbox, crd, rules};

fn breaking_pair() -> Sandbox {
    pair(&[(
        "crds/widgets.yaml",
        &crd("widgets", &["size"]),
        &crd("widgets", &["colour"]),
    )])
}

#[test]
fn a_quantity_that_is_spelled_another_way_is_the_same() {
    let database = |size: &str| {
        format!(
            "apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: database}}
spec:
  volumeClaimTemplates:
  - metadata: {{name: data}}
    spec: {{resources: {{requests: {{storage: \"{size}\"}}}}}}
"
        )
    };
    for (size, outcome) in [("1073741824", "ok"), ("1024Mi", "ok"), ("1G", "fails")] {
        let sandbox = pair(&[("templates/database.yaml", &database("1Gi"), &database(size))]);
        let chart = run(&sandbox, "check", &["--format=json"]).chart();
        assert_eq!(
            chart["plain_upgrade"],
            json!({"helm3": outcome, "helm4": outcome}),
            "{size}"
        );
    }
}

#[test]
fn a_deleted_chart_is_reported_though_another_has_its_folder_name() {
    let repository = Sandbox::repository();
    for (folder, plural) in [("a", "widgets"), ("b", "gadgets")] {
        repository.write(
            &format!("{folder}/chart/Chart.yaml"),
            chart_yaml("1.0.0").replace("widgets", plural),
        );
        repository.write(
            &format!("{folder}/chart/crds/{plural}.yaml"),
            crd(plural, &["size"]),
        );
    }
    repository.commit("Add two charts");
    repository.git(&["checkout", "--quiet", "-b", "topic"]);
    repository.git(&["rm", "--quiet", "-r", "b"]);
    repository.commit("Remove one");
    let report = repository
        .crdlint(&["check", "--against=main", "--format=json"])
        .json();
    let charts = report["charts"].as_array().unwrap();
    let removed = charts
        .iter()
        .filter(|chart| rules(&chart["findings"]).contains(&"chart-removed"));
    assert_eq!(
        Vec::from_iter(removed.map(|chart| &chart["path"])),
        ["b/chart"],
        "{report:#}"
    );
}

#[test]
fn the_report_of_a_diff_holds_its_verdict() {
    let sandbox = breaking_pair();
    let diff = |flags: &[&str]| {
        sandbox.crdlint(
            &[
                &["diff", "old/crds/widgets.yaml", "new/crds/widgets.yaml"],
                flags,
            ]
            .concat(),
        )
    };
    assert!(
        !diff(&["--format=junit"])
            .exits(0)
            .stdout
            .contains("<failure")
    );
    diff(&["--fail-on=breaking", "--format=junit"])
        .exits(1)
        .says("<failure");
    let chart = diff(&["--fail-on=breaking", "--format=json"])
        .exits(1)
        .chart();
    assert_eq!(rules(&chart["findings"]), ["impact-too-high"]);
}

#[test]
fn fix_refuses_a_format_before_it_edits() {
    let sandbox = breaking_pair();
    run(&sandbox, "fix", &["--format=artifacthub"]).exits(2);
    assert_eq!(sandbox.read("new/Chart.yaml"), chart_yaml("1.0.1"));
    assert!(!sandbox.path("new/UPGRADE.md").exists());
    run(&sandbox, "fix", &[]).exits(0);
    assert_eq!(sandbox.read("new/Chart.yaml"), chart_yaml("2.0.0"));
}

#[test]
fn a_mistyped_kubernetes_version_is_an_error_where_nothing_is_rendered() {
    let sandbox = breaking_pair();
    run(&sandbox, "check", &["--kube-version=1,30"])
        .exits(2)
        .says("1,30");
    sandbox
        .crdlint(&["diff", "old/crds", "new/crds", "--kube-version=banana"])
        .exits(2)
        .says("banana");
}

#[test]
fn a_command_lists_only_the_flags_that_it_uses_and_accepts_the_rest() {
    let sandbox = Sandbox::new();
    let lists = |command, flag| {
        sandbox
            .crdlint(&[command, "--help"])
            .exits(0)
            .stdout
            .contains(flag)
    };
    assert!(lists("check", "--kube-version") && !lists("explain", "--kube-version"));
    sandbox
        .crdlint(&["explain", "field-removed", "--kube-version=1.30"])
        .exits(0);
}
