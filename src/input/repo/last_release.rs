//! The last release that a branch builds on, which may be tagged on a release branch beside it.

use std::collections::HashSet;

use super::branch::Branch;
use super::tag_families::YEAR_SECONDS;
use super::tags::{ReleaseTags, Tag, TaggedChart};
use crate::error::Result;

/// How many series of releases are searched for one whose branch left this one.
const RELEASE_BRANCHES: usize = 5;

/// The last release that this branch has, or that was made on a release branch of it.
pub fn find(branch: &Branch, releases: &ReleaseTags) -> Result<Option<TaggedChart>> {
    let mut merged = HashSet::new();
    for tag in &releases.tags {
        if branch.contains(tag)? {
            merged.insert(&tag.name);
        }
    }
    let nearest = releases.highest(|tag| merged.contains(&tag.name))?;
    let ancestor = releases
        .highest(|tag| merged.contains(&tag.name) && (tag.is_stable() || branch.is_at(tag)))?;
    if ancestor
        .as_ref()
        .is_some_and(|release| branch.is_at(&release.tag) && release.tag.is_stable())
    {
        return Ok(ancestor);
    }
    let is_later = |tag: &Tag| {
        ancestor
            .as_ref()
            .is_none_or(|release| release.tag.version < tag.version)
    };
    // Some projects only ever make pre-releases, such as 26.8.2-edge.
    Ok(
        match (
            branched_off(branch, releases, is_later)?.or(ancestor),
            nearest,
        ) {
            (Some(stable), Some(nearest))
                if nearest.tag.time.saturating_sub(stable.tag.time) > YEAR_SECONDS =>
            {
                Some(nearest)
            }
            (stable, nearest) => stable.or(nearest),
        },
    )
}

/// The highest stable release that is `wanted`, and is on a release branch which left this branch.
pub fn branched_off(
    branch: &Branch,
    releases: &ReleaseTags,
    wanted: impl Fn(&Tag) -> bool,
) -> Result<Option<TaggedChart>> {
    let mut tags: Vec<&Tag> = releases
        .tags
        .iter()
        .rev()
        .filter(|tag| tag.is_stable())
        .collect();
    tags.dedup_by_key(|tag| tag.series());
    for tag in tags
        .into_iter()
        .filter(|tag| wanted(tag))
        .take(RELEASE_BRANCHES)
    {
        if has_branched_off(branch, tag)?
            && let Some(release) = releases.at(tag)?
        {
            return Ok(Some(release));
        }
    }
    Ok(None)
}

/// Whether `tag` is on a branch that left the default branch before the commit under review did.
fn has_branched_off(branch: &Branch, tag: &Tag) -> Result<bool> {
    let Some(point) = branch.merge_base(&tag.commit)? else {
        return Ok(false);
    };
    if point == tag.commit {
        return Ok(false);
    }
    let repository = &branch.repository;
    // One that the target branch got after this branch left it is still to come.
    if let Some(fork) = branch.fork()?
        && repository.is_ancestor(&tag.commit, &fork.tip)?
    {
        return Ok(false);
    }
    let Some(fork) = branch.default_fork()? else {
        return Ok(Some(&point) != branch.head.as_ref());
    };
    if repository.is_ancestor(&tag.commit, &fork.tip)? {
        return Ok(false);
    }
    // The branch of a later release shares with this one all that this one has of the default branch.
    let left_at = repository.merge_base(&tag.commit, &fork.tip)?;
    match left_at {
        Some(left_at) => repository.is_ancestor(&left_at, &fork.commit),
        None => Ok(false),
    }
}
