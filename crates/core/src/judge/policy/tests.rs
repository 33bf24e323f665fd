//! From a comparison and a configuration to a verdict, with no tool.

use super::notes::Notes;
use super::*;
use crate::judge::comparison::Comparison;
use crate::judge::upgrade::tests::{Edit, Way, comparison};
use crate::model::config::Config;
use crate::report::Level;
use crate::rules::Rule;
use crate::version;

/// Judges a release without notes.
fn verdict(comparison: &Comparison, versions: [&str; 2], timing: Timing, config: &str) -> Verdict {
    let [old, new] = versions.map(|text| ChartVersion {
        version: version::parse(text).unwrap(),
        text: text.into(),
        notes: Notes::default(),
    });
    let release = Release {
        old,
        new,
        file: "Chart.yaml".into(),
        line: 3,
        timing,
        number: Number::Real,
        tagged: Vec::new(),
        milestones: Default::default(),
    };
    judge(
        comparison,
        Some(&release),
        &Config::parse(".crdlint.yaml", config).unwrap(),
    )
}

fn level_of(verdict: &Verdict, rule: Rule) -> Option<Level> {
    let finding = verdict.findings.iter().find(|finding| finding.rule == rule);
    finding.map(|finding| finding.level)
}

#[test]
fn the_policy_asks_for_a_version_and_a_note() {
    for (policy, way, edit, old, version, needs_note) in [
        ("helm", Way::CrdsDir, Edit::Same, "1.4.2", "1.4.2", false),
        (
            "helm",
            Way::CrdsDir,
            Edit::Reworded,
            "1.4.2",
            "1.4.2",
            false,
        ),
        (
            "helm",
            Way::CrdsDir,
            Edit::FieldAdded,
            "1.4.2",
            "2.0.0",
            true,
        ),
        (
            "helm",
            Way::CrdsDir,
            Edit::FieldAdded,
            "0.4.2",
            "0.5.0",
            true,
        ),
        ("helm", Way::Kept, Edit::FieldAdded, "1.4.2", "1.5.0", false),
        (
            "helm",
            Way::Kept,
            Edit::FieldRemoved,
            "1.4.2",
            "2.0.0",
            true,
        ),
        (
            "semver",
            Way::CrdsDir,
            Edit::FieldAdded,
            "1.4.2",
            "1.5.0",
            true,
        ),
        (
            "semver",
            Way::CrdsDir,
            Edit::FieldRemoved,
            "1.4.2",
            "2.0.0",
            true,
        ),
        ("strict", Way::Kept, Edit::Reworded, "1.4.2", "2.0.0", true),
        ("strict", Way::Kept, Edit::Same, "1.4.2", "1.4.2", false),
    ] {
        let config = format!("policy: {policy}");
        let verdict = verdict(
            &comparison(way, way, edit),
            [old, old],
            Timing::Now,
            &config,
        );
        let found = (
            verdict.version.as_ref().unwrap().to_string(),
            verdict.needs_note(),
        );
        assert_eq!(
            found,
            (version.into(), needs_note),
            "{policy}, {way:?}, {edit:?}"
        );
    }
}

#[test]
fn a_configured_level_wins_for_the_changes_that_a_branch_brings() {
    let stale = comparison(Way::CrdsDir, Way::CrdsDir, Edit::FieldAdded);
    let deletes = comparison(Way::Template, Way::Absent, Edit::Same);
    let (none, error) = ("{}", "rules: {major-bump-missing: error}");
    for (row, (comparison, timing, config, level)) in [
        (&stale, Timing::Now, none, Some(Level::Error)),
        (
            &stale,
            Timing::Now,
            "rules: {major-bump-missing: warning}",
            Some(Level::Warning),
        ),
        (
            &stale,
            Timing::Now,
            "rules: {major-bump-missing: 'off'}",
            None,
        ),
        (&stale, Timing::Later, none, Some(Level::Note)),
        (&stale, Timing::Later, error, Some(Level::Error)),
        (&stale, Timing::AlreadyMerged, error, Some(Level::Note)),
        (&deletes, Timing::Later, none, Some(Level::Error)),
    ]
    .into_iter()
    .enumerate()
    {
        let verdict = verdict(comparison, ["1.0.0", "1.0.1"], timing, config);
        assert_eq!(
            level_of(&verdict, Rule::MajorBumpMissing),
            level,
            "row {row}"
        );
    }
}

#[test]
fn an_ignored_change_asks_for_nothing_and_stays_in_the_report() {
    let comparison = comparison(Way::Kept, Way::Kept, Edit::FieldRemoved);
    let config = "ignore: [{rule: field-removed, reason: Nobody set it.}]";
    let verdict = verdict(&comparison, ["1.0.0", "1.0.1"], Timing::Now, config);
    assert!(!verdict.has(Rule::MajorBumpMissing) && !verdict.needs_note());
    assert_eq!(
        verdict.changes[0].ignored.as_deref(),
        Some("Nobody set it.")
    );
    assert_eq!(verdict.used_ignores.len(), 1);
}

#[test]
fn the_order_of_the_profiles_changes_no_verdict() {
    let evaluation = |from, to, edit| comparison(from, to, edit).evaluations.remove(0);
    let breaks = evaluation(Way::Kept, Way::Kept, Edit::FieldRemoved);
    let fails = evaluation(Way::CrdsDir, Way::Template, Edit::Same);
    for evaluations in [vec![breaks.clone(), fails.clone()], vec![fails, breaks]] {
        let comparison = Comparison {
            evaluations,
            ..Comparison::default()
        };
        let verdict = verdict(&comparison, ["1.0.0", "1.0.1"], Timing::Now, "{}");
        assert!(
            verdict
                .changes
                .iter()
                .any(|change| change.rule == Rule::FieldRemoved)
        );
        assert!(verdict.has(Rule::CrdNotOwned) && verdict.has(Rule::MajorBumpMissing));
    }
}
