//! For GitHub Actions: annotations, and the outputs of a step.

use super::{items, sentences};
use crate::escape::{annotation, annotation_property, terminal, terminal_lines};
use crate::report::{Level, Report};

/// GitHub drops a step summary that is larger.
pub const SUMMARY_BYTES: usize = 1 << 20;
/// GitHub shows this many annotations of each level for a step, and this much of a message.
const MOST_OF_A_LEVEL: usize = 10;
const MESSAGE_CHARACTERS: usize = 4096;

pub fn annotations(report: &Report) -> String {
    let items = items::all(report, true);
    let mut text = String::new();
    for (level, command) in [
        (Level::Error, "error"),
        (Level::Warning, "warning"),
        (Level::Note, "notice"),
    ] {
        for item in items
            .iter()
            .filter(|item| item.level == level)
            .take(MOST_OF_A_LEVEL)
        {
            let (file, line, title) = (annotation_property(&item.file), item.line, item.kind.id());
            let message = annotation(&sentences::clip(
                &terminal_lines(&item.message),
                MESSAGE_CHARACTERS,
            ));
            text +=
                &format!("::{command} file={file},line={line},title=crdlint {title}::{message}\n");
        }
    }
    text
}

/// Lines for `$GITHUB_OUTPUT`. With several charts, the version is that of the first that needs the largest bump.
pub fn outputs(report: &Report) -> String {
    let bumps = report.charts.iter().filter_map(|chart| chart.bump.as_ref());
    let largest = bumps
        .rev()
        .max_by_key(|bump| bump.required)
        .cloned()
        .unwrap_or_default();
    let notes: Vec<&str> = report
        .charts
        .iter()
        .filter_map(|chart| chart.suggested_note.as_deref())
        .collect();
    let note = terminal_lines(&notes.join("\n"));
    // No text holds its own hash, so the note cannot end the value.
    let end = items::hash(&note);
    let version = terminal(&largest.suggested_version.unwrap_or_default());
    format!(
        "required-bump={}\nsuggested-version={version}\nnote<<{end}\n{note}\n{end}\n",
        largest.required
    )
}
