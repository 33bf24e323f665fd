//! Folds what repeats, so that hundreds of changes fit a screen or two.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use crate::report::{Change, Finding, Impact};
use crate::rules::Rule;
use crate::words::{count, some_of};

/// About two lines.
const PLACES_BYTES: usize = 200;

/// Like items. The first stands for the rest.
pub struct Group<'a, T> {
    pub first: &'a T,
    pub rest: Vec<&'a T>,
}

impl<'a, T> Group<'a, T> {
    pub fn size(&self) -> usize {
        1 + self.rest.len()
    }

    pub fn members(&self) -> impl Iterator<Item = &'a T> {
        std::iter::once(self.first).chain(self.rest.iter().copied())
    }
}

/// Groups items by a key, in the order in which each key first comes. With `apart`, each item is a group.
pub fn groups<'a, T, K: Hash + Eq>(
    items: &'a [T],
    apart: bool,
    key: impl Fn(&'a T) -> K,
) -> Vec<Group<'a, T>> {
    let (mut groups, mut places) = (Vec::<Group<T>>::new(), HashMap::new());
    for item in items {
        let place = if apart {
            groups.len()
        } else {
            *places.entry(key(item)).or_insert(groups.len())
        };
        match groups.get_mut(place) {
            Some(group) => group.rest.push(item),
            None => groups.push(Group {
                first: item,
                rest: Vec::new(),
            }),
        }
    }
    groups
}

/// Findings of one rule together, the gravest first.
pub fn findings(findings: &[Finding], apart: bool) -> Vec<Group<'_, Finding>> {
    let mut groups = groups(findings, apart, |finding| (finding.rule, finding.level));
    groups.sort_by_key(|group| Reverse(group.first.level));
    groups
}

/// The same edit together, whatever its fields are called: the branch's own first, then the worst, and the ignored last.
pub fn changes(changes: &[Change], apart: bool) -> Vec<Group<'_, Change>> {
    let mut groups = groups(changes, apart, |change| {
        // A field that comes, goes or is required is news by its name.
        let is_about_field = matches!(
            change.rule,
            Rule::FieldAdded
                | Rule::FieldRemoved
                | Rule::RequiredAdded
                | Rule::RequiredRemoved
                | Rule::ConversionLosesField
        );
        let field = change.path.as_deref().filter(|_| is_about_field);
        let field = field.and_then(|path| path.rsplit('.').next());
        let texts = (change.old.as_str(), change.new.as_str());
        // A CRD that comes or goes is news by its name.
        let comes_or_goes =
            change.old.is_null() != change.new.is_null() && change.version.is_none();
        let crd = (comes_or_goes && change.impact > Impact::Cosmetic).then_some(&change.crd);
        (
            change.rule,
            change.impact,
            field,
            crd,
            &change.message,
            texts,
            &change.ignored,
            (&change.marks, change.harm()),
            change.introduced,
        )
    });
    groups.sort_by_key(|group| {
        (
            group.first.introduced == Some(false),
            group.first.ignored.is_some(),
            Reverse(group.first.harm()),
        )
    });
    groups
}

/// Counts the changes that a report has no room for.
pub fn left_out(groups: &[Group<'_, Change>]) -> Option<String> {
    let mut left_out = BTreeMap::<_, usize>::new();
    for group in groups {
        let kind = (Reverse(group.first.impact), group.first.rule);
        *left_out.entry(kind).or_default() += group.size();
    }
    let total: usize = left_out.values().sum();
    let kinds = left_out
        .iter()
        .map(|((Reverse(impact), rule), number)| format!("{number} {impact} {rule}"));
    (total > 0).then(|| format!("{}: {}", count(total, "more change"), some_of(kinds, 5)))
}

/// Where else a change was made.
pub fn elsewhere(group: &Group<Change>) -> Option<String> {
    let first = group.first;
    let place = |change: &Change| {
        let crd = Some(change.crd.as_str()).filter(|crd| *crd != first.crd);
        let version = change
            .version
            .as_deref()
            .filter(|&version| Some(version) != first.version.as_deref());
        let path = change
            .path
            .as_deref()
            .filter(|&path| Some(path) != first.path.as_deref());
        let place = [crd, version, path]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        if place.is_empty() {
            change.file.clone()
        } else {
            place
        }
    };
    let places: Vec<String> = group.rest.iter().map(|change| place(change)).collect();
    let mut length = 0;
    let fits = |place: &&String| {
        length += place.len() + 2;
        length <= PLACES_BYTES
    };
    let most = places.iter().take_while(fits).count().max(1);
    (!places.is_empty()).then(|| some_of(places, most))
}
