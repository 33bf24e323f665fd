//! What the server demands of a CRD's names and metadata.

use super::Assessment;
use super::webhook::AbsoluteUrl;
use crate::apiserver::names::{
    is_annotation_key, is_dns_label, is_domain, is_kind, is_label_key, is_label_value,
};
use crate::crd::Crd;

/// What all annotations of an object may take. Client-side apply copies the whole object into one.
pub const ANNOTATION_BYTES: usize = 262_144;
const APPROVAL: &str = "api-approved.kubernetes.io";

pub fn check(crd: &Crd, found: &mut Assessment) {
    identity(crd, found);
    names(crd, found);
    metadata(crd, found);
    if crd.written.legacy_api {
        return;
    }
    approval(crd, found);
    if crd.preserve_unknown_fields {
        found.defect(
            crd.lines.of("preserveUnknownFields"),
            "`preserveUnknownFields` cannot be true; use `x-kubernetes-preserve-unknown-fields` in the schema",
        );
    }
}

fn identity(crd: &Crd, found: &mut Assessment) {
    let name = format!("{}.{}", crd.names.plural, crd.group);
    if crd.name != name {
        let message = format!("the name must be the plural and group: {name}");
        found.defect(crd.lines.of("name"), message);
    } else if name.len() > 253 {
        found.defect(
            crd.lines.of("name"),
            "the name is longer than 253 characters",
        );
    }
    if !is_domain(&crd.group) || !crd.group.contains('.') {
        let message = format!("the group {:?} is not a domain name with a dot", crd.group);
        found.defect(crd.lines.of("group"), message);
    }
}

fn names(crd: &Crd, found: &mut Assessment) {
    let names = &crd.names;
    let mut demand = |key: &str, name: &str, is_valid: fn(&str) -> bool| {
        if !is_valid(name) {
            let message = format!("{name:?} in `names.{key}` is not a DNS label");
            found.defect(crd.lines.of(key), message);
        }
    };
    demand("plural", &names.plural, is_dns_label);
    demand("singular", &names.singular, is_dns_label);
    demand("kind", &names.kind, is_kind);
    demand("listKind", &names.list_kind, is_kind);
    for name in &names.short_names {
        demand("shortNames", name, is_dns_label);
    }
    for name in &names.categories {
        demand("categories", name, is_dns_label);
    }
    if names.kind == names.list_kind {
        found.defect(crd.lines.of("listKind"), "`listKind` cannot equal `kind`");
    }
}

fn metadata(crd: &Crd, found: &mut Assessment) {
    for (key, value) in &crd.labels {
        if !is_label_key(key) || !is_label_value(value) {
            let message = format!("{key:?}: {value:?} is not a valid label");
            found.defect(crd.lines.of("labels"), message);
        }
    }
    let line = crd.lines.of("annotations");
    let mut bytes = 0;
    for (key, value) in &crd.annotations {
        bytes += key.len() + value.len();
        if !is_annotation_key(key) {
            found.defect(line, format!("{key:?} is not a valid annotation key"));
        }
    }
    if bytes > ANNOTATION_BYTES {
        let message = format!("the annotations take {bytes} bytes, more than {ANNOTATION_BYTES}");
        found.defect(line, message);
    }
    for finalizer in &crd.written.finalizers {
        if !is_label_key(finalizer) {
            let message = format!("{finalizer:?} is not a valid finalizer");
            found.defect(crd.lines.of("finalizers"), message);
        }
    }
}

/// The groups of the Kubernetes project need a link to the review that approved them.
fn approval(crd: &Crd, found: &mut Assessment) {
    let group = format!(".{}", crd.group);
    let is_protected = group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io");
    let text = crd.annotations.get(APPROVAL).map_or("", String::as_str);
    if is_protected && !text.starts_with("unapproved") && AbsoluteUrl::of(text).is_none() {
        let message =
            format!("this group needs the annotation `{APPROVAL}`, with a URL or \"unapproved\"");
        found.defect(crd.lines.of("group"), message);
    }
}
