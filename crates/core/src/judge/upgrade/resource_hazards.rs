//! The hazards of resources that are not CRDs.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::hazard::{Hazard, Pods, Recreation, ResourceHazard, ResourceRef};
use super::immutable::{self, Difference};
use super::transition::Upgrade;
use crate::model::chart::{HookEvent, Operation, Resource, members, secret_data};
use crate::yaml::Json;

pub fn of(upgrade: &Upgrade) -> Vec<Hazard> {
    let wanted = upgrade.by_identity(&upgrade.wanted);
    let after = upgrade.by_identity(&upgrade.after);
    let mut hazards = Vec::new();
    let ambiguous = ambiguous(upgrade);
    let is_told_apart = |resource: &Resource| {
        !resource.name.is_empty() && !ambiguous.contains(&resource.identity(&upgrade.namespace))
    };
    let renews_ca = has_ca_bundle(upgrade);
    for old in upgrade.before.iter().filter(|old| is_told_apart(old)) {
        let identity = old.identity(&upgrade.namespace);
        match (
            wanted.get(&identity).copied(),
            after.get(&identity).copied(),
        ) {
            (fresh, Some(new)) if !new.is_hook() => {
                let found = stays(old, fresh.unwrap_or(new), new, renews_ca);
                hazards.extend(
                    found
                        .into_iter()
                        .map(|hazard| Hazard::Resource(ResourceRef::of(new), hazard)),
                );
            }
            // A Job is meant to run and go.
            (Some(fresh), hook)
                if old.kind != "Job" && upgrade.operation != Operation::Rollback =>
            {
                let found = leaves(old, fresh, hook);
                hazards
                    .extend(found.map(|hazard| Hazard::Resource(ResourceRef::of(fresh), hazard)));
            }
            _ => {}
        }
    }
    for (hook, new) in former_hooks(upgrade) {
        if !is_told_apart(new) {
            continue;
        }
        let fresh = wanted.get(&new.identity(&upgrade.namespace)).copied();
        hazards.push(Hazard::Resource(
            ResourceRef::of(new),
            enters(hook, new, fresh),
        ));
    }
    hazards
}

/// The identities that several resources of one side share, as they do where a chart that was not read names them.
fn ambiguous(upgrade: &Upgrade) -> HashSet<[&str; 4]> {
    let mut shared = HashSet::new();
    for side in [&upgrade.before, &upgrade.wanted] {
        let mut seen = HashSet::new();
        for resource in side.iter().filter(|resource| !resource.is_hook()) {
            let identity = resource.identity(&upgrade.namespace);
            if !seen.insert(identity) {
                shared.insert(identity);
            }
        }
    }
    shared
}

/// Whether the upgrade tells the API server which CA to trust, for a webhook or an APIService.
fn has_ca_bundle(upgrade: &Upgrade) -> bool {
    let is_set = |holder: &Json| holder["caBundle"].as_str().is_some_and(|ca| !ca.is_empty());
    let calls_with_ca = |webhook: &Json| is_set(&webhook["clientConfig"]);
    let sent = upgrade.given().filter(|crd| crd.in_manifest);
    let mut conversions = sent.filter_map(|crd| crd.wanted.as_ref()?.crd.webhook.as_ref());
    conversions.any(calls_with_ca)
        || upgrade.after.iter().any(|resource| {
            is_set(&resource.body["spec"]) || members(&resource.body["webhooks"]).any(calls_with_ca)
        })
}

/// For a resource in both manifests. `fresh` is what an install renders, where `lookup` finds nothing.
fn stays(old: &Resource, fresh: &Resource, new: &Resource, renews_ca: bool) -> Vec<ResourceHazard> {
    let mut found = Vec::new();
    if let Some(difference) = immutable::difference(old, fresh)
        && immutable::difference(old, new).is_some()
    {
        // What `lookup` or chance put into a ConfigMap would not come back.
        let is_generated = old.kind == "ConfigMap" && fresh.body != new.body;
        let recreation = if is_generated {
            Recreation::LosesData
        } else {
            recreation(old, &difference)
        };
        found.push(ResourceHazard::ImmutableField {
            field: difference.field,
            recreation,
        });
    }
    let mut keys = regenerated_keys(old, fresh, new);
    if renews_ca {
        // Nothing keeps a certificate that is replaced together with the trust in it.
        let data = secret_data(&new.body);
        if data.values().any(|value| is_pem(value, "CERTIFICATE")) {
            keys.retain(|key| !data.get(key).is_some_and(|value| is_pem(value, "")));
        }
    }
    if !keys.is_empty() {
        found.push(ResourceHazard::SecretRegenerated(keys));
    }
    found
}

/// For a resource that a fresh install has, and the upgrade has only as `hook` or not at all.
fn leaves(old: &Resource, fresh: &Resource, hook: Option<&Resource>) -> Option<ResourceHazard> {
    let Some(hook) = hook.filter(|hook| hook.is_hook_of(Operation::Upgrade)) else {
        return (!old.kept).then(|| ResourceHazard::Deleted {
            becomes_hook: fresh.is_hook(),
        });
    };
    // Helm replaces a hook whether or not it has `keep`, and deletes what left the manifest before the later hooks.
    let is_still_there = hook.runs_at(HookEvent::Pre(Operation::Upgrade)) || old.kept;
    let holds_data = old.kind == "PersistentVolumeClaim"
        || (old.kind == "Secret" && secret_data(&old.body) != secret_data(&hook.body));
    if is_still_there && !hook.delete_policy().contains("before-hook-creation") {
        Some(ResourceHazard::HookCollides)
    } else if holds_data {
        Some(ResourceHazard::HookLosesData)
    } else if !hook.runs_at(HookEvent::Post(Operation::Upgrade)) && !hook.kept && hook.stays() {
        Some(ResourceHazard::DeletedAfterHook)
    } else {
        None
    }
}

/// For a hook that becomes the ordinary resource `new`. `fresh` is what a script would write over it.
fn enters(hook: &Resource, new: &Resource, fresh: Option<&Resource>) -> ResourceHazard {
    let difference = immutable::difference(hook, new);
    let is_known = new.kind != "Secret" && fresh.is_some_and(|fresh| fresh.body == new.body);
    ResourceHazard::NotOwned {
        can_be_rewritten: is_known && difference.is_none() && immutable::can_be_rewritten(new),
        recreation: difference.map(|difference| recreation(hook, &difference)),
    }
}

fn recreation(live: &Resource, difference: &Difference) -> Recreation {
    if live.kind == "Secret" {
        Recreation::LosesData
    } else if difference.pods == Pods::Go && immutable::owns_volumes(&live.body) {
        Recreation::DeletesVolumes
    } else {
        Recreation::Safe(difference.pods)
    }
}

/// Each hook that stayed in the cluster and is now an ordinary resource, with that resource.
fn former_hooks(upgrade: &Upgrade) -> Vec<(&Resource, &Resource)> {
    let after = upgrade.by_identity(&upgrade.after);
    let mut pairs = Vec::new();
    for hook in upgrade.old_hooks.iter().filter(|hook| hook.stays()) {
        if let Some(&new) = after.get(&hook.identity(&upgrade.namespace))
            && !new.is_hook()
        {
            pairs.push((hook, new));
        }
    }
    pairs
}

/// The keys that the upgrade changes, and that also differ between two renders of one chart.
fn regenerated_keys(old: &Resource, installed: &Resource, upgraded: &Resource) -> Vec<String> {
    if old.kind != "Secret" {
        return Vec::new();
    }
    let [old, installed, upgraded] =
        [old, installed, upgraded].map(|secret| secret_data(&secret.body));
    let differs = |other: &serde_json::Map<_, _>, key: &String| {
        other
            .get(key)
            .is_some_and(|value| Some(value) != upgraded.get(key))
    };
    upgraded
        .keys()
        .filter(|key| differs(&old, key) && differs(&installed, key))
        .cloned()
        .collect()
}

/// Whether a value of a Secret is a PEM block whose label starts with `label`.
fn is_pem(value: &Json, label: &str) -> bool {
    let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default());
    let start = format!("-----BEGIN {label}");
    bytes.is_ok_and(|bytes| bytes.trim_ascii_start().starts_with(start.as_bytes()))
}
