//! What a note has to do for each CRD.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::Reason;
use super::notes::{ManualStep, NotedCrd};
use crate::judge::comparison::Comparison;
use crate::judge::upgrade::{Deployer, Transition};
use crate::model::kubectl::ApplyFacts;
use crate::report::Delivery;
use crate::schema::apiserver::ANNOTATION_BYTES;

/// Every CRD of the chart. Only those for which the policy has `reasons` to ask a note need a command in it.
pub fn noted_crds(comparison: &Comparison, reasons: &[Reason]) -> Vec<NotedCrd> {
    let plan = comparison.plan(Deployer::HELMS);
    let needs_note: BTreeSet<&str> = reasons.iter().map(|reason| reason.crd()).collect();
    let mut names = BTreeSet::new();
    let mut files = BTreeMap::new();
    let mut transitions = BTreeMap::new();
    for evaluation in &comparison.evaluations {
        names.extend(evaluation.crds.iter().map(|crd| &crd.name));
        for change in &evaluation.changes {
            files.entry(&change.crd).or_insert(&change.file);
        }
        for crd in evaluation.upgrade.iter().flat_map(|upgrade| &upgrade.crds) {
            transitions.entry(&crd.name).or_insert(crd);
        }
    }
    let noted = |name: &String| {
        let action = if !needs_note.contains(name.as_str()) {
            None
        } else if plan.prepares(name) {
            Some(ManualStep::Prepare)
        } else {
            plan.applies(name).then_some(ManualStep::Apply)
        };
        NotedCrd {
            name: name.clone(),
            file: files
                .get(name)
                .map(|file| file.to_string())
                .unwrap_or_default(),
            facts: match transitions.get(name) {
                Some(crd) if action.is_some() => facts(crd),
                _ => ApplyFacts::default(),
            },
            is_templated: transitions.get(name).is_some_and(|crd| {
                matches!(crd.delivery(), Some(Delivery::Template | Delivery::Hook))
            }),
            action,
        }
    };
    names.into_iter().map(noted).collect()
}

fn facts(crd: &Transition) -> ApplyFacts {
    ApplyFacts {
        is_new: crd.live.is_none(),
        versions_differ: crd
            .both()
            .is_some_and(|(live, wanted)| live.versions != wanted.versions),
        is_large: crd
            .wanted
            .as_ref()
            .is_some_and(|it| it.source.json_bytes > ANNOTATION_BYTES),
    }
}
