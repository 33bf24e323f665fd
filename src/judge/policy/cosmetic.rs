//! Warnings about changes of wording that Helm does not deliver.

use std::collections::BTreeMap;

use super::Handling;
use crate::report::{Change, Finding};
use crate::rules::Rule;
use crate::words::count;

/// One finding for all the CRDs in which only a version differs, and one for each other CRD.
pub fn findings(changes: &[&Change], crds: &BTreeMap<String, Handling>) -> Vec<Finding> {
    let first_of_each: BTreeMap<&str, &Change> = changes
        .iter()
        .rev()
        .map(|&it| (it.crd.as_str(), it))
        .collect();
    let only_version = |change: &&Change| {
        crds.get(&change.crd)
            .is_some_and(|it| it.only_version_differs)
    };
    let (embedded, other): (Vec<&Change>, Vec<&Change>) =
        first_of_each.into_values().partition(only_version);
    let for_chart = embedded.first().map(|first| {
        let crds = count(embedded.len(), "CRD");
        let message = format!(
            "the chart's or the app's version is written into {crds}, so each release changes them"
        );
        Finding::new(Rule::VersionEmbeddedInCrd, message).at(&first.file, first.line)
    });
    let for_crd = |first: &Change| {
        let message = format!(
            "only the wording of {} changed, and `helm upgrade` will not deliver it",
            first.crd
        );
        Finding::new(Rule::CosmeticChangeUndelivered, message)
            .at(&first.file, first.line)
            .about(&first.crd)
    };
    for_chart
        .into_iter()
        .chain(other.into_iter().map(for_crd))
        .collect()
}
