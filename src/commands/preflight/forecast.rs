//! What the deployer does with the upgrade in this cluster.

use std::cmp::Ordering;

use crate::judge::Comparison;
use crate::judge::upgrade::{self, Forecast, Operator, Upgrade};
use crate::model::deployment::{Deployment, ReleaseChange};
use crate::remark::{Remark, RemarkId};
use crate::report::{DeployerKind, Finding, Outcome};
use crate::rules::Rule;

/// `found` is how the cluster's own HelmRelease or Application sets the deployer up.
pub fn of(
    comparison: &Comparison,
    upgrade: &Upgrade,
    deployer: DeployerKind,
    found: Option<Deployment>,
) -> (Forecast, Vec<Finding>) {
    let operator = Operator::in_cluster(found.unwrap_or(Deployment::of(deployer)));
    let hazards: Vec<_> = comparison
        .evaluations
        .iter()
        .flat_map(|it| it.hazards.clone())
        .collect();
    let mut forecast = Forecast::new(
        upgrade,
        &hazards,
        operator.deployment,
        &ReleaseChange::Upgrade,
    );
    let (object, taken) = match deployer {
        DeployerKind::Helm => {
            let findings = with_helm(comparison, &forecast);
            return (forecast, findings);
        }
        DeployerKind::Flux => ("HelmRelease", ".spec.upgrade.crds is taken to be unset"),
        DeployerKind::Argocd => ("Application", "skipCrds is taken to be unset"),
    };
    if found.is_none() {
        let text = format!("no {object} for this release was found in the cluster, so {taken}");
        forecast
            .remarks
            .insert(0, Remark::new(RemarkId::DeployerAssumed, text));
    }
    let findings = operator.findings(&forecast);
    (forecast, findings)
}

/// With Helm, one error stands for the whole upgrade, and each hazard keeps the level of its rule.
fn with_helm(comparison: &Comparison, forecast: &Forecast) -> Vec<Finding> {
    let hazards = comparison
        .described()
        .into_iter()
        .map(|it| it.finding.help(upgrade::for_operator(it.hazard)));
    unsafe_upgrade(comparison, forecast.outcome)
        .into_iter()
        .chain(hazards)
        .collect()
}

fn unsafe_upgrade(comparison: &Comparison, outcome: Outcome) -> Option<Finding> {
    let outcomes = comparison.plain_upgrade()?;
    let harm = match outcome {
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
