//! From each entry point through its kustomizations, and through the Flux Kustomizations among their objects.
//!
//! kustomize builds those that read a file in focus. Of the others, the objects are taken as they are written, which
//! only serves to find the sources and the parents of the first.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;

use super::builder::{Builder, Files};
use super::layer;
use super::safe::{Kustomizations, Safe};
use crate::error::{Error, Result};
use crate::input::gitops::checkout::resolve;
use crate::input::gitops::documents::{Documents, FileRole, KUSTOMIZATIONS, chart_of_template};
use crate::input::gitops::places::Places;
use crate::limits;
use crate::model::paths::{base_name, below, is_manifest, join, parent, parents};
use crate::yaml::{Json, Located};

/// The keys under which an object has what its Flux Kustomization does to it after the build.
pub const POST_BUILD: &str = "crdlint postBuild";
pub const NOT_PRUNED: &str = "crdlint notPruned";
const ORIGIN: &str = "config.kubernetes.io/origin";

/// What has to be known exactly.
#[derive(Default)]
pub struct Focus {
    /// Files, and with a `/` at their end the folders whose files Flux lists itself.
    pub files: BTreeSet<String>,
    /// The API groups whose objects are wanted, beside those that deploy charts.
    pub groups: BTreeSet<String>,
}

/// The objects that come from one entry point. That is often a cluster.
#[derive(Default)]
pub struct Build {
    /// A kustomization, or a file that none lists.
    pub root: String,
    pub objects: Vec<Located>,
    /// The files that went into it, as in [`Focus::files`].
    pub files: BTreeSet<String>,
    /// Those of them that kustomize has read, with nothing taken out beside them.
    pub built: BTreeSet<String>,
    /// Those that a Flux Kustomization with `prune` applies.
    pub pruned: BTreeSet<String>,
    /// Each kustomization that Flux adds something to, with that.
    pub layers: BTreeSet<(String, String)>,
    pub failures: Vec<Failure>,
}

/// A kustomization that kustomize refuses.
#[derive(Clone)]
pub struct Failure {
    pub path: String,
    pub message: String,
    /// Whether something was taken out of it, which may be the cause.
    pub is_cut: bool,
    pub files: BTreeSet<String>,
}

impl Focus {
    pub fn add(&mut self, file: &str) {
        let folders = parents(file).chain([""]).map(|folder| format!("{folder}/"));
        self.files.extend(folders.chain([file.to_owned()]));
    }
}

impl Build {
    fn extend(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.files.extend(other.files);
        self.built.extend(other.built);
        self.pruned.extend(other.pruned);
        self.layers.extend(other.layers);
        self.failures.extend(other.failures);
    }
}

/// A build for each entry point that no other reaches.
pub fn builds(
    documents: &Documents,
    kustomizations: &Kustomizations,
    focus: &Focus,
    builder: &Builder,
) -> Result<Vec<Build>> {
    let all = kustomizations.0.values();
    let included: BTreeSet<&String> = all
        .flat_map(|it| it.resources.iter().chain(&it.parts))
        .collect();
    let roots = documents.files.iter().filter(|(path, file)| {
        matches!(file.role, FileRole::Manifests | FileRole::Kustomization)
            && !included.contains(path)
    });
    let roots = Vec::from_iter(roots.map(|(path, _)| path.as_str()));
    let as_written = Walk {
        documents,
        kustomizations,
        focus: &Focus::default(),
        builder,
    };
    let written: Vec<Result<Build>> = roots.par_iter().map(|root| as_written.root(root)).collect();
    let mut written = written.into_iter().collect::<Result<Vec<_>>>()?;
    // Flux's entry point reaches itself, so the largest build is taken to be the outermost.
    written.sort_by_key(|build| Reverse(build.files.len()));
    let mut reached = BTreeSet::new();
    written.retain(|build| {
        let is_outermost = !reached.contains(&build.root);
        if is_outermost {
            reached.extend(build.files.iter().cloned());
        }
        is_outermost
    });
    written.sort_by(|one, other| one.root.cmp(&other.root));
    let exact = Walk {
        focus,
        ..as_written
    };
    let build = |written: Build| match exact.is_in_focus(&written) {
        true => exact.root(&written.root),
        false => Ok(written),
    };
    let builds: Vec<Result<Build>> = written.into_par_iter().map(build).collect();
    builds.into_iter().collect()
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    documents: &'a Documents<'a>,
    kustomizations: &'a Kustomizations,
    focus: &'a Focus,
    builder: &'a Builder,
}

/// A kustomization to build.
struct Unit<'a> {
    /// Its file, or for one that Flux makes, its folder with a `/`.
    name: &'a str,
    folder: &'a str,
    safe: &'a Safe,
    /// The `spec` of the Flux Kustomization that applies it, or null.
    spec: &'a Located,
}

/// What a kustomization builds on, to any depth.
#[derive(Default)]
struct Closure<'a> {
    kustomizations: Vec<(&'a str, &'a Safe)>,
    manifests: BTreeSet<&'a str>,
    steps: usize,
}

impl<'a> Walk<'a> {
    fn is_in_focus(&self, build: &Build) -> bool {
        !build.files.is_disjoint(&self.focus.files)
    }

    fn root(&self, root: &str) -> Result<Build> {
        let spec = &Located::default();
        let build = match self.kustomizations.0.get(root) {
            // A component has nothing to act on by itself.
            Some(safe) if safe.kustomization["kind"] != "Component" => {
                let folder = parent(root);
                self.unit(
                    &Unit {
                        name: root,
                        folder,
                        safe,
                        spec,
                    },
                    &[],
                )?
            }
            _ => {
                let own = Build {
                    objects: self.written_in(root).cloned().collect(),
                    files: [root.to_owned()].into(),
                    ..Build::default()
                };
                self.with_applied(own, &[])?
            }
        };
        Ok(Build {
            root: root.into(),
            ..build
        })
    }

    fn written_in(&self, path: &str) -> impl Iterator<Item = &'a Located> {
        let file = self.documents.files.get(path);
        let manifests = file.filter(|it| it.role == FileRole::Manifests);
        manifests
            .into_iter()
            .flat_map(|it| it.objects())
            .filter(|it| deploys(it))
    }

    /// `trail` has the folders that Flux Kustomizations have led through.
    fn unit(&self, unit: &Unit, trail: &[&str]) -> Result<Build> {
        let mut closure = Closure::default();
        let objects = self.listed(unit.name, unit.safe, &mut Vec::new(), &mut closure)?;
        let parts = closure
            .kustomizations
            .iter()
            .flat_map(|(path, it)| it.parts.iter().map(String::as_str).chain([*path]));
        let files: BTreeSet<String> = parts
            .chain(closure.manifests.iter().copied())
            .map(Into::into)
            .collect();
        let own = |objects: Vec<Located>| Build {
            objects: objects
                .iter()
                .map(|it| with_afterwards(it, unit.spec))
                .collect(),
            files: files.clone(),
            pruned: if unit.spec["prune"].to_json() == true {
                files.clone()
            } else {
                BTreeSet::new()
            },
            ..Build::default()
        };
        let is_plain = closure.kustomizations.iter().all(|(_, it)| it.is_plain());
        let has_bearing = !objects.is_empty()
            || !self.focus.groups.is_empty()
            || files.iter().any(|it| self.generates(it));
        if is_plain || !has_bearing || self.focus.files.is_empty() {
            return self.with_applied(own(objects), trail);
        }
        let as_written = Walk {
            focus: &Focus::default(),
            ..*self
        };
        let written = as_written.with_applied(own(objects.clone()), trail)?;
        if !self.is_in_focus(&written) {
            return Ok(written);
        }
        let is_cut = closure.kustomizations.iter().any(|(_, it)| it.is_cut);
        let reply = match self.build(unit, &closure) {
            Err(Error::MissingTool { .. }) if self.builder.is_optional => {
                return self.with_applied(own(objects), trail);
            }
            reply => reply?,
        };
        let build = match reply {
            Ok(objects) => Build {
                built: if is_cut {
                    BTreeSet::new()
                } else {
                    files.clone()
                },
                ..own(objects)
            },
            Err(message) => Build {
                failures: vec![Failure {
                    path: unit.name.into(),
                    message,
                    is_cut,
                    files: files.clone(),
                }],
                ..own(objects)
            },
        };
        self.with_applied(build, trail)
    }

    fn generates(&self, path: &str) -> bool {
        let safe = self.kustomizations.0.get(path);
        safe.is_some_and(|it| {
            ["configMapGenerator", "secretGenerator"]
                .iter()
                .any(|key| !it.kustomization[key].is_null())
        })
    }

    /// The objects that a kustomization lists, in its namespace. `open` are those that it is part of.
    fn listed<'s>(
        &self,
        name: &'s str,
        safe: &'s Safe,
        open: &mut Vec<&'s str>,
        closure: &mut Closure<'s>,
    ) -> Result<Vec<Located>>
    where
        'a: 's,
    {
        closure.steps += 1 + safe.resources.len();
        if closure.steps > limits::KUSTOMIZE_STEPS || open.len() > limits::FOLDER_DEPTH {
            let cause = format!(
                "kustomizations include each other more than the limit of {} times, or {} deep",
                limits::KUSTOMIZE_STEPS,
                limits::FOLDER_DEPTH
            );
            return Err(Error::input(name, cause));
        }
        closure.kustomizations.push((name, safe));
        open.push(name);
        let mut objects = Vec::new();
        for path in &safe.resources {
            match self.kustomizations.0.get(path) {
                Some(_) if open.contains(&path.as_str()) => {}
                Some(inner) => objects.extend(self.listed(path, inner, open, closure)?),
                None => {
                    closure.manifests.insert(path);
                    objects.extend(self.written_in(path).cloned());
                }
            }
        }
        open.pop();
        closure.steps += objects.len();
        let Some(namespace) = safe.kustomization["namespace"].as_str() else {
            return Ok(objects);
        };
        let moved = |object: &Located| {
            let metadata =
                object["metadata"].with_entry("namespace", Some(object.with_text(namespace)));
            object.with_entry("metadata", Some(metadata))
        };
        Ok(objects.iter().map(moved).collect())
    }

    fn build(
        &self,
        unit: &Unit,
        closure: &Closure,
    ) -> Result<std::result::Result<Vec<Located>, String>> {
        let checkout = self.documents.checkout;
        let (mut copied, mut own) = (Files::new(), Files::new());
        let parts = Vec::from_iter(
            closure
                .kustomizations
                .iter()
                .flat_map(|(_, it)| &it.parts)
                .map(String::as_str),
        );
        for path in closure.manifests.iter().chain(&parts) {
            // A file of that name is read as a kustomization if its folder is built, and only safe ones may be there.
            let is_shadowed = KUSTOMIZATIONS.contains(&base_name(path))
                && self.documents.kustomization_in(parent(path)).is_some();
            if let Some(file) = checkout.file(path)?.filter(|_| !is_shadowed) {
                copied.insert((*path).into(), file.bytes()?);
            }
        }
        for (name, safe) in &closure.kustomizations {
            let mut kustomization = safe.kustomization.clone();
            if let Json::Object(keys) = &mut kustomization {
                // Releases name a generated ConfigMap without its hash.
                keys.insert(
                    "generatorOptions".into(),
                    json!({"disableNameSuffixHash": true}),
                );
                if *name == unit.name {
                    keys.insert("buildMetadata".into(), json!(["originAnnotations"]));
                }
            }
            let path = if name.ends_with('/') {
                join(unit.folder, "Kustomization")
            } else {
                (*name).into()
            };
            own.insert(path, Arc::new(kustomization.to_string().into()));
            own.extend(
                safe.written
                    .iter()
                    .map(|(path, text)| (path.clone(), Arc::new(text.clone().into()))),
            );
        }
        let output = match self.builder.build(unit.folder, &copied, &own)? {
            Ok(output) => output,
            Err(message) => return Ok(Err(message)),
        };
        let names = closure.kustomizations.iter().map(|(name, _)| *name);
        let places = Places::new(
            checkout,
            parts.iter().copied().chain(names).chain([&*unit.spec.file]),
        );
        let wanted = |it: &&Located| deploys(it) || self.focus.groups.contains(it.api().0);
        let made = Located::objects(unit.name, &output)?;
        Ok(Ok(made
            .iter()
            .filter(wanted)
            .map(|it| self.located(it, unit, &places))
            .collect()))
    }

    fn located(&self, made: &Located, unit: &Unit, places: &Places) -> Located {
        let annotations = &made["metadata"]["annotations"];
        let origin = annotations[ORIGIN].embedded().unwrap_or_default();
        let written = origin
            .first()
            .and_then(|it| it["path"].or(&it["configuredIn"]).text());
        let file = written
            .and_then(|it| resolve(unit.folder, it))
            .unwrap_or(unit.name.into());
        let others =
            Some(annotations.with_entry(ORIGIN, None)).filter(|it| it.entries().next().is_some());
        let made = made.with_entry(
            "metadata",
            Some(made["metadata"].with_entry("annotations", others)),
        );
        let written = self
            .documents
            .read(&file)
            .ok()
            .flatten()
            .unwrap_or_default();
        places.locate(&made, &file, &written)
    }

    /// `own`, and what each Flux Kustomization among its objects applies.
    fn with_applied(&self, mut own: Build, trail: &[&str]) -> Result<Build> {
        let apply = |object: &Located| {
            let folder = self.folder_of(object)?;
            let is_new = !trail.contains(&folder.as_str()) && trail.len() <= limits::FOLDER_DEPTH;
            is_new.then(|| self.applied(&folder, &object["spec"], &[trail, &[&folder]].concat()))
        };
        let applied: Vec<Result<Build>> = own.objects.par_iter().filter_map(apply).collect();
        for build in applied {
            own.extend(build?);
        }
        Ok(own)
    }

    fn applied(&self, folder: &str, spec: &Located, trail: &[&str]) -> Result<Build> {
        let listing = format!("{folder}/");
        let (name, written) = match self.documents.kustomization_in(folder) {
            Some(path) => (
                path,
                self.documents.files[path]
                    .objects()
                    .first()
                    .map(Located::to_json)
                    .unwrap_or_default(),
            ),
            None => (&listing, json!({"resources": self.manifests_below(folder)})),
        };
        let layer = layer::of(spec);
        let added = (name.clone(), Json::from(layer.clone()).to_string());
        let safe = &Safe::of(self.documents, folder, &layer::over(written, layer));
        let mut build = self.unit(
            &Unit {
                name,
                folder,
                safe,
                spec,
            },
            trail,
        )?;
        build.layers.insert(added);
        Ok(build)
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
            || self.documents.kustomization_in("").is_some() && spec["targetNamespace"].is_null();
        if path.is_empty() && !is_own_source {
            return None;
        }
        self.documents.checkout.folder(&path)
    }

    /// Where a folder has no kustomization, Flux takes every manifest below it, and every folder that has one.
    fn manifests_below(&self, folder: &str) -> BTreeSet<String> {
        let checkout = self.documents.checkout;
        let mut entries = BTreeSet::new();
        for path in checkout.paths_below(folder) {
            let mut inner = parents(path).filter(|inner| below(inner, folder).is_some());
            let entry = match inner.find(|inner| self.documents.kustomization_in(inner).is_some()) {
                Some(inner) => inner,
                None if is_manifest(path)
                    && self.documents.holds_objects(path)
                    && chart_of_template(checkout, path).is_none() =>
                {
                    path
                }
                None => continue,
            };
            entries.extend(below(entry, folder).map(|it| format!("./{it}")));
        }
        entries
    }
}

/// Whether an object is of a kind that has a say in which chart is deployed.
fn deploys(object: &Located) -> bool {
    let group = object.api().0;
    group.ends_with("fluxcd.io")
        || matches!(group, "argoproj.io" | "helm.cattle.io")
        || object.is("", "ConfigMap")
        || object.is("", "Secret")
}

fn with_afterwards(object: &Located, spec: &Located) -> Located {
    let post_build = Some(spec["postBuild"].clone()).filter(|it| !it.is_null());
    let not_pruned = Some(spec["prune"].clone()).filter(Located::is_false);
    if post_build.is_none() && not_pruned.is_none() {
        return object.clone();
    }
    object
        .with_entry(POST_BUILD, post_build)
        .with_entry(NOT_PRUNED, not_pruned)
}
