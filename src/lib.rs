//! Checks that a Helm chart's version and notes tell users about its CRD changes.

mod admit;
mod chart;
mod check;
#[doc(hidden)]
pub mod cli;
mod cluster;
mod compare;
mod crd;
mod diff;
mod error;
mod escape;
#[cfg(test)]
mod fuzz;
mod limits;
mod output;
mod policy;
mod preflight;
mod render;
mod report;
mod rules;
mod source;
mod sync;
mod upgrade;
mod version;
mod witness;
mod words;
mod yaml;

pub use check::{Options, check};
pub use error::Error;
pub use report::*;
pub use rules::Rule;
pub use version::Bump;
