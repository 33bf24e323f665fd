//! The first command of a script. It finds the steps that a cluster needs, and writes nothing to it.

mod crds;
mod helm_flags;
mod post_render;
mod release;
mod request;
mod resources;
mod run;
mod steps;
mod target;

pub use request::{PrepareRequest, SyncStep};
pub use run::run;
