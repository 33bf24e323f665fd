//! From the state of a cluster and a chart: the hazards of a plain upgrade, and the steps of a safe one.

mod advice;
mod crd_hazards;
mod describe;
mod detect;
pub mod drift;
mod forecast;
mod hazard;
mod immutable;
mod object_hazards;
mod operator;
mod outcome;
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
pub use hazard::{CrdHazard, Hazard, ReleaseHazard, ResourceHazard};
pub use operator::Operator;
pub use outcome::{Deployer, plain_upgrade, with_helm};
pub use plan::Plan;
pub use remedy::remedy;
pub use step::{CrdStep, Pods, Refusal, ResourceStep, Selection, Step};
pub use transition::{Narrowing, Transition, Upgrade, place_of};
