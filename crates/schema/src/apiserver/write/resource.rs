//! A write of a whole object: metadata, subresources and conversion to the storage version.

use super::coerce::{self, Pruning};
use super::metadata::has_valid_metadata;
use super::site::Site;
use super::{Cause, Edit, EditKind, Fault, Write, validate};
use crate::KubeVersion;
use crate::apiserver::{Path, PathStep};
use crate::crd::{Crd, EMBEDDED, LIST_TYPE, Version};
use crate::yaml::Json;

/// Creates an object in one version of a CRD, or updates `old`. Whether the version is served is not asked.
pub fn write_object(
    crd: &Crd,
    version: &Version,
    object: &Json,
    old: Option<&Json>,
    kube: Option<KubeVersion>,
) -> Write {
    let (mut stored, mut edits) = decode_object(crd, version, object);
    let keeps_status = old.is_some_and(|old| old.get("status") == object.get("status"));
    let old = old.map(|old| as_read(crd, version, old));
    if version.status && !keeps_status {
        let status = PathStep::Key("status".to_owned());
        edits.retain(|edit| edit.path.0.first() != Some(&status));
        if object.get("status").is_some() {
            edits.push(Edit {
                path: Path(vec![status]),
                kind: EditKind::StatusIgnored,
            });
        }
        set_status(&mut stored, old.as_ref().and_then(|old| old.get("status")));
    }
    let site = Site::top(&version.schema, &stored, old.as_ref(), kube);
    let mut faults = validate::faults(&version.schema, &site, true);
    faults.extend(scale_faults(version, &stored));
    if !has_valid_metadata(&stored) {
        faults.push(refusal(path_of("metadata"), "metadata"));
    }
    store(crd, version, &mut stored, &mut edits);
    Write {
        stored,
        edits,
        faults,
    }
}

/// Writes the `.status` of `object` over that of `old`, as `/status` does. That checks rules and list types in the
/// whole object, keywords in the status alone, and no embedded resource.
pub fn write_status(
    crd: &Crd,
    version: &Version,
    object: &Json,
    old: &Json,
    kube: Option<KubeVersion>,
) -> Write {
    let mut merged = old.clone();
    set_status(&mut merged, object.get("status"));
    let (mut stored, mut edits) = coerce::decoded(&version.schema, &merged, pruning(crd));
    let old = as_read(crd, version, old);
    let site = Site::top(&version.schema, &stored, Some(&old), kube);
    let mut faults = validate::faults(&version.schema, &site, true);
    faults.extend(scale_faults(version, &stored));
    faults.retain(|fault| match fault.cause {
        Cause::Rule(_) | Cause::RuleError(_) | Cause::Keyword(LIST_TYPE) => true,
        Cause::Keyword(EMBEDDED) => false,
        _ => fault.path.is_in_status(),
    });
    store(crd, version, &mut stored, &mut edits);
    Write {
        stored,
        edits,
        faults,
    }
}

/// `self` and `oldSelf` in each request that takes an object through `states`. With the status subresource, a state
/// takes two: one that leaves the status as it was, and one to `/status`.
pub fn seen_by_root_rules<'s>(
    crd: &Crd,
    version: &Version,
    states: impl Iterator<Item = &'s Json>,
) -> Vec<(Json, Option<Json>)> {
    let mut requests: Vec<(Json, Option<Json>)> = Vec::new();
    let mut send = |object: &dyn Fn(Option<&Json>) -> Json| {
        let old = requests.last().map(|(last, _)| as_read(crd, version, last));
        requests.push((object(old.as_ref()), old));
    };
    let mut had_status = false;
    for state in states {
        let decoded = decode_object(crd, version, state).0;
        if version.status {
            send(&|old| {
                let mut object = decoded.clone();
                set_status(&mut object, old.and_then(|old| old.get("status")));
                object
            });
        }
        let has_status = state.get("status").is_some();
        if !version.status || has_status || had_status {
            send(&|_| decoded.clone());
        }
        had_status = has_status;
    }
    requests
}

/// An object as one version's schema leaves it when the server decodes it, and what that changed.
pub fn decode_object(crd: &Crd, version: &Version, object: &Json) -> (Json, Vec<Edit>) {
    coerce::decoded(&version.schema, object, pruning(crd))
}

fn pruning(crd: &Crd) -> Pruning {
    if crd.preserve_unknown_fields {
        Pruning::UnprunedRoot
    } else {
        Pruning::Root
    }
}

/// A stored object as the server reads it: with the defaults of the storage version, and of no other.
fn as_read(crd: &Crd, version: &Version, stored: &Json) -> Json {
    let mut object = stored.clone();
    if let Some(storage) = crd.storage_version()
        && (version.storage || crd.webhook.is_none())
    {
        coerce::decode(&storage.schema, &mut object, pruning(crd), &mut Vec::new());
    }
    if !version.storage {
        coerce::prune(&version.schema, &mut object, pruning(crd), &mut Vec::new());
    }
    object
}

fn set_status(object: &mut Json, status: Option<&Json>) {
    if let Json::Object(fields) = object {
        match status {
            Some(status) => fields.insert("status".to_owned(), status.clone()),
            None => fields.shift_remove("status"),
        };
    }
}

/// The trip to the storage version and back. A conversion webhook is trusted to lose nothing.
fn store(crd: &Crd, version: &Version, object: &mut Json, edits: &mut Vec<Edit>) {
    let other = crd
        .storage_version()
        .filter(|storage| storage.name != version.name && crd.webhook.is_none());
    let mut trip = Vec::new();
    if let Some(storage) = other {
        coerce::decode(&storage.schema, object, pruning(crd), &mut trip);
        coerce::prune(&version.schema, object, pruning(crd), &mut trip);
    } else if version.status {
        // Reading fills in a default status, which the write left out.
        coerce::decode(&version.schema, object, pruning(crd), &mut trip);
    }
    for edit in trip {
        // What one side defaults and the other prunes was never sent, and is never seen.
        let defaulted = |earlier: &Edit| {
            earlier.kind == EditKind::Defaulted && edit.path.0.starts_with(&earlier.path.0)
        };
        if edit.kind != EditKind::Pruned || !edits.iter().any(defaulted) {
            edits.push(edit);
        }
    }
    edits.retain(|edit| edit.kind != EditKind::Defaulted || edit.path.get(object).is_some());
}

fn path_of(dotted: &str) -> Path {
    Path(
        dotted
            .trim_start_matches('.')
            .split('.')
            .map(|key| PathStep::Key(key.to_owned()))
            .collect(),
    )
}

fn refusal(path: Path, keyword: &'static str) -> Fault {
    Fault {
        path,
        cause: Cause::Keyword(keyword),
        sure: true,
        ratcheted: false,
    }
}

fn scale_faults(version: &Version, object: &Json) -> Vec<Fault> {
    let Some(scale) = &version.scale else {
        return Vec::new();
    };
    let mut faults = Vec::new();
    let mut demand = |dotted: &str, is_valid: fn(&Json) -> bool| {
        let path = path_of(dotted);
        if path.get(object).is_some_and(|value| !is_valid(value)) {
            faults.push(refusal(path, "scale"));
        }
    };
    demand(&scale.spec_replicas, is_replica_count);
    demand(&scale.status_replicas, is_replica_count);
    if let Some(selector) = &scale.label_selector {
        demand(selector, Json::is_string);
    }
    faults
}

fn is_replica_count(value: &Json) -> bool {
    value
        .as_i64()
        .is_some_and(|count| (0..=i32::MAX.into()).contains(&count))
}
