//! From the changes of a release to what is wrong with its version and its notes.

mod bump;
mod cosmetic;
#[cfg(test)]
mod fuzz;
pub mod notes;
mod verdict;

use regex::Regex;

pub use crate::input::repo::config::Config;
pub use crate::input::repo::config::ignore::Ignore;
pub use crate::input::repo::config::presets::Preset;
pub use verdict::{Handling, Release, Side, apply_levels, judge};

/// Compiles one of this module's fixed patterns. The tests use each, so none is `None`.
pub fn regex(pattern: &str) -> Option<Regex> {
    Regex::new(pattern).ok()
}

pub fn finds(pattern: &Option<Regex>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(text))
}

/// The line end that most of `text` uses.
pub fn line_end(text: &str) -> &'static str {
    match text.matches('\n').count() {
        0 if text.contains('\r') => "\r",
        lines if text.matches("\r\n").count() * 2 > lines => "\r\n",
        _ => "\n",
    }
}
