//! The steps that bring a CRD into a cluster by hand.

use serde_json::json;

use super::step::{CrdStep, Migration, Refusal, Step};
use super::transition::{Transition, dropped_versions};
use crate::model::chart::Form;
use crate::model::values::merge;
use crate::schema::crd::Crd;
use crate::schema::object_check::{self, Replacement};
use crate::yaml::Json;

pub fn apply(crd: &Transition) -> Vec<Step> {
    let Some(wanted) = &crd.wanted else {
        return Vec::new();
    };
    let mut steps = vec![CrdStep::Apply {
        plain_file: (wanted.form == Form::PlainFile).then(|| wanted.file.clone()),
        enabled: wanted.enabled,
    }];
    match crd.both() {
        None => steps.push(CrdStep::Await),
        Some((live, wanted)) => {
            steps.extend(leftovers(live, wanted).map(|patch| CrdStep::Unset(patch.to_string())));
            if live.webhook.is_some() && wanted.webhook.is_none() {
                steps.push(CrdStep::DropWebhook);
            }
            if live.preserve_unknown_fields && !wanted.preserve_unknown_fields {
                steps.push(CrdStep::StartPruning);
            }
        }
    }
    if crd.leaves_release() {
        // Applying as Helm strips the `keep` that Helm set.
        steps.push(CrdStep::Keep);
    }
    let on_crd = |step| Step::Crd(crd.name.clone(), step);
    steps.into_iter().map(on_crd).collect()
}

pub fn save_objects(crd: &Transition) -> Option<Step> {
    let live = &crd.live.as_ref()?.crd;
    let served = live.served_versions();
    let step = CrdStep::SaveObjects {
        resources: served.map(|it| resource(live, &it.name)).collect(),
        may_erase: crd.may_erase,
    };
    Some(Step::Crd(crd.name.clone(), step))
}

/// The step that stores the objects in another version, if they have to be.
pub fn migrate(crd: &Transition) -> Option<Step> {
    let (cluster, (live, new)) = crd.live.as_ref().zip(crd.both())?;
    // Any version that goes may once have been the storage version of a cluster that was not read.
    let stored = if cluster.is_assumed {
        [cluster.stored_versions.clone(), dropped_versions(live, new)].concat()
    } else {
        cluster.stored_versions.clone()
    };
    let replacement = Replacement {
        live,
        stored: &stored,
        new,
        kube: None,
    };
    let version = match replacement.migration() {
        object_check::Migration::None => return None,
        object_check::Migration::Impossible => {
            let crd = crd.name.clone();
            return Some(Step::Refuse(Refusal::NoVersionToMigrateTo { crd }));
        }
        object_check::Migration::Before(version) | object_check::Migration::After(version) => {
            &version.name
        }
    };
    let migration = Migration {
        version: version.clone(),
        resource: resource(live, version),
        storage_patch: storage_patch(live, version).map(|patch| patch.to_string()),
    };
    Some(Step::Crd(crd.name.clone(), CrdStep::Migrate(migration)))
}

pub fn retire_versions(crd: &Transition) -> Step {
    let step = CrdStep::RetireVersions {
        by_deployer: crd.in_manifest,
        is_needed: crd.ends_version_of_release,
    };
    Step::Crd(crd.name.clone(), step)
}

/// A CRD's objects in one version, as kubectl names them.
fn resource(crd: &Crd, version: &str) -> String {
    format!("{}.{version}.{}", crd.names.plural, crd.group)
}

/// A version that the live CRD lacks starts as a copy of the storage version, so that the move itself erases nothing.
fn storage_patch(live: &Crd, target: &str) -> Option<Json> {
    let storage = live.storage_version()?;
    if storage.name == target && storage.served {
        return None;
    }
    let order = &live.written.version_order;
    let place = |name: &str| order.iter().position(|it| it == name);
    let path = |index: usize, key: &str| format!("/spec/versions/{index}{key}");
    let set =
        |index, key, value: Json| json!({"op": "add", "path": path(index, key), "value": value});
    let test =
        |index, name: &str| json!({"op": "test", "path": path(index, "/name"), "value": name});
    let from = place(&storage.name)?;
    let to = place(target).unwrap_or(order.len());
    let mut patch = vec![
        test(from, &storage.name),
        set(from, "/storage", false.into()),
    ];
    match live.version(target) {
        Some(_) => patch.push(test(to, target)),
        None => {
            patch.push(json!({"op": "copy", "from": path(from, ""), "path": path(to, "")}));
            patch.push(set(to, "/name", target.into()));
        }
    }
    if !live.version(target).unwrap_or(storage).served {
        patch.push(set(to, "/served", true.into()));
    }
    patch.push(set(to, "/storage", true.into()));
    Some(patch.into())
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
