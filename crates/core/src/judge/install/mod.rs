//! Faults of a chart as a whole, which no single CRD shows. `docs/install-checks.md` lists them.

mod definitions;
mod describe;
mod detect;
mod fault;
mod first_install;
mod jobs;
mod objects;
mod roles;
mod webhooks;

pub use describe::describe;
pub use detect::faults;
pub use fault::Fault;
