//! Custom resources in the chart's own templates, which Helm sends to whatever CRD the cluster has.

use super::hazard::{CrdHazard, ResourceRef};
use super::transition::{Transition, Upgrade, serves};
use crate::model::chart::{HookEvent, Operation, Resource, Shipped};
use crate::report::Delivery;
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::schema::object_check::{self, ApiVersion, ObjectHarm, Request};

pub fn of(crd: &Transition, wanted: &Shipped, upgrade: &Upgrade) -> Vec<CrdHazard> {
    let is_created_first = upgrade.operation == Operation::Install
        && crd.live.is_none()
        && wanted.delivery == Delivery::CrdsDir;
    if !crd.under_given_values || !crd.differs() || is_created_first {
        return Vec::new();
    }
    let sent = upgrade
        .after
        .iter()
        .filter(|object| !object.is_hook() || object.is_hook_of(upgrade.operation));
    let objects = sent.filter(|object| object.is_of(&wanted.crd));
    objects
        .filter_map(|object| of_object(crd, &wanted.crd, object, upgrade))
        .collect()
}

fn of_object(
    crd: &Transition,
    wanted: &Crd,
    object: &Resource,
    upgrade: &Upgrade,
) -> Option<CrdHazard> {
    let live = crd.live.as_ref().map(|live| &*live.crd);
    match live.filter(|live| object.is_of(live) && serves(live, object)) {
        // A Job that is a hook may have run by the time that a later hook is sent, but not when the manifest is read.
        None if crd.is_applied_by_job() && object.is_hook() => None,
        None => Some(CrdHazard::ObjectNotServed(ResourceRef::of(object))),
        Some(_) if crd.is_applied_by_job() => None,
        // Helm updates a release's CRDs before their objects, but after the hooks that come first.
        Some(_) if crd.in_manifest && !object.runs_at(HookEvent::Pre(upgrade.operation)) => None,
        Some(live) => first_harm(live, wanted, object, upgrade.kube),
    }
}

/// What `live` does to an object that was written for `wanted`.
pub fn first_harm(
    live: &Crd,
    wanted: &Crd,
    object: &Resource,
    kube: Option<KubeVersion>,
) -> Option<CrdHazard> {
    let version = object.api().1;
    let meant = ApiVersion {
        crd: wanted,
        version: wanted.version(version)?,
    };
    let met = ApiVersion {
        crd: live,
        version: live.version(version)?,
    };
    let harms = object_check::harms(meant, met, &object.body, Request::Create, kube);
    harms.into_iter().find_map(|harm| match harm {
        ObjectHarm::Rejected { path, .. } => Some(CrdHazard::ObjectRejected(
            ResourceRef::of(object),
            path.to_string(),
        )),
        ObjectHarm::Pruned(path) => Some(CrdHazard::ObjectPruned(
            ResourceRef::of(object),
            path.to_string(),
        )),
        _ => None,
    })
}
