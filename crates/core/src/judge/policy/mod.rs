//! From the changes of a release to what is wrong with its version and its notes.

mod bump;
mod causes;
mod cosmetic;
mod demands;
mod levels;
mod milestone;
mod noted;
pub mod notes;
mod release;
#[cfg(test)]
mod tests;
mod verdict;

pub use levels::with_levels;
pub use milestone::{Milestone, Milestones};
pub use release::{ChartVersion, Number, Release, Timing};
pub use verdict::{Verdict, judge};
