//! Where the charts of a repository are, now and at other commits. All of its charts ask the same questions.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use super::discover;
use super::header::{ChartHeader, FoundChart};
use super::layout::RepositoryLayout;
use crate::error::Result;
use crate::input::source::Folder;
use crate::input::source::git::GitFolder;
use crate::input::tools::git::{ObjectId, Repository};
use crate::model::paths::{base_name, join};
use crate::sync::lock;

/// How far below the top of the repository a chart that has moved is looked for.
const SEARCH_DEPTH: usize = 6;

type ChartsByPath = Arc<Vec<(String, ChartHeader)>>;

#[derive(Debug)]
pub struct ChartIndex {
    pub repository: Arc<Repository>,
    /// The top of the repository as it is under review.
    pub present: Folder,
    /// By the blob of a `Chart.yaml`.
    headers: Mutex<HashMap<ObjectId, ChartHeader>>,
    /// The charts in and below each tree. Commits share most of their trees.
    by_tree: Mutex<HashMap<ObjectId, ChartsByPath>>,
    /// Those of them that are in no folder and under no name any more.
    departed: Mutex<HashMap<ObjectId, ChartsByPath>>,
    has_chart_now: Mutex<HashMap<String, bool>>,
    present_names: OnceLock<Result<BTreeSet<String>>>,
}

impl ChartIndex {
    pub fn new(repository: Arc<Repository>, present: Folder) -> Arc<Self> {
        Arc::new(Self {
            repository,
            present,
            headers: Mutex::default(),
            by_tree: Mutex::default(),
            departed: Mutex::default(),
            has_chart_now: Mutex::default(),
            present_names: OnceLock::new(),
        })
    }

    /// As [`FoundChart::at_path`], with each `Chart.yaml` in git read once.
    pub fn at_path(&self, top: &Folder, path: &str) -> Result<Option<FoundChart>> {
        let Some(folder) = top.subfolder(path)? else {
            return Ok(None);
        };
        Ok(self
            .header(&folder)?
            .map(|header| FoundChart { folder, header }))
    }

    fn header(&self, folder: &Folder) -> Result<Option<ChartHeader>> {
        let Some(file) = folder.file("Chart.yaml")? else {
            return Ok(None);
        };
        let Some(blob) = file.blob_id() else {
            return ChartHeader::of(&file).map(Some);
        };
        if let Some(known) = lock(&self.headers).get(blob) {
            return Ok(Some(known.clone()));
        }
        let header = ChartHeader::of(&file)?;
        lock(&self.headers).insert(blob.clone(), header.clone());
        Ok(Some(header))
    }

    /// Whether the folder `path` holds a chart in the state under review.
    pub fn has_chart_now(&self, path: &str) -> bool {
        if let Some(known) = lock(&self.has_chart_now).get(path) {
            return *known;
        }
        let has_chart = matches!(self.at_path(&self.present, path), Ok(Some(_)));
        lock(&self.has_chart_now).insert(path.into(), has_chart);
        has_chart
    }

    /// Whether no chart has this name any more.
    pub fn is_gone(&self, header: &ChartHeader) -> Result<bool> {
        match &header.name {
            Some(name) => Ok(!self.has_name_now(name)?),
            None => Ok(false),
        }
    }

    /// Whether a chart has this name in the state under review.
    pub fn has_name_now(&self, name: &str) -> Result<bool> {
        let names = self.present_names.get_or_init(|| self.read_present_names());
        Ok(names.as_ref().map_err(Clone::clone)?.contains(name))
    }

    fn read_present_names(&self) -> Result<BTreeSet<String>> {
        let layout = RepositoryLayout::of(self.present.clone(), &self.repository)?;
        let mut names = BTreeSet::new();
        for path in layout.chart_folders() {
            if !path.split('/').any(discover::is_set_aside) {
                names.extend(
                    self.at_path(&self.present, &path)?
                        .and_then(|chart| chart.header.name),
                );
            }
        }
        Ok(names)
    }

    /// The charts of a commit, without subcharts.
    pub fn charts(&self, top: &GitFolder) -> Result<ChartsByPath> {
        self.charts_below(top, 0)
    }

    /// The charts of a commit whose folder and name have both gone since.
    pub fn departed(&self, top: &GitFolder) -> Result<ChartsByPath> {
        if let Some(known) = lock(&self.departed).get(&top.tree) {
            return Ok(known.clone());
        }
        let mut departed = Vec::new();
        for (path, header) in self.charts(top)?.iter() {
            if !self.has_chart_now(path) && self.is_gone(header)? {
                departed.push((path.clone(), header.clone()));
            }
        }
        let departed = Arc::new(departed);
        lock(&self.departed).insert(top.tree.clone(), departed.clone());
        Ok(departed)
    }

    /// The charts in and below a folder, without subcharts, by their paths from there.
    fn charts_below(&self, folder: &GitFolder, depth: usize) -> Result<ChartsByPath> {
        if let Some(known) = lock(&self.by_tree).get(&folder.tree) {
            return Ok(known.clone());
        }
        let mut charts = Vec::new();
        if let Some(header) = self.header(&Folder::Git(folder.clone()))? {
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
