//! `crdlint notes`.

use super::emit;
use super::exit::Exit;
use super::flags::{FormatFlag, ReleaseFlags};
use super::meter;
use crate::commands::describe;
use crate::error::Result;
use crate::output::{OutputFormat, note};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The chart [default: the one under the current directory]
    chart: Option<String>,
    /// Also explain how the charts were compared
    #[arg(long, help_heading = "Output")]
    verbose: bool,
    #[command(flatten)]
    release: ReleaseFlags,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.format.printer();
    let options = args.release.options(args.chart.as_slice(), &printer);
    let checked = meter::during("comparing charts", |_| describe::release(&options))?;
    for remark in &checked.remarks {
        if args.verbose || !remark.id.is_routine() {
            emit::inform(&remark.text);
        }
    }
    let markdown = checked.note();
    if markdown.is_none() {
        emit::inform("there is nothing to tell users about CRDs");
    } else if let Some(demanded) = checked.demanded_version() {
        emit::inform(&format!(
            "this note is for {}, which `crdlint check` refuses; `--new-version {demanded}` writes it for the version that passes",
            checked.version
        ));
    }
    printer.emit_text(
        &[OutputFormat::Markdown, OutputFormat::ArtifactHub],
        |format, _| {
            Ok(match format {
                OutputFormat::ArtifactHub => checked.redactor.text(note::artifact_hub::entries(
                    &checked.comparison,
                    &checked.verdict.changes,
                )),
                _ => markdown.clone().unwrap_or_default(),
            })
        },
    )?;
    Ok(Exit::Passed)
}
