//! A write as the API server does it: prune, default, validate.

mod coerce;
mod keywords;
mod metadata;
mod resource;
mod result;
mod site;
mod validate;

use coerce::Pruning;
pub use resource::{write_object, write_status, write_status_on};
pub use result::{Cause, Edit, EditKind, Fault, Verdict, Write};
use site::Site;

use crate::schema::KubeVersion;
use crate::schema::crd::Schema;
use crate::yaml::Json;

/// As [`write_on`], for a server of any version.
pub fn write(schema: &Schema, value: &Json, old: Option<&Json>) -> Write {
    write_on(schema, value, old, None)
}

/// Writes a value to one node of a schema: a create, or an update of `old`.
pub fn write_on(
    schema: &Schema,
    value: &Json,
    old: Option<&Json>,
    kube: Option<KubeVersion>,
) -> Write {
    let (stored, edits) = coerce::decoded(schema, value, Pruning::Inner);
    let old = old.map(|old| coerce::decoded(schema, old, Pruning::Inner).0);
    let site = Site::top(schema, &stored, old.as_ref(), kube);
    let faults = validate::faults(schema, &site, false);
    Write {
        stored,
        edits,
        faults,
    }
}

/// Tries a `default` as the server does when it takes the CRD: the defaults below it are not filled in first.
pub fn write_default(schema: &Schema, default: &Json, kube: Option<KubeVersion>) -> Write {
    let mut stored = default.clone();
    let mut edits = Vec::new();
    coerce::prune(schema, &mut stored, Pruning::Inner, &mut edits);
    let faults = validate::faults(schema, &Site::top(schema, default, None, kube), false);
    Write {
        stored,
        edits,
        faults,
    }
}

/// As [`check_on`], for a server of any version.
pub fn check(schema: &Schema, value: &Json) -> Verdict {
    check_on(schema, value, None)
}

/// Holds a value to the keywords alone, as a branch of `oneOf` does: no pruning, defaults, list types or CEL.
pub fn check_on(schema: &Schema, value: &Json, kube: Option<KubeVersion>) -> Verdict {
    keywords::verdict(schema, &Site::top(schema, value, None, kube))
}
