//! The chart's own custom resources, held to its own CRDs.

use super::fault::{Fault, FaultKind};
use crate::model::chart::{Contents, Operation, Resource};
use crate::schema::KubeVersion;
use crate::schema::apiserver::{self, Cause, EditKind, Path, PathStep};
use crate::schema::crd::Crd;
use crate::yaml::Json;

pub fn faults(chart: &Contents, kube: Option<KubeVersion>) -> Vec<Fault> {
    let is_sent = |object: &&Resource| {
        !object.is_hook()
            || object.is_hook_of(Operation::Install)
            || object.is_hook_of(Operation::Upgrade)
    };
    let mut faults = Vec::new();
    for object in chart.resources.iter().filter(is_sent) {
        if let Some(shipped) = chart
            .enabled_crds()
            .find(|shipped| object.is_of(&shipped.crd))
        {
            let kinds = of_object(object, &shipped.crd, chart.has_placeholders(), kube);
            faults.extend(
                kinds
                    .into_iter()
                    .map(|kind| Fault::of_resource(kind, object)),
            );
        }
    }
    faults
}

/// With `has_placeholders`, a value may be one that stands in for a required one, and says nothing of the chart.
fn of_object(
    object: &Resource,
    crd: &Crd,
    has_placeholders: bool,
    kube: Option<KubeVersion>,
) -> Vec<FaultKind> {
    let name = || crd.name.clone();
    let Some(version) = crd.version(object.api().1).filter(|version| version.served) else {
        return vec![FaultKind::VersionNotServed {
            crd: name(),
            version: object.api().1.to_owned(),
        }];
    };
    let write = apiserver::write_object(crd, version, &object.body, None, kube);
    let in_metadata =
        |path: &Path| matches!(path.0.first(), Some(PathStep::Key(key)) if key == "metadata");
    let mut kinds = Vec::new();
    for fault in write.faults.iter().filter(|fault| fault.sure) {
        // A name or a label is made from the release's, which is not known.
        if !has_placeholders
            && fault.cause != Cause::Keyword("metadata")
            && !is_left_to_user(fault, &object.body)
        {
            kinds.push(FaultKind::ObjectRejected {
                crd: name(),
                path: fault.path.to_string(),
                cause: fault.cause.to_string(),
            });
        }
    }
    // What only the storage version prunes is no error to any client.
    let own_version = apiserver::write(&version.schema, &object.body, None, kube);
    for edit in write
        .edits
        .iter()
        .filter(|edit| edit.kind == EditKind::Pruned)
    {
        if !in_metadata(&edit.path) && own_version.edits.contains(edit) {
            kinds.push(FaultKind::ObjectPruned {
                crd: name(),
                path: edit.path.to_string(),
            });
        }
    }
    kinds
}

/// Whether the fault lies in a value that the template leaves blank, for users to give.
fn is_left_to_user(fault: &apiserver::Fault, object: &Json) -> bool {
    fn is_blank(value: &Json) -> bool {
        match value {
            Json::Object(fields) => !fields.is_empty() && fields.values().all(is_blank),
            _ => value.is_null() || value == "",
        }
    }
    let value = match &fault.cause {
        Cause::Required(name) => fault.path.get(object).and_then(|parent| parent.get(name)),
        _ => fault.path.get(object),
    };
    value.is_some_and(is_blank)
}
