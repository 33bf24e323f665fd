//! Finds the commit at which the changes under review begin.

use super::branch::{Branch, Position};
use super::locate::ChartLocator;
use crate::error::Result;
use crate::input::source::same_files;
use crate::input::tools::git::ObjectId;
use crate::model::paths::join;
use crate::model::releases::ReviewStart;

/// How many commits to `Chart.yaml` are searched for the version before this one.
const VERSION_SEARCH: usize = 50;

/// For one chart. `None` if the target branch is unknown, or the clone has no earlier commit.
pub fn of_chart(branch: &Branch, locator: &ChartLocator) -> Result<Option<ReviewStart>> {
    if let Some(fork) = branch.fork()?
        && fork.position == Position::NewBranch
    {
        return Ok(Some(ReviewStart {
            place: format!(
                "{}, since this branch has no commit of its own",
                fork.branch
            ),
            commit: fork.commit,
            is_proposal: true,
        }));
    }
    find(branch, |head| {
        if branch.ci.is_ci {
            // The push may have had any number of commits, and a build step may have changed the work tree.
            let commit = last_with_another_version(head, locator)?;
            return Ok(commit.map(|it| at(it, "the last commit with another version")));
        }
        let is_edited = !branch.repository.shallow && has_uncommitted_changes(head, locator)?;
        Ok(is_edited.then(|| at(head.clone(), "the last commit")))
    })
}

/// For the whole repository. `against` names a ref to begin at.
pub fn of_repository(branch: &Branch, against: Option<&str>) -> Result<ReviewStart> {
    let repository = &branch.repository;
    if let Some(reference) = against.map(|text| text.strip_prefix("git:").unwrap_or(text)) {
        let no_ref = || repository.missing(&format!("git has no ref named {reference}"));
        let tip = repository.commit(reference)?.ok_or_else(no_ref)?;
        return Ok(match branch.merge_base(&tip)? {
            Some(commit) if commit != tip => {
                at(commit, &format!("the merge base with {reference}"))
            }
            _ => at(tip, reference),
        });
    }
    branch.require_pull_request()?;
    let start = find(branch, |head| {
        let is_edited = !branch.ci.is_ci && !repository.changed_since(head)?.is_empty();
        Ok(is_edited.then(|| at(head.clone(), "the last commit")))
    })?;
    start.ok_or_else(|| {
        repository.missing("cannot tell which commit to compare with; name one with --against")
    })
}

/// For changes that were made on the target branch itself, `on_target` may know a better start than the parent commit.
fn find(
    branch: &Branch,
    on_target: impl FnOnce(&ObjectId) -> Result<Option<ReviewStart>>,
) -> Result<Option<ReviewStart>> {
    let Some(head) = &branch.head else {
        return Ok(None);
    };
    let fork = branch.fork()?;
    if let Some(fork) = fork.as_ref().filter(|it| it.position != Position::OnTarget) {
        let place = format!("the merge base with {}", fork.branch);
        return Ok(Some(ReviewStart {
            is_proposal: true,
            ..at(fork.commit.clone(), &place)
        }));
    }
    if let Some(commit) = branch.before_push()? {
        return Ok(Some(at(commit, "the commit before the push")));
    }
    if fork.is_none() {
        return Ok(None);
    }
    match on_target(head)? {
        Some(start) => Ok(Some(start)),
        None => Ok(branch
            .parent()?
            .map(|it| at(it, "the commit before this one"))),
    }
}

fn at(commit: ObjectId, place: &str) -> ReviewStart {
    ReviewStart {
        commit,
        place: place.into(),
        is_proposal: false,
    }
}

fn last_with_another_version(head: &ObjectId, locator: &ChartLocator) -> Result<Option<ObjectId>> {
    let version = locator.version_at(head)?;
    let chart_yaml = [join(&locator.path, "Chart.yaml")];
    for entry in locator.repository.log(head, &chart_yaml, VERSION_SEARCH)? {
        if let Some(parent) = entry.parent
            && locator
                .version_at(&parent)?
                .is_some_and(|earlier| Some(earlier) != version)
        {
            return Ok(Some(parent));
        }
    }
    Ok(None)
}

fn has_uncommitted_changes(head: &ObjectId, locator: &ChartLocator) -> Result<bool> {
    let (Some(committed), Some(now)) = (locator.at(head)?, locator.now()?) else {
        return Ok(true);
    };
    let committed = committed.folder.chart_files()?.loaded;
    // `helm dependency build` leaves these behind.
    let is_source = |path: &str| !path.ends_with(".tgz") && path != "Chart.lock";
    Ok(!same_files(
        &committed,
        &now.folder.chart_files()?.loaded,
        is_source,
    )?)
}
