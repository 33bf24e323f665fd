//! Finding the upgrade note of one release.

mod coverage;
mod document;
mod faults;
mod find;
pub mod heading;

pub use coverage::{ManualStep, NotedCrd};
pub use document::{Document, Section};
pub use find::{Notes, VersionStep, description, entries};
