//! A repository of charts: its configuration, its charts, their release tags and their baselines.

pub mod baseline;
pub mod branch;
mod chart_index;
pub mod ci;
pub mod crd_sources;
pub mod dependencies;
pub mod discover;
mod header;
mod last_release;
pub mod locate;
pub mod notes_files;
mod numbering;
pub mod project;
pub mod release_mode;
pub mod review_start;
pub mod survey;
mod tag_choice;
mod tag_evidence;
mod tag_families;
mod tagged_chart;
pub mod tags;
pub mod versioning;
