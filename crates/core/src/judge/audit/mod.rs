//! The live CRDs of a release against those of the chart that is stored in it.

mod objects;
mod repair;
mod verdict;

pub use objects::{Abandoned, OwnObject, OwnState};
pub use verdict::{AuditedRelease, ReleaseFacts, shared};
