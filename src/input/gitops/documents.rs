//! The files of a checkout that can have a say in which chart is deployed, parsed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::checkout::{Checkout, Checkouts};
use super::placeholder;
use crate::error::{Error, Result};
use crate::input::source::File;
use crate::limits;
use crate::model::paths::{base_name, is_manifest, join};
use crate::yaml::Located;

/// A manifest without any of these words has nothing to do with a release.
const SIGNS: [&str; 6] = [
    "helm.cattle.io",
    "kind: Secret",
    "fluxcd.io",
    "argoproj.io",
    "ConfigMap",
    "HelmChartInflationGenerator",
];
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Files with these endings become YAML only when a tool has filled them in.
const TEMPLATES: [&str; 4] = [".gotmpl", ".j2", ".tmpl", ".tpl"];

pub struct Documents<'a> {
    pub checkout: &'a Checkout,
    /// By path.
    pub files: BTreeMap<String, Arc<ParsedFile>>,
}

pub struct ParsedFile {
    /// The path, with links followed.
    pub name: String,
    pub role: FileRole,
    pub objects: Result<Vec<Located>>,
    /// The text, if it has actions that were masked.
    pub template: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FileRole {
    Manifests,
    Kustomization,
    Helmfile,
    Chart,
    Fleet,
}

impl<'a> Documents<'a> {
    /// The old side and the new one. A file that has not changed is parsed once.
    pub fn of_both(checkouts: &'a Checkouts) -> Result<(Self, Self)> {
        let Checkouts { old, new, changed } = checkouts;
        let new_files = parse_all(new, new.paths.iter())?;
        let mut old_files = new_files.clone();
        let mut differing: BTreeSet<&String> = changed.iter().collect();
        differing.extend(
            new_files
                .iter()
                .filter(|(_, file)| changed.contains(&file.name))
                .map(|(path, _)| path),
        );
        old_files.retain(|path, _| !differing.contains(path));
        old_files.extend(parse_all(
            old,
            differing
                .into_iter()
                .filter(|path| old.paths.contains(*path)),
        )?);
        Ok((
            Self {
                checkout: old,
                files: old_files,
            },
            Self {
                checkout: new,
                files: new_files,
            },
        ))
    }

    /// The path and the file of each that has this role.
    pub fn with_role(&self, role: FileRole) -> impl Iterator<Item = (&String, &ParsedFile)> {
        let files = self.files.iter().map(|(path, file)| (path, &**file));
        files.filter(move |(_, file)| file.role == role)
    }

    /// The path of the kustomization in `folder`.
    pub fn kustomization_in(&self, folder: &str) -> Option<&String> {
        KUSTOMIZATIONS
            .iter()
            .find_map(|name| Some(self.files.get_key_value(&join(folder, name))?.0))
    }

    /// Whether a file of YAML is a manifest, and not values or the settings of some tool.
    pub fn holds_objects(&self, path: &str) -> bool {
        match self.files.get(path) {
            Some(file) => file.objects().iter().any(|it| !it.kind().is_empty()),
            None => {
                let text = self.checkout.text(path);
                text.contains("apiVersion") && text.contains("kind")
            }
        }
    }

    /// The text of the file at `path`, if it is a template.
    pub fn template(&self, path: &str) -> Option<&str> {
        self.files.get(path)?.template.as_deref()
    }

    /// The objects of any file that another names. `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<Located>>> {
        if let Some(parsed) = self.files.get(path) {
            return parsed.objects.clone().map(Some);
        }
        let Some(file) = self.checkout.file(path)? else {
            return Ok(None);
        };
        Ok(Some(Located::objects(&file.name, &file.text()?)?))
    }
}

impl ParsedFile {
    /// None, if the file could not be read.
    pub fn objects(&self) -> &[Located] {
        self.objects.as_deref().unwrap_or_default()
    }
}

pub fn is_template_name(path: &str) -> bool {
    TEMPLATES.iter().any(|ending| path.ends_with(ending))
}

/// The folder of the chart whose templates hold `path`.
pub fn chart_of_template<'a>(checkout: &Checkout, path: &'a str) -> Option<&'a str> {
    let at_top = path.starts_with("templates/").then_some("");
    let deeper = path.match_indices("/templates/").map(|(at, _)| &path[..at]);
    at_top
        .into_iter()
        .chain(deeper)
        .find(|folder| checkout.paths.contains(&join(folder, "Chart.yaml")))
}

fn parse_all<'a>(
    checkout: &Checkout,
    paths: impl Iterator<Item = &'a String>,
) -> Result<BTreeMap<String, Arc<ParsedFile>>> {
    let is_yaml = |path: &&String| {
        is_manifest(path) || is_template_name(path) || base_name(path) == "Kustomization"
    };
    let paths: Vec<&String> = paths.filter(is_yaml).collect();
    let values = AtomicUsize::new(0);
    let counted = |(path, file): (&String, ParsedFile)| {
        let own: usize = file.objects().iter().map(Located::count).sum();
        if values.fetch_add(own, Ordering::Relaxed) + own > limits::REPOSITORY_VALUES {
            let cause = format!(
                "with it, the repository's manifests have more than the limit of {} values",
                limits::REPOSITORY_VALUES
            );
            return Err(Error::input(path, cause));
        }
        Ok((path.clone(), Arc::new(file)))
    };
    let parsed = paths
        .into_par_iter()
        .filter_map(|path| Some((path, parse(checkout, path)?)));
    parsed.map(counted).collect()
}

fn parse(checkout: &Checkout, path: &str) -> Option<ParsedFile> {
    let read = |file: File| Ok((file.lossy_text()?, file));
    let (text, file) = match checkout.file(path).transpose()?.and_then(read) {
        Ok(read) => read,
        // Nothing says that it holds no pin.
        Err(error) => {
            return Some(ParsedFile {
                name: path.into(),
                role: FileRole::Manifests,
                objects: Err(error),
                template: None,
            });
        }
    };
    let role = role_of(path, &text)?;
    let may_be_template = role == FileRole::Helmfile
        || is_template_name(path)
        || chart_of_template(checkout, path).is_some();
    let template = (may_be_template && text.contains("{{")).then_some(text);
    let text = match &template {
        Some(text) => Ok(placeholder::masked(text)),
        None => file.text(),
    };
    let objects = text.and_then(|text| match role {
        FileRole::Helmfile => Ok(Located::of_helmfile(&file.name, &text)?),
        _ => Ok(Located::objects(&file.name, &text)?),
    });
    Some(ParsedFile {
        name: file.name,
        role,
        objects,
        template,
    })
}

fn role_of(path: &str, text: &str) -> Option<FileRole> {
    let name = base_name(path);
    let has_key = |key: &str| text.starts_with(key) || text.contains(&format!("\n{key}"));
    let is_named_helmfile = path.contains("helmfile");
    if is_kustomization(name, text) {
        Some(FileRole::Kustomization)
    } else if matches!(name, "fleet.yaml" | "fleet.yml") && !has_key("kind:") {
        Some(FileRole::Fleet)
    } else if name == "Chart.yaml" || name == "requirements.yaml" {
        Some(FileRole::Chart)
    } else if !name.starts_with("values")
        && !has_key("kind:")
        && (has_key("releases:")
            || is_named_helmfile && (has_key("repositories:") || text.contains("\"releases\"")))
    {
        Some(FileRole::Helmfile)
    } else {
        SIGNS
            .iter()
            .any(|sign| text.contains(sign))
            .then_some(FileRole::Manifests)
    }
}

/// Some repositories give a file with Flux's own Kustomization this name too.
fn is_kustomization(name: &str, text: &str) -> bool {
    KUSTOMIZATIONS.contains(&name)
        && !text
            .lines()
            .any(|line| line.starts_with("apiVersion: kustomize.toolkit.fluxcd.io"))
}
