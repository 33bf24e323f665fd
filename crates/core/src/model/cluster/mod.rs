//! A cluster: read live, or assumed from the old chart.

mod release;
mod snapshot;
mod state;

pub use release::{InstalledRelease, Revision, RevisionContent, version_in};
pub use snapshot::{Crds, DryRun, Records, Snapshot};
pub use state::{ClusterState, LiveCrd, Owner};
