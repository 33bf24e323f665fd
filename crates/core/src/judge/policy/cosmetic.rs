//! Notes on changes that Helm does not deliver, and that no cluster needs.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::{self, Reason};
use crate::judge::comparison::Comparison;
use crate::model::config::presets::Cell;
use crate::report::{Change, Finding};
use crate::rules::Rule;
use crate::words::count;

/// The undelivered CRDs with only such changes, each with its first change.
pub fn reworded<'a>(
    reasons: &[Reason<'a>],
    comparison: &Comparison,
) -> BTreeMap<&'a str, &'a Change> {
    let undelivered = causes::undelivered(comparison);
    let graver = reasons
        .iter()
        .filter(|reason| reason.cell() != Cell::Cosmetic);
    let graver: BTreeSet<&str> = graver.map(|reason| reason.crd()).collect();
    let mut first_changes = BTreeMap::new();
    for change in reasons.iter().filter_map(|reason| reason.change()) {
        let crd = change.crd.as_str();
        if undelivered.contains(crd) && !graver.contains(crd) {
            first_changes.entry(crd).or_insert(change);
        }
    }
    first_changes
}

/// One finding for all the CRDs in which only a version differs, and one for each other CRD.
pub fn findings(reworded: &BTreeMap<&str, &Change>, comparison: &Comparison) -> Vec<Finding> {
    let only_version = |change: &&Change| {
        comparison
            .evaluations
            .iter()
            .any(|it| it.only_version_differs.contains(&change.crd))
    };
    let (embedded, other): (Vec<&Change>, Vec<&Change>) =
        reworded.values().copied().partition(only_version);
    let mut findings = Vec::new();
    if let Some(first) = embedded.first() {
        let crds = count(embedded.len(), "CRD");
        let message = format!(
            "the chart's or the app's version is written into {crds}, so each release changes them"
        );
        findings
            .push(Finding::new(Rule::VersionEmbeddedInCrd, message).at(&first.file, first.line));
    }
    for first in other {
        let message = format!(
            "`helm upgrade` leaves {} as it was, which works as the new one does",
            first.crd
        );
        findings.push(
            Finding::new(Rule::CosmeticChangeUndelivered, message)
                .at(&first.file, first.line)
                .about(&first.crd),
        );
    }
    findings
}
