//! What in the new chart Helm or the API server would refuse.

use std::collections::BTreeSet;

use super::match_crds::Pair;
use crate::input::chart::{Contents, Shipped};
use crate::report::Outcome::{Fails, Ok};
use crate::report::{Delivery, Finding, Outcome};
use crate::rules::Rule;
use crate::{version, words};

pub fn findings(contents: &Contents) -> Vec<Finding> {
    let files = contents.defects.iter();
    let files = files.map(|(file, defect)| {
        Finding::new(Rule::CrdInvalid, &defect.message).at(file, defect.line)
    });
    // The text of a template that no values rendered has placeholders in it, and is not what a server would get.
    let crds = contents
        .crds
        .iter()
        .filter(|shipped| !shipped.unrendered)
        .filter_map(first_defect);
    let mut seen = BTreeSet::new();
    files
        .chain(crds)
        .filter(|finding| seen.insert((finding.file.clone(), finding.message.clone())))
        .collect()
}

fn first_defect(shipped: &Shipped) -> Option<Finding> {
    let (first, others) = shipped.defects().split_first()?;
    let mut message = format!(
        "the API server would refuse {}: {}",
        shipped.crd.name, first.message
    );
    if !others.is_empty() {
        message += &format!(" (and {})", words::count(others.len(), "more fault"));
    }
    Some(
        Finding::new(Rule::CrdInvalid, message)
            .at(&shipped.file, first.line)
            .about(&shipped.crd.name),
    )
}

/// A chart that has always been v1beta1 is for old clusters. One that goes back to it breaks on its users' clusters.
pub fn back_to_legacy_api(pair: &Pair, kube_version: &str) -> Option<Finding> {
    let is_gone = version::parse(kube_version)
        .is_some_and(|version| (version.major, version.minor) >= (1, 22));
    let new = pair
        .new
        .filter(|new| is_gone && new.legacy_api && pair.old.is_some_and(|old| !old.legacy_api))?;
    let message = format!(
        "{} goes back to apiextensions.k8s.io/v1beta1, which is not served from Kubernetes 1.22",
        pair.name
    );
    Some(
        Finding::new(Rule::CrdInvalid, message)
            .at(&new.file, new.crd.lines.start)
            .about(pair.name),
    )
}

/// What the invalid CRDs that an upgrade sends do to it, with Helm 3 and with Helm 4.
pub fn outcomes(contents: &Contents) -> [Outcome; 2] {
    let is_sent = |shipped: &&Shipped| {
        shipped.delivery == Delivery::Template || shipped.is_hook_of("upgrade")
    };
    let defects = contents
        .crds
        .iter()
        .filter(|shipped| shipped.enabled)
        .filter(is_sent)
        .flat_map(Shipped::defects);
    // Helm 3 lets the server drop unknown keys.
    defects
        .map(|defect| {
            if defect.is_unknown_key {
                [Ok, Fails]
            } else {
                [Fails; 2]
            }
        })
        .max()
        .unwrap_or_default()
}
