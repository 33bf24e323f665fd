//! A cluster's state: read live, or assumed from the old chart. Nothing here writes to a cluster.

mod client;
mod controllers;
mod dry_run;
mod kinds;
mod listing;
mod objects;
mod probe;
mod release;
mod snapshot;

pub use client::{Cluster, crd_path, unreadable};
pub use dry_run::DryRunRequest;
pub use kinds::{Kind, Kinds};
pub use listing::{ListedRelease, ReleaseList, StoredRelease};
pub use objects::objects_path;
pub use release::crd_documents;
pub use snapshot::{SnapshotRequest, stored_versions};
