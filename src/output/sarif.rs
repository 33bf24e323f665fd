//! SARIF 2.1.0, with what GitHub's code scanning requires of it.

use std::collections::BTreeSet;

use serde_json::json;

use super::items::{self, Item, ItemKind};
use super::sentences::clip;
use crate::escape;
use crate::report::Report;
use crate::yaml::Json;

/// GitHub refuses a run with more results, and a rule with a longer description.
const MOST_RESULTS: usize = 25_000;
const DESCRIPTION_CHARACTERS: usize = 1024;

pub fn write(report: &Report) -> String {
    let mut items = items::all(report, false);
    items.sort_by_key(|item| std::cmp::Reverse(item.level));
    items.truncate(MOST_RESULTS);
    let kinds: BTreeSet<ItemKind> = items.iter().map(|item| item.kind).collect();
    let rules: Vec<Json> = kinds.into_iter().map(rule).collect();
    super::json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "crdlint", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": report.charts.iter().all(|chart| chart.error.is_none())}],
            "results": items.iter().map(result).collect::<Vec<_>>(),
        }],
    }))
}

fn rule(kind: ItemKind) -> Json {
    let (summary, reason, remedy, link) = match kind {
        ItemKind::Rule(rule) => {
            let about = rule.description();
            (
                about.summary.as_str(),
                about.reason.as_str(),
                about.remedy.as_str(),
                about.link.as_deref(),
            )
        }
        ItemKind::NotChecked => (
            "A chart could not be checked.",
            "What was not read does not pass.",
            "Mend what the message names.",
            None,
        ),
        ItemKind::LiveObject => (
            "The upgrade hurts a live object.",
            "The new CRD does not store it as it is.",
            "Edit it first.",
            None,
        ),
    };
    let mut rule = json!({
        "id": kind.id(),
        "shortDescription": {"text": clip(summary, DESCRIPTION_CHARACTERS)},
        "fullDescription": {"text": clip(reason, DESCRIPTION_CHARACTERS)},
        "help": {"text": remedy},
    });
    if let Some(link) = link {
        rule["helpUri"] = link.into();
    }
    rule
}

fn result(item: &Item) -> Json {
    // In a message, `[text](target)` is a link and `{0}` a placeholder.
    let text = escape::terminal_lines(&item.message)
        .replace("](", "] (")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({
        "ruleId": item.kind.id(),
        "level": item.level,
        "message": {"text": text},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": escape::uri(&item.file)},
            "region": {"startLine": item.line, "startColumn": 1, "endLine": item.line, "endColumn": 2},
        }}],
        "partialFingerprints": {"primaryLocationLineHash": item.fingerprint},
    })
}
