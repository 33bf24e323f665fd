//! What each deployer makes of a hazard, with no other step.

use super::hazard::{CrdHazard, Hazard, ReleaseHazard, ResourceHazard};
use super::transition::Transition;
use crate::judge::validity::FailsWith;
use crate::model::chart::{Operation, Shipped};
use crate::model::config::CrdPolicy;
use crate::model::deployment::Deployment;
use crate::report::{Delivery, DeployerKind, Outcome, PlainUpgrade};

/// What upgrades a release.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Deployer {
    Helm3,
    Helm4,
    /// It runs the library of Helm 4, and forces conflicts.
    Flux,
    /// It applies what a fresh install renders, and keeps no release.
    ArgoCd,
}

impl Deployer {
    /// A script or a note serves both.
    pub const HELMS: &[Self] = &[Self::Helm3, Self::Helm4];
    pub const CONTROLLERS: &[Self] = &[Self::Flux, Self::ArgoCd];

    pub fn of_kind(kind: DeployerKind) -> &'static [Self] {
        match kind {
            DeployerKind::Helm => Self::HELMS,
            DeployerKind::Flux => &[Self::Flux],
            DeployerKind::Argocd => &[Self::ArgoCd],
        }
    }

    /// With the settings that it has unless users change them.
    fn by_default(self) -> Deployment {
        Deployment::of(match self {
            Self::Helm3 | Self::Helm4 => DeployerKind::Helm,
            Self::Flux => DeployerKind::Flux,
            Self::ArgoCd => DeployerKind::Argocd,
        })
    }
}

/// Whether a CRD that is no part of a Helm upgrade reaches the server all the same, ahead of its objects.
fn is_applied_first(crd: &Transition, deployer: Deployer, deployment: Deployment) -> bool {
    match (crd.delivery(), deployment.crds) {
        (Some(Delivery::CrdsDir), CrdPolicy::CreateReplace) => true,
        (Some(Delivery::CrdsDir), CrdPolicy::Create) => crd.live.is_none(),
        (Some(Delivery::CrdsDir), CrdPolicy::Skip) => false,
        _ => deployer == Deployer::ArgoCd,
    }
}

/// Whether Argo CD takes a CRD for a hook, and so deletes it at every sync.
pub fn is_remade_by_argo(shipped: &Shipped) -> bool {
    let annotation = |key: &str| shipped.crd.annotations.get(key).map(String::as_str);
    let is_hook = match annotation("argocd.argoproj.io/hook") {
        Some(phases) => phases.contains("Sync"),
        None => shipped.is_hook_of(Operation::Install) || shipped.is_hook_of(Operation::Upgrade),
    };
    let policies = [
        "argocd.argoproj.io/hook-delete-policy",
        "helm.sh/hook-delete-policy",
    ]
    .map(annotation);
    let policies: Vec<&str> = policies
        .into_iter()
        .flatten()
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .collect();
    // With no policy, it is deleted before it is created.
    let only_on_failure = !policies.is_empty()
        && policies
            .iter()
            .all(|it| matches!(*it, "hook-failed" | "HookFailed"));
    is_hook && !only_on_failure
}

/// The CRD's own option beats that of the Application.
fn is_server_side(crd: &Transition, deployer: Deployer, deployment: Deployment) -> bool {
    let options = crd
        .wanted
        .as_ref()
        .and_then(|it| it.crd.annotations.get("argocd.argoproj.io/sync-options"));
    match options.filter(|_| deployer == Deployer::ArgoCd) {
        Some(options) if Deployment::is_server_side_option(options) => true,
        Some(options) if options.contains("ServerSideApply=false") => false,
        _ => deployment.is_server_side == Some(true),
    }
}

pub fn outcome(hazard: &Hazard, deployer: Deployer) -> Outcome {
    outcome_with(hazard, deployer, deployer.by_default())
}

pub fn outcome_with(hazard: &Hazard, deployer: Deployer, deployment: Deployment) -> Outcome {
    use CrdHazard as C;
    use Deployer::{ArgoCd, Flux, Helm3, Helm4};
    use ResourceHazard as R;
    let is_applied = |crd| is_applied_first(crd, deployer, deployment);
    match hazard {
        Hazard::Crd(crd, hazard) => match (hazard, deployer) {
            (C::Deleted | C::LeavesWithKeep | C::NotApplied | C::Hook, ArgoCd)
                if is_applied(crd) && crd.wanted.as_ref().is_some_and(is_remade_by_argo) =>
            {
                Outcome::Deletes
            }
            // Flux writes `crds/` as the field manager that set `keep`, and so takes that away before Helm looks for it.
            (C::LeavesWithKeep, Flux)
                if is_applied(crd) && crd.wanted.as_ref().is_some_and(|it| !it.is_kept()) =>
            {
                Outcome::Deletes
            }
            (C::Deleted, ArgoCd) if crd.wanted.is_some() => Outcome::Ok,
            (C::Deleted, ArgoCd) | (C::Orphaned | C::HandedOver(_), _) => Outcome::Orphaned,
            (C::Deleted, _) => Outcome::Deletes,
            (C::NotOwned | C::OwnedBy(_), _) if deployment.adopts => Outcome::Ok,
            (C::NotOwned | C::OwnedBy(_), _) => Outcome::Fails,
            // Helm 3 creates a hook and never deletes a CRD first. Helm 4 applies it.
            (C::Hook, Helm3) if crd.live.is_some() => Outcome::Fails,
            (C::Hook, _) => Outcome::Ok,
            (C::NotApplied | C::AlreadyThere, _) if is_applied(crd) => Outcome::Ok,
            (C::NotApplied, Helm3 | Helm4 | Flux) if crd.is_guarded => Outcome::Fails,
            (C::NotApplied, _) | (C::AlreadyThere, Helm3 | ArgoCd) => Outcome::Stale,
            (C::AlreadyThere, _) => Outcome::Ok,
            (C::ImmutableField(_) | C::StoredVersionDropped(_) | C::ServerRefuses(_), _) => {
                if crd.is_sent() || is_applied(crd) {
                    Outcome::Fails
                } else {
                    Outcome::Stale
                }
            }
            (C::TooLarge, _) if is_applied(crd) && !is_server_side(crd, deployer, deployment) => {
                Outcome::Fails
            }
            (C::TooLarge, _) => Outcome::Ok,
            (C::ObjectNotServed(_) | C::ObjectRejected(..) | C::ObjectPruned(..), _)
                if is_applied(crd) =>
            {
                Outcome::Ok
            }
            (C::ObjectPruned(..), Helm3 | ArgoCd) => Outcome::Stale,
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
                _,
            ) if deployment.adopts => Outcome::Ok,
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
pub fn together<'a>(
    hazards: impl IntoIterator<Item = &'a Hazard>,
    deployer: Deployer,
    deployment: Deployment,
) -> Outcome {
    let given = hazards
        .into_iter()
        .filter(|hazard| hazard.is_under_given_values());
    let outcomes = given.map(|hazard| outcome_with(hazard, deployer, deployment));
    // Helm deletes last, so an upgrade that fails has deleted nothing yet. Argo CD deletes a hook first.
    let stops_first = |outcome| outcome == Outcome::Fails && deployer != Deployer::ArgoCd;
    outcomes
        .max_by_key(|&outcome| (stops_first(outcome), outcome))
        .unwrap_or_default()
}

pub fn plain_upgrade(hazards: &[Hazard]) -> PlainUpgrade {
    let with = |helm: Deployer| together(hazards, helm, helm.by_default());
    PlainUpgrade {
        helm3: with(Deployer::Helm3),
        helm4: with(Deployer::Helm4),
    }
}
