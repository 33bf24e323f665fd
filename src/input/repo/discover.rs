//! Finding the folders that hold a chart.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::input::source::disk::DiskFolder;
use crate::input::source::read;
use crate::input::tools::git::Repository;
use crate::limits;
use crate::model::paths::{base_name, parent};

/// Folders whose content is not released.
const SET_ASIDE: [&str; 10] = [
    "test",
    "tests",
    "testdata",
    "fixtures",
    "e2e",
    "example",
    "examples",
    "vendor",
    "node_modules",
    "third_party",
];

/// Whether a search leaves out the folder of this name.
pub fn is_set_aside(name: &str) -> bool {
    name.starts_with('.') || SET_ASIDE.contains(&name)
}

fn chart_folders(files: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let charts = files
        .into_iter()
        .filter(|path| base_name(path) == "Chart.yaml");
    charts.map(|path| parent(&path).into()).collect()
}

/// The folders of the work tree that hold a chart, without those that git ignores. Deleted ones are among them.
pub fn in_work_tree(repository: &Repository) -> Result<BTreeSet<String>> {
    let files = repository.files_in_work_tree()?;
    Ok(chart_folders(files.into_iter().map(|file| file.path)))
}

pub fn at_commit(repository: &Repository, reference: &str) -> Result<BTreeSet<String>> {
    match repository.commit(reference)? {
        Some(commit) => Ok(chart_folders(repository.files_at(&commit)?)),
        None => Ok(BTreeSet::new()),
    }
}

/// Hidden folders, links and subcharts are not entered.
pub fn outside_git(top: &DiskFolder) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    let mut walk = WalkDir::new(&top.path)
        .max_depth(limits::FOLDER_DEPTH)
        .into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| {
            let cause = error.io_error().map_or(error.to_string(), read::plain);
            Error::input(top.name_of(error.path().unwrap_or(&top.path)), cause)
        })?;
        if !entry.file_type().is_dir() {
            continue;
        }
        if entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".") {
            walk.skip_current_dir();
        } else if entry.path().join("Chart.yaml").is_file() {
            let name = top.name_of(entry.path());
            found.insert(if name == "." { String::new() } else { name });
            walk.skip_current_dir();
        }
    }
    Ok(found)
}
