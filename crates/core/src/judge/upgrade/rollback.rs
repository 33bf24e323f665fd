//! The way back: what `helm rollback` does after a safe upgrade, and the steps of a safe one.

use super::hazard::{ReleaseHazard, ResourceRef};
use super::object_hazards::first_harm;
use super::outcome::Deployer;
use super::plan::Plan;
use super::step::{CrdStep, Refusal, ResourceStep, Selection, Step};
use super::transition::{
    Narrowing, Transition, Upgrade, dropped_versions, immutable_difference, serves,
};
use super::{immutable, remedy, resource_hazards};
use crate::model::chart::{Operation, Resource, Shipped};
use crate::report::{Delivery, Impact};
use crate::schema::crd::Crd;
use crate::schema::diff;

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

/// The steps that take one CRD back to the old chart.
pub fn for_crd(crd: &Transition, upgrade: &Upgrade, deployer: Deployer) -> Vec<Step> {
    let mut steps = Vec::new();
    if crd.in_manifest && !crd.was_in_release() {
        steps.push(Step::Crd(crd.name.clone(), CrdStep::Keep));
    }
    if crd.leaves_release() && Deployer::HELMS.contains(&deployer) {
        steps.push(Step::TakeBack);
    }
    if let Some(shipped) = &crd.old {
        if shipped.is_hook_of(Operation::Rollback) && deployer == Deployer::Helm3 {
            steps.push(Step::SkipHooks(Operation::Rollback));
        }
        if let Some(new) = &crd.wanted
            && crd.differs()
        {
            steps.extend(restore(crd, shipped, &new.crd, upgrade));
        }
    }
    steps
}

fn restore(crd: &Transition, shipped: &Shipped, new: &Crd, upgrade: &Upgrade) -> Vec<Step> {
    let old = &*shipped.crd;
    if let Some(field) = immutable_difference(new, old) {
        return vec![Step::Refuse(Refusal::ImmutableCrdField {
            crd: crd.name.clone(),
            field,
        })];
    }
    let is_template = shipped.delivery == Delivery::Template;
    // Helm has no record of what became of a CRD while it was outside the release.
    let by_hand = !is_template || !crd.in_manifest;
    let is_needed = old_release_needs(old, new, upgrade);
    let release_needs_new_version = upgrade
        .after
        .iter()
        .any(|object| object.is_of(new) && !serves(old, object));

    let mut steps = Vec::new();
    if !dropped_versions(new, old).is_empty() || release_needs_new_version {
        steps.extend(remedy::replace(Some(new), shipped));
        steps.extend(remedy::migrate(new, old, by_hand));
    } else if by_hand || is_needed || old.webhook.is_some() != new.webhook.is_some() {
        steps.extend(remedy::replace(Some(new), shipped));
    }
    if is_template {
        steps.push(Step::HideApiGroup(old.group.clone()));
    }
    let changes = diff::compare(Some(new), Some(old), &shipped.file, upgrade.kube);
    let narrowings = Narrowing::all_of(&changes);
    if !narrowings.is_empty() {
        steps.push(Step::Crd(
            crd.name.clone(),
            CrdStep::SaveObjects(narrowings),
        ));
    }
    if !is_template && !is_needed && changes.iter().any(|change| change.impact >= Impact::Risky) {
        steps.push(Step::Crd(crd.name.clone(), CrdStep::LeaveUnlessAsked));
    }
    steps
}

/// Whether the old release cannot run under the `new` CRD.
fn old_release_needs(old: &Crd, new: &Crd, upgrade: &Upgrade) -> bool {
    let mut objects = upgrade.before.iter().filter(|object| object.is_of(old));
    let is_served = |name: &str| new.version(name).is_some_and(|version| version.served);
    objects
        .any(|object| !serves(new, object) || first_harm(new, old, object, upgrade.kube).is_some())
        || old
            .storage_version()
            .is_some_and(|storage| !is_served(&storage.name))
}

/// The steps that take other resources back, each with the resource that it is for.
pub fn for_resources(upgrade: &Upgrade, deployer: Deployer) -> Vec<(Selection, Step)> {
    // A controller goes back by syncing the old chart, so there is no old revision to read.
    let has_revisions = Deployer::HELMS.contains(&deployer);
    let after = upgrade.by_identity(&upgrade.after);
    let mut steps = Vec::new();
    for old in &upgrade.before {
        if let Some(new) = after.get(&old.identity(&upgrade.namespace))
            && !new.is_hook()
            && let Some(difference) = immutable::difference(new, old)
        {
            let recreation = resource_hazards::recreation(new, &difference);
            steps.push((
                Selection::of(old),
                remedy::recreate(&ResourceRef::of(old), recreation),
            ));
        }
    }
    for (hook, new) in resource_hazards::former_hooks(upgrade) {
        let mut add = |selected, step| {
            steps.push((
                Selection::of(hook),
                Step::Resources(Selection::of(selected), step),
            ))
        };
        if !has_revisions {
            add(hook, ResourceStep::KeepRendered);
            continue;
        }
        add(new, ResourceStep::Keep);
        if immutable::can_be_rewritten(hook) && immutable::difference(new, hook).is_none() {
            add(hook, ResourceStep::RestoreHook);
        }
    }
    steps
}

/// The steps for the release as a whole.
pub fn for_release(upgrade: &Upgrade, deployer: Deployer) -> Option<Step> {
    (Deployer::HELMS.contains(&deployer) && !left_behind(upgrade).is_empty())
        .then_some(Step::TakeBack)
}
