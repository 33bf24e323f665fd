//! From a directory, an archive, a git ref or a registry to one tree of files.

pub mod archive;
mod cat_file;
pub mod disk;
mod folder;
pub mod git;
mod helmignore;
pub mod remote;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use folder::{Entry, Folder};

use crate::error::{Error, Result};
use crate::yaml;

/// Files by their path below some folder, written with `/`.
pub type Tree = BTreeMap<String, File>;

/// A file that is read when it is needed.
#[derive(Debug, Clone)]
pub struct File {
    /// The name in reports: relative to the repository, with links followed.
    pub name: String,
    content: Content,
}

#[derive(Debug, Clone)]
enum Content {
    Memory(Arc<Vec<u8>>),
    /// With its size.
    Disk(PathBuf, u64),
    Blob(Arc<git::Repository>, git::ObjectId),
}

impl File {
    pub fn in_memory(name: String, bytes: Vec<u8>) -> Self {
        Self {
            name,
            content: Content::Memory(Arc::new(bytes)),
        }
    }

    pub fn bytes(&self) -> Result<Arc<Vec<u8>>> {
        match &self.content {
            Content::Memory(bytes) => Ok(bytes.clone()),
            Content::Disk(path, _) => disk::read(path, &self.name).map(Arc::new),
            Content::Blob(repository, id) => repository.blob(id, &self.name).map(Arc::new),
        }
    }

    pub fn size(&self) -> Result<u64> {
        match &self.content {
            Content::Memory(bytes) => Ok(bytes.len() as u64),
            Content::Disk(_, size) => Ok(*size),
            Content::Blob(repository, id) => repository.size(id, &self.name),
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
    pub fn blob_id(&self) -> Option<&git::ObjectId> {
        match &self.content {
            Content::Blob(_, id) => Some(id),
            _ => None,
        }
    }

    /// Where the file is, if it is in the work tree.
    pub fn disk_path(&self) -> Option<&Path> {
        match &self.content {
            Content::Disk(path, _) => Some(path),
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

/// The files of one chart.
#[derive(Debug, Clone, Default)]
pub struct ChartFiles {
    /// The chart's folder or archive, as reports name it.
    pub path: String,
    /// What Helm loads.
    pub loaded: Tree,
    /// What `.helmignore` hides. Notes, and CRDs that a Job downloads, may be among it.
    pub ignored: Tree,
    /// The chart's folder, unless it came from an archive.
    pub folder: Option<Folder>,
}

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
#[derive(Debug, Default)]
pub struct Opener {
    /// Whether a link may lead out of the repository.
    pub follow_outside_links: bool,
    pub repositories: git::Repositories,
}

impl Opener {
    /// The file or folder that `source` names. A git source without a path means the place of `beside`.
    pub fn open(&self, source: &Source, beside: Option<&Folder>) -> Result<Entry> {
        match source {
            Source::Path(path) => disk::open(path, self.follow_outside_links),
            Source::StandardInput => Ok(Entry::File(disk::standard_input()?)),
            Source::Remote(remote) => Ok(Entry::File(remote.pull()?)),
            Source::Git { reference, path } => {
                let repository = self.repository_of(beside)?;
                let path = match (path, beside) {
                    (Some(path), _)
                        if !path.starts_with("./") && !path.starts_with("../") && path != "." =>
                    {
                        path.clone()
                    }
                    (None, Some(folder)) => folder.path_in_repository().unwrap_or_default(),
                    (path, _) => join(
                        &repository.prefix_of_working_directory(),
                        path.as_deref().unwrap_or("."),
                    ),
                };
                let found = Folder::at_ref(&repository, reference)?.find(&path)?;
                found.ok_or_else(|| {
                    Error::input(
                        format!("git:{reference}:{path}"),
                        "no such file or folder at that ref",
                    )
                })
            }
        }
    }

    /// The repository that holds `folder`, or else the working directory.
    pub fn repository_of(&self, folder: Option<&Folder>) -> Result<Arc<git::Repository>> {
        match folder {
            Some(Folder::Git(folder)) => Ok(folder.repository.clone()),
            Some(Folder::Disk(folder)) if folder.in_repository() => {
                self.repositories.open(folder.root())
            }
            _ => self.repositories.open(Path::new(".")),
        }
    }
}

/// The files of the chart in a folder or an archive.
pub fn chart_files(entry: &Entry) -> Result<ChartFiles> {
    match entry {
        Entry::Folder(folder) => folder.chart_files(),
        Entry::File(file) => {
            let loaded = archive::unpack(file, &mut archive::Allowance::default())?;
            Ok(ChartFiles {
                path: file.name.clone(),
                loaded,
                ..ChartFiles::default()
            })
        }
    }
}

/// Joins two parts of a path, either of which may be empty.
pub fn join(folder: &str, name: &str) -> String {
    match (folder, name) {
        ("" | ".", path) | (path, "") => path.to_owned(),
        _ => format!("{}/{name}", folder.trim_end_matches('/')),
    }
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether Helm and kubectl take a file of this name for a manifest.
pub fn is_manifest(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
