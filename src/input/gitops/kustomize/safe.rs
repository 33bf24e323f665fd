//! A kustomization that can run nothing, fetch nothing, and read only files of the repository.
//!
//! Every path in it is resolved here, and written anew as a local one. What does not lead to a file of the repository
//! is taken out, and so is every plugin that is not built in.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::input::gitops::checkout::resolve;
use crate::input::gitops::documents::{Documents, FileRole};
use crate::model::paths::{base_name, join, parent};
use crate::yaml::{Json, Located};

/// What a key of a kustomization, or of a built-in plugin, holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// Files and folders to build on.
    Resources,
    Files,
    /// Each a file, or `KEY=FILE`.
    KeyedFiles,
    /// Each a file, or a patch as text.
    Patches,
    /// Each a file of plugins, or those as text.
    Plugins,
    /// Charts, which kustomize would have Helm download.
    Charts,
    /// No path, though it may have a key called so.
    Data,
    Other,
}

impl Holds {
    /// kustomize reads keys in any case.
    fn under(key: &str) -> Self {
        match key.to_lowercase().as_str() {
            "resources" | "bases" | "components" => Self::Resources,
            "path" | "crds" | "configurations" | "envs" | "env" | "targetfilepath" => Self::Files,
            "files" => Self::KeyedFiles,
            "patchesstrategicmerge" | "patches" | "paths" => Self::Patches,
            "generators" | "transformers" | "validators" => Self::Plugins,
            "helmcharts" | "helmglobals" | "helmchartinflationgenerator" => Self::Charts,
            "fields" | "fieldspecs" | "pairs" | "labels" | "annotations" | "commonlabels"
            | "commonannotations" => Self::Data,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub struct Safe {
    pub kustomization: Json,
    /// The files and kustomizations that it builds on, in order.
    pub resources: Vec<String>,
    /// The other files that it reads, such as patches.
    pub parts: BTreeSet<String>,
    /// Files that stand for text in it, by their paths.
    pub written: BTreeMap<String, String>,
    /// The addresses that were taken out.
    pub remote: BTreeSet<String>,
    /// Whether anything was taken out.
    pub is_cut: bool,
}

/// Those of a checkout, by their paths.
pub struct Kustomizations(pub BTreeMap<String, Safe>);

impl Kustomizations {
    pub fn of(documents: &Documents) -> Self {
        let all = Vec::from_iter(documents.with_role(FileRole::Kustomization));
        let safe = all.into_par_iter().map(|(path, file)| {
            let written = file
                .objects()
                .first()
                .map(Located::to_json)
                .unwrap_or_default();
            (path.clone(), Safe::of(documents, parent(path), &written))
        });
        Self(safe.collect())
    }

    /// The files that hold parts of objects.
    pub fn parts(&self) -> BTreeSet<String> {
        self.0.values().flat_map(|it| it.parts.clone()).collect()
    }
}

/// Whether kustomize would fetch or clone this entry.
fn is_remote(entry: &str) -> bool {
    let host = entry.split('/').next().unwrap_or_default();
    host.contains([':', '@']) || host == "github.com"
}

impl Safe {
    pub fn of(documents: &Documents, folder: &str, kustomization: &Json) -> Self {
        let mut maker = Maker {
            documents,
            folder,
            safe: Self::default(),
        };
        let kustomization = maker.value(kustomization, Holds::Other).unwrap_or_default();
        Self {
            kustomization,
            ..maker.safe
        }
    }

    /// Whether it only lists files, and perhaps gives them a namespace.
    pub fn is_plain(&self) -> bool {
        let mut keys = self.kustomization.as_object().into_iter().flatten();
        keys.all(|(key, value)| {
            let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            is_empty
                || matches!(
                    key.as_str(),
                    "apiVersion" | "kind" | "metadata" | "resources" | "bases" | "namespace"
                )
        })
    }
}

struct Maker<'a> {
    documents: &'a Documents<'a>,
    folder: &'a str,
    safe: Safe,
}

impl Maker<'_> {
    /// `None` for what is taken out.
    fn value(&mut self, value: &Json, holds: Holds) -> Option<Json> {
        let safe = self.made_safe(value, holds);
        self.safe.is_cut |= safe.is_none();
        safe
    }

    fn made_safe(&mut self, value: &Json, holds: Holds) -> Option<Json> {
        match (value, holds) {
            (_, Holds::Charts) => None,
            (_, Holds::Data) => Some(value.clone()),
            (Json::Array(items), _) => Some(
                items
                    .iter()
                    .filter_map(|it| self.value(it, holds))
                    .collect(),
            ),
            (Json::Object(entries), _) => {
                let mut safe = serde_json::Map::new();
                // Go takes some other letters for those of ASCII.
                for (key, value) in entries.iter().filter(|(key, _)| key.is_ascii()) {
                    // One text in place of a list is the patches themselves.
                    let is_text = key == "patches" && value.is_string();
                    match self.value(
                        value,
                        if is_text {
                            Holds::Data
                        } else {
                            Holds::under(key)
                        },
                    ) {
                        Some(value) => drop(safe.insert(key.clone(), value)),
                        // An entry whose file is gone goes with it.
                        None if holds != Holds::Other && key.eq_ignore_ascii_case("path") => {
                            return None;
                        }
                        None => {}
                    }
                }
                Some(safe.into())
            }
            (_, Holds::Other) | (Json::Null, _) => Some(value.clone()),
            (Json::String(text), _) => self.entry(text, holds).map(Json::from),
            _ => None,
        }
    }

    fn entry(&mut self, text: &str, holds: Holds) -> Option<String> {
        let is_inline = text.contains('\n') || text.starts_with('{');
        match holds {
            Holds::Resources => self.resource(text),
            Holds::KeyedFiles => {
                let (key, path) = text.split_once('=').unwrap_or((base_name(text), text));
                Some(format!("{key}={}", self.part(path)?))
            }
            Holds::Patches if is_inline => Some(self.write(text.into())),
            Holds::Plugins if is_inline => self.plugins(&Located::objects("", text).ok()?),
            Holds::Plugins => {
                let path = self.file(text)?;
                let plugins = self.documents.read(&path).ok()??;
                self.safe.parts.insert(path);
                self.plugins(&plugins)
            }
            Holds::Files | Holds::Patches | Holds::Charts | Holds::Data | Holds::Other => {
                self.part(text)
            }
        }
    }

    fn resource(&mut self, text: &str) -> Option<String> {
        let documents = self.documents;
        let in_folder = || {
            let path = resolve(self.folder, text).filter(|it| !documents.files.contains_key(it))?;
            let folder = documents.checkout.folder(&path)?;
            Some((documents.kustomization_in(&folder)?.clone(), folder))
        };
        let found = in_folder().filter(|_| !is_remote(text));
        let (file, named) = found.or_else(|| self.file(text).map(|path| (path.clone(), path)))?;
        self.safe.resources.push(file);
        Some(self.local(&named))
    }

    fn part(&mut self, text: &str) -> Option<String> {
        let path = self.file(text)?;
        self.safe.parts.insert(path.clone());
        Some(self.local(&path))
    }

    /// The file of the repository that an entry names.
    fn file(&mut self, text: &str) -> Option<String> {
        if is_remote(text) {
            self.safe.remote.insert(text.into());
            return None;
        }
        let path = resolve(self.folder, text).filter(|_| !text.starts_with('/'))?;
        match self.documents.files.get(&path) {
            Some(parsed) => Some(parsed.name.clone()),
            None => Some(self.documents.checkout.file(&path).ok()??.name),
        }
    }

    /// A file of those among `plugins` that kustomize runs by itself.
    fn plugins(&mut self, plugins: &[Located]) -> Option<String> {
        let is_built_in = |it: &&Located| {
            it["apiVersion"].text() == Some("builtin") && !it.kind().starts_with("HelmChart")
        };
        let mut text = String::new();
        for plugin in plugins.iter().filter(is_built_in) {
            // An annotation can make a plugin a container to run.
            let metadata = plugin["metadata"].with_entry("annotations", None);
            let plugin = plugin.with_entry("metadata", Some(metadata)).to_json();
            // kustomize would open what a list holds, whatever its own kind is.
            if plugin.get("items").is_none() {
                text += &format!("---\n{}\n", self.value(&plugin, Holds::Other)?);
            }
        }
        (!text.is_empty()).then(|| self.write(text))
    }

    fn write(&mut self, text: String) -> String {
        let name = format!("crdlint-{}.yaml", hex::encode(&Sha256::digest(&text)[..16]));
        let path = join(self.folder, &name);
        self.safe.written.insert(path.clone(), text);
        self.local(&path)
    }

    /// What starts with `./` is never taken for an address.
    fn local(&self, path: &str) -> String {
        let depth = self.folder.split('/').filter(|it| !it.is_empty()).count();
        format!("./{}{path}", "../".repeat(depth))
    }
}
