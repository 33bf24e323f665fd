//! Manifests that a chart carries compressed, for a Job to apply.

use std::io::Read;

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;

use super::read;
use crate::error::{Error, Result};
use crate::model::paths::is_manifest;

pub fn is_compressed(name: &str) -> bool {
    [".gz", ".tgz", ".bz2", ".tbz2"]
        .iter()
        .any(|it| name.ends_with(it))
}

/// The text of a file that [`is_compressed`]. Of a tar archive, that is its manifests as one stream of documents.
pub fn manifests(name: &str, bytes: &[u8]) -> Result<String> {
    let decoder: Box<dyn Read> = if name.ends_with("bz2") {
        Box::new(MultiBzDecoder::new(bytes))
    } else {
        Box::new(MultiGzDecoder::new(bytes))
    };
    let bytes = read::read_limited(decoder, 0, name)?;
    if ![".tar.gz", ".tgz", ".tar.bz2", ".tbz2"]
        .iter()
        .any(|it| name.ends_with(it))
    {
        return Ok(String::from_utf8_lossy(&bytes).into_owned());
    }
    let damaged = |error| Error::input(name, format!("the archive is damaged: {error}"));
    let mut text = String::new();
    for entry in tar::Archive::new(bytes.as_slice())
        .entries()
        .map_err(damaged)?
    {
        let entry = entry.map_err(damaged)?;
        if is_manifest(&String::from_utf8_lossy(&entry.path_bytes())) {
            text += "\n---\n";
            text += &String::from_utf8_lossy(&read::read_limited(entry, 0, name)?);
        }
    }
    Ok(text)
}
