//! `crdlint check`.

use super::exit::Exit;
use super::meter;
use super::shared::Shared;
use crate::commands::check::{self, Options};
use crate::error::Result;
use crate::report::Report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The charts [default: every chart under the current directory]
    #[arg(value_name = "CHART")]
    charts: Vec<String>,
    #[command(flatten)]
    baseline: BaselineFlags,
}

/// The flags that choose what a chart is compared with.
#[derive(Debug, Default, clap::Args)]
pub struct BaselineFlags {
    /// The chart, git ref or chart repository to compare with [default: the chart's last release]
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    /// The branch to compare with, at its merge base, if the chart has no release tag [default: from CI, ct.yaml or the remote]
    #[arg(long, value_name = "BRANCH")]
    target_branch: Option<String>,
}

impl BaselineFlags {
    pub fn options(&self, charts: &[String], shared: &Shared) -> Options {
        Options {
            charts: charts.into(),
            against: self.against.clone(),
            target_branch: self.target_branch.clone(),
            policy: shared.policy.clone(),
            config: shared.config.clone(),
            values: shared.values.clone(),
            set: shared.set.clone(),
            kube_version: shared.kube_version.clone(),
            old_version: shared.old_version.clone(),
            new_version: shared.new_version.clone(),
            crds_only: shared.crds_only,
            fetch_dependencies: shared.fetch_dependencies,
            follow_outside_links: shared.follow_outside_links,
            render_timeout: Some(shared.render_timeout),
            excerpts: shared.writes_text(),
        }
    }
}

impl Args {
    pub fn options(&self, shared: &Shared) -> Options {
        self.baseline.options(&self.charts, shared)
    }
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let destinations = shared.report_destinations(&[])?;
    let report = report(&args.options(shared))?;
    shared.emit(&destinations, &report)?;
    Ok(Exit::of(&report))
}

/// Runs the check, and shows its progress.
pub fn report(options: &Options) -> Result<Report> {
    meter::during("checking charts", |meter| check::run(options, meter))
}
