//! The steps that get a deployer past a hazard.

use serde_json::json;

use super::hazard::{CrdHazard, Hazard, Recreation, ReleaseHazard, ResourceHazard, ResourceRef};
use super::outcome::Deployer;
use super::step::{CrdStep, Refusal, ResourceStep, Step};
use super::transition::Transition;
use crate::judge::install;
use crate::model::chart::{Form, Operation, Shipped};
use crate::model::values::merge;
use crate::report::Delivery;
use crate::schema::crd::Crd;
use crate::yaml::Json;

pub fn remedy(hazard: &Hazard, deployer: Deployer) -> Vec<Step> {
    match hazard {
        Hazard::Crd(crd, hazard) => for_crd(crd, hazard, deployer),
        Hazard::Resource(resource, hazard) => for_resource(resource, hazard, deployer),
        Hazard::Release(hazard) => match hazard {
            ReleaseHazard::PastSizeLimit { percent, .. } => {
                vec![Step::Refuse(Refusal::ReleaseTooLarge { percent: *percent })]
            }
            // A script renders the chart before it writes, and so stops at refused values by itself.
            ReleaseHazard::ValuesRefused(_)
            | ReleaseHazard::KeepMissing { .. }
            | ReleaseHazard::NearSizeLimit { .. }
            | ReleaseHazard::RollbackLeaves(_)
            | ReleaseHazard::RollbackDeletes(_)
            | ReleaseHazard::RollbackLacksVersion(_)
            | ReleaseHazard::RollbackMeetsKept(_) => Vec::new(),
        },
        Hazard::Server(_) => Vec::new(),
        Hazard::Install(fault) if fault.stops_script() => vec![Step::Refuse(
            Refusal::InvalidChart(install::describe(fault).message),
        )],
        Hazard::Install(_) => Vec::new(),
        Hazard::Invalid(invalid) => vec![Step::Refuse(Refusal::InvalidChart(
            invalid.finding().message,
        ))],
    }
}

fn for_crd(crd: &Transition, hazard: &CrdHazard, deployer: Deployer) -> Vec<Step> {
    let name = || crd.name.clone();
    let step = |step| vec![Step::Crd(name(), step)];
    let refuse = |refusal| vec![Step::Refuse(refusal)];
    // With `keep`, a rollback does not delete what it sees as new.
    let adopt = || [apply(crd), step(CrdStep::Adopt), step(CrdStep::Keep)].concat();
    match hazard {
        CrdHazard::Deleted => [step(CrdStep::Keep), hide_guarded_group(crd)].concat(),
        CrdHazard::LeavesWithKeep => step(CrdStep::ConfirmKeep),
        CrdHazard::NotOwned => adopt(),
        CrdHazard::OwnedBy(release) => refuse(Refusal::CannotAdopt {
            crd: name(),
            release: release.clone(),
        }),
        CrdHazard::Hook if deployer == Deployer::Helm3 => {
            let is_of_upgrade = crd
                .wanted
                .as_ref()
                .is_some_and(|wanted| wanted.is_hook_of(Operation::Upgrade));
            let operation = if is_of_upgrade {
                Operation::Upgrade
            } else {
                Operation::Install
            };
            [apply(crd), vec![Step::SkipHooks(operation)]].concat()
        }
        CrdHazard::ObjectNotServed(_) if crd.in_manifest && crd.live.is_none() => adopt(),
        CrdHazard::Hook
        | CrdHazard::NotApplied
        | CrdHazard::AlreadyThere
        | CrdHazard::FieldConflict(_)
        | CrdHazard::MergeRefused(_)
        | CrdHazard::ObjectNotServed(_)
        | CrdHazard::ObjectRejected(..)
        | CrdHazard::ObjectPruned(..) => apply(crd),
        CrdHazard::ImmutableField(field) => {
            refuse(Refusal::ImmutableCrdField { crd: name(), field })
        }
        CrdHazard::StoredVersionDropped(_) | CrdHazard::FormerVersionDropped(_) => match crd.both()
        {
            Some((live, wanted)) => [apply(crd), migrate(live, wanted, !crd.in_manifest)].concat(),
            None => Vec::new(),
        },
        CrdHazard::VersionInUseDropped => {
            [apply(crd), bridge(&crd.name, !crd.in_manifest)].concat()
        }
        CrdHazard::Narrows => {
            let mut steps = step(CrdStep::SaveObjects(crd.narrowings.clone()));
            let erased: Vec<String> = crd
                .narrowings
                .iter()
                .filter_map(|it| it.erases.clone())
                .collect();
            if crd.is_applied_by_job() && !erased.is_empty() {
                steps.extend(step(CrdStep::FindErased(erased)));
            }
            steps
        }
        CrdHazard::Ahead {
            places,
            is_overwritten: true,
        } => refuse(Refusal::CrdAhead {
            crd: name(),
            places: places.clone(),
        }),
        CrdHazard::OwnedElsewhere {
            release,
            is_overwritten: true,
        } => refuse(Refusal::OwnedElsewhere {
            crd: name(),
            release: release.clone(),
        }),
        // A script asks the server too, and goes on if it can leave out what the server objects to.
        CrdHazard::ServerRefuses(_)
        | CrdHazard::Orphaned
        | CrdHazard::HandedOver(_)
        | CrdHazard::KeepRemoved
        | CrdHazard::TooLarge
        | CrdHazard::Missing { .. }
        | CrdHazard::Behind { .. }
        | CrdHazard::Ahead { .. }
        | CrdHazard::OwnedElsewhere { .. } => Vec::new(),
    }
}

fn for_resource(resource: &ResourceRef, hazard: &ResourceHazard, deployer: Deployer) -> Vec<Step> {
    let step = |step| Step::Resources(resource.selection.clone(), step);
    match hazard {
        ResourceHazard::Deleted { installed, .. } => match deployer {
            Deployer::Helm3 | Deployer::Helm4 => {
                vec![Step::Resources(installed.clone(), ResourceStep::Keep)]
            }
            Deployer::Flux | Deployer::ArgoCd => vec![step(ResourceStep::KeepRendered)],
        },
        ResourceHazard::DeletedAfterHook => vec![step(ResourceStep::RemakeHook)],
        ResourceHazard::HookCollides => {
            vec![Step::Refuse(Refusal::HookCollides(resource.label.clone()))]
        }
        ResourceHazard::HookLosesData => {
            vec![Step::Refuse(Refusal::HookLosesData(resource.label.clone()))]
        }
        ResourceHazard::NotOwned {
            can_be_rewritten,
            recreation,
        } => {
            let mut steps = vec![step(ResourceStep::Adopt {
                rewrite: *can_be_rewritten,
            })];
            steps.extend(recreation.map(|recreation| recreate(resource, recreation)));
            steps
        }
        ResourceHazard::ImmutableField { recreation, .. } => vec![recreate(resource, *recreation)],
        ResourceHazard::SecretRegenerated(_) => Vec::new(),
    }
}

pub fn recreate(resource: &ResourceRef, recreation: Recreation) -> Step {
    match recreation {
        Recreation::Safe(pods) => {
            Step::Resources(resource.selection.clone(), ResourceStep::Recreate(pods))
        }
        Recreation::LosesData => Step::Refuse(Refusal::RecreationLosesData(resource.label.clone())),
        Recreation::DeletesVolumes => {
            Step::Refuse(Refusal::RecreationDeletesVolumes(resource.label.clone()))
        }
    }
}

/// The steps that bring the new chart's CRD into the cluster by hand.
fn apply(crd: &Transition) -> Vec<Step> {
    let Some(wanted) = &crd.wanted else {
        return Vec::new();
    };
    let mut steps = replace(crd.live.as_ref().map(|live| &*live.crd), wanted);
    if crd.leaves_release() {
        // Applying as Helm strips the `keep` that Helm set.
        steps.push(Step::Crd(crd.name.clone(), CrdStep::Keep));
        steps.extend(hide_guarded_group(crd));
    }
    steps
}

/// A template that leaves the release is behind a guard, which may ask for the CRD's own API.
fn hide_guarded_group(crd: &Transition) -> Vec<Step> {
    match &crd.wanted {
        Some(wanted) if wanted.delivery == Delivery::Template => {
            vec![Step::HideApiGroup(wanted.crd.group.clone())]
        }
        _ => Vec::new(),
    }
}

/// The steps that take a cluster from `live` to `wanted`.
pub fn replace(live: Option<&Crd>, wanted: &Shipped) -> Vec<Step> {
    let plain_file = (wanted.form == Form::PlainFile).then(|| wanted.file.clone());
    let mut steps = vec![CrdStep::Apply {
        plain_file,
        enabled: wanted.enabled,
    }];
    match live {
        None => steps.push(CrdStep::Await),
        Some(live) => {
            steps.extend(
                leftovers(live, &wanted.crd).map(|patch| CrdStep::Unset(patch.to_string())),
            );
            if live.webhook.is_some() && wanted.crd.webhook.is_none() {
                steps.push(CrdStep::DropWebhook);
            }
            if live.preserve_unknown_fields && !wanted.crd.preserve_unknown_fields {
                steps.push(CrdStep::StartPruning);
            }
        }
    }
    steps
        .into_iter()
        .map(|step| Step::Crd(wanted.crd.name.clone(), step))
        .collect()
}

/// The steps for versions that `wanted` drops, and that objects are stored in.
pub fn migrate(live: &Crd, wanted: &Crd, finish_by_hand: bool) -> Vec<Step> {
    // With a webhook on either side, objects have to move while the live CRD still converts them as it always has.
    let has_webhook = live.webhook.is_some() || wanted.webhook.is_some();
    let has_target = wanted
        .versions
        .iter()
        .filter(|version| version.served)
        .any(|version| {
            if has_webhook {
                live.version(&version.name)
                    .is_some_and(|version| version.served)
            } else {
                version.storage
            }
        });
    let mut steps = bridge(&wanted.name, finish_by_hand);
    if !has_target {
        steps.push(Step::Refuse(Refusal::NoVersionToMigrateTo {
            crd: wanted.name.clone(),
        }));
    }
    steps
}

/// The steps that keep versions which go until the deployer has run.
pub fn bridge(crd: &str, finish_by_hand: bool) -> Vec<Step> {
    let mut steps = vec![Step::Crd(crd.into(), CrdStep::Migrate)];
    if finish_by_hand {
        steps.push(Step::Crd(crd.into(), CrdStep::FinishMigration));
    }
    steps
}

/// The marks of ownership and `keep`, which do no harm where they stay.
fn is_protection(key: &str) -> bool {
    key.starts_with("meta.helm.sh/")
        || matches!(
            key,
            "helm.sh/resource-policy" | "app.kubernetes.io/managed-by"
        )
}

/// Server-side apply replaces `spec.versions` whole, and elsewhere leaves what another writer set.
fn leftovers(live: &Crd, wanted: &Crd) -> Option<Json> {
    let mut patch = Json::Null;
    for (part, before, after) in [
        ("labels", &live.labels, &wanted.labels),
        ("annotations", &live.annotations, &wanted.annotations),
    ] {
        for key in before
            .keys()
            .filter(|key| !after.contains_key(*key) && !is_protection(key))
        {
            merge(&mut patch, json!({"metadata": {part: {key: null}}}));
        }
    }
    let before = &live.names;
    let after = &wanted.names;
    for (key, before, after) in [
        ("shortNames", &before.short_names, &after.short_names),
        ("categories", &before.categories, &after.categories),
    ] {
        if after.is_empty() && !before.is_empty() {
            merge(&mut patch, json!({"spec": {"names": {key: null}}}));
        }
    }
    for (key, before, after) in [
        ("singular", &before.singular, &after.singular),
        ("listKind", &before.list_kind, &after.list_kind),
    ] {
        if before != after {
            merge(&mut patch, json!({"spec": {"names": {key: after}}}));
        }
    }
    (!patch.is_null()).then_some(patch)
}
