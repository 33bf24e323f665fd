//! A stand-in for Helm's `lookup`, which answers from a known state of a cluster.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::model::chart::secret_data;
use crate::model::cluster::{ClusterState, Owner, ownership};
use crate::model::values::merge;
use crate::yaml::Json;

/// How much text one named template holds, so that any number of them can be spread over files that Helm takes.
const PIECE_BYTES: usize = 512 * 1024;

/// Joins the pieces that it is given the names of.
const JOIN: &str =
    r#"{{ define "crdlint.join" }}{{ range . }}{{ include . "" }}{{ end }}{{ end }}"#;

/// Finds the objects in the index, which has the pieces of each. Only those objects are decoded.
const LOOKUP: &str = r#"{{ define "crdlint.lookup" }}
{{- $index := include "crdlint.index" "" | fromJson }}
{{- $keys := list }}
{{- range . }}{{ $keys = append $keys (toString .) }}{{ end }}
{{- $found := list }}
{{- $places := dig (index $keys 0) (index $keys 1) (index $keys 2) (index $keys 3) false $index }}
{{- range $places | default list }}
{{- $found = append $found (include "crdlint.join" .) }}
{{- end }}
{{- if kindIs "bool" $places }}{}{{ else if index $keys 3 }}{{ last $found }}{{ else }}{"items":[{{ join "," $found }}]}{{ end }}
{{- end }}"#;

/// The definitions of `crdlint.lookup`, which [`super::workspace`] calls in place of `lookup`, and of all that it needs.
pub fn definitions(
    state: &ClusterState,
    documents: &BTreeMap<String, Json>,
    release: &str,
    namespace: &str,
) -> Vec<String> {
    let ownership = ownership(release, namespace);
    let mut definitions = vec![JOIN.to_owned(), LOOKUP.to_owned()];
    // A cluster has a list of CRDs, also an empty one.
    let mut index =
        json!({"apiextensions.k8s.io/v1": {"CustomResourceDefinition": {"": {"": []}}}});
    let mut add = |api: &str, kind: &str, within: &str, name: &str, object: &Json| {
        let pieces = json!(define_pieces(object, &mut definitions));
        // An empty namespace finds a cluster-scoped object, and an empty name lists.
        for within in std::collections::BTreeSet::from([within, ""]) {
            for name in [name, ""] {
                match &mut index[api][kind][within][name] {
                    Json::Array(objects) => objects.push(pieces.clone()),
                    absent => *absent = json!([pieces]),
                }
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
        if let Some(document) = documents.get(name) {
            object["spec"] = document["spec"].clone();
        }
        if live.owner == Owner::ThisRelease {
            merge(&mut object, ownership.clone());
        }
        for api in ["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"] {
            add(api, "CustomResourceDefinition", namespace, name, &object);
        }
    }
    let includes: String = define_pieces(&index, &mut definitions)
        .iter()
        .map(|name| format!("{{{{ include {name:?} . }}}}"))
        .collect();
    definitions.push(format!(
        "{{{{ define \"crdlint.index\" }}}}{includes}{{{{ end }}}}"
    ));
    definitions
}

/// Adds named templates that together print `value`, and returns their names.
fn define_pieces(value: &Json, definitions: &mut Vec<String>) -> Vec<String> {
    let mut names = Vec::new();
    for piece in value.to_string().as_bytes().chunks(PIECE_BYTES) {
        let name = format!("crdlint.piece.{}", definitions.len());
        let packed = BASE64_STANDARD.encode(piece);
        definitions.push(format!(
            "{{{{ define {name:?} }}}}{{{{ b64dec \"{packed}\" }}}}{{{{ end }}}}"
        ));
        names.push(name);
    }
    names
}
