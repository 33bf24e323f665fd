//! `crdlint audit`.

use super::cluster::ClusterFlags;
use super::exit::Exit;
use super::flags::{ConfigFlag, ListFlags};
use super::meter;
use crate::commands::audit;
use crate::commands::reading::config_here;
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Read only the releases that are stored in this namespace [default: all namespaces]
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    file: ConfigFlag,
    #[command(flatten)]
    output: ListFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    let printer = args.output.printer();
    let destinations = printer.report_destinations(&[])?;
    let address = args.cluster.address(args.namespace.as_ref());
    let config = config_here(args.file.config.as_deref(), false)?;
    let report = meter::during("reading releases", |meter| {
        audit::run(&address, &config, meter)
    })?;
    printer.emit(&destinations, &report)?;
    Ok(Exit::of(&report))
}
