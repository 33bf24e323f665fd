//! What the deployer at hand does with an upgrade, as it is set up.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::crd_hazards::ANNOTATION_BYTES;
use super::deployer_advice::Operator;
use super::hazard::{CrdHazard, Hazard};
use super::outcome::{Deployer, DeployerSettings, is_remade_by_argo, outcome_with, together};
use super::transition::{Transition, Upgrade};
use crate::judge::kubernetes::ServerHazard;
use crate::model::config::CrdPolicy;
use crate::model::deployment::{Deployment, ReleaseChange};
use crate::remark::{Remark, RemarkId};
use crate::report::{DeployerKind, Finding, Impact, Level, Outcome};

pub struct Forecast {
    pub outcome: Outcome,
    /// An error for each hazard that the deployer does not get past.
    pub findings: Vec<Finding>,
    /// The CRDs that it deletes.
    pub deleted: BTreeSet<String>,
    pub remarks: Vec<Remark>,
}

impl Forecast {
    pub fn new(upgrade: &Upgrade, known: &[Hazard], operator: &Operator) -> Self {
        let deployment = operator.deployment;
        let own = [
            hazards_of_controller(upgrade, deployment.deployer),
            hazards_of_change(upgrade, &operator.change),
        ]
        .concat();
        let hazards: Vec<&Hazard> = known
            .iter()
            .filter(|hazard| matters(hazard))
            .chain(&own)
            .collect();
        let has_large = upgrade.given().any(|crd| {
            crd.live
                .as_ref()
                .is_some_and(|live| live.json_bytes > ANNOTATION_BYTES)
        });
        let readings = readings(deployment, has_large);
        let worst = |hazard: &Hazard| {
            readings
                .iter()
                .map(|&(deployer, settings)| outcome_with(hazard, deployer, settings))
                .max()
                .unwrap_or_default()
        };
        let replacing = |&(deployer, settings): &(Deployer, DeployerSettings)| {
            together(
                hazards.iter().copied(),
                deployer,
                DeployerSettings {
                    crds: CrdPolicy::CreateReplace,
                    is_server_side: true,
                    ..settings
                },
            )
        };
        let may_replace = readings
            .iter()
            .map(replacing)
            .all(|outcome| outcome < Outcome::Fails);

        let mut ranked: Vec<(&Hazard, Outcome)> = hazards
            .iter()
            .map(|&hazard| (hazard, worst(hazard)))
            .collect();
        ranked
            .sort_by_key(|&(hazard, outcome)| (!hazard.is_under_given_values(), Reverse(outcome)));
        let deleted = ranked
            .iter()
            .filter(|(hazard, outcome)| {
                *outcome == Outcome::Deletes && hazard.is_under_given_values()
            })
            .filter_map(|(hazard, _)| hazard.crd());
        Self {
            outcome: readings
                .iter()
                .map(|&(deployer, settings)| together(hazards.iter().copied(), deployer, settings))
                .max()
                .unwrap_or_default(),
            findings: findings(&ranked, operator, may_replace),
            deleted: deleted.map(Into::into).collect(),
            remarks: Vec::from_iter(assumption(&hazards, deployment, has_large)),
        }
    }
}

/// Each message once.
fn findings(ranked: &[(&Hazard, Outcome)], operator: &Operator, may_replace: bool) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for &(hazard, outcome) in ranked {
        if outcome == Outcome::Ok && !is_worth_knowing(hazard, operator.deployment.deployer) {
            continue;
        }
        let Some(finding) = operator.finding(hazard, outcome, may_replace) else {
            continue;
        };
        let level = match outcome {
            Outcome::Ok | Outcome::Orphaned => finding.level,
            _ if hazard.is_under_given_values() => Level::Error,
            _ => Level::Warning,
        };
        if findings.iter().all(|told| told.message != finding.message) {
            findings.push(finding.with_level(level));
        }
    }
    findings
}

/// Each way in which the deployment may behave. The worst one counts.
fn readings(deployment: Deployment, has_large_crd: bool) -> Vec<(Deployer, DeployerSettings)> {
    let policies = match (deployment.crds, deployment.deployer) {
        // Flux's docs give Skip as the default, and its source Create. With server-side apply, Create updates too.
        (None, _) => vec![CrdPolicy::Skip, CrdPolicy::CreateReplace],
        (Some(CrdPolicy::Create), DeployerKind::Flux) => {
            vec![CrdPolicy::Create, CrdPolicy::CreateReplace]
        }
        (Some(policy), _) => vec![policy],
    };
    // Client-side apply could not have installed a CRD that is too large for it.
    let is_server_side = deployment.is_server_side.unwrap_or(has_large_crd);
    let mut readings = Vec::new();
    for &deployer in Deployer::of_kind(deployment.deployer) {
        for &crds in &policies {
            readings.push((
                deployer,
                DeployerSettings {
                    crds,
                    adopts: deployment.adopts,
                    is_server_side,
                },
            ));
        }
    }
    readings
}

/// A description that stays as it was is no reason to stop a bump.
fn matters(hazard: &Hazard) -> bool {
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

/// What comes on top where the release is not simply upgraded.
fn hazards_of_change(upgrade: &Upgrade, change: &ReleaseChange) -> Vec<Hazard> {
    let of_crd = |crd: &Transition| match change {
        ReleaseChange::Upgrade => None,
        ReleaseChange::Uninstall(_) => (!crd.live.as_ref()?.kept).then_some(CrdHazard::Deleted),
        ReleaseChange::SecondRelease(first) => {
            crd.in_manifest.then(|| CrdHazard::OwnedBy(first.clone()))
        }
    };
    let managed = upgrade.given().filter(|crd| crd.was_in_release());
    managed
        .filter_map(|crd| Some(Hazard::Crd(crd.clone(), of_crd(crd)?)))
        .collect()
}

/// Whether an operator should hear of a hazard although the upgrade succeeds.
fn is_worth_knowing(hazard: &Hazard, deployer: DeployerKind) -> bool {
    match hazard {
        Hazard::Crd(_, CrdHazard::KeepRemoved) => deployer != DeployerKind::Argocd,
        Hazard::Crd(_, hazard) => matches!(
            hazard,
            CrdHazard::FormerVersionDropped(_)
                | CrdHazard::Missing { .. }
                | CrdHazard::Behind { .. }
                | CrdHazard::Ahead { .. }
                | CrdHazard::OwnedElsewhere { .. }
        ),
        Hazard::Server(hazard) => matches!(hazard, ServerHazard::Floor(_)),
        Hazard::Resource(..) | Hazard::Release(_) | Hazard::Invalid(_) | Hazard::Install(_) => {
            false
        }
    }
}

fn assumption(hazards: &[&Hazard], deployment: Deployment, has_large_crd: bool) -> Option<Remark> {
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
