//! Finds the release to stop at. Helm picks each candidate from the repository's index, or from a registry's tags.

use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::render::{self, RenderSettings};
use crate::input::source::remote::Remote;
use crate::input::source::{self, Entry};
use crate::judge::upgrade::Hazard;
use crate::judge::upgrade::stopover::{self, VersionGap};
use crate::model::chart::Contents;
use crate::report::Finding;
use crate::rules::Rule;
use crate::version::{self, Version};

/// Halving finds any release in fewer steps, unless a repository answers with versions that were not asked for.
const MOST_PULLS: usize = 40;

/// `None` if the upgrade drops no stored version, or a stop would not help. `remote` has the new chart, and
/// `versions` are the old and the new one.
pub fn finding(
    hazards: &[Hazard],
    remote: &Remote,
    versions: [&str; 2],
    settings: &RenderSettings,
) -> Option<Finding> {
    let gaps = stopover::gaps(hazards);
    if gaps.is_empty() {
        return None;
    }
    let [old, new] = versions.map(version::parse);
    match last_serving(&gaps, remote, &old?, &new?, settings) {
        Ok(last) => stopover::finding(&gaps, last.as_ref().map(|(version, contents)| (version.as_str(), contents))),
        Err(error) => Some(
            Finding::new(Rule::ReleaseSkipped, format!("the releases in between could not be searched for one to stop at: {error}"))
                .help("look for a release that serves both the old and the new version, and upgrade to that first"),
        ),
    }
}

/// The newest release between the two that serves the stored versions. It halves the range of version numbers.
fn last_serving(
    gaps: &[VersionGap],
    remote: &Remote,
    old: &Version,
    new: &Version,
    settings: &RenderSettings,
) -> Result<Option<(String, Contents)>> {
    let mut lowest = Version::new(old.major, old.minor, old.patch.saturating_add(1));
    let mut end = version::stable(new);
    let mut found = None;
    for _ in 0..MOST_PULLS {
        if lowest >= end {
            break;
        }
        let middle = middle(&lowest, &end);
        let place = remote
            .chart
            .split_once("@sha256:")
            .map_or(remote.chart.as_str(), |(place, _)| place);
        let range = Remote {
            chart: place.into(),
            repository: remote.repository.clone(),
            version: Some(format!(">={lowest} <{middle}")),
        };
        let Some(archive) = range.pull_if_published()? else {
            lowest = middle;
            continue;
        };
        let chart = Chart::load(source::chart_files(&Entry::File(archive))?)?;
        let contents = render::contents(&chart, settings)?;
        if gaps.iter().all(|gap| gap.is_served_by(&contents)) {
            found = Some((chart.metadata.version, contents));
            lowest = middle;
        } else {
            end = version::parse(&chart.metadata.version).unwrap_or(lowest.clone());
        }
    }
    Ok(found)
}

/// A version above `lowest`, and at most `end`.
fn middle(lowest: &Version, end: &Version) -> Version {
    let between = |low: u64, high: u64| low + (high - low).div_ceil(2);
    if lowest.major < end.major {
        Version::new(between(lowest.major, end.major), 0, 0)
    } else if lowest.minor < end.minor {
        Version::new(end.major, between(lowest.minor, end.minor), 0)
    } else {
        Version::new(
            end.major,
            end.minor,
            between(lowest.patch.min(end.patch), end.patch),
        )
    }
}
