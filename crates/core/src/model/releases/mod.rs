//! How a repository releases a chart: the facts that are read from git, and what follows from them.
//!
//! [`choose_tags`] picks the tags that are releases, [`BaselineFacts::choose`] the baseline among them, and
//! [`PastReleases`] and [`PastChanges`] tell whose number the version is and when it is set.

mod baseline;
mod choice;
mod habits;
mod sample;
mod snapshot;
mod tags;
#[cfg(test)]
mod tests;

pub use baseline::{Baseline, BaselineFacts, BranchReleases, NamedBaseline, ReviewStart, Start};
pub use choice::{TagChoice, choose_tags};
pub use habits::{PastChanges, PastRelease, PastReleases};
pub use sample::{Numbering, TagSample, TaggedChart, is_zero};
pub use snapshot::is_snapshot;
pub use tags::{ChartWords, PrefixFit, Tag, TagFamily, Tags, stable_series};
