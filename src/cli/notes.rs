//! `crdlint notes`.

use super::check::BaselineFlags;
use super::emit;
use super::exit::Exit;
use super::meter;
use super::shared::Shared;
use crate::commands::describe;
use crate::error::Result;
use crate::output::{OutputFormat, note};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart [default: the one under the current directory]
    chart: Option<String>,
    #[command(flatten)]
    baseline: BaselineFlags,
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let options = args.baseline.options(args.chart.as_slice(), shared);
    let checked = meter::during("comparing charts", |_| describe::release(&options))?;
    for remark in &checked.remarks {
        if shared.verbose || !remark.id.is_routine() {
            emit::inform(&remark.text);
        }
    }
    let markdown = checked.note();
    if markdown.is_none() {
        emit::inform("there is nothing to tell users about CRDs");
    }
    shared.emit_text(
        &[OutputFormat::Markdown, OutputFormat::ArtifactHub],
        |format, _| {
            Ok(match format {
                OutputFormat::ArtifactHub => {
                    note::artifact_hub::entries(&checked.comparison, &checked.verdict.changes)
                }
                _ => markdown.clone().unwrap_or_default(),
            })
        },
    )?;
    Ok(Exit::Passed)
}
