//! The baseline that `--against` names.

use super::candidate::Candidate;
use crate::error::{Error, Result};
use crate::input::repo::baseline::Baseline;
use crate::input::repo::locate::{ChartIndex, ChartLocator};
use crate::input::source::remote::{self, Remote};
use crate::input::source::{Entry, Folder, Opener, Source};
use crate::version::{self, Version};

/// `version` is that of the new chart.
pub fn baseline(
    opener: &Opener,
    chart: &Candidate,
    against: &str,
    version: &Version,
) -> Result<Baseline> {
    let folder = chart.files.folder.as_ref();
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
            let locator = ChartLocator::new(index, &chart.metadata.name, &path);
            let found = locator.at(&commit)?.map(|chart| chart.folder);
            Ok(Baseline {
                reason: found
                    .is_none()
                    .then(|| format!("the chart is new: {reference} does not have it")),
                entry: found.map(Entry::Folder),
                label: Some(format!("git:{reference}")),
                commit: Some(commit),
                ..Baseline::default()
            })
        }
        (Source::Remote(place), _) if !place.is_pinned() => {
            published(place, &chart.metadata.name, version)
        }
        _ => Ok(Baseline {
            entry: Some(opener.open(&source, folder)?),
            label: Some(remote::without_credentials(against)),
            ..Baseline::default()
        }),
    }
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
fn published(place: &Remote, name: &str, version: &Version) -> Result<Baseline> {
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
    Ok(Baseline {
        entry: Some(Entry::File(file)),
        label: Some(place),
        reason,
        release,
        ..Baseline::default()
    })
}
