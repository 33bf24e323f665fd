//! Whose number a chart's version is, judged by its past releases.

use super::branch::Branch;
use super::numbering::is_zero;
use super::survey;
use super::tag_families::{PrefixFit, Tag, YEAR_SECONDS};
use super::tags::{Numbering, ReleaseTags};
use crate::error::Result;
use crate::model::config::Versioning;
use crate::model::paths::join;
use crate::version::Version;

/// How many series of releases are looked at.
const SAMPLE: usize = 4;
/// How many commits to `Chart.yaml` are read where no tag gives the releases.
const COMMITS: usize = 30;

/// The last release of one series.
struct PastRelease {
    version: Version,
    app_version: Option<Version>,
    /// When the series began, in seconds since 1970.
    began: i64,
}

/// The versioning, and the evidence for it.
pub fn infer(branch: &Branch, releases: &ReleaseTags) -> Result<(Versioning, String)> {
    let past = match releases.numbered() {
        [] => from_commits(branch, releases)?,
        _ => from_tags(releases)?,
    };
    let count = past.len();
    if count > 1 && past.iter().take(3).all(PastRelease::is_a_date) {
        return Ok((
            Versioning::Calendar,
            "its last versions begin with their year".into(),
        ));
    }
    let following = past
        .iter()
        .take_while(|release| release.follows_the_app())
        .count();
    // Two numbers that both start at 0.1.0 are equal by chance.
    if following >= count.clamp(2, 3) {
        return Ok((
            Versioning::App,
            format!("its last {following} minor versions were those of appVersion"),
        ));
    }
    let mut app_versions: Vec<&Version> = past
        .iter()
        .filter_map(|release| release.app_version.as_ref())
        .collect();
    app_versions.dedup();
    let is_moved_by_a_job = releases.numbering == Numbering::Placeholder
        && past.iter().any(|release| lags_behind(release, releases));
    let app_counts_on_its_own = app_versions.len() > 1 && !is_moved_by_a_job;
    if !app_counts_on_its_own && tags_are_the_apps(branch, releases)? {
        return Ok((
            Versioning::App,
            "it is taken from the tags of the whole repository".into(),
        ));
    }
    Ok((
        Versioning::Own,
        "the chart's version follows neither appVersion nor the calendar".into(),
    ))
}

/// Whether `appVersion` is a release of the same tags, which a job writes into `Chart.yaml` afterwards.
fn lags_behind(release: &PastRelease, releases: &ReleaseTags) -> bool {
    releases
        .tags
        .iter()
        .any(|tag| Some(&tag.version) == release.app_version.as_ref())
}

fn tags_are_the_apps(branch: &Branch, releases: &ReleaseTags) -> Result<bool> {
    let Some(last) = releases.numbered().last() else {
        return Ok(false);
    };
    let locator = &releases.locator;
    let is_set_by_build = releases.numbering == Numbering::Placeholder
        || locator
            .now()?
            .and_then(|chart| chart.header.version)
            .is_none_or(|version| is_zero(&version));
    if releases.fit < PrefixFit::AnyChart && is_set_by_build {
        return Ok(true);
    }
    // A chart that says nothing of the app's version may still get the number of every release of the program beside it.
    let has_no_app_version = releases
        .at(last)?
        .and_then(|release| release.app_version)
        .is_none_or(|version| is_zero(&version));
    let has_program =
        survey::builds_a_program(|name| matches!(locator.index.present.file(name), Ok(Some(_))));
    let recent: Vec<&Tag> = releases.tags.iter().rev().take(3).collect();
    let is_tagged_for_all = branch.tags.families.iter().any(|family| {
        family.fit(&locator.words) == PrefixFit::Bare
            && recent.iter().all(|tag| family.has(&tag.version))
    });
    Ok((is_set_by_build || has_no_app_version) && has_program && is_tagged_for_all)
}

/// Newest first.
fn from_tags(releases: &ReleaseTags) -> Result<Vec<PastRelease>> {
    let stable: Vec<&Tag> = releases
        .tags
        .iter()
        .rev()
        .filter(|tag| tag.is_stable())
        .collect();
    let mut past = Vec::new();
    for series in stable
        .chunk_by(|a, b| a.series() == b.series())
        .take(SAMPLE)
    {
        if let Some(release) = releases.at(series[0])? {
            let began = series[series.len() - 1].time;
            // A tag may be on the wrong commit, and `Chart.yaml` there still shows how its two numbers relate.
            let version = match release.declared {
                Some(declared)
                    if releases.numbering == Numbering::Agrees && !is_zero(&declared) =>
                {
                    declared
                }
                _ => release.tag.version,
            };
            past.push(PastRelease {
                version,
                app_version: release.app_version,
                began,
            });
        }
    }
    Ok(past)
}

/// Newest first. The commits under review are no evidence.
fn from_commits(branch: &Branch, releases: &ReleaseTags) -> Result<Vec<PastRelease>> {
    let Some(since) = branch
        .fork()?
        .map(|fork| fork.commit)
        .or(branch.head.clone())
    else {
        return Ok(Vec::new());
    };
    let locator = &releases.locator;
    let mut past: Vec<PastRelease> = Vec::new();
    for entry in branch
        .repository
        .log(&since, &[join(&locator.path, "Chart.yaml")], COMMITS)?
    {
        let Some(header) = locator.at(&entry.commit)?.map(|chart| chart.header) else {
            continue;
        };
        let Some(version) = header.version.filter(|version| !is_zero(version)) else {
            continue;
        };
        match past.last_mut() {
            Some(later) if is_same_series(&later.version, &version) => later.began = entry.time,
            _ => past.push(PastRelease {
                version,
                app_version: header.app_version,
                began: entry.time,
            }),
        }
    }
    past.truncate(SAMPLE);
    Ok(past)
}

fn is_same_series(one: &Version, other: &Version) -> bool {
    one.major == other.major && one.minor == other.minor
}

impl PastRelease {
    /// A chart may count its patches on its own.
    fn follows_the_app(&self) -> bool {
        self.app_version
            .as_ref()
            .is_some_and(|app| is_same_series(app, &self.version))
    }

    /// `2025.3.0`, or `25.3.0` for a series that began around March 2025.
    fn is_a_date(&self) -> bool {
        let Version { major, minor, .. } = self.version;
        if (2000..2100).contains(&major) || (20_000_000..21_000_000).contains(&major) {
            return true;
        }
        if !(15..100).contains(&major) || !(1..=12).contains(&minor) {
            return false;
        }
        let months_since_1970 = self.began / (YEAR_SECONDS / 12);
        let named = (major + 30) * 12 + minor - 1;
        months_since_1970.abs_diff(named.cast_signed()) <= 3
    }
}
