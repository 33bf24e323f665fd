//! The part of a note that lists what changed.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::{list, text};
use crate::escape::markdown_code as code;
use crate::judge::Comparison;
use crate::report::{Change, Impact};
use crate::schema::crd::Crd;
use crate::words::some_of;

pub fn paragraphs(comparison: &Comparison, changes: &[Change]) -> Vec<String> {
    let crds = with_own_kind(comparison);
    let mut paragraphs = Vec::new();
    for (impact, title) in [
        (Impact::Breaking, "Breaking CRD changes"),
        (Impact::Risky, "CRD changes to review"),
        (Impact::Compatible, "Compatible CRD changes"),
    ] {
        let chosen = changes
            .iter()
            .filter(|change| change.impact == impact && change.ignored.is_none());
        paragraphs.extend(list(title, &lines(chosen, &crds)));
    }
    if paragraphs.is_empty()
        && changes
            .iter()
            .any(|change| change.impact == Impact::Cosmetic)
    {
        paragraphs.push("Only descriptions, labels or annotations of the CRDs changed.".into());
    }
    paragraphs
}

/// A line for each edit, with the kinds that share it.
fn lines<'a>(
    changes: impl Iterator<Item = &'a Change>,
    crds: &BTreeMap<&str, &Crd>,
) -> Vec<String> {
    let mut shared = BTreeMap::<(Option<&str>, &str), BTreeSet<String>>::new();
    for change in changes {
        let subject = subject(change, crds.get(change.crd.as_str()).copied());
        shared
            .entry((change.path.as_deref(), &change.message))
            .or_default()
            .insert(subject);
    }
    let mut lines = Vec::new();
    for ((path, message), subjects) in shared {
        let path = path
            .map(|path| format!(", {}", code(path)))
            .unwrap_or_default();
        lines.push(format!(
            "- {}{path}: {}",
            some_of(subjects, 4),
            text(message)
        ));
    }
    lines.sort();
    lines
}

/// The CRDs whose kind no other CRD has, by name.
fn with_own_kind(comparison: &Comparison) -> BTreeMap<&str, &Crd> {
    let transitions = comparison
        .evaluations
        .iter()
        .flat_map(|it| &it.upgrade)
        .flat_map(|upgrade| &upgrade.crds);
    let mut by_kind = BTreeMap::<&str, Vec<&Crd>>::new();
    for shipped in transitions.filter_map(|crd| crd.offered.as_ref().or(crd.old.as_ref())) {
        by_kind
            .entry(&shipped.crd.names.kind)
            .or_default()
            .push(&shipped.crd);
    }
    let sole = by_kind.values().filter_map(|crds| {
        crds.first()
            .filter(|first| crds.iter().all(|crd| crd.name == first.name))
    });
    sole.map(|crd| (crd.name.as_str(), *crd)).collect()
}

/// The kind, with the API version where there are several. The full name where the kind would not tell.
fn subject(change: &Change, crd: Option<&Crd>) -> String {
    match (&change.version, crd) {
        (None, _) => code(&change.crd),
        (Some(version), None) => format!("{} {}", code(&change.crd), text(version)),
        (Some(version), Some(crd)) if crd.versions.len() > 1 => {
            format!("{} {}", code(&crd.names.kind), text(version))
        }
        (Some(_), Some(crd)) => code(&crd.names.kind),
    }
}
