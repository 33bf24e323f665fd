//! The pieces of Markdown that a note is made of.

use crate::escape::{markdown_code, markdown_sentence};

/// A longer list is folded.
const OPEN_LINES: usize = 8;
/// A folded list is cut here.
pub const FOLDED_LINES: usize = 100;

/// A message as Markdown. What it has between backticks is code.
pub fn text(sentence: &str) -> String {
    markdown_sentence(sentence, markdown_code)
}

/// A list under its title, unless it is empty.
pub fn list(title: &str, lines: &[String]) -> Option<String> {
    let mut shown = lines[..lines.len().min(FOLDED_LINES)].join("\n");
    if lines.len() > FOLDED_LINES {
        shown += &format!("\n- and {} more", lines.len() - FOLDED_LINES);
    }
    match lines.len() {
        0 => None,
        1..=OPEN_LINES => Some(format!("{title}:\n\n{shown}")),
        all => Some(folded(&format!("{title} ({all})"), &shown)),
    }
}

pub fn folded(summary: &str, content: &str) -> String {
    format!(
        "<details>\n<summary>{summary}</summary>\n\n{}\n\n</details>",
        content.trim_end()
    )
}
