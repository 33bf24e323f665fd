//! What kustomize and Flux make of a repository, for the few kinds that deploy charts.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::checkout::resolve;
use super::documents::{Documents, FileRole};
use super::patch;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::paths::{base_name, below, is_manifest, parent, parents};
use crate::yaml::Located;

/// The keys under which a kustomization names what it builds on.
const INCLUDES: [&str; 3] = ["resources", "bases", "components"];
const PATCHES: [&str; 3] = ["patchesStrategicMerge", "patches", "patchesJson6902"];

/// The objects that come from one entry point, with every Flux Kustomization among them followed. That is often a cluster.
pub struct Build {
    /// A kustomization, or a file that none lists.
    pub root: String,
    pub objects: Vec<Located>,
    /// The files that went into it.
    pub files: BTreeSet<String>,
}

/// A build for each entry point that no other reaches.
pub fn builds(documents: &Documents) -> Result<Vec<Build>> {
    let included = included(documents);
    let roots: Vec<&String> = documents
        .files
        .iter()
        .filter(|(path, file)| {
            matches!(file.role, FileRole::Manifests | FileRole::Kustomization)
                && !included.contains(*path)
        })
        .map(|(path, _)| path)
        .collect();
    let built: Vec<Result<Build>> = roots
        .into_par_iter()
        .map(|root| build(documents, root))
        .collect();
    let mut all = built.into_iter().collect::<Result<Vec<_>>>()?;
    // Flux's entry point reaches itself, so the largest build is taken to be the outermost.
    all.sort_by_key(|build| Reverse(build.files.len()));
    let mut reached = BTreeSet::new();
    let mut outermost = Vec::new();
    for build in all {
        if !reached.contains(&build.root) {
            reached.extend(build.files.iter().cloned());
            outermost.push(build);
        }
    }
    outermost.sort_by(|one, other| one.root.cmp(&other.root));
    Ok(outermost)
}

/// The files that the kustomization at `path` builds on. For a folder, that is the kustomization in it.
pub fn includes(documents: &Documents, path: &str, kustomization: &Located) -> Vec<String> {
    let named = INCLUDES.iter().flat_map(|key| kustomization[key].texts());
    named
        .filter_map(|relative| included_file(documents, parent(path), relative))
        .collect()
}

fn included_file(documents: &Documents, folder: &str, relative: &str) -> Option<String> {
    let path = resolve(folder, relative)?;
    if documents.files.contains_key(&path) {
        return Some(path);
    }
    // Asking whether a link leads to a folder takes the disk, and most entries are files of other kinds.
    if is_manifest(&path) {
        return None;
    }
    documents
        .kustomization_in(&documents.checkout.folder(&path)?)
        .cloned()
}

/// The files that kustomizations use as patches.
pub fn patch_files(documents: &Documents) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    for (path, file) in documents.with_role(FileRole::Kustomization) {
        let entries = file
            .objects()
            .iter()
            .flat_map(|it| PATCHES.iter().flat_map(|key| it[key].items()));
        let named = entries.filter_map(|entry| entry["path"].or(entry).text());
        files.extend(named.filter_map(|relative| resolve(parent(path), relative)));
    }
    files
}

fn included(documents: &Documents) -> BTreeSet<String> {
    let mut files = patch_files(documents);
    for (path, file) in documents.with_role(FileRole::Kustomization) {
        for kustomization in file.objects() {
            files.extend(includes(documents, path, kustomization));
        }
    }
    files
}

fn build(documents: &Documents, root: &str) -> Result<Build> {
    let mut walk = KustomizeWalk {
        documents,
        open: Vec::new(),
        files: BTreeSet::new(),
        steps: 0,
    };
    let objects = walk.file(root, Vec::new())?;
    let objects = walk.follow(objects, &[])?;
    Ok(Build {
        root: root.into(),
        objects,
        files: walk.files,
    })
}

struct KustomizeWalk<'a> {
    documents: &'a Documents<'a>,
    /// The kustomizations that are being built, outermost first.
    open: Vec<String>,
    files: BTreeSet<String>,
    steps: usize,
}

impl KustomizeWalk<'_> {
    /// `earlier`, and what the file adds. Only a component changes the earlier objects.
    fn file(&mut self, path: &str, mut earlier: Vec<Located>) -> Result<Vec<Located>> {
        let Some(file) = self.documents.files.get(path) else {
            return Ok(earlier);
        };
        self.steps += 1 + file.objects().len();
        if self.steps > limits::KUSTOMIZE_STEPS || self.open.len() > limits::FOLDER_DEPTH {
            let cause = format!(
                "kustomizations include each other more than the limit of {} times, or {} deep",
                limits::KUSTOMIZE_STEPS,
                limits::FOLDER_DEPTH
            );
            return Err(Error::input(path, cause));
        }
        self.files.insert(path.into());
        match (file.role, file.objects()) {
            (FileRole::Manifests, objects) => {
                earlier.extend(objects.iter().filter(|it| matters(it)).cloned())
            }
            (FileRole::Kustomization, [kustomization, ..])
                if !self.open.iter().any(|open| open == path) =>
            {
                self.open.push(path.into());
                if kustomization.kind() == "Component" {
                    earlier = self.kustomize(path, kustomization, earlier)?;
                } else {
                    earlier.extend(self.kustomize(path, kustomization, Vec::new())?);
                }
                self.open.pop();
            }
            _ => {}
        }
        Ok(earlier)
    }

    fn kustomize(
        &mut self,
        path: &str,
        kustomization: &Located,
        mut objects: Vec<Located>,
    ) -> Result<Vec<Located>> {
        for included in includes(self.documents, path, kustomization) {
            objects = self.file(&included, objects)?;
        }
        for generator in kustomization["configMapGenerator"].items() {
            objects = self.generate(parent(path), generator, objects);
        }
        for entry in PATCHES.iter().flat_map(|key| kustomization[key].items()) {
            objects = self.patch(parent(path), entry, objects)?;
        }
        objects = in_namespace(objects, &kustomization["namespace"]);
        for entry in kustomization["replacements"].items() {
            let file = entry["path"]
                .text()
                .and_then(|relative| resolve(parent(path), relative));
            let documents = file
                .map(|file| self.documents.read(&file))
                .transpose()?
                .flatten();
            for document in documents.as_deref().unwrap_or(std::slice::from_ref(entry)) {
                // A file holds one, or a list of them.
                objects = document
                    .items()
                    .iter()
                    .chain([document])
                    .filter(|it| !it["source"].is_null())
                    .fold(objects, patch::replace);
            }
        }
        Ok(objects)
    }

    /// Adds a ConfigMap, or changes that of a base. It keeps its plain name, by which releases refer to it.
    fn generate(
        &self,
        folder: &str,
        generator: &Located,
        mut objects: Vec<Located>,
    ) -> Vec<Located> {
        let mut data = Vec::new();
        for entry in generator["files"].texts() {
            let (key, relative) = entry.split_once('=').unwrap_or((base_name(entry), entry));
            let file = resolve(folder, relative)
                .and_then(|path| self.documents.checkout.file(&path).ok()?);
            // The key of a file that cannot be read stays out, and is then named as missing.
            if let Some(file) = file
                && let Ok(text) = file.text()
            {
                data.push((
                    key,
                    Located {
                        file: file.name.into(),
                        line: 0,
                        ..generator.with_text(&text)
                    },
                ));
            }
        }
        for (key, text) in generator["literals"]
            .texts()
            .filter_map(|entry| entry.split_once('='))
        {
            data.push((key, generator.with_text(text)));
        }
        let metadata = ["name", "namespace"].map(|key| (key, generator[key].clone()));
        let generated = generator.with_entries([
            ("apiVersion", generator.with_text("v1")),
            ("kind", generator.with_text("ConfigMap")),
            ("metadata", generator.with_entries(metadata)),
            ("data", generator.with_entries(data)),
        ]);
        let base = objects
            .iter_mut()
            .find(|it| it.kind() == "ConfigMap" && it.name() == generated.name());
        match (base, generator["behavior"].text()) {
            (Some(base), Some("merge")) => {
                *base = base.with_entry(
                    "data",
                    Some(patch::merge(&base["data"], &generated["data"])),
                )
            }
            (Some(base), Some("replace")) => {
                *base = base.with_entry("data", Some(generated["data"].clone()))
            }
            _ => objects.push(generated),
        }
        objects
    }

    /// `entry` is a path, a patch as text, or a mapping with one of those and a target.
    fn patch(
        &mut self,
        folder: &str,
        entry: &Located,
        objects: Vec<Located>,
    ) -> Result<Vec<Located>> {
        let inline = entry["patch"].or(entry);
        let is_inline =
            !entry["patch"].is_null() || entry.text().is_some_and(|text| text.contains('\n'));
        let documents = if objects.is_empty() {
            Vec::new()
        } else if !inline.items().is_empty() {
            vec![inline.clone()]
        } else if is_inline {
            inline.embedded()?
        } else if let Some(path) = entry["path"]
            .or(entry)
            .text()
            .and_then(|relative| resolve(folder, relative))
        {
            let documents = self.documents.read(&path)?.unwrap_or_default();
            self.files.insert(path);
            documents
        } else {
            Vec::new()
        };
        Ok(documents.iter().fold(objects, |objects, document| {
            patch::apply(objects, document, &entry["target"])
        }))
    }

    /// `objects`, and what each Flux Kustomization among them applies. `trail` has the folders that led here.
    fn follow(&mut self, objects: Vec<Located>, trail: &[&str]) -> Result<Vec<Located>> {
        let mut applied = Vec::new();
        for object in &objects {
            let Some(folder) = self.folder_of(object) else {
                continue;
            };
            if trail.contains(&folder.as_str()) || trail.len() > limits::FOLDER_DEPTH {
                continue;
            }
            let spec = &object["spec"];
            let mut children = self.folder(&folder)?;
            for component in spec["components"].texts() {
                if let Some(path) = included_file(self.documents, &folder, component) {
                    children = self.file(&path, children)?;
                }
            }
            // In Flux's older API versions, an entry of `patchesStrategicMerge` is the patch itself.
            for patch in spec["patchesStrategicMerge"].items() {
                children = patch::apply(children, patch, &Located::default());
            }
            for entry in spec["patches"]
                .items()
                .iter()
                .chain(spec["patchesJson6902"].items())
            {
                children = self.patch(&folder, entry, children)?;
            }
            let children = in_namespace(children, &spec["targetNamespace"]);
            applied.extend(self.follow(children, &[trail, &[&folder]].concat())?);
        }
        Ok([objects, applied].concat())
    }

    /// The folder of this repository that a Flux Kustomization applies.
    fn folder_of(&self, object: &Located) -> Option<String> {
        if !object.is("kustomize.toolkit.fluxcd.io", "Kustomization") {
            return None;
        }
        let spec = &object["spec"];
        let path = resolve("", spec["path"].text().unwrap_or_default())?;
        // Every repository has a top, so that path may well be in another.
        let is_own_source = spec["sourceRef"]["name"].text() == Some("flux-system")
            || spec["targetNamespace"].is_null();
        if path.is_empty() && !is_own_source {
            return None;
        }
        self.documents.checkout.folder(&path)
    }

    /// Where a folder has no kustomization, Flux takes every manifest below it, and every folder that has one.
    fn folder(&mut self, folder: &str) -> Result<Vec<Located>> {
        if let Some(path) = self.documents.kustomization_in(folder) {
            return self.file(path, Vec::new());
        }
        let mut objects = Vec::new();
        for path in self.documents.checkout.paths_below(folder) {
            let outermost = parents(path)
                .filter(|inner| below(inner, folder).is_some())
                .find_map(|inner| self.documents.kustomization_in(inner));
            if outermost.is_none_or(|kustomization| kustomization == path) {
                objects = self.file(path, objects)?;
            }
        }
        Ok(objects)
    }
}

fn matters(object: &Located) -> bool {
    let group = object.api().0;
    group.ends_with("fluxcd.io") || group == "argoproj.io" || object.is("", "ConfigMap")
}

fn in_namespace(objects: Vec<Located>, namespace: &Located) -> Vec<Located> {
    if namespace.text().is_none() {
        return objects;
    }
    let moved = |object: &Located| {
        object.with_entry(
            "metadata",
            Some(object["metadata"].with_entry("namespace", Some(namespace.clone()))),
        )
    };
    objects.iter().map(moved).collect()
}
