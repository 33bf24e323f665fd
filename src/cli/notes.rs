//! `crdlint notes`.

use super::check::Base;
use super::{Exit, Shared, emit};
use crate::commands::check;
use crate::error::Result;
use crate::output::{Format, note};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart [default: the one under the current directory]
    chart: Option<String>,
    #[command(flatten)]
    base: Base,
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let judged = check::describe(&args.base.options(args.chart.as_slice(), shared))?;
    judged
        .report
        .remarks
        .iter()
        .for_each(|remark| emit::inform(remark));
    let markdown = judged.note();
    if markdown.is_none() {
        emit::inform("there is nothing to tell users about CRDs");
    }
    shared.emit_text(&[Format::Markdown, Format::ArtifactHub], |format, _| {
        Ok(match format {
            Format::ArtifactHub => note::artifact_hub::entries(&judged.comparison),
            _ => markdown.clone().unwrap_or_default(),
        })
    })?;
    Ok(Exit::Passed)
}
