//! A chart: its metadata, its subcharts, and the CRDs that it ships.

mod annotations;
pub mod cache;
mod contents;
pub mod crd_jobs;
pub mod crds_dir;
mod dropped_keys;
mod helm_yaml;
mod metadata;
pub mod oversized;
mod package;
mod range;
pub mod release_size;
mod resource;
mod setting;
mod shipped;
mod size_limit;
mod subcharts;
pub mod values;

pub use annotations::{HookEvent, Operation, has_keep};
pub use contents::Contents;
pub use metadata::{Dependency, Metadata};
pub use package::{Chart, Package, Packaging};
pub use range::VersionRange;
pub use resource::Resource;
pub use setting::Setting;
pub use shipped::{CrdJob, Form, Keep, Shipped};
pub use size_limit::SizeLimit;
pub use subcharts::{ChartTree, Subchart};
