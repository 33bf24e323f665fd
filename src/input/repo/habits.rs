//! Reads the past releases and commits that show how a chart is versioned.

use super::history::GitHistory;
use super::locate::FoundChart;
use crate::error::Result;
use crate::input::tools::git::ObjectId;
use crate::model::paths::join;
use crate::model::releases::{
    Numbering, PastChanges, PastRelease, PastReleases, PrefixFit, is_zero, stable_series,
};
use crate::version::Version;

/// How many minor versions are looked at.
const SERIES: usize = 4;
/// How many commits to `Chart.yaml` are read where no tag gives the releases.
const VERSION_COMMITS: usize = 30;
/// How many commits to the rest of the chart are looked at.
const CONTENT_COMMITS: usize = 10;
/// A commit to the README needs no release anywhere, and one to `Chart.yaml` alone may be the release itself.
const CONTENT: [&str; 5] = ["templates", "crds", "charts", "files", "values.yaml"];

impl GitHistory {
    /// `since` is the newest commit to look at.
    pub fn past_changes(&self, since: &ObjectId) -> Result<PastChanges> {
        let locator = &self.releases.locator;
        let content = CONTENT.map(|part| join(&locator.path, part));
        let mut changes = PastChanges::default();
        for entry in locator.repository.log(since, &content, CONTENT_COMMITS)? {
            if let Some(parent) = &entry.parent
                && let Some(before) = locator.at(parent)?
                && let Some(after) = locator.at(&entry.commit)?
            {
                changes.seen += 1;
                changes.bumped += usize::from(before.header.version != after.header.version);
            }
        }
        Ok(changes)
    }

    pub fn past_releases(&self) -> Result<PastReleases> {
        let releases = &self.releases;
        let is_set_by_build = releases.numbering == Numbering::Placeholder
            || releases
                .locator
                .version_now()?
                .is_none_or(|it| is_zero(&it));
        let mut past = PastReleases::default();
        if is_set_by_build && releases.fit < PrefixFit::AnyChart {
            let tags = releases.numbered().iter();
            past.repository_tags = tags.map(|tag| tag.version.clone()).collect();
        }
        past.series = match releases.numbered() {
            [] => self.series_in_commits()?,
            _ => self.series_at_tags()?,
        };
        Ok(past)
    }

    fn series_at_tags(&self) -> Result<Vec<PastRelease>> {
        let releases = &self.releases;
        let mut past = Vec::new();
        for series in stable_series(&releases.tags).iter().take(SERIES) {
            let (last, first) = (series[0], series[series.len() - 1]);
            if let Some(chart) = releases.locator.at(&last.commit)? {
                // A tag may be on the wrong commit, and `Chart.yaml` there still shows how its two numbers relate.
                let version = match (releases.numbering, chart.tagged(last).declared) {
                    (Numbering::Agrees, Some(declared)) => declared,
                    _ => last.version.clone(),
                };
                past.push(past_release(&chart, version, first.time)?);
            }
        }
        Ok(past)
    }

    /// The commits under review are no evidence.
    fn series_in_commits(&self) -> Result<Vec<PastRelease>> {
        let (branch, locator) = (&self.branch, &self.releases.locator);
        let mut past: Vec<PastRelease> = Vec::new();
        let Some(since) = branch
            .fork()?
            .map(|fork| fork.commit)
            .or(branch.head.clone())
        else {
            return Ok(past);
        };
        let chart_yaml = [join(&locator.path, "Chart.yaml")];
        for entry in branch
            .repository
            .log(&since, &chart_yaml, VERSION_COMMITS)?
        {
            if let Some(chart) = locator.at(&entry.commit)?
                && let Some(version) = chart.header.version.clone().filter(|it| !is_zero(it))
            {
                match past.last_mut() {
                    Some(later) if later.is_in_series(&version) => later.began = entry.time,
                    _ => past.push(past_release(&chart, version, entry.time)?),
                }
            }
        }
        past.truncate(SERIES);
        Ok(past)
    }
}

fn past_release(chart: &FoundChart, version: Version, began: i64) -> Result<PastRelease> {
    let mut app_version = chart.header.app_version.clone().filter(|it| !is_zero(it));
    if app_version.is_none()
        && let Some(values) = chart.folder.file("values.yaml")?
        && values.lossy_text()?.contains(&version.to_string())
    {
        app_version = Some(version.clone());
    }
    Ok(PastRelease {
        version,
        app_version,
        began,
    })
}
