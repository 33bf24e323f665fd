//! From what two charts ship to changes, hazards, steps and findings. Nothing here reads or writes.

pub mod chart_diff;
pub mod policy;
pub mod upgrade;
