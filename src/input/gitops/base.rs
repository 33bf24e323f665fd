//! The commit that a review compares the work tree with.

use crate::error::{Error, Result};
use crate::input::repo::branch::{Branch, Standing};
use crate::input::tools::git::ObjectId;

pub struct ReviewBase {
    pub commit: ObjectId,
    /// The commit, in words.
    pub place: String,
}

impl ReviewBase {
    pub fn find(branch: &Branch, against: Option<&str>) -> Result<Self> {
        let repository = &branch.repository;
        if let Some(reference) = against.map(|text| text.strip_prefix("git:").unwrap_or(text)) {
            let tip = repository.commit(reference)?;
            let tip = tip
                .ok_or_else(|| repository.missing(&format!("git has no ref named {reference}")))?;
            return Ok(match branch.merge_base(&tip)? {
                Some(commit) if commit != tip => {
                    Self::at(commit, format!("the merge base with {reference}"))
                }
                _ => Self::at(tip, reference),
            });
        }
        let unknown = || {
            repository.missing("cannot tell which commit to compare with; name one with --against")
        };
        let head = branch.head.clone().ok_or_else(unknown)?;
        match branch.fork()? {
            Some(fork) if fork.standing != Standing::OnTarget => {
                Ok(Self::at(fork.commit, format!("the merge base with {}", fork.branch)))
            }
            Some(_) if branch.ci.may_lack_pull_request => Err(Error::Usage(
                "the target branch is checked out, and not the pull request; run this on the event pull_request".into(),
            )),
            fork => {
                if let Some(commit) = branch.before_push()? {
                    Ok(Self::at(commit, "the commit before the push"))
                } else if fork.is_none() {
                    Err(unknown())
                } else if !branch.ci.is_ci && !repository.changed_since(&head)?.is_empty() {
                    Ok(Self::at(head, "the last commit"))
                } else {
                    Ok(Self::at(branch.parent()?.ok_or_else(unknown)?, "the commit before this one"))
                }
            }
        }
    }

    fn at(commit: ObjectId, place: impl Into<String>) -> Self {
        Self {
            commit,
            place: place.into(),
        }
    }
}
