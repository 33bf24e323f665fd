//! The pieces of Markdown that a note is made of.

use crate::escape::{markdown_code, markdown_sentence};

/// A message as Markdown. What it has between backticks is code.
pub fn text(sentence: &str) -> String {
    markdown_sentence(sentence, markdown_code)
}
