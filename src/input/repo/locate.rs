//! Finding a chart at another commit, where it may have had another folder or another name.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

pub use super::chart_index::ChartIndex;
pub use super::header::{ChartHeader, FoundChart};
use crate::error::Result;
use crate::input::source::git::GitFolder;
use crate::input::source::{Folder, crd_names};
use crate::input::tools::git::{ObjectId, Repository};
use crate::model::releases::{ChartWords, Tag, TaggedChart};
use crate::sync::lock;
use crate::version::Version;

/// Follows one chart through the history of its repository.
#[derive(Debug)]
pub struct ChartLocator {
    pub repository: Arc<Repository>,
    pub index: Arc<ChartIndex>,
    pub name: String,
    pub path: String,
    pub words: ChartWords,
    by_commit: Mutex<HashMap<ObjectId, Option<FoundChart>>>,
    now: OnceLock<Result<Option<FoundChart>>>,
    /// What the chart under review is known by, if it has both moved and been renamed.
    crds_now: OnceLock<Result<BTreeSet<String>>>,
}

impl ChartLocator {
    pub fn new(index: Arc<ChartIndex>, name: &str, path: &str) -> Self {
        Self {
            repository: index.repository.clone(),
            index,
            name: name.into(),
            path: path.into(),
            words: ChartWords::new(name, path),
            by_commit: Mutex::default(),
            now: OnceLock::new(),
            crds_now: OnceLock::new(),
        }
    }

    /// The chart as it is under review.
    pub fn now(&self) -> Result<Option<FoundChart>> {
        let read = || self.index.at_path(&self.index.present, &self.path);
        self.now.get_or_init(read).clone()
    }

    pub fn version_now(&self) -> Result<Option<Version>> {
        Ok(self.now()?.and_then(|chart| chart.header.version))
    }

    pub fn at_tag(&self, tag: &Tag) -> Result<Option<TaggedChart>> {
        Ok(self.at(&tag.commit)?.map(|chart| chart.tagged(tag)))
    }

    pub fn folder_at(&self, commit: &ObjectId) -> Result<Option<Folder>> {
        Ok(self.at(commit)?.map(|chart| chart.folder))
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
        let in_place = self.index.at_path(&top, &self.path)?;
        // One that cannot be parsed is taken to be this chart, so that reading it reports the fault.
        if in_place
            .as_ref()
            .is_some_and(|chart| chart.is_named(&self.name) || chart.header.name.is_none())
        {
            return Ok(in_place);
        }
        let all = self.index.charts(&tree)?;
        let namesakes = all
            .iter()
            .filter(|(_, header)| header.name.as_ref() == Some(&self.name));
        // Of several, the one that is no longer in its folder is the one that moved.
        if let Some((path, _)) =
            namesakes.min_by_key(|(path, _)| (self.index.has_chart_now(path), path.len()))
        {
            return self.index.at_path(&top, path);
        }
        if let Some(chart) = in_place
            && self.index.is_gone(&chart.header)?
        {
            return Ok(Some(chart));
        }
        for (path, _) in self.index.departed(&tree)?.iter() {
            if let Some(chart) = self.index.at_path(&top, path)?
                && self.continues(&chart)?
            {
                return Ok(Some(chart));
            }
        }
        Ok(None)
    }

    /// A chart with a new name and a new folder continues an old one if it has a CRD of that, and counts on from its version.
    fn continues(&self, old: &FoundChart) -> Result<bool> {
        let crds_of = |chart: &FoundChart| crd_names::in_files(&chart.folder.chart_files()?.loaded);
        let Some(now) = self.now()? else {
            return Ok(false);
        };
        let crds = self.crds_now.get_or_init(|| crds_of(&now));
        let crds = crds.as_ref().map_err(Clone::clone)?;
        if crds.is_empty() || old.header.version > now.header.version {
            return Ok(false);
        }
        Ok(!crds_of(old)?.is_disjoint(crds))
    }
}
