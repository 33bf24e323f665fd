//! The fixtures against their labels and the catalogue of rules.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use super::CASES;
use crate::common::{Sandbox, assert_current, project};

#[test]
fn every_impact_is_the_labelled_one() {
    let wrong = CASES.iter().filter(|case| {
        ![&case.expect["impact"], &case.expect["also"]].contains(&&case.report["impact"])
    });
    let wrong: Vec<_> = wrong
        .map(|case| format!("{} is {}", case.name, case.report["impact"]))
        .collect();
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn a_change_is_at_the_labelled_field() {
    let mut wrong = Vec::new();
    for case in CASES.iter() {
        let Some(wanted) = case.expect["path"].as_str() else {
            continue;
        };

        let paths: Vec<_> = case
            .changes()
            .iter()
            .filter_map(|change| change["path"].as_str())
            .collect();
        if !paths.contains(&wanted) {
            wrong.push(format!("{}: {paths:?} for {wanted}", case.name));
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn a_case_that_an_object_can_show_has_a_witness() {
    for case in CASES.iter().filter(|case| {
        case.expect["effect"] != "update-refused" && case.report["impact"] != case.expect["also"]
    }) {
        let shown = case
            .changes()
            .iter()
            .any(|change| change["witness"].is_object());
        assert_eq!(
            shown,
            case.folder.join("object.yaml").exists(),
            "{}",
            case.name
        );
    }
}

/// Equal files would share one parsed CRD and never be compared, so the copy is laid out differently.
#[test]
#[ignore = "slow"]
fn a_crd_compared_with_a_reformatted_copy_has_no_changes() {
    let sandbox = Sandbox::new();
    for case in CASES.iter() {
        let text = fs::read_to_string(case.folder.join("new.yaml")).unwrap();
        let indented: String = text
            .lines()
            .map(|line| match line {
                "---" => "---\n".to_owned(),
                _ => format!("  {line}\n"),
            })
            .collect();
        assert_ne!(text, indented);
        sandbox.write("original.yaml", text);
        sandbox.write("copy.yaml", indented);
        let report = sandbox
            .crdlint(&["diff", "original.yaml", "copy.yaml", "--format", "json"])
            .exits(0)
            .chart();
        assert_eq!(report["crds"][0]["status"], "unchanged", "{}", case.name);
        assert_eq!(report["changes"], serde_json::json!([]), "{}", case.name);
    }
}

#[test]
fn every_rule_for_changes_fires() {
    let fired: BTreeSet<_> = CASES
        .iter()
        .flat_map(|case| case.changes())
        .map(|it| it["rule"].as_str().unwrap())
        .collect();
    let files = fs::read_dir(project("rules"))
        .unwrap()
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let rules = files.map(|text| serde_yaml::from_str::<serde_json::Value>(&text).unwrap());
    let silent = rules
        .filter(|rule| rule["impact"].is_string() && !fired.contains(rule["id"].as_str().unwrap()));
    // No server accepts a CRD that this one is for, so it has a test in `reports` in place of a fixture.
    assert_eq!(
        silent.map(|rule| rule["id"].clone()).collect::<Vec<_>>(),
        ["unexplained-change"]
    );
}

#[test]
fn the_list_of_all_changes_is_current() {
    let mut list = String::new();
    for case in CASES.iter() {
        writeln!(list, "{}", case.name).unwrap();
        for change in case.changes() {
            let [impact, rule, version, path, message] =
                ["impact", "rule", "version", "path", "message"]
                    .map(|key| change[key].as_str().unwrap_or("-"));
            let undecided = if change["undecided"] == true {
                " (undecided)"
            } else {
                ""
            };
            writeln!(
                list,
                "  {impact}{undecided} {rule} {version} {path} line {}: {message}",
                change["line"]
            )
            .unwrap();
            if let [Some(effect), Some(summary)] =
                ["effect", "summary"].map(|key| change["witness"][key].as_str())
            {
                writeln!(list, "    {effect}: {summary}").unwrap();
            }
        }
    }
    assert_current("fixtures/schema/changes.txt", &list);
}
