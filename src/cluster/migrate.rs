//! Changes to a CRD that can erase values. None does without a yes and a copy.

use super::backup::Backup;
use super::document;
use super::ledger::Ledger;
use super::live_crd::LiveCrd;
use super::prepared::CrdWork;
use super::put_back;
use super::rewrite::{Which, rewrite};
use super::stop::{Run, Stop, Tell};
use crate::error::Result;
use crate::input::cluster::Cluster;
use crate::schema::crd::{Crd, Version};
use crate::schema::object_check::Migration;
use crate::yaml::Json;

pub struct Migrator<'a> {
    pub cluster: &'a Cluster<'a>,
    pub backup: &'a Backup,
    pub accepts_loss: bool,
    pub tell: Tell<'a>,
}

/// A change of the live CRD, on its way to `eventual`.
struct Change<'a> {
    eventual: &'a Crd,
    write: &'a dyn Fn() -> Result<()>,
    /// The version to rewrite the objects as, once the server has followed.
    store_as: Option<&'a Version>,
}

impl Migrator<'_> {
    pub fn work(&self, name: &str, work: &CrdWork) -> Run {
        let live = LiveCrd::read(self.cluster, name)?;
        match work {
            CrdWork::Replace {
                document,
                drops_webhook,
            } => {
                let mut eventual = document::read(document)?;
                if !drops_webhook && eventual.webhook.is_none() {
                    eventual.webhook = live.crd.webhook.clone();
                }
                let replace = |live| self.replace(live, document, &eventual, *drops_webhook);
                self.with_hidden_versions(&live, &eventual, replace)?;
                (self.tell)(&format!("Applied {name}."));
                Ok(live.hand_back()?)
            }
            CrdWork::Expect(document) => self.look(&live, &document::read(document)?).map(drop),
            CrdWork::SaveObjects => self.look(&live, &live.crd).map(drop),
        }
    }

    /// Stores every object of a CRD in its storage version, and says so in `status.storedVersions`.
    pub fn to_storage_version(&self, name: &str) -> Run {
        let live = LiveCrd::read(self.cluster, name)?;
        let mut eventual = live.crd.clone();
        eventual
            .versions
            .retain(|it| it.storage || !live.stored.contains(&it.name));
        let Some(storage) = eventual.storage_version().filter(|it| it.served) else {
            return Err(Stop::unchanged(format!(
                "{name} does not serve its storage version."
            )));
        };
        let change = Change {
            eventual: &eventual,
            write: &|| Ok(()),
            store_as: Some(storage),
        };
        self.with_hidden_versions(&live, &eventual, |live| self.change(&live, &change))
    }

    /// Puts the `spec` of a saved CRD back, and leaves the versions that came since.
    pub(super) fn put_back(&self, live: &LiveCrd, saved: &Json) -> Run {
        let wanted = document::bridged(saved, &live.document);
        let change = Change {
            eventual: &document::read(&wanted)?,
            write: &|| live.replace_spec(&wanted),
            store_as: None,
        };
        self.change(live, &change)
    }

    fn replace(
        &self,
        mut live: LiveCrd,
        wanted: &Json,
        eventual: &Crd,
        drops_webhook: bool,
    ) -> Run {
        if let Migration::Before(target) = live.replaced_by(eventual).migration() {
            let moved = document::stored_as(&live.document, &target.name);
            let change = Change {
                eventual,
                write: &|| live.replace_spec(&moved),
                store_as: Some(target),
            };
            self.change(&live, &change)?;
            live = live.again()?;
        }
        let bridged = document::bridged(wanted, &live.document);
        let write = || {
            // Applying would leave the certificate that an injector wrote, which the server refuses without its webhook.
            if drops_webhook {
                live.replace_spec(&bridged)?;
            }
            live.apply(&bridged)
        };
        let store_as = match live.replaced_by(eventual).migration() {
            Migration::After(target) => Some(target),
            Migration::None => None,
            Migration::Before(_) | Migration::Impossible => {
                let name = &eventual.name;
                return Err(Stop::Refused(format!(
                    "{name} has changed meanwhile. Run this again."
                )));
            }
        };
        let change = Change {
            eventual,
            write: &write,
            store_as,
        };
        self.change(&live, &change)
    }

    /// What is stored in a version shows only while that is served, so `work` gets a CRD that serves it.
    fn with_hidden_versions<'a>(
        &self,
        live: &LiveCrd<'a>,
        eventual: &Crd,
        work: impl FnOnce(LiveCrd<'a>) -> Run,
    ) -> Run {
        let hidden = live.replaced_by(eventual).hidden_versions();
        let names: Vec<&str> = hidden.iter().map(|it| it.name.as_str()).collect();
        if names.is_empty() {
            return work(live.again()?);
        }
        let serving = document::serving(&live.document, &names, true);
        self.look(live, &live.crd)?
            .watch_through(|| live.replace_spec(&serving))?;
        let result = work(live.again()?);
        live.replace_spec(&document::serving(&live.again()?.document, &names, false))?;
        live.hand_back()?;
        result
    }

    fn look<'a>(&self, live: &'a LiveCrd<'a>, eventual: &'a Crd) -> Run<Ledger<'a>> {
        let ledger = Ledger::look(live, live.replaced_by(eventual), self.backup)?;
        if !self.accepts_loss && !ledger.losses.is_empty() {
            return Err(ledger
                .losses
                .stop(&format!("{} was left as it is.", live.crd.name)));
        }
        Ok(ledger)
    }

    fn change(&self, live: &LiveCrd, change: &Change) -> Run {
        let mut ledger = self.look(live, change.eventual)?;
        let watched = ledger.watch_through(change.write);
        self.undo_unless_safe(live, &ledger, watched.map_err(Stop::from))?;
        let Some(target) = change.store_as else {
            return Ok(());
        };
        (self.tell)(&format!(
            "Storing the objects of {} as {}.",
            live.crd.name, target.name
        ));
        let rewritten = rewrite(&live.again()?, target, change.eventual, Which::All);
        // Also after a rewrite that failed half way, since a second run could not tell what this one has lost.
        let read_back = ledger.read_back(target);
        self.undo_unless_safe(live, &ledger, read_back)?;
        rewritten?;
        Ok(live.set_stored_version(&target.name)?)
    }

    /// Takes a change back if it erases a value without a yes, or if that could not be seen.
    fn undo_unless_safe(&self, before: &LiveCrd, ledger: &Ledger, seen: Run) -> Run {
        if seen.is_ok() && (self.accepts_loss || ledger.losses.is_empty()) {
            return Ok(());
        }
        let name = &before.crd.name;
        if before.has_changed()? {
            let now = before.again()?;
            now.replace_spec(&document::bridged(&before.document, &now.document))?;
            now.hand_back()?;
        }
        let mut erased = self.backup.erased()?;
        erased.retain(|it| it.crd == *name);
        let failures = put_back::values(&before.again()?, &erased, self.tell)?;
        seen?;
        let state = if failures.is_empty() {
            format!("So {name} was put back, and the objects have their values.")
        } else {
            let failures: Vec<String> = failures.into_iter().map(|it| it.message).collect();
            let folder = self.backup.folder.display();
            format!(
                "So {name} was put back.\n{}\nThose values are in {folder}.",
                failures.join("\n")
            )
        };
        Err(ledger.losses.stop(&state))
    }
}
