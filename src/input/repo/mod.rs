//! A repository of charts: its configuration, its charts, their release tags and their baselines.

pub mod baseline;
pub mod branch;
pub mod config;
pub mod dependencies;
pub mod discover;
pub mod notes_files;
pub mod project;
pub mod release_mode;
pub mod tags;
