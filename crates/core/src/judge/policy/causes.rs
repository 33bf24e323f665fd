//! The reasons for which a release needs a bump or a note.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::comparison::Comparison;
use crate::judge::upgrade::{self, CrdHazard, Hazard};
use crate::model::config::Config;
use crate::model::config::presets::Cell;
use crate::report::{Change, Impact, Mark, Outcome};
use crate::rules::Rule;
use crate::words::{count, some_of};

#[derive(Clone, Copy)]
pub enum Reason<'a> {
    Change(&'a Change, Cell),
    /// The upgrade deletes this CRD, or fails on it.
    Harm(&'a str, Outcome),
}

impl<'a> Reason<'a> {
    /// The row of the policy that it falls under.
    pub fn cell(self) -> Cell {
        match self {
            Self::Change(_, cell) => cell,
            Self::Harm(..) => Cell::Breaking,
        }
    }

    pub fn crd(self) -> &'a str {
        match self {
            Self::Change(change, _) => &change.crd,
            Self::Harm(crd, _) => crd,
        }
    }

    pub fn change(self) -> Option<&'a Change> {
        match self {
            Self::Change(change, _) => Some(change),
            Self::Harm(..) => None,
        }
    }
}

/// The harms under any values, and then the `changes` that are not ignored.
pub fn all<'a>(
    comparison: &'a Comparison,
    changes: &'a [Change],
    config: &Config,
) -> Vec<Reason<'a>> {
    let undelivered = undelivered(comparison);
    let mut reasons: Vec<Reason> = harms(comparison)
        .into_iter()
        .map(|(crd, outcome)| Reason::Harm(crd, outcome))
        .collect();
    for change in changes.iter().filter(|change| change.ignored.is_none()) {
        let is_delivered = !undelivered.contains(change.crd.as_str());
        reasons
            .extend(cell_of(change, is_delivered, config).map(|cell| Reason::Change(change, cell)));
    }
    reasons
}

/// The CRDs that an upgrade deletes or fails on, under some values.
pub fn harms(comparison: &Comparison) -> BTreeMap<&str, Outcome> {
    let mut harms = BTreeMap::new();
    for hazard in comparison.evaluations.iter().flat_map(|it| &it.hazards) {
        let outcome = upgrade::with_helm(hazard).worst();
        if let Some(crd) = hazard.crd()
            && outcome >= Outcome::Fails
            // A guard that stops the upgrade asks no more of users than a CRD that stays old.
            && !matches!(hazard, Hazard::Crd(_, CrdHazard::NotApplied))
        {
            let worst = harms.entry(crd).or_insert(outcome);
            *worst = outcome.max(*worst);
        }
    }
    harms
}

/// The CRDs whose changes a plain upgrade does not deliver, under some values.
pub fn undelivered(comparison: &Comparison) -> BTreeSet<&str> {
    comparison
        .evaluations
        .iter()
        .flat_map(|it| &it.undelivered)
        .map(String::as_str)
        .collect()
}

/// The row of the policy, by what users have to do about the change.
fn cell_of(change: &Change, is_delivered: bool, config: &Config) -> Option<Cell> {
    if change.impact != Impact::Compatible {
        return Cell::of(counted_impact(change, config), is_delivered);
    }
    let is_implicit = matches!(
        change.path.as_deref(),
        Some(".apiVersion" | ".kind" | ".metadata")
    );
    Some(match change.rule {
        // These only spell out what held anyway.
        Rule::ListTypeChanged | Rule::MapTypeChanged => Cell::Cosmetic,
        Rule::DefaultAdded | Rule::DefaultChanged | Rule::DefaultRemoved => Cell::Cosmetic,
        Rule::FieldAdded | Rule::FieldRemoved if is_implicit => Cell::Cosmetic,
        // The field works with the CRD that clusters have.
        _ if change.marks.contains(&Mark::BesideUnknown) && change.new.get("default").is_none() => {
            Cell::CompatibleDelivered
        }
        _ if !is_delivered => Cell::CompatibleUndelivered,
        Rule::CrdAdded
        | Rule::VersionAdded
        | Rule::VersionServed
        | Rule::FieldAdded
        | Rule::SelectableFieldAdded
        | Rule::ScaleSubresourceAdded
        | Rule::StatusSubresourceAdded => Cell::CompatibleDelivered,
        _ => Cell::FixDelivered,
    })
}

/// The configuration can lower a change that has a mark.
fn counted_impact(change: &Change, config: &Config) -> Impact {
    match change
        .marks
        .iter()
        .filter_map(|mark| config.lower.get(mark))
        .min()
    {
        Some(&lowered) => lowered.min(change.impact),
        None => change.impact,
    }
}

/// The gravest of `reasons`, as a clause.
pub fn because(reasons: &[Reason]) -> String {
    for (outcome, verb) in [(Outcome::Deletes, "deletes"), (Outcome::Fails, "fails on")] {
        let harmed = reasons
            .iter()
            .filter(|reason| matches!(reason, Reason::Harm(_, own) if *own == outcome));
        let harmed: Vec<&str> = harmed.map(|reason| reason.crd()).collect();
        if !harmed.is_empty() {
            return format!("`helm upgrade` {verb} {}", some_of(&harmed, 3));
        }
    }
    let worst = reasons
        .iter()
        .map(|reason| reason.cell())
        .max()
        .unwrap_or(Cell::Cosmetic);
    let in_cells = |cells: &[Cell]| {
        reasons
            .iter()
            .filter(|reason| cells.contains(&reason.cell()))
            .count()
    };
    let changes_are = |word: &str| match in_cells(&[worst]) {
        1 => format!("1 CRD change is {word}"),
        number => format!("{number} CRD changes are {word}"),
    };
    match worst {
        Cell::Breaking => changes_are("breaking"),
        Cell::RiskyDelivered => changes_are("risky"),
        Cell::CompatibleUndelivered | Cell::RiskyUndelivered => {
            let changes = in_cells(&[Cell::CompatibleUndelivered, Cell::RiskyUndelivered]);
            format!(
                "`helm upgrade` will not deliver {}",
                count(changes, "CRD change")
            )
        }
        Cell::Cosmetic | Cell::FixDelivered | Cell::CompatibleDelivered => {
            format!("it has {}", count(reasons.len(), "CRD change"))
        }
    }
}
