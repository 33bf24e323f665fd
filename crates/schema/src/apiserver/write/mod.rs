//! A write as the API server does it: prune, default, validate.

mod coerce;
mod keywords;
mod metadata;
mod resource;
mod result;
mod site;
mod validate;

use coerce::Pruning;
pub use metadata::is_embeddable;
pub use resource::{decode_object, seen_by_root_rules, write_object, write_status};
pub use result::{Admission, Cause, Edit, EditKind, Fault, Write};
use site::Site;

use crate::KubeVersion;
use crate::crd::Schema;
use crate::yaml::Json;

/// Writes a value to one node of a schema: a create, or an update of `old`.
pub fn write(
    schema: &Schema,
    value: &Json,
    old: Option<&Json>,
    kube: Option<KubeVersion>,
) -> Write {
    let (stored, edits) = coerce::decoded(schema, value, Pruning::Inner);
    let old = old.map(|old| decode(schema, old));
    let site = Site::top(schema, &stored, old.as_ref(), kube);
    let faults = validate::faults(schema, &site, false);
    Write {
        stored,
        edits,
        faults,
    }
}

/// A value as the rules of its node see it: pruned, and with its defaults.
pub fn decode(schema: &Schema, value: &Json) -> Json {
    coerce::decoded(schema, value, Pruning::Inner).0
}

/// Tries a `default` as the server does when it takes the CRD: as a new value, and as an update of itself. The
/// defaults below it are not filled in first, and nothing is ratcheted.
pub fn write_default(
    schema: &Schema,
    default: &Json,
    is_root: bool,
    kube: Option<KubeVersion>,
) -> Write {
    let mut stored = default.clone();
    let mut edits = Vec::new();
    let pruning = if is_root {
        Pruning::Root
    } else {
        Pruning::Inner
    };
    coerce::prune(schema, &mut stored, pruning, &mut edits);
    let mut faults = Vec::new();
    for old in [None, Some(default)] {
        let site = Site {
            in_default: true,
            ..Site::top(schema, default, old, kube)
        };
        faults.extend(validate::faults(schema, &site, is_root));
    }
    for fault in &mut faults {
        fault.ratcheted = false;
    }
    Write {
        stored,
        edits,
        faults,
    }
}

/// Holds a value to the keywords alone, as a branch of `oneOf` does: no pruning, defaults, list types or CEL.
pub fn check(schema: &Schema, value: &Json, kube: Option<KubeVersion>) -> Admission {
    keywords::verdict(schema, &Site::top(schema, value, None, kube))
}
