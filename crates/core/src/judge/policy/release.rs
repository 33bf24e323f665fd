//! What the policy needs to know of a release beside its changes.

use super::milestone::Milestones;
use super::notes::Notes;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct Release {
    pub old: ChartVersion,
    pub new: ChartVersion,
    /// The new `Chart.yaml`.
    pub file: String,
    /// The line of its `version`.
    pub line: u32,
    pub timing: Timing,
    pub number: Number,
    /// The versions that have been released.
    pub tagged: Vec<Version>,
    pub milestones: Milestones,
}

/// One of the two versions of a chart.
#[derive(Debug, Clone)]
pub struct ChartVersion {
    pub version: Version,
    /// The version as it is written.
    pub text: String,
    pub notes: Notes,
}

/// When the changes are released.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing {
    Now,
    /// A later step sets the version.
    Later,
    /// They need their note now, and the version is not set here.
    NumberedLater,
    /// They are on the target branch already, unreleased, so the branch under review did not bring them.
    AlreadyMerged,
}

/// What the new version says of the one that will be published.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    /// It is that one, or the one before it.
    Real,
    /// It loses its suffix, as 1.5-SNAPSHOT does.
    Snapshot,
    /// Nothing: it is a placeholder, and the last version is unknown too.
    Unknown,
}

impl Release {
    /// Whether this is not a release yet.
    pub fn is_deferred(&self) -> bool {
        self.timing != Timing::Now
    }
}
