//! A folder at a commit. The index and the work tree are never touched.

use std::sync::Arc;

use super::file::{File, FileOr};
use crate::error::{Error, Result};
pub use crate::input::tools::git::ObjectId;
use crate::input::tools::git::{EntryMode, Listing, Repository};
use crate::model::paths::{join, parent};

/// How many links one path may pass through. Linux allows as many.
const LINK_HOPS: usize = 40;

#[derive(Debug, Clone)]
pub struct GitFolder {
    pub repository: Arc<Repository>,
    /// From the top of the repository, with links followed.
    pub path: String,
    pub tree: ObjectId,
    /// The trees above this one, from the top down.
    parents: Vec<ObjectId>,
}

/// Where a path ends.
enum PathEnd {
    At(FileOr<GitFolder>),
    Nowhere,
    /// At a submodule, or at a link that is broken or leaves the repository.
    OutOfReach(Error),
}

impl GitFolder {
    pub fn at_ref(repository: &Arc<Repository>, reference: &str) -> Result<Self> {
        Ok(Self {
            repository: repository.clone(),
            path: String::new(),
            tree: repository.tree(reference)?,
            parents: Vec::new(),
        })
    }

    pub fn top(&self) -> Self {
        Self {
            repository: self.repository.clone(),
            path: String::new(),
            tree: self.parents.first().unwrap_or(&self.tree).clone(),
            parents: Vec::new(),
        }
    }

    fn listing(&self) -> Result<Arc<Listing>> {
        self.repository.listing(&self.tree, &self.path)
    }

    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.listing()?.keys().cloned().collect())
    }

    /// The folders in this one that are not links.
    pub fn real_subfolders(&self) -> Result<Vec<Self>> {
        let listing = self.listing()?;
        let folders = listing
            .iter()
            .filter(|(_, (mode, _))| *mode == EntryMode::Folder);
        Ok(folders
            .map(|(name, (_, tree))| self.clone().enter(name, tree.clone()))
            .collect())
    }

    pub fn find(&self, relative: &str) -> Result<Option<FileOr<Self>>> {
        match self.follow(relative, &join(&self.path, relative), &mut 0)? {
            PathEnd::At(entry) => Ok(Some(entry)),
            PathEnd::Nowhere => Ok(None),
            PathEnd::OutOfReach(error) => Err(error),
        }
    }

    /// Fails only where git cannot read an object.
    pub fn subfolder(&self, relative: &str) -> Result<Option<Self>> {
        match self.follow(relative, relative, &mut 0)? {
            PathEnd::At(FileOr::Folder(folder)) => Ok(Some(folder)),
            _ => Ok(None),
        }
    }

    /// `asked` is the path to name in errors.
    fn follow(&self, relative: &str, asked: &str, hops: &mut usize) -> Result<PathEnd> {
        let mut end = PathEnd::At(FileOr::Folder(self.clone()));
        for name in relative
            .split('/')
            .filter(|name| !matches!(*name, "" | "."))
        {
            end = match end {
                PathEnd::At(FileOr::Folder(folder)) => folder.step(name, asked, hops)?,
                PathEnd::At(FileOr::File(_)) => return Ok(PathEnd::Nowhere),
                stopped => return Ok(stopped),
            };
        }
        Ok(end)
    }

    fn step(mut self, name: &str, asked: &str, hops: &mut usize) -> Result<PathEnd> {
        if name == ".." {
            let Some(tree) = self.parents.pop() else {
                return Ok(outside(asked));
            };
            let path = parent(&self.path).into();
            return Ok(PathEnd::At(FileOr::Folder(Self { path, tree, ..self })));
        }
        let Some((mode, id)) = self.listing()?.get(name).cloned() else {
            return Ok(PathEnd::Nowhere);
        };
        let path = join(&self.path, name);
        Ok(match mode {
            EntryMode::File => PathEnd::At(FileOr::File(File::in_git(path, self.repository, id))),
            EntryMode::Folder => PathEnd::At(FileOr::Folder(self.enter(name, id))),
            EntryMode::Link => self.follow_link(&path, &id, asked, hops)?,
            EntryMode::Submodule => {
                let cause = "is a git submodule, whose files are not in this repository";
                PathEnd::OutOfReach(Error::input(path, cause))
            }
        })
    }

    fn enter(mut self, name: &str, tree: ObjectId) -> Self {
        self.parents.push(self.tree);
        let path = join(&self.path, name);
        Self { path, tree, ..self }
    }

    fn follow_link(
        &self,
        link: &str,
        blob: &ObjectId,
        asked: &str,
        hops: &mut usize,
    ) -> Result<PathEnd> {
        let broken = || {
            let cause = "is a link that cannot be followed: it is broken or loops";
            PathEnd::OutOfReach(Error::input(link, cause))
        };
        *hops += 1;
        if *hops > LINK_HOPS {
            return Ok(broken());
        }
        let target = self.repository.blob(blob, link)?;
        let target = String::from_utf8_lossy(&target);
        if target.starts_with('/') {
            return Ok(outside(asked));
        }
        match self.follow(&target, asked, hops)? {
            PathEnd::Nowhere => Ok(broken()),
            end => Ok(end),
        }
    }
}

fn outside(asked: &str) -> PathEnd {
    let cause = "leads out of the repository, where git has no files";
    PathEnd::OutOfReach(Error::input(asked, cause))
}
