//! Reading bytes within the limit on a file's size.

use std::fs;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use crate::limits;

pub fn read(path: &Path, name: &str) -> Result<Vec<u8>> {
    let file = fs::File::open(path).map_err(|error| Error::input(name, plain(&error)))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    read_limited(file, size, name)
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
