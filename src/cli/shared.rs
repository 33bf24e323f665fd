//! The flags that every command takes. `definition` knows which of them each one uses.

use std::path::PathBuf;

use clap::ColorChoice;

use super::destination::Destination;
use crate::commands::reading::{Reading, ReadingFlags};
use crate::error::Result;
use crate::limits;
use crate::output::OutputFormat;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// Write text, json, github, markdown, sarif, gitlab or junit, to FILE if given; may be repeated
    ///
    /// The default for standard output is text, or under GitHub Actions, github. `notes` writes markdown or
    /// artifacthub, and `preflight` also script.
    #[arg(long, global = true, value_name = "FORMAT[=FILE]")]
    pub format: Vec<Destination>,
    /// Which version bump and notes a CRD change requires [default: helm]
    #[arg(long, global = true, value_parser = ["helm", "strict", "semver", "notes"])]
    pub policy: Option<String>,
    /// The configuration file, in place of the one in the repository
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Show every change and finding, without grouping or shortening them
    #[arg(long, global = true)]
    pub all: bool,
    /// Also explain how the check ran, and show the warnings that the last release had too
    #[arg(long, global = true)]
    pub verbose: bool,
    /// For each breaking change, print a complete example object that it breaks
    #[arg(long, global = true)]
    pub witnesses: bool,
    /// Render both charts with this values file; may be repeated
    #[arg(short = 'f', long, global = true, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// Render both charts with this value; may be repeated
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Render both charts for this version of Kubernetes
    #[arg(long, global = true, value_name = "VERSION")]
    pub kube_version: Option<String>,
    /// The old chart's version, if Chart.yaml holds a placeholder
    #[arg(long, global = true, value_name = "VERSION")]
    pub old_version: Option<String>,
    /// The new chart's version, if Chart.yaml holds a placeholder
    #[arg(long, global = true, value_name = "VERSION")]
    pub new_version: Option<String>,
    /// Check only CRDs, and run Helm only if a template can produce one
    #[arg(long, global = true)]
    pub crds_only: bool,
    /// Download the dependencies that are in Chart.yaml but not in charts/
    #[arg(long, global = true)]
    pub fetch_dependencies: bool,
    /// Follow symbolic links that lead out of the repository
    #[arg(long, global = true)]
    pub follow_outside_links: bool,
    /// The time limit for one `helm template`
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = limits::RENDER_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub render_timeout: u64,
    /// The time limit for the whole command [default: 600, and no limit for history, init, preflight and audit]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,
}

impl Shared {
    pub fn reading(&self) -> Result<Reading> {
        Reading::new(&ReadingFlags {
            values: &self.values,
            set: &self.set,
            kube_version: self.kube_version.as_deref(),
            render_timeout: Some(self.render_timeout),
            fetch_dependencies: self.fetch_dependencies,
            follow_outside_links: self.follow_outside_links,
            excerpts: self.writes_text(),
        })
    }

    /// Whether a report will be written as text: on request, in GitHub's log, inside JUnit, or as the default for standard output.
    pub fn writes_text(&self) -> bool {
        let is_text = |it: &Destination| {
            matches!(
                it.format,
                OutputFormat::Text | OutputFormat::Github | OutputFormat::Junit
            )
        };
        self.format.iter().any(is_text) || self.format.iter().all(|it| it.file.is_some())
    }
}
