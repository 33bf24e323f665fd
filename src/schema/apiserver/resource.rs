//! A write of a whole object: metadata, subresources and conversion to the storage version.

use super::coerce::{self, Place};
use super::{Cause, Edit, EditKind, Fault, Format, Path, PathStep, Write, pattern, validate};
use crate::schema::KubeVersion;
use crate::schema::crd::{Crd, EMBEDDED, LIST_TYPE, Version};
use crate::yaml::Json;

const KIND: &str = "^[a-zA-Z]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$";
const LABEL: &str = "^[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?$";

/// Creates an object in one version of a CRD, or updates `old`. Whether the version is served is not asked.
pub fn write_object(
    crd: &Crd,
    version: &Version,
    object: &Json,
    old: Option<&Json>,
    _kube: Option<KubeVersion>,
) -> Write {
    let (mut stored, mut edits) = decoded(crd, version, object);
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
    let mut faults = validate::faults(&version.schema, &stored, old.as_ref(), true);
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
pub fn write_status(crd: &Crd, version: &Version, object: &Json, old: &Json) -> Write {
    let mut merged = old.clone();
    set_status(&mut merged, object.get("status"));
    let (mut stored, mut edits) = decoded(crd, version, &merged);
    let in_status =
        |path: &Path| matches!(path.0.first(), Some(PathStep::Key(key)) if key == "status");
    let mut faults = validate::faults(
        &version.schema,
        &stored,
        Some(&as_read(crd, version, old)),
        true,
    );
    faults.extend(scale_faults(version, &stored));
    faults.retain(|fault| match fault.cause {
        Cause::Rule(_) | Cause::RuleError(_) | Cause::Keyword(LIST_TYPE) => true,
        Cause::Keyword(EMBEDDED) => false,
        _ => in_status(&fault.path),
    });
    store(crd, version, &mut stored, &mut edits);
    Write {
        stored,
        edits,
        faults,
    }
}

fn place(crd: &Crd) -> Place {
    if crd.preserve_unknown_fields {
        Place::UnprunedRoot
    } else {
        Place::Root
    }
}

fn decoded(crd: &Crd, version: &Version, object: &Json) -> (Json, Vec<Edit>) {
    let (mut object, mut edits) = (object.clone(), Vec::new());
    coerce::decode(&version.schema, &mut object, place(crd), &mut edits);
    (object, edits)
}

/// A stored object as the server reads it: with the defaults of the storage version, and of no other.
fn as_read(crd: &Crd, version: &Version, stored: &Json) -> Json {
    let mut object = stored.clone();
    if let Some(storage) = crd
        .storage_version()
        .filter(|_| version.storage || crd.webhook.is_none())
    {
        coerce::decode(&storage.schema, &mut object, place(crd), &mut Vec::new());
    }
    if !version.storage {
        coerce::prune(&version.schema, &mut object, place(crd), &mut Vec::new());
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
        coerce::decode(&storage.schema, object, place(crd), &mut trip);
        coerce::prune(&version.schema, object, place(crd), &mut trip);
    } else if version.status {
        // Reading fills in a default status, which the write left out.
        coerce::decode(&version.schema, object, place(crd), &mut trip);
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
    let is_count: fn(&Json) -> bool = |value| {
        value
            .as_i64()
            .is_some_and(|count| (0..=i32::MAX.into()).contains(&count))
    };
    let selector = scale
        .label_selector
        .as_ref()
        .map(|path| (path, Json::is_string as fn(&Json) -> bool));
    let checks = [
        (&scale.spec_replicas, is_count),
        (&scale.status_replicas, is_count),
    ]
    .into_iter()
    .chain(selector);
    checks
        .map(|(dotted, is_valid)| (path_of(dotted), is_valid))
        .filter(|(path, is_valid)| path.get(object).is_some_and(|value| !is_valid(value)))
        .map(|(path, _)| refusal(path, "scale"))
        .collect()
}

fn is_subdomain(text: &str) -> bool {
    Format::LongName.accepts(text) == Some(true)
}

fn matches(source: &str, text: &str) -> bool {
    pattern::get(source).matches(text) == Some(true)
}

fn has_valid_metadata(object: &Json) -> bool {
    let metadata = &object["metadata"];
    let is_named = metadata["name"]
        .as_str()
        .map_or(metadata["generateName"].is_string(), is_subdomain);
    is_named && is_metadata(metadata)
}

/// Whether a value has what `x-kubernetes-embedded-resource` asks for.
pub fn is_embeddable(value: &Json) -> bool {
    let name = value["metadata"]["name"].as_str().unwrap_or_default();
    value["apiVersion"]
        .as_str()
        .is_some_and(|text| !text.is_empty() && text.matches('/').count() <= 1)
        && value["kind"]
            .as_str()
            .is_some_and(|kind| matches(KIND, kind))
        && !(name == "." || name == ".." || name.contains(['/', '%']))
        && is_metadata(&value["metadata"])
}

fn is_metadata(metadata: &Json) -> bool {
    let is_key = |key: &str| match key.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && matches(LABEL, name),
        None => matches(LABEL, key),
    };
    let each = |field: &str, is_valid: &dyn Fn(&str, &str) -> bool| match &metadata[field] {
        Json::Object(entries) => entries.iter().all(|(key, value)| {
            value.is_null() || value.as_str().is_some_and(|text| is_valid(key, text))
        }),
        other => other.is_null(),
    };
    (metadata.is_object() || metadata.is_null())
        && ["name", "generateName", "namespace"]
            .iter()
            .all(|key| metadata[key].is_string() || metadata[key].is_null())
        && each("labels", &|key, value| {
            is_key(key) && (value.is_empty() || matches(LABEL, value))
        })
        && each("annotations", &|key, _| is_key(&key.to_lowercase()))
}
