//! From the state of a cluster and a chart: the hazards of a plain upgrade, and the steps of a safe one.

mod advice;
mod crd_hazards;
mod deployer_advice;
mod describe;
mod detect;
pub mod drift;
mod forecast;
mod hazard;
mod immutable;
mod object_hazards;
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
pub use crd_hazards::ANNOTATION_BYTES;
pub use deployer_advice::Operator;
pub use describe::describe;
pub use detect::hazards;
pub use forecast::Forecast;
pub use hazard::{CrdHazard, Hazard, ReleaseHazard, ResourceHazard};
pub use outcome::{Deployer, DeployerSettings, outcome, outcome_with, plain_upgrade, with_helm};
pub use plan::Plan;
pub use remedy::remedy;
pub use step::{CrdStep, Pods, Refusal, ResourceStep, Selection, Step};
pub use transition::{Narrowing, Transition, Upgrade, place_of};
