//! A cluster: read live, or assumed from the old chart.

mod release;
mod snapshot;
mod state;

pub use release::{History, InstalledRelease, Revision, RevisionContent, version_in};
pub use snapshot::{CA_BUNDLE, Crds, DryRun, Records, Snapshot};
pub use state::{ClusterState, LiveCrd, Owner, ownership};
