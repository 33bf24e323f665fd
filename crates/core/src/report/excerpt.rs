//! The source lines that the text report shows below errors and breaking changes.

use std::collections::HashMap;
use std::ops::Range;

pub use crdlint_schema::{KeyLocation, Position};

/// The excerpts of one chart's report.
pub type Excerpts = HashMap<KeyLocation, Excerpt>;

/// What is written at a [`KeyLocation`]. A side that shows nothing of the difference is left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Excerpt {
    pub old: Option<Quote>,
    pub new: Option<Quote>,
}

/// The line of a key, as the file has it: a template is quoted with its actions, never as it was rendered.
#[derive(Debug, Clone, PartialEq)]
pub struct Quote {
    pub line: SourceLine,
    /// The bytes of the line to underline.
    pub key: Range<usize>,
    /// Lines of the key's value that the other side lacks.
    pub below: Vec<SourceLine>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SourceLine {
    pub number: u32,
    pub text: String,
}

/// The characters kept of a line, after its indentation.
const LINE_CHARACTERS: usize = 100;

impl SourceLine {
    pub fn new(number: u32, line: &str) -> Self {
        let indent = line.len() - line.trim_start_matches(' ').len();
        let text = match line.char_indices().nth(indent + LINE_CHARACTERS) {
            Some((end, _)) => format!("{}...", &line[..end]),
            None => line.trim_end().into(),
        };
        Self { number, text }
    }

    /// The number of spaces that it starts with.
    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches(' ').len()
    }
}

impl Quote {
    /// `line`, with its first key underlined, or all of it if it has none. `None` for a blank line.
    pub fn of_line(line: SourceLine) -> Option<Self> {
        let content = line.text.trim_start_matches([' ', '-']);
        let start = line.text.len() - content.len();
        let length = match content.split_once(':') {
            Some((key, _)) if !key.is_empty() && !key.contains(' ') => key.len(),
            _ => content.len(),
        };
        (length > 0).then(|| Self {
            line,
            key: start..start + length,
            below: Vec::new(),
        })
    }

    /// `line`, with `key` underlined. `None` unless the line has that key exactly once.
    pub fn of_key(line: SourceLine, key: &str) -> Option<Self> {
        let text = &line.text;
        let mut found = text.match_indices(key).map(|(at, _)| at).filter(|&at| {
            let before = text[..at].trim_end_matches(['"', '\'']);
            let after = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']);
            (before.is_empty() || before.ends_with([' ', '\t', '{', ','])) && after.starts_with(':')
        });
        let (Some(start), None) = (found.next(), found.next()) else {
            return None;
        };
        Some(Self {
            line,
            key: start..start + key.len(),
            below: Vec::new(),
        })
    }
}
