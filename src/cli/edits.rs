//! Shows or makes the edits of `fix` and `deliver`.

use std::fs;
use std::path::Path;

use similar::TextDiff;

use super::emit::{self, Printer};
use crate::commands::file_edit::FileEdit;
use crate::error::{Error, Result};
use crate::escape;
use crate::input::source::disk;
use crate::input::tools::scratch;
use crate::output::{Look, OutputFormat, paint};

pub fn show(edits: &[FileEdit], printer: &Printer) -> Result<()> {
    if edits.is_empty() {
        emit::inform("nothing to write");
    }
    printer.emit_text(&[OutputFormat::Text], |_, look| {
        Ok(edits.iter().map(|edit| diff(edit, look)).collect())
    })
}

/// Makes all of the edits, or none.
pub fn write(edits: &[FileEdit]) -> Result<()> {
    if edits.is_empty() {
        emit::inform("nothing to write");
    }
    let folders = edits.iter().flat_map(|edit| edit.path.ancestors().skip(1));
    let new_folders: Vec<&Path> = folders.filter(|it| !disk::exists(it)).collect();
    if let Err(error) = apply(edits) {
        edits.iter().for_each(undo);
        // This fails for a folder that is not empty, which is what is wanted.
        new_folders.iter().for_each(|it| drop(fs::remove_dir(it)));
        return Err(error);
    }
    for edit in edits {
        emit::inform(&format!("{}: {}", edit.name, edit.summary));
    }
    Ok(())
}

fn apply(edits: &[FileEdit]) -> Result<()> {
    let failed = |edit: &FileEdit, verb: &str, error| {
        Error::input(
            &edit.name,
            format!("cannot {verb}: {}", disk::plain(&error)),
        )
    };
    let (deleted, written): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.after.is_empty());
    for edit in &written {
        if let Some(folder) = edit.path.parent() {
            fs::create_dir_all(folder).map_err(|error| failed(edit, "write", error))?;
        }
    }
    let files = written
        .iter()
        .map(|edit| (edit.path.as_path(), edit.after.as_bytes()));
    scratch::replace_files(&Vec::from_iter(files))?;
    for edit in deleted {
        fs::remove_file(&edit.path).map_err(|error| failed(edit, "delete", error))?;
    }
    Ok(())
}

/// The error that is reported is the one that made this necessary.
fn undo(edit: &FileEdit) {
    let now = fs::read(&edit.path).ok();
    match &edit.before {
        Some(before) if now.as_deref() != Some(before.as_bytes()) => {
            drop(scratch::replace_files(&[(&edit.path, before.as_bytes())]));
        }
        None if now.as_deref() == Some(edit.after.as_bytes()) => drop(fs::remove_file(&edit.path)),
        _ => {}
    }
}

/// A diff that `git apply` takes.
fn diff(edit: &FileEdit, look: Look) -> String {
    let old_name = edit
        .before
        .as_ref()
        .map_or("/dev/null".into(), |_| format!("a/{}", edit.name));
    let new_name = if edit.after.is_empty() {
        "/dev/null".into()
    } else {
        format!("b/{}", edit.name)
    };
    let lines = TextDiff::from_lines(edit.before.as_deref().unwrap_or_default(), &edit.after);
    let diff = lines
        .unified_diff()
        .header(&old_name, &new_name)
        .to_string();
    let paint = |line: &str| {
        let content = line.trim_end_matches(['\r', '\n']);
        let safe = content
            .split('\t')
            .map(escape::terminal)
            .collect::<Vec<_>>()
            .join("\t");
        let style = match line.chars().next() {
            Some('+') => paint::GOOD,
            Some('-') => paint::ERROR,
            _ => anstyle::Style::new(),
        };
        look.paint(style, safe) + line.strip_prefix(content).unwrap_or_default()
    };
    diff.split_inclusive('\n').map(paint).collect()
}
