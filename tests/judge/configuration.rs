//! Each chart is held to its own repository's configuration, and a configured level wins.

use serde_json::Value;

use super::{chart_yaml, pair, run};
use crate::common::{Sandbox, crd, rules};

fn level_of<'a>(chart: &'a Value, rule: &str) -> &'a Value {
    let findings = chart["findings"].as_array().unwrap();
    let finding = findings.iter().find(|finding| finding["rule"] == rule);
    &finding.unwrap_or_else(|| panic!("no {rule} in {chart:#}"))["level"]
}

#[test]
fn the_order_of_the_charts_changes_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lax/.crdlint.yaml",
        "rules: {major-bump-missing: \"off\", upgrade-notes-missing: \"off\"}\n",
    );
    for repository in ["lax", "firm"] {
        let set = |version, field| {
            sandbox.write(
                &format!("{repository}/widgets/Chart.yaml"),
                chart_yaml(version),
            );
            sandbox.write(
                &format!("{repository}/widgets/crds/widgets.yaml"),
                crd("widgets", &[field]),
            );
        };
        set("1.0.0", "size");
        for command in [
            "init --initial-branch=main",
            "add --all",
            "commit --message=Release",
            "tag widgets-1.0.0",
        ] {
            sandbox.git(&Vec::from_iter(
                ["-C", repository].into_iter().chain(command.split(' ')),
            ));
        }
        set("1.0.1", "colour");
    }
    for order in [
        ["lax/widgets", "firm/widgets"],
        ["firm/widgets", "lax/widgets"],
    ] {
        let report = sandbox
            .crdlint(&["check", "--format=json", order[0], order[1]])
            .exits(1)
            .json();
        let charts = report["charts"].as_array().unwrap().iter();
        let fail = charts.map(|chart| rules(&chart["findings"]).contains(&"major-bump-missing"));
        assert_eq!(
            Vec::from_iter(fail),
            order.map(|path| path.starts_with("firm"))
        );
    }
}

#[test]
fn a_configured_level_holds_for_a_crd_that_is_unchanged() {
    let widgets = crd("widgets", &["size"]);
    let sandbox = pair(&[("templates/widgets.yaml", &widgets, &widgets)]);
    let chart = run(&sandbox, "check", &["--format=json"]).exits(0).chart();
    assert_eq!(level_of(&chart, "crd-keep-missing"), "note");
    sandbox.write(".crdlint.yaml", "rules: {crd-keep-missing: error}\n");
    let chart = run(&sandbox, "check", &["--format=json"]).exits(1).chart();
    assert_eq!(level_of(&chart, "crd-keep-missing"), "error");
}

#[test]
fn an_ignored_change_is_in_neither_kind_of_note() {
    let sandbox = pair(&[(
        "crds/widgets.yaml",
        &crd("widgets", &["size", "colour"]),
        &crd("widgets", &["size", "shape"]),
    )]);
    for is_ignored in [false, true] {
        if is_ignored {
            sandbox.write(
                ".crdlint.yaml",
                "ignore:\n- {rule: field-removed, reason: Nobody set it.}\n",
            );
        }
        for format in ["markdown", "artifacthub"] {
            let note = run(&sandbox, "notes", &["--format", format])
                .exits(0)
                .stdout
                .to_lowercase();
            assert!(note.contains("widget"), "{note}");
            let tells_of_break = note.contains("breaking") || note.contains("colour");
            assert_eq!(tells_of_break, !is_ignored, "{note}");
        }
    }
}
