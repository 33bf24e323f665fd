//! Pairs the CRDs of two charts, and lists what changed in each.

mod match_crds;
mod version_labels;

pub use match_crds::{CrdPair, changes, pair};
pub use version_labels::VersionLabels;
