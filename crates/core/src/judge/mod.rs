//! From what two charts ship to changes, hazards, steps and findings. Nothing here reads or writes.

mod age;
pub mod audit;
pub mod chart_diff;
mod comparison;
pub mod drift;
mod evaluation;
pub mod install;
pub mod kubernetes;
pub mod objects;
pub mod other_releases;
pub mod policy;
pub mod reuse;
pub mod source_drift;
pub mod upgrade;
pub mod validity;

pub use comparison::{Comparison, Described};
pub use evaluation::Evaluation;
