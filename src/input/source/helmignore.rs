//! `.helmignore`, which looks like `.gitignore` and works differently.

use globset::{GlobBuilder, GlobMatcher};

use super::File;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::paths::base_name;

#[derive(Default)]
pub struct Helmignore {
    patterns: Vec<IgnorePattern>,
}

struct IgnorePattern {
    glob: IgnoreGlob,
    negated: bool,
    folders_only: bool,
    whole_path: bool,
}

/// Most lines are a name or `*.extension`, and compiling those would cost more than the walk.
enum IgnoreGlob {
    Exact(String),
    Suffix(String),
    Other(GlobMatcher),
}

impl Helmignore {
    pub fn read(file: Option<&File>) -> Result<Self> {
        let Some(file) = file else {
            return Ok(Self::default());
        };
        let text = file.text()?;
        let lines = text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        if lines.clone().count() > limits::IGNORE_PATTERNS {
            return Err(Error::input(
                &file.name,
                format!(
                    "holds more than the limit of {} patterns",
                    limits::IGNORE_PATTERNS
                ),
            ));
        }
        let patterns = lines.map(|(line, number)| {
            IgnorePattern::parse(line).map_err(|cause| Error::at(&file.name, number, cause))
        });
        Ok(Self {
            patterns: patterns.collect::<Result<_>>()?,
        })
    }

    pub fn hides(&self, path: &str, is_folder: bool) -> bool {
        let built_in = path
            .strip_prefix("templates/.")
            .is_some_and(|rest| !rest.is_empty() && !rest.contains('/'));
        // In Helm, `!pattern` hides everything that does not match, and brings nothing back.
        built_in
            || self
                .patterns
                .iter()
                .any(|pattern| pattern.matches(path, is_folder) != pattern.negated)
    }
}

impl IgnorePattern {
    fn parse(line: &str) -> std::result::Result<Self, String> {
        if line.contains("**") {
            return Err("Helm refuses ** in .helmignore".into());
        }
        let rule = line.strip_prefix('!').unwrap_or(line);
        let name = rule.strip_suffix('/').unwrap_or(rule);
        let text = name.strip_prefix('/').unwrap_or(name);
        let is_literal = |text: &str| !text.contains(['*', '?', '[', '\\']);
        let glob = match text.strip_prefix('*') {
            None if is_literal(text) => IgnoreGlob::Exact(text.into()),
            Some(suffix) if is_literal(suffix) && !name.contains('/') => {
                IgnoreGlob::Suffix(suffix.into())
            }
            _ => {
                // Go's globs have no alternatives.
                let text = text.replace('{', "[{]").replace('}', "[}]");
                let glob = GlobBuilder::new(&text)
                    .literal_separator(true)
                    .backslash_escape(true)
                    .build();
                IgnoreGlob::Other(glob.map_err(|error| error.to_string())?.compile_matcher())
            }
        };
        Ok(Self {
            glob,
            negated: rule != line,
            folders_only: name != rule,
            whole_path: name.contains('/'),
        })
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let subject = if self.whole_path {
            path
        } else {
            base_name(path)
        };
        (is_folder || !self.folders_only)
            && match &self.glob {
                IgnoreGlob::Exact(name) => subject == name,
                IgnoreGlob::Suffix(suffix) => subject.ends_with(suffix),
                IgnoreGlob::Other(glob) => glob.is_match(subject),
            }
    }
}
