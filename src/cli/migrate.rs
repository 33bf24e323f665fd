//! `crdlint migrate`.

use std::path::PathBuf;

use super::cluster::{self, ClusterFlags, LossFlag};
use super::exit::Exit;
use crate::commands::migrate;
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The CRD whose objects are to be stored in its storage version
    #[arg(required_unless_present = "prepared")]
    crd: Option<String>,
    /// Only move the objects' field managers off the versions that the CRD no longer has
    #[arg(long)]
    field_managers: bool,
    #[command(flatten)]
    loss: LossFlag,
    #[command(flatten)]
    cluster: ClusterFlags,
    /// Make the changes that `prepare` wrote to this folder, in the cluster and with the answer that it had
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["crd", "field_managers", "accept_loss", "kubeconfig"])]
    prepared: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let address = args.cluster.address(None);
    let crd = args.crd.as_deref().unwrap_or_default();
    cluster::act(|tell| match &args.prepared {
        Some(folder) => migrate::prepared(folder, tell),
        None if args.field_managers => migrate::field_managers(&address, crd, tell),
        None => migrate::to_storage_version(&address, crd, args.loss.accept_loss, tell),
    })
}
