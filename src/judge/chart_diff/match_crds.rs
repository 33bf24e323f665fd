//! Matches each CRD, and each variant of one, with its like on the other side.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::version_labels::VersionLabels;
use crate::error::{Error, Result};
use crate::input::chart::Shipped;
use crate::input::render::COMPUTED;
use crate::input::source::base_name;
use crate::limits;
use crate::report::{Change, CrdEntry, Delivery, Impact, Status};
use crate::rules::Rule;
use crate::schema::diff;

#[derive(Debug)]
pub struct Pair<'a> {
    pub name: &'a str,
    pub old: Option<&'a Shipped>,
    pub new: Option<&'a Shipped>,
    /// Whether the given values render this pair, on either side.
    pub enabled: bool,
    pub changes: Vec<Change>,
}

pub fn compare<'a>(
    old: &'a [Shipped],
    new: &'a [Shipped],
    stamps: &VersionLabels,
) -> Result<Vec<Pair<'a>>> {
    let mut by_name = BTreeMap::<&str, [Vec<&Shipped>; 2]>::new();
    for (side, crds) in [old, new].into_iter().enumerate() {
        for shipped in crds {
            let variants = &mut by_name.entry(&shipped.crd.name).or_default()[side];
            // Of two copies in `crds/`, Helm 3 installs the first and Helm 4 the last. Both are compared if they differ.
            if !variants.iter().any(|known| {
                (known.enabled, known.delivery, &known.crd)
                    == (shipped.enabled, shipped.delivery, &shipped.crd)
            }) {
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
    }
    let mut pairs: Vec<Pair> = by_name
        .into_iter()
        .flat_map(|(name, [old, new])| match_variants(name, &old, &new))
        .collect();
    pairs
        .par_iter_mut()
        .with_max_len(1)
        .for_each(|pair| pair.changes = pair.diff(stamps));
    Ok(pairs)
}

fn match_variants<'a>(name: &'a str, old: &[&'a Shipped], new: &[&'a Shipped]) -> Vec<Pair<'a>> {
    let any_enabled = |variants: &[&Shipped]| variants.iter().any(|variant| variant.enabled);
    let pair = |old: Option<&'a Shipped>, new: Option<&'a Shipped>, enabled| Pair {
        name,
        old,
        new,
        enabled,
        changes: Vec::new(),
    };
    let mut pairs = Vec::new();
    for &variant in old {
        let like = most_like(variant, new);
        let enabled =
            variant.enabled || (like.is_some_and(|like| like.enabled) && !any_enabled(old));
        pairs.push(pair(Some(variant), like, enabled));
    }
    for &variant in new {
        if !pairs
            .iter()
            .any(|pair| pair.new.is_some_and(|paired| std::ptr::eq(paired, variant)))
        {
            // Nobody has the values for a new variant yet, unless they are the given ones or its file is old.
            let has_own_file = variant.unrendered
                || new
                    .iter()
                    .filter(|other| other.file == variant.file)
                    .count()
                    == 1;
            let same_file = old
                .iter()
                .copied()
                .find(|old| has_own_file && tail(&old.file) == tail(&variant.file));
            pairs.push(pair(
                most_like(variant, old)
                    .filter(|_| variant.enabled)
                    .or(same_file),
                Some(variant),
                variant.enabled,
            ));
        }
    }
    pairs.sort_by_key(|pair| !pair.enabled);
    pairs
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
            (
                tail(&other.file) != tail(&variant.file),
                other.gates != variant.gates,
            ),
            (
                other.delivery != variant.delivery,
                base_name(&other.file) != base_name(&variant.file),
            ),
            other.json_bytes.abs_diff(variant.json_bytes),
        )
    })
}

/// Adds the changes that only the text of a template shows, because no tried values render that part.
pub fn add_written<'a>(pairs: &mut Vec<Pair<'a>>, old: &'a [Shipped], new: &'a [Shipped]) {
    for new in new {
        let name = new.crd.name.as_str();
        let alike: Vec<&Shipped> = old.iter().filter(|old| old.crd.name == name).collect();
        let Some((old, last)) =
            most_like(new, &alike).zip(pairs.iter().rposition(|pair| pair.name == name))
        else {
            continue;
        };
        let known: BTreeSet<_> = pairs
            .iter()
            .filter(|pair| pair.name == name)
            .flat_map(|pair| &pair.changes)
            .map(|change| (change.rule, &change.version, &change.path))
            .collect();
        let mut changes = diff::compare(Some(&old.crd), Some(&new.crd), &new.file, None);
        changes.retain(|change| {
            let is_computed = [&change.old, &change.new]
                .iter()
                .any(|value| value.as_str().is_some_and(|text| text.contains(COMPUTED)));
            change.version.is_some()
                && !is_computed
                && !known.contains(&(change.rule, &change.version, &change.path))
        });
        // No values may give the CRD with every branch taken, so an object would prove nothing.
        changes.iter_mut().for_each(|change| change.witness = None);
        if !changes.is_empty() {
            pairs.insert(
                last + 1,
                Pair {
                    name,
                    old: Some(old),
                    new: Some(new),
                    enabled: false,
                    changes,
                },
            );
        }
    }
}

/// The changes of all pairs. One that several variants share is listed once.
pub fn changes(pairs: &[Pair]) -> Vec<Change> {
    let mut all = Vec::new();
    for variants in pairs.chunk_by(|a, b| a.name == b.name) {
        let mut earlier = BTreeSet::new();
        for pair in variants {
            let identity = |change: &Change| {
                (
                    change.rule,
                    change.version.clone(),
                    change.path.clone(),
                    change.message.clone(),
                    change.impact,
                )
            };
            all.extend(
                pair.changes
                    .iter()
                    .filter(|change| earlier.is_empty() || !earlier.contains(&identity(change)))
                    .cloned(),
            );
            if variants.len() > 1 {
                earlier.extend(pair.changes.iter().map(identity));
            }
        }
    }
    all
}

impl Pair<'_> {
    fn diff(&self, stamps: &VersionLabels) -> Vec<Change> {
        let file = self.new.or(self.old).map_or("", |shipped| &shipped.file);
        let is_rendered =
            |shipped: &Shipped| matches!(shipped.delivery, Delivery::Template | Delivery::Hook);
        let mut changes = match (self.old, self.new) {
            (Some(old), Some(new)) if Arc::ptr_eq(&old.crd, &new.crd) => Vec::new(),
            (Some(old), Some(new)) if is_rendered(new) => diff::compare(
                Some(&old.crd),
                Some(&stamps.without_noise(&old.crd, &new.crd)),
                file,
                None,
            ),
            (old, new) => diff::compare(
                old.map(|old| &*old.crd),
                new.map(|new| &*new.crd),
                file,
                None,
            ),
        };
        // For those who leave the values alone, this is a new CRD that Helm does not install.
        if let Some(new) = self
            .new
            .filter(|new| new.enabled && new.delivery == Delivery::CrdsDir && self.enabled)
            && self.old.is_some_and(|old| !old.enabled)
        {
            let added = diff::compare(None, Some(&new.crd), file, None).into_iter();
            changes.extend(added.map(|change| Change {
                message: "CRD now switched on".into(),
                ..change
            }));
        }
        changes
    }

    pub fn impact(&self) -> Impact {
        self.changes
            .iter()
            .map(|change| change.impact)
            .max()
            .unwrap_or_default()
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
            kept: latest.is_some_and(|shipped| shipped.kept),
            gates: latest
                .map(|shipped| shipped.gates.clone())
                .unwrap_or_default(),
        }
    }
}
