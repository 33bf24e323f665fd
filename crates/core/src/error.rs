//! Why a check could not be made.

use crate::yaml;

/// The result of anything that reads input.
pub type Result<T> = std::result::Result<T, Error>;

/// A reason that a check could not be made. The command line ends with exit code 2 for all of them.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, malformed or past a limit.
    #[error("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
    Input {
        /// The file, as the report would name it.
        file: String,
        /// The line, counted from 1, where there is one.
        line: Option<u32>,
        /// What is wrong with it.
        cause: String,
        /// The start of that line, if the file is one of CRDs. Other files may hold secrets.
        text: Option<String>,
    },
    /// `git`, `helm` or `kubectl` is not installed.
    #[error("cannot run {tool}: {cause}")]
    MissingTool {
        /// The program.
        tool: String,
        /// What the system said, and how to install it.
        cause: String,
    },
    /// `git`, `helm` or `kubectl` failed.
    #[error("{tool}: {cause}")]
    Tool {
        /// The program, and what it was asked.
        tool: String,
        /// What it said.
        cause: String,
    },
    /// The work ran out of time, or the system refused it what it needs.
    #[error("{cause}")]
    Stopped {
        /// What ran out.
        cause: String,
    },
    /// The request cannot be carried out as it stands.
    #[error("{0}")]
    Usage(String),
}

impl From<yaml::Error> for Error {
    fn from(yaml::Error { file, line, cause }: yaml::Error) -> Self {
        Self::Input {
            file,
            line,
            cause,
            text: None,
        }
    }
}

impl Error {
    #[doc(hidden)]
    pub fn input(file: impl ToString, cause: impl ToString) -> Self {
        Self::Input {
            file: file.to_string(),
            line: None,
            cause: cause.to_string(),
            text: None,
        }
    }

    #[doc(hidden)]
    pub fn at(file: impl ToString, line: u32, cause: impl ToString) -> Self {
        Self::Input {
            file: file.to_string(),
            line: Some(line),
            cause: cause.to_string(),
            text: None,
        }
    }

    /// The same error, with its cause reworded if it has one from a file or from Helm.
    #[doc(hidden)]
    pub fn with_cause(mut self, reword: impl FnOnce(String) -> String) -> Self {
        match &mut self {
            Self::Input { cause, .. } => *cause = reword(std::mem::take(cause)),
            Self::Tool { tool, cause } if tool.starts_with("helm") => {
                *cause = reword(std::mem::take(cause))
            }
            _ => {}
        }
        self
    }

    #[doc(hidden)]
    pub fn tool(tool: impl ToString, cause: impl ToString) -> Self {
        Self::Tool {
            tool: tool.to_string(),
            cause: cause.to_string(),
        }
    }
}
