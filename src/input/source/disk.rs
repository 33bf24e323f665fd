//! Files and folders on disk. Links may lead anywhere in the repository, and outside one, anywhere in the chart.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{File, FileOr};
use super::read::read_limited;
pub use super::read::{plain, read};
use crate::error::{Error, Result};
use crate::model::paths::join;

#[derive(Debug, Clone)]
pub struct DiskFolder {
    /// Canonical.
    pub path: PathBuf,
    bounds: Arc<LinkBounds>,
}

#[derive(Debug)]
struct LinkBounds {
    root: PathBuf,
    /// How reports name `root`. `None` for a repository, whose files go by their path in it.
    shown_as: Option<String>,
    follow_outside_links: bool,
}

/// Opens a path that the user gave.
pub fn open(given: &Path, follow_outside_links: bool) -> Result<FileOr<DiskFolder>> {
    let shown = slashes(given);
    let shown = shown
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned();
    if given.exists() && !given.is_dir() {
        return given_file(given).map(FileOr::File);
    }
    let path = given
        .canonicalize()
        .map_err(|error| Error::input(given.display(), plain(&error)))?;
    let bounds = match repository_root(&path) {
        Some(root) => LinkBounds {
            root: root.into(),
            shown_as: None,
            follow_outside_links,
        },
        None => LinkBounds {
            root: path.clone(),
            shown_as: Some(shown),
            follow_outside_links,
        },
    };
    let bounds = Arc::new(bounds);
    Ok(FileOr::Folder(DiskFolder { path, bounds }))
}

fn repository_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// A canonical path as git writes it. Outside a work tree that is empty.
pub fn path_in_repository(path: &Path) -> String {
    let inside = repository_root(path).and_then(|root| path.strip_prefix(root).ok());
    inside.map(slashes).unwrap_or_default()
}

/// Whether anything has this name, a broken link included.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The absolute path, with links followed.
pub fn resolve(given: &str) -> Result<PathBuf> {
    let resolved = Path::new(given).canonicalize();
    resolved.map_err(|error| Error::input(given, plain(&error)))
}

/// `path` if it is a folder, or else the folder that holds it.
pub fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().find(|it| it.is_dir()).unwrap_or(path)
}

/// Reads a file that the user named. That is done at once, since it may be a pipe.
pub fn given_file(path: &Path) -> Result<File> {
    let name = slashes(path).trim_start_matches("./").to_owned();
    Ok(File::in_memory(name.clone(), read(path, &name)?))
}

pub fn standard_input() -> Result<File> {
    let name = "standard input";
    Ok(File::in_memory(
        name.into(),
        read_limited(std::io::stdin().lock(), 0, name)?,
    ))
}

fn slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

impl DiskFolder {
    pub fn root(&self) -> &Path {
        &self.bounds.root
    }

    pub fn top(&self) -> Self {
        Self {
            path: self.bounds.root.clone(),
            bounds: self.bounds.clone(),
        }
    }

    pub fn in_repository(&self) -> bool {
        self.bounds.shown_as.is_none()
    }

    pub fn name(&self) -> String {
        self.name_of(&self.path)
    }

    /// How reports name a path in or below the folder.
    pub fn name_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.bounds.root) {
            Ok(inside) => join(
                self.bounds.shown_as.as_deref().unwrap_or(""),
                &slashes(inside),
            ),
            Err(_) => slashes(path),
        }
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let failed = |error: std::io::Error| Error::input(self.name(), plain(&error));
        let names = fs::read_dir(&self.path).map_err(failed)?.map(|entry| {
            let name = entry.map_err(failed)?.file_name();
            name.into_string().map_err(|name| {
                Error::input(self.name_of(&self.path.join(name)), "the name is not UTF-8")
            })
        });
        names.collect()
    }

    pub fn find(&self, relative: &str) -> Result<Option<FileOr<Self>>> {
        let mut path = self.path.join(relative);
        let name = self.name_of(&path);
        let mut metadata = match path.symlink_metadata() {
            Ok(metadata) => metadata,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(Error::input(name, plain(&error))),
        };
        let is_plain_name = !relative.contains(['/', '\\']) && !matches!(relative, "" | "." | "..");
        if metadata.is_symlink() || !is_plain_name {
            (path, metadata) = self.resolve(&path, &name)?;
        }
        if metadata.is_dir() {
            let bounds = self.bounds.clone();
            Ok(Some(FileOr::Folder(Self { path, bounds })))
        } else if metadata.is_file() {
            let file = File::on_disk(self.name_of(&path), path, metadata.len());
            Ok(Some(FileOr::File(file)))
        } else {
            Err(Error::input(name, "is not a regular file"))
        }
    }

    /// Follows the links in `path`, which has to end within the bounds.
    fn resolve(&self, path: &Path, name: &str) -> Result<(PathBuf, fs::Metadata)> {
        let broken = |error| {
            let cause = format!("is a link that cannot be followed: {}", plain(&error));
            Error::input(name, cause)
        };
        let path = path.canonicalize().map_err(broken)?;
        let metadata = path.metadata().map_err(broken)?;
        // `.git` holds credentials on CI machines.
        let is_inside = path
            .strip_prefix(&self.bounds.root)
            .is_ok_and(|rest| rest.iter().all(|part| part != ".git"));
        if !is_inside && !self.bounds.follow_outside_links {
            let bound = if self.in_repository() {
                "repository"
            } else {
                "chart"
            };
            let cause = format!("leads out of the {bound}; --follow-outside-links allows that");
            return Err(Error::input(name, cause));
        }
        Ok((path, metadata))
    }
}
