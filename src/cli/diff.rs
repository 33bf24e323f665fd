//! `crdlint diff`.

use super::exit::Exit;
use super::flags::{ChartFlags, ReportFlags};
use super::meter;
use crate::commands::diff::{self, DiffRequest};
use crate::error::Result;
use crate::report::Impact;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The old chart, CRD file or folder of CRDs; `-` for standard input
    old: String,
    /// The new chart, CRD file or folder of CRDs; `-` for standard input
    new: String,
    /// Exit with 1 if a change has this impact or a worse one, or if a new CRD is invalid
    #[arg(long, value_name = "IMPACT")]
    fail_on: Option<Threshold>,
    /// Try these manifests under the new CRDs, and exit with 1 if one is hurt: a file, a folder or `-`; may be repeated
    #[arg(long, value_name = "PATH")]
    objects: Vec<String>,
    #[command(flatten)]
    charts: ChartFlags,
    #[command(flatten)]
    output: ReportFlags,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Cosmetic,
    Compatible,
    Risky,
    Breaking,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let destinations = printer.report_destinations(&[])?;
    let fail_on = args.fail_on.map(|threshold| match threshold {
        Threshold::Cosmetic => Impact::Cosmetic,
        Threshold::Compatible => Impact::Compatible,
        Threshold::Risky => Impact::Risky,
        Threshold::Breaking => Impact::Breaking,
    });
    let request = DiffRequest {
        old: &args.old,
        new: &args.new,
        fail_on,
        objects: &args.objects,
    };
    let reading = args.charts.reading(&printer)?;
    let report = meter::during("comparing CRDs", |_| diff::run(&request, &reading))?;
    printer.emit(&destinations, &report)?;
    Ok(Exit::of(&report))
}
