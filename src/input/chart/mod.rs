//! A chart: its metadata, its subcharts, and the CRDs that it ships.

pub mod cache;
pub mod crds_dir;
mod helm_yaml;
mod metadata;
pub mod oversized;
mod package;
pub mod release_size;
mod size_limit;
mod subcharts;
pub mod tokens;
pub mod values;

pub use metadata::read_metadata;
pub use oversized::LARGEST_FILE;
pub use package::{Chart, Package, Packaging, packaged_files};
pub use size_limit::SizeLimit;
pub use subcharts::{ChartTree, Subchart};
