//! `crdlint review`.

use super::exit::Exit;
use super::flags::{ConfigFlag, RenderFlags, ReportFlags};
use super::{deployer, emit, meter};
use crate::commands::review::{self, ReviewRequest};
use crate::error::Result;
use crate::report::DeployerKind;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The files and folders in which to look for chart versions [default: the current directory]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The git ref to compare with, at its merge base [default: the target branch]
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// The branch that this one is to be merged into [default: from CI or the remote]
    #[arg(long, value_name = "BRANCH", conflicts_with = "against")]
    target_branch: Option<String>,
    /// Only list the charts whose version or values changed, and download nothing
    #[arg(long)]
    list: bool,
    /// What deploys the charts [default: what the repository suggests]
    #[arg(long, value_parser = deployer::parser())]
    deployer: Option<DeployerKind>,
    /// Also check these manifests against the new CRDs: a file, a folder or `-`; may be repeated
    #[arg(long, value_name = "PATH")]
    objects: Vec<String>,
    /// Also download charts from this host, which the target branch does not use; may be repeated
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<String>,
    #[command(flatten)]
    file: ConfigFlag,
    #[command(flatten)]
    charts: RenderFlags,
    #[command(flatten)]
    output: ReportFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let destinations = printer.report_destinations(&[])?;
    let request = ReviewRequest {
        paths: &args.paths,
        against: args.against.as_deref(),
        target_branch: args.target_branch.as_deref(),
        config: args.file.config.as_deref(),
        deployer: args.deployer,
        objects: &args.objects,
        allowed_hosts: &args.allow_host,
        list: args.list,
    };
    let reading = args.charts.reading(&printer)?;
    let review = meter::during("downloading and comparing charts", |meter| {
        review::run(&request, &reading, meter)
    })?;
    printer.emit(&destinations, &review.report)?;
    for aside in &review.asides {
        emit::inform(&format!("note: {aside}"));
    }
    Ok(Exit::of(&review.report))
}
