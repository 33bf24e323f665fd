//! The edits that write, move or remove a chart's upgrade note.

use super::release_please;
use crate::commands::check::{Candidate, CheckedChart};
use crate::commands::file_edit::FileEdit;
use crate::error::{Error, Result};
use crate::input::render::yields_manifests;
use crate::input::repo::notes_files;
use crate::input::source::{File, Folder, disk};
use crate::judge::policy::notes::Document;
use crate::model::paths::{base_name, is_in_crds_dir, is_manifest, join};
use crate::output::edit::note::{NoteTarget, Obstacle};
use crate::rules::Rule;

/// The top of a notes file that `fix` starts.
const TITLE: &str = "# Upgrading";
/// Takes a block that has no checksum, since a person may have edited it.
const COPY: &str = "crdlint-block.orig";

pub fn edits(
    chart: &Candidate,
    checked: &CheckedChart,
    target: &NoteTarget,
) -> Result<Vec<FileEdit>> {
    let is_missing = checked.verdict.has(Rule::UpgradeNotesMissing);
    let Some(file) = notes_file(chart, checked, target)? else {
        if !is_missing {
            return Ok(Vec::new());
        }
        let relative = chart.config.notes_file.as_deref().unwrap_or("UPGRADE.md");
        let edit = new_file(chart, relative)?;
        let empty = Document::parse(edit.name.clone(), format!("{TITLE}\n"), target.chart);
        let text = written(target, &empty, &checked.note_body())?;
        return Ok(vec![loadable(
            chart,
            edit.then(text, "write the upgrade note"),
        )?]);
    };
    let edit = FileEdit::of(&file)?;
    if edit.after.contains('\0') {
        return Err(Error::input(
            &file.name,
            "holds a NUL, which Markdown does not; save it as UTF-8",
        ));
    }
    let document = Document::parse(file.name.clone(), edit.after.clone(), target.chart);
    let (text, what) = if !is_missing && !target.has_own_block(&document) {
        (
            target.retitle(&document),
            format!("move the note to {}", target.step.new),
        )
    } else if checked.verdict.needs_note() {
        (
            written(target, &document, &checked.note_body())?,
            "write the upgrade note".into(),
        )
    } else {
        (
            written(target, &document, "")?,
            "remove the note, which is no longer needed".into(),
        )
    };
    // A file that held nothing but the note goes with it, unless the last release had it.
    let was_released = target
        .before
        .documents
        .iter()
        .any(|it| base_name(&it.name) == base_name(&file.name));
    let is_left_empty = text != edit.after && ["", TITLE].contains(&text.trim());
    let mut edits = Vec::new();
    if let Some(block) = target.unsealed_block(&document) {
        let why = "keep the replaced note, which had no checksum; delete this file unless it has words of yours";
        edits.push(new_file(chart, COPY)?.then(format!("{block}\n"), why));
    }
    edits.push(if is_left_empty && !was_released {
        edit.then(
            String::new(),
            "delete the file, whose note is no longer needed",
        )
    } else if file.name.ends_with(".gotmpl") {
        let what = format!("{what} (run helm-docs to bring the README up to date)");
        loadable(chart, edit.then(text, &what))?
    } else {
        loadable(chart, edit.then(text, &what))?
    });
    Ok(edits)
}

/// Refuses a note that Helm would read as a template or a manifest, and fail on.
fn loadable(chart: &Candidate, note: FileEdit) -> Result<FileEdit> {
    let configured = chart.config.notes_file.as_deref().unwrap_or_default();
    let path = configured.trim_start_matches("./");
    let before = note.before.as_deref().unwrap_or_default();
    let is_refused = if path.starts_with("templates/") {
        let adds_action = note.after.matches("{{").count() > before.matches("{{").count();
        adds_action || yields_manifests(path)
    } else {
        is_in_crds_dir(path) && is_manifest(path)
    };
    if is_refused && note.after != before {
        return Err(Error::input(
            &note.name,
            "is read by Helm, which would fail on the note; set `notes-file` to a file outside templates/ and crds/",
        ));
    }
    Ok(note)
}

/// The file in which the chart keeps its notes, if it has one.
fn notes_file(
    chart: &Candidate,
    checked: &CheckedChart,
    target: &NoteTarget,
) -> Result<Option<File>> {
    if chart.config.notes_file.is_some() {
        return notes_files::configured(&chart.files, &chart.config);
    }
    let has_release_please = release_please::manifest(chart).is_some();
    let own_files = chart.own_files();
    let may_write = |document: &&Document| {
        // release-please writes the changelog from commits.
        let is_generated =
            has_release_please && base_name(&document.name).eq_ignore_ascii_case("changelog.md");
        // A file at the top of the repository is the chart's only if it has the chart's last release.
        let has_last_release = document
            .sections
            .iter()
            .any(|section| section.subject.version() == Some(target.step.old));
        !is_generated && (own_files.contains(&document.name) || has_last_release)
    };
    let documents = checked
        .release
        .iter()
        .flat_map(|release| &release.new.notes.documents);
    let Some(chosen) = target.choose(&documents.filter(may_write).collect::<Vec<_>>()) else {
        return Ok(None);
    };
    Ok(notes_files::files(&chart.files, &chart.config)?
        .into_iter()
        .find(|file| file.name == chosen.name))
}

fn written(target: &NoteTarget, document: &Document, note: &str) -> Result<String> {
    target.write(document, note).map_err(|obstacle| {
        let cause = match obstacle {
            Obstacle::Edited => {
                "the note is out of date, and somebody has edited it between the crdlint markers; move those words \
                 outside the markers and delete the block, or delete only the markers to keep the note up yourself"
            }
            Obstacle::Hidden => {
                "a note would not show where it belongs; is a code fence or a comment left open?"
            }
        };
        Error::input(&document.name, cause)
    })
}

/// An empty file that is yet to be made.
fn new_file(chart: &Candidate, relative: &str) -> Result<FileEdit> {
    let name = join(&chart.files.path, relative);
    let (parent, file_name) = relative.rsplit_once('/').unwrap_or((".", relative));
    // Going through the folder keeps the path inside the repository.
    let found = chart
        .files
        .folder
        .as_ref()
        .map(|folder| folder.subfolder(parent))
        .transpose()?
        .flatten();
    let path = match found {
        Some(Folder::Disk(folder)) if !relative.starts_with('/') => folder.path.join(file_name),
        _ => {
            return Err(Error::input(
                name,
                "is in a folder that does not exist; `notes-file` is relative to the chart",
            ));
        }
    };
    if disk::exists(&path) {
        return Err(Error::input(
            name,
            "exists, but is not a file that a note can be added to",
        ));
    }
    Ok(FileEdit {
        name,
        path,
        before: None,
        after: String::new(),
        summary: String::new(),
    })
}
