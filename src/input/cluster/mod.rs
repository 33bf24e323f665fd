//! A cluster's state: read live, or assumed from the old chart. Nothing here writes to a cluster.

mod client;
mod controllers;
mod dry_run;
mod listing;
mod release;
mod snapshot;

pub use client::Cluster;
pub use dry_run::DryRunRequest;
pub use listing::{ListedRelease, ReleaseList};
pub use snapshot::SnapshotRequest;
