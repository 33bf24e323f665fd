//! From what two charts ship to changes, hazards, steps and findings. Nothing here reads or writes.

mod age;
pub mod audit;
pub mod chart_diff;
mod comparison;
mod evaluation;
pub mod install;
pub mod kubernetes;
pub mod live_objects;
pub mod manifest_objects;
pub mod policy;
pub mod source_drift;
pub mod upgrade;
pub mod validity;

pub use comparison::{Comparison, Described};
pub use evaluation::Evaluation;
