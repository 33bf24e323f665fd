//! What each deployer makes of a hazard, with no other step.

use super::hazard::{CrdHazard, Hazard, ReleaseHazard, ResourceHazard};
use crate::input::chart::Operation;
use crate::judge::validity::FailsWith;
use crate::report::{Outcome, PlainUpgrade};

/// What upgrades a release.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Deployer {
    Helm3,
    Helm4,
    /// It runs the library of Helm 4, adopts what it finds, and forces conflicts. `crds/` is taken to be skipped.
    Flux,
    /// It applies what a fresh install renders, `crds/` included, client-side. It keeps no release.
    ArgoCd,
}

impl Deployer {
    /// A script or a note serves both.
    pub const HELMS: &[Self] = &[Self::Helm3, Self::Helm4];
    pub const CONTROLLERS: &[Self] = &[Self::Flux, Self::ArgoCd];
}

pub fn outcome(hazard: &Hazard, deployer: Deployer) -> Outcome {
    use CrdHazard as C;
    use Deployer::{ArgoCd, Flux, Helm3, Helm4};
    use ResourceHazard as R;
    match hazard {
        Hazard::Crd(crd, hazard) => match (hazard, deployer) {
            // Argo CD runs the hooks of an install at every sync, and deletes each first.
            (C::Deleted | C::LeavesWithKeep | C::NotApplied, ArgoCd)
                if crd
                    .wanted
                    .as_ref()
                    .is_some_and(|it| it.is_hook_of(Operation::Install)) =>
            {
                Outcome::Deletes
            }
            (C::Deleted, ArgoCd) if crd.wanted.is_some() => Outcome::Ok,
            (C::Deleted, ArgoCd) | (C::Orphaned | C::HandedOver(_), _) => Outcome::Orphaned,
            (C::Deleted, _) => Outcome::Deletes,
            (C::NotOwned | C::OwnedBy(_), Helm3 | Helm4) => Outcome::Fails,
            (C::NotOwned | C::OwnedBy(_), Flux | ArgoCd) => Outcome::Ok,
            // Helm 3 creates a hook and never deletes a CRD first. Helm 4 applies it. Argo CD deletes it first.
            (C::Hook, Helm3) if crd.live.is_some() => Outcome::Fails,
            (C::Hook, ArgoCd) => Outcome::Deletes,
            (C::Hook, _) => Outcome::Ok,
            (C::NotApplied, ArgoCd) => Outcome::Ok,
            (C::NotApplied, _) | (C::AlreadyThere, Helm3) => Outcome::Stale,
            (C::AlreadyThere, _) => Outcome::Ok,
            (C::ImmutableField(_) | C::StoredVersionDropped(_) | C::ServerRefuses(_), _) => {
                if crd.is_sent() || deployer == ArgoCd {
                    Outcome::Fails
                } else {
                    Outcome::Stale
                }
            }
            (C::TooLarge, ArgoCd) => Outcome::Fails,
            (C::TooLarge, _) => Outcome::Ok,
            (C::ObjectNotServed(_) | C::ObjectRejected(..) | C::ObjectPruned(..), ArgoCd) => {
                Outcome::Ok
            }
            (C::ObjectPruned(..), Helm3) => Outcome::Stale,
            (C::ObjectNotServed(_) | C::ObjectRejected(..) | C::ObjectPruned(..), _) => {
                Outcome::Fails
            }
            (C::FieldConflict(_), Helm4) | (C::MergeRefused(_), Helm4 | Flux) => Outcome::Fails,
            (C::FieldConflict(_) | C::MergeRefused(_), _) => Outcome::Ok,
            (
                C::LeavesWithKeep
                | C::KeepRemoved
                | C::FormerVersionDropped(_)
                | C::VersionInUseDropped
                | C::Narrows,
                _,
            ) => Outcome::Ok,
            (
                C::Missing { .. } | C::Behind { .. } | C::Ahead { .. } | C::OwnedElsewhere { .. },
                _,
            ) => Outcome::Ok,
        },
        Hazard::Resource(_, hazard) => match (hazard, deployer) {
            (R::Deleted { .. } | R::DeletedAfterHook, ArgoCd) => Outcome::Ok,
            (R::HookCollides, Helm3) => Outcome::Fails,
            (R::Deleted { .. } | R::DeletedAfterHook | R::HookCollides | R::HookLosesData, _) => {
                Outcome::Deletes
            }
            (
                R::NotOwned {
                    recreation: None, ..
                },
                Flux | ArgoCd,
            ) => Outcome::Ok,
            (R::NotOwned { .. } | R::ImmutableField { .. }, _) => Outcome::Fails,
            (R::SecretRegenerated(_), _) => Outcome::Ok,
        },
        Hazard::Release(hazard) => match (hazard, deployer) {
            (ReleaseHazard::PastSizeLimit { .. }, ArgoCd) => Outcome::Ok,
            (ReleaseHazard::PastSizeLimit { .. } | ReleaseHazard::ValuesRefused(_), _) => {
                Outcome::Fails
            }
            (
                ReleaseHazard::KeepMissing { .. }
                | ReleaseHazard::NearSizeLimit { .. }
                | ReleaseHazard::RollbackLeaves(_)
                | ReleaseHazard::RollbackDeletes(_)
                | ReleaseHazard::RollbackLacksVersion(_)
                | ReleaseHazard::RollbackMeetsKept(_),
                _,
            ) => Outcome::Ok,
        },
        Hazard::Server(_) => Outcome::Ok,
        Hazard::Install(fault) => fault.outcome(matches!(deployer, Helm4 | Flux)),
        Hazard::Invalid(invalid) => match (invalid.fails_with(), deployer) {
            (FailsWith::Nothing, ArgoCd) => Outcome::Fails,
            (FailsWith::Nothing, _) | (FailsWith::StrictClient, Helm3 | ArgoCd) => Outcome::Ok,
            (FailsWith::StrictClient | FailsWith::AnyClient, _) => Outcome::Fails,
        },
    }
}

/// What a hazard does with each Helm.
pub fn with_helm(hazard: &Hazard) -> PlainUpgrade {
    PlainUpgrade {
        helm3: outcome(hazard, Deployer::Helm3),
        helm4: outcome(hazard, Deployer::Helm4),
    }
}

/// What the hazards of the given values do together.
pub fn plain_upgrade(hazards: &[Hazard]) -> PlainUpgrade {
    let together = |deployer| {
        let outcomes = hazards
            .iter()
            .filter(|hazard| hazard.is_under_given_values())
            .map(|hazard| outcome(hazard, deployer));
        // Helm deletes last, so an upgrade that fails has deleted nothing yet.
        outcomes
            .max_by_key(|&outcome| (outcome == Outcome::Fails, outcome))
            .unwrap_or_default()
    };
    PlainUpgrade {
        helm3: together(Deployer::Helm3),
        helm4: together(Deployer::Helm4),
    }
}
