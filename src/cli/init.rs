//! `crdlint init`.

use super::emit;
use super::exit::Exit;
use super::flags::{ChartFlags, ReportFlags, ScopeFlag, VersionFlags};
use super::meter;
use crate::commands::check::Options;
use crate::commands::init;
use crate::error::{Error, Result};
use crate::input::tools::scratch;
use crate::output;

#[derive(Debug, clap::Args)]
pub struct Args {
    // These two are read in order to refuse them, since the file that is written would not follow them.
    #[arg(long, hide = true)]
    config: Option<String>,
    #[arg(long, hide = true)]
    policy: Option<String>,
    #[command(flatten)]
    charts: ChartFlags,
    #[command(flatten)]
    versions: VersionFlags,
    #[command(flatten)]
    scope: ScopeFlag,
    #[command(flatten)]
    output: ReportFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    if args.config.is_some() || args.policy.is_some() {
        return Err(Error::Usage(
            "`init` takes no --config and no --policy; edit the file that it writes".into(),
        ));
    }
    let destinations = printer.report_destinations(&[])?;
    let options = Options {
        old_version: args.versions.old_version.clone(),
        new_version: args.versions.new_version.clone(),
        crds_only: args.scope.crds_only,
        ..args.charts.options(&[], &printer)
    };
    let (file, found) = meter::during("checking past releases", |meter| {
        init::discover(&options, meter)
    })?;
    scratch::replace_files(&[(&file, output::init::configuration(&found).as_bytes())])?;
    emit::print(&format!(
        "{}\nWrote .crdlint.yaml. {}",
        output::init::summary(&found),
        output::init::ci_step(&found)
    ))?;
    let report = super::check::report(&options)?;
    if !report.passed() {
        emit::inform("the check still fails; the configuration accepts only committed changes");
        printer.emit(&destinations, &report)?;
    }
    Ok(Exit::of(&report))
}
