//! A backup folder: what a cluster held before a script wrote to it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::escape::uri_part;
use crate::input::source::disk::plain;
use crate::input::tools::scratch::{private_file, private_folders};
use crate::schema::apiserver::Path as Field;
use crate::yaml::Json;

const FORMAT: u32 = 1;
const ABOUT: &str = "backup.json";
const ERASED: &str = "erased.jsonl";
/// A glob hands the other folders' scripts to the first one as arguments.
const RESTORE: &str = r#"#!/bin/sh
# Puts back the values that were erased, once the old CRDs are back. RESTORE_CRDS=1 puts those back first.
# It deletes nothing, and is safe to run again. It goes to the context of the backup, unless KUBE_CONTEXT is set.
exec crdlint restore --kube-context="${KUBE_CONTEXT:-}" --restore-crds="${RESTORE_CRDS:-0}" \
  --accept-loss="${ACCEPT_LOSS:-0}" -- "$0" "$@"
"#;

pub struct Backup {
    pub folder: PathBuf,
    pub about: About,
}

#[derive(Serialize, Deserialize)]
pub struct About {
    format: u32,
    /// What it was made before.
    pub title: String,
    pub context: Option<String>,
}

/// An object as one version showed it, and which of its values went.
#[derive(Serialize, Deserialize)]
pub struct Erased {
    pub crd: String,
    /// It tells the cluster from any other.
    pub crd_uid: String,
    pub version: String,
    pub values: Vec<ErasedValue>,
    pub object: Json,
}

#[derive(Serialize, Deserialize)]
pub struct ErasedValue {
    pub path: Field,
    /// What took its place, or null.
    pub became: Json,
}

/// A file with one piece of JSON on each line.
pub struct Lines {
    path: PathBuf,
    file: BufWriter<File>,
    bytes: u64,
}

impl Backup {
    /// Makes a folder in the working directory, or beside the chart that this is in, since Helm would store it in the release.
    pub fn create(title: &str, context: Option<&str>) -> Result<Self> {
        let here = std::env::current_dir().map_err(|error| unwritable(Path::new("."), &error))?;
        let charts = here.ancestors().filter(|it| it.join("Chart.yaml").exists());
        let parent = charts.last().and_then(Path::parent).unwrap_or(&here);
        let seconds = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let prefix = format!("crd-backup.{}.", seconds.as_secs());
        let folder = private_folders().prefix(&prefix).tempdir_in(parent);
        let backup = Self {
            folder: folder.map_err(|error| unwritable(parent, &error))?.keep(),
            about: About {
                format: FORMAT,
                title: title.into(),
                context: context.map(Into::into),
            },
        };
        add_to(&backup.folder.join(".gitignore"), "*\n")?;
        add_to(&backup.folder.join("restore.sh"), RESTORE)?;
        let mut about = Lines::open(backup.folder.join(ABOUT))?;
        about.add(&backup.about)?;
        about.sync()?;
        Ok(backup)
    }

    /// `path` is the folder or its `restore.sh`.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = folder_of(path);
        let file = folder.join(ABOUT);
        let about: About = read_json(&file)?;
        if about.format != FORMAT {
            return Err(Error::input(file.display(), "is from a newer crdlint"));
        }
        Ok(Self {
            folder: folder.into(),
            about,
        })
    }

    /// Saves a CRD so that `kubectl apply` takes it, unless it is saved already.
    pub fn save_crd(&self, name: &str, live: &Json) -> Result<()> {
        if self.crd_file(name).exists() {
            return Ok(());
        }
        let mut saved = live.clone();
        if let Some(Json::Object(metadata)) = saved.get_mut("metadata") {
            let own = [
                "resourceVersion",
                "uid",
                "creationTimestamp",
                "generation",
                "managedFields",
            ];
            metadata.retain(|key, _| !own.contains(&key.as_str()));
        }
        saved
            .as_object_mut()
            .and_then(|it| it.shift_remove("status"));
        add_to(&self.crd_file(name), &format!("{saved:#}\n"))
    }

    pub fn crd(&self, name: &str) -> Result<Json> {
        read_json(&self.crd_file(name))
    }

    fn crd_file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{}.crd.yaml", uri_part(name)))
    }

    pub fn save_resource(&self, live: &Json) -> Result<()> {
        add_to(
            &self.folder.join("resources.yaml"),
            &format!("---\n{live:#}\n"),
        )
    }

    /// For the objects of a CRD as one version shows them. One that is there twice was written meanwhile.
    pub fn objects(&self, crd: &str, version: &str) -> Result<Lines> {
        let file = format!("{}.objects/{}.jsonl", uri_part(crd), uri_part(version));
        Lines::open(self.folder.join(file))
    }

    /// For each [`Erased`].
    pub fn erasures(&self) -> Result<Lines> {
        Lines::open(self.folder.join(ERASED))
    }

    pub fn has_erased(&self) -> bool {
        has_content(&self.folder.join(ERASED))
    }

    /// The newest first.
    pub fn erased(&self) -> Result<Vec<Erased>> {
        let path = self.folder.join(ERASED);
        if !self.has_erased() {
            return Ok(Vec::new());
        }
        let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, plain(&error)))?;
        let read = |line| serde_json::from_str(line).map_err(|error| unreadable(&path, error));
        text.lines().rev().map(read).collect()
    }
}

impl Lines {
    fn open(path: PathBuf) -> Result<Self> {
        let opened = private_file(&path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (bytes, file) = opened.map_err(|error| unwritable(&path, &error))?;
        let file = BufWriter::new(file);
        Ok(Self { path, file, bytes })
    }

    /// Returns where the line starts.
    pub fn add(&mut self, value: &impl Serialize) -> Result<u64> {
        let start = self.bytes;
        let line = serde_json::to_string(value).map_err(io::Error::from);
        let written = line.and_then(|line| writeln!(self.file, "{line}").map(|()| line.len() + 1));
        self.bytes += written.map_err(|error| unwritable(&self.path, &error))? as u64;
        Ok(start)
    }

    /// A copy counts only once it is on the disk.
    pub fn sync(&mut self) -> Result<()> {
        let synced = self
            .file
            .flush()
            .and_then(|()| self.file.get_ref().sync_all());
        synced.map_err(|error| unwritable(&self.path, &error))
    }

    /// The line that starts there, once it is synced.
    pub fn at(&self, start: u64) -> Result<Json> {
        let mut line = String::new();
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(start))?;
            BufReader::new(file).read_line(&mut line)
        });
        read.map_err(|error| unreadable(&self.path, plain(&error)))?;
        serde_json::from_str(&line).map_err(|error| unreadable(&self.path, error))
    }
}

/// The folder of a backup, from that or from its `restore.sh`.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|_| !path.is_dir()).unwrap_or(path)
}

pub(super) fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.len() > 0)
}

/// Adds text to a private file, which is made if need be.
pub(super) fn add_to(path: &Path, text: &str) -> Result<()> {
    let written = private_file(path).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_all()
    });
    written.map_err(|error| unwritable(path, &error))
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| unreadable(path, plain(&error)))?;
    serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::input(path.display(), format!("cannot write: {}", plain(error)))
}

fn unreadable(path: &Path, cause: impl ToString) -> Error {
    Error::input(path.display(), cause)
}
