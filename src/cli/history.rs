//! `crdlint history`.

use indicatif::{ProgressBar, ProgressStyle};

use super::check::Base;
use super::{Exit, Shared};
use crate::commands::history::{self, Progress, Span};
use crate::error::Result;
use crate::output::{self, Format};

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

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    // It draws only where standard error is a terminal.
    let style = ProgressStyle::with_template("judging releases {wide_bar} {percent}%");
    let bar =
        ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let span = Span {
        from: args.from.as_deref(),
        to: args.to.as_deref(),
    };
    let report = history::run(&Base::default().options(&args.charts, shared), span, &bar);
    bar.finish_and_clear();
    let report = report?;
    shared.emit_with(&report, |format, look| match format {
        Format::Text => Some(output::history::text(&report, look)),
        Format::Markdown => Some(output::history::markdown(&report, look)),
        _ => None,
    })?;
    Ok(Exit::of(&report))
}
