//! The names of the CRDs in a chart's files, which are not parsed or rendered for it.

use std::collections::BTreeSet;

use super::file::{File, Tree};
use crate::error::Result;
use crate::model::chart::crd_names;
use crate::model::paths::is_manifest;

/// `path` is the file's place in its chart.
pub fn in_file(path: &str, file: &File) -> Result<BTreeSet<String>> {
    let is_text = is_manifest(path)
        || [".tpl", ".tmpl", ".gotmpl"]
            .iter()
            .any(|extension| path.ends_with(extension));
    if !is_text
        || ["ci/", "tests/", "examples/"]
            .iter()
            .any(|folder| path.starts_with(folder))
    {
        return Ok(BTreeSet::new());
    }
    Ok(crd_names(&file.lossy_text()?))
}

pub fn in_files(files: &Tree) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for (path, file) in files {
        names.extend(in_file(path, file)?);
    }
    Ok(names)
}
