//! What a CI system says of the build, read once from its variables.

use std::path::Path;

use crate::input::source::read;
use crate::input::tools::process::{path_variable, variable};
use crate::yaml::Json;

/// Each is set by some CI system in every job.
const SIGNS: [&str; 6] = [
    "CI",
    "GITHUB_ACTIONS",
    "GITHUB_EVENT_NAME",
    "GITLAB_CI",
    "JENKINS_URL",
    "TF_BUILD",
];
/// Each names the target branch of a pull request.
const TARGETS: [&str; 6] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CHANGE_TARGET",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
];

/// The default is a run outside CI.
#[derive(Debug, Clone, Default)]
pub struct CiBuild {
    pub is_ci: bool,
    /// The tag that is being built.
    pub tag: Option<String>,
    /// The branch that a pull request or a merge queue is for.
    pub target_branch: Option<String>,
    /// A revision on the target branch, for a clone that has it without the branch.
    pub target_commit: Option<String>,
    pub default_branch: Option<String>,
    /// Where the branch stood before the push.
    pub before_push: Option<String>,
    /// GitHub's `pull_request_target` checks out the target branch unless it is told otherwise.
    pub may_lack_pull_request: bool,
}

impl CiBuild {
    pub fn read() -> Self {
        // The event only adds detail, so one that cannot be read counts as empty.
        let event = path_variable("GITHUB_EVENT_PATH")
            .and_then(|path| read::read(Path::new(&path), "GITHUB_EVENT_PATH").ok())
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self::from_variables(variable, &event.unwrap_or_default())
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>, event: &Json) -> Self {
        let first_of = |names: &[&str]| names.iter().find_map(|name| variable(name));
        let is = |name: &str, value: &str| variable(name).as_deref() == Some(value);
        let in_event = |pointer: &str| Some(event.pointer(pointer)?.as_str()?.to_owned());
        let reference = variable("GITHUB_REF").unwrap_or_default();

        let tag = match reference.strip_prefix("refs/tags/") {
            Some(tag) => Some(tag.into()),
            None if is("GITHUB_REF_TYPE", "tag") => variable("GITHUB_REF_NAME"),
            None => first_of(&[
                "CI_COMMIT_TAG",
                "CIRCLE_TAG",
                "BUILDKITE_TAG",
                "BITBUCKET_TAG",
            ]),
        };
        // A merge queue builds `gh-readonly-queue/TARGET/pr-NUMBER-COMMIT`.
        let queue = reference
            .strip_prefix("refs/heads/gh-readonly-queue/")
            .and_then(|rest| rest.rsplit_once("/pr-"));
        let target_branch = match queue {
            Some((target, _)) => Some(target.into()),
            None => first_of(&TARGETS).map(|name| name.trim_start_matches("refs/heads/").into()),
        };
        let target_commit = if let Some((_, entry)) = queue {
            entry.split_once('-').map(|(_, commit)| commit.into())
        } else if reference.starts_with("refs/pull/") && reference.ends_with("/merge") {
            // GitHub checks out a merge, whose first parent is on the target branch.
            variable("GITHUB_SHA").map(|merge| format!("{merge}^1"))
        } else {
            variable("CI_MERGE_REQUEST_DIFF_BASE_SHA")
        };
        Self {
            is_ci: SIGNS
                .iter()
                .any(|name| variable(name).is_some_and(|value| value != "false")),
            tag,
            target_branch,
            target_commit,
            default_branch: in_event("/repository/default_branch")
                .or(variable("CI_DEFAULT_BRANCH")),
            before_push: in_event("/before").or(variable("CI_COMMIT_BEFORE_SHA")),
            may_lack_pull_request: is("GITHUB_EVENT_NAME", "pull_request_target")
                && event["pull_request"]["merged"] != true,
        }
    }
}
