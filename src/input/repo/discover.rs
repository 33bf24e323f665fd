//! Finding the folders that hold a chart.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::input::source::git::Repository;
use crate::input::source::{Folder, base_name, disk};
use crate::limits;

fn chart_folders(listing: &str) -> BTreeSet<String> {
    let files = listing
        .split('\0')
        .filter(|path| base_name(path) == "Chart.yaml");
    files
        .map(|path| {
            path.rsplit_once('/')
                .map_or("", |(folder, _)| folder)
                .into()
        })
        .collect()
}

/// The folders of the work tree that hold a chart, without those that git ignores. Deleted ones are among them.
pub fn in_work_tree(repository: &Repository) -> Result<BTreeSet<String>> {
    Ok(chart_folders(&repository.git(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ])?))
}

pub fn at_commit(repository: &Repository, commit: &str) -> Result<BTreeSet<String>> {
    Ok(chart_folders(&repository.git(&[
        "ls-tree",
        "-r",
        "-z",
        "--full-tree",
        "--name-only",
        commit,
    ])?))
}

pub fn outside_git(top: &disk::Folder) -> Result<BTreeSet<String>> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![(top.clone(), 0)]);
    while let Some((folder, depth)) = pending.pop() {
        if Folder::Disk(folder.clone()).is_chart()? {
            found.insert(
                folder
                    .name()
                    .trim_start_matches('.')
                    .trim_start_matches('/')
                    .to_owned(),
            );
        } else if depth < limits::FOLDER_DEPTH {
            let inner = folder
                .real_subfolders()?
                .into_iter()
                .filter(|it| !base_name(&it.name()).starts_with('.'));
            pending.extend(inner.map(|inner| (inner, depth + 1)));
        }
    }
    Ok(found)
}
