//! A hazard in words, with help for the chart's maintainer.

use super::hazard::{
    CrdHazard, Hazard, Pods, Recreation, ReleaseHazard, ResourceHazard, ResourceRef,
};
use super::transition::Transition;
use crate::judge::install;
use crate::model::chart::{CrdJob, Keep, Operation, Setting};
use crate::model::inventory::{CrdHome, Elsewhere};
use crate::report::{Delivery, Finding, Level};
use crate::rules::Rule;
use crate::words::some_of;

/// The finding for a hazard. One that only a script has to know of has none.
pub fn describe(hazard: &Hazard) -> Option<Finding> {
    match hazard {
        Hazard::Crd(crd, hazard) => Some(located(of_crd(crd, hazard)?, crd)),
        Hazard::Resource(resource, hazard) => Some(
            of_resource(resource, hazard)
                .at(&resource.file, None)
                .about(&resource.label),
        ),
        Hazard::Release(hazard) => Some(of_release(hazard)),
        Hazard::Server(hazard) => Some(hazard.finding()),
        Hazard::Install(fault) => Some(install::describe(fault)),
        Hazard::Invalid(invalid) => Some(invalid.finding()),
    }
}

/// Adds the CRD's place, and the values that it takes.
pub(super) fn located(finding: Finding, crd: &Transition) -> Finding {
    let shipped = crd.offered.as_ref().or(crd.old.as_ref());
    let gates = crd
        .old
        .as_ref()
        .or(shipped)
        .map(|shipped| shipped.gates.as_slice())
        .unwrap_or_default();
    let message = match gates {
        _ if crd.under_given_values => finding.message,
        [] => format!("{} (where it is switched on)", finding.message),
        gates => format!("{} (with {})", finding.message, Setting::list(gates)),
    };
    let message = match &crd.elsewhere {
        Some(Elsewhere::Renamed(successor)) => format!(
            "{message}; {successor} looks like its new name, and objects do not move to a new API group by themselves"
        ),
        _ => message,
    };
    let finding = Finding { message, ..finding }.about(&crd.name);
    match shipped {
        Some(shipped) if finding.file.is_none() => {
            finding.near(&shipped.file, shipped.crd.lines.start)
        }
        _ => finding,
    }
}

fn of_crd(crd: &Transition, hazard: &CrdHazard) -> Option<Finding> {
    let name = &crd.name;
    let (rule, message) = match hazard {
        CrdHazard::Narrows | CrdHazard::VersionInUseDropped => return None,
        CrdHazard::Deleted => return Some(deleted(crd)),
        CrdHazard::LeavesWithKeep => return keep_is_conditional(crd),
        CrdHazard::HandedOver(home) => return Some(handed_over(name, home)),
        CrdHazard::NotApplied => return Some(not_applied(crd)),
        CrdHazard::ObjectNotServed(object) => {
            let ResourceRef {
                label,
                api_version,
                file,
                ..
            } = object;
            let message = format!(
                "helm upgrade fails on {label}: the cluster does not serve {api_version} for {name} yet"
            );
            return Some(Finding::new(Rule::ResourceNeedsNewCrd, message).at(file, None));
        }
        CrdHazard::ObjectRejected(ResourceRef { label, file, .. }, path) => {
            let message =
                format!("helm upgrade fails on {label}: the cluster's {name} rejects its {path}");
            return Some(Finding::new(Rule::ResourceUsesNewField, message).at(file, None));
        }
        CrdHazard::ObjectPruned(ResourceRef { label, file, .. }, path) => {
            let message = format!(
                "{label} sets {path}, which the cluster's {name} lacks: Helm 3 loses the value, and Helm 4 fails"
            );
            return Some(Finding::new(Rule::ResourceUsesNewField, message).at(file, None));
        }
        CrdHazard::Orphaned => return Some(orphaned(crd)),
        CrdHazard::KeepRemoved => (
            Rule::CrdKeepRemoved,
            format!(
                "{name} loses helm.sh/resource-policy: keep, so an uninstall will delete its objects"
            ),
        ),
        CrdHazard::NotOwned => (
            Rule::CrdNotOwned,
            format!(
                "helm upgrade fails: {name} moves into templates/, and the CRD in the cluster does not belong to the release"
            ),
        ),
        CrdHazard::OwnedBy(release) => (
            Rule::CrdNotOwned,
            format!("helm upgrade fails: {name} belongs to the release {release}"),
        ),
        CrdHazard::Hook if crd.live.is_some() => (
            Rule::CrdUpgradeHook,
            format!("Helm 3 fails on the hook {name}, which already exists"),
        ),
        CrdHazard::Hook => (
            Rule::CrdUpgradeHook,
            format!("{name} is an upgrade hook, on which Helm 3 will fail once it exists"),
        ),
        CrdHazard::AlreadyThere => (
            Rule::CrdNotUpgraded,
            format!(
                "the cluster has another {name} already: an install with Helm 3 leaves it, and with Helm 4 overwrites it"
            ),
        ),
        CrdHazard::ImmutableField(field) => (
            Rule::CrdImmutableField,
            format!("the API server refuses the new {name}: its {field} cannot change"),
        ),
        CrdHazard::StoredVersionDropped(versions) => (
            Rule::StoredVersionDropped,
            format!(
                "the API server refuses the new {name}: objects are stored as {}, which it drops",
                some_of(versions, 3)
            ),
        ),
        CrdHazard::FormerVersionDropped(versions) => (
            Rule::StoredVersionDropped,
            format!(
                "a cluster that ever stored {name} as {} refuses the new CRD",
                some_of(versions, 3)
            ),
        ),
        CrdHazard::TooLarge => (
            Rule::CrdTooLarge,
            format!("{name} is too large for `kubectl apply` without --server-side"),
        ),
        CrdHazard::Missing { installed } => (
            Rule::CrdBehind,
            format!("{name} is in the installed chart ({installed}), but not in the cluster"),
        ),
        CrdHazard::Behind { installed, places } => (
            Rule::CrdBehind,
            format!(
                "{name} in the cluster is behind the installed chart ({installed}) at {}",
                some_of(places, 3)
            ),
        ),
        CrdHazard::Ahead { places, .. } => (
            Rule::CrdAhead,
            format!(
                "{name} in the cluster is ahead of the chart, which would take away {}",
                some_of(places, 3)
            ),
        ),
        CrdHazard::OwnedElsewhere { release, .. } => (
            Rule::CrdOwnedElsewhere,
            format!("{name} belongs to the release {release}"),
        ),
        CrdHazard::FieldConflict(said) => (
            Rule::CrdFieldConflict,
            format!(
                "Helm 4 fails on {name}, since another field manager owns a part of it: {said}"
            ),
        ),
        CrdHazard::MergeRefused(said) => (
            Rule::CrdRefused,
            format!("the API server refuses what Helm 4 makes of {name}: {said}"),
        ),
        CrdHazard::ServerRefuses(said) => (
            Rule::CrdRefused,
            format!("the API server refuses the new {name}: {said}"),
        ),
    };
    Some(Finding::new(rule, message))
}

fn orphaned(crd: &Transition) -> Finding {
    let name = &crd.name;
    let Some(Elsewhere::StillUsed(file)) = &crd.elsewhere else {
        let message = format!(
            "{name} is no longer installed by the chart, and stays in the cluster with its objects"
        );
        return Finding::new(Rule::CrdOrphaned, message);
    };
    let message = format!(
        "{name} is no longer installed by the chart, but {file} makes an object of it, on which a fresh install fails"
    );
    Finding::new(Rule::CrdOrphaned, message)
        .with_level(Level::Warning)
        .help("tell users to keep the CRD, and where to get it for a new cluster")
}

fn handed_over(name: &str, home: &CrdHome) -> Finding {
    let chart = &home.chart;
    let message = if home.is_template {
        format!(
            "{name} moves to the chart {chart}, which Helm does not install until the CRD belongs to its release"
        )
    } else {
        format!("{name} moves to the crds/ of the chart {chart}")
    };
    Finding::new(Rule::CrdHandedOver, message)
        .help("give users the steps of the hand-over; `crdlint notes` prints them")
}

fn annotate(crd: &Transition) -> String {
    format!(
        "first run `kubectl annotate crd {} helm.sh/resource-policy=keep`",
        crd.name
    )
}

fn deleted(crd: &Transition) -> Finding {
    let annotate = annotate(crd);
    let ship_keep = format!(
        "release it with helm.sh/resource-policy: keep before this change, and tell users not to skip that release; otherwise they must {annotate}"
    );
    let finding = |rule, cause: &str| {
        Finding::new(
            rule,
            format!(
                "helm upgrade deletes {} and all its objects: {cause}",
                crd.name
            ),
        )
    };
    match (crd.delivery(), &crd.offered) {
        (None, None) => finding(Rule::CrdDeleted, "the chart no longer has it").help(ship_keep),
        (None, Some(offered)) => {
            let gates = if offered.gates.is_empty() { "other values".into() } else { Setting::list(&offered.gates) };
            finding(Rule::CrdDeleted, &format!("it now renders only with {gates}"))
                .help(format!("keep it switched on; otherwise users must set {gates}, or {annotate}"))
        }
        (Some(Delivery::Template), _) => finding(Rule::GuardDeletesResource, "its template renders it on install and not on upgrade")
            .help("remove the guard (.Release.IsInstall, lookup or .Capabilities), and add helm.sh/resource-policy: keep"),
        (Some(Delivery::Hook), _) => finding(Rule::GuardDeletesResource, "it becomes a hook").help(ship_keep),
        (Some(Delivery::CrdsDir), _) => finding(Rule::CrdDeleted, "it moves from templates/ to crds/").help(ship_keep),
        (Some(Delivery::Other), _) => finding(Rule::CrdDeleted, "it moves from templates/ to a Job").help(ship_keep),
    }
}

fn keep_is_conditional(crd: &Transition) -> Option<Finding> {
    if crd.old.as_ref()?.keep != Keep::Conditional {
        return None;
    }
    let message = format!(
        "values decide whether {} has `keep`; where it lacks that, users must {}, or helm upgrade deletes it with all its objects",
        crd.name,
        annotate(crd)
    );
    let help = "tell users in the upgrade note; `crdlint notes` does, and the script of `crdlint plan` sets it";
    Some(Finding::new(Rule::CrdKeepConditional, message).help(help))
}

fn not_applied(crd: &Transition) -> Finding {
    let name = &crd.name;
    let why = match &crd.wanted {
        Some(wanted) if wanted.delivery == Delivery::CrdsDir => "it is in crds/",
        Some(wanted)
            if wanted.delivery == Delivery::Hook && !wanted.is_hook_of(Operation::Upgrade) =>
        {
            "its hook does not run on upgrade"
        }
        Some(wanted) if wanted.delivery == Delivery::Other => "its Job does not run on upgrade",
        _ => "its template renders it only on install",
    };
    let finding = match crd.live {
        _ if crd.is_guarded => {
            let message = format!(
                "helm upgrade stops until {name} is applied: a template of the chart checks it"
            );
            return Finding::new(Rule::CrdNotUpgraded, message)
                .help("users must apply the CRD first; `crdlint notes` writes the command");
        }
        Some(_) => Finding::new(
            Rule::CrdNotUpgraded,
            format!("helm upgrade leaves {name} as it was: {why}"),
        ),
        None => Finding::new(
            Rule::CrdNotInstalled,
            format!("helm upgrade does not create {name}: {why}"),
        ),
    };
    match crd.wanted.as_ref().map(|wanted| &wanted.job) {
        Some(CrdJob::Behind(settings)) => finding.help(format!(
            "the easy way for users is {}, with which a Job of the chart applies it",
            Setting::list(settings)
        )),
        Some(CrdJob::Unread(job)) => finding.help(format!(
            "{job} has the right to change it; if it does so in every upgrade, set `crd-delivery: job`"
        )),
        _ => finding,
    }
}

fn of_resource(resource: &ResourceRef, hazard: &ResourceHazard) -> Finding {
    let label = &resource.label;
    let deleted = |message: String| Finding::new(Rule::GuardDeletesResource, message);
    match hazard {
        ResourceHazard::Deleted {
            becomes_hook: false,
            ..
        } => deleted(format!(
            "helm upgrade deletes {label}: its template renders it on install and not on upgrade"
        )),
        ResourceHazard::Deleted {
            becomes_hook: true, ..
        }
        | ResourceHazard::DeletedAfterHook => {
            deleted(format!("helm upgrade deletes {label}: it becomes a hook"))
        }
        ResourceHazard::HookCollides => deleted(format!(
            "{label} becomes an upgrade hook, and exists already"
        )),
        ResourceHazard::HookLosesData => deleted(format!(
            "{label} becomes an upgrade hook, which Helm deletes and makes anew"
        )),
        ResourceHazard::NotOwned { .. } => Finding::new(
            Rule::ResourceNotOwned,
            format!("helm upgrade fails: {label} was a hook, so it does not belong to the release"),
        ),
        ResourceHazard::ImmutableField { field, recreation } => {
            let flag = if *recreation == Recreation::Safe(Pods::Stay) {
                " --cascade=orphan"
            } else {
                ""
            };
            let holds_data = matches!(resource.kind.as_str(), "Secret" | "ConfigMap");
            let save = if holds_data { "save it and " } else { "" };
            let help = format!(
                "for this one upgrade, users must first {save}run `kubectl delete {label}{flag}`; --force does not get past it"
            );
            Finding::new(
                Rule::ImmutableFieldChanged,
                format!("helm upgrade fails on {label}: {field} cannot change"),
            )
            .help(help)
        }
        ResourceHazard::SecretRegenerated(keys) => Finding::new(
            Rule::SecretRegenerated,
            format!(
                "every upgrade gives {label} a new random {}",
                some_of(keys, 3)
            ),
        ),
    }
}

fn of_release(hazard: &ReleaseHazard) -> Finding {
    let size = |percent: &usize| {
        format!("the release takes about {percent}% of the 1 MiB that Helm can store")
    };
    match hazard {
        ReleaseHazard::KeepMissing { crds, is_habit } => {
            let names = some_of(crds.iter().map(|crd| &crd.name), 2);
            let message = format!(
                "without helm.sh/resource-policy: keep, an uninstall deletes every object of {names}"
            );
            let finding = Finding::new(Rule::CrdKeepMissing, message);
            let finding = if *is_habit {
                finding.with_level(Level::Note)
            } else {
                finding
            };
            match crds.iter().find_map(|crd| crd.wanted.as_ref()) {
                Some(first) => finding.near(&first.file, first.crd.lines.start),
                None => finding,
            }
        }
        ReleaseHazard::NearSizeLimit { percent, file } => {
            Finding::new(Rule::ReleaseTooLarge, size(percent)).at(file, None)
        }
        ReleaseHazard::PastSizeLimit { percent, file } => Finding::new(
            Rule::ReleaseTooLarge,
            format!("helm upgrade fails: {}", size(percent)),
        )
        .at(file, None),
        ReleaseHazard::ValuesRefused(fault) => {
            let message = format!(
                "Helm refuses the values: at {}, {}",
                fault.path, fault.cause
            );
            Finding::new(Rule::ValuesRefused, message).at(&fault.file, None)
        }
        ReleaseHazard::RollbackLeaves(crds) => Finding::new(
            Rule::RollbackLeavesCrd,
            format!("helm rollback does not restore {}", some_of(crds, 2)),
        ),
        ReleaseHazard::RollbackDeletes(crds) => Finding::new(
            Rule::RollbackDeletesCrd,
            format!(
                "helm rollback deletes {}, with all their objects",
                some_of(crds, 2)
            ),
        ),
        ReleaseHazard::RollbackLacksVersion(crds) => Finding::new(
            Rule::RollbackFails,
            format!(
                "helm rollback fails on {}: the old CRD lacks the new storage version",
                some_of(crds, 2)
            ),
        ),
        ReleaseHazard::RollbackMeetsKept(names) => Finding::new(
            Rule::RollbackFails,
            format!(
                "a rollback with Helm 3 fails on {}, which left the release but stayed in the cluster",
                some_of(names, 2)
            ),
        ),
    }
}
