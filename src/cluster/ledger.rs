//! What one change of a CRD erases. It looks at the objects, watches them through the change, and reads them back.

use std::collections::HashMap;

use super::backup::{Backup, Erased, ErasedValue, Lines};
use super::live_crd::LiveCrd;
use super::losses::Losses;
use super::stop::{Run, Stop};
use crate::error::{Error, Result};
use crate::input::cluster::objects_path;
use crate::schema::apiserver::Path;
use crate::schema::crd::Version;
use crate::schema::object_check::{
    ApiVersion, Certainty, Erasure, Replacement, View, lost_between,
};
use crate::yaml::Json;

/// A server that has not followed a change by then has had all the time that it needs.
const WATCH_SECONDS: u32 = 120;

/// Every object that it meets goes into the backup.
pub struct Ledger<'a> {
    live: &'a LiveCrd<'a>,
    replacement: Replacement<'a>,
    pub losses: Losses,
    erased: Lines,
    /// For each version that could be read.
    copies: Vec<Copies<'a>>,
    /// When the objects were looked at.
    moment: String,
}

struct Copies<'a> {
    version: &'a Version,
    file: Lines,
    /// Where the file has each object, by uid, if a webhook is going to convert it.
    starts: HashMap<String, Vec<u64>>,
}

impl<'a> Ledger<'a> {
    /// Reads the objects in every served version.
    pub fn look(live: &'a LiveCrd<'a>, replacement: Replacement<'a>, backup: &Backup) -> Run<Self> {
        let name = &live.crd.name;
        backup.save_crd(name, &live.document)?;
        let versions: Vec<&Version> = live.crd.served_versions().collect();
        let copies = |&version: &&'a Version| {
            Ok(Copies {
                version,
                file: backup.objects(name, &version.name)?,
                starts: HashMap::new(),
            })
        };
        let mut ledger = Self {
            live,
            replacement,
            losses: Losses::default(),
            erased: backup.erasures()?,
            copies: versions.iter().map(copies).collect::<Result<_>>()?,
            moment: String::new(),
        };
        let listed = live.cluster.objects(&live.crd, &versions, |page| {
            page.objects.iter().try_for_each(|views| ledger.add(views))
        })?;
        for unread in &listed.unread {
            if live.stored.contains(&unread.version) && replacement.may_erase() {
                return Err(Stop::Refused(format!(
                    "{name} was not changed, because its objects cannot be read as {}: {}",
                    unread.version, unread.cause
                )));
            }
            ledger.copies.retain(|it| it.version.name != unread.version);
        }
        ledger.moment = listed.resource_version;
        ledger.sync()?;
        Ok(ledger)
    }

    /// Changes the CRD with `write`, and takes in every object that was written between the look and the change.
    ///
    /// The server ends a watch a second after it has switched to a changed CRD, once the writes under the old one are
    /// done. Until then the watch shows objects by the old schema.
    pub fn watch_through(&mut self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let LiveCrd { cluster, crd, .. } = self.live;
        let mut watches = Vec::new();
        for Copies { version, .. } in &self.copies {
            let path = objects_path(crd, &version.name, None);
            let from = &self.moment;
            let path =
                format!("{path}?watch=true&resourceVersion={from}&timeoutSeconds={WATCH_SECONDS}");
            watches.push((*version, cluster.kubectl.watch(&cluster.raw(&path))?));
        }
        let broken =
            |cause: &str| Error::tool("kubectl", format!("the watch on {} {cause}", crd.name));
        if watches.iter_mut().any(|(_, watch)| watch.has_ended()) {
            return Err(broken("ended before the CRD was changed; run this again"));
        }
        write()?;
        if !self.live.has_changed()? {
            return Ok(());
        }
        // Each watch shows a write in its own version, and a loss shows only with all of them.
        let mut writes: Vec<Vec<View>> = Vec::new();
        let mut places = HashMap::new();
        let watched = watches.into_iter().try_for_each(|(version, watch)| {
            watch.finish(|line| {
                let mut event: Json =
                    serde_json::from_str(line).map_err(|_| broken("is garbled"))?;
                let object = event.get_mut("object").map(Json::take).unwrap_or_default();
                match event["type"].as_str() {
                    Some("ADDED" | "MODIFIED") => {
                        let write = object["metadata"]["resourceVersion"].to_string();
                        let place = *places.entry(write).or_insert_with(|| {
                            writes.push(Vec::new());
                            writes.len() - 1
                        });
                        writes[place].push(View { version, object });
                        Ok(())
                    }
                    Some("DELETED" | "BOOKMARK") => Ok(()),
                    _ => Err(broken(&format!("failed: {}", object["message"]))),
                }
            })
        });
        writes.iter().try_for_each(|views| self.add(views))?;
        self.sync()?;
        watched
    }

    /// After the objects have been converted and stored, reads each in its old version and compares it with its copy.
    pub fn read_back(&mut self, target: &Version) -> Run {
        let LiveCrd { cluster, crd, .. } = self.live;
        let target = ApiVersion {
            crd,
            version: target,
        };
        let copies = std::mem::take(&mut self.copies);
        for Copies {
            version,
            file,
            starts,
        } in copies.iter().filter(|it| !it.starts.is_empty())
        {
            let listed = cluster.objects(crd, &[version], |page| {
                for View { object, .. } in page.objects.iter().flatten() {
                    for &start in starts.get(&uid(object)).into_iter().flatten() {
                        let copy = file.at(start)?;
                        self.record(version, &copy, lost_on_the_way(&copy, object, target))?;
                    }
                }
                Ok(())
            })?;
            if let Some(unread) = listed.unread.first() {
                let cause = format!(
                    "cannot read {} back as {}: {}",
                    crd.name, version.name, unread.cause
                );
                return Err(Error::tool("kubectl", cause).into());
            }
        }
        Ok(self.sync()?)
    }

    fn add(&mut self, views: &[View]) -> Result<()> {
        let target = self.replacement.webhook_target();
        for view in views {
            let is_converted = self.replacement.is_stored(view.version)
                && target.is_some_and(|it| it.name != view.version.name);
            let mut copies = self.copies.iter_mut();
            if let Some(copies) = copies.find(|it| it.version.name == view.version.name) {
                let start = copies.file.add(&view.object)?;
                if is_converted {
                    copies
                        .starts
                        .entry(uid(&view.object))
                        .or_default()
                        .push(start);
                }
            }
            self.record(view.version, &view.object, self.erased_in(view, views))?;
        }
        Ok(())
    }

    /// Under a webhook, a value that another version loses counts for the storage version too if that shows it at the
    /// same path. It can then be restored with no conversion, which could drop other values.
    fn erased_in(&self, view: &View, views: &[View]) -> Vec<Erasure> {
        let mut erased = self.replacement.losses(view, views);
        if !view.version.storage || self.live.crd.webhook.is_none() {
            return erased;
        }
        for other in views.iter().filter(|it| !it.version.storage) {
            for erasure in self.replacement.losses(other, views) {
                let path = &erasure.path;
                let is_new = erased.iter().all(|it| !path.0.starts_with(&it.path.0));
                if is_new && path.get(&view.object) == path.get(&other.object) {
                    erased.push(erasure);
                }
            }
        }
        erased
    }

    fn record(&mut self, version: &Version, object: &Json, erased: Vec<Erasure>) -> Result<()> {
        if erased.is_empty() {
            return Ok(());
        }
        self.losses.add(&self.live.crd.name, object, &erased);
        let value = |erasure: Erasure| ErasedValue {
            path: erasure.path,
            became: erasure.becomes.unwrap_or_default(),
        };
        let entry = Erased {
            crd: self.live.crd.name.clone(),
            crd_uid: uid(&self.live.document),
            version: version.name.clone(),
            values: erased.into_iter().map(value).collect(),
            object: object.clone(),
        };
        self.erased.add(&entry).map(drop)
    }

    fn sync(&mut self) -> Result<()> {
        let mut files = self.copies.iter_mut().map(|it| &mut it.file);
        files.try_for_each(Lines::sync)?;
        self.erased.sync()
    }
}

pub fn uid(object: &Json) -> String {
    object["metadata"]["uid"]
        .as_str()
        .unwrap_or_default()
        .into()
}

/// Where someone may have written since the copy was made, only what `target` has no place for is the webhook's doing.
fn lost_on_the_way(copy: &Json, now: &Json, target: ApiVersion) -> Vec<Erasure> {
    let is_same = |key: &str| copy["metadata"][key] == now["metadata"][key];
    let at_risk = target.erases(copy);
    let mut lost = lost_between(copy, now);
    lost.retain(|path| {
        let is_at_risk = at_risk.iter().any(|it| path.0.starts_with(&it.path.0));
        is_same("generation") && !path.is_in_status() || is_at_risk && path.get(now).is_none()
    });
    let erasure = |path: Path| Erasure {
        becomes: path.get(now).cloned(),
        path,
        certainty: Certainty::Sure,
    };
    lost.into_iter().map(erasure).collect()
}
