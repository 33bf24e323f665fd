//! Files and folders on disk. Links may lead anywhere in the repository, and outside one, anywhere in the chart.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Content, Entry, File, join};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Debug, Clone)]
pub struct Folder {
    /// Canonical.
    pub path: PathBuf,
    bounds: Arc<Bounds>,
}

#[derive(Debug)]
struct Bounds {
    root: PathBuf,
    /// How reports name `root`. `None` for a repository, whose files go by their path in it.
    shown_as: Option<String>,
    follow_outside_links: bool,
}

/// Opens a path that the user gave.
pub fn open(given: &Path, follow_outside_links: bool) -> Result<Entry> {
    let shown = slashes(given);
    let shown = shown
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned();
    if given.exists() && !given.is_dir() {
        return given_file(given).map(Entry::File);
    }
    let path = given
        .canonicalize()
        .map_err(|error| Error::input(given.display(), plain(&error)))?;
    let bounds = match path.ancestors().find(|folder| folder.join(".git").exists()) {
        Some(root) => Bounds {
            root: root.into(),
            shown_as: None,
            follow_outside_links,
        },
        None => Bounds {
            root: path.clone(),
            shown_as: Some(shown),
            follow_outside_links,
        },
    };
    Ok(Entry::Folder(super::Folder::Disk(Folder {
        path,
        bounds: Arc::new(bounds),
    })))
}

/// Reads a file that the user named. That is done at once, since it may be a pipe.
pub fn given_file(path: &Path) -> Result<File> {
    let name = slashes(path).trim_start_matches("./").to_owned();
    Ok(File::in_memory(name.clone(), read(path, &name)?))
}

pub fn read(path: &Path, name: &str) -> Result<Vec<u8>> {
    let file = fs::File::open(path).map_err(|error| Error::input(name, plain(&error)))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    read_limited(file, size, name)
}

pub fn standard_input() -> Result<File> {
    let name = "standard input";
    Ok(File::in_memory(
        name.into(),
        read_limited(std::io::stdin().lock(), 0, name)?,
    ))
}

/// Reads a file that claims to have `size` bytes.
pub fn read_limited(reader: impl Read, size: u64, name: &str) -> Result<Vec<u8>> {
    let too_large = || Error::input(name, limits::too_large("the file", limits::FILE_BYTES));
    if size > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    reader
        .take(limits::FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::input(name, plain(&error)))?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// An I/O error without its number.
pub fn plain(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

fn slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

impl Folder {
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

    fn name_of(&self, path: &Path) -> String {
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

    /// The folders in this one that are not links.
    pub fn real_subfolders(&self) -> Result<Vec<Self>> {
        let entries =
            fs::read_dir(&self.path).map_err(|error| Error::input(self.name(), plain(&error)))?;
        let folders = entries
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        Ok(folders
            .map(|entry| Self {
                path: entry.path(),
                bounds: self.bounds.clone(),
            })
            .collect())
    }

    pub fn find(&self, relative: &str) -> Result<Option<Entry>> {
        let mut path = self.path.join(relative);
        let name = self.name_of(&path);
        let mut metadata = match path.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            found => found.map_err(|error| Error::input(&name, plain(&error)))?,
        };
        if metadata.is_symlink()
            || relative.contains(['/', '\\'])
            || matches!(relative, "" | "." | "..")
        {
            let broken = |error| {
                Error::input(
                    &name,
                    format!("is a link that cannot be followed: {}", plain(&error)),
                )
            };
            path = path.canonicalize().map_err(broken)?;
            metadata = path.metadata().map_err(broken)?;
            // `.git` holds credentials on CI machines.
            let inside = path
                .strip_prefix(&self.bounds.root)
                .is_ok_and(|rest| rest.iter().all(|part| part != ".git"));
            if !inside && !self.bounds.follow_outside_links {
                let bound = if self.in_repository() {
                    "repository"
                } else {
                    "chart"
                };
                return Err(Error::input(
                    name,
                    format!("leads out of the {bound}; --follow-outside-links allows that"),
                ));
            }
        }
        if metadata.is_dir() {
            Ok(Some(Entry::Folder(super::Folder::Disk(Self {
                path,
                bounds: self.bounds.clone(),
            }))))
        } else if metadata.is_file() {
            Ok(Some(Entry::File(File {
                name: self.name_of(&path),
                content: Content::Disk(path, metadata.len()),
            })))
        } else {
            Err(Error::input(name, "is not a regular file"))
        }
    }
}
