//! Finds the right backup among several, and puts its values back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::backup::{Backup, Erased, folder_of, has_content};
use super::ledger::uid;
use super::live_crd::LiveCrd;
use super::migrate::Migrator;
use super::put_back;
use super::stop::{Run, Stop, Tell};
use crate::error::Result;
use crate::input::cluster::Cluster;
use crate::input::tools::kubectl::Address;
use crate::input::tools::process::{self, ProcessLimits};

const TABLE: &str = "erased.tsv";

pub struct Restorer<'a> {
    /// Where it names no context, each backup's own counts.
    pub address: &'a Address,
    pub restores_crds: bool,
    pub accepts_loss: bool,
    pub tell: Tell<'a>,
}

impl Restorer<'_> {
    pub fn restore(&self, paths: &[PathBuf]) -> Run {
        // A folder with a list of tab-separated values holds a script that does all of the work itself.
        let (standalone, own): (Vec<&Path>, Vec<&Path>) = paths
            .iter()
            .map(|it| folder_of(it))
            .partition(|it| it.join(TABLE).exists());
        let standalone = Vec::from_iter(
            standalone
                .into_iter()
                .filter(|it| has_content(&it.join(TABLE))),
        );
        let mut own: Vec<Backup> = own.into_iter().map(Backup::open).collect::<Result<_>>()?;
        own.retain(Backup::has_erased);
        match (&standalone[..], &own[..]) {
            ([], []) => (self.tell)("No value was erased."),
            ([only], []) => run_script(only, self.tell)?,
            ([], [only]) => self.restore_from(only)?,
            ([], several) if let [only] = self.fitting(several)?[..] => self.restore_from(only)?,
            _ => {
                let line = |folder: &Path| format!("\n  sh {}/restore.sh", folder.display());
                let own = own
                    .iter()
                    .map(|it| format!("{}  # {}", line(&it.folder), it.about.title));
                let lines: String = own.chain(standalone.iter().map(|it| line(it))).collect();
                let why = format!(
                    "several backups hold erased values. Run the one that you mean:{lines}"
                );
                return Err(Stop::unchanged(why));
            }
        }
        Ok(())
    }

    fn restore_from(&self, backup: &Backup) -> Run {
        let folder = backup.folder.display();
        (self.tell)(&format!(
            "Restoring from {folder}, made before the {}.",
            backup.about.title
        ));
        let address = self.address_of(backup);
        let cluster = Cluster::connect(&address)?;
        let mut failures = Vec::new();
        for (name, erased) in by_crd(backup)? {
            let live = LiveCrd::read(&cluster, &name)?;
            if !is_source(&live, &erased) {
                return Err(Stop::Refused(format!(
                    "This {name} is not the one that the backup was taken from. Is it the right cluster? \
                     If the CRD was deleted, create its objects again from {folder}/{name}.objects."
                )));
            }
            let mut left = put_back::values(&live, &erased, self.tell)?;
            // Only a write shows whether a webhook keeps a value.
            let has_room = fits(&live, &erased) && left.iter().all(|it| it.is_only_status);
            if self.restores_crds && !has_room {
                self.put_crd_back(&live, backup)?;
                left = put_back::values(&live.again()?, &erased, self.tell)?;
            }
            failures.extend(left);
        }
        let messages: Vec<&str> = failures.iter().map(|it| it.message.as_str()).collect();
        if failures.iter().all(|failure| failure.is_only_status) {
            messages.into_iter().for_each(self.tell);
            return Ok(());
        }
        Err(Stop::Refused(format!(
            "{}\nIs the old CRD back? Roll back first, or set RESTORE_CRDS=1 to put back the one of this backup. \
             The values are in {folder}/erased.jsonl.",
            messages.join("\n")
        )))
    }

    /// An upgrade and its rollback may both have erased values, and then the CRDs tell which is meant.
    fn fitting<'b>(&self, backups: &'b [Backup]) -> Result<Vec<&'b Backup>> {
        let mut fitting = Vec::new();
        for backup in backups {
            if self.fits_cluster(backup)? {
                fitting.push(backup);
            }
        }
        Ok(fitting)
    }

    fn fits_cluster(&self, backup: &Backup) -> Result<bool> {
        let address = self.address_of(backup);
        let cluster = Cluster::connect(&address)?;
        for (name, erased) in by_crd(backup)? {
            let live = LiveCrd::read(&cluster, &name)?;
            if !is_source(&live, &erased) || !fits(&live, &erased) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The old CRD may erase what was written since, so this has a backup of its own.
    fn put_crd_back(&self, live: &LiveCrd, backup: &Backup) -> Run {
        let name = &live.crd.name;
        let context = live.cluster.address.context.as_deref();
        let own = Backup::create(&format!("restore of {name}"), context)?;
        (self.tell)(&format!("Saving to {}", own.folder.display()));
        let migrator = Migrator {
            cluster: live.cluster,
            backup: &own,
            accepts_loss: self.accepts_loss,
            tell: self.tell,
        };
        migrator.put_back(live, &backup.crd(name)?)?;
        (self.tell)(&format!("Put {name} back."));
        Ok(live.hand_back()?)
    }

    fn address_of(&self, backup: &Backup) -> Address {
        Address {
            kubeconfig: self.address.kubeconfig.clone(),
            context: self
                .address
                .context
                .clone()
                .or(backup.about.context.clone()),
            namespace: None,
        }
    }
}

fn run_script(folder: &Path, tell: Tell) -> Run {
    let mut sh = Command::new("sh");
    let reply = process::run(
        sh.arg(folder.join("restore.sh")),
        "restore.sh",
        ProcessLimits::default(),
    )?;
    tell(String::from_utf8_lossy(&reply.map_err(Stop::Refused)?).trim_end());
    Ok(())
}

fn by_crd(backup: &Backup) -> Result<BTreeMap<String, Vec<Erased>>> {
    let mut by_crd = BTreeMap::<String, Vec<Erased>>::new();
    for entry in backup.erased()? {
        by_crd.entry(entry.crd.clone()).or_default().push(entry);
    }
    Ok(by_crd)
}

fn is_source(live: &LiveCrd, erased: &[Erased]) -> bool {
    erased.iter().all(|it| it.crd_uid == uid(&live.document))
}

fn fits(live: &LiveCrd, erased: &[Erased]) -> bool {
    erased.iter().all(|it| put_back::fits(&live.crd, it))
}
