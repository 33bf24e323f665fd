//! What `deliver` adds to a chart: a template, and its values.

mod values;
mod way;

pub use values::{with_schema, with_values};
pub use way::{FORMAT, MOVED_CRDS, Way, format_of};
