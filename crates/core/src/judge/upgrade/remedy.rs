//! The steps that get a deployer past a hazard.

use super::crd_steps::{apply, migrate, retire_versions, save_objects};
use super::hazard::{CrdHazard, Hazard, Recreation, ReleaseHazard, ResourceHazard, ResourceRef};
use super::outcome::Deployer;
use super::step::{CrdStep, Refusal, ResourceStep, Step};
use super::transition::Transition;
use crate::judge::install;

pub fn remedy(hazard: &Hazard, deployer: Deployer) -> Vec<Step> {
    match hazard {
        Hazard::Crd(crd, hazard) => for_crd(crd, hazard, deployer),
        Hazard::Resource(resource, hazard) => for_resource(resource, hazard),
        Hazard::Release(hazard) => match hazard {
            ReleaseHazard::PastSizeLimit { percent, .. } => {
                vec![Step::Refuse(Refusal::ReleaseTooLarge { percent: *percent })]
            }
            // A script may be given other values, and checks those itself.
            ReleaseHazard::ValuesRefused(_)
            | ReleaseHazard::KeepMissing { .. }
            | ReleaseHazard::NearSizeLimit { .. }
            | ReleaseHazard::RollbackLeaves(_)
            | ReleaseHazard::RollbackDeletes(_)
            | ReleaseHazard::RollbackLacksVersion(_)
            | ReleaseHazard::RollbackMeetsKept(_) => Vec::new(),
        },
        Hazard::Server(_) => Vec::new(),
        Hazard::Install(fault) if fault.stops_script() => vec![Step::Refuse(
            Refusal::InvalidChart(install::describe(fault).message),
        )],
        Hazard::Install(_) => Vec::new(),
        Hazard::Invalid(invalid) => vec![Step::Refuse(Refusal::InvalidChart(
            invalid.finding().message,
        ))],
    }
}

fn for_crd(crd: &Transition, hazard: &CrdHazard, deployer: Deployer) -> Vec<Step> {
    let name = || crd.name.clone();
    let step = |step| vec![Step::Crd(name(), step)];
    let refuse = |refusal| vec![Step::Refuse(refusal)];
    // With `keep`, a rollback does not delete what it sees as new.
    let adopt = || [apply(crd), step(CrdStep::Adopt), step(CrdStep::Keep)].concat();
    match hazard {
        CrdHazard::Deleted => step(CrdStep::Keep),
        CrdHazard::LeavesWithKeep => step(CrdStep::ConfirmKeep),
        // It keeps no release to hand the CRD to.
        CrdHazard::NotOwned if deployer == Deployer::ArgoCd => Vec::new(),
        CrdHazard::NotOwned => adopt(),
        CrdHazard::OwnedBy(release) => refuse(Refusal::CannotAdopt {
            crd: name(),
            release: release.clone(),
        }),
        CrdHazard::Hook if deployer == Deployer::Helm3 => {
            [apply(crd), vec![Step::SkipHooks]].concat()
        }
        CrdHazard::ObjectNotServed(_) if crd.in_manifest && crd.live.is_none() => adopt(),
        CrdHazard::Hook
        | CrdHazard::NotApplied
        | CrdHazard::AlreadyThere
        | CrdHazard::Behind { .. }
        | CrdHazard::FieldConflict(_)
        | CrdHazard::MergeRefused(_)
        | CrdHazard::ObjectNotServed(_)
        | CrdHazard::ObjectRejected(..)
        | CrdHazard::ObjectPruned(..) => apply(crd),
        CrdHazard::ImmutableField(field) => {
            refuse(Refusal::ImmutableCrdField { crd: name(), field })
        }
        CrdHazard::StoredVersionDropped(_)
        | CrdHazard::FormerVersionDropped(_)
        | CrdHazard::VersionInUseDropped => {
            let versions = migrate(crd).into_iter().chain([retire_versions(crd)]);
            apply(crd).into_iter().chain(versions).collect()
        }
        CrdHazard::Narrows => {
            let mut steps = Vec::from_iter(save_objects(crd));
            // Only a script can look for what is written meanwhile, and for that it has to make the change itself.
            if crd.may_erase && crd.live.as_ref().is_some_and(|live| !live.is_assumed) {
                steps.extend(apply(crd).into_iter().chain(migrate(crd)));
            }
            steps
        }
        CrdHazard::Ahead {
            places,
            is_overwritten: true,
        } => {
            let refusal = Refusal::CrdAhead {
                crd: name(),
                places: places.clone(),
            };
            [refuse(refusal), apply(crd)].concat()
        }
        CrdHazard::OwnedElsewhere {
            release,
            is_overwritten: true,
        } => refuse(Refusal::OwnedElsewhere {
            crd: name(),
            release: release.clone(),
        }),
        // A script asks the server too, and goes on if it can leave out what the server objects to.
        CrdHazard::ServerRefuses(_)
        | CrdHazard::Orphaned
        | CrdHazard::HandedOver(_)
        | CrdHazard::KeepRemoved
        | CrdHazard::TooLarge
        | CrdHazard::Missing { .. }
        | CrdHazard::Ahead { .. }
        | CrdHazard::OwnedElsewhere { .. } => Vec::new(),
    }
}

fn for_resource(resource: &ResourceRef, hazard: &ResourceHazard) -> Vec<Step> {
    let step = |step| Step::Resource(resource.clone(), step);
    match hazard {
        ResourceHazard::Deleted { .. } => vec![step(ResourceStep::Keep)],
        ResourceHazard::DeletedAfterHook => vec![step(ResourceStep::RemakeHook)],
        ResourceHazard::HookCollides => {
            vec![Step::Refuse(Refusal::HookCollides(resource.label.clone()))]
        }
        ResourceHazard::HookLosesData => {
            vec![Step::Refuse(Refusal::HookLosesData(resource.label.clone()))]
        }
        ResourceHazard::NotOwned {
            can_be_rewritten,
            recreation,
        } => {
            let mut steps = vec![step(ResourceStep::Adopt), step(ResourceStep::Keep)];
            steps.extend(can_be_rewritten.then(|| step(ResourceStep::Overwrite)));
            steps.extend(recreation.map(|recreation| recreate(resource, recreation)));
            steps
        }
        ResourceHazard::ImmutableField { recreation, .. } => vec![recreate(resource, *recreation)],
        ResourceHazard::SecretRegenerated(_) => Vec::new(),
    }
}

fn recreate(resource: &ResourceRef, recreation: Recreation) -> Step {
    match recreation {
        Recreation::Safe(pods) => Step::Resource(resource.clone(), ResourceStep::Recreate(pods)),
        Recreation::LosesData => Step::Refuse(Refusal::RecreationLosesData(resource.label.clone())),
        Recreation::DeletesVolumes => {
            Step::Refuse(Refusal::RecreationDeletesVolumes(resource.label.clone()))
        }
    }
}
