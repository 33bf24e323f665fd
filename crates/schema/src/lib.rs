//! CRDs and their objects as the API server sees them. Nothing here knows of charts.
//!
//! This crate is a part of `crdlint`. Only the items that `crdlint` re-exports are stable.

#![cfg_attr(
    not(test),
    forbid(
        clippy::disallowed_methods,
        clippy::disallowed_types,
        clippy::disallowed_macros
    )
)]

pub mod apiserver;
mod cel;
mod change;
pub mod crd;
pub mod diff;
mod harm;
mod kinds;
mod kube_version;
pub mod limits;
mod memo;
pub mod object_check;
pub mod rules;
#[cfg(test)]
mod samples;
mod witness;
pub mod yaml;

pub use change::{Change, Details, KeyLocation, Position, Quoting, Witness};
pub use harm::Harm;
pub use kinds::{Effect, Impact, Level, Mark};
pub use kube_version::KubeVersion;
