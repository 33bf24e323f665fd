//! What the deployer does with the upgrade in this cluster.

use std::cmp::Ordering;

use crate::judge::Comparison;
use crate::judge::upgrade::{self, Forecast, Operator, Upgrade};
use crate::model::deployment::Deployment;
use crate::remark::{Remark, RemarkId};
use crate::report::{DeployerKind, Finding, Outcome};
use crate::rules::Rule;

/// `found` is how the cluster's own HelmRelease or Application sets the deployer up.
pub fn of(
    comparison: &Comparison,
    upgrade: &Upgrade,
    deployer: DeployerKind,
    found: Option<Deployment>,
) -> Forecast {
    let (object, taken) = match deployer {
        DeployerKind::Helm => return with_helm(comparison, upgrade),
        DeployerKind::Flux => ("HelmRelease", ".spec.upgrade.crds is taken to be unset"),
        DeployerKind::Argocd => ("Application", "skipCrds is taken to be unset"),
    };
    let operator = Operator::in_cluster(found.unwrap_or(Deployment::of(deployer)));
    let hazards: Vec<_> = comparison
        .evaluations
        .iter()
        .flat_map(|it| it.hazards.clone())
        .collect();
    let forecast = Forecast::new(upgrade, &hazards, &operator);
    let assumed = Remark::new(
        RemarkId::DeployerAssumed,
        format!("no {object} for this release was found in the cluster, so {taken}"),
    );
    Forecast {
        remarks: found
            .is_none()
            .then_some(assumed)
            .into_iter()
            .chain(forecast.remarks)
            .collect(),
        ..forecast
    }
}

fn with_helm(comparison: &Comparison, upgrade: &Upgrade) -> Forecast {
    let hazards = comparison
        .described()
        .into_iter()
        .map(|it| it.finding.help(upgrade::for_operator(it.hazard)));
    let deleted = upgrade
        .crds
        .iter()
        .filter(|crd| crd.leaves_release() && crd.live.as_ref().is_some_and(|live| !live.kept));
    Forecast {
        outcome: comparison.plain_upgrade().unwrap_or_default().worst(),
        findings: unsafe_upgrade(comparison)
            .into_iter()
            .chain(hazards)
            .collect(),
        deleted: deleted.map(|crd| crd.name.clone()).collect(),
        remarks: Vec::new(),
    }
}

fn unsafe_upgrade(comparison: &Comparison) -> Option<Finding> {
    let outcomes = comparison.plain_upgrade()?;
    let harm = match outcomes.worst() {
        Outcome::Ok | Outcome::Orphaned => return None,
        Outcome::Stale => "leaves a CRD old or missing",
        Outcome::Fails => "fails",
        Outcome::Deletes => "deletes data",
    };
    let helm = match outcomes.helm3.cmp(&outcomes.helm4) {
        Ordering::Less => " with Helm 4",
        Ordering::Equal => "",
        Ordering::Greater => " with Helm 3",
    };
    let command = if comparison.old_version.is_some() {
        "upgrade"
    } else {
        "install"
    };
    Some(Finding::new(
        Rule::PlainUpgradeUnsafe,
        format!("in this cluster, a plain `helm {command}`{helm} {harm}"),
    ))
}
