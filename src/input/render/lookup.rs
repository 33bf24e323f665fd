//! A stand-in for Helm's `lookup`, which answers from a known state of a cluster.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::model::chart::secret_data;
use crate::model::cluster::{ClusterState, Owner, ownership};
use crate::model::values::merge;
use crate::yaml::Json;

/// The named template that [`super::workspace`] calls in place of `lookup`.
pub fn template(state: &ClusterState, release: &str, namespace: &str) -> String {
    let ownership = ownership(release, namespace);
    let mut index = json!({});
    let mut add = |api: &str, kind: &str, within: &str, name: &str, object: &Json| {
        // An empty namespace finds a cluster-scoped object, and an empty name lists.
        for within in std::collections::BTreeSet::from([within, ""]) {
            let named = &mut index[api][kind][within];
            named[name] = object.clone();
            match named[""]["items"].as_array_mut() {
                Some(items) => items.push(object.clone()),
                None => named[""] = json!({"items": [object]}),
            }
        }
    };
    for resource in state
        .resources
        .iter()
        .filter(|resource| !resource.name.is_empty())
    {
        let mut object = resource.body.clone();
        merge(&mut object, ownership.clone());
        if resource.kind == "Secret" {
            merge(&mut object, json!({"data": secret_data(&resource.body)}));
        }
        add(
            &resource.api_version,
            &resource.kind,
            resource.namespace.as_deref().unwrap_or(namespace),
            &resource.name,
            &object,
        );
    }
    for (name, live) in state.crds.iter().filter(|(name, _)| !name.is_empty()) {
        let versions = live
            .crd
            .versions
            .iter()
            .map(|v| json!({"name": v.name, "served": v.served, "storage": v.storage}));
        let mut object = json!({
            "metadata": {"name": name, "labels": live.crd.labels, "annotations": live.crd.annotations},
            "spec": {"group": live.crd.group, "versions": versions.collect::<Json>()},
            "status": {"storedVersions": live.stored_versions},
        });
        if live.owner == Owner::ThisRelease {
            merge(&mut object, ownership.clone());
        }
        for api in ["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"] {
            add(api, "CustomResourceDefinition", namespace, name, &object);
        }
    }
    let keys: String = (0..4)
        .map(|place| format!("(index . {place} | toString) "))
        .collect();
    let packed = BASE64_STANDARD.encode(index.to_string());
    format!(
        "{{{{ define \"crdlint.lookup\" }}}}{{{{ dig {keys}(dict) (b64dec \"{packed}\" | fromJson) | toJson }}}}{{{{ end }}}}"
    )
}
