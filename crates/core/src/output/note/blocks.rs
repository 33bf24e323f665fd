//! The pieces of Markdown that a note is made of.

use crate::escape::{markdown_code, markdown_sentence};

/// A message as Markdown. What it has between backticks is code.
pub fn text(sentence: &str) -> String {
    markdown_sentence(sentence, markdown_code)
}

/// A list under its title, unless it is empty.
pub fn list(title: &str, lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| format!("{title}:\n\n{}", lines.join("\n")))
}

pub fn folded(summary: &str, content: &str) -> String {
    format!(
        "<details><summary>{summary}</summary>\n\n{}\n\n</details>",
        content.trim_end()
    )
}
