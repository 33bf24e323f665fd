//! What a repository holds beside the chart under review: other charts, and CRDs outside any chart.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::discover;
use super::header::FoundChart;
use crate::error::Result;
use crate::input::source::Folder;
use crate::input::source::crd_names;
use crate::input::tools::git::Repository;
use crate::model::inventory::CrdHome;
use crate::model::paths::{base_name, below, is_manifest, parent};

/// One of these at the top shows that the repository builds a program, and is not only a home for charts.
const BUILD_FILES: [&str; 9] = [
    "go.mod",
    "go.work",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "pyproject.toml",
    "Dockerfile",
    "PROJECT",
];
/// Folders whose CRDs are for trying things out, are someone else's, or are packaged for something other than Helm.
const NOT_SOURCES: [&str; 17] = [
    "hack",
    "ci",
    "dev",
    "docs",
    "doc",
    "site",
    "scripts",
    "tools",
    "samples",
    "demo",
    "external",
    "upstream",
    "bundle",
    "olm",
    "patches",
    "releases",
    "_testdata",
];

/// A repository as it is under review.
#[derive(Debug)]
pub struct RepositoryLayout {
    pub top: Folder,
    /// What git tracks or would track.
    pub files: BTreeSet<String>,
    /// Those of the files that a sparse checkout may leave out of the work tree.
    pub skipped: BTreeSet<String>,
    /// The folders of the charts that are released: no subcharts, and none for tests.
    pub charts: Vec<String>,
    /// The folders and files that may hold the source of CRDs, the likeliest first.
    pub crd_places: Vec<String>,
    crds_of_charts: OnceLock<Result<BTreeMap<String, Vec<CrdHome>>>>,
}

impl RepositoryLayout {
    pub fn of(top: Folder, repository: &Repository) -> Result<Self> {
        let (mut files, mut skipped) = (BTreeSet::new(), BTreeSet::new());
        match &top {
            Folder::Git(folder) => files.extend(repository.files_at(&folder.tree)?),
            Folder::Disk(_) => {
                for file in repository.files_in_work_tree()? {
                    if file.is_skipped {
                        skipped.insert(file.path.clone());
                    }
                    files.insert(file.path);
                }
            }
        }
        Ok(Self::new(top, files, skipped))
    }

    fn new(top: Folder, files: BTreeSet<String>, skipped: BTreeSet<String>) -> Self {
        let chart_files = files.iter().filter(|path| base_name(path) == "Chart.yaml");
        let all: Vec<&str> = chart_files.map(|path| parent(path)).collect();
        let is_inside =
            |path: &str, chart: &str| below(path, chart).is_some_and(|rest| !rest.is_empty());
        let is_released = |path: &str| {
            !path.split('/').any(discover::is_set_aside)
                && !all.iter().any(|chart| is_inside(path, chart))
        };
        let charts = all
            .iter()
            .filter(|path| is_released(path))
            .map(ToString::to_string)
            .collect();

        let has_program = BUILD_FILES.iter().any(|name| files.contains(*name));
        let places: BTreeSet<&str> = files.iter().filter_map(|path| crd_place(path)).collect();
        let mut crd_places: Vec<String> = places
            .into_iter()
            .filter(|place| has_program || is_kubebuilders(place))
            .filter(|place| !all.iter().any(|chart| is_inside(place, chart)))
            .map(String::from)
            .collect();
        crd_places.sort_by_key(|place| (!is_kubebuilders(place), place.matches('/').count()));
        Self {
            top,
            files,
            skipped,
            charts,
            crd_places,
            crds_of_charts: OnceLock::new(),
        }
    }

    /// The folders that hold a `Chart.yaml`, without those that a sparse checkout leaves out. Deleted ones are among them.
    pub fn chart_folders(&self) -> BTreeSet<String> {
        let is_there = |path: &&String| {
            !self.skipped.contains(*path) || matches!(self.top.file(path), Ok(Some(_)))
        };
        let files = self
            .files
            .iter()
            .filter(|path| base_name(path) == "Chart.yaml");
        files
            .filter(is_there)
            .map(|path| parent(path).into())
            .collect()
    }

    /// The charts, other than the one at `path`, that ship the CRD `name`.
    pub fn other_homes(&self, name: &str, path: &str) -> Result<Vec<CrdHome>> {
        let by_crd = self
            .crds_of_charts
            .get_or_init(|| self.read_crds_of_charts());
        let homes = by_crd
            .as_ref()
            .map_err(Clone::clone)?
            .get(name)
            .into_iter()
            .flatten();
        Ok(homes.filter(|home| home.path != path).cloned().collect())
    }

    fn read_crds_of_charts(&self) -> Result<BTreeMap<String, Vec<CrdHome>>> {
        let mut by_crd = BTreeMap::<String, Vec<CrdHome>>::new();
        for path in &self.charts {
            // A chart that cannot be read is reported when it is checked itself.
            let Some(chart) = FoundChart::at_path(&self.top, path)? else {
                continue;
            };
            let Ok(files) = chart.folder.chart_files() else {
                continue;
            };
            for (inside, file) in files
                .loaded
                .iter()
                .filter(|(_, file)| self.files.contains(&file.name))
            {
                let is_in_crds_dir =
                    inside.split('/').any(|part| part == "crds") && !inside.contains("templates/");
                let home = CrdHome {
                    chart: chart
                        .header
                        .name
                        .clone()
                        .unwrap_or_else(|| base_name(path).into()),
                    path: path.clone(),
                    is_template: !is_in_crds_dir,
                };
                for name in crd_names::in_file(inside, file)? {
                    by_crd.entry(name).or_default().push(home.clone());
                }
            }
        }
        Ok(by_crd)
    }
}

fn is_kubebuilders(place: &str) -> bool {
    base_name(parent(place)) == "config"
}

/// Whether a file below a CRD source is to be read.
pub fn may_be_source(path: &str) -> bool {
    is_manifest(path)
        && !parent(path).split('/').any(|part| {
            part.starts_with('.') || discover::is_set_aside(part) || NOT_SOURCES.contains(&part)
        })
}

/// The folder named `crd` or `crds` that holds the file `path`, or the file itself if it has that name.
fn crd_place(path: &str) -> Option<&str> {
    let mut end = 0;
    for part in path.split('/') {
        end += part.len() + 1;
        if matches!(part.split('.').next(), Some("crd" | "crds")) {
            return may_be_source(path).then(|| &path[..end - 1]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_source_is_a_folder_or_a_file_named_for_crds() {
        for (path, place) in [
            ("config/crd/bases/a.yaml", Some("config/crd")),
            ("pkg/apis/crds/a.yml", Some("pkg/apis/crds")),
            ("deploy/crds.yaml", Some("deploy/crds.yaml")),
            ("config/crd/patches/a.yaml", None),
            ("hack/crds/a.yaml", None),
            ("test/crds/a.yaml", None),
            ("pkg/crd/crd.go", None),
        ] {
            assert_eq!(super::crd_place(path), place, "{path}");
        }
    }
}
