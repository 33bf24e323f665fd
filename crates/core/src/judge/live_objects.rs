//! What an upgrade does to the objects that a cluster holds. Only those that are hurt are kept in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::upgrade::Transition;
use crate::remark::{Remark, RemarkId};
use crate::report::{Effect, Finding, HurtObject, Impact, Level};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::apiserver::{Fault, Path, PathStep};
use crate::schema::crd::{Crd, Version};
use crate::schema::object_check::{ObjectHarm, Replacement};
use crate::words;
use crate::yaml::Json;

/// The check of one CRD's objects. It is fed a page at a time.
pub struct Census<'a> {
    crd: &'a Transition,
    pub live: &'a Crd,
    primary: &'a Version,
    future: Future<'a>,
    show_values: bool,
    hurt: Vec<HurtObject>,
    /// How many objects were read in each version.
    read: Vec<(&'a str, usize)>,
    /// Whether any object is rejected or loses or changes a value, as opposed to gaining a new field.
    is_harmed: bool,
    /// The objects that could not be judged, and the question about the first.
    undecided: BTreeSet<String>,
    first_question: Option<String>,
    /// The versions that could not be read, each with what the server said.
    unread: Vec<(&'a str, String)>,
}

/// What becomes of the CRD.
enum Future<'a> {
    Replaced(Replacement<'a>),
    Deleted,
    /// It stays, and the chart no longer has it.
    LeftBehind,
}

/// The result for one CRD.
pub struct CensusResult {
    pub hurt: Vec<HurtObject>,
    pub findings: Vec<Finding>,
    /// If the CRD has breaking changes and no object meets them: its name, and how many objects were read.
    pub unmet: Option<(String, usize)>,
}

/// A harm, as a report tells it.
pub struct Hurt {
    pub effect: Effect,
    pub path: Option<Path>,
    pub ratcheted: bool,
}

impl Hurt {
    /// The error is a check that could not be decided.
    pub fn of(harm: ObjectHarm) -> Result<Self, Fault> {
        let ratcheted = matches!(
            harm,
            ObjectHarm::Rejected {
                ratcheted: true,
                ..
            }
        );
        let (effect, path) = match harm {
            ObjectHarm::NotServed => (Effect::NotServed, None),
            ObjectHarm::Rejected { path, .. } => (Effect::Rejected, Some(path)),
            ObjectHarm::Pruned(path) | ObjectHarm::NullDropped(path) => {
                (Effect::Pruned, Some(path))
            }
            ObjectHarm::NullReplaced(path) => (Effect::Other, Some(path)),
            ObjectHarm::Defaulted(path) | ObjectHarm::GainsField(path) => {
                (Effect::Defaulted, Some(path))
            }
            ObjectHarm::Undecided(fault) => return Err(fault),
        };
        Ok(Self {
            effect,
            path,
            ratcheted,
        })
    }
}

impl<'a> Census<'a> {
    /// `None` if no object can be affected.
    pub fn new(
        crd: &'a Transition,
        is_deleted: bool,
        kube: Option<KubeVersion>,
        show_values: bool,
    ) -> Option<Self> {
        let cluster = crd.live.as_ref()?;
        let live = &*cluster.crd;
        let primary = live
            .storage_version()
            .filter(|storage| storage.served)
            .or(live.preferred_version())?;
        let future = match &crd.wanted {
            _ if is_deleted => Future::Deleted,
            None => Future::LeftBehind,
            Some(wanted) if crd.impact > Impact::Cosmetic => Future::Replaced(Replacement {
                live,
                new: &wanted.crd,
                primary,
                kube,
            }),
            Some(_) => return None,
        };
        Some(Self {
            crd,
            live,
            primary,
            future,
            show_values,
            hurt: Vec::new(),
            read: Vec::new(),
            is_harmed: false,
            undecided: BTreeSet::new(),
            first_question: None,
            unread: Vec::new(),
        })
    }

    /// Each version shows only the fields that it declares, so all that are served are read.
    pub fn versions_to_read(&self) -> Vec<&'a Version> {
        match self.future {
            Future::Replaced(_) => self
                .live
                .versions
                .iter()
                .filter(|version| version.served)
                .collect(),
            Future::Deleted | Future::LeftBehind => vec![self.primary],
        }
    }

    pub fn add_page(&mut self, version: &'a Version, objects: &[Json]) {
        match self.read.last_mut() {
            Some((name, count)) if *name == version.name => *count += objects.len(),
            _ => self.read.push((&version.name, objects.len())),
        }
        let effect = match &self.future {
            Future::Deleted => Effect::Deleted,
            Future::LeftBehind => Effect::LeftBehind,
            Future::Replaced(replacement) => {
                let harms: Vec<_> = objects
                    .par_iter()
                    .map(|object| replacement.harms(version, object))
                    .collect();
                for (object, harms) in objects.iter().zip(harms) {
                    self.add_harms(object, harms);
                }
                return;
            }
        };
        for object in objects {
            self.is_harmed = true;
            self.hurt.push(self.entry(object, effect, None, false));
        }
    }

    /// Notes that the server could not list the objects in a version.
    pub fn add_unread(&mut self, version: &'a Version, said: String) {
        self.unread.push((&version.name, said));
    }

    fn add_harms(&mut self, object: &Json, harms: Vec<ObjectHarm>) {
        let mut seen = BTreeSet::new();
        for harm in harms {
            self.is_harmed |= !matches!(harm, ObjectHarm::GainsField(_) | ObjectHarm::Undecided(_));
            let Hurt {
                effect,
                path,
                ratcheted,
            } = match Hurt::of(harm) {
                Ok(hurt) => hurt,
                Err(fault) => {
                    let name = full_name(object);
                    self.first_question
                        .get_or_insert_with(|| format!("{} of {name} {}", fault.path, fault.cause));
                    self.undecided.insert(name);
                    continue;
                }
            };
            // Of the items of a list that are hurt alike, the first stands for all.
            let steps = path.iter().flat_map(|path| &path.0);
            let keys: Vec<PathStep> = steps
                .filter(|step| matches!(step, PathStep::Key(_)))
                .cloned()
                .collect();
            if seen.insert((effect, ratcheted, keys)) {
                self.hurt
                    .push(self.entry(object, effect, path.as_ref(), ratcheted));
            }
        }
    }

    fn entry(
        &self,
        object: &Json,
        effect: Effect,
        path: Option<&Path>,
        ratcheted: bool,
    ) -> HurtObject {
        let text = |key: &str| object["metadata"][key].as_str().map(str::to_owned);
        HurtObject {
            crd: self.crd.name.clone(),
            namespace: text("namespace"),
            name: text("name").unwrap_or_default(),
            effect,
            path: path.map(Path::to_string),
            ratcheted,
            value: if self.show_values {
                path.and_then(|path| path.get(object)).cloned()
            } else {
                None
            },
            file: None,
            line: None,
        }
    }

    pub fn finish(mut self) -> CensusResult {
        // An object is met once in each version.
        self.hurt
            .sort_by(|a, b| (identity(a), a.ratcheted).cmp(&(identity(b), b.ratcheted)));
        self.hurt.dedup_by(|a, b| identity(a) == identity(b));
        let total = self.read.iter().map(|(_, count)| *count).max().unwrap_or(0);
        let is_clear = !self.is_harmed && self.undecided.is_empty() && self.unread.is_empty();
        CensusResult {
            findings: self
                .findings(total)
                .into_iter()
                .map(|finding| finding.about(&self.crd.name))
                .collect(),
            unmet: (is_clear && self.crd.impact == Impact::Breaking)
                .then(|| (self.crd.name.clone(), total)),
            hurt: self.hurt,
        }
    }

    fn findings(&self, total: usize) -> Vec<Finding> {
        let name = &self.crd.name;
        let some =
            |count: usize| format!("{count} of the {} of {name}", words::count(total, "object"));
        let hurt = self
            .hurt
            .chunk_by(|a, b| a.namespace == b.namespace && a.name == b.name)
            .count();
        let mut findings = Vec::new();
        match self.future {
            _ if hurt == 0 => {}
            Future::LeftBehind => {
                let message = format!(
                    "the new chart no longer has {name}, and leaves {} behind",
                    words::count(hurt, "object")
                );
                findings.push(Finding::new(Rule::ObjectsLeftBehind, message));
            }
            _ if self.is_harmed => findings.push(Finding::new(
                Rule::ObjectsHurt,
                format!("the upgrade hurts {}", some(hurt)),
            )),
            _ => {
                let finding = Finding::new(
                    Rule::ObjectsHurt,
                    format!("a new field with a default appears in {}", some(hurt)),
                );
                findings.push(
                    finding
                        .help("set the field where its default does not suit")
                        .with_level(Level::Warning),
                );
            }
        }
        if let Some(question) = &self.first_question {
            let message = format!(
                "{} could not be judged; for one, whether {question}",
                some(self.undecided.len())
            );
            findings.push(Finding::new(Rule::ObjectsUndecided, message));
        }
        for (version, said) in &self.unread {
            let finding = Finding::new(
                Rule::ObjectsUnread,
                format!("the objects of {name} cannot be read as {version}: {said}"),
            );
            // What was not read passes only where no object can be hurt.
            let can_hurt =
                self.crd.impact > Impact::Compatible || matches!(self.future, Future::Deleted);
            findings.push(if can_hurt {
                finding
            } else {
                finding.with_level(Level::Warning)
            });
        }
        findings
    }
}

/// Says which breaking changes no object meets.
pub fn remark(results: &[CensusResult]) -> Option<Remark> {
    let unmet: Vec<&(String, usize)> = results
        .iter()
        .filter_map(|result| result.unmet.as_ref())
        .collect();
    let read: usize = unmet.iter().map(|(_, read)| read).sum();
    let names = words::some_of(unmet.iter().map(|(name, _)| name), 2);
    let text = format!("no object meets the breaking changes in {names} ({read} read)");
    (!unmet.is_empty()).then(|| Remark::new(RemarkId::NoObjectHurt, text))
}

fn identity(object: &HurtObject) -> impl Ord {
    (&object.namespace, &object.name, object.effect, &object.path)
}

fn full_name(object: &Json) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{namespace}/{name}"),
        None => name.into(),
    }
}
