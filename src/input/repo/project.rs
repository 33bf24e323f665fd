//! The settings that a repository keeps for crdlint and for chart-testing, and the charts that they select.

use std::collections::BTreeSet;
use std::path::Path;

use super::branch::TargetBranch;
use crate::error::{Error, Result};
use crate::input::source::{File, Folder, base_name, disk, join};
use crate::judge::policy::Config;
use crate::yaml::{self, Json};

const CONFIG_FILES: [&str; 2] = [".crdlint.yaml", ".crdlint.yml"];
const CT_FILES: [&str; 6] = [
    "ct.yaml",
    ".ct/ct.yaml",
    ".github/ct.yaml",
    ".github/linters/ct.yaml",
    ".github/configs/ct-lint.yaml",
    ".ct.yaml",
];
/// Folders whose charts are not released.
const ASIDE: [&str; 10] = [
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

/// What the repository says of itself.
#[derive(Debug, Default)]
pub struct Project {
    pub config: Config,
    /// The name of the configuration in reports.
    pub config_file: String,
    /// What the paths of values files in the configuration are relative to.
    config_folder: Option<Folder>,
    ct: Json,
}

impl Project {
    /// Looks for the configuration in `start` and above it, up to the top of the repository.
    ///
    /// A pull request can change these files, so they and what they name are held to the rule on links.
    pub fn read(start: &Path, given: Option<&Path>, follow_outside_links: bool) -> Result<Self> {
        let open =
            |path: &Path| Ok::<_, Error>(disk::open(path, follow_outside_links)?.folder().cloned());
        let parent = |folder: &Folder| {
            let is_top = folder
                .path_in_repository()
                .is_none_or(|path| path.is_empty());
            if is_top {
                None
            } else {
                folder.find("..").ok()??.folder().cloned()
            }
        };
        let folders: Vec<Folder> = std::iter::successors(open(start)?, parent).collect();
        let config = match given {
            Some(path) => {
                let folder = path
                    .parent()
                    .filter(|folder| *folder != Path::new(""))
                    .unwrap_or(Path::new("."));
                Some(disk::given_file(path)?).zip(open(folder)?)
            }
            None => first_file(&folders, &CONFIG_FILES)?,
        };
        let mut project = Self::default();
        if let Some((file, folder)) = config {
            project.config = Config::parse(&file.name, &file.text()?)?;
            (project.config_file, project.config_folder) = (file.name, Some(folder));
        }
        if let Some((file, _)) = first_file(folders.last(), &CT_FILES)? {
            project.ct = yaml::first_document(&file.name, &file.text()?)?.to_json();
        }
        Ok(project)
    }

    /// A file that the configuration names.
    pub fn file(&self, path: &str) -> Result<File> {
        let file = self
            .config_folder
            .as_ref()
            .map(|folder| folder.file(path))
            .transpose()?
            .flatten();
        file.ok_or_else(|| {
            Error::input(
                &self.config_file,
                format!("names {path}, and there is no such file"),
            )
        })
    }

    /// Whether the configuration is in the working directory.
    pub fn is_here(&self) -> bool {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        matches!(&self.config_folder, Some(Folder::Disk(folder)) if folder.path == here)
    }

    pub fn hints(&self, given: Option<&str>) -> TargetBranch {
        let text = |key: &str| self.ct.get(key).and_then(Json::as_str).map(String::from);
        let required = given
            .map(String::from)
            .or_else(|| self.config.target_branch.clone());
        TargetBranch {
            required,
            branch: text("target-branch"),
            remote: text("remote"),
        }
    }

    /// A list in `ct.yaml`, which may also be written as one string with commas.
    fn ct_list(&self, key: &str) -> Vec<&str> {
        let items = match self.ct.get(key) {
            Some(Json::Array(items)) => items.iter().filter_map(Json::as_str).collect(),
            Some(Json::String(items)) => items.split(',').collect(),
            _ => Vec::new(),
        };
        items
            .into_iter()
            .map(|item| item.trim().trim_start_matches("./").trim_end_matches('/'))
            .collect()
    }

    /// Of `all` the folders that hold a `Chart.yaml`, those to check when run in the folder `here`.
    pub fn select(&self, all: &BTreeSet<String>, here: &str) -> Vec<String> {
        let (ct_charts, ct_folders) = (self.ct_list("charts"), self.ct_list("chart-dirs"));
        let ct_excluded = self.ct_list("excluded-charts");
        let is_wanted = |path: &&String| {
            let Some(below) = below(path, here) else {
                return false;
            };
            let parents: Vec<&str> = below
                .match_indices('/')
                .filter_map(|(at, _)| below.get(..at))
                .collect();
            let is_aside = |parent: &&str| {
                ASIDE.contains(&base_name(parent)) || base_name(parent).starts_with('.')
            };
            let is_vendored = all.contains(here)
                || parents
                    .iter()
                    .any(|parent| all.contains(&join(here, parent)));
            let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
            match () {
                () if below.is_empty() => true,
                () if self.config.exclude.iter().any(|glob| glob.matches(path)) => false,
                () if !self.config.charts.is_empty() => {
                    self.config.charts.iter().any(|glob| glob.matches(path))
                }
                () if ct_excluded.contains(&base_name(path)) => false,
                () if !ct_charts.is_empty() => ct_charts.contains(&path.as_str()),
                () if !ct_folders.is_empty() => {
                    ct_folders.contains(&parent) || ct_folders.contains(&path.as_str())
                }
                () => !is_vendored && !parents.iter().any(is_aside),
            }
        };
        let chosen: Vec<String> = all.iter().filter(is_wanted).cloned().collect();
        // From a chart's `crds/` or `templates/`, it is that chart.
        let around = || {
            all.iter()
                .rev()
                .find(|path| below(here, path).is_some())
                .cloned()
        };
        if chosen.is_empty() {
            around().into_iter().collect()
        } else {
            chosen
        }
    }
}

fn first_file<'a>(
    folders: impl IntoIterator<Item = &'a Folder>,
    names: &[&str],
) -> Result<Option<(File, Folder)>> {
    for folder in folders {
        for name in names {
            if let Some(file) = folder.file(name)? {
                return Ok(Some((file, folder.clone())));
            }
        }
    }
    Ok(None)
}

fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}
