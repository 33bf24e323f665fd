//! Finds the hazards of an upgrade.

use std::sync::Arc;

use super::hazard::{Hazard, ReleaseHazard};
use super::outcome::Deployer;
use super::plan::Plan;
use super::remedy::remedy;
use super::transition::{Transition, Upgrade};
use super::{crd_hazards, resource_hazards, rollback};
use crate::model::chart::{Operation, Shipped};
use crate::model::inventory::ReleaseSize;

/// The share of Helm's limit on a release, in percent, from which there is a warning.
const NEAR_LIMIT: usize = 90;
/// The size is an estimate, so only from this share is the upgrade sure to fail.
const PAST_LIMIT: usize = 106;

pub fn hazards(upgrade: &Upgrade, size: Option<&ReleaseSize>) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for crd in &upgrade.crds {
        hazards.extend(crd_hazards::of(crd, upgrade));
    }
    hazards.extend(keep_missing(upgrade).map(Hazard::Release));
    hazards.extend(resource_hazards::of(upgrade));
    if upgrade.operation == Operation::Upgrade {
        let plan = Plan::new(
            hazards
                .iter()
                .flat_map(|hazard| remedy(hazard, Deployer::Helm3)),
        );
        hazards.extend(
            rollback::hazards(upgrade, &plan)
                .into_iter()
                .map(Hazard::Release),
        );
    }
    hazards.extend(size.and_then(of_size).map(Hazard::Release));
    hazards
}

/// One hazard for the templated CRDs that the next careless release would delete.
fn keep_missing(upgrade: &Upgrade) -> Option<ReleaseHazard> {
    let is_exposed = |crd: &&Arc<Transition>| {
        // One that loses `keep` has a hazard of its own.
        let was_kept = crd.old.as_ref().is_some_and(Shipped::is_kept);
        crd.in_manifest && !was_kept && crd.wanted.as_ref().is_some_and(|wanted| !wanted.is_kept())
    };
    let crds: Vec<_> = upgrade.given().filter(is_exposed).cloned().collect();
    let is_habit = crds
        .iter()
        .any(|crd| crd.was_in_release() && crd.old.is_some());
    (!crds.is_empty()).then_some(ReleaseHazard::KeepMissing { crds, is_habit })
}

fn of_size(size: &ReleaseSize) -> Option<ReleaseHazard> {
    let ReleaseSize { percent, file } = size.clone();
    match percent {
        PAST_LIMIT.. => Some(ReleaseHazard::PastSizeLimit { percent, file }),
        NEAR_LIMIT.. => Some(ReleaseHazard::NearSizeLimit { percent, file }),
        _ => None,
    }
}
