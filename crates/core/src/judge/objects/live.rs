//! What an upgrade does to the objects that a cluster holds. Only those that are hurt are kept in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::CrdFate;
use super::hurt::{Hurt, Question, only_gain};
use crate::judge::upgrade::Transition;
use crate::remark::{Remark, RemarkId};
use crate::report::{Effect, Finding, HurtObject, Impact, Level};
use crate::rules::Rule;
use crate::schema::KubeVersion;
use crate::schema::apiserver::PathStep;
use crate::schema::crd::{Crd, Version};
use crate::schema::object_check::{ObjectHarm, Replacement, View};
use crate::words;
use crate::yaml::Json;

/// The check of one CRD's objects. It is fed a page at a time.
pub struct ObjectCheck<'a> {
    pub live: &'a Crd,
    impact: Impact,
    /// Or else what happens to every object.
    pub replacement: Result<Replacement<'a>, Effect>,
    show_values: bool,
    read: usize,
    hurt: Vec<HurtObject>,
    /// Whether any object is rejected or loses or changes a value, as opposed to gaining a field.
    is_harmed: bool,
    /// How many objects could not be judged, and the question about the first.
    undecided: usize,
    first_question: Option<String>,
}

/// The result for one CRD.
pub struct CheckedObjects {
    pub hurt: Vec<HurtObject>,
    pub findings: Vec<Finding>,
    /// If the CRD has breaking changes and no object meets them: its name, and how many objects were read.
    pub unmet: Option<(String, usize)>,
}

/// A version in which the objects could not be read.
pub struct Unread {
    pub version: String,
    pub cause: String,
}

impl<'a> ObjectCheck<'a> {
    /// `None` if no object can be affected.
    pub fn new(
        crd: &'a Transition,
        is_deleted: bool,
        kube: Option<KubeVersion>,
        show_values: bool,
    ) -> Option<Self> {
        let cluster = crd.live.as_ref()?;
        let live = &*cluster.crd;
        let replacement = match CrdFate::of(crd, is_deleted)? {
            CrdFate::Ends(_, effect) => Err(effect),
            CrdFate::Replaced { new, .. } => Ok(Replacement {
                live,
                stored: &cluster.stored_versions,
                new,
                kube,
            }),
        };
        Some(Self {
            live,
            impact: crd.impact,
            replacement,
            show_values,
            read: 0,
            hurt: Vec::new(),
            is_harmed: false,
            undecided: 0,
            first_question: None,
        })
    }

    /// Each version shows only the fields that it declares, so a CRD that is replaced is read in all that are served.
    pub fn versions_to_read(&self) -> Vec<&'a Version> {
        match self.replacement {
            Ok(_) => self.live.served_versions().collect(),
            Err(_) => Vec::from_iter(self.live.fullest_version()),
        }
    }

    /// Takes some objects, each in the versions that were read.
    pub fn add(&mut self, objects: &[Vec<View>]) {
        self.read += objects.len();
        let of_object = |views: &Vec<View>| -> Vec<Vec<ObjectHarm>> {
            let replacement = self.replacement.iter();
            replacement
                .flat_map(|it| views.iter().map(|view| it.harms(view, views)))
                .collect()
        };
        let harms: Vec<_> = objects.par_iter().map(of_object).collect();
        for (views, harms) in objects.iter().zip(harms) {
            match (self.replacement, views.first()) {
                (Err(effect), Some(view)) => self.add_hurt(&view.object, &Hurt::whole(effect)),
                _ => self.add_harms(views, harms),
            }
        }
    }

    fn add_harms(&mut self, views: &[View], of_views: Vec<Vec<ObjectHarm>>) {
        let mut seen = BTreeSet::new();
        let mut is_undecided = false;
        for (View { object, .. }, harms) in views.iter().zip(of_views) {
            for harm in harms {
                match Hurt::of(harm) {
                    Ok(hurt) => {
                        // Of the items of a list that are hurt alike, the first stands for all.
                        let steps = hurt.path.iter().flat_map(|path| path.0.clone());
                        let keys = steps.filter(|step| matches!(step, PathStep::Key(_)));
                        if seen.insert((hurt.effect, hurt.ratcheted, Vec::from_iter(keys))) {
                            self.add_hurt(object, &hurt);
                        }
                    }
                    Err(Question { path, doubt }) => {
                        is_undecided = true;
                        let name = full_name(object);
                        self.first_question
                            .get_or_insert_with(|| format!("{path} of {name} {doubt}"));
                    }
                }
            }
        }
        self.undecided += usize::from(is_undecided);
    }

    fn add_hurt(&mut self, object: &Json, hurt: &Hurt) {
        let path = hurt.path.as_ref().filter(|_| self.show_values);
        self.is_harmed |= hurt.is_harm;
        self.hurt.push(HurtObject {
            value: path.and_then(|path| path.get(object)).cloned(),
            ..hurt.entry(&self.live.name, object)
        });
    }

    pub fn finish(mut self, unread: &[Unread]) -> CheckedObjects {
        // One version may forgive by ratcheting what another refuses.
        self.hurt
            .sort_by(|a, b| (identity(a), a.ratcheted).cmp(&(identity(b), b.ratcheted)));
        self.hurt.dedup_by(|a, b| identity(a) == identity(b));
        let name = &self.live.name;
        let findings = self.findings().into_iter().chain(self.not_read(unread));
        let findings: Vec<Finding> = findings.map(|finding| finding.about(name)).collect();
        let is_clear = !self.is_harmed && self.undecided == 0 && unread.is_empty();
        CheckedObjects {
            findings,
            unmet: (is_clear && self.impact == Impact::Breaking).then(|| (name.clone(), self.read)),
            hurt: self.hurt,
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let name = &self.live.name;
        let total = words::count(self.read, "object");
        let some = |count: usize| format!("{count} of the {total} of {name}");
        let hurt = self
            .hurt
            .chunk_by(|a, b| a.namespace == b.namespace && a.name == b.name)
            .count();
        let mut findings = Vec::new();
        match self.replacement {
            _ if hurt == 0 => {}
            Err(Effect::LeftBehind) => {
                let left = words::count(hurt, "object");
                let message =
                    format!("the new chart no longer has {name}, and leaves {left} behind");
                findings.push(Finding::new(Rule::ObjectsLeftBehind, message));
            }
            _ if self.is_harmed => {
                let message = format!("the upgrade hurts {}", some(hurt));
                findings.push(Finding::new(Rule::ObjectsHurt, message));
            }
            _ => findings.push(only_gain(&some(hurt))),
        }
        if let Some(question) = &self.first_question {
            let message = format!(
                "{} could not be judged; for one, whether {question}",
                some(self.undecided)
            );
            findings.push(Finding::new(Rule::ObjectsUndecided, message));
        }
        findings
    }

    /// What was not read passes only where no object can be hurt.
    fn not_read(&self, unread: &[Unread]) -> Vec<Finding> {
        let name = &self.live.name;
        let can_hurt = match self.replacement {
            Ok(replacement) => self.impact > Impact::Compatible || replacement.may_erase(),
            Err(effect) => effect == Effect::Deleted,
        };
        let hidden = self
            .replacement
            .iter()
            .flat_map(Replacement::hidden_versions);
        let hidden = hidden.map(|it| (&it.name, "it is not served, and some may be stored in it"));
        let failed = unread.iter().map(|it| (&it.version, it.cause.as_str()));
        let finding = |(version, cause)| {
            let message = format!("the objects of {name} cannot be read as {version}: {cause}");
            let level = if can_hurt {
                Level::Error
            } else {
                Level::Warning
            };
            Finding::new(Rule::ObjectsUnread, message).with_level(level)
        };
        failed.chain(hidden).map(finding).collect()
    }
}

/// Says which breaking changes no object meets.
pub fn remark(results: &[CheckedObjects]) -> Option<Remark> {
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

/// `NAMESPACE/NAME`, or the name of an object that has no namespace.
pub fn full_name(object: &Json) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{namespace}/{name}"),
        None => name.into(),
    }
}
