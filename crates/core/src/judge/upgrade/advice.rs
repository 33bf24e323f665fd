//! What the operator of a cluster can do about a hazard. They cannot change the chart.

use super::hazard::{CrdHazard, Hazard, Recreation, ReleaseHazard, ResourceHazard};
use crate::judge::kubernetes::ServerHazard;

pub fn for_operator(hazard: &Hazard) -> String {
    match hazard {
        Hazard::Crd(crd, hazard) => for_crd(&crd.name, hazard),
        Hazard::Resource(_, hazard) => match hazard {
            ResourceHazard::Deleted { .. } => script("gives it `keep` first"),
            ResourceHazard::DeletedAfterHook => script("creates it again after Helm has run"),
            ResourceHazard::NotOwned { recreation: None | Some(Recreation::Safe(_)), .. } => script("hands it to the release"),
            ResourceHazard::ImmutableField { recreation: Recreation::Safe(_), .. } => script("saves it and deletes it, so that Helm creates it again"),
            ResourceHazard::NotOwned { .. } | ResourceHazard::ImmutableField { .. } | ResourceHazard::HookCollides | ResourceHazard::HookLosesData => by_hand(),
            ResourceHazard::SecretRegenerated(_) => "if the present value matters, pass it to the chart as a value".into(),
        },
        Hazard::Release(hazard) => match hazard {
            ReleaseHazard::KeepMissing { .. } => "set the chart's value for `keep`, if it has one; `kubectl annotate crd NAME helm.sh/resource-policy=keep` protects a CRD in an upgrade, but not in an uninstall".into(),
            ReleaseHazard::NearSizeLimit { .. } | ReleaseHazard::PastSizeLimit { .. } => "switch off parts of the chart that you do not use, or use Helm's SQL storage driver".into(),
            ReleaseHazard::ValuesRefused(_) => "correct that value, or remove it with `--set KEY=null`".into(),
            ReleaseHazard::RollbackLeaves(_) | ReleaseHazard::RollbackDeletes(_) | ReleaseHazard::RollbackLacksVersion(_) | ReleaseHazard::RollbackMeetsKept(_) => {
                "if you have to go back, use the script of `crdlint plan NEW --against OLD --rollback`".into()
            }
        },
        Hazard::Server(ServerHazard::Rule { .. }) => "nothing, if the server takes the CRD; the rule is for the chart's maintainers".into(),
        Hazard::Server(ServerHazard::Floor(floor)) => format!("first upgrade the cluster to Kubernetes {}", floor.since()),
        Hazard::Invalid(_) | Hazard::Install(_) => "stay on a version of the chart without this fault, and tell its maintainers".into(),
    }
}

fn for_crd(name: &str, hazard: &CrdHazard) -> String {
    let keep = format!("run `kubectl annotate crd {name} helm.sh/resource-policy=keep`");
    match hazard {
        CrdHazard::Deleted | CrdHazard::LeavesWithKeep => format!("first {keep}, or {}", script("does that")),
        CrdHazard::KeepRemoved => format!("after the upgrade, {keep}"),
        CrdHazard::Orphaned => "leave it until nothing needs its objects; deleting a CRD deletes them all".into(),
        CrdHazard::HandedOver(home) => format!("install the chart {}, which ships it now", home.chart),
        CrdHazard::NotOwned => script("hands it to the release"),
        CrdHazard::Hook
        | CrdHazard::NotApplied
        | CrdHazard::AlreadyThere
        | CrdHazard::TooLarge
        | CrdHazard::Missing { .. }
        | CrdHazard::Behind { .. }
        | CrdHazard::ObjectNotServed(_)
        | CrdHazard::ObjectRejected(..)
        | CrdHazard::ObjectPruned(..) => script("applies the CRD first"),
        CrdHazard::StoredVersionDropped(_) | CrdHazard::FormerVersionDropped(_) | CrdHazard::VersionInUseDropped => script("migrates the objects first"),
        CrdHazard::Narrows => script("saves the objects first"),
        CrdHazard::FieldConflict(_) => script("gives those fields back to Helm"),
        CrdHazard::MergeRefused(_) => script("removes what is left of the webhook"),
        CrdHazard::ImmutableField(_) => by_hand(),
        CrdHazard::OwnedBy(_) | CrdHazard::OwnedElsewhere { .. } => "upgrade the CRD through that release, and switch it off in the values of this one".into(),
        CrdHazard::Ahead { .. } => "choose a chart that is at least as new as the CRD, or leave the CRD as it is".into(),
        CrdHazard::ServerRefuses(_) => "set the values that the server's message points to, or stay on this version of the chart".into(),
    }
}

fn script(does: &str) -> String {
    format!("upgrade with the script that `--format script` prints, which {does}")
}

fn by_hand() -> String {
    "no script can do this safely; `--format script` prints the steps to take by hand".into()
}
