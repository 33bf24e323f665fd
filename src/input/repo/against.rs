//! The baseline that `--against` names.

use super::history::GitHistory;
use super::locate::{ChartHeader, ChartIndex, ChartLocator};
use crate::error::{Error, Result};
use crate::input::chart::read_metadata;
use crate::input::source::remote::{self, Remote};
use crate::input::source::{self, Entry, Folder, Opener, Source};
use crate::model::releases::{Baseline, BranchReleases, NamedBaseline, Tag, is_zero};
use crate::version::{self, Version};

/// The baseline of the chart `name`, which is in `folder` and has `version`, and the chart there unless it is new.
pub fn open(
    opener: &Opener,
    against: &str,
    folder: Option<&Folder>,
    name: &str,
    version: &Version,
) -> Result<(Baseline, Option<Entry>)> {
    let source = source_of(opener, folder, against)?;
    match (&source, folder.and_then(Folder::path_in_repository)) {
        (
            Source::Git {
                reference,
                path: None,
            },
            Some(path),
        ) => {
            let repository = opener.repository_of(folder)?;
            let no_ref = || repository.missing(&format!("git has no ref named {reference}"));
            let commit = repository.commit(reference)?.ok_or_else(no_ref)?;
            let present = folder
                .and_then(Folder::repository_root)
                .ok_or_else(no_ref)?;
            let index = ChartIndex::new(repository.clone(), present);
            let found = ChartLocator::new(index, name, &path).folder_at(&commit)?;
            let is_new = found.is_none();
            let baseline = Baseline {
                reason: is_new.then(|| format!("the chart is new: {reference} does not have it")),
                label: Some(format!("git:{reference}")),
                commit: Some(commit),
                ..Baseline::default()
            };
            Ok((baseline, found.map(Entry::Folder)))
        }
        (Source::Remote(place), _) if !place.is_pinned() => published(place, name, version),
        _ => {
            let baseline = Baseline {
                label: Some(remote::without_credentials(against)),
                ..Baseline::default()
            };
            Ok((baseline, Some(opener.open(&source, folder)?)))
        }
    }
}

/// `baseline` with the versions that stand for `version`, if that is a placeholder. `old` is the chart there.
pub fn with_versions(
    baseline: Baseline,
    old: &Entry,
    version: &Version,
    history: Option<&GitHistory>,
) -> Result<Baseline> {
    let releases = match history {
        Some(history) => history.branch_releases(version)?,
        None if is_zero(version) => BranchReleases::none(version.clone()),
        None => return Ok(baseline),
    };
    let declared = match old {
        Entry::Folder(folder) => ChartHeader::read(folder)?.and_then(|header| header.version),
        Entry::File(_) => {
            let files = source::chart_files(old)?;
            version::parse(&read_metadata(&files.loaded, &files.path)?.version)
        }
    };
    let (mut old_tag, mut new_tag) = (None, None);
    if let Some(GitHistory { branch, releases }) = history {
        let is_named =
            |tag: &Tag| !branch.is_checked_out || Some(&tag.name) == branch.ci.tag.as_ref();
        let tags = || releases.numbered().iter();
        old_tag = tags().rfind(|tag| Some(&tag.commit) == baseline.commit.as_ref());
        new_tag = tags().rfind(|tag| branch.is_at(tag) && is_named(tag));
    }
    Ok(releases.with_versions(NamedBaseline {
        baseline,
        declared,
        is_packaged: matches!(old, Entry::File(_)),
        old_tag: old_tag.map(|tag| tag.version.clone()),
        new_tag: new_tag.map(|tag| tag.version.clone()),
    }))
}

/// A bare word is a path, a git ref or a Helm repository, whichever exists.
fn source_of(opener: &Opener, folder: Option<&Folder>, against: &str) -> Result<Source> {
    let path = match Source::parse(against) {
        Source::Path(path) => path,
        source => return Ok(source),
    };
    // A branch may have the name of a folder that is no chart.
    if path.is_file() || path.join("Chart.yaml").exists() {
        return Ok(Source::Path(path));
    }
    let repository = opener.repository_of(folder).ok();
    if let Some(repository) = &repository
        && matches!(repository.commit(against), Ok(Some(_)))
    {
        return Ok(Source::Git {
            reference: against.into(),
            path: None,
        });
    }
    if path.exists() {
        return Ok(Source::Path(path));
    }
    let missing = format!("--against {against}: no such file, folder, git ref or Helm repository");
    match (Remote::in_known_repository(against), repository) {
        (Some(remote), _) => Ok(Source::Remote(remote)),
        (None, Some(repository)) => Err(repository.missing(&missing)),
        (None, None) => Err(Error::Usage(missing)),
    }
}

/// The published release with the chart's own version, or else the highest below it.
fn published(place: &Remote, name: &str, version: &Version) -> Result<(Baseline, Option<Entry>)> {
    let own = place.release_of(name, Some(version.to_string()));
    // Without a pre-release in it, the range matches stable releases only.
    let below = place.release_of(name, Some(format!("<{}", version::stable(version))));
    let (file, release) = match own.pull_if_published()? {
        Some(file) => (file, Some(version.clone())),
        None => (below.pull()?, None),
    };
    let place = remote::without_credentials(&place.chart);
    let which = if release.is_some() {
        "the release of this version"
    } else {
        "the last release"
    };
    let reason = Some(format!("compared with {}, {which} at {place}", file.name));
    let baseline = Baseline {
        label: Some(place),
        reason,
        release,
        ..Baseline::default()
    };
    Ok((baseline, Some(Entry::File(file))))
}
