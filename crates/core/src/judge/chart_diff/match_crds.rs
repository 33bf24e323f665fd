//! Matches each CRD, and each variant of one, with its like on the other side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::version_labels::VersionLabels;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::chart::{COMPUTED, Contents, Form, Setting, Shipped};
use crate::model::paths::base_name;
use crate::report::{Change, CrdEntry, Delivery, Impact, Status};
use crate::rules::Rule;
use crate::schema::{KubeVersion, diff};

/// One variant of a CRD in the old chart and in the new one.
#[derive(Debug)]
pub struct CrdPair<'a> {
    pub name: &'a str,
    pub old: Option<&'a Shipped>,
    pub new: Option<&'a Shipped>,
    /// Whether the given values render this pair, on either side.
    pub enabled: bool,
    pub changes: Vec<Change>,
}

/// A pair that has not been compared yet.
#[derive(Clone, Copy)]
struct Match<'a> {
    old: Option<&'a Shipped>,
    new: Option<&'a Shipped>,
    enabled: bool,
}

/// The pairs by name. Among the variants of a CRD, those of the given values come first.
pub fn pair<'a>(
    old: &'a Contents,
    new: &'a Contents,
    labels: &VersionLabels,
    kube: Option<KubeVersion>,
) -> Result<Vec<CrdPair<'a>>> {
    let before = variants_by_name(&old.crds)?;
    let after = variants_by_name(&new.crds)?;
    let names: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
    let pairs_of = |name: &'a str| {
        let old_variants = before.get(name).map(Vec::as_slice).unwrap_or_default();
        let new_variants = after.get(name).map(Vec::as_slice).unwrap_or_default();
        let compare = |found: Match<'a>| found.into_pair(name, found.changes(labels, kube));
        let mut pairs: Vec<CrdPair> = match_variants(old_variants, new_variants)
            .into_par_iter()
            .map(compare)
            .collect();
        let of_name =
            |texts: &'a [Shipped]| Vec::from_iter(texts.iter().filter(|it| it.crd.name == name));
        let (mut old_texts, new_texts) =
            changed_texts(of_name(&old.written), of_name(&new.written));
        if old_texts.is_empty() {
            old_texts.extend(old_variants);
        }
        for text in new_texts {
            pairs.extend(compare_texts(&old_texts, text, &pairs, kube));
            // Of two that fit equally well, the form at the same place is the first to be tried.
            if !old_texts.is_empty() {
                old_texts.rotate_left(1);
            }
        }
        pairs
    };
    Ok(Vec::from_iter(names)
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(pairs_of)
        .collect())
}

fn variants_by_name(crds: &[Shipped]) -> Result<BTreeMap<&str, Vec<&Shipped>>> {
    let mut by_name = BTreeMap::<&str, Vec<&Shipped>>::new();
    for shipped in crds {
        let variants = by_name.entry(&shipped.crd.name).or_default();
        // Of two copies in `crds/`, Helm 3 installs the first and Helm 4 the last. Both are compared if they differ.
        let is_copy = |known: &&Shipped| {
            known.enabled == shipped.enabled
                && known.delivery == shipped.delivery
                && known.crd == shipped.crd
        };
        if !variants.iter().any(is_copy) {
            variants.push(shipped);
        }
        if variants.len() > limits::VARIANTS {
            let cause = format!(
                "{} has more than the limit of {} variants",
                shipped.crd.name,
                limits::VARIANTS
            );
            return Err(Error::input(&shipped.file, cause));
        }
    }
    Ok(by_name)
}

fn match_variants<'a>(old: &[&'a Shipped], new: &[&'a Shipped]) -> Vec<Match<'a>> {
    let was_enabled = old.iter().any(|variant| variant.enabled);
    let mut matches = Vec::new();
    for &variant in old {
        let like = most_like(variant, new);
        let is_switched_on = !was_enabled && like.is_some_and(|like| like.enabled);
        matches.push(Match {
            old: Some(variant),
            new: like,
            enabled: variant.enabled || is_switched_on,
        });
    }
    for &variant in new {
        let is_matched = matches
            .iter()
            .filter_map(|found| found.new)
            .any(|other| std::ptr::eq(other, variant));
        if !is_matched {
            matches.push(Match {
                old: predecessor(variant, old, new),
                new: Some(variant),
                enabled: variant.enabled,
            });
        }
    }
    matches.sort_by_key(|found| !found.enabled);
    matches
}

/// What the users of a new `variant` had before.
///
/// Under the given values, that is the old variant most like it. Under other values it is the one from the same file.
/// If there is none, the values that choose the variant are new too, and so it has no users yet.
fn predecessor<'a>(
    variant: &Shipped,
    old: &[&'a Shipped],
    new: &[&Shipped],
) -> Option<&'a Shipped> {
    if variant.enabled {
        return most_like(variant, old);
    }
    let shares_its_file = new
        .iter()
        .filter(|other| other.file == variant.file)
        .count()
        > 1;
    if shares_its_file && variant.form != Form::TemplateText {
        return None;
    }
    old.iter()
        .copied()
        .find(|old| tail(&old.file) == tail(&variant.file))
}

/// A file's name and folder. What stands before them differs between the sides.
fn tail(file: &str) -> Vec<&str> {
    file.rsplit('/').take(2).collect()
}

/// What the given values render is compared with what they render. Others go by file, gates, delivery and size.
fn most_like<'a>(variant: &Shipped, others: &[&'a Shipped]) -> Option<&'a Shipped> {
    others.iter().copied().min_by_key(|other| {
        (
            variant.enabled && !other.enabled,
            tail(&other.file) != tail(&variant.file),
            other.gates != variant.gates,
            other.delivery != variant.delivery,
            base_name(&other.file) != base_name(&variant.file),
            other.source.json_bytes.abs_diff(variant.source.json_bytes),
        )
    })
}

/// The forms that are left once each has been paired off with one equal form of the other side. If that leaves no old
/// one, all of them.
fn changed_texts<'a>(
    old: Vec<&'a Shipped>,
    mut new: Vec<&'a Shipped>,
) -> (Vec<&'a Shipped>, Vec<&'a Shipped>) {
    let mut left = old.clone();
    new.retain(|form| {
        let same = left.iter().position(|it| it.crd == form.crd);
        same.map(|at| left.remove(at)).is_none()
    });
    (if left.is_empty() { old } else { left }, new)
}

/// The changes that only the text of a template shows, because no tried values render that part. They are those from
/// the old form that is most like it.
fn compare_texts<'a>(
    old_forms: &[&'a Shipped],
    new: &'a Shipped,
    rendered: &[CrdPair],
    kube: Option<KubeVersion>,
) -> Option<CrdPair<'a>> {
    if old_forms.iter().any(|old| old.crd == new.crd) {
        return None;
    }
    let known = rendered.iter().flat_map(|pair| &pair.changes);
    let known: BTreeSet<_> = known
        .map(|change| (change.rule, &change.version, &change.path))
        .collect();
    let changes_from = |old: &'a Shipped| {
        let mut changes = diff::compare(Some(&old.crd), Some(&new.crd), &new.file, kube);
        changes.retain(|change| {
            let values = [&change.old, &change.new].map(|it| it.to_string());
            // What a text lacks, an `include` may bring.
            let is_only_unwritten = old.form != Form::TemplateText && change.new.is_null();
            change.version.is_some()
                && !is_only_unwritten
                && !values.iter().any(|it| it.contains(COMPUTED))
        });
        (old, changes)
    };
    let compared = old_forms.iter().copied().map(changes_from);
    let (old, mut changes) = compared.min_by_key(|(_, changes)| changes.len())?;
    changes.retain(|change| !known.contains(&(change.rule, &change.version, &change.path)));
    for change in &mut changes {
        // No values may give the CRD with these branches taken, so an object would prove nothing.
        change.witness = None;
    }
    let found = Match {
        old: Some(old),
        new: Some(new),
        enabled: false,
    };
    (!changes.is_empty()).then(|| found.into_pair(&new.crd.name, changes))
}

/// Joins lists of changes, and puts the worst first. A change that an earlier list has is not repeated.
pub fn changes<'a>(lists: impl IntoIterator<Item = &'a [Change]>) -> Vec<&'a Change> {
    let identity = |change: &'a Change| {
        (
            &change.crd,
            change.rule,
            &change.version,
            &change.path,
            &change.message,
            change.impact,
        )
    };
    let mut earlier = BTreeSet::new();
    let mut all = Vec::new();
    for list in lists {
        all.extend(
            list.iter()
                .filter(|change| !earlier.contains(&identity(change))),
        );
        earlier.extend(list.iter().map(identity));
    }
    all.sort_by_cached_key(|change| (Reverse(change.harm()), &change.crd));
    all
}

impl<'a> Match<'a> {
    fn into_pair(self, name: &'a str, changes: Vec<Change>) -> CrdPair<'a> {
        let old_file = self.old.map_or("", |old| &old.file);
        CrdPair {
            name,
            old: self.old,
            new: self.new,
            enabled: self.enabled,
            changes: changes
                .into_iter()
                .map(|change| change.with_old_file(old_file))
                .collect(),
        }
    }

    fn changes(self, labels: &VersionLabels, kube: Option<KubeVersion>) -> Vec<Change> {
        let file = self.new.or(self.old).map_or("", |shipped| &shipped.file);
        let (Some(old), Some(new)) = (self.old, self.new) else {
            return diff::compare(
                self.old.map(|old| &*old.crd),
                self.new.map(|new| &*new.crd),
                file,
                kube,
            );
        };
        let mut changes = match new.delivery {
            _ if Arc::ptr_eq(&old.crd, &new.crd) => Vec::new(),
            Delivery::Template | Delivery::Hook => diff::compare(
                Some(&old.crd),
                Some(&labels.without_noise(&old.crd, &new.crd)),
                file,
                kube,
            ),
            Delivery::CrdsDir | Delivery::Other => {
                diff::compare(Some(&old.crd), Some(&new.crd), file, kube)
            }
        };
        // For those who leave the values alone, this is a new CRD that Helm does not install.
        if self.enabled && new.enabled && !old.enabled && new.delivery == Delivery::CrdsDir {
            for mut added in diff::compare(None, Some(&new.crd), file, kube) {
                added.message = "CRD now switched on".into();
                changes.push(added);
            }
        }
        changes
    }
}

impl CrdPair<'_> {
    pub fn with_each_change(self, weigh: fn(Change) -> Change) -> Self {
        Self {
            changes: self.changes.into_iter().map(weigh).collect(),
            ..self
        }
    }

    pub fn impact(&self) -> Impact {
        Impact::of(&self.changes)
    }

    pub fn entry(&self) -> CrdEntry {
        let latest = self.new.or(self.old);
        CrdEntry {
            name: self.name.into(),
            status: match (self.old, self.new) {
                (None, _) => Status::Added,
                (_, None) => Status::Removed,
                _ if self
                    .changes
                    .iter()
                    .all(|change| change.rule == Rule::CrdAdded) =>
                {
                    Status::Unchanged
                }
                _ => Status::Changed,
            },
            impact: self.impact(),
            enabled: self.enabled,
            old_delivery: self.old.map(|old| old.delivery),
            new_delivery: self.new.map(|new| new.delivery),
            subchart: latest.and_then(|shipped| shipped.subchart.clone()),
            kept: latest.is_some_and(Shipped::is_kept),
            gates: latest
                .iter()
                .flat_map(|shipped| &shipped.gates)
                .map(Setting::to_string)
                .collect(),
        }
    }
}
