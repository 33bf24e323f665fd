//! The edits that make a chart pass.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::check::Options;
use super::check::judged::Judged;
use super::check::pair::Pair;
use super::check::session::Session;
use crate::error::{Error, Result};
use crate::input::repo::notes_files;
use crate::input::repo::tags::Numbering;
use crate::input::source::{File, Folder, base_name, join};
use crate::judge::policy::notes::{Document, VersionStep};
use crate::output::edit::chart_yaml::{self, ENTRY_PREFIX};
use crate::output::edit::note::NoteTarget;
use crate::output::note;
use crate::rules::Rule;
use crate::version::{self, Bump};

/// The new content of one file.
#[derive(Debug, Clone)]
pub struct FileEdit {
    /// The name in reports.
    pub name: String,
    pub path: PathBuf,
    /// `None` for a file that is to be made.
    pub before: Option<String>,
    pub after: String,
    /// What changes, in words.
    pub summary: String,
}

/// The edits for every chart. With `release`, the version is set even where a later step usually does that.
pub fn edits(options: &Options, release: bool) -> Result<Vec<FileEdit>> {
    let session = Session::new(options)?;
    let (targets, _) = session.targets()?;
    let each: Vec<_> = targets
        .par_iter()
        .map(|target| edits_of(&session, session.pair(target)?, release))
        .collect();
    let edits = each.into_iter().collect::<Result<Vec<_>>>()?.concat();
    match edits
        .iter()
        .enumerate()
        .find(|(at, edit)| edits.iter().take(*at).any(|other| other.path == edit.path))
    {
        Some((_, edit)) => Err(Error::input(
            &edit.name,
            "holds the notes of several charts; give each its own `notes-file`",
        )),
        None => Ok(edits),
    }
}

fn edits_of(session: &Session, mut pair: Pair, release: bool) -> Result<Vec<FileEdit>> {
    let (Some(Folder::Disk(_)), Some(chart_yaml)) =
        (&pair.files.folder, pair.files.loaded.get("Chart.yaml"))
    else {
        return Err(Error::input(
            &pair.files.path,
            "is not a folder on disk, so it cannot be changed",
        ));
    };
    if pair.as_released()?.is_some() {
        return Ok(Vec::new());
    }
    let mut metadata = FileEdit::of(chart_yaml)?;
    let mut judged = session.judge(pair.clone())?;
    let Some(current) = judged
        .release
        .as_ref()
        .map(|release| release.new.version.clone())
    else {
        return Ok(Vec::new());
    };
    let is_release = release || judged.release.iter().all(|it| !it.is_deferred);
    let lacks_bump = judged.has(Rule::MajorBumpMissing)
        || judged.has(Rule::MinorBumpMissing)
        || judged.has(Rule::VersionLowered);
    let suggested = judged
        .report
        .bump
        .as_ref()
        .and_then(|bump| bump.suggested_version.clone());
    if let Some(text) = suggested.filter(|_| is_release && lacks_bump) {
        let is_tagged_so = || {
            session
                .history_of(&pair)
                .ok()
                .flatten()
                .is_some_and(|(_, it)| it.numbering == Numbering::Placeholder)
        };
        if pair.base.is_placeholder || pair.base.new_version.is_some() || is_tagged_so() {
            pair.base.new_version = version::parse(&text);
        } else {
            metadata.change(
                chart_yaml::set_version(&metadata.name, &metadata.after, &text)?,
                &format!("set version to {text}"),
            );
            let edited =
                File::in_memory(metadata.name.clone(), metadata.after.clone().into_bytes());
            pair.files.loaded.insert("Chart.yaml".into(), edited);
            // The base was this chart's own release candidate. The release has to tell all since the last stable one.
            if let Some(earlier) = pair
                .with_earlier_base()?
                .filter(|_| !pair.version.pre.is_empty())
            {
                pair.base = earlier.base;
            }
        }
        // The version may be part of a CRD, and decides which note counts.
        judged = session.judge(pair.clone())?;
    }

    let Some(judged_release) = &judged.release else {
        return Ok(Vec::new());
    };
    let (old, version) = (&judged_release.old, judged.version.clone());
    let step = VersionStep {
        old: &old.version,
        new: &version,
    };
    let mut edits = Vec::new();
    // A note needs a version of its own, or a section that waits for one.
    if version > old.version || !is_release {
        let target = NoteTarget {
            chart: &pair.metadata.name,
            step,
            current: &current,
            is_release,
            before: &old.notes,
        };
        edits.extend(note_edit(&pair, &judged, &target)?);
        let shipped = old.notes.annotation.as_ref().map(|list| list.text.as_str());
        // An entry from an earlier run must not outlive the change that it tells of.
        let listed = judged_release
            .new
            .notes
            .annotation
            .as_ref()
            .map(|list| list.text.as_str());
        let has_own_entry = listed != shipped
            && listed.is_some_and(|text| text.contains(&format!("{ENTRY_PREFIX}: ")));
        if is_release
            && (has_own_entry
                || judged
                    .report
                    .bump
                    .as_ref()
                    .is_some_and(|bump| bump.required > Bump::None))
        {
            let summary = note::artifact_hub::summary(&judged.comparison);
            let edited =
                chart_yaml::set_change(&metadata.name, &metadata.after, shipped, &summary)?;
            metadata.change(edited, "list the change in artifacthub.io/changes");
        }
    }
    edits.insert(0, metadata);
    edits.retain(|edit| edit.before.as_ref() != Some(&edit.after));
    Ok(edits)
}

fn note_edit(pair: &Pair, judged: &Judged, target: &NoteTarget) -> Result<Option<FileEdit>> {
    let files = notes_files::files(&pair.files, &pair.config)?;
    let documents = judged
        .release
        .iter()
        .flat_map(|release| &release.new.notes.documents);
    let candidates: Vec<&Document> = documents
        .filter(|document| may_write(pair, document, target))
        .collect();
    let chosen = match &pair.config.notes_file {
        Some(_) => notes_files::configured(&pair.files, &pair.config)?.map(|file| file.name),
        None => target
            .choose(&candidates)
            .map(|document| document.name.clone()),
    };
    let is_missing = judged.has(Rule::UpgradeNotesMissing);
    let Some(file) = files
        .iter()
        .find(|file| Some(&file.name) == chosen.as_ref())
    else {
        return if is_missing {
            new_file(pair, judged, target).map(Some)
        } else {
            Ok(None)
        };
    };
    let mut edit = FileEdit::of(file)?;
    let document = Document::parse(file.name.clone(), edit.after.clone(), target.chart);
    let then = if file.name.ends_with(".gotmpl") {
        " (run helm-docs to bring the README up to date)"
    } else {
        ""
    };
    if is_missing || target.has_own_block(&document) {
        let note = if judged.needs_note() {
            judged.note_body()
        } else {
            String::new()
        };
        let what = if note.is_empty() {
            "remove the note, which is no longer needed"
        } else {
            "write the upgrade note"
        };
        edit.change(written(target, &document, &note)?, &format!("{what}{then}"));
    } else {
        edit.change(
            target.retitle(&document),
            &format!("move the note to {}{then}", target.step.new),
        );
    }
    Ok(Some(edit))
}

fn written(target: &NoteTarget, document: &Document, note: &str) -> Result<String> {
    let cause = "a note would not show where it belongs; is a code fence or a comment left open?";
    target
        .write(document, note)
        .ok_or_else(|| Error::input(&document.name, cause))
}

fn may_write(pair: &Pair, document: &Document, target: &NoteTarget) -> bool {
    let top = pair.files.folder.as_ref().and_then(Folder::repository_root);
    let at_top = |name: &str| {
        top.as_ref()
            .is_some_and(|top| top.file(name).is_ok_and(|file| file.is_some()))
    };
    // release-please writes the changelog from commits.
    if base_name(&document.name).eq_ignore_ascii_case("changelog.md")
        && at_top(".release-please-manifest.json")
    {
        return false;
    }

    // A file at the top of the repository is the chart's only if it has the chart's last release.
    pair.holds([&document.name])
        || document
            .sections
            .iter()
            .any(|section| section.subject.version() == Some(target.step.old))
}

fn new_file(pair: &Pair, judged: &Judged, target: &NoteTarget) -> Result<FileEdit> {
    let relative = pair.config.notes_file.as_deref().unwrap_or("UPGRADE.md");
    let name = join(&pair.files.path, relative);
    let (parent, file_name) = relative.rsplit_once('/').unwrap_or((".", relative));
    // Going through the folder keeps the path inside the repository.
    let found = pair
        .files
        .folder
        .as_ref()
        .map(|folder| folder.find(parent))
        .transpose()?
        .flatten();
    let path = match found.as_ref().and_then(|entry| entry.folder()) {
        Some(Folder::Disk(folder)) if !relative.starts_with('/') => folder.path.join(file_name),
        _ => {
            return Err(Error::input(
                name,
                "is in a folder that does not exist; `notes-file` is relative to the chart",
            ));
        }
    };
    if path.symlink_metadata().is_ok() {
        return Err(Error::input(
            name,
            "exists, but is not a file that a note can be added to",
        ));
    }
    let empty = Document::parse(name.clone(), "# Upgrading\n".into(), target.chart);
    let after = written(target, &empty, &judged.note_body())?;
    Ok(FileEdit {
        name,
        path,
        before: None,
        after,
        summary: "write the upgrade note".into(),
    })
}

impl FileEdit {
    /// An edit that changes nothing yet.
    fn of(file: &File) -> Result<Self> {
        let path = file
            .disk_path()
            .map(Path::to_owned)
            .ok_or_else(|| Error::input(&file.name, "is not on disk"))?;
        let text = String::from_utf8(file.bytes()?.to_vec())
            .ok()
            .filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| {
            Error::input(
                &file.name,
                "is not UTF-8, and an edit would damage it; save it as UTF-8",
            )
        })?;
        Ok(Self {
            name: file.name.clone(),
            path,
            before: Some(text.clone()),
            after: text,
            summary: String::new(),
        })
    }

    fn change(&mut self, text: String, what: &str) {
        if text != self.after {
            self.summary += &format!(
                "{}{what}",
                if self.summary.is_empty() {
                    ""
                } else {
                    ", and "
                }
            );
            self.after = text;
        }
    }
}
