//! The changes to CRDs that can erase values: those that `prepare` found, or a move to the storage version.

use std::path::Path;

use crate::cluster::backup::Backup;
use crate::cluster::prepared::Prepared;
use crate::cluster::{self, Migrator, Run, Stop, Tell, hand_back};
use crate::input::cluster::Cluster;
use crate::input::tools::kubectl::Address;

pub fn prepared(folder: &Path, tell: Tell) -> Run {
    let prepared = Prepared::read(folder)?;
    let backup = prepared.backup.as_deref().map(Backup::open).transpose()?;
    if let Some(backup) = &backup {
        tell(&format!("Saving to {}", backup.folder.display()));
    }
    if prepared.crds.is_empty() && prepared.hand_back.is_empty() {
        return Ok(());
    }
    let address = Address {
        context: prepared.context,
        ..Address::default()
    };
    let cluster = &Cluster::connect(&address)?;
    hand_back(cluster, &prepared.hand_back)?;
    let Some(backup) = &backup else {
        return Ok(());
    };
    let migrator = Migrator {
        cluster,
        backup,
        accepts_loss: prepared.accepts_loss,
        tell,
    };
    let mut crds = prepared.crds.iter();
    crds.try_for_each(|(name, work)| migrator.work(name, work))?;
    way_back(backup, tell)
}

pub fn to_storage_version(address: &Address, crd: &str, accepts_loss: bool, tell: Tell) -> Run {
    let cluster = &Cluster::connect(address)?;
    let context = Some(cluster.kubectl.context()?).filter(|it| !it.is_empty());
    if cluster.typed_crd(crd)?.is_none() {
        return Err(Stop::unchanged(format!("the cluster has no CRD {crd}.")));
    }
    let address = Address {
        kubeconfig: address.kubeconfig.clone(),
        context,
        namespace: None,
    };
    let backup = &Backup::create(&format!("migration of {crd}"), address.context.as_deref())?;
    tell(&format!("Saving to {}", backup.folder.display()));
    let migrator = Migrator {
        cluster: &Cluster::connect(&address)?,
        backup,
        accepts_loss,
        tell,
    };
    migrator.to_storage_version(crd)?;
    way_back(backup, tell)
}

/// The release is in place by now, and the new webhook may not be, so a failure here stops nothing.
pub fn field_managers(address: &Address, crd: &str, tell: Tell) -> Run {
    match cluster::update_managers(&Cluster::connect(address)?, crd) {
        Err(Stop::Refused(why)) => {
            tell(&format!(
                "{why}\nUntil `crdlint migrate {crd} --field-managers` passes, server-side apply may fail on them."
            ));
            Ok(())
        }
        other => other,
    }
}

fn way_back(backup: &Backup, tell: Tell) -> Run {
    if backup.has_erased() {
        let folder = backup.folder.display();
        tell(&format!(
            "To get the erased values back, roll back and run: sh {folder}/restore.sh"
        ));
    }
    Ok(())
}
