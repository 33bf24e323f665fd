//! A digest of texts and files.

use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::input::chart::Package;
use crate::input::source::File;

#[derive(Default)]
pub struct InputDigest(Option<Sha256>);

impl InputDigest {
    pub fn add_text(&mut self, text: &str) {
        self.add_bytes(text.as_bytes());
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let digest = self.0.get_or_insert_default();
        digest.update(bytes.len().to_le_bytes());
        digest.update(bytes);
    }

    pub fn add_file(&mut self, file: &File) -> Result<()> {
        match file.blob_id() {
            Some(id) => self.add_text(id),
            None => self.add_bytes(&file.bytes()?),
        }
        Ok(())
    }

    /// Adds every file of a chart and of its subcharts.
    pub fn add_package(&mut self, package: &Package) -> Result<()> {
        self.add_text(&package.metadata.raw.to_string());
        self.add_text(&format!(
            "{} {}",
            package.files.len(),
            package.subcharts.len()
        ));
        for (path, file) in &package.files {
            self.add_text(path);
            self.add_text(&file.name);
            self.add_file(file)?;
        }
        package
            .subcharts
            .iter()
            .try_for_each(|subchart| self.add_package(subchart))
    }

    /// `None` if nothing was added.
    pub fn finish(self) -> Option<Vec<u8>> {
        self.0.map(|digest| digest.finalize().to_vec())
    }
}
