//! `crdlint check`.

use super::exit::Exit;
use super::flags::{ReleaseFlags, ReportFlags};
use super::meter;
use crate::commands::check::{self, Options};
use crate::error::Result;
use crate::report::Report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The charts [default: every chart under the current directory]
    #[arg(value_name = "CHART")]
    pub charts: Vec<String>,
    #[command(flatten)]
    pub release: ReleaseFlags,
    #[command(flatten)]
    pub output: ReportFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let destinations = printer.report_destinations(&[])?;
    let report = report(&args.release.options(&args.charts, &printer))?;
    printer.emit(&destinations, &report)?;
    Ok(Exit::of(&report))
}

/// Runs the check, and shows its progress.
pub fn report(options: &Options) -> Result<Report> {
    meter::during("checking charts", |meter| check::run(options, meter))
}
