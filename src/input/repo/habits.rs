//! Reads the past releases and commits that show how a chart is versioned.

use super::history::GitHistory;
use super::locate::FoundChart;
use crate::error::Result;
use crate::input::source::Tree;
use crate::input::tools::git::ObjectId;
use crate::model::paths::{below, is_manifest, join};
use crate::model::releases::{
    Numbering, PastChanges, PastRelease, PastReleases, PrefixFit, is_zero, stable_series,
};
use crate::version::Version;

/// How many minor versions are looked at.
const SERIES: usize = 4;
/// How many commits to `Chart.yaml` are read where no tag gives the releases.
const VERSION_COMMITS: usize = 30;
/// How many commits to the rest of the chart are looked at.
const CONTENT_COMMITS: usize = 20;
/// A commit to the README needs no release anywhere, and one to `Chart.yaml` alone may be the release itself.
const CONTENT: [&str; 5] = ["templates", "crds", "charts", "files", "values.yaml"];

impl GitHistory {
    /// `since` is the newest commit to look at. `files` are the chart's, and `added` the places that its build takes CRDs from.
    pub fn past_changes(
        &self,
        since: &ObjectId,
        files: &Tree,
        added: &[String],
    ) -> Result<PastChanges> {
        let locator = &self.releases.locator;
        let mut content = Vec::from(CONTENT.map(|part| join(&locator.path, part)));
        content.extend(link_targets(files, &locator.path));
        content.extend_from_slice(added);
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

/// The files in the repository that the content of the chart at `folder` links to.
fn link_targets(files: &Tree, folder: &str) -> Vec<String> {
    let mut targets = Vec::new();
    for (path, file) in files {
        let is_content =
            is_manifest(path) || CONTENT.iter().any(|part| below(path, part).is_some());
        let is_in_repository = !file.name.starts_with('/') && !file.name.starts_with("../");
        if is_content && is_in_repository && file.name != join(folder, path) {
            targets.push(file.name.clone());
        }
    }
    targets
}

/// Whether the chart takes its own version for the tag of an image.
fn tags_an_image(chart: &FoundChart, version: &Version) -> Result<bool> {
    if let Some(values) = chart.folder.file("values.yaml")?
        && has_version(&values.lossy_text()?, version)
    {
        return Ok(true);
    }
    let Some(templates) = chart.folder.subfolder("templates")? else {
        return Ok(false);
    };
    // Templates are many, and one that has an `appVersion` to use has no need of the version.
    if chart.header.app_version.is_some() {
        return Ok(false);
    }
    let is_image = |line: &str| line.contains("image:") && line.contains(".Chart.Version");
    for name in templates.names()? {
        if !name.contains("crd")
            && let Some(file) = templates.file(&name).unwrap_or_default()
            && file.lossy_text()?.lines().any(is_image)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether `text` has `version`, and not only as a part of a longer one.
fn has_version(text: &str, version: &Version) -> bool {
    let version = version.to_string();
    text.match_indices(&version).any(|(at, _)| {
        !text[..at].ends_with(|c: char| c.is_ascii_digit() || c == '.')
            && !text[at + version.len()..].starts_with(|c: char| c.is_ascii_digit())
    })
}

fn past_release(chart: &FoundChart, version: Version, began: i64) -> Result<PastRelease> {
    let mut app_version = chart.header.app_version.clone().filter(|it| !is_zero(it));
    if app_version.as_ref() != Some(&version) && tags_an_image(chart, &version)? {
        app_version = Some(version.clone());
    }
    Ok(PastRelease {
        version,
        app_version,
        began,
    })
}
