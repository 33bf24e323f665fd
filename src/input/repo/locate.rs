//! Finding a chart at another commit, where it may have had another folder or another name.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::discover;
use crate::error::Result;
use crate::input::source::crd_names;
use crate::input::source::git::GitFolder;
use crate::input::source::{Folder, base_name, join};
use crate::input::tools::git::{ObjectId, Repository};
use crate::sync::lock;
use crate::version::{self, Version};
use crate::yaml;

/// How far below the top of the repository a chart that has moved is looked for.
const SEARCH_DEPTH: usize = 6;

/// What a `Chart.yaml` says of itself. One that cannot be parsed says nothing.
#[derive(Debug, Clone, Default)]
pub struct ChartHeader {
    pub name: Option<String>,
    pub version: Option<Version>,
    pub app_version: Option<Version>,
    pub is_library: bool,
}

impl ChartHeader {
    /// `None` if the folder holds no chart.
    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let Some(file) = folder.file("Chart.yaml")? else {
            return Ok(None);
        };
        let text = file.lossy_text()?;
        let top = yaml::first_document(&file.name, &text).unwrap_or_default();
        let version = |key| version::parse(&top.get(key)?.to_text());
        Ok(Some(Self {
            name: top.text_at(&["name"]).map(Into::into),
            version: version("version"),
            app_version: version("appVersion"),
            is_library: top.text_at(&["type"]) == Some("library"),
        }))
    }
}

type ChartsByPath = Arc<Vec<(String, ChartHeader)>>;

/// A chart at one commit.
#[derive(Debug, Clone)]
pub struct FoundChart {
    pub folder: Folder,
    pub header: ChartHeader,
}

impl FoundChart {
    /// The chart in the folder `path` below `top`, whatever its name.
    pub fn at_path(top: &Folder, path: &str) -> Result<Option<Self>> {
        let Some(folder) = top.subfolder(path)? else {
            return Ok(None);
        };
        Ok(ChartHeader::read(&folder)?.map(|header| Self { folder, header }))
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.header.name.as_deref() == Some(name)
    }
}

/// Follows one chart through the history of its repository.
#[derive(Debug)]
pub struct ChartLocator {
    pub repository: Arc<Repository>,
    pub name: String,
    pub path: String,
    /// The top of the repository as it is under review.
    pub present: Folder,
    by_commit: Mutex<HashMap<ObjectId, Option<FoundChart>>>,
    /// The charts in and below each tree. Commits share most of their trees.
    by_tree: Mutex<HashMap<ObjectId, ChartsByPath>>,
    /// The CRDs of the chart under review, and the names of all charts beside it.
    surroundings: Mutex<Option<Arc<Surroundings>>>,
}

#[derive(Debug)]
struct Surroundings {
    own_crds: BTreeSet<String>,
    own_version: Option<Version>,
    chart_names: BTreeSet<String>,
}

impl ChartLocator {
    pub fn new(repository: Arc<Repository>, present: Folder, name: &str, path: &str) -> Self {
        Self {
            repository,
            name: name.into(),
            path: path.into(),
            present,
            by_commit: Mutex::default(),
            by_tree: Mutex::default(),
            surroundings: Mutex::default(),
        }
    }

    /// The chart as it is under review.
    pub fn now(&self) -> Result<Option<FoundChart>> {
        FoundChart::at_path(&self.present, &self.path)
    }

    pub fn at(&self, commit: &ObjectId) -> Result<Option<FoundChart>> {
        if let Some(known) = lock(&self.by_commit).get(commit) {
            return Ok(known.clone());
        }
        let found = self.search(GitFolder::at_ref(&self.repository, commit)?)?;
        lock(&self.by_commit).insert(commit.clone(), found.clone());
        Ok(found)
    }

    /// The version in its `Chart.yaml` at a commit.
    pub fn version_at(&self, commit: &ObjectId) -> Result<Option<Version>> {
        Ok(self.at(commit)?.and_then(|chart| chart.header.version))
    }

    fn search(&self, tree: GitFolder) -> Result<Option<FoundChart>> {
        let top = Folder::Git(tree.clone());
        let in_place = FoundChart::at_path(&top, &self.path)?;
        // One that cannot be parsed is taken to be this chart, so that reading it reports the fault.
        if in_place
            .as_ref()
            .is_some_and(|chart| chart.is_named(&self.name) || chart.header.name.is_none())
        {
            return Ok(in_place);
        }
        let all = self.charts_below(&tree, 0)?;
        let namesakes = all
            .iter()
            .filter(|(_, header)| header.name.as_ref() == Some(&self.name));
        // Of several, the one that is no longer in its folder is the one that moved.
        let is_still_there =
            |path: &str| matches!(FoundChart::at_path(&self.present, path), Ok(Some(_)));
        if let Some((path, _)) =
            namesakes.min_by_key(|(path, _)| (is_still_there(path), path.len()))
        {
            return FoundChart::at_path(&top, path);
        }
        if let Some(chart) = in_place
            && self.is_gone(&chart.header)?
        {
            return Ok(Some(chart));
        }
        for (path, header) in all.iter() {
            if !is_still_there(path)
                && self.is_gone(header)?
                && let Some(chart) = FoundChart::at_path(&top, path)?
                && self.continues(&chart)?
            {
                return Ok(Some(chart));
            }
        }
        Ok(None)
    }

    /// Whether no chart has this name any more.
    fn is_gone(&self, header: &ChartHeader) -> Result<bool> {
        let names = &self.surroundings()?.chart_names;
        Ok(header
            .name
            .as_ref()
            .is_some_and(|name| !names.contains(name)))
    }

    /// A chart with a new name and a new folder continues an old one if it has a CRD of that, and counts on from its version.
    fn continues(&self, old: &FoundChart) -> Result<bool> {
        let now = self.surroundings()?;
        if now.own_crds.is_empty() || old.header.version > now.own_version {
            return Ok(false);
        }
        let old_crds = crd_names::in_files(&old.folder.chart_files()?.loaded)?;
        Ok(!old_crds.is_disjoint(&now.own_crds))
    }

    fn surroundings(&self) -> Result<Arc<Surroundings>> {
        let mut known = lock(&self.surroundings);
        if let Some(known) = &*known {
            return Ok(known.clone());
        }
        let paths: Vec<String> = match &self.present {
            Folder::Git(top) => self
                .charts_below(top, 0)?
                .iter()
                .map(|(path, _)| path.clone())
                .collect(),
            Folder::Disk(_) => discover::in_work_tree(&self.repository)?
                .into_iter()
                .collect(),
        };
        let mut chart_names = BTreeSet::new();
        for path in paths
            .iter()
            .filter(|path| !path.split('/').any(discover::is_set_aside))
        {
            chart_names.extend(
                FoundChart::at_path(&self.present, path)?.and_then(|chart| chart.header.name),
            );
        }
        let (own_crds, own_version) = match self.now()? {
            Some(own) => (
                crd_names::in_files(&own.folder.chart_files()?.loaded)?,
                own.header.version,
            ),
            None => Default::default(),
        };
        Ok(known
            .insert(Arc::new(Surroundings {
                own_crds,
                own_version,
                chart_names,
            }))
            .clone())
    }

    /// The charts in and below a folder, without subcharts, by their paths from there.
    fn charts_below(&self, folder: &GitFolder, depth: usize) -> Result<ChartsByPath> {
        if let Some(known) = lock(&self.by_tree).get(&folder.tree) {
            return Ok(known.clone());
        }
        let mut charts = Vec::new();
        if let Some(header) = ChartHeader::read(&Folder::Git(folder.clone()))? {
            charts.push((String::new(), header));
        } else if depth < SEARCH_DEPTH {
            for inner in folder.real_subfolders()? {
                let name = base_name(&inner.path);
                if !discover::is_set_aside(name) {
                    let below = self.charts_below(&inner, depth + 1)?;
                    charts.extend(
                        below
                            .iter()
                            .map(|(path, header)| (join(name, path), header.clone())),
                    );
                }
            }
        }
        let charts = Arc::new(charts);
        lock(&self.by_tree).insert(folder.tree.clone(), charts.clone());
        Ok(charts)
    }
}
