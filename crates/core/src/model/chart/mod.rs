//! A chart: its metadata, the CRDs that it ships, and its other objects.

mod annotations;
mod contents;
mod crd_names;
mod dropped_keys;
mod job;
mod metadata;
mod range;
mod resource;
mod rights;
mod setting;
mod shipped;

pub use annotations::{HookEvent, Operation, has_keep};
pub use contents::{Contents, VersionLabel};
pub use crd_names::crd_names;
pub use job::Job;
pub use metadata::{Dependency, Metadata, lock_fits};
pub use range::VersionRange;
pub use resource::{Resource, members, secret_data};
pub use rights::CrdRights;
pub use setting::Setting;
pub use shipped::{COMPUTED, CrdJob, Form, Keep, Shipped};
