//! Why git gave no answer. All matching of git's messages is here.

use crate::error::Error;

const COMPLETE_A_PARTIAL_CLONE: &str = "in a partial clone, run `git fetch --refetch --no-filter --tags` \
    (on GitHub, check out without `filter` and `sparse-checkout`)";

#[derive(Debug)]
pub enum GitError {
    /// Git failed without a message, which is how it answers a question with no.
    No {
        command: String,
    },
    /// The repository belongs to another user, as it often does in a container.
    ForeignOwner {
        message: String,
    },
    /// The clone lacks a commit, a tree or a blob. `name` is what it was needed for.
    MissingObject {
        name: String,
    },
    Failed {
        command: String,
        message: String,
    },
    /// Git did not start, or went past a limit.
    Process(Error),
}

impl GitError {
    /// Sorts what `command` printed when it failed. Git runs in the C locale, so that is English.
    pub fn from_message(command: String, message: String) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if matches!(message.as_str(), "exit status: 1" | "exit code: 1") {
            Self::No { command }
        } else if says(&["detected dubious ownership"]) {
            Self::ForeignOwner { message }
        } else if says(&[
            "lazy fetching disabled",
            "promisor remote",
            "unable to read tree",
        ]) {
            Self::MissingObject { name: command }
        } else {
            Self::Failed { command, message }
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        match error {
            GitError::No { command } => Self::tool(command, "failed without a message"),
            GitError::ForeignOwner { message } => {
                let words: Vec<&str> = message.split_whitespace().collect();
                Self::tool("git", words.join(" "))
            }
            GitError::MissingObject { name } => Self::input(
                name,
                format!("git does not have its content; {COMPLETE_A_PARTIAL_CLONE}"),
            ),
            GitError::Failed { command, message } => Self::tool(command, message),
            GitError::Process(error) => error,
        }
    }
}
