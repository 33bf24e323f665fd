//! A cluster's state: read live, or assumed from the old chart. Nothing here writes to a cluster.

mod client;
mod dry_run;
mod release;
mod snapshot;
mod state;

pub use client::Cluster;
pub use dry_run::{DryRun, DryRunRequest};
pub use release::InstalledRelease;
pub use snapshot::{Crds, Records, SnapshotRequest};
pub use state::{ClusterState, LiveCrd, Owner};
