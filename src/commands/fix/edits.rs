//! The edits that make a chart pass.

use std::collections::HashSet;

use rayon::prelude::*;

use super::pins::{self, Bumped};
use super::{note, release_please};
use crate::commands::check::{ChartPair, CheckedChart, Options, Session, Target, Targets};
use crate::commands::file_edit::FileEdit;
use crate::error::{Error, Result};
use crate::input::source::{File, Folder};
use crate::judge::policy::Release;
use crate::judge::policy::notes::{self, VersionStep};
use crate::model::releases::{Baseline, Numbering};
use crate::output::edit::chart_yaml;
use crate::output::edit::note::NoteTarget;
use crate::output::note::artifact_hub;
use crate::rules::Rule;
use crate::version::{self, Bump};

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
            edits.extend(note::edits(&pair.chart, &checked, &target)?);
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
