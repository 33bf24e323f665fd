//! The walk that loads a chart from a folder as Helm does.

use super::archive;
use super::file::{File, Tree};
use super::folder::{Entry, Folder};
use super::helmignore::Helmignore;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::paths::{is_manifest, join};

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

impl Folder {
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
        let mut walk = ChartWalk {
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

struct ChartWalk {
    helmignore: Helmignore,
    wanted: fn(&str) -> bool,
    files: ChartFiles,
    parents: Vec<String>,
    seen: usize,
    bytes: u64,
}

impl ChartWalk {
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
            self.files.ignored.insert(path, file);
        } else {
            self.files.loaded.insert(path, file);
        }
        Ok(())
    }
}

/// Other ignored folders can be huge, and are not entered.
fn may_hold_crds_or_notes(path: &str) -> bool {
    path.contains("crd") || matches!(path, "files" | "docs")
}
