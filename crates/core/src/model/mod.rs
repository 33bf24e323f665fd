//! What was read of charts, clusters and repositories, as plain data. `input/` makes it, and `judge/` takes it.

pub mod chart;
pub mod cluster;
pub mod config;
pub mod deployment;
pub mod inventory;
pub mod kubectl;
pub mod manifests;
pub mod notes;
pub mod paths;
pub mod releases;
pub mod shell;
pub mod substitution;
pub mod values;
