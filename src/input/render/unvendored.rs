//! Tells users of the dependencies that were not read.

use std::collections::BTreeSet;

use crate::input::chart::Chart;
use crate::remark::{Remark, RemarkId};
use crate::words;

pub fn remarks(old: Option<&Chart>, new: &Chart) -> Vec<Remark> {
    let mut named = BTreeSet::new();
    for dependency in new.package.unvendored() {
        let mut declared = old.into_iter().flat_map(|old| {
            old.metadata
                .dependencies
                .iter()
                .chain(old.package.unvendored())
        });
        named.insert(match declared.find(|was| was.key() == dependency.key()) {
            Some(was) if was.version != dependency.version => {
                format!(
                    "{} (changed from {} to {})",
                    dependency.name, was.version, dependency.version
                )
            }
            None if old.is_some() => format!("{} (new)", dependency.name),
            _ => dependency.name.clone(),
        });
    }
    if named.is_empty() {
        return Vec::new();
    }
    let text = format!(
        "dependencies that are not vendored were not looked into: {}",
        words::all_of(&named)
    );
    vec![Remark::new(RemarkId::DependencyUnread, text)]
}
