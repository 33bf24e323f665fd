//! `crdlint history`.

use indicatif::{ProgressBar, ProgressStyle};

use super::check::BaselineFlags;
use super::exit::Exit;
use super::shared::Shared;
use crate::commands::history::{self, Progress, Span};
use crate::error::Result;
use crate::output::{self, OutputFormat};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The charts [default: every chart under the current directory]
    #[arg(value_name = "CHART")]
    charts: Vec<String>,
    /// The first release to judge
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// The last release to judge
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
}

impl Progress for ProgressBar {
    fn add(&self, steps: usize) {
        self.inc_length(steps as u64);
    }

    fn step(&self) {
        self.inc(1);
    }
}

/// It draws only where standard error is a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("judging releases {wide_bar} {percent}%");
    ProgressBar::new(0).with_style(style.expect("the template is valid"))
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let destinations = shared.report_destinations(&[])?;
    let bar = progress_bar();
    let span = Span {
        from: args.from.as_deref(),
        to: args.to.as_deref(),
    };
    let report = history::run(
        &BaselineFlags::default().options(&args.charts, shared),
        span,
        &bar,
    );
    bar.finish_and_clear();
    let report = report?;
    shared.emit_with(&destinations, &report, |format, look| match format {
        OutputFormat::Text => Some(output::history::text(&report, look)),
        OutputFormat::Markdown => Some(output::history::markdown(&report, look)),
        _ => None,
    })?;
    Ok(Exit::of(&report))
}
