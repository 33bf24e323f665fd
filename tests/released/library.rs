//! The public items of the library. Most of this is checked by compiling.

use std::path::PathBuf;

use crdlint::{
    Bump, BumpVerdict, Change, ChartReport, CrdEntry, Delivery, Effect, Error, Finding, HurtObject,
    Impact, Level, Mark, NotesVerdict, Options, Outcome, PlainUpgrade, Report, Rule, Status,
    Witness,
};
use serde_json::{Value, json};

use super::released;
use crate::common::project;

/// Compiles only while a type has each of these fields, with this type.
macro_rules! fields {
    ($($owner:ty { $($field:ident: $kind:ty),* })*) => {
        $(const _: fn(&$owner) = |value| { $(let _: &$kind = &value.$field;)* };)*
    };
}

type Text = Option<String>;

fields! {
    Options {
        charts: Vec<String>, against: Text, target_branch: Text, policy: Text, config: Option<PathBuf>,
        values: Vec<PathBuf>, set: Vec<String>, kube_version: Text, old_version: Text, new_version: Text,
        crds_only: bool, fetch_dependencies: bool, follow_outside_links: bool, render_timeout: Option<u64>
    }
    Report { schema_version: u32, charts: Vec<ChartReport> }
    ChartReport {
        name: Text, path: Text, against: Text, old_version: Text, new_version: Text, bump: Option<BumpVerdict>,
        impact: Impact, plain_upgrade: Option<PlainUpgrade>, notes: Option<NotesVerdict>, crds: Vec<CrdEntry>,
        changes: Vec<Change>, findings: Vec<Finding>, remarks: Vec<String>, suggested_note: Text,
        objects: Option<Vec<HurtObject>>, error: Text
    }
    BumpVerdict { actual: Bump, required: Bump, suggested_version: Text }
    NotesVerdict { required: bool, found: bool, file: Text }
    PlainUpgrade { helm3: Outcome, helm4: Outcome }
    CrdEntry {
        name: String, status: Status, impact: Impact, enabled: bool, old_delivery: Option<Delivery>,
        new_delivery: Option<Delivery>, subchart: Text, kept: bool, gates: Vec<String>
    }
    Change {
        rule: Rule, impact: Impact, crd: String, version: Text, path: Text, old: Value, new: Value, message: String,
        file: String, line: Option<u32>, witness: Option<Witness>, undecided: bool, hint: Text, marks: Vec<Mark>,
        ignored: Text
    }
    Witness { effect: Effect, object: Value, updated: Option<Value>, summary: String }
    Finding { rule: Rule, level: Level, message: String, help: String, file: Text, line: Option<u32>, subject: Text }
    HurtObject {
        crd: String, namespace: Text, name: String, effect: Effect, path: Text, ratcheted: bool, value: Option<Value>
    }
}

const _: fn(&Error) -> (&String, Option<u32>) = |error| match error {
    Error::Input {
        file,
        line,
        cause: _,
        ..
    } => (file, *line),
    Error::MissingTool { tool, cause: _, .. } | Error::Tool { tool, cause: _, .. } => (tool, None),
    Error::Usage(message) => (message, None),
    _ => unreachable!(),
};

/// Asserts the word of each variant, and that its number is its place in the list.
macro_rules! variants {
    ($($kind:ident { $($variant:ident $word:literal),* })*) => {$(
        for (place, (variant, word)) in [$(($kind::$variant, $word)),*].into_iter().enumerate() {
            assert_eq!((variant as usize, variant.to_string()), (place, word.to_owned()));
            assert_eq!(serde_json::from_value::<$kind>(json!(word)).unwrap(), variant);
        }
    )*};
}

#[test]
fn variants_keep_their_words_and_their_order() {
    variants! {
        Bump { None "none", Patch "patch", Minor "minor", Major "major" }
        Impact { None "none", Cosmetic "cosmetic", Compatible "compatible", Risky "risky", Breaking "breaking" }
        Level { Note "note", Warning "warning", Error "error" }
        Outcome { Ok "ok", Orphaned "orphaned", Stale "stale", Fails "fails", Deletes "deletes" }
        Status { Added "added", Removed "removed", Changed "changed", Unchanged "unchanged" }
        Delivery { CrdsDir "crds-dir", Template "template", Hook "hook", Other "other" }
        Effect {
            Rejected "rejected", Pruned "pruned", Other "other", NotServed "not-served", Defaulted "defaulted",
            Deleted "deleted"
        }
        Mark { Status "status", Alpha "alpha" }
    }
}

#[test]
fn a_rule_keeps_its_id_its_name_and_its_number() {
    for line in released("rules.txt").lines() {
        let (number, id) = line.split_once(' ').unwrap();
        let rule: Rule = serde_json::from_value(json!(id)).unwrap();
        assert_eq!((rule.id(), rule as usize), (id, number.parse().unwrap()));
        assert_eq!(format!("{rule:?}").to_lowercase(), id.replace('-', ""));
    }
}

#[test]
fn check_gives_a_report_or_an_error() {
    let side = |side: &str| project("fixtures/example").join(side).display().to_string();
    let mut options = Options::default();
    options.charts.push(side("new"));
    options.against = Some(side("old"));
    let report: Report = crdlint::check(&options).unwrap();
    assert!(!report.passed() && !report.charts[0].passed() && ChartReport::default().passed());
    assert_eq!(report.charts[0].findings[0].rule, Rule::MajorBumpMissing);

    options.charts = vec![side("missing")];
    assert!(matches!(crdlint::check(&options), Err(Error::Input { .. })));
}
