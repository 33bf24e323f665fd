//! What happens to an object when its CRD is replaced.

mod conversion;
mod harm;
mod manifest;
mod replacement;
mod room;
mod stored;
#[cfg(test)]
mod tests;

pub use conversion::lost_between;
pub use harm::{ApiVersion, ObjectHarm, Request, harms};
pub use manifest::manifest_harms;
pub use replacement::{Migration, Replacement};
pub use stored::{Certainty, Erasure, View};
