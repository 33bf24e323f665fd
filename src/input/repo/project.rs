//! The settings that a repository keeps for crdlint and for chart-testing, and the charts that they select.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::branch::TargetBranch;
use super::ci::CiBuild;
use super::discover;
use crate::error::{Error, Result};
use crate::input::source::{File, Folder, disk};
use crate::model::config::Config;
use crate::model::paths::{base_name, below, join, parent, parents};
use crate::yaml::{self, Json};

const CONFIG_FILE: &str = ".crdlint";
/// Where chart-testing looks for its configuration, and where repositories usually keep it. Each may end in `.yml` too.
const CT_FILES: [&str; 9] = [
    "ct",
    ".ct/ct",
    ".github/ct",
    ".github/linters/ct",
    ".github/configs/ct-lint",
    ".ct",
    ".github/ct-lint",
    ".github/config/ct",
    ".github/configs/ct",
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
    ci: CiBuild,
    working_directory: PathBuf,
}

impl Project {
    /// Looks for the configuration in `start` and above it, up to the top of the repository.
    ///
    /// A pull request can change these files, so they and what they name are held to the rule on links.
    pub fn read(start: &Path, given: Option<&Path>, follow_outside_links: bool) -> Result<Self> {
        let open = |path: &Path| -> Result<Option<Folder>> {
            let entry = disk::open(path, follow_outside_links)?;
            Ok(entry.folder().cloned().map(Folder::Disk))
        };
        let folders: Vec<Folder> =
            std::iter::successors(open(start)?, parent_in_repository).collect();
        let config = match given {
            Some(path) => {
                let file = disk::given_file(path)?;
                let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
                open(&folder)?.map(|folder| (file, folder))
            }
            None => first_file(&folders, &[CONFIG_FILE])?,
        };
        let mut project = Self {
            ci: CiBuild::read(),
            working_directory: Path::new(".").canonicalize().unwrap_or_default(),
            ..Self::default()
        };
        if let Some((file, folder)) = config {
            project.config = Config::parse(&file.name, &file.text()?)?;
            project.config_file = file.name;
            project.config_folder = Some(folder);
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
        matches!(&self.config_folder, Some(Folder::Disk(folder)) if folder.path == self.working_directory)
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
            ci: self.ci.clone(),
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
        let mut chosen: Vec<String> = all
            .iter()
            .filter(|path| self.is_selected(path, all, here))
            .cloned()
            .collect();
        if chosen.is_empty() {
            // In a chart's `crds/` or `templates/`, that chart is the one to check.
            chosen.extend(
                all.iter()
                    .rfind(|path| below(here, path).is_some())
                    .cloned(),
            );
        }
        chosen
    }

    fn is_selected(&self, path: &str, all: &BTreeSet<String>, here: &str) -> bool {
        let Some(relative) = below(path, here) else {
            return false;
        };
        if relative.is_empty() {
            return true;
        }
        if self.config.exclude.iter().any(|glob| glob.matches(path)) {
            return false;
        }
        if !self.config.charts.is_empty() {
            return self.config.charts.iter().any(|glob| glob.matches(path));
        }
        if let Some(is_selected) = self.selected_by_ct(path) {
            return is_selected;
        }
        let hides = |parent: &str| {
            discover::is_set_aside(base_name(parent)) || all.contains(&join(here, parent))
        };
        !all.contains(here) && !parents(relative).any(hides)
    }

    /// `None` if `ct.yaml` does not say.
    fn selected_by_ct(&self, path: &str) -> Option<bool> {
        if self.ct_list("excluded-charts").contains(&base_name(path)) {
            return Some(false);
        }
        let charts = self.ct_list("charts");
        if !charts.is_empty() {
            return Some(charts.contains(&path));
        }
        let folders = self.ct_list("chart-dirs");
        if folders.is_empty() {
            return None;
        }
        let is_at_top = parent(path).is_empty() && folders.contains(&".");
        Some(is_at_top || folders.contains(&parent(path)) || folders.contains(&path))
    }
}

fn parent_in_repository(folder: &Folder) -> Option<Folder> {
    if folder.path_in_repository()?.is_empty() {
        return None;
    }
    folder.subfolder("..").ok()?
}

/// The first file that has one of `stems` and ends in `.yaml` or `.yml`, with the folder that it was found from.
fn first_file<'a>(
    folders: impl IntoIterator<Item = &'a Folder>,
    stems: &[&str],
) -> Result<Option<(File, Folder)>> {
    for folder in folders {
        for name in stems
            .iter()
            .flat_map(|stem| [format!("{stem}.yaml"), format!("{stem}.yml")])
        {
            if let Some(file) = folder.file(&name)? {
                return Ok(Some((file, folder.clone())));
            }
        }
    }
    Ok(None)
}
