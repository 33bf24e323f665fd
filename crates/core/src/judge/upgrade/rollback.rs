//! The way back: what `helm rollback` does after a safe upgrade, and the steps of a safe one.

use super::hazard::{ReleaseHazard, ResourceRef};
use super::object_hazards::first_harm;
use super::plan::Plan;
use super::step::{CrdStep, ResourceStep, Step};
use super::transition::{Transition, Upgrade, serves};
use super::{crd_steps, immutable};
use crate::model::chart::{Resource, Shipped};
use crate::report::Impact;

/// The hazards of a plain rollback, after an upgrade that followed `plan`.
pub fn hazards(upgrade: &Upgrade, plan: &Plan) -> Vec<ReleaseHazard> {
    let mut stale = Vec::new();
    let mut deleted = Vec::new();
    let mut refused = Vec::new();
    for crd in upgrade.given() {
        if crd.was_in_release() {
            let new_storage = crd
                .both()
                .and_then(|(old, new)| Some((old, new.storage_version()?)));
            if new_storage.is_some_and(|(old, storage)| old.version(&storage.name).is_none()) {
                refused.push(crd.name.clone());
            }
            continue;
        }
        if crd.impact > Impact::Cosmetic && crd.both().is_some() {
            stale.push(crd.name.clone());
        }
        let has_keep = crd.wanted.as_ref().is_some_and(Shipped::is_kept)
            || plan.has(&crd.name, &CrdStep::Keep);
        if crd.in_manifest && !has_keep {
            deleted.push(crd.name.clone());
        }
    }
    let unless_empty = |names: Vec<String>| (!names.is_empty()).then_some(names);
    let hazards = [
        unless_empty(stale).map(ReleaseHazard::RollbackLeaves),
        unless_empty(deleted).map(ReleaseHazard::RollbackDeletes),
        unless_empty(refused).map(ReleaseHazard::RollbackLacksVersion),
        unless_empty(left_behind(upgrade)).map(ReleaseHazard::RollbackMeetsKept),
    ];
    hazards.into_iter().flatten().collect()
}

/// What leaves the release and, after a safe upgrade, is still in the cluster.
fn left_behind(upgrade: &Upgrade) -> Vec<String> {
    let crds = upgrade.given().filter(|crd| crd.leaves_release());
    let wanted = upgrade.by_identity(&upgrade.wanted);
    let after = upgrade.by_identity(&upgrade.after);
    let others = upgrade.before.iter().filter(|old| {
        let identity = old.identity(&upgrade.namespace);
        let leaves = after.get(&identity).is_none_or(|new| new.is_hook());
        leaves && (old.kept || wanted.contains_key(&identity))
    });
    crds.map(|crd| crd.name.clone())
        .chain(others.map(Resource::label))
        .collect()
}

/// Whether going `back` can do without the old form of a CRD, which would drop what users have written since.
pub fn can_leave(crd: &Transition, back: &Upgrade) -> bool {
    let Some((live, old)) = crd.both() else {
        return false;
    };
    let mut objects = back.after.iter().filter(|object| object.is_of(old));
    let fits = |object| serves(live, object) && first_harm(live, old, object, back.kube).is_none();
    let storage = old.storage_version();
    !crd.in_manifest
        && crd.impact >= Impact::Risky
        && objects.all(fits)
        && storage.is_none_or(|storage| live.served_version(&storage.name).is_some())
}

/// What `helm rollback` needs beside the remedies for its hazards. `back` goes from the cluster to the old revision.
pub fn steps(back: &Upgrade) -> Vec<Step> {
    let mut steps = Vec::new();
    for crd in back.given() {
        // Helm sends only what differs between two manifests, and a CRD may have changed outside of them.
        if crd.both().is_some() && crd.differs() {
            steps.extend(crd_steps::apply(crd));
        }
        if crd.live.is_some() && crd.in_manifest && !crd.was_in_release() {
            let crd = ResourceRef::of_crd(&crd.name);
            steps.push(Step::Resource(crd, ResourceStep::TakeBack));
        }
    }
    let listed = back.by_identity(&back.before);
    for old in &back.after {
        let mut add = |step| steps.push(Step::Resource(ResourceRef::of(old), step));
        match listed.get(&old.identity(&back.namespace)) {
            None if !old.is_hook() => {
                add(ResourceStep::TakeBack);
                add(ResourceStep::Adopt);
                if immutable::can_be_rewritten(old) {
                    add(ResourceStep::Overwrite);
                }
            }
            Some(new) if old.stays() => {
                add(ResourceStep::Keep);
                if immutable::can_be_rewritten(old) && immutable::difference(new, old).is_none() {
                    add(ResourceStep::RestoreHook);
                }
            }
            _ => {}
        }
    }
    steps
}
