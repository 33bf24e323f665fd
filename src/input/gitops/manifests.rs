//! Reads the custom resources that users keep in files.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::checkout::Checkout;
use super::documents::{chart_of_template, is_template_name};
use crate::error::{Error, Result};
use crate::input::source::{Entry, File, Opener, Source};
use crate::model::manifests::{Manifests, UnreadManifest};
use crate::model::paths::is_manifest;
use crate::yaml::Located;

/// The files, folders or standard input that the user names. Each has to be read whole.
pub fn given(opener: &Opener, paths: &[String]) -> Result<Manifests> {
    let mut objects = Vec::new();
    for path in paths {
        let source = if path == "-" {
            Source::StandardInput
        } else {
            Source::Path(path.into())
        };
        let files = match opener.open(&source, None)? {
            Entry::File(file) => vec![file],
            Entry::Folder(folder) => folder.manifests()?.into_values().collect(),
        };
        let read: Vec<Result<Vec<Located>>> = files.par_iter().map(objects_of).collect();
        let before = objects.len();
        for found in read {
            objects.extend(
                found?
                    .into_iter()
                    .filter(|object| !object.kind().is_empty()),
            );
        }
        // A wrong path, or a pipe from a command that failed, must not read as "no object is hurt".
        if objects.len() == before && !files.iter().any(is_empty_list) {
            let name = if path == "-" { "standard input" } else { path };
            return Err(Error::input(name, "holds no Kubernetes object"));
        }
    }
    Ok(Manifests {
        objects,
        ..Manifests::default()
    })
}

/// The objects of these API groups in the work tree, from the files that are `wanted`.
pub(super) fn of_repository(
    checkout: &Checkout,
    groups: &BTreeSet<&str>,
    patch_files: &BTreeSet<String>,
    wanted: impl Fn(&str) -> bool,
) -> Manifests {
    let is_candidate = |path: &&String| {
        !groups.is_empty() && (is_manifest(path) || is_template_name(path)) && wanted(path)
    };
    let paths: Vec<&String> = checkout.paths.iter().filter(is_candidate).collect();
    let read = |path: &String| {
        // A link is read as the file that it leads to.
        let file = checkout
            .file(path)
            .ok()?
            .filter(|file| file.name == *path)?;
        let text = file.lossy_text().ok()?;
        if !groups
            .iter()
            .any(|group| text.contains(&format!("{group}/")))
        {
            return None;
        }
        let has_actions = text.contains("{{") || text.contains("{%");
        let is_template =
            has_actions && (is_template_name(path) || chart_of_template(checkout, path).is_some());
        Some(match objects_of(&file) {
            Ok(objects) if !is_template => Ok(objects),
            result => Err(UnreadManifest {
                file: file.name,
                error: result.err().filter(|_| !has_actions),
                text,
            }),
        })
    };
    let mut manifests = Manifests {
        patch_files: patch_files.clone(),
        ..Manifests::default()
    };
    for result in paths.into_par_iter().filter_map(read).collect::<Vec<_>>() {
        match result {
            Ok(objects) => manifests
                .objects
                .extend(objects.into_iter().filter(|it| groups.contains(it.api().0))),
            Err(unread) => manifests.unread.push(unread),
        }
    }
    manifests
}

fn objects_of(file: &File) -> Result<Vec<Located>> {
    Ok(Located::objects(&file.name, &file.text()?)?)
}

/// What `kubectl get` prints where there is no object.
fn is_empty_list(file: &File) -> bool {
    let is_list = |text: String| {
        crate::yaml::first_document(&file.name, &text).is_ok_and(|it| it.get("items").is_some())
    };
    file.text().is_ok_and(is_list)
}
