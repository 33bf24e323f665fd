//! `crdlint fix`.

use super::exit::Exit;
use super::{edits, emit, meter};
use crate::commands::fix::{self, Fixes};
use crate::error::Result;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    check: super::check::Args,
    /// Show the edits as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also set the version in a repository that normally does so in a separate release commit
    #[arg(long)]
    release: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.check.output.printer();
    let options = args.check.release.options(&args.check.charts, &printer);
    let destinations = printer.report_destinations(&[])?;
    let Fixes { edits, advice } = meter::during("working out the edits", |_| {
        fix::fixes(&options, args.release)
    })?;
    if args.dry_run {
        edits::show(&edits, &printer)?;
    } else {
        edits::write(&edits)?;
    }
    advice.iter().for_each(|line| emit::inform(line));
    if args.dry_run {
        return Ok(Exit::Passed);
    }
    // Some faults, such as an invalid CRD, are a person's to correct.
    let report = super::check::report(&options)?;
    if !report.passed() || !printer.given.is_empty() {
        printer.emit(&destinations, &report)?;
    }
    Ok(Exit::of(&report))
}
