//! What a note has to do for each CRD, and what it has to tell.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::Reason;
use super::notes::{ManualStep, NotedCrd, Part, Topic, field_name};
use crate::judge::comparison::Comparison;
use crate::judge::upgrade::{Deployer, Transition};
use crate::model::config::presets::Cell;
use crate::model::kubectl::ApplyFacts;
use crate::report::{Change, Delivery, Impact};
use crate::rules::Rule;
use crate::schema::apiserver::ANNOTATION_BYTES;

/// Every CRD of the chart. Only those for which the policy has `reasons` to ask a note need a command in it.
pub fn noted_crds(comparison: &Comparison, reasons: &[Reason]) -> Vec<NotedCrd> {
    let plan = comparison.plan(Deployer::HELMS);
    let needs_note: BTreeSet<&str> = reasons.iter().map(|reason| reason.crd()).collect();
    let crds = comparison.evaluations.iter().flat_map(|it| &it.crds);
    let names: BTreeSet<&String> = crds.map(|crd| &crd.name).collect();
    let transitions = transitions(comparison);
    let noted = |name: &String| {
        let action = if !needs_note.contains(name.as_str()) {
            None
        } else if plan.prepares(name) {
            Some(ManualStep::Prepare)
        } else {
            plan.applies(name).then_some(ManualStep::Apply)
        };
        let transition = transitions.get(name.as_str());
        let shipped = transition.and_then(|crd| crd.offered.as_ref().or(crd.old.as_ref()));
        NotedCrd {
            name: name.clone(),
            file: shipped.map(|it| it.file.clone()).unwrap_or_default(),
            facts: match transition {
                Some(crd) if action.is_some() => facts(crd),
                _ => ApplyFacts::default(),
            },
            is_templated: shipped
                .is_some_and(|it| matches!(it.delivery, Delivery::Template | Delivery::Hook)),
            runs_into_next: shipped.is_some_and(|it| it.runs_into_next),
            action,
        }
    };
    names.into_iter().map(noted).collect()
}

/// Of the variants of a CRD, the first that a plain upgrade leaves to users, or else the first.
fn transitions(comparison: &Comparison) -> BTreeMap<&str, &Transition> {
    let mut transitions = BTreeMap::<&str, &Transition>::new();
    let upgrades = comparison.evaluations.iter().flat_map(|it| &it.upgrade);
    for crd in upgrades.flat_map(|upgrade| &upgrade.crds) {
        let chosen = transitions.entry(&crd.name).or_insert(crd);
        if chosen.is_sent() && !crd.is_sent() && crd.differs() {
            *chosen = crd;
        }
    }
    transitions
}

/// What a note on `reasons` would name. Some changes have nothing to put into words.
pub fn topics(comparison: &Comparison, reasons: &[Reason]) -> Vec<Topic> {
    let transitions = transitions(comparison);
    let mut topics = BTreeSet::new();
    for reason in reasons {
        let change = reason.change();
        let impact = match reason.cell() {
            Cell::Cosmetic => continue,
            Cell::FixDelivered | Cell::CompatibleDelivered | Cell::CompatibleUndelivered => {
                Impact::Compatible
            }
            Cell::RiskyDelivered | Cell::RiskyUndelivered => Impact::Risky,
            Cell::Breaking => Impact::Breaking,
        };
        let transition = transitions.get(reason.crd());
        let shipped = transition.and_then(|crd| crd.offered.as_ref().or(crd.old.as_ref()));
        let kind = shipped.map(|it| it.crd.names.kind.as_str());
        topics.insert(Topic {
            rule: change.map(|change| change.rule),
            impact,
            crd: reason.crd().into(),
            kind: kind
                .filter(|it| !it.is_empty())
                .unwrap_or(reason.crd())
                .into(),
            part: change.map_or(Part::Whole, part),
        });
    }
    Vec::from_iter(topics)
}

fn part(change: &Change) -> Part {
    match (&change.path, &change.version) {
        (Some(path), _) if field_name(path).is_some() => Part::Field(path.clone()),
        (_, Some(version))
            if matches!(change.rule, Rule::VersionRemoved | Rule::VersionUnserved) =>
        {
            Part::ApiVersion(version.clone())
        }
        _ => Part::Whole,
    }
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
