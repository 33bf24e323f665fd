//! How work on a cluster tells of itself, and how it ends early.

use crate::error::Error;

/// Takes a line for the operator.
pub type Tell<'a> = &'a (dyn Fn(&str) + Sync);

pub type Run<T = ()> = Result<T, Stop>;

pub enum Stop {
    /// Going on would do harm. With why, and what to do.
    Refused(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Stop {
    /// Before the first write.
    pub fn unchanged(why: impl AsRef<str>) -> Self {
        Self::Refused(format!("Nothing was changed, because {}", why.as_ref()))
    }
}
