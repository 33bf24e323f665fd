//! Finding the upgrade note of one release.

mod coverage;
mod document;
mod faults;
mod find;
pub mod heading;
mod pins;
mod topic;

pub use coverage::{ManualStep, NotedCrd};
pub use document::{Document, Section};
pub use find::{FoundNote, Needs, Notes, VersionStep, description, entries};
pub use topic::{Part, Topic, field_name};
