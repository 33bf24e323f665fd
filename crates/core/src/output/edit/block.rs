//! The block in which `fix` keeps a note, and whether a person has written in it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

const BEGIN: &str = "<!-- crdlint:begin -->";
const END: &str = "<!-- crdlint:end -->";

/// `note` between the markers, with the checksum by which a later run knows its own words.
pub fn around(note: &str) -> String {
    let note = note.trim().replace(BEGIN, "").replace(END, "");
    format!("{BEGIN} {}\n\n{note}\n\n{END}", seal(&note))
}

/// Where the blocks of `text` are.
pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(END).filter_map(|(at, _)| {
        let start = text[..at].rfind(BEGIN)?;
        (!text[start..at].contains(END)).then_some(start..at + END.len())
    })
}

/// Whether `block` holds anything that `fix` did not write.
pub fn is_edited(block: &str) -> bool {
    match parts(block) {
        (Some(written), note) => written != seal(note),
        (None, note) => !reads_like_unsealed_note(note),
    }
}

/// Whether `block` has the checksum without which an edit inside a line does not show.
pub fn is_sealed(block: &str) -> bool {
    parts(block).0.is_some()
}

/// Whether `fix` wrote the same note into both, whatever a person has made of it since.
pub fn began_alike(one: &str, other: &str) -> bool {
    parts(one).0 == parts(other).0
}

/// Spaces and line ends do not count, since editors and formatters change them.
fn seal(note: &str) -> String {
    let letters: String = note.split_whitespace().collect();
    let checksum = hex::encode(&Sha256::digest(letters)[..4]);
    format!("<!-- checksum {checksum} -->")
}

/// The seal of a block, and its note.
fn parts(block: &str) -> (Option<&str>, &str) {
    static SEAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^<!-- checksum [0-9a-f]{8} -->").expect("the pattern is valid")
    });
    let inside = block.strip_prefix(BEGIN).unwrap_or(block);
    let inside = inside.strip_suffix(END).unwrap_or(inside).trim();
    match SEAL.find(inside) {
        Some(seal) => (Some(seal.as_str()), &inside[seal.end()..]),
        None => (None, inside),
    }
}

/// crdlint 0.1 wrote no checksum, so its notes are known by how each line outside the commands begins.
fn reads_like_unsealed_note(note: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let openings = [
            r"$|</?(details|summary)|`",
            r"- (`|\*\*(Breaking|Review):|[0-9]+ |Flux:|Argo CD:|The types that|[a-z]|[A-Za-z]+/)",
            r"(Breaking|Compatible) CRD changes|CRD changes to review|Only (descriptions|the wording)",
            r"Before you upgrade, (edit any|apply the new|run the commands|follow the steps|see whether)",
            r"There is nothing to do|Without the steps below|If you changed how|To find the affected",
            r"Helm (does not update|leaves)|Run this (first|before)|Upgrade with this script",
            r"This upgrade needs steps|Follow the \[steps|The (easy way|chart `|CRDs move)|\S+ needs Kubernetes",
        ];
        Regex::new(&format!("^({})", openings.join("|"))).expect("the pattern is valid")
    });
    let mut in_code = false;
    note.split(['\r', '\n']).all(|line| {
        in_code ^= line.starts_with("```");
        in_code || OPENING.is_match(line)
    })
}
