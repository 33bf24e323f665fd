//! What the operator of a cluster can do about a hazard. They cannot change the chart.

use super::hazard::{CrdHazard, Hazard, ReleaseHazard, ResourceHazard};
use super::outcome::Deployer;
use super::remedy::remedy;
use super::step::{CrdStep, ResourceStep, Step};
use crate::judge::kubernetes::ServerHazard;

const SCRIPT: &str = "upgrade with the script that `--format script` prints";

pub fn for_operator(hazard: &Hazard) -> String {
    without_script(hazard).unwrap_or_else(|| by_script(&remedy(hazard, Deployer::Helm3)))
}

/// Names the step that says the most about why a script is needed.
fn by_script(steps: &[Step]) -> String {
    let has = |wanted: CrdStep| {
        steps
            .iter()
            .any(|step| matches!(step, Step::Crd(_, step) if *step == wanted))
    };
    if steps.iter().any(|step| matches!(step, Step::Refuse(_))) {
        return "no script can do this safely; `--format script` prints the steps to take by hand"
            .into();
    }
    let migrates = |step: &Step| matches!(step, Step::Crd(_, CrdStep::Migrate(_)));
    let does = match steps.first() {
        _ if steps.iter().any(migrates) => "migrates the objects first",
        _ if has(CrdStep::Adopt) => "hands it to the release",
        _ if has(CrdStep::DropWebhook) => {
            "removes what is left of the webhook, and applies the CRD first"
        }
        Some(Step::Crd(_, CrdStep::SaveObjects { .. })) => "saves the objects first",
        Some(Step::Resource(_, ResourceStep::Adopt)) => "hands it to the release",
        Some(Step::Resource(_, ResourceStep::Keep)) => "gives it `keep` first",
        Some(Step::Resource(_, ResourceStep::RemakeHook)) => "creates it again after Helm has run",
        Some(Step::Resource(_, ResourceStep::Recreate(_))) => {
            "saves it and deletes it, so that Helm creates it again"
        }
        _ => "applies the CRD first",
    };
    format!("{SCRIPT}, which {does}")
}

/// `None` where the steps of the remedy are the whole advice.
fn without_script(hazard: &Hazard) -> Option<String> {
    let advice = match hazard {
        Hazard::Crd(crd, hazard) => return for_crd(&crd.name, hazard),
        Hazard::Resource(_, ResourceHazard::SecretRegenerated(_)) => {
            "if the present value matters, pass it to the chart as a value"
        }
        Hazard::Resource(..) => return None,
        Hazard::Release(hazard) => for_release(hazard),
        Hazard::Server(ServerHazard::Rule { .. }) => {
            "nothing, if the server takes the CRD; the rule is for the chart's maintainers"
        }
        Hazard::Server(ServerHazard::Floor(floor)) => {
            &format!("first upgrade the cluster to Kubernetes {}", floor.since())
        }
        Hazard::Invalid(_) | Hazard::Install(_) => {
            "stay on a version of the chart without this fault, and tell its maintainers"
        }
    };
    Some(advice.into())
}

fn for_crd(name: &str, hazard: &CrdHazard) -> Option<String> {
    let keep = format!("run `kubectl annotate crd {name} helm.sh/resource-policy=keep`");
    Some(match hazard {
        CrdHazard::Deleted | CrdHazard::LeavesWithKeep => format!("first {keep}, or {SCRIPT}, which does that"),
        CrdHazard::KeepRemoved => format!("after the upgrade, {keep}"),
        CrdHazard::Orphaned => "leave it until nothing needs its objects; deleting a CRD deletes them all".into(),
        CrdHazard::HandedOver(home) => format!("install the chart {}, which ships it now", home.chart),
        CrdHazard::FieldConflict(_) => format!("{SCRIPT}, which gives those fields back to Helm"),
        CrdHazard::OwnedBy(_) | CrdHazard::OwnedElsewhere { .. } => "upgrade the CRD through that release, and switch it off in the values of this one".into(),
        CrdHazard::Ahead { .. } => "choose a chart that is at least as new as the CRD, or leave the CRD as it is".into(),
        CrdHazard::ServerRefuses(_) => "set the values that the server's message points to, or stay on this version of the chart".into(),
        _ => return None,
    })
}

fn for_release(hazard: &ReleaseHazard) -> &'static str {
    match hazard {
        ReleaseHazard::KeepMissing { .. } => {
            "set the chart's value for `keep`, if it has one; \
             `kubectl annotate crd NAME helm.sh/resource-policy=keep` protects a CRD in an upgrade, but not in an uninstall"
        }
        ReleaseHazard::NearSizeLimit { .. } | ReleaseHazard::PastSizeLimit { .. } => {
            "switch off parts of the chart that you do not use, or use Helm's SQL storage driver"
        }
        ReleaseHazard::ValuesRefused(_) => {
            "correct that value, or leave it out of a values file and pass that with --reset-values"
        }
        ReleaseHazard::RollbackLeaves(_)
        | ReleaseHazard::RollbackDeletes(_)
        | ReleaseHazard::RollbackLacksVersion(_)
        | ReleaseHazard::RollbackMeetsKept(_) => {
            "if you have to go back, use the script of `crdlint plan NEW --against OLD --rollback`"
        }
    }
}
