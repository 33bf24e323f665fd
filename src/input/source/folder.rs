//! A folder on disk or in git.

use std::sync::Arc;

use super::disk::DiskFolder;
use super::file::{File, FileOr};
use super::git::GitFolder;
use crate::error::Result;
use crate::input::tools::git::Repository;

#[derive(Debug, Clone)]
pub enum Folder {
    Disk(DiskFolder),
    Git(GitFolder),
}

pub type Entry = FileOr<Folder>;

impl Folder {
    /// The top of a repository at a ref.
    pub fn at_ref(repository: &Arc<Repository>, reference: &str) -> Result<Self> {
        GitFolder::at_ref(repository, reference).map(Self::Git)
    }

    /// The name in reports.
    pub fn name(&self) -> String {
        let name = match self {
            Self::Disk(folder) => folder.name(),
            Self::Git(folder) => folder.path.clone(),
        };
        if name.is_empty() { ".".into() } else { name }
    }

    pub fn path_in_repository(&self) -> Option<String> {
        match self {
            Self::Disk(folder) => folder.in_repository().then(|| folder.name()),
            Self::Git(folder) => Some(folder.path.clone()),
        }
    }

    /// The top of the repository, at the same ref.
    pub fn repository_root(&self) -> Option<Folder> {
        match self {
            Self::Disk(folder) => folder.in_repository().then(|| Self::Disk(folder.top())),
            Self::Git(folder) => Some(Self::Git(folder.top())),
        }
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = match self {
            Self::Disk(folder) => folder.names()?,
            Self::Git(folder) => folder.names()?,
        };
        names.sort();
        Ok(names)
    }

    /// What a relative path leads to. A link that is broken or leaves the repository is an error.
    pub fn find(&self, path: &str) -> Result<Option<Entry>> {
        Ok(match self {
            Self::Disk(folder) => folder.find(path)?.map(|found| found.map_folder(Self::Disk)),
            Self::Git(folder) => folder.find(path)?.map(|found| found.map_folder(Self::Git)),
        })
    }

    pub fn file(&self, path: &str) -> Result<Option<File>> {
        Ok(match self.find(path)? {
            Some(Entry::File(file)) => Some(file),
            _ => None,
        })
    }

    pub fn is_chart(&self) -> Result<bool> {
        Ok(self.file("Chart.yaml")?.is_some())
    }

    /// The folder at a relative path. One that is out of reach, behind a broken link or in a submodule, is not there.
    pub fn subfolder(&self, path: &str) -> Result<Option<Folder>> {
        match self {
            Self::Disk(_) => Ok(self
                .find(path)
                .ok()
                .flatten()
                .and_then(|entry| entry.folder().cloned())),
            Self::Git(folder) => Ok(folder.subfolder(path)?.map(Self::Git)),
        }
    }
}
