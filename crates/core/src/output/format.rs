//! The formats, by the names that `--format` takes.

use super::look::Look;
use super::{github, gitlab, json, junit, markdown, sarif, text};
use crate::report::Report;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OutputFormat {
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
    ArtifactHub,
}

impl OutputFormat {
    /// Those that a report can be written in.
    pub const OF_REPORTS: &[Self] = &[
        Self::Text,
        Self::Json,
        Self::Github,
        Self::Markdown,
        Self::Sarif,
        Self::Gitlab,
        Self::Junit,
    ];

    pub fn all() -> Vec<Self> {
        [Self::OF_REPORTS, &[Self::Script, Self::ArtifactHub]].concat()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Github => "github",
            Self::Markdown => "markdown",
            Self::Sarif => "sarif",
            Self::Gitlab => "gitlab",
            Self::Junit => "junit",
            Self::Script => "script",
            Self::ArtifactHub => "artifacthub",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "artifact-hub" => Some(Self::ArtifactHub),
            name => Self::all().into_iter().find(|format| format.name() == name),
        }
    }
}

/// The report in a format, unless that format is for something else.
pub fn report(report: &Report, format: OutputFormat, look: Look) -> Option<String> {
    match format {
        OutputFormat::Script | OutputFormat::ArtifactHub => None,
        OutputFormat::Text => Some(text::write(report, look)),
        OutputFormat::Json => Some(json::pretty(report)),
        OutputFormat::Github => Some(github::annotations(report)),
        OutputFormat::Markdown => Some(markdown::write(report, look)),
        OutputFormat::Sarif => Some(sarif::write(report)),
        OutputFormat::Gitlab => Some(gitlab::write(report)),
        OutputFormat::Junit => Some(junit::write(report)),
    }
}
