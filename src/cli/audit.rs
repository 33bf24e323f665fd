//! `crdlint audit`.

use super::cluster::ClusterFlags;
use super::exit::Exit;
use super::meter;
use super::shared::Shared;
use crate::commands::audit;
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Read only the releases that are stored in this namespace [default: all namespaces]
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: &Args, shared: &Shared) -> Result<Exit> {
    let destinations = shared.report_destinations(&[])?;
    let address = args.cluster.address(args.namespace.as_ref());
    let report = meter::during("reading releases", |meter| audit::run(&address, meter))?;
    shared.emit(&destinations, &report)?;
    Ok(Exit::of(&report))
}
