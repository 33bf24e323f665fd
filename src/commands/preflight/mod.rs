//! Compares a chart with a live cluster: its CRDs, its release, and each object that an upgrade would hurt.

mod forecast;
mod run;

pub use run::{PreflightRequest, run};
