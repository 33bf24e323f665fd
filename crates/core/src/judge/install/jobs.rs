//! Jobs that update CRDs, and the ConfigMaps that carry those.

use super::fault::{Fault, FaultKind};
use crate::model::chart::{
    Contents, CrdJob, CrdRights, Job, Operation, Resource, Shipped, members,
};
use crate::model::kubectl::{ApplyFacts, Refusal, Verb};
use crate::report::Delivery;
use crate::schema::apiserver::ANNOTATION_BYTES;
use crate::yaml::Json;

/// What the values of a ConfigMap may take in all.
pub const CONFIG_MAP_BYTES: usize = 1 << 20;

pub fn faults(chart: &Contents, previous: &Contents) -> Vec<Fault> {
    let runs_on_upgrade =
        |resource: &&Resource| !resource.is_hook() || resource.is_hook_of(Operation::Upgrade);
    let of_kind = |kind| {
        chart
            .resources
            .iter()
            .filter(runs_on_upgrade)
            .filter(move |resource| resource.kind == kind)
    };
    let jobs: Vec<Job> = of_kind("Job")
        .filter_map(|job| Job::read(job, &chart.resources))
        .filter(Job::updates_crds)
        .collect();
    let mut faults = Vec::new();
    for job in &jobs {
        for kind in [
            lacks(job, chart, previous).or_else(|| forbidden(job, chart, previous)),
            of_job(job, chart, previous),
        ] {
            faults.extend(kind.map(|kind| Fault::of_resource(kind, job.resource)));
        }
    }
    for map in of_kind("ConfigMap") {
        let is_mounted = jobs.iter().any(|job| {
            job.config_maps
                .iter()
                .any(|mounted| mounted.name == map.name)
        });
        faults.extend(of_size(map, is_mounted).map(|kind| Fault::of_resource(kind, map)));
    }
    faults
}

fn of_size(map: &Resource, is_mounted: bool) -> Option<FaultKind> {
    let decoded = |base64: &str| {
        base64
            .bytes()
            .filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace())
            .count()
            * 3
            / 4
    };
    let bytes = map.texts("data").map(|(_, text)| text.len()).sum::<usize>()
        + map
            .texts("binaryData")
            .map(|(_, text)| decoded(text))
            .sum::<usize>();
    if bytes > CONFIG_MAP_BYTES {
        return Some(FaultKind::ConfigMapTooLarge(bytes));
    }
    let options = map.body["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]
        .as_str()
        .unwrap_or_default();
    if !is_mounted || options.contains("ServerSideApply=true") || options.contains("Replace=true") {
        return None;
    }
    let json_bytes = map.body.to_string().len();
    (json_bytes > ANNOTATION_BYTES).then_some(FaultKind::ConfigMapTooLargeToApply(json_bytes))
}

/// The objects that are in the cluster when Helm starts a Job: those written before it, and then the last release's.
fn at_start(job: &Job, chart: &Contents, previous: &Contents) -> Vec<Resource> {
    // Without the last release's objects, that is taken to have had the same.
    let last = if previous.resources.is_empty() && previous.crds.is_empty() {
        chart
    } else {
        previous
    };
    let written = chart
        .resources
        .iter()
        .filter(|it| it.is_written_before(job.resource));
    let is_replaced = |old: &Resource| written.clone().any(|it| it.label() == old.label());
    let left = last
        .resources
        .iter()
        .filter(|it| it.stays() && !is_replaced(it));
    let is_needed = |it: &&Resource| {
        [
            "ServiceAccount",
            "ConfigMap",
            "ClusterRole",
            "ClusterRoleBinding",
        ]
        .contains(&it.kind.as_str())
    };
    written
        .clone()
        .chain(left)
        .filter(is_needed)
        .cloned()
        .collect()
}

fn lacks(job: &Job, chart: &Contents, previous: &Contents) -> Option<FaultKind> {
    let there = at_start(job, chart, previous);
    let is_account = |it: &&Resource| it.kind == "ServiceAccount" && it.name == job.account;
    let is_bound = |it: &&Resource| {
        let is_its = |subject: &Json| subject["name"] == job.account;
        it.kind == "ClusterRoleBinding" && members(&it.body["subjects"]).any(is_its)
    };
    let has_binding = there.iter().any(|it| is_bound(&it));
    let account = chart
        .resources
        .iter()
        .filter(|it| is_account(it) || (is_bound(it) && !has_binding));
    let mut needed = account.chain(job.config_maps.iter().copied());
    let lacking = needed.find(|needed| there.iter().all(|it| it.label() != needed.label()))?;
    previous
        .left_out
        .is_empty()
        .then(|| FaultKind::JobLacks(lacking.label()))
}

fn forbidden(job: &Job, chart: &Contents, previous: &Contents) -> Option<FaultKind> {
    // A role that was not rendered may be the one with the right.
    let planned = job.rights.as_ref().filter(|_| chart.left_out.is_empty())?;
    let there = at_start(job, chart, previous);
    let granted = CrdRights::of(job.account, &there);
    let rights = granted.as_ref().unwrap_or(planned);
    let is_allowed = |shipped: &Shipped| match previous.enabled_crd(&shipped.crd.name) {
        Some(_) => rights.may_change(&shipped.crd.name),
        None => rights.may_create(&shipped.crd.name),
    };
    // Which CRDs its image holds is a guess, which counts only if it may write none of them.
    let writes_none = !chart.enabled_crds().any(is_allowed);
    let names: Vec<String> = chart
        .enabled_crds()
        .filter(|shipped| {
            job.covers(shipped, writes_none && shipped.job == CrdJob::Runs) && !is_allowed(shipped)
        })
        .map(|shipped| shipped.crd.name.clone())
        .collect();
    (!names.is_empty()).then_some(FaultKind::JobForbidden(names))
}

/// Why the Job fails, if each of its applies does.
fn of_job(job: &Job, chart: &Contents, previous: &Contents) -> Option<FaultKind> {
    let refusal = |facts| {
        let applies = job
            .calls
            .iter()
            .filter(|call| call.verb == Some(Verb::Apply));
        let refusals: Option<Vec<Refusal>> = applies.map(|call| call.refusal(facts)).collect();
        refusals?.first().copied()
    };
    // Helm owns the fields of what it has created. A CRD that only the Job has written meets no other manager.
    let is_helms = |shipped: &Shipped| shipped.delivery == Delivery::CrdsDir;
    for shipped in chart.enabled_crds() {
        let name = &shipped.crd.name;
        // A CRD that is taken to come from its image meets the same conflict.
        let is_in_image = shipped.job == CrdJob::Runs && job.covers(shipped, true);
        if !job.mounted_crds.contains(name) && !is_in_image {
            continue;
        }
        let old = previous.enabled_crd(name);
        let facts = ApplyFacts {
            is_new: old.is_none(),
            versions_differ: old
                .is_some_and(|old| is_helms(old) && old.crd.versions != shipped.crd.versions),
            is_large: shipped.source.json_bytes > ANNOTATION_BYTES,
        };
        match refusal(facts) {
            Some(Refusal::Conflicts) => return Some(FaultKind::JobConflicts(Some(name.clone()))),
            Some(Refusal::TooLarge) => return Some(FaultKind::JobCannotApply(name.clone())),
            Some(Refusal::ExistsAlready | Refusal::DoesNotExist) | None => {}
        }
    }
    let any_changed = ApplyFacts {
        versions_differ: true,
        ..ApplyFacts::default()
    };
    let mut crds = chart.enabled_crds().chain(previous.enabled_crds());
    (refusal(any_changed).is_some() && crds.any(is_helms)).then_some(FaultKind::JobConflicts(None))
}
