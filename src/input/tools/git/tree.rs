//! Git's tree objects.

use std::collections::BTreeMap;
use std::sync::Arc;

/// An object's hash in hexadecimal.
pub type ObjectId = Arc<str>;

/// The entries of one tree, by name.
pub type Listing = BTreeMap<String, (EntryMode, ObjectId)>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EntryMode {
    File,
    Link,
    Folder,
    Submodule,
}

/// A tree object is a run of `MODE NAME\0HASH`.
pub fn parse(mut bytes: &[u8], hash_length: usize) -> Option<Listing> {
    let mut listing = Listing::new();
    while !bytes.is_empty() {
        let (head, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
        let (hash, rest) = rest[1..].split_at_checked(hash_length)?;
        let head = String::from_utf8_lossy(head);
        let (mode, name) = head.split_once(' ')?;
        let mode = match mode {
            "40000" | "040000" => EntryMode::Folder,
            "120000" => EntryMode::Link,
            "160000" => EntryMode::Submodule,
            _ => EntryMode::File,
        };
        listing.insert(name.into(), (mode, hex::encode(hash).into()));
        bytes = rest;
    }
    Some(listing)
}
