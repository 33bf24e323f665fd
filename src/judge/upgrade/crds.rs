//! What a plain upgrade does to one CRD, from how the two charts deliver it.

use super::plan::Refusal;
use super::plan::{dropped_versions, immutable_difference};
use super::{Forecast, Transition};
use crate::input::chart::Shipped;
use crate::input::cluster::{LiveCrd, Owner};
use crate::report::Outcome::{Deletes, Fails, Ok, Orphaned, Stale};
use crate::report::{Delivery, Finding, Impact};
use crate::rules::Rule;
use crate::words;

/// Client-side apply copies the object into an annotation, and all annotations share this many bytes.
const ANNOTATION_BYTES: usize = 262_144;

pub fn foresee(transition: &Transition, forecast: &mut Forecast) {
    let name = &transition.name;
    if let Some(live) = &transition.live {
        match (live.in_release, transition.in_manifest) {
            (true, false) => leaves_release(transition, live, forecast),
            (false, true) => enters_release(transition, live, forecast),
            (true, true)
                if transition.old.as_ref().is_some_and(|old| old.kept)
                    && transition.wanted.as_ref().is_some_and(|new| !new.kept) =>
            {
                let message = format!(
                    "{name} loses helm.sh/resource-policy: keep, so an uninstall will delete its objects"
                );
                forecast.warn_of(
                    transition,
                    Finding::new(Rule::CrdKeepRemoved, message),
                    [Ok; 2],
                );
            }
            _ => {}
        }
        if transition.wanted.is_none() && (live.kept || !live.in_release) {
            let message = format!(
                "{name} is no longer installed by the chart, and stays in the cluster with its objects"
            );
            forecast.warn_of(
                transition,
                Finding::new(Rule::CrdOrphaned, message),
                [Orphaned; 2],
            );
        }
    }
    let Some(wanted) = &transition.wanted else {
        return;
    };
    if !transition.in_manifest && !transition.is_applied_by_job() {
        outside_release(transition, wanted, forecast);
    }
    refused_updates(transition, forecast);
    if !transition.losses.is_empty() {
        forecast
            .plan
            .steps(name)
            .losses
            .clone_from(&transition.losses);
    }
    if wanted.json_bytes > ANNOTATION_BYTES
        && forecast
            .plan
            .crds
            .get(name)
            .is_some_and(|steps| steps.apply)
    {
        let message = format!("{name} is too large for `kubectl apply` without --server-side");
        forecast.warn_of(
            transition,
            Finding::new(Rule::CrdTooLarge, message),
            [Ok; 2],
        );
    }
}

fn leaves_release(transition: &Transition, live: &LiveCrd, forecast: &mut Forecast) {
    let name = &transition.name;
    let guarded = transition
        .wanted
        .as_ref()
        .filter(|wanted| wanted.delivery == Delivery::Template);
    forecast
        .plan
        .hidden_groups
        .extend(guarded.map(|wanted| wanted.crd.group.clone()));
    let keep =
        format!("users must first run `kubectl annotate crd {name} helm.sh/resource-policy=keep`");
    if live.kept {
        let is_assumed = live.stored_versions.is_none();
        forecast.plan.steps(name).confirm_keep = is_assumed;
        if is_assumed && transition.old.as_ref().is_some_and(|old| !old.always_kept) {
            let message = format!(
                "values decide whether {name} has `keep`; where it lacks that, {keep}, or helm upgrade deletes it with all its objects"
            );
            let help = "tell users in the upgrade note; `crdlint notes` does, and the script of `crdlint plan` sets it";
            forecast.warn_of(
                transition,
                Finding::new(Rule::CrdKeepConditional, message).help(help),
                [Ok; 2],
            );
        }
        return;
    }
    forecast.plan.steps(name).keep = true;
    let ship_keep = format!(
        "release it with helm.sh/resource-policy: keep before this change; otherwise {keep}"
    );
    let (rule, cause, help) = match (&transition.wanted, &transition.offered) {
        (None, None) => (Rule::CrdDeleted, "the chart no longer has it".into(), ship_keep),
        (None, Some(offered)) => {
            let gates = if offered.gates.is_empty() { "other values".into() } else { offered.gates.join(", ") };
            (
                Rule::CrdDeleted,
                format!("it now renders only with {gates}"),
                format!(
                    "keep it switched on; otherwise users must set {gates}, or {}",
                    keep.replacen("users must ", "", 1)
                ),
            )
        }
        (Some(wanted), _) => match wanted.delivery {
            Delivery::Template => (
                Rule::GuardDeletesResource,
                "its template renders it on install and not on upgrade".into(),
                "remove the guard (.Release.IsInstall, lookup or .Capabilities), and add helm.sh/resource-policy: keep"
                    .into(),
            ),
            Delivery::Hook => (Rule::GuardDeletesResource, "it becomes a hook".into(), ship_keep),
            Delivery::CrdsDir => (Rule::CrdDeleted, "it moves from templates/ to crds/".into(), ship_keep),
            Delivery::Other => (Rule::CrdDeleted, "it moves from templates/ to a Job".into(), ship_keep),
        },
    };
    let message = format!("helm upgrade deletes {name} and all its objects: {cause}");
    forecast.warn_of(
        transition,
        Finding::new(rule, message).help(help),
        [Deletes; 2],
    );
}

fn enters_release(transition: &Transition, live: &LiveCrd, forecast: &mut Forecast) {
    let name = &transition.name;
    let message = match &live.owner {
        Owner::ThisRelease => return,
        Owner::Nobody => {
            if let Some(wanted) = &transition.wanted {
                forecast.plan.apply(Some(&live.crd), &wanted.crd);
            }
            // With `keep`, a rollback does not delete what it sees as new.
            let steps = forecast.plan.steps(name);
            (steps.adopt, steps.keep) = (true, true);
            format!(
                "helm upgrade fails: {name} moves into templates/, and the CRD in the cluster does not belong to the release"
            )
        }
        Owner::Other(release) => {
            let steps =
                vec!["Switch this CRD off in the values of one of the two releases, after giving it `keep`.".into()];
            forecast.plan.refusals.push(Refusal {
                reason: format!("{name} belongs to the release {release}"),
                steps,
            });
            format!("helm upgrade fails: {name} belongs to the release {release}")
        }
    };
    forecast.warn_of(
        transition,
        Finding::new(Rule::CrdNotOwned, message),
        [Fails; 2],
    );
}

/// A CRD that the upgrade's manifest does not list: in `crds/`, a hook, or behind a guard.
fn outside_release(transition: &Transition, wanted: &Shipped, forecast: &mut Forecast) {
    let name = &transition.name;
    let live = transition.live.as_ref().map(|live| &*live.crd);
    if wanted.is_hook_of("upgrade") {
        // Helm 3 creates a hook and never deletes a CRD first. Helm 4 applies it.
        let message = match live {
            Some(_) => format!("Helm 3 fails on the hook {name}, which already exists"),
            None => format!("{name} is an upgrade hook, on which Helm 3 will fail once it exists"),
        };
        forecast.warn_of(
            transition,
            Finding::new(Rule::CrdUpgradeHook, message),
            [if live.is_some() { Fails } else { Ok }, Ok],
        );
        forecast.plan.skip_hooks = true;
        forecast.plan.apply(live, &wanted.crd);
    } else if transition.differs() {
        let why = match wanted.delivery {
            Delivery::CrdsDir => "it is in crds/",
            Delivery::Hook => "its hook does not run on upgrade",
            _ => "its template renders it only on install",
        };
        let finding = match live {
            Some(_) => Finding::new(
                Rule::CrdNotUpgraded,
                format!("helm upgrade leaves {name} as it was: {why}"),
            ),
            None => Finding::new(
                Rule::CrdNotInstalled,
                format!("helm upgrade does not create {name}: {why}"),
            ),
        };
        forecast.warn_of(transition, finding, [Stale; 2]);
        forecast.plan.apply(live, &wanted.crd);
    }
}

/// Updates that the server refuses, whoever makes them.
fn refused_updates(transition: &Transition, forecast: &mut Forecast) {
    let (Some((live, wanted)), name) = (transition.both(), &transition.name) else {
        return;
    };
    let by_helm = transition.in_manifest
        || transition.is_applied_by_job()
        || transition
            .wanted
            .as_ref()
            .is_some_and(|new| new.is_hook_of("upgrade"));
    let outcomes = [if by_helm { Fails } else { Stale }; 2];
    if let Some(field) = immutable_difference(live, wanted) {
        let message = format!("the API server refuses the new {name}: its {field} cannot change");
        forecast.warn_of(
            transition,
            Finding::new(Rule::CrdImmutableField, message),
            outcomes,
        );
        return forecast.plan.refuse_immutable(name, field);
    }
    let known = transition
        .live
        .as_ref()
        .and_then(|live| live.stored_versions.as_ref());
    let assumed = live.storage_version().map(|version| version.name.clone());
    let stored = known
        .cloned()
        .unwrap_or_else(|| assumed.into_iter().collect());
    let blocking: Vec<_> = stored
        .iter()
        .filter(|version| wanted.version(version).is_none())
        .collect();
    let dropped = dropped_versions(live, wanted);
    if !blocking.is_empty() {
        let message = format!(
            "the API server refuses the new {name}: objects are stored as {}, which it drops",
            words::some_of(&blocking, 3)
        );
        forecast.warn_of(
            transition,
            Finding::new(Rule::StoredVersionDropped, message),
            outcomes,
        );
    } else if !dropped.is_empty() && known.is_none() {
        let message = format!(
            "a cluster that ever stored {name} as {} refuses the new CRD",
            words::some_of(&dropped, 3)
        );
        forecast.warn_of(
            transition,
            Finding::new(Rule::StoredVersionDropped, message),
            [Ok; 2],
        );
    } else {
        return;
    }
    forecast.plan.migrate(live, wanted, !transition.in_manifest);
}

/// One finding for the templated CRDs that the next careless release would delete.
pub fn without_keep(transitions: &[Transition], forecast: &mut Forecast) {
    let exposed = |transition: &&Transition| {
        transition.actual
            && transition.in_manifest
            && !transition.old.as_ref().is_some_and(|old| old.kept)
    };
    let touched = transitions
        .iter()
        .any(|transition| transition.differs() || transition.impact > Impact::None);
    let bare: Vec<&Shipped> = transitions
        .iter()
        .filter(exposed)
        .filter_map(|t| t.wanted.as_ref())
        .filter(|wanted| !wanted.kept)
        .collect();
    if let Some(first) = bare.first() {
        let names = words::some_of(bare.iter().map(|shipped| &shipped.crd.name), 2);
        let message = format!(
            "without helm.sh/resource-policy: keep, an uninstall deletes every object of {names}"
        );
        let mut finding =
            Finding::new(Rule::CrdKeepMissing, message).at(&first.file, first.crd.lines.start);
        // A release that leaves the CRDs alone is not the place for a warning about them.
        finding.level = if touched {
            finding.level
        } else {
            crate::report::Level::Note
        };
        forecast.warn(finding, [Ok; 2]);
    }
}
