//! Fields of built-in resources that the API server refuses to change.

use serde_json::json;

use super::hazard::Pods;
use crate::model::chart::{Resource, secret_data};
use crate::schema::apiserver::quantity;
use crate::yaml::Json;

/// A changed field, and what becomes of the pods if the resource is recreated for it.
pub struct Difference {
    pub field: &'static str,
    pub pods: Pods,
}

pub fn difference(old: &Resource, new: &Resource) -> Option<Difference> {
    // Pods with the old labels would never be adopted, so a selector comes first.
    let fields: &[(&str, Pods)] = match (new.api().0, new.kind.as_str()) {
        ("apps", "Deployment" | "ReplicaSet" | "DaemonSet") => &[("spec.selector", Pods::Go)],
        ("apps", "StatefulSet") => &[
            ("spec.selector", Pods::Go),
            ("spec.volumeClaimTemplates", Pods::Stay),
            ("spec.serviceName", Pods::Stay),
            ("spec.podManagementPolicy", Pods::Stay),
        ],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            &[("roleRef", Pods::Go)]
        }
        // A Job that removes itself is gone by the next upgrade.
        ("batch", "Job") if old.body["spec"]["ttlSecondsAfterFinished"].is_null() => &[
            ("spec.template", Pods::Go),
            ("spec.completionMode", Pods::Go),
        ],
        // An address that is left out stays as it was allocated.
        ("", "Service")
            if !value(new, "spec.clusterIP").is_null()
                && old.body["spec"]["type"] != "ExternalName" =>
        {
            &[("spec.clusterIP", Pods::Go)]
        }
        ("storage.k8s.io", "StorageClass") => &[
            ("provisioner", Pods::Go),
            ("parameters", Pods::Go),
            ("reclaimPolicy", Pods::Go),
            ("volumeBindingMode", Pods::Go),
        ],
        ("scheduling.k8s.io", "PriorityClass") => {
            &[("value", Pods::Go), ("preemptionPolicy", Pods::Go)]
        }
        ("", "ConfigMap" | "Secret") if old.body["immutable"] == true => &[
            ("type", Pods::Go),
            ("data", Pods::Go),
            ("binaryData", Pods::Go),
            ("immutable", Pods::Go),
        ],
        ("", "Secret") => &[("type", Pods::Go)],
        _ => &[],
    };
    let changed = fields
        .iter()
        .find(|(field, _)| value(old, field) != value(new, field));
    changed.map(|&(field, pods)| Difference { field, pods })
}

/// Whether deleting the resource deletes its volumes too.
pub fn owns_volumes(resource: &Json) -> bool {
    resource["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
}

/// Whether a manifest can be written over the live resource. The server adds to these what can never be taken away.
pub fn can_be_rewritten(resource: &Resource) -> bool {
    !matches!(
        resource.kind.as_str(),
        "Job" | "Pod" | "PersistentVolumeClaim" | "PersistentVolume"
    )
}

fn value(resource: &Resource, field: &str) -> Json {
    if resource.kind == "Secret" && field == "data" {
        return secret_data(&resource.body).into();
    }
    stored(
        field.rsplit('.').next().unwrap_or(field),
        crate::model::values::at(&resource.body, field),
    )
}

/// A value without what is empty or what the server would fill in, and with sizes in one unit.
fn stored(key: &str, value: &Json) -> Json {
    let defaults = [
        ("apiGroup", "rbac.authorization.k8s.io"),
        ("apiVersion", "v1"),
        ("kind", "PersistentVolumeClaim"),
        ("volumeMode", "Filesystem"),
        ("podManagementPolicy", "OrderedReady"),
        ("completionMode", "NonIndexed"),
        ("dnsPolicy", "ClusterFirst"),
        ("protocol", "TCP"),
        ("reclaimPolicy", "Delete"),
        ("volumeBindingMode", "Immediate"),
        ("preemptionPolicy", "PreemptLowerPriority"),
        ("type", "Opaque"),
    ];
    let cleaned = match value {
        Json::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.clone(), stored(key, value)))
            .filter(|(_, value)| !value.is_null())
            .collect(),
        Json::Array(items) => items.iter().map(|item| stored("", item)).collect(),
        Json::String(size) if key == "storage" => amount(size),
        Json::Number(size) if key == "storage" => amount(&size.to_string()),
        other => other.clone(),
    };
    let is_empty = cleaned == json!({})
        || cleaned == json!([])
        || (cleaned == "" && key != "storageClassName");
    if is_empty
        || defaults
            .iter()
            .any(|(name, default)| *name == key && cleaned == *default)
    {
        Json::Null
    } else {
        cleaned
    }
}

/// A quantity in a form in which equal amounts are equal.
fn amount(size: &str) -> Json {
    match quantity::billionths(size) {
        Some(amount) => json!(format!("{amount}n")),
        None => json!(size),
    }
}
