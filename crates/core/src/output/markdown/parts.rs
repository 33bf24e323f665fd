//! Tables, folds and cells.

use crate::escape::{markdown, markdown_code, markdown_code_cell, markdown_sentence};
use crate::output::sentences::clip;
use crate::words::count;

pub const CELL_CHARACTERS: usize = 400;

/// How much is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    /// Of each list and table.
    pub rows: usize,
    pub charts: usize,
    pub notes: bool,
    pub apart: bool,
    pub verbose: bool,
}

pub fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows
        .map(|row| format!("| {} |\n", row.join(" | ")))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!(
            "| {} |\n|{}\n{rows}",
            head.join(" | "),
            " --- |".repeat(head.len())
        )
    }
}

pub fn folded(summary: &str, open: bool, body: &str) -> String {
    let open = if open { " open" } else { "" };
    format!(
        "<details{open}><summary>{summary}</summary>\n\n{}\n\n</details>\n",
        body.trim()
    )
}

pub fn cut(total: usize, shown: usize, noun: &str) -> Option<String> {
    let more = total.checked_sub(shown).filter(|more| *more > 0)?;
    Some(format!(
        "Cut: {}. `crdlint --all` shows everything.\n",
        count(more, &format!("more {noun}"))
    ))
}

pub fn cell(text: &str) -> String {
    markdown(&clip(text, CELL_CHARACTERS))
}

/// A cell that names a step from one version to another.
pub fn release_cell(text: &str) -> String {
    cell(&text.replace(" -> ", " → "))
}

pub fn code(text: &str) -> String {
    markdown_code_cell(&clip(text, CELL_CHARACTERS))
}

/// A line of a finding or a remark. One that is indented is there to be copied.
pub fn prose(text: &str) -> String {
    let text = clip(text, 4 * CELL_CHARACTERS);
    if text.starts_with("  ") {
        markdown_code(text.trim())
    } else {
        markdown_sentence(&text, markdown_code)
    }
}
