//! `crdlint plan`.

use super::check::Base;
use super::{Exit, Shared, emit};
use crate::commands::check;
use crate::error::{Error, Result};
use crate::judge::chart_diff::Comparison;
use crate::output::{Format, script};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart [default: the one under the current directory]
    chart: Option<String>,
    #[command(flatten)]
    base: Base,
    /// Print the way back to the old chart
    #[arg(long)]
    rollback: bool,
    /// Print only the steps before and after the upgrade, for a release that Flux or Argo CD runs
    #[arg(long)]
    no_helm: bool,
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let judged = check::describe(&args.base.options(args.chart.as_slice(), shared))?;
    judged
        .report
        .remarks
        .iter()
        .for_each(|remark| emit::inform(remark));
    if judged.release.is_none() {
        return Err(Error::Usage(
            "there is no earlier version to upgrade from; name one with --against".into(),
        ));
    }
    let options = script::Options {
        rollback: args.rollback,
        no_helm: args.no_helm,
        chart: judged.publication.chart,
    };
    let planned = Comparison {
        new_version: judged.publication.version,
        ..judged.comparison
    };
    shared.emit_text(&[Format::Script], |_, _| {
        Ok(script::write(&planned, &options))
    })?;
    Ok(Exit::Passed)
}
