//! Starts from the files that differ, and finds those that look like part of a CRD and gave none.

use std::collections::BTreeMap;

use super::scan::{is_aside, is_helm2_hook, yields_manifests};
use super::text::{Text, names_kind};
use super::unrendered::Unrendered;
use crate::error::Result;
use crate::input::source::File;
use crate::input::source::compressed::is_compressed;
use crate::model::chart::{Contents, crd_names};
use crate::model::inventory::{Inventory, UnreadFile};
use crate::model::paths::is_in_crds_dir;

/// The kinds whose objects can carry a CRD to a cluster.
const CARRIERS: [&str; 4] = ["ConfigMap", "Secret", "Job", "CustomResourceDefinition"];

/// The files of a chart and its subcharts that are not read as CRDs in any case, by subchart and path.
fn candidates<'a>(side: &Unrendered<'a>) -> BTreeMap<(&'a str, &'a str), &'a File> {
    let mut all = BTreeMap::new();
    for subchart in &side.chart.subcharts {
        for (path, file) in &subchart.package.files {
            if !is_in_crds_dir(path) && !is_aside(path) && !path.starts_with("charts/") {
                all.insert((subchart.source.as_str(), path.as_str()), file);
            }
        }
    }
    all
}

pub fn files(before: &Unrendered, after: &Unrendered, read: &Inventory) -> Result<Vec<UnreadFile>> {
    let (old, new) = (candidates(before), candidates(after));
    let mut unread = Vec::new();
    for (key @ (_, path), file) in &new {
        if !old
            .get(key)
            .map_or(Ok(false), |was| was.same_content(file))?
        {
            unread.extend(of_file(path, file, after, &read.new)?);
        }
    }
    for ((_, path), file) in old.iter().filter(|(key, _)| !new.contains_key(key)) {
        unread.extend(of_file(path, file, before, &read.old)?);
    }
    Ok(unread)
}

fn of_file(
    path: &str,
    file: &File,
    side: &Unrendered,
    read: &Contents,
) -> Result<Option<UnreadFile>> {
    let unread = |may_be_compared| {
        Some(UnreadFile {
            file: file.name.clone(),
            may_be_compared,
        })
    };
    if read.crds.iter().any(|shipped| shipped.file == file.name) {
        return Ok(None);
    }
    // Beside CRDs that were read, an archive is a copy for a Job, and is not worth unpacking.
    if is_compressed(path) && path.to_lowercase().contains("crd") {
        return Ok(unread(!read.crds.is_empty()));
    }
    if !is_compressed(path) && !looks_like_crd(path, &file.lossy_text()?) {
        return Ok(None);
    }
    let text = match Text::of(file) {
        // Helm never unpacks it either.
        Err(_) if is_compressed(path) => return Ok(None),
        text => text?,
    };
    let is_another_kind = yields_manifests(path)
        && !text.has_open_kind
        && !CARRIERS.iter().any(|kind| names_kind(&text.text, kind));
    if !looks_like_crd(path, &text.text) || is_another_kind || is_helm2_hook(&text.text) {
        return Ok(None);
    }
    let names = crd_names(&text.text);
    let is_copy = !names.is_empty() && names.iter().all(|it| read.variants(it).next().is_some());
    let mut readers = side.scan.templates.iter().filter(|it| it.may_yield_crd);
    let is_part = readers.any(|reader| path.starts_with("templates/") || reader.may_read(path));
    Ok(unread(is_copy || (is_part && !yields_manifests(path))))
}

fn looks_like_crd(path: &str, text: &str) -> bool {
    let has_key = |key| text.contains(&format!("{key}:")) || text.contains(&format!("{key}\":"));
    let is_of_kubernetes = text.contains("x-kubernetes-") || path.to_lowercase().contains("crd");
    has_key("openAPIV3Schema") || (has_key("properties") && is_of_kubernetes)
}
