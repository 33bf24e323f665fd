//! A chart: its metadata, the CRDs that it ships, and its other objects.

mod annotations;
mod contents;
mod dropped_keys;
mod metadata;
mod range;
mod resource;
mod setting;
mod shipped;

pub use annotations::{HookEvent, Operation, has_keep};
pub use contents::Contents;
pub use metadata::{Dependency, Metadata, lock_fits};
pub use range::VersionRange;
pub use resource::{Resource, secret_data};
pub use setting::Setting;
pub use shipped::{COMPUTED, CrdJob, Form, Keep, Shipped};
