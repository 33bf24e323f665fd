//! The hazards of one CRD, from how the two charts deliver it.

use std::sync::Arc;

use super::hazard::{CrdHazard, Hazard};
use super::object_hazards;
use super::outcome::Deployer;
use super::remedy::remedy;
use super::step::{CrdStep, Step};
use super::transition::{Transition, Upgrade, dropped_versions, immutable_difference};
use crate::model::chart::{Operation, Shipped};
use crate::model::cluster::{LiveCrd, Owner};
use crate::model::inventory::Elsewhere;
use crate::report::Impact;
use crate::schema::apiserver::ANNOTATION_BYTES;

pub fn of(crd: &Arc<Transition>, upgrade: &Upgrade) -> Vec<Hazard> {
    let mut found = Vec::new();
    if let Some(live) = &crd.live {
        found.extend(of_membership(crd, live));
        if let Some(Elsewhere::Chart(home)) = &crd.elsewhere {
            found.push(CrdHazard::HandedOver(home.clone()));
        } else if crd.wanted.is_none() && (live.kept || !live.in_release) {
            found.push(CrdHazard::Orphaned);
        }
    }
    if let Some(wanted) = &crd.wanted {
        if !crd.in_manifest && !crd.is_applied_by_job() {
            found.extend(outside_release(crd, wanted, upgrade.operation));
        }
        found.extend(refused_update(crd));
        if crd.impact == Impact::Breaking || crd.may_erase {
            found.push(CrdHazard::Narrows);
        }
        found.extend(object_hazards::of(crd, wanted, upgrade));
        found.extend(of_applying_by_hand(crd, wanted, &found));
    }
    found
        .into_iter()
        .map(|hazard| Hazard::Crd(crd.clone(), hazard))
        .collect()
}

/// What follows from a CRD's leaving, entering or staying in the release.
fn of_membership(crd: &Transition, live: &LiveCrd) -> Option<CrdHazard> {
    match (live.in_release, crd.in_manifest) {
        (true, false) if !live.kept => Some(CrdHazard::Deleted),
        (true, false) => live.is_assumed.then_some(CrdHazard::LeavesWithKeep),
        (false, true) => match &live.owner {
            Owner::ThisRelease => None,
            Owner::Nobody => Some(CrdHazard::NotOwned),
            Owner::Other(release) => Some(CrdHazard::OwnedBy(release.clone())),
        },
        (true, true) => {
            let (old, new) = crd.old.as_ref().zip(crd.wanted.as_ref())?;
            (old.is_kept() && !new.is_kept()).then_some(CrdHazard::KeepRemoved)
        }
        (false, false) => None,
    }
}

/// For a CRD that the manifest does not list: in `crds/`, a hook, or behind a guard.
fn outside_release(crd: &Transition, wanted: &Shipped, operation: Operation) -> Option<CrdHazard> {
    match operation {
        Operation::Install if crd.live.is_none() => None,
        _ if wanted.is_hook_of(operation) => Some(CrdHazard::Hook),
        _ if !crd.differs() => None,
        Operation::Install => Some(CrdHazard::AlreadyThere),
        Operation::Upgrade | Operation::Rollback => Some(CrdHazard::NotApplied),
    }
}

/// An update that the server refuses, whoever makes it.
fn refused_update(crd: &Transition) -> Option<CrdHazard> {
    let (live, wanted) = crd.both()?;
    if let Some(field) = immutable_difference(live, wanted) {
        return Some(CrdHazard::ImmutableField(field));
    }
    let dropped = dropped_versions(live, wanted);
    let cluster = crd.live.as_ref()?;
    let mut blocking = cluster.stored_versions.clone();
    blocking.retain(|version| wanted.version(version).is_none());
    if !blocking.is_empty() {
        Some(CrdHazard::StoredVersionDropped(blocking))
    } else if !dropped.is_empty() && cluster.is_assumed {
        Some(CrdHazard::FormerVersionDropped(dropped))
    } else {
        None
    }
}

/// What comes on top, where one of the hazards `so_far` takes applying the CRD before Helm runs.
fn of_applying_by_hand(
    crd: &Arc<Transition>,
    wanted: &Shipped,
    so_far: &[CrdHazard],
) -> Vec<CrdHazard> {
    let mut steps = so_far
        .iter()
        .flat_map(|hazard| remedy(&Hazard::Crd(crd.clone(), hazard.clone()), Deployer::Helm3));
    let is_applied = steps.any(|step| matches!(step, Step::Crd(_, CrdStep::Apply { .. })));
    let mut found = Vec::new();
    if is_applied && wanted.source.json_bytes > ANNOTATION_BYTES {
        found.push(CrdHazard::TooLarge);
    }
    // Helm reads the installed manifest with the cluster's CRDs, so its versions must outlive the upgrade. In a live
    // cluster, there are more reasons to apply a CRD than these hazards.
    if let Some(live) = &crd.live
        && (is_applied || !live.is_assumed)
        && (crd.ends_version_of_release || !dropped_versions(&live.crd, &wanted.crd).is_empty())
    {
        found.push(CrdHazard::VersionInUseDropped);
    }
    found
}
