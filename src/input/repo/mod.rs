//! A repository of charts: its configuration, its charts, their release tags and their baselines.

pub mod against;
pub mod branch;
mod chart_index;
pub mod ci;
pub mod crd_sources;
pub mod dependencies;
pub mod discover;
mod habits;
mod header;
pub mod history;
pub mod layout;
pub mod locate;
pub mod notes_files;
pub mod project;
pub mod review_start;
mod tag_samples;
pub mod tags;
