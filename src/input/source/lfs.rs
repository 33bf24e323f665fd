//! Git LFS, which commits a short pointer in place of a file.

use std::path::Path;

use super::read;
use crate::error::{Error, Result};

/// Helm packages pictures and never reads them, so a pointer does as well as the picture.
const PICTURES: [&str; 7] = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".pdf"];

/// The content of the file `name`: `bytes`, or what they point at. `git_folder` is where LFS keeps what it has fetched.
pub fn resolve(bytes: Vec<u8>, name: &str, git_folder: Option<&Path>) -> Result<Vec<u8>> {
    let Some(hash) = pointed_at(&bytes) else {
        return Ok(bytes);
    };
    if PICTURES.iter().any(|extension| name.ends_with(extension)) {
        return Ok(bytes);
    }
    let Some(git_folder) = git_folder else {
        let cause =
            "is a Git LFS pointer; run `git lfs pull` (on GitHub, check out with `lfs: true`)";
        return Err(Error::input(name, cause));
    };
    let object = git_folder.join(format!("lfs/objects/{}/{}/{hash}", &hash[..2], &hash[2..4]));
    if !object.is_file() {
        let cause = "is kept in Git LFS, and this clone lacks that version of it; run `git lfs fetch --all`";
        return Err(Error::input(name, cause));
    }
    read::read(&object, name)
}

/// The SHA-256 in a pointer.
fn pointed_at(bytes: &[u8]) -> Option<&str> {
    let rest = bytes.strip_prefix(b"version https://git-lfs.github.com/spec/v1")?;
    let mut lines = std::str::from_utf8(rest).ok()?.lines();
    let hash = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    let is_hash = hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hash.then_some(hash)
}
