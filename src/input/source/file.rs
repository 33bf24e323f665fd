//! A file in memory, on disk or in git.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{lfs, read};
use crate::error::Result;
use crate::input::tools::git::{ObjectId, Repository};
use crate::yaml;

/// What a name leads to, with links followed. `F` is the kind of folder.
#[derive(Debug, Clone)]
pub enum FileOr<F> {
    File(File),
    Folder(F),
}

impl<F> FileOr<F> {
    pub fn folder(&self) -> Option<&F> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::File(_) => None,
        }
    }

    pub fn map_folder<G>(self, convert: impl FnOnce(F) -> G) -> FileOr<G> {
        match self {
            Self::Folder(folder) => FileOr::Folder(convert(folder)),
            Self::File(file) => FileOr::File(file),
        }
    }
}

/// Files by their path below some folder, written with `/`.
pub type Tree = BTreeMap<String, File>;

/// A file that is read when it is needed.
#[derive(Debug, Clone)]
pub struct File {
    /// The name in reports: relative to the repository, with links followed.
    pub name: String,
    storage: Storage,
}

#[derive(Debug, Clone)]
enum Storage {
    Memory(Arc<Vec<u8>>),
    /// With its size.
    Disk(PathBuf, u64),
    Blob(Arc<Repository>, ObjectId),
}

impl File {
    pub fn in_memory(name: String, bytes: Vec<u8>) -> Self {
        Self {
            name,
            storage: Storage::Memory(Arc::new(bytes)),
        }
    }

    pub fn on_disk(name: String, path: PathBuf, size: u64) -> Self {
        let storage = Storage::Disk(path, size);
        Self { name, storage }
    }

    pub fn in_git(name: String, repository: Arc<Repository>, blob: ObjectId) -> Self {
        let storage = Storage::Blob(repository, blob);
        Self { name, storage }
    }

    pub fn bytes(&self) -> Result<Arc<Vec<u8>>> {
        let name = &self.name;
        let bytes = match &self.storage {
            Storage::Memory(bytes) => return Ok(bytes.clone()),
            Storage::Disk(path, _) => lfs::resolve(read::read(path, name)?, name, None)?,
            Storage::Blob(repository, id) => lfs::resolve(
                repository.blob(id, name)?,
                name,
                Some(&repository.common_folder),
            )?,
        };
        Ok(Arc::new(bytes))
    }

    pub fn size(&self) -> Result<u64> {
        match &self.storage {
            Storage::Memory(bytes) => Ok(bytes.len() as u64),
            Storage::Disk(_, size) => Ok(*size),
            Storage::Blob(repository, id) => repository.size(id, &self.name),
        }
    }

    pub fn text(&self) -> Result<String> {
        Ok(yaml::decode(&self.name, &self.bytes()?)?.into_owned())
    }

    /// As [`Self::text`], with U+FFFD in place of a byte that is not text.
    pub fn lossy_text(&self) -> Result<String> {
        Ok(encoding_rs::UTF_8.decode(&self.bytes()?).0.into_owned())
    }

    /// Git's name for the content, which tells equal files apart without reading them.
    pub fn blob_id(&self) -> Option<&ObjectId> {
        match &self.storage {
            Storage::Blob(_, id) => Some(id),
            _ => None,
        }
    }

    /// Where the file is, if it is in the work tree.
    pub fn disk_path(&self) -> Option<&Path> {
        match &self.storage {
            Storage::Disk(path, _) => Some(path),
            _ => None,
        }
    }

    pub fn same_content(&self, other: &File) -> Result<bool> {
        match (self.blob_id(), other.blob_id()) {
            (Some(one), Some(other)) => Ok(one == other),
            _ => Ok(self.size()? == other.size()? && self.bytes()? == other.bytes()?),
        }
    }
}

/// Whether two trees hold the same files, among those whose path is `relevant`.
pub fn same_files(one: &Tree, other: &Tree, relevant: impl Fn(&str) -> bool) -> Result<bool> {
    let chosen = |tree: &'_ Tree| {
        tree.keys()
            .filter(|path| relevant(path))
            .cloned()
            .collect::<Vec<_>>()
    };
    let paths = chosen(one);
    if paths != chosen(other) {
        return Ok(false);
    }
    for path in &paths {
        if !one[path].same_content(&other[path])? {
            return Ok(false);
        }
    }
    Ok(true)
}
