//! Where some changes are, in few words and in full.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::text;
use super::crd_index::CrdIndex;
use super::phrases::names_version;
use crate::escape::markdown_code as code;
use crate::report::Change;
use crate::rules::Rule;
use crate::words::{all_of, count};

/// A line names this many fields or kinds, and counts more.
const MOST_NAMED: usize = 3;

pub struct Subjects {
    /// The fields that each set of kinds shares. A change to a kind as a whole has none.
    rows: BTreeMap<Vec<String>, Vec<String>>,
    kinds: BTreeSet<String>,
    /// The API groups of CRDs that come or go.
    groups: BTreeSet<String>,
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
        let whole = changes
            .iter()
            .filter(|it| matches!(it.rule, Rule::CrdAdded | Rule::CrdRemoved));
        Self {
            groups: whole
                .filter_map(|it| Some(code(it.crd.split_once('.')?.1)))
                .collect(),
            rows,
            kinds: kinds.into_values().collect(),
        }
    }

    /// Whether [`Self::brief`] leaves nothing out.
    pub fn is_short(&self) -> bool {
        self.paths().count() <= MOST_NAMED
            && self.rows.keys().all(|kinds| kinds.len() <= MOST_NAMED)
    }

    pub fn full(&self) -> String {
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

    pub fn brief(&self) -> String {
        if self.is_short() {
            return self.full();
        }
        let kinds = self.kinds();
        let places = self.paths().count();
        let names: BTreeSet<&str> = self
            .paths()
            .filter_map(|path| path.rsplit('.').next())
            .collect();
        if self.kinds.len() > MOST_NAMED && !self.groups.is_empty() {
            format!("{kinds} of {}", all_of(&self.groups))
        } else if places == 0 {
            kinds
        } else if places <= MOST_NAMED {
            format!("{} in {kinds}", all_of(self.paths().map(code)))
        } else if names.len() <= 2 * MOST_NAMED {
            format!(
                "{} in {places} places of {kinds}",
                all_of(names.into_iter().map(code))
            )
        } else {
            format!("{places} fields of {kinds}")
        }
    }

    /// The kinds by name, or their number.
    pub fn kinds(&self) -> String {
        if self.kinds.len() <= MOST_NAMED {
            all_of(&self.kinds)
        } else {
            count(self.kinds.len(), "kind")
        }
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.rows.values().flatten().map(String::as_str)
    }
}
