//! Fields of built-in resources that the API server refuses to change.

use serde_json::json;

use crate::input::chart::Resource;
use crate::input::render::secret_data;
use crate::schema::apiserver::quantity;
use crate::yaml::Json;

/// A changed field, and whether the pods can be handed to the resource that replaces this one.
pub struct Difference {
    pub field: &'static str,
    pub pods_can_stay: bool,
}

pub fn difference(old: &Resource, new: &Resource) -> Option<Difference> {
    // Pods with the old labels would never be adopted, so a selector comes first.
    let fields: &[(&str, bool)] = match (new.api().0, new.kind.as_str()) {
        ("apps", "Deployment" | "ReplicaSet" | "DaemonSet") => &[("spec.selector", false)],
        ("apps", "StatefulSet") => &[
            ("spec.selector", false),
            ("spec.volumeClaimTemplates", true),
            ("spec.serviceName", true),
            ("spec.podManagementPolicy", true),
        ],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            &[("roleRef", false)]
        }
        // A Job that removes itself is gone by the next upgrade.
        ("batch", "Job") if old.body["spec"]["ttlSecondsAfterFinished"].is_null() => {
            &[("spec.template", false), ("spec.completionMode", false)]
        }
        // An address that is left out stays as it was allocated.
        ("", "Service")
            if !value(new, "spec.clusterIP").is_null()
                && old.body["spec"]["type"] != "ExternalName" =>
        {
            &[("spec.clusterIP", false)]
        }
        ("storage.k8s.io", "StorageClass") => &[
            ("provisioner", false),
            ("parameters", false),
            ("reclaimPolicy", false),
            ("volumeBindingMode", false),
        ],
        ("scheduling.k8s.io", "PriorityClass") => &[("value", false), ("preemptionPolicy", false)],
        ("", "ConfigMap" | "Secret") if old.body["immutable"] == true => &[
            ("type", false),
            ("data", false),
            ("binaryData", false),
            ("immutable", false),
        ],
        ("", "Secret") => &[("type", false)],
        _ => &[],
    };
    let changed = fields
        .iter()
        .find(|(field, _)| value(old, field) != value(new, field));
    changed.map(|&(field, pods_can_stay)| Difference {
        field,
        pods_can_stay,
    })
}

/// Whether deleting the resource deletes its volumes too.
pub fn owns_volumes(resource: &Resource) -> bool {
    resource.body["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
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
        crate::input::chart::values::at(&resource.body, field),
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
