//! How a chart is released, judged by whether past commits to it changed its version.

use super::locate::ChartLocator;
use crate::error::Result;
use crate::input::tools::git::ObjectId;
use crate::model::config::ReleaseMode;
use crate::model::paths::join;

/// How many commits are looked at.
const SAMPLE: usize = 10;

/// The last commits that changed what a chart installs.
#[derive(Debug, Clone, Copy, Default)]
pub struct PastChanges {
    pub seen: usize,
    /// How many of them also set the version.
    pub bumped: usize,
}

impl PastChanges {
    /// `since` is the newest commit to look at.
    pub fn read(locator: &ChartLocator, since: &ObjectId) -> Result<Self> {
        // A commit to the README needs no release anywhere, and one to `Chart.yaml` alone may be the release itself.
        let content = ["templates", "crds", "charts", "files", "values.yaml"]
            .map(|part| join(&locator.path, part));
        let mut changes = Self::default();
        for entry in locator.repository.log(since, &content, SAMPLE)? {
            if let Some(parent) = &entry.parent
                && let Some(before) = locator.at(parent)?
                && let Some(after) = locator.at(&entry.commit)?
            {
                changes.seen += 1;
                changes.bumped += usize::from(before.header.version != after.header.version);
            }
        }
        Ok(changes)
    }

    pub fn mode(self) -> ReleaseMode {
        // The lenient mode needs the evidence of more than one commit.
        if self.seen - self.bumped > self.bumped.max(1) {
            ReleaseMode::Later
        } else {
            ReleaseMode::EveryMerge
        }
    }

    pub fn evidence(self) -> String {
        match self {
            Self { seen: 0, .. } => "assumed, since the chart has no history".into(),
            Self { seen, bumped } => {
                format!("{bumped} of the last {seen} changes to the chart set its version")
            }
        }
    }
}
