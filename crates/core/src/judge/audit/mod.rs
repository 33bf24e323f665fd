//! The live CRDs of a release against those of the chart that is stored in it.

mod repair;
mod standing;
mod verdict;

pub use verdict::{AuditedRelease, ReleaseFacts, shared};
