//! Judges the version bumps in a repository that deploys charts.

mod bump;
mod entry;
mod neighbours;
mod options;
mod past;
mod run;
mod script;
mod sides;

pub use run::{ReviewRequest, run};
