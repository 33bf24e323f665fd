//! `crdlint restore`.

use std::path::PathBuf;

use super::cluster::{self, ClusterFlags, LossFlag, RestoreCrdsFlag};
use super::exit::Exit;
use crate::cluster::Restorer;
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A folder crd-backup.*, or its restore.sh; of several, the one whose values the CRDs can hold counts
    #[arg(required = true, value_name = "BACKUP")]
    backups: Vec<PathBuf>,
    #[command(flatten)]
    crds: RestoreCrdsFlag,
    #[command(flatten)]
    loss: LossFlag,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: &Args) -> Result<Exit> {
    cluster::act(|tell| {
        let restorer = Restorer {
            address: &args.cluster.address(None),
            restores_crds: args.crds.restore_crds,
            accepts_loss: args.loss.accept_loss,
            tell,
        };
        restorer.restore(&args.backups)
    })
}
