//! Finding a chart at another commit, where it may have had another folder or another name.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

pub use super::chart_index::ChartIndex;
pub use super::header::{ChartHeader, FoundChart};
use super::tag_families::ChartWords;
use crate::error::Result;
use crate::input::source::git::GitFolder;
use crate::input::source::{Folder, crd_names};
use crate::input::tools::git::{ObjectId, Repository};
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
    signature: OnceLock<Result<ChartSignature>>,
}

/// What the chart under review is known by, if it has both moved and been renamed.
#[derive(Debug, Default)]
struct ChartSignature {
    crds: BTreeSet<String>,
    version: Option<Version>,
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
            signature: OnceLock::new(),
        }
    }

    /// The chart as it is under review.
    pub fn now(&self) -> Result<Option<FoundChart>> {
        self.index.at_path(&self.index.present, &self.path)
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
        let now = self.signature.get_or_init(|| self.read_signature());
        let now = now.as_ref().map_err(Clone::clone)?;
        if now.crds.is_empty() || old.header.version > now.version {
            return Ok(false);
        }
        let old_crds = crd_names::in_files(&old.folder.chart_files()?.loaded)?;
        Ok(!old_crds.is_disjoint(&now.crds))
    }

    fn read_signature(&self) -> Result<ChartSignature> {
        let Some(chart) = self.now()? else {
            return Ok(ChartSignature::default());
        };
        Ok(ChartSignature {
            crds: crd_names::in_files(&chart.folder.chart_files()?.loaded)?,
            version: chart.header.version,
        })
    }
}
