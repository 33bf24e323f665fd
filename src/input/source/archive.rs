//! Packaged charts, unpacked in memory.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::file::{File, Tree};
use super::read;
use crate::error::{Error, Result};
use crate::limits;

/// What a chart's archives, and the archives in them, have unpacked to so far.
#[derive(Debug, Default)]
pub struct Allowance {
    bytes: u64,
    files: usize,
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The files below the archive's top folder.
pub fn unpack(archive: &File, used: &mut Allowance) -> Result<Tree> {
    let bytes = archive.bytes()?;
    if !is_gzip(&bytes) {
        return Err(Error::input(
            &archive.name,
            "is neither a chart folder nor a packaged chart (.tgz)",
        ));
    }
    let room = limits::CHART_BYTES.saturating_sub(used.bytes) + 1;
    let mut tar = tar::Archive::new(MultiGzDecoder::new(bytes.as_slice()).take(room));
    let tree = entries(&mut tar, &archive.name, &mut used.files);
    // The checksum is at the end of the stream.
    let mut rest = tar.into_inner();
    let tree = tree.and_then(|tree| {
        std::io::copy(&mut rest, &mut std::io::sink())
            .map(|_| tree)
            .map_err(damaged(&archive.name))
    });
    used.bytes += room - rest.limit();
    if used.bytes > limits::CHART_BYTES {
        return Err(Error::input(
            &archive.name,
            limits::too_large("the unpacked chart", limits::CHART_BYTES),
        ));
    }
    tree
}

fn damaged(archive: &str) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::input(archive, format!("the archive is damaged: {error}"))
}

fn entries(tar: &mut tar::Archive<impl Read>, archive: &str, count: &mut usize) -> Result<Tree> {
    let mut tree = Tree::new();
    for entry in tar.entries().map_err(damaged(archive))? {
        let entry = entry.map_err(damaged(archive))?;
        *count += 1;
        if *count > limits::CHART_FILES {
            return Err(Error::input(
                archive,
                format!("holds more than the limit of {} files", limits::CHART_FILES),
            ));
        }
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let parts: Vec<&str> = path
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        if path.starts_with('/')
            || parts
                .iter()
                .any(|part| *part == ".." || part.ends_with(':'))
        {
            return Err(Error::input(
                archive,
                format!("the entry {path} leads out of the chart"),
            ));
        }
        if !kind.is_file() {
            return Err(Error::input(
                archive,
                format!("the entry {path} is a link or a device, not a file"),
            ));
        }
        if let [_, inside @ ..] = parts.as_slice()
            && !inside.is_empty()
        {
            let name = format!("{archive}/{}", inside.join("/"));
            let size = entry.size();
            let bytes = read::read_limited(entry, size, &name)?;
            tree.insert(inside.join("/"), File::in_memory(name, bytes));
        }
    }
    Ok(tree)
}
