//! The hazards that only a live cluster shows: CRDs that are older, newer or another's, and what its server refuses.

use std::sync::Arc;

use super::hazard::{CrdHazard, Hazard};
use super::plan::Plan;
use super::transition::{Transition, Upgrade};
use crate::judge::drift::Drift;
use crate::model::chart::Operation;
use crate::model::cluster::{DryRun, Owner, Records};
use crate::remark::{Remark, RemarkId};
use crate::report::Impact;
use crate::words;

/// `plan` has the steps for the other hazards.
pub fn of_past(upgrade: &Upgrade, records: &Records, plan: &Plan) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for crd in &upgrade.crds {
        let mut add = |hazard| hazards.push(Hazard::Crd(crd.clone(), hazard));
        let installed = records.version.clone();
        let Some(live) = &crd.live else {
            if records.installed.contains_key(&crd.name) {
                add(CrdHazard::Missing { installed });
            }
            continue;
        };
        let is_overwritten = (crd.in_manifest || plan.applies(&crd.name)) && !is_current(crd);
        // Where it enters the manifest, Helm fails on it, which is a hazard already.
        if let Owner::Other(release) = &live.owner
            && (live.in_release || !crd.in_manifest)
        {
            add(CrdHazard::OwnedElsewhere {
                release: release.clone(),
                is_overwritten,
            });
        }
        let next = crd.wanted.as_ref().map(|wanted| &wanted.crd);
        let Drift { behind, ahead, .. } = Drift::of(live, records, next, upgrade.kube);
        if !ahead.is_empty() && next.is_some() {
            add(CrdHazard::Ahead {
                places: ahead,
                is_overwritten,
            });
        }
        if !behind.is_empty() {
            add(CrdHazard::Behind {
                installed,
                places: behind,
            });
        }
    }
    hazards
}

/// Names the CRDs that differ from the new chart's, and that nothing is known of in the installed one.
pub fn unrecorded(upgrade: &Upgrade, records: &Records) -> Option<Remark> {
    let is_unrecorded = |crd: &&Arc<Transition>| {
        crd.live.is_some() && !is_current(crd) && !records.installed.contains_key(&crd.name)
    };
    let crds = upgrade.crds.iter().filter(is_unrecorded);
    let names: Vec<&String> = crds.map(|crd| &crd.name).collect();
    if names.is_empty() || upgrade.operation == Operation::Install {
        return None;
    }
    let names = words::some_of(names, 2);
    let text = format!(
        "the release has no record of {names}; to look for drift, name its chart with --against"
    );
    Some(Remark::new(RemarkId::DriftUnknown, text))
}

/// Whether the cluster has the new chart's CRD already, but for its wording.
fn is_current(crd: &Transition) -> bool {
    crd.wanted.is_some() && crd.impact <= Impact::Cosmetic
}

/// The hazard in the server's answer to a CRD, unless one of the `known` hazards is the same refusal.
pub fn of_dry_run(crd: &Arc<Transition>, answer: &DryRun, known: &[Hazard]) -> Option<Hazard> {
    let is_foreseen = known.iter().any(|hazard| match hazard {
        Hazard::Crd(other, CrdHazard::ImmutableField(_) | CrdHazard::StoredVersionDropped(_)) => {
            other.name == crd.name
        }
        Hazard::Invalid(invalid) => invalid
            .shipped()
            .is_some_and(|shipped| shipped.crd.name == crd.name),
        _ => false,
    });
    let hazard = match answer {
        DryRun::Accepted | DryRun::Forbidden => return None,
        DryRun::Conflict(said) => CrdHazard::FieldConflict(said.clone()),
        DryRun::MergeRefused(_) | DryRun::Refused(_) if is_foreseen => return None,
        DryRun::MergeRefused(said) => CrdHazard::MergeRefused(said.clone()),
        DryRun::Refused(said) => CrdHazard::ServerRefuses(said.clone()),
    };
    Some(Hazard::Crd(crd.clone(), hazard))
}
