//! The edits that make a chart pass.

use std::collections::HashSet;

use rayon::prelude::*;

use super::file_edit::FileEdit;
use super::pins::{self, Bumped};
use super::release_please;
use crate::commands::check::{
    Candidate, ChartPair, CheckedChart, Options, Session, Target, Targets,
};
use crate::error::{Error, Result};
use crate::input::render::yields_manifests;
use crate::input::repo::notes_files;
use crate::input::source::{File, Folder, disk};
use crate::judge::policy::Release;
use crate::judge::policy::notes::{self, Document, VersionStep};
use crate::model::paths::{base_name, is_in_crds_dir, is_manifest, join};
use crate::model::releases::{Baseline, Numbering};
use crate::output::edit::chart_yaml;
use crate::output::edit::note::{NoteTarget, Obstacle};
use crate::output::note::artifact_hub;
use crate::rules::Rule;
use crate::version::{self, Bump};

/// The top of a notes file that `fix` starts.
const TITLE: &str = "# Upgrading";

/// What to write, and what is left to the maintainer.
#[derive(Default)]
pub struct Fixes {
    pub edits: Vec<FileEdit>,
    pub advice: Vec<String>,
}

/// The edits for every chart. With `force_release`, the version is set even where a later step usually does that.
pub fn fixes(options: &Options, force_release: bool) -> Result<Fixes> {
    let session = Session::new(options)?;
    let targets = Targets::find(&session)?.present;
    let each: Vec<_> = targets
        .par_iter()
        .map(|target| fixes_of(&session, target, force_release))
        .collect();
    let mut all = Fixes::default();
    let mut bumps = Vec::new();
    for result in each {
        let (fixes, bumped) = result?;
        all.edits.extend(fixes.edits);
        all.advice.extend(fixes.advice);
        bumps.extend(bumped);
    }
    for bumped in &bumps {
        all.advice.extend(pins::follow(bumped, &mut all.edits)?);
    }
    let mut paths = HashSet::new();
    match all.edits.iter().find(|edit| !paths.insert(&edit.path)) {
        Some(edit) => Err(Error::input(
            &edit.name,
            "holds the notes of several charts; give each its own `notes-file`",
        )),
        None => Ok(all),
    }
}

fn fixes_of(
    session: &Session,
    target: &Target,
    force_release: bool,
) -> Result<(Fixes, Option<Bumped>)> {
    let pair = ChartPair::find(session, target)?;
    let files = &pair.chart.files;
    let (Some(Folder::Disk(_)), Some(chart_yaml)) = (&files.folder, files.loaded.get("Chart.yaml"))
    else {
        return Err(Error::input(
            &files.path,
            "is not a folder on disk, so it cannot be changed",
        ));
    };
    if pair.report_if_unchanged()?.is_some() {
        return Ok(Default::default());
    }
    let metadata = FileEdit::of(chart_yaml)?;
    let checked = CheckedChart::new(session, &pair)?;
    let Some(release) = &checked.release else {
        return Ok(Default::default());
    };
    let current = release.new.version.clone();
    let is_release = force_release || !release.is_deferred();

    let lacks_bump = [
        Rule::MajorBumpMissing,
        Rule::MinorBumpMissing,
        Rule::VersionLowered,
    ]
    .iter()
    .any(|rule| checked.verdict.has(*rule));
    let wanted = match &checked.verdict.bump {
        Some(bump) if lacks_bump => bump.suggested_version.clone(),
        _ => None,
    };
    // `1.5-SNAPSHOT` is 1.5.0-SNAPSHOT already, and the build may rely on its spelling.
    let wanted = wanted.filter(|text| version::parse(text).as_ref() != Some(&current));
    let advice = match &wanted {
        Some(version) if release_please::sets_version(&pair.chart) => {
            vec![release_please::advice(&pair.chart, version)]
        }
        Some(version) if !is_release => vec![format!(
            "the version is left for the release; `crdlint fix --release` sets it to {version}"
        )],
        _ => Vec::new(),
    };
    let (checked, metadata) = match &wanted {
        Some(version) if is_release => {
            let (bumped, metadata) = with_version(session, &pair, metadata, version)?;
            // The version may be part of a CRD, and decides which note counts.
            (CheckedChart::new(session, &bumped)?, metadata)
        }
        _ => (checked, metadata),
    };

    let bumped = match wanted {
        Some(version) if metadata.before.as_ref() != Some(&metadata.after) => Some(Bumped {
            pair: pair.clone(),
            version,
        }),
        _ => None,
    };

    let mut edits = Vec::new();
    match &checked.release {
        // A note needs a version of its own, or a section that waits for one.
        Some(release) if checked.version > release.old.version || !is_release => {
            let step = VersionStep {
                old: &release.old.version,
                new: &checked.version,
            };
            let target = NoteTarget {
                chart: &pair.chart.metadata.name,
                step,
                current: &current,
                is_release,
                before: &release.old.notes,
            };
            edits.push(if is_release {
                with_change_entry(metadata, &checked, release)?
            } else {
                metadata
            });
            edits.extend(note_edit(&pair.chart, &checked, &target)?);
        }
        _ => edits.push(metadata),
    }
    edits.retain(|edit| edit.before.as_ref() != Some(&edit.after));
    Ok((Fixes { edits, advice }, bumped))
}

/// The pair as it is once the chart has `version`, and the edit to `Chart.yaml`, unless something else sets the version.
fn with_version(
    session: &Session,
    pair: &ChartPair,
    metadata: FileEdit,
    version: &str,
) -> Result<(ChartPair, FileEdit)> {
    let history = || pair.chart.history(session).unwrap_or_default();
    let is_set_elsewhere = release_please::sets_version(&pair.chart)
        || pair.baseline.is_placeholder
        || pair.baseline.new_version.is_some()
        || history().is_some_and(|history| history.releases.numbering == Numbering::Placeholder);
    if is_set_elsewhere {
        let baseline = Baseline {
            new_version: version::parse(version),
            ..pair.baseline.clone()
        };
        return Ok((
            ChartPair {
                baseline,
                ..pair.clone()
            },
            metadata,
        ));
    }
    let text = chart_yaml::set_version(&metadata.name, &metadata.after, version)?;
    let mut bumped = match pair.with_earlier_baseline()? {
        // The baseline was this chart's own release candidate. The release has to tell all since the last stable one.
        Some(earlier) if !pair.chart.version.pre.is_empty() => earlier,
        _ => pair.clone(),
    };
    let edited = File::in_memory(metadata.name.clone(), text.clone().into_bytes());
    bumped
        .chart
        .files
        .loaded
        .insert("Chart.yaml".into(), edited);
    Ok((
        bumped,
        metadata.then(text, &format!("set version to {version}")),
    ))
}

/// Lists the change for Artifact Hub, if the chart lists any.
fn with_change_entry(
    metadata: FileEdit,
    checked: &CheckedChart,
    release: &Release,
) -> Result<FileEdit> {
    let shipped = release
        .old
        .notes
        .annotation
        .as_ref()
        .map(|list| list.text.as_str());
    let listed = release
        .new
        .notes
        .annotation
        .as_ref()
        .map(|list| list.text.as_str());
    // An entry from an earlier run is rewritten even if no bump is required any more.
    let entries = notes::entries(listed.unwrap_or_default());
    let has_own_entry = listed != shipped && entries.iter().any(chart_yaml::is_own_entry);
    if !has_own_entry
        && checked
            .verdict
            .bump
            .as_ref()
            .is_none_or(|bump| bump.required == Bump::None)
    {
        return Ok(metadata);
    }
    let summary = artifact_hub::summary(&checked.comparison, &checked.verdict.changes);
    let text = chart_yaml::set_change(&metadata.name, &metadata.after, shipped, &summary)?;
    Ok(metadata.then(text, "list the change in artifacthub.io/changes"))
}

fn note_edit(
    chart: &Candidate,
    checked: &CheckedChart,
    target: &NoteTarget,
) -> Result<Option<FileEdit>> {
    let is_missing = checked.verdict.has(Rule::UpgradeNotesMissing);
    let Some(file) = notes_file(chart, checked, target)? else {
        return if is_missing {
            loadable(chart, new_file(chart, checked, target)?).map(Some)
        } else {
            Ok(None)
        };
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
    if is_left_empty && !was_released {
        return Ok(Some(edit.then(
            String::new(),
            "delete the file, whose note is no longer needed",
        )));
    }
    let then = if file.name.ends_with(".gotmpl") {
        " (run helm-docs to bring the README up to date)"
    } else {
        ""
    };
    loadable(chart, edit.then(text, &format!("{what}{then}"))).map(Some)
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

fn new_file(chart: &Candidate, checked: &CheckedChart, target: &NoteTarget) -> Result<FileEdit> {
    let relative = chart.config.notes_file.as_deref().unwrap_or("UPGRADE.md");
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
    let empty = Document::parse(name.clone(), format!("{TITLE}\n"), target.chart);
    let after = written(target, &empty, &checked.note_body())?;
    Ok(FileEdit {
        name,
        path,
        before: None,
        after,
        summary: "write the upgrade note".into(),
    })
}
