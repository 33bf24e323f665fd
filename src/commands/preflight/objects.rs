//! The fate of each live object under the new CRD. Only those that are hurt are kept in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::error::Result;
use crate::input::cluster::live::Cluster;
use crate::judge::chart_diff::Comparison;
use crate::judge::upgrade::Transition;
use crate::report::{Effect, Finding, HurtObject, Impact, Level};
use crate::rules::Rule;
use crate::schema::apiserver::{self, EditKind, Fault, Path, PathStep, Write};
use crate::schema::crd::{Crd, Schema, Version};
use crate::words;
use crate::yaml::Json;

/// How far the reading of one kind has come.
pub struct Progress<'a> {
    pub crd: &'a str,
    pub read: u64,
    pub total: u64,
}

#[derive(Default)]
pub struct Census {
    pub hurt: Vec<HurtObject>,
    /// For each CRD that was examined.
    tallies: Vec<Tally>,
}

#[derive(Default)]
struct Tally {
    crd: String,
    read: u64,
    /// Whether any object is rejected or loses or changes a value, as opposed to gaining a new field.
    is_harmed: bool,
    hurt: usize,
    doubtful: usize,
    first_doubt: Option<String>,
    is_breaking: bool,
}

enum Fate {
    Hurt {
        effect: Effect,
        path: Option<Path>,
        ratcheted: bool,
    },
    /// A default on a field that the live CRD does not have.
    GainsField(Path),
    Doubtful(Fault),
}

/// One CRD, as it is and as it will be. Without `new`, Helm deletes it.
struct Upgrade<'a> {
    live: &'a Crd,
    new: Option<&'a Crd>,
    /// The version in which objects show all that they hold.
    fullest: &'a Version,
}

pub fn examine(
    cluster: &Cluster,
    comparison: &Comparison,
    show_values: bool,
    progress: &dyn Fn(Progress),
) -> Result<Census> {
    let mut census = Census::default();
    for transition in &comparison.situation.crds {
        let Some(upgrade) = Upgrade::of(transition) else {
            continue;
        };
        let (crd, start) = (&transition.name, census.hurt.len());
        let mut tally = Tally {
            crd: crd.clone(),
            is_breaking: transition.impact == Impact::Breaking,
            ..Tally::default()
        };
        for version in upgrade.versions_to_read() {
            let mut read = 0;
            cluster.objects(upgrade.live, &version.name, |page| {
                let fates: Vec<Vec<Fate>> = page
                    .objects
                    .par_iter()
                    .map(|object| upgrade.fates(version, object))
                    .collect();
                for (object, fates) in page.objects.iter().zip(fates) {
                    tally.record(object, fates, show_values, &mut census.hurt);
                }
                read += page.objects.len() as u64;
                progress(Progress {
                    crd,
                    read,
                    total: read.saturating_add(page.remaining),
                });
            })?;
            tally.read = tally.read.max(read);
        }
        // An object is met once in each version.
        let mut hurt = census.hurt.split_off(start);
        hurt.sort_by(|a, b| (identity(a), a.ratcheted).cmp(&(identity(b), b.ratcheted)));
        hurt.dedup_by(|a, b| identity(a) == identity(b));
        tally.hurt = hurt
            .chunk_by(|a, b| (&a.namespace, &a.name) == (&b.namespace, &b.name))
            .count();
        census.hurt.append(&mut hurt);
        census.tallies.push(tally);
    }
    Ok(census)
}

fn identity(object: &HurtObject) -> impl Ord {
    (&object.namespace, &object.name, object.effect, &object.path)
}

impl<'a> Upgrade<'a> {
    /// `None` if no object can be affected.
    fn of(transition: &'a Transition) -> Option<Self> {
        let live = transition.live.as_ref()?;
        let is_deleted = live.in_release && !transition.in_manifest && !live.kept;
        let wanted = transition
            .wanted
            .as_ref()
            .filter(|_| transition.impact > Impact::Cosmetic);
        let new = if is_deleted {
            None
        } else {
            Some(&*wanted?.crd)
        };
        let fullest = live
            .crd
            .storage_version()
            .filter(|storage| storage.served)
            .or(live.crd.preferred_version())?;
        Some(Self {
            live: &live.crd,
            new,
            fullest,
        })
    }

    fn versions_to_read(&self) -> impl Iterator<Item = &'a Version> {
        self.live.versions.iter().filter(|version| {
            version.name == self.fullest.name || (version.served && self.new.is_some())
        })
    }

    /// What becomes of an object that was read in the version `read_as`.
    fn fates(&self, read_as: &Version, object: &Json) -> Vec<Fate> {
        let whole = |effect| Fate::Hurt {
            effect,
            path: None,
            ratcheted: false,
        };
        let Some(new) = self.new else {
            return vec![whole(Effect::Deleted)];
        };
        let is_served =
            |crd: &Crd, name: &str| crd.version(name).is_some_and(|version| version.served);
        let written = written_version(object)
            .filter(|name| is_served(self.live, name))
            .unwrap_or(&self.fullest.name);
        let (is_written, is_fullest) = (written == read_as.name, self.fullest.name == read_as.name);
        let preferred = new.preferred_version();
        let mut fates = Vec::new();
        if is_written && !is_served(new, written) {
            fates.push(whole(Effect::NotServed));
        }
        // An object is validated in the version that its owner or kubectl writes, and pruned in the stored one too.
        if let Some(version) = new.version(&read_as.name) {
            let is_used = version.served
                && (is_written || preferred.is_some_and(|kubectl| kubectl.name == version.name));
            if is_used || is_fullest {
                fates.extend(self.compare(read_as, new, version, object, is_used));
            }
        }
        if let Some(version) =
            preferred.filter(|version| is_fullest && !is_served(self.live, &version.name))
            && new.webhook.is_none()
        {
            fates.extend(self.compare(read_as, new, version, object, true));
        }
        fates
    }

    /// What an update that changes nothing does under the new CRD, and does not do already.
    fn compare(
        &self,
        read_as: &Version,
        new: &Crd,
        version: &Version,
        object: &Json,
        validate: bool,
    ) -> Vec<Fate> {
        let Write {
            edits,
            mut faults,
            stored,
        } = apiserver::write_object(new, version, object, Some(object), None);
        if edits.is_empty() && faults.is_empty() {
            return Vec::new();
        }
        if !version.storage {
            // A client edits what it reads, and that has been through the storage version.
            faults = apiserver::write_object(new, version, &stored, Some(object), None).faults;
        }
        let before = apiserver::write_object(self.live, read_as, object, Some(object), None);
        let is_new = |fault: &Fault| validate && !before.faults.contains(fault);
        let rejections =
            faults
                .into_iter()
                .filter(is_new)
                .map(|fault| match (&fault.cause, fault.sure) {
                    (_, false) => Fate::Doubtful(fault),
                    (cause, true) => {
                        let missing = if let apiserver::Cause::Required(name) = cause {
                            Some(PathStep::Key(name.clone()))
                        } else {
                            None
                        };
                        let path = Path(fault.path.0.into_iter().chain(missing).collect());
                        Fate::Hurt {
                            effect: Effect::Rejected,
                            path: Some(path),
                            ratcheted: fault.ratcheted,
                        }
                    }
                });
        let changes = edits
            .into_iter()
            .filter(|edit| !before.edits.contains(edit))
            .filter_map(|edit| {
                let effect = match edit.kind {
                    EditKind::Defaulted if !declares(&read_as.schema, &edit.path) => {
                        return Some(Fate::GainsField(edit.path));
                    }
                    EditKind::Defaulted => Effect::Defaulted,
                    EditKind::Pruned | EditKind::NullDropped => Effect::Pruned,
                    EditKind::NullReplaced => Effect::Other,
                    EditKind::StatusIgnored => return None,
                };
                Some(Fate::Hurt {
                    effect,
                    path: Some(edit.path),
                    ratcheted: false,
                })
            });
        rejections.chain(changes).collect()
    }
}

/// The version of the last write by anything but a controller that reports status.
fn written_version(object: &Json) -> Option<&str> {
    let writes = object["metadata"]["managedFields"]
        .as_array()?
        .iter()
        .filter(|entry| entry["subresource"].is_null());
    let last = writes.max_by_key(|entry| entry["time"].as_str())?;
    last["apiVersion"].as_str()?.rsplit('/').next()
}

fn declares(schema: &Schema, path: &Path) -> bool {
    let found = path.0.iter().try_fold(schema, |schema, step| match step {
        PathStep::Key(key) => schema.field(key),
        PathStep::Index(_) => schema.items.as_deref(),
    });
    found.is_some()
}

impl Tally {
    fn record(
        &mut self,
        object: &Json,
        fates: Vec<Fate>,
        show_values: bool,
        hurt: &mut Vec<HurtObject>,
    ) {
        let text = |key: &str| object["metadata"][key].as_str().map(str::to_owned);
        let (namespace, name) = (text("namespace"), text("name").unwrap_or_default());
        let (mut seen, mut doubt) = (BTreeSet::new(), None);
        for fate in fates {
            self.is_harmed |= matches!(fate, Fate::Hurt { .. });
            let (effect, path, ratcheted) = match fate {
                Fate::Hurt {
                    effect,
                    path,
                    ratcheted,
                } => (effect, path, ratcheted),
                Fate::GainsField(path) => (Effect::Defaulted, Some(path), false),
                Fate::Doubtful(fault) => {
                    doubt.get_or_insert(fault);
                    continue;
                }
            };
            // Of the items of a list that share a fate, the first stands for all.
            let keys: Vec<PathStep> = path
                .iter()
                .flat_map(|path| &path.0)
                .filter(|step| matches!(step, PathStep::Key(_)))
                .cloned()
                .collect();
            if seen.insert((effect, ratcheted, keys)) {
                let value = path
                    .as_ref()
                    .filter(|_| show_values)
                    .and_then(|path| path.get(object))
                    .cloned();
                let (crd, namespace, name) = (self.crd.clone(), namespace.clone(), name.clone());
                let path = path.map(|path| path.to_string());
                hurt.push(HurtObject {
                    crd,
                    namespace,
                    name,
                    effect,
                    path,
                    ratcheted,
                    value,
                });
            }
        }
        if let Some(Fault { path, cause, .. }) = doubt {
            let within = namespace
                .map(|namespace| namespace + "/")
                .unwrap_or_default();
            self.first_doubt
                .get_or_insert_with(|| format!("{path} of {within}{name} {cause}"));
            self.doubtful += 1;
        }
    }
}

impl Census {
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Tally {
            crd,
            read,
            is_harmed,
            hurt,
            doubtful,
            first_doubt,
            ..
        } in &self.tallies
        {
            let some = |count: &usize| {
                format!(
                    "{count} of the {} of {crd}",
                    words::count(*read as usize, "object")
                )
            };
            if *is_harmed {
                findings.push(
                    Finding::new(
                        Rule::ObjectsHurt,
                        format!("the upgrade hurts {}", some(hurt)),
                    )
                    .about(crd),
                );
            } else if *hurt > 0 {
                let message = format!("a new field with a default appears in {}", some(hurt));
                let finding = Finding::new(Rule::ObjectsHurt, message)
                    .help("set the field where its default does not suit");
                findings.push(Finding {
                    level: Level::Warning,
                    ..finding.about(crd)
                });
            }
            if let Some(first) = first_doubt {
                let message = format!(
                    "{} could not be judged; for one, whether {first}",
                    some(doubtful)
                );
                findings.push(Finding::new(Rule::ObjectsUndecided, message).about(crd));
            }
        }
        findings
    }

    pub fn remark(&self) -> Option<String> {
        let is_unmet =
            |tally: &&Tally| tally.is_breaking && !tally.is_harmed && tally.doubtful == 0;
        let unmet: Vec<&Tally> = self.tallies.iter().filter(is_unmet).collect();
        let read: u64 = unmet.iter().map(|tally| tally.read).sum();
        let names = words::some_of(unmet.iter().map(|tally| &tally.crd), 2);
        (!unmet.is_empty())
            .then(|| format!("no object meets the breaking changes in {names} ({read} read)"))
    }
}
