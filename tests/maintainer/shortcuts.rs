//! What makes a large run fast must not change its result. Each test sets a shortcut beside the long way.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::common::{Run, fixtures, tool};

const CHARTS: usize = 24;

/// Charts that are released in different ways, through merges and moves, and that have all changed since.
fn many_changed_charts() -> (Sandbox, Vec<String>) {
    let repository = Sandbox::repository();
    // `c1` is the start of `c10`, and the last charts do not exist at the tags of the first.
    let paths: Vec<String> = (0..CHARTS)
        .map(|number| format!("charts/c{number}"))
        .collect();
    for (number, path) in paths.iter().enumerate() {
        let version = format!("1.{}.0", number % 3);
        repository.add_chart(path, &version);
        repository.tag(&format!("c{number}-{version}"));
    }
    for round in 1..=3 {
        repository.git(&["switch", "--quiet", "--create", &format!("round{round}")]);
        for (number, path) in paths.iter().enumerate() {
            if number % 4 >= round {
                repository.write(&format!("{path}/values.yaml"), format!("round: {round}"));
            }
        }
        repository.commit("Tune");
        repository.git(&["switch", "--quiet", "main"]);
        repository.commit("Nothing");
        repository.git(&["merge", "--quiet", "--no-edit", &format!("round{round}")]);
    }
    repository.git(&["mv", "charts/c1/values.yaml", "charts/c4/values.yaml"]);
    repository.commit("Move");
    for setting in [
        "log.showRoot=false",
        "diff.renames=copies",
        "log.diffMerges=combined",
    ] {
        let (key, value) = setting.split_once('=').unwrap();
        repository.git(&["config", key, value]);
    }
    repository.git(&["switch", "--quiet", "--create", "topic"]);
    for (number, path) in paths.iter().enumerate() {
        repository.add_chart(path, &format!("1.{}.0", number % 3 + number % 2));
        repository.write(
            &format!("{path}/crds/widgets.yaml"),
            crd("widgets", &["colour"]),
        );
    }
    repository.commit("Change every chart");
    (repository, paths)
}

#[test]
fn charts_that_share_one_log_get_the_reports_that_they_get_alone() {
    let (repository, paths) = many_changed_charts();
    let trace = repository.path("../tmp/trace");
    let mut all = repository.command(crate::common::BINARY);
    all.args(["check", "--format=json"]).args(&paths);
    let together = all.env("GIT_TRACE", &trace).run().exits(1).json();
    for path in &paths {
        let mut charts = together["charts"].as_array().unwrap().iter();
        let chart = charts.find(|chart| chart["path"] == **path).unwrap();
        let alone = repository.crdlint(&["check", "--format=json", path]);
        assert_eq!(*chart, alone.chart());
    }
    assert!(together.to_string().contains("0 of the last 3 changes"));
    let logs = repository.read("../tmp/trace").matches("git log").count();
    assert!((1..CHARTS).contains(&logs), "{logs} runs of git log");
}

/// A Helm that adds a line to `../home/helm.log` for each run.
fn counting_helm(repository: &Sandbox) -> std::path::PathBuf {
    let helm = repository.path("../home/helm");
    let counting = format!(
        "#!/bin/sh\necho run >> \"$0.log\"\nexec '{}' \"$@\"\n",
        tool("helm4").display()
    );
    repository.write("../home/helm", counting);
    std::fs::set_permissions(&helm, std::fs::Permissions::from_mode(0o755)).unwrap();
    helm
}

#[test]
fn history_renders_each_release_once_and_finds_what_check_finds() {
    let repository = Sandbox::repository();
    let releases = [
        ("1.0.0", ["a", "b"]),
        ("1.1.0", ["a", "c"]),
        ("1.2.0", ["c", "d"]),
    ];
    repository.add_chart(CHART, "0.1.0");
    for (version, fields) in releases {
        repository.write(
            &format!("{CHART}/templates/gadgets.yaml"),
            crd("gadgets", &fields),
        );
        let gated = format!(
            "{{{{ if .Values.gizmos }}}}\n{}{{{{ end }}}}",
            crd("gizmos", &fields)
        );
        repository.write(&format!("{CHART}/templates/gizmos.yaml"), gated);
        repository.release(version);
    }
    let helm = counting_helm(&repository);
    let mut history = repository.command(crate::common::BINARY);
    history
        .args(["history", "--format=json"])
        .env("HELM_BIN", &helm);
    let history = history.run().exits(1).json();
    // Once with the given values, and once with `gizmos=true`.
    assert_eq!(
        repository.read("../home/helm.log").lines().count(),
        2 * releases.len()
    );
    for chart in &history["charts"].as_array().unwrap()[1..] {
        let at = |side: &str| format!("git:widgets-{}:{CHART}", chart[side].as_str().unwrap());
        let checked = repository.check(&[&at("new_version"), "--against", &at("old_version")], 1);
        assert_eq!(rules(&chart["changes"]).len(), 4);
        assert_eq!(chart["changes"], checked["changes"]);
        assert_eq!(chart["crds"], checked["crds"]);
    }
}

#[test]
fn crds_that_wait_packed_get_the_report_of_those_that_do_not() {
    let sandbox = Sandbox::new();
    let cases = fixtures("schema");
    for (side, version) in [("old", "1.0.0"), ("new", "1.0.1")] {
        sandbox.add_chart(&format!("{side}/widgets"), version);
        for (number, case) in cases.iter().enumerate().step_by(4) {
            let text = std::fs::read_to_string(case.join(format!("{side}.yaml"))).unwrap();
            let text = text.replace("example.com", &format!("g{number}.example.com"));
            sandbox.write(&format!("{side}/widgets/crds/{number}.yaml"), text);
        }
    }
    // These files are read first. With a long comment, they use up the room for whole CRDs.
    let report_with_comments_of = |bytes: usize| {
        for plural in ["aas", "bbs", "ccs", "dds"] {
            let text = format!("{}#{}\n", crd(plural, &["size"]), "x".repeat(bytes));
            for side in ["old", "new"] {
                sandbox.write(&format!("{side}/widgets/crds/-{plural}.yaml"), &text);
            }
        }
        sandbox.check(&["new/widgets", "--against=old/widgets"], 1)
    };
    let whole = report_with_comments_of(1);
    assert!(rules(&whole["changes"]).len() > cases.len() / 8);
    assert_eq!(report_with_comments_of(4 << 20), whole);
}

#[test]
fn a_switch_that_can_only_drop_crds_is_not_tried_and_nothing_is_missed() {
    let report_and_renders = |other_side: &str| {
        let sandbox = Sandbox::new();
        for (side, version, field) in [("old", "1.0.0", "a"), ("new", "1.0.1", "b")] {
            sandbox.add_chart(&format!("{side}/widgets"), version);
            sandbox.write(
                &format!("{side}/widgets/values.yaml"),
                "{install: true, a: true, b: false, remote: true}",
            );
            for (plural, condition) in [
                ("gadgets", "or .Values.a (not .Values.b)"),
                ("gizmos", "and .Values.install (not .Values.remote)"),
            ] {
                let text = format!(
                    "{{{{ if {condition} }}}}\n{}{other_side}{{{{ end }}}}\n",
                    crd(plural, &[field])
                );
                sandbox.write(&format!("{side}/widgets/templates/{plural}.yaml"), text);
            }
        }
        let mut check = sandbox.command(crate::common::BINARY);
        check.args([
            "check",
            "new/widgets",
            "--against=old/widgets",
            "--format=json",
        ]);
        let report = check
            .env("HELM_BIN", counting_helm(&sandbox))
            .run()
            .exits(1)
            .chart();
        (report, sandbox.read("../home/helm.log").lines().count())
    };
    let (short, few) = report_and_renders("");
    // With an `else`, turning a switch off might yield something.
    let (long, many) = report_and_renders("{{ else }}");
    assert_eq!((few, many), (6, 10));
    assert_eq!(rules(&short["changes"]).len(), 4);
    assert_eq!(short, long);
}
