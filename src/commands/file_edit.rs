//! An edit to one file.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::input::source::File;

/// The new content of one file.
#[derive(Debug, Clone)]
pub struct FileEdit {
    /// The name in reports.
    pub name: String,
    pub path: PathBuf,
    /// `None` for a file that is to be made.
    pub before: Option<String>,
    /// Empty for a file that is to be deleted.
    pub after: String,
    /// What changes, in words.
    pub summary: String,
}

impl FileEdit {
    /// An edit that changes nothing yet.
    pub fn of(file: &File) -> Result<Self> {
        let path = file
            .disk_path()
            .ok_or_else(|| Error::input(&file.name, "is not on disk"))?;
        // The edit is written as UTF-8, so the rest of the file has to be that, byte for byte.
        let text = String::from_utf8(file.bytes()?.to_vec()).map_err(|_| {
            Error::input(
                &file.name,
                "is not UTF-8, and an edit would damage it; save it as UTF-8",
            )
        })?;
        Ok(Self {
            name: file.name.clone(),
            path: path.into(),
            before: Some(text.clone()),
            after: text,
            summary: String::new(),
        })
    }

    /// The edit with one more change, which gives `after`.
    pub fn then(self, after: String, what: &str) -> Self {
        let summary = match self.summary.as_str() {
            _ if after == self.after => return self,
            "" => what.into(),
            before => format!("{before}, and {what}"),
        };
        Self {
            after,
            summary,
            ..self
        }
    }
}
