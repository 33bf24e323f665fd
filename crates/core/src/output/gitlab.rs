//! GitLab's code quality report.

use serde_json::json;

use super::items;
use crate::report::{Level, Report};

pub fn write(report: &Report) -> String {
    let entries = items::all(report, false).into_iter().map(|item| {
        let severity = match item.level {
            Level::Error => "critical",
            Level::Warning => "major",
            Level::Note => "info",
        };
        json!({
            "description": item.message,
            "check_name": item.kind.id(),
            "fingerprint": item.fingerprint,
            "severity": severity,
            "location": {"path": item.file, "lines": {"begin": item.line}},
        })
    });
    super::json::pretty(&entries.collect::<Vec<_>>())
}
