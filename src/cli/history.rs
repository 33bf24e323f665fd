//! `crdlint history`.

use super::check::BaselineFlags;
use super::exit::Exit;
use super::meter;
use super::shared::Shared;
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
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let destinations = shared.report_destinations(&[])?;
    let span = Span {
        from: args.from.as_deref(),
        to: args.to.as_deref(),
    };
    let options = BaselineFlags::default().options(&args.charts, shared);
    let report = meter::during("checking past releases", |meter| {
        history::run(&options, span, meter)
    })?;
    shared.emit_with(&destinations, &report, |format, look| match format {
        OutputFormat::Text => Some(output::history::text(&report, look)),
        OutputFormat::Markdown => Some(output::history::markdown(&report, look)),
        _ => None,
    })?;
    Ok(Exit::of(&report))
}
