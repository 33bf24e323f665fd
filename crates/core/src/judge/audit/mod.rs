//! The live CRDs of a release against those of the chart that is stored in it.

mod facts;
mod objects;
mod repair;
mod verdict;

pub use facts::{Abandoned, OwnObject, OwnState, ReleaseFacts};
pub use verdict::{AuditedRelease, shared};
