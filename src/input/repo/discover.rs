//! Which folders are searched for charts, and the search where git cannot list them.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::input::source::disk::DiskFolder;
use crate::input::source::read;
use crate::limits;

/// Folders whose content is not released.
const SET_ASIDE: [&str; 15] = [
    ".ci",
    ".circleci",
    ".github",
    ".gitlab",
    ".history",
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
    SET_ASIDE.contains(&name) || SET_ASIDE.contains(&name.trim_start_matches('.'))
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
