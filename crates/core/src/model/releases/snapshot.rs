//! Versions that stand for the work between two releases, such as 1.5-SNAPSHOT.

use super::tags::Tag;
use crate::version::Version;

const WORDS: [&str; 12] = [
    "canary",
    "dev",
    "devel",
    "develop",
    "development",
    "latest",
    "main",
    "master",
    "next",
    "nightly",
    "snapshot",
    "unreleased",
];
/// How many of the highest tags show which suffixes are released.
const RECENT_TAGS: usize = 20;

/// Whether `version` is never released as it is. Some projects do release `-dev.1`, so `tags` have the last word.
pub fn is_snapshot(version: &Version, tags: &[Tag]) -> bool {
    let recent = || tags.iter().rev().take(RECENT_TAGS);
    word_of(version).is_some_and(|word| !recent().any(|tag| word_of(&tag.version) == Some(word)))
}

fn word_of(version: &Version) -> Option<&'static str> {
    let mut parts = version.pre.split(|c: char| !c.is_ascii_alphabetic());
    parts.find_map(|part| {
        WORDS
            .into_iter()
            .find(|word| word.eq_ignore_ascii_case(part))
    })
}
