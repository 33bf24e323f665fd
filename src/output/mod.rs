//! From a report or a plan to text: a file for each format.

pub mod edit;
mod fold;
pub mod github;
mod gitlab;
pub mod history;
mod items;
mod junit;
mod markdown;
pub mod note;
pub mod paint;
pub mod rules;
mod sarif;
pub mod script;
mod sentences;
mod text;

use crate::report::Report;

/// A comment on GitHub may have 65,536 characters. This leaves some for whoever posts it.
const COMMENT_BYTES: usize = 65_000;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Markdown,
    Sarif,
    Gitlab,
    Junit,
    /// From `plan` and `preflight`.
    Script,
    /// From `notes`.
    #[value(name = "artifacthub", alias = "artifact-hub")]
    ArtifactHub,
}

/// How a report that people read should look.
#[derive(Debug, Clone, Copy)]
pub struct Look {
    pub colour: bool,
    /// Fold nothing.
    pub all: bool,
    /// Show each witness whole.
    pub witnesses: bool,
    /// The bytes that Markdown may take.
    pub room: usize,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            colour: false,
            all: false,
            witnesses: false,
            room: COMMENT_BYTES,
        }
    }
}

/// The report in a format, unless that format is for something else.
pub fn report(report: &Report, format: Format, look: Look) -> Option<String> {
    match format {
        Format::Script | Format::ArtifactHub => None,
        Format::Text => Some(text::write(report, look)),
        Format::Json => Some(json(report)),
        Format::Github => Some(github::annotations(report)),
        Format::Markdown => Some(markdown::write(report, look)),
        Format::Sarif => Some(sarif::write(report)),
        Format::Gitlab => Some(gitlab::write(report)),
        Format::Junit => Some(junit::write(report)),
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    // Only a map whose keys are not strings can fail, and reports have none.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
