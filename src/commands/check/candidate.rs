//! The new version of a chart, of which only `Chart.yaml` has been parsed.

use std::collections::HashSet;

use super::session::Session;
use super::targets::Target;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::input::chart::read_metadata;
use crate::input::repo::history::GitHistory;
use crate::input::source::{self, ChartFiles, Entry, Folder};
use crate::model::chart::Metadata;
use crate::model::config::Config;
use crate::model::paths::is_manifest;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct Candidate {
    pub target: Target,
    pub files: ChartFiles,
    pub metadata: Metadata,
    /// The version in `Chart.yaml`.
    pub version: Version,
    pub config: Config,
}

impl Candidate {
    pub fn open(session: &Session, target: &Target) -> Result<Self> {
        let files = source::chart_files(&target.entry)?;
        let metadata = read_metadata(&files.loaded, &files.path)?;
        Ok(Self {
            target: target.clone(),
            version: parse_version(&metadata.version)?,
            config: session.config(&target.project, &metadata.name),
            files,
            metadata,
        })
    }

    /// `None` if the chart is in no repository.
    pub fn history(&self, session: &Session) -> Result<Option<GitHistory>> {
        let Some(folder) = &self.files.folder else {
            return Ok(None);
        };
        let Some(branch) = session.branch(&self.target.project, folder, &self.target.reference)?
        else {
            return Ok(None);
        };
        let releases = branch.releases(&self.metadata.name, &self.path())?;
        Ok(Some(GitHistory { branch, releases }))
    }

    /// From the top of its repository.
    pub fn path(&self) -> String {
        self.files
            .folder
            .as_ref()
            .and_then(Folder::path_in_repository)
            .unwrap_or_default()
    }

    /// The names in reports of the chart's own files.
    pub fn own_files(&self) -> HashSet<&String> {
        self.files
            .loaded
            .values()
            .chain(self.files.ignored.values())
            .map(|file| &file.name)
            .collect()
    }

    pub fn has_files_of(&self, other: &Entry) -> Result<bool> {
        let other = source::chart_files(other)?;
        // What `.helmignore` hides may be a CRD that a Job downloads, and a `file://` dependency lives elsewhere.
        Ok(
            source::same_files(&other.loaded, &self.files.loaded, |_| true)?
                && source::same_files(&other.ignored, &self.files.ignored, is_manifest)?
                && !self
                    .metadata
                    .dependencies
                    .iter()
                    .any(|it| it.repository.starts_with("file://")),
        )
    }
}
