//! Sources as users write them, and opening them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk;
use super::folder::{Entry, Folder};
use super::remote;
use crate::error::{Error, Result};
use crate::input::tools::git::{Repositories, Repository};
use crate::model::paths::join;

/// Where a version of a chart, or a set of CRDs, comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Path(PathBuf),
    Git {
        reference: String,
        path: Option<String>,
    },
    Remote(remote::Remote),
    StandardInput,
}

impl Source {
    /// Reads a chart as `helm upgrade` does.
    pub fn for_helm(chart: &str, version: &str) -> Self {
        if Path::new(chart).exists() || chart.starts_with(['.', '/']) {
            return Self::Path(chart.into());
        }
        Self::Remote(remote::Remote {
            chart: chart.into(),
            repository: None,
            version: Some(version.into()),
        })
    }

    /// Reads a source as a user writes it. An existing path always wins.
    pub fn parse(text: &str) -> Self {
        if text == "-" {
            Self::StandardInput
        } else if Path::new(text).exists() {
            Self::Path(text.into())
        } else if let Some(rest) = text.strip_prefix("git:") {
            let (reference, path) = rest
                .split_once(':')
                .map_or((rest, None), |(name, path)| (name, Some(path.into())));
            Self::Git {
                reference: reference.into(),
                path,
            }
        } else {
            remote::Remote::parse(text).map_or_else(|| Self::Path(text.into()), Self::Remote)
        }
    }
}

/// Opens sources. It holds the repositories that are open, so that each has one `git` process.
#[derive(Debug)]
pub struct Opener {
    /// Whether a link may lead out of the repository.
    pub follow_outside_links: bool,
    /// Canonical.
    pub working_directory: PathBuf,
    pub repositories: Repositories,
}

impl Default for Opener {
    fn default() -> Self {
        Self {
            follow_outside_links: false,
            working_directory: Path::new(".").canonicalize().unwrap_or(".".into()),
            repositories: Repositories::default(),
        }
    }
}

impl Opener {
    /// The file or folder that `source` names. A git source without a path means the place of `beside`.
    pub fn open(&self, source: &Source, beside: Option<&Folder>) -> Result<Entry> {
        match source {
            Source::Path(path) => {
                Ok(disk::open(path, self.follow_outside_links)?.map_folder(Folder::Disk))
            }
            Source::StandardInput => Ok(Entry::File(disk::standard_input()?)),
            Source::Remote(remote) => Ok(Entry::File(remote.pull()?)),
            Source::Git { reference, path } => {
                let path = match (path, beside) {
                    (Some(path), _) => self.path_from_top(path),
                    (None, Some(folder)) => folder.path_in_repository().unwrap_or_default(),
                    (None, None) => self.path_from_top("."),
                };
                let top = Folder::at_ref(&self.repository_of(beside)?, reference)?;
                let source = format!("git:{reference}:{path}");
                top.find(&path)?
                    .ok_or_else(|| Error::input(source, "no such file or folder at that ref"))
            }
        }
    }

    /// As in git, a path starts at the top of the repository unless it starts with `.` or `..`.
    fn path_from_top(&self, path: &str) -> String {
        if matches!(path.split('/').next(), Some("." | "..")) {
            join(&disk::path_in_repository(&self.working_directory), path)
        } else {
            path.into()
        }
    }

    /// The repository that holds `folder`, or else the working directory.
    pub fn repository_of(&self, folder: Option<&Folder>) -> Result<Arc<Repository>> {
        match folder {
            Some(Folder::Git(folder)) => Ok(folder.repository.clone()),
            Some(Folder::Disk(folder)) if folder.in_repository() => {
                self.repositories.open(folder.root())
            }
            _ => self.repositories.open(&self.working_directory),
        }
    }
}
