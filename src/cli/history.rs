//! `crdlint history`.

use super::exit::Exit;
use super::flags::{ChartFlags, ListFlags, PolicyFlags};
use super::meter;
use crate::commands::check::Options;
use crate::commands::history::{self, Span};
use crate::error::Result;
use crate::output::{self, OutputFormat};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The charts [default: every chart under the current directory]
    #[arg(value_name = "CHART")]
    charts: Vec<String>,
    /// The first release to check
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// The last release to check
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    reading: ChartFlags,
    #[command(flatten)]
    output: ListFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let destinations = printer.report_destinations(&[])?;
    let span = Span {
        from: args.from.as_deref(),
        to: args.to.as_deref(),
    };
    let options = Options {
        policy: args.policy.policy.clone(),
        config: args.policy.file.config.clone(),
        ..args.reading.options(&args.charts, &printer)
    };
    let report = meter::during("checking past releases", |meter| {
        history::run(&options, span, meter)
    })?;
    printer.emit_with(&destinations, &report, |format, look| match format {
        OutputFormat::Text => Some(output::history::text(&report, look)),
        OutputFormat::Markdown => Some(output::history::markdown(&report, look)),
        _ => None,
    })?;
    Ok(Exit::of(&report))
}
