//! Where some changes are, in as many words as they are worth.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::text;
use super::crd_index::CrdIndex;
use super::phrases::names_version;
use crate::escape::markdown_code as code;
use crate::judge::policy::notes::field_name;
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::words::{all_of, count, some_of};

/// A line gives this many paths or kinds in full.
const MOST_IN_FULL: usize = 3;
/// It gives more paths, if they take no more than this together.
const MOST_PATH_BYTES: usize = 160;
/// Beyond that, it gives this many names, and counts more.
const MOST_NAMES: usize = 6;
/// Users have to look for each name that breaks.
const MOST_BREAKING_NAMES: usize = 40;

pub struct Subjects {
    /// The fields that each set of kinds shares. A change to a kind as a whole has none.
    rows: BTreeMap<Vec<String>, Vec<String>>,
    kinds: BTreeSet<String>,
    /// The kinds that come or go, by their API group.
    groups: BTreeMap<String, BTreeSet<String>>,
    most_names: usize,
}

impl Subjects {
    pub fn of(changes: &[&Change], crds: &CrdIndex) -> Self {
        let mut by_path = BTreeMap::<Option<&str>, BTreeMap<&str, BTreeSet<&str>>>::new();
        for change in changes {
            let path = change.path.as_deref().filter(|path| *path != ".");
            let versions = by_path
                .entry(path)
                .or_default()
                .entry(&change.crd)
                .or_default();
            if !names_version(change.rule) {
                versions.extend(change.version.as_deref());
            }
        }
        let names: BTreeSet<&str> = changes.iter().map(|change| change.crd.as_str()).collect();
        let kinds: BTreeMap<&str, String> = names
            .into_iter()
            .map(|name| (name, crds.kind(name)))
            .collect();
        let label = |(name, versions): (&str, BTreeSet<&str>)| {
            if versions.is_empty() || versions.len() >= crds.shared_versions(name) {
                kinds[name].clone()
            } else {
                format!(
                    "{} {}",
                    kinds[name],
                    text(&Vec::from_iter(versions).join("/"))
                )
            }
        };
        let mut rows = BTreeMap::<Vec<String>, Vec<String>>::new();
        for (path, owners) in by_path {
            let paths = rows
                .entry(owners.into_iter().map(label).collect())
                .or_default();
            paths.extend(path.map(String::from));
        }
        let mut groups = BTreeMap::<String, BTreeSet<String>>::new();
        for change in changes {
            if let (Rule::CrdAdded | Rule::CrdRemoved, Some((_, group))) =
                (change.rule, change.crd.split_once('.'))
            {
                let kinds = groups.entry(code(group)).or_default();
                kinds.insert(crds.bare_kind(&change.crd));
            }
        }
        Self {
            groups,
            rows,
            kinds: kinds.into_values().collect(),
            most_names: match Impact::of(changes.iter().copied()) {
                Impact::Breaking => MOST_BREAKING_NAMES,
                _ => MOST_NAMES,
            },
        }
    }

    fn full(&self) -> String {
        let row = |(kinds, paths): (&Vec<String>, &Vec<String>)| {
            if paths.is_empty() {
                all_of(kinds)
            } else {
                format!(
                    "{} in {}",
                    all_of(paths.iter().map(|path| code(path))),
                    all_of(kinds)
                )
            }
        };
        self.rows.iter().map(row).collect::<Vec<_>>().join("; ")
    }

    /// In full if that is short, and otherwise by the names that users would search their manifests for.
    pub fn named(&self) -> String {
        let places = self.paths().count();
        if places <= MOST_IN_FULL && self.rows.keys().all(|kinds| kinds.len() <= MOST_IN_FULL) {
            return self.full();
        }
        if !self.groups.is_empty() {
            let of_group =
                |(group, kinds)| format!("{} of {group}", some_of(kinds, self.most_names));
            return Vec::from_iter(self.groups.iter().map(of_group)).join("; ");
        }
        let kinds = some_of(&self.kinds, self.most_names);
        if places == 0 {
            return kinds;
        }
        if places <= MOST_IN_FULL || self.paths().map(str::len).sum::<usize>() <= MOST_PATH_BYTES {
            return format!("{} in {kinds}", all_of(self.paths().map(code)));
        }
        let names: BTreeSet<&str> = self.paths().filter_map(field_name).collect();
        let names = some_of(names.into_iter().map(code), self.most_names);
        format!("{names} in {kinds}")
    }

    /// The kinds by name, or their number.
    pub fn kinds(&self) -> String {
        if self.kinds.len() <= MOST_IN_FULL {
            all_of(&self.kinds)
        } else {
            count(self.kinds.len(), "kind")
        }
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.rows.values().flatten().map(String::as_str)
    }
}
