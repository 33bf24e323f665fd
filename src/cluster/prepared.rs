//! The folder that `prepare` fills, and that the rest of a script works from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::backup::{add_to, read_json};
use crate::error::{Error, Result};
use crate::yaml::Json;

const MIGRATION: &str = "migrate.json";

/// What `migrate` has to do.
#[derive(Serialize, Deserialize)]
pub struct Prepared {
    pub context: Option<String>,
    pub accepts_loss: bool,
    /// `None` if there is nothing to save.
    pub backup: Option<PathBuf>,
    pub crds: Vec<(String, CrdWork)>,
    /// The CRDs to take from other field managers.
    pub hand_back: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum CrdWork {
    /// Apply this, and leave the versions that go in it for now.
    Replace {
        document: Json,
        drops_webhook: bool,
    },
    /// Save the objects, and the values that this would erase. A Job applies it.
    Expect(Json),
    SaveObjects,
}

impl Prepared {
    pub fn read(folder: &Path) -> Result<Self> {
        read_json(&folder.join(MIGRATION))
    }

    /// Writes it together with `files`, by their names.
    pub fn write(&self, folder: &Path, files: &[(String, String)]) -> Result<()> {
        let own = serde_json::to_string(self).map_err(|error| Error::input(MIGRATION, error))?;
        for (name, text) in files {
            add_to(&folder.join(name), text)?;
        }
        add_to(&folder.join(MIGRATION), &own)
    }

    /// Files of an earlier run must not pass for this one's.
    pub fn require_empty(folder: &Path) -> Result<()> {
        match std::fs::read_dir(folder).map(|mut entries| entries.next()) {
            Ok(Some(_)) => Err(Error::input(folder.display(), "is not empty")),
            _ => Ok(()),
        }
    }
}
