//! One release in a live cluster, and what a chart would do to it. `preflight` reports that, and `prepare` acts on it.

mod evaluate;
mod objects;

pub use evaluate::{Installation, Rendering, require_dependencies};
pub use objects::ObjectsRead;
