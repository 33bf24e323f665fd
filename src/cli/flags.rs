//! The groups of flags that several commands have. A command can read only the groups in its own `Args`, and
//! `definition` warns of the others.

use std::path::PathBuf;

use clap::ColorChoice;

use super::destination::Destination;
use super::emit::Printer;
use crate::commands::check::Options;
use crate::commands::reading::{Reading, ReadingFlags};
use crate::error::Result;
use crate::limits;
use crate::output::Look;

#[derive(Debug, clap::Args)]
pub struct GlobalFlags {
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Output"
    )]
    pub color: ColorChoice,
    /// The time limit for the whole command [default: 600, and no limit for history, init and those that reach a cluster]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,
}

#[derive(Debug, clap::Args)]
pub struct FormatFlag {
    /// Write text, json, github, markdown, sarif, gitlab or junit, to FILE if given; may be repeated
    ///
    /// The default for standard output is text, or under GitHub Actions, github. `notes` writes markdown or
    /// artifacthub, and `preflight` also script.
    #[arg(long, value_name = "FORMAT[=FILE]", help_heading = "Output")]
    format: Vec<Destination>,
}

impl FormatFlag {
    pub fn printer(&self) -> Printer<'_> {
        Printer {
            given: &self.format,
            look: Look::default(),
        }
    }
}

/// For a report that is a list of releases.
#[derive(Debug, clap::Args)]
pub struct ListFlags {
    #[command(flatten)]
    format: FormatFlag,
    /// Show every change and finding, without grouping or shortening them
    #[arg(long, help_heading = "Output")]
    all: bool,
}

impl ListFlags {
    pub fn printer(&self) -> Printer<'_> {
        let mut printer = self.format.printer();
        printer.look.all = self.all;
        printer.look.verbose = self.all;
        printer
    }
}

/// For a report that shows changes.
#[derive(Debug, clap::Args)]
pub struct ReportFlags {
    #[command(flatten)]
    list: ListFlags,
    /// Also explain how the check ran, and show the warnings that the last release had too
    #[arg(long, help_heading = "Output")]
    verbose: bool,
    /// For each breaking change, print a complete example object that it breaks
    #[arg(long, help_heading = "Output")]
    witnesses: bool,
}

impl ReportFlags {
    pub fn printer(&self) -> Printer<'_> {
        let mut printer = self.list.printer();
        printer.look.verbose |= self.verbose;
        printer.look.witnesses = self.witnesses;
        printer
    }
}

#[derive(Debug, clap::Args)]
pub struct RenderFlags {
    /// Render both charts with this values file; may be repeated
    #[arg(short = 'f', long, value_name = "FILE", help_heading = "Charts")]
    values: Vec<PathBuf>,
    /// Render both charts with this value; may be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Charts")]
    set: Vec<String>,
    /// Render both charts for this version of Kubernetes
    #[arg(long, value_name = "VERSION", help_heading = "Charts")]
    kube_version: Option<String>,
    /// Follow symbolic links that lead out of the repository
    #[arg(long, help_heading = "Charts")]
    follow_outside_links: bool,
    /// The time limit for one `helm template`
    #[arg(long, value_name = "SECONDS", default_value_t = limits::RENDER_SECONDS, help_heading = "Charts")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    render_timeout: u64,
}

impl RenderFlags {
    pub fn reading(&self, printer: &Printer) -> Result<Reading> {
        Reading::new(&ReadingFlags {
            values: &self.values,
            set: &self.set,
            kube_version: self.kube_version.as_deref(),
            render_timeout: Some(self.render_timeout),
            fetch_dependencies: false,
            follow_outside_links: self.follow_outside_links,
            excerpts: printer.writes_text(),
        })
    }
}

/// For charts that may not be packaged yet.
#[derive(Debug, clap::Args)]
pub struct ChartFlags {
    #[command(flatten)]
    render: RenderFlags,
    /// Download the dependencies that are in Chart.yaml but not in charts/
    #[arg(long, help_heading = "Charts")]
    fetch_dependencies: bool,
}

impl ChartFlags {
    pub fn reading(&self, printer: &Printer) -> Result<Reading> {
        Ok(Reading {
            fetch_dependencies: self.fetch_dependencies,
            ..self.render.reading(printer)?
        })
    }

    pub fn options(&self, charts: &[String], printer: &Printer) -> Options {
        Options {
            charts: charts.into(),
            values: self.render.values.clone(),
            set: self.render.set.clone(),
            kube_version: self.render.kube_version.clone(),
            fetch_dependencies: self.fetch_dependencies,
            follow_outside_links: self.render.follow_outside_links,
            render_timeout: Some(self.render.render_timeout),
            excerpts: printer.writes_text(),
            ..Options::default()
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct ScopeFlag {
    /// Check only CRDs, and run Helm only if a template can produce one
    #[arg(long, help_heading = "Charts")]
    pub crds_only: bool,
}

#[derive(Debug, clap::Args)]
pub struct VersionFlags {
    /// The old chart's version, if Chart.yaml holds a placeholder
    #[arg(long, value_name = "VERSION", help_heading = "Charts")]
    pub old_version: Option<String>,
    /// The new chart's version, if Chart.yaml holds a placeholder
    #[arg(long, value_name = "VERSION", help_heading = "Charts")]
    pub new_version: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct ConfigFlag {
    /// The configuration file, in place of the one in the repository
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct PolicyFlags {
    #[command(flatten)]
    pub file: ConfigFlag,
    /// Which version bump and notes a CRD change requires [default: helm]
    #[arg(long, value_parser = ["helm", "strict", "semver", "notes"])]
    pub policy: Option<String>,
}

/// For a chart against its last release.
#[derive(Debug, clap::Args)]
pub struct ReleaseFlags {
    /// The chart, git ref or chart repository to compare with [default: the chart's last release]
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    /// The branch to compare with, at its merge base, if the chart has no release tag [default: from CI, ct.yaml or the remote]
    #[arg(long, value_name = "BRANCH")]
    target_branch: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    charts: ChartFlags,
    #[command(flatten)]
    versions: VersionFlags,
    #[command(flatten)]
    scope: ScopeFlag,
}

impl ReleaseFlags {
    pub fn options(&self, charts: &[String], printer: &Printer) -> Options {
        Options {
            against: self.against.clone(),
            target_branch: self.target_branch.clone(),
            policy: self.policy.policy.clone(),
            config: self.policy.file.config.clone(),
            old_version: self.versions.old_version.clone(),
            new_version: self.versions.new_version.clone(),
            crds_only: self.scope.crds_only,
            ..self.charts.options(charts, printer)
        }
    }
}
