//! What happens to an object when its CRD is replaced.

mod harm;
mod manifest;
mod stored;

pub use harm::{ApiVersion, ObjectHarm, Request, harms};
pub use manifest::manifest_harms;
pub use stored::Replacement;
