//! Patterns for the folders and files of a repository.

use std::fmt;

use globset::GlobMatcher;
use serde::Deserialize;

use crate::model::paths::parents;

/// A pattern for folders.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(GlobMatcher);

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        Ok(Self(
            globset::GlobBuilder::new(text)
                .literal_separator(true)
                .build()?
                .compile_matcher(),
        ))
    }
}

impl Glob {
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// The outermost folder of `path` that matches, or else `path` if that does.
    pub fn matching_part<'a>(&self, path: &'a str) -> Option<&'a str> {
        parents(path).chain([path]).find(|part| self.matches(part))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.glob().fmt(out)
    }
}
