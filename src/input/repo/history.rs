//! Reads from git the facts that a chart's baseline is chosen from.

use std::collections::HashSet;
use std::sync::Arc;

use super::branch::Branch;
use super::review_start;
use super::tags::ReleaseTags;
use crate::error::Result;
use crate::input::source::Entry;
use crate::model::releases::{
    Baseline, BaselineFacts, BranchReleases, Numbering, Start, Tag, TaggedChart, is_zero,
    stable_series,
};
use crate::version::Version;

/// How many minor versions are searched for one whose release branch left this branch.
const RELEASE_BRANCHES: usize = 5;

/// What git knows of a chart.
#[derive(Debug, Clone)]
pub struct GitHistory {
    pub branch: Arc<Branch>,
    pub releases: Arc<ReleaseTags>,
}

impl GitHistory {
    /// The baseline that follows from `facts`, and the chart there unless it is new.
    pub fn baseline(&self, facts: &BaselineFacts) -> Result<(Baseline, Option<Entry>)> {
        let locator = &self.releases.locator;
        let baseline = facts.choose().ok_or_else(|| {
            self.branch.repository.missing(&format!(
                "found no release tag of {} ({}) and no merge base; --target-branch names the branch, and --against a baseline",
                locator.name, locator.path
            ))
        })?;
        let folder = match &baseline.commit {
            Some(commit) => locator.folder_at(commit)?,
            None => None,
        };
        Ok((baseline, folder.map(Entry::Folder)))
    }

    /// The version of the tag that CI builds. A job may tag the commit before it runs the check.
    pub fn tag_being_built(&self) -> Option<&Version> {
        let ci = &self.branch.ci;
        let is_built = |tag: &Tag| match &ci.tag {
            Some(name) => *name == tag.name,
            None => ci.is_ci && ci.target_branch.is_none(),
        };
        let mut tags = self.releases.tags.iter();
        let tag = tags.rfind(|tag| self.branch.is_at(tag) && is_built(tag))?;
        Some(&tag.version)
    }

    /// `version` is the one in `Chart.yaml`.
    pub fn facts(
        &self,
        version: &Version,
        given: Option<&Version>,
        building: Option<&Version>,
    ) -> Result<BaselineFacts> {
        let Self { branch, releases } = self;
        branch.require_pull_request()?;
        let new = building.or(given).unwrap_or(version);
        let own = releases.highest(|tag| tag.version == *new)?;
        let below = match (&own, building.or(given)) {
            (Some(_), None) => None,
            _ => releases.stable_below(new, &branch.tags)?,
        };
        // The build of a tag needs no target branch, and its clone may have none.
        let (start, fork) = match building {
            Some(_) => (Start::Unknown, None),
            None => (self.start()?, branch.fork()?),
        };
        Ok(BaselineFacts {
            branch: self.branch_releases(version)?,
            building: building.cloned(),
            given: given.cloned(),
            own,
            below,
            start,
            has_other_target: fork.is_some_and(|fork| !fork.is_own_branch),
            is_shallow: branch.repository.shallow,
        })
    }

    fn start(&self) -> Result<Start> {
        let (branch, locator) = (&self.branch, &self.releases.locator);
        let is_shallow = branch.repository.shallow;
        Ok(match review_start::of_chart(branch, locator)? {
            // A shallow clone may lack the tags, and comparing a commit with itself would pass anything.
            Some(start) if is_shallow && Some(&start.commit) == branch.head.as_ref() => {
                Start::Unknown
            }
            Some(start) => match locator.at(&start.commit)? {
                Some(chart) => Start::WithChart(start, chart.header.version),
                None => Start::WithoutChart(start),
            },
            None if branch.head.is_none() || (!is_shallow && branch.fork()?.is_some()) => {
                Start::Nothing
            }
            None => Start::Unknown,
        })
    }

    pub fn branch_releases(&self, version: &Version) -> Result<BranchReleases> {
        let Self { branch, releases } = self;
        let anywhere = BranchReleases {
            at_tags: releases.numbering,
            highest: releases.highest(|_| true)?,
            ..BranchReleases::none(version.clone())
        };
        // Where the version is a real one and no tag is ahead of it, it does not matter which branch a tag is on.
        let is_ahead = |tag: &Tag| tag.is_stable() && tag.version > *version;
        if releases.numbering == Numbering::Agrees
            && !is_zero(version)
            && !releases.tags.iter().any(is_ahead)
        {
            return Ok(anywhere);
        }
        let mut merged = HashSet::new();
        for tag in &releases.tags {
            if branch.contains(tag)? {
                merged.insert(&tag.name);
            }
        }
        let merged_stable = releases
            .highest(|tag| merged.contains(&tag.name) && (tag.is_stable() || branch.is_at(tag)))?;
        Ok(BranchReleases {
            merged: releases.highest(|tag| merged.contains(&tag.name))?,
            branched_off: self.branched_off(merged_stable.as_ref().map(|it| &it.tag))?,
            merged_stable,
            ..anywhere
        })
    }

    /// The highest stable release after `merged` that is on a release branch which left this branch.
    fn branched_off(&self, merged: Option<&Tag>) -> Result<Option<TaggedChart>> {
        if merged.is_some_and(|tag| tag.is_stable() && self.branch.is_at(tag)) {
            return Ok(None);
        }
        let series = stable_series(&self.releases.tags);
        for tag in series.iter().take(RELEASE_BRANCHES).map(|tags| tags[0]) {
            if merged.is_none_or(|merged| merged.version < tag.version)
                && self.branch.has_branched_off(tag)?
                && let Some(release) = self.releases.locator.at_tag(tag)?
            {
                return Ok(Some(release));
            }
        }
        Ok(None)
    }
}
