//! SARIF 2.1.0, with what GitHub's code scanning requires of it.

use std::collections::BTreeSet;

use serde_json::json;

use super::items::{self, Item, ItemKind};
use super::sentences::clip;
use crate::escape;
use crate::report::Report;
use crate::words::{all_of, count};
use crate::yaml::Json;

/// GitHub keeps no more results of a run, and refuses a rule with a longer description.
const MOST_RESULTS: usize = 5000;
const DESCRIPTION_CHARACTERS: usize = 1024;
/// GitHub takes 10 MB after gzip. Results within this many bytes fit even if they do not compress at all.
const RESULT_BYTES: usize = 9_000_000;
const MESSAGE_CHARACTERS: usize = 2000;

pub fn write(report: &Report) -> String {
    let mut items = items::all(report, false);
    items.sort_by_key(|item| std::cmp::Reverse(item.level));
    let mut results = Vec::new();
    let mut bytes = 0;
    // One place stays free for the result that tells of the others.
    let most = if items.len() > MOST_RESULTS {
        MOST_RESULTS - 1
    } else {
        MOST_RESULTS
    };
    for item in items.iter().take(most) {
        let result = result(item);
        bytes += result.to_string().len();
        if bytes > RESULT_BYTES {
            break;
        }
        results.push(result);
    }
    let left_out = left_out(&items.split_off(results.len()));
    let mut invocation =
        json!({"executionSuccessful": report.charts.iter().all(|chart| chart.error.is_none())});
    if let Some(item) = left_out {
        invocation["toolExecutionNotifications"] =
            json!([{"level": "warning", "message": {"text": item.message}}]);
        results.push(result(&item));
        items.push(item);
    }
    let kinds: BTreeSet<ItemKind> = items.iter().map(|item| item.kind).collect();
    let rules: Vec<Json> = kinds.into_iter().map(rule).collect();
    super::json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "crdlint", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [invocation],
            "results": results,
        }],
    }))
}

/// An item that counts the `rest`, at the place and the level of the first and gravest of them.
fn left_out(rest: &[Item]) -> Option<Item> {
    let first = rest.first()?;
    let levels = rest.chunk_by(|a, b| a.level == b.level);
    let counts = levels.map(|items| count(items.len(), &items[0].level.to_string()));
    Some(Item {
        kind: ItemKind::LeftOut,
        level: first.level,
        message: format!(
            "To stay within GitHub's limits, this file leaves out {}. `--format json` has every result.",
            all_of(counts)
        ),
        file: first.file.clone(),
        line: first.line,
        fingerprint: items::hash(ItemKind::LeftOut.id()),
    })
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
            "crdlint could not read the chart, so it cannot say whether the release is safe.",
            "Fix the problem that the message names.",
            None,
        ),
        ItemKind::LeftOut => (
            "There are more results than GitHub takes.",
            "Code scanning keeps 5,000 results of a run, and takes files of up to 10 MB. The gravest are listed.",
            "Read the report of `--format json`, or check fewer charts in each run.",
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
    let text = clip(&escape::terminal_lines(&item.message), MESSAGE_CHARACTERS)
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
        // `upload-sarif` adds `primaryLocationLineHash` from the file, and warns of any other value under that key.
        "partialFingerprints": {"crdlint/v1": item.fingerprint},
    })
}
