//! One write of one object, under two CRDs.

use crate::KubeVersion;
use crate::apiserver::{self, Cause, Edit, EditKind, Fault, Path, PathStep};
use crate::crd::{Crd, Schema, Version};
use crate::yaml::Json;

/// One version of a CRD.
#[derive(Clone, Copy)]
pub struct ApiVersion<'a> {
    pub crd: &'a Crd,
    pub version: &'a Version,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Request {
    Create,
    /// An update that changes nothing, so that ratcheting applies.
    Rewrite,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ObjectHarm {
    /// With `ratcheted`, only once that field is edited.
    Rejected {
        path: Path,
        ratcheted: bool,
    },
    /// The model cannot tell whether the server rejects it.
    Undecided(Fault),
    Pruned(Path),
    /// Whether it stays is up to a conversion webhook.
    Unconverted(Path),
    /// A null gives way to a default.
    NullReplaced(Path),
    /// A field that was left out gets a default.
    Defaulted(Path),
    /// A field appears whose default changes nothing for the readers that there are: it is new, or `false` or 0.
    GainsField(Path),
    /// The version that it is written in is no longer served.
    NotServed,
}

/// What a request does to `object` under `after`, and does not do under `before`.
pub fn harms(
    before: ApiVersion,
    after: ApiVersion,
    object: &Json,
    request: Request,
    kube: Option<KubeVersion>,
) -> Vec<ObjectHarm> {
    let stored = (request == Request::Rewrite).then_some(object);
    let write = |to: ApiVersion, sent: &Json| {
        apiserver::write_object(to.crd, to.version, sent, stored, kube)
    };
    let now = write(after, object);
    if now.edits.is_empty() && now.faults.is_empty() {
        return Vec::new();
    }
    // A client edits what it reads, and that has been through the storage version.
    let is_read_first = request == Request::Rewrite && !after.version.storage;
    let faults = if is_read_first {
        write(after, &now.stored).faults
    } else {
        now.faults
    };
    let earlier = write(before, object);
    let faults = faults
        .into_iter()
        .filter(|fault| !earlier.faults.contains(fault));
    let edits = now
        .edits
        .into_iter()
        .filter(|edit| !earlier.edits.contains(edit));
    let edits = edits
        .filter_map(|edit| of_edit(edit, &before.version.schema, &earlier.stored, &now.stored));
    faults.map(of_fault).chain(edits).collect()
}

pub(super) fn of_fault(fault: Fault) -> ObjectHarm {
    if !fault.sure {
        return ObjectHarm::Undecided(fault);
    }
    let mut path = fault.path;
    if let Cause::Required(name) = fault.cause {
        path.0.push(PathStep::Key(name));
    }
    ObjectHarm::Rejected {
        path,
        ratcheted: fault.ratcheted,
    }
}

/// `kept` is what the earlier `schema` makes of the object, and `made` what the later one does.
fn of_edit(edit: Edit, schema: &Schema, kept: &Json, made: &Json) -> Option<ObjectHarm> {
    match edit.kind {
        EditKind::Pruned => edit
            .path
            .get(kept)
            .is_some()
            .then_some(ObjectHarm::Pruned(edit.path)),
        EditKind::NullDropped => Some(ObjectHarm::Pruned(edit.path)),
        EditKind::NullReplaced => Some(ObjectHarm::NullReplaced(edit.path)),
        EditKind::Defaulted => match edit.path.get(made)? {
            // Go reads an absent field as its zero value.
            default if is_empty(default) => None,
            default if *default == false || *default == 0 => {
                Some(ObjectHarm::GainsField(edit.path))
            }
            _ if declares(schema, &edit.path) => Some(ObjectHarm::Defaulted(edit.path)),
            _ => Some(ObjectHarm::GainsField(edit.path)),
        },
        EditKind::StatusIgnored => None,
    }
}

fn is_empty(value: &Json) -> bool {
    match value {
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(is_empty),
        Json::Null | Json::Bool(_) | Json::Number(_) => false,
    }
}

fn declares(schema: &Schema, path: &Path) -> bool {
    let found = path.0.iter().try_fold(schema, |schema, step| match step {
        PathStep::Key(key) => schema.field(key),
        PathStep::Index(_) => schema.items.as_deref(),
    });
    found.is_some()
}
