//! A folder on disk or in git, and the walk that loads a chart from it as Helm does.

use std::sync::Arc;

use super::helmignore::Helmignore;
use super::{ChartFiles, File, Tree, disk, git, is_manifest, join};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Debug, Clone)]
pub enum Folder {
    Disk(disk::Folder),
    Git(git::Folder),
}

/// What a name leads to, with links followed.
#[derive(Debug, Clone)]
pub enum Entry {
    File(File),
    Folder(Folder),
}

impl Entry {
    pub fn folder(&self) -> Option<&Folder> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::File(_) => None,
        }
    }
}

impl Folder {
    /// The top of a repository at a ref.
    pub fn at_ref(repository: &Arc<git::Repository>, reference: &str) -> Result<Self> {
        git::Folder::at_ref(repository, reference).map(Self::Git)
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
        match self {
            Self::Disk(folder) => folder.find(path),
            Self::Git(folder) => folder.find(path),
        }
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

    /// Every YAML and JSON file below the folder.
    pub fn manifests(&self) -> Result<Tree> {
        Ok(self.walk(Helmignore::default(), is_manifest)?.loaded)
    }

    pub fn chart_files(&self) -> Result<ChartFiles> {
        self.walk(
            Helmignore::read(self.file(".helmignore")?.as_ref())?,
            |_| true,
        )
    }

    fn walk(&self, helmignore: Helmignore, wanted: fn(&str) -> bool) -> Result<ChartFiles> {
        let files = ChartFiles {
            path: self.name(),
            folder: Some(self.clone()),
            ..ChartFiles::default()
        };
        let mut walk = Walk {
            helmignore,
            wanted,
            files,
            parents: Vec::new(),
            seen: 0,
            bytes: 0,
        };
        walk.visit(self, "", false)?;
        Ok(walk.files)
    }
}

struct Walk {
    helmignore: Helmignore,
    wanted: fn(&str) -> bool,
    files: ChartFiles,
    parents: Vec<String>,
    seen: usize,
    bytes: u64,
}

impl Walk {
    fn visit(&mut self, folder: &Folder, below: &str, hidden: bool) -> Result<()> {
        let place = join(&self.files.path, below);
        if self.parents.contains(&folder.name()) {
            return Err(Error::input(
                place,
                "is a link to a folder that holds it, so the chart never ends",
            ));
        }
        if self.parents.len() > limits::FOLDER_DEPTH {
            return Err(Error::input(
                place,
                format!(
                    "is deeper than the limit of {} folders",
                    limits::FOLDER_DEPTH
                ),
            ));
        }
        self.parents.push(folder.name());
        for name in folder.names()?.into_iter().filter(|name| name != ".git") {
            self.seen += 1;
            if self.seen > limits::CHART_FILES {
                let cause = format!("holds more than the limit of {} files", limits::CHART_FILES);
                return Err(Error::input(&self.files.path, cause));
            }
            let path = join(below, &name);
            let entry = folder.find(&name);
            let ignored = hidden
                || self
                    .helmignore
                    .hides(&path, !matches!(entry, Ok(Some(Entry::File(_)))));
            match entry {
                Ok(Some(Entry::File(file))) if (self.wanted)(&path) => {
                    self.add(path, file, ignored)?
                }
                Ok(Some(Entry::Folder(inner))) if !ignored || may_hold_crds_or_notes(&path) => {
                    self.visit(&inner, &path, ignored)?;
                }
                Err(error) if !ignored => return Err(error),
                _ => {}
            }
        }
        self.parents.pop();
        Ok(())
    }

    fn add(&mut self, path: String, file: File, ignored: bool) -> Result<()> {
        // Of what is ignored, only manifests and notes are ever read. A file past its own limit is refused unread.
        if !ignored || is_manifest(&path) || path.contains(".md") {
            self.bytes += file.size()?.min(limits::FILE_BYTES);
        }
        if self.bytes > limits::CHART_BYTES {
            return Err(Error::input(
                &self.files.path,
                limits::too_large("the folder", limits::CHART_BYTES),
            ));
        }
        if ignored {
            &mut self.files.ignored
        } else {
            &mut self.files.loaded
        }
        .insert(path, file);
        Ok(())
    }
}

/// Other ignored folders can be huge, and are not entered.
fn may_hold_crds_or_notes(path: &str) -> bool {
    path.contains("crd") || matches!(path, "files" | "docs")
}
