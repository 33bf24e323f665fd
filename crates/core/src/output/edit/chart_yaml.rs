//! Edits to `Chart.yaml` that keep comments, quoting and line ends.
//!
//! Each edit is made on the text and then read back. It stands only if the one value changed and no other.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::line_end::line_end;
use crate::error::{Error, Result};
use crate::judge::policy::notes;
use crate::model::notes::ANNOTATION;
use crate::yaml::{self, Json};

/// How crdlint's entry among the changes begins.
pub const ENTRY_PREFIX: &str = "CRD changes";

fn read(file: &str, text: &str) -> Result<Json> {
    Ok(yaml::first_document(file, text.trim_start_matches('\u{feff}'))?.to_json())
}

fn annotation(metadata: &Json) -> Option<&str> {
    metadata.get("annotations")?.get(ANNOTATION)?.as_str()
}

pub fn set_version(file: &str, text: &str, version: &str) -> Result<String> {
    set_version_at(file, text, "/version", version)
}

/// Sets the exact version of the dependency at `index`.
pub fn set_pin(file: &str, text: &str, index: usize, version: &str) -> Result<String> {
    set_version_at(
        file,
        text,
        &format!("/dependencies/{index}/version"),
        version,
    )
}

fn set_version_at(file: &str, text: &str, pointer: &str, version: &str) -> Result<String> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"version["']?\s*:\s*(?:(?:[&!]\S*|#.*|[|>]-)\s+)*["']?([0-9A-Za-z.+-]+)"#)
            .expect("the pattern is valid")
    });
    let mut wanted = read(file, text)?;
    *wanted
        .pointer_mut(pointer)
        .ok_or_else(|| Error::input(file, "has no version"))? = version.into();
    // Dependencies have a `version` too.
    let places = VALUE.captures_iter(text).filter_map(|found| found.get(1));
    let mut edits = places
        .take(500)
        .filter_map(|at| Some([text.get(..at.start())?, version, text.get(at.end()..)?].concat()));
    let cause = format!(
        "cannot change `version` without changing something else; set it to {version} by hand"
    );
    edits
        .find(|edit| read(file, edit).is_ok_and(|got| got == wanted))
        .ok_or_else(|| Error::input(file, cause))
}

/// Whether `fix` wrote this entry, and nobody has added to it.
pub fn is_own_entry(entry: &Json) -> bool {
    static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"\S+\.[a-z0-9-]+";
        let names = format!("{name}(, {name})*( and ({name}|[0-9]+ more))?");
        let part = format!(
            "(none|(updated|added|removed) {names}|[0-9]+ breaking changes?|see the upgrade notes for steps to run first)"
        );
        Regex::new(&format!("^{ENTRY_PREFIX}: {part}(; {part})*$")).expect("the pattern is valid")
    });
    let description = notes::description(entry);
    let is_bare =
        entry.is_string() || *entry == json!({"kind": "changed", "description": description});
    is_bare && SUMMARY.is_match(description)
}

/// Puts `description` among the changes, if the chart lists any. `shipped` is the list of the last release.
pub fn set_change(
    file: &str,
    text: &str,
    shipped: Option<&str>,
    description: &str,
) -> Result<String> {
    let metadata = read(file, text)?;
    let Some(current) = annotation(&metadata).map(notes::entries) else {
        return Ok(text.into());
    };
    let shipped = notes::entries(shipped.unwrap_or_default());
    // The list describes one release, so the last one's makes way.
    let is_stale = current == shipped;
    let kept: Vec<bool> = current
        .iter()
        .map(|entry| !is_stale && !is_own_entry(entry))
        .collect();
    // Some repositories allow one entry only, and a person's comes first.
    let is_full = shipped.len() == 1 && kept == [true];
    if is_full
        || current
            .iter()
            .any(|entry| notes::description(entry) == description)
            && !is_stale
    {
        return Ok(text.into());
    }
    let quoted = Json::from(description).to_string();
    let (entry, lines) = match current.first() {
        Some(Json::String(_)) => (json!(description), vec![format!("- {quoted}")]),
        _ => (
            json!({"kind": "changed", "description": description}),
            vec!["- kind: changed".into(), format!("  description: {quoted}")],
        ),
    };
    let wanted = current
        .iter()
        .zip(&kept)
        .filter(|(_, kept)| **kept)
        .map(|(entry, _)| entry.clone());
    let wanted: Vec<Json> = wanted.chain([entry]).collect();
    let without_changes = |mut metadata: Json| {
        metadata
            .get_mut("annotations")
            .and_then(|all| all.get_mut(ANNOTATION))
            .map(Json::take);
        metadata
    };
    let is_right = |got: Json| {
        annotation(&got).is_some_and(|list| notes::entries(list) == wanted)
            && without_changes(got) == without_changes(metadata.clone())
    };
    let cause = format!("cannot edit {ANNOTATION}; write it as a block (`|`) that holds a list");
    // A list that is quoted, or between brackets, is written anew as a block.
    let anew: Vec<String> = wanted.iter().map(|entry| format!("- {entry}")).collect();
    let edits = [
        rewrite_block(text, Some(&kept), &lines),
        rewrite_block(text, None, &anew),
    ];
    let edit = edits
        .into_iter()
        .flatten()
        .find(|edit| read(file, edit).is_ok_and(is_right));
    edit.ok_or_else(|| Error::input(file, cause))
}

/// Drops the entries of the block that are not `kept`, or with `None` the whole value, and adds `new` at its end.
fn rewrite_block(text: &str, kept: Option<&[bool]>, new: &[String]) -> Option<String> {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let newline = line_end(text);
    let lines: Vec<&str> = text.split_inclusive(|c| newline.ends_with(c)).collect();
    let key = lines.iter().position(|line| {
        line.trim_start_matches([' ', '"', '\''])
            .starts_with(ANNOTATION)
    })?;
    let (head, rest) = lines.split_at_checked(key + 1)?;
    let key_indent = indent(head.last()?);
    let inside = rest
        .iter()
        .take_while(|line| line.trim().is_empty() || indent(line) > key_indent);
    let length = inside
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty())
        .last()
        .map_or(0, |(at, _)| at + 1);
    let (block, tail) = rest.split_at_checked(length)?;
    let starts_entry = |line: &str| line.trim_start().starts_with('-');
    let margin = block
        .iter()
        .find(|line| starts_entry(line))
        .map_or(key_indent + 2, |line| indent(line));

    let Some(kept) = kept else {
        // A comment has no place in the list that is written anew.
        if block.iter().chain(head.last()).any(|it| it.contains(" # ")) {
            return None;
        }
        let margin = " ".repeat(key_indent);
        let entries: String = new
            .iter()
            .map(|line| format!("{margin}  {line}{newline}"))
            .collect();
        return Some(format!(
            "{}{margin}{ANNOTATION}: |{newline}{entries}{}",
            head.get(..key)?.concat(),
            tail.concat()
        ));
    };
    let (mut edit, mut kept, mut keeping) = (head.concat(), kept.iter(), true);
    for line in block {
        if indent(line) == margin && starts_entry(line) {
            keeping = *kept.next()?;
        }
        if keeping || line.trim_start().starts_with('#') {
            edit += line;
        }
    }
    if !edit.ends_with(['\r', '\n']) {
        edit += newline;
    }
    edit.extend(
        new.iter()
            .map(|line| format!("{}{line}{newline}", " ".repeat(margin))),
    );
    Some(edit + &tail.concat())
}
