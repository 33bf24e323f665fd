//! The size of a release, which Helm stores in one Secret.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::package::Package;
use crate::error::Result;

const SECRET_BYTES: usize = 1 << 20;
const SAMPLE_BYTES: usize = 48 * 1024;

/// A part of the JSON that Helm gzips and then stores in base64.
#[derive(Clone, Copy)]
enum Stored<'a> {
    /// A file of the top chart, which is in base64 inside the JSON too.
    File(&'a [u8]),
    Text(&'a [u8]),
}

/// The share of the Secret's limit that a release takes, in percent. `None` if it is surely below half.
pub fn percent(top: &Package, manifest: &str) -> Result<Option<usize>> {
    let mut files = Vec::new();
    let mut values = String::new();
    for (path, file) in &top.files {
        if path.starts_with("values.yaml") {
            // Values are stored parsed, so their comments are gone.
            let text = file.lossy_text()?;
            values.extend(
                text.lines()
                    .map(str::trim)
                    .filter(|line| !line.starts_with('#')),
            );
        } else {
            files.push(file.bytes()?);
        }
    }
    let mut parts: Vec<Stored> = files.iter().map(|bytes| Stored::File(bytes)).collect();
    parts.extend([
        Stored::Text(values.as_bytes()),
        Stored::Text(manifest.as_bytes()),
    ]);

    // Compressing megabytes takes longer than the rest of a check, so a bound and then a sample come first.
    let is_small = |size: fn(Stored) -> usize| {
        parts.iter().copied().map(size).sum::<usize>() * 2 < SECRET_BYTES
    };
    if is_small(|part| part.bytes().len()) || is_small(estimate) {
        return Ok(None);
    }
    Ok(Some(stored_bytes(&parts) * 100 / SECRET_BYTES))
}

impl<'a> Stored<'a> {
    fn bytes(self) -> &'a [u8] {
        match self {
            Self::File(bytes) | Self::Text(bytes) => bytes,
        }
    }
}

/// The stored size of a large part, from a sample of each half.
fn estimate(part: Stored) -> usize {
    let bytes = part.bytes();
    if bytes.len() < 4 * SAMPLE_BYTES {
        return stored_bytes(&[part]);
    }
    let mut sampled = 0;
    for sample in bytes
        .chunks(bytes.len() / 2 + 1)
        .filter_map(|half| half.get(..SAMPLE_BYTES))
    {
        sampled += stored_bytes(&[match part {
            Stored::File(_) => Stored::File(sample),
            Stored::Text(_) => Stored::Text(sample),
        }]);
    }
    sampled * (bytes.len() / SAMPLE_BYTES) / 2
}

fn stored_bytes(parts: &[Stored]) -> usize {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    let written = parts.iter().try_for_each(|part| match part {
        Stored::File(bytes) => gzip.write_all(BASE64_STANDARD.encode(bytes).as_bytes()),
        Stored::Text(bytes) => gzip.write_all(bytes),
    });
    let packed = written
        .and_then(|()| gzip.finish())
        .expect("writing to memory cannot fail");
    packed.len() * 4 / 3
}
