//! What the deployer at hand does with an upgrade, as it is set up.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::hazard::{CrdHazard, Hazard, ResourceHazard};
use super::outcome::{Deployer, is_remade_by_argo, outcome_with, together};
use super::transition::{Transition, Upgrade};
use crate::model::chart::Shipped;
use crate::model::config::CrdPolicy;
use crate::model::deployment::{Deployment, ReleaseChange};
use crate::remark::{Remark, RemarkId};
use crate::report::{DeployerKind, Impact, Outcome};
use crate::schema::apiserver::ANNOTATION_BYTES;

pub struct Forecast {
    pub outcome: Outcome,
    /// Each hazard with its outcome: those of the given values first, and then the gravest first.
    pub hazards: Vec<(Hazard, Outcome)>,
    /// Whether the upgrade gets through once the deployer applies `crds/`.
    pub may_replace: bool,
    /// The CRDs that it deletes.
    pub deleted: BTreeSet<String>,
    /// Why the release is uninstalled, if it is.
    pub uninstall: Option<&'static str>,
    pub prunes: bool,
    pub remarks: Vec<Remark>,
}

impl Forecast {
    pub fn new(
        upgrade: &Upgrade,
        known: &[Hazard],
        deployment: Deployment,
        change: &ReleaseChange,
    ) -> Self {
        let fails = |hazard: &Hazard| {
            let mut deployers = Deployer::of_kind(deployment.deployer).iter();
            is_met_while_writing(hazard)
                && deployers.any(|it| outcome_with(hazard, *it, deployment) == Outcome::Fails)
        };
        let is_remediated = deployment.uninstalls_on_failure && known.iter().any(fails);
        let change = match change {
            ReleaseChange::Upgrade if is_remediated => {
                &ReleaseChange::Uninstall("that is how a failed upgrade is remediated")
            }
            change => change,
        };
        let is_left = |hazard: &&Hazard| !matches!(hazard, Hazard::Crd(crd, CrdHazard::Orphaned) if is_pruned(crd, change));
        let all = [
            Vec::from_iter(known.iter().filter(is_left).cloned()).as_slice(),
            &hazards_of_controller(upgrade, deployment.deployer),
            &hazards_of_change(upgrade, change),
        ]
        .concat();
        let has_large = upgrade.given().any(|crd| {
            crd.live
                .as_ref()
                .is_some_and(|live| live.json_bytes > ANNOTATION_BYTES)
        });
        let as_it_is = readings(deployment, has_large);
        let replacing = Deployment {
            is_server_side: Some(true),
            ..deployment.with_crds(true)
        };

        let mut hazards = Vec::new();
        for hazard in &all {
            let outcomes = as_it_is
                .iter()
                .map(|&(deployer, deployment)| outcome_with(hazard, deployer, deployment));
            hazards.push((hazard.clone(), outcomes.max().unwrap_or_default()));
        }
        hazards
            .sort_by_key(|(hazard, outcome)| (!hazard.is_under_given_values(), Reverse(*outcome)));
        let deleted = hazards
            .iter()
            .filter(|(hazard, outcome)| {
                *outcome == Outcome::Deletes && hazard.is_under_given_values()
            })
            .filter_map(|(hazard, _)| hazard.crd());
        let deleted: BTreeSet<String> = deleted.map(Into::into).collect();
        let uninstall = match change {
            ReleaseChange::Uninstall(cause) => Some(*cause),
            ReleaseChange::Upgrade | ReleaseChange::SecondRelease(_) | ReleaseChange::Prune => None,
        };
        Self {
            outcome: match uninstall {
                Some(_) if !deleted.is_empty() => Outcome::Deletes,
                _ => worst(&all, &as_it_is),
            },
            uninstall,
            prunes: *change == ReleaseChange::Prune,
            may_replace: worst(&all, &readings(replacing, has_large)) < Outcome::Fails,
            deleted,
            remarks: Vec::from_iter(assumption(&all, deployment, has_large)),
            hazards,
        }
    }
}

/// Whether Helm has recorded a revision by the time that it fails on this. Only that is remediated.
fn is_met_while_writing(hazard: &Hazard) -> bool {
    match hazard {
        Hazard::Crd(crd, CrdHazard::ImmutableField(_) | CrdHazard::StoredVersionDropped(_)) => {
            crd.under_given_values && crd.in_manifest
        }
        Hazard::Resource(_, hazard) => matches!(hazard, ResourceHazard::ImmutableField { .. }),
        _ => false,
    }
}

/// Each way in which the deployment may behave, with nothing left open.
fn readings(deployment: Deployment, has_large_crd: bool) -> Vec<(Deployer, Deployment)> {
    let policies = match (deployment.crds, deployment.deployer) {
        // Under server-side apply, Create updates too in helm-controller 1.5 and early 1.6.
        (CrdPolicy::Create, DeployerKind::Flux) => {
            vec![CrdPolicy::Create, CrdPolicy::CreateReplace]
        }
        (policy, _) => vec![policy],
    };
    let mut readings = Vec::new();
    for &deployer in Deployer::of_kind(deployment.deployer) {
        for &policy in &policies {
            let settled = Deployment {
                crds: policy,
                // Client-side apply could not have installed a CRD that is too large for it.
                is_server_side: deployment.is_server_side.or(Some(has_large_crd)),
                ..deployment
            };
            readings.push((deployer, settled));
        }
    }
    readings
}

fn worst(hazards: &[Hazard], readings: &[(Deployer, Deployment)]) -> Outcome {
    let outcomes = readings.iter().map(|&(deployer, deployment)| {
        together(
            hazards.iter().filter(|it| matters(it)),
            deployer,
            deployment,
        )
    });
    outcomes.max().unwrap_or_default()
}

/// A description that stays as it was is no reason to stop a bump.
pub(super) fn matters(hazard: &Hazard) -> bool {
    match hazard {
        Hazard::Crd(crd, CrdHazard::NotApplied | CrdHazard::AlreadyThere) => {
            crd.live.is_none() || crd.impact > Impact::Cosmetic
        }
        _ => true,
    }
}

/// What is no hazard to Helm's command line, and so has not been looked for everywhere.
fn hazards_of_controller(upgrade: &Upgrade, deployer: DeployerKind) -> Vec<Hazard> {
    let of_crd = |crd: &Transition| {
        let wanted = crd.wanted.as_ref()?;
        match deployer {
            DeployerKind::Argocd if is_remade_by_argo(wanted) => Some(CrdHazard::Hook),
            DeployerKind::Argocd
                if crd.differs() && wanted.source.json_bytes > ANNOTATION_BYTES =>
            {
                Some(CrdHazard::TooLarge)
            }
            DeployerKind::Flux if crd.leaves_release() && crd.live.as_ref()?.kept => {
                Some(CrdHazard::LeavesWithKeep)
            }
            _ => None,
        }
    };
    upgrade
        .crds
        .iter()
        .filter_map(|crd| Some(Hazard::Crd(crd.clone(), of_crd(crd)?)))
        .collect()
}

fn is_pruned(crd: &Transition, change: &ReleaseChange) -> bool {
    let is_spared = |old: &Shipped| {
        let setting = old.crd.annotations.get("kustomize.toolkit.fluxcd.io/prune");
        setting.is_some_and(|it| it.eq_ignore_ascii_case("disabled"))
    };
    *change == ReleaseChange::Prune
        && crd.wanted.is_none()
        && !crd.old.as_ref().is_none_or(is_spared)
}

/// What comes on top where the release is not simply upgraded.
fn hazards_of_change(upgrade: &Upgrade, change: &ReleaseChange) -> Vec<Hazard> {
    let of_crd = |crd: &Transition| match change {
        ReleaseChange::Upgrade => None,
        ReleaseChange::Prune => is_pruned(crd, change).then_some(CrdHazard::Deleted),
        ReleaseChange::Uninstall(_) => (!crd.live.as_ref()?.kept).then_some(CrdHazard::Deleted),
        ReleaseChange::SecondRelease(first) => {
            crd.in_manifest.then(|| CrdHazard::OwnedBy(first.clone()))
        }
    };
    let managed = upgrade
        .given()
        .filter(|crd| crd.was_in_release() || is_pruned(crd, change));
    managed
        .filter_map(|crd| Some(Hazard::Crd(crd.clone(), of_crd(crd)?)))
        .collect()
}

fn assumption(hazards: &[Hazard], deployment: Deployment, has_large_crd: bool) -> Option<Remark> {
    let size_matters = hazards
        .iter()
        .any(|hazard| matches!(hazard, Hazard::Crd(_, CrdHazard::TooLarge)));
    if deployment.is_server_side.is_some() || !size_matters {
        return None;
    }
    let taken = if has_large_crd {
        "they are, since one was too large for client-side apply before"
    } else {
        "they are not"
    };
    let text =
        format!("nothing says whether CRDs are applied server-side; it is assumed that {taken}");
    Some(Remark::new(RemarkId::DeployerAssumed, text))
}
