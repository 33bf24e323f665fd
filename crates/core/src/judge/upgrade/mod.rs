//! From the state of a cluster and a chart: the hazards of a plain upgrade, and the steps of a safe one.

mod advice;
pub mod commands;
mod crd_hazards;
mod crd_steps;
mod describe;
mod detect;
mod forecast;
mod hazard;
mod immutable;
pub mod live_hazards;
mod object_hazards;
mod operator;
mod outcome;
mod path_advice;
pub mod paths;
mod plan;
mod remedy;
mod resource_hazards;
pub mod rollback;
mod step;
pub mod stopover;
#[cfg(test)]
pub mod tests;
mod transition;

pub use advice::for_operator;
pub use describe::describe;
pub use detect::hazards;
pub use forecast::Forecast;
pub use hazard::{CrdHazard, Hazard, Pods, ReleaseHazard, ResourceHazard, ResourceRef};
pub use immutable::owns_volumes;
pub use operator::Operator;
pub use outcome::{Deployer, plain_upgrade, with_helm};
pub use plan::Plan;
pub use remedy::remedy;
pub use step::{CrdStep, Migration, Refusal, ResourceStep, Step};
pub use transition::{Transition, Upgrade, place_of, serves};
