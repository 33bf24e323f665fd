//! The commit at which the changes under review begin. It is never the commit under review with nothing said.

use super::branch::{Branch, Standing};
use super::locate::ChartLocator;
use crate::error::Result;
use crate::input::source::same_files;
use crate::input::tools::git::ObjectId;
use crate::model::paths::join;

/// How many commits to `Chart.yaml` are searched for the version before this one.
const VERSION_SEARCH: usize = 50;

#[derive(Debug, Clone)]
pub struct ReviewStart {
    /// `None` if no commit comes before the changes.
    pub commit: Option<ObjectId>,
    /// The commit, in words.
    pub place: String,
    /// Whether the changes are on their way into another branch.
    pub is_proposal: bool,
}

impl ReviewStart {
    /// `None` if the target branch is unknown, or a shallow clone lacks the commit.
    pub fn find(branch: &Branch, locator: &ChartLocator) -> Result<Option<Self>> {
        let Some(head) = &branch.head else {
            return Ok(Some(Self::on_target(None, "the last commit")));
        };
        let Some(fork) = branch.fork()? else {
            return Ok(branch
                .before_push()?
                .map(|commit| Self::on_target(Some(commit), "the commit before the push")));
        };
        let place = match fork.standing {
            Standing::Ahead => format!("the merge base with {}", fork.branch),
            Standing::NewBranch => format!(
                "{}, since this branch has no commit of its own",
                fork.branch
            ),
            Standing::OnTarget => return Self::before(branch, head, locator),
        };
        Ok(Some(Self {
            commit: Some(fork.commit),
            place,
            is_proposal: true,
        }))
    }

    fn on_target(commit: Option<ObjectId>, place: &str) -> Self {
        Self {
            commit,
            place: place.into(),
            is_proposal: false,
        }
    }

    /// The start of changes that were made on the target branch itself.
    fn before(branch: &Branch, head: &ObjectId, locator: &ChartLocator) -> Result<Option<Self>> {
        if let Some(commit) = branch.before_push()? {
            return Ok(Some(Self::on_target(
                Some(commit),
                "the commit before the push",
            )));
        }
        if branch.ci.is_ci {
            // The push may have had any number of commits, and a build step may have changed the work tree.
            if let Some(commit) = last_with_another_version(head, locator)? {
                return Ok(Some(Self::on_target(
                    Some(commit),
                    "the last commit with another version",
                )));
            }
        } else if !branch.repository.shallow && has_uncommitted_changes(head, locator)? {
            return Ok(Some(Self::on_target(Some(head.clone()), "the last commit")));
        }
        let parent = branch.parent()?;
        if parent.is_none() && branch.repository.shallow {
            return Ok(None);
        }
        Ok(Some(Self::on_target(parent, "the commit before this one")))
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
