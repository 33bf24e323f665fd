//! Two versions of a chart under every set of values: the given ones, and those of each profile.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::age::Keys;
use super::chart_diff;
use super::evaluation::Evaluation;
use super::kubernetes::{ServerHazard, caution_keys};
use super::upgrade::paths::Path;
use super::upgrade::{self, Deployer, Hazard, Plan, Step, remedy};
use crate::remark::{Remark, RemarkId};
use crate::report::{Change, CrdEntry, Finding, Impact, Outcome, PlainUpgrade};
use crate::rules::Rule;

#[derive(Debug, Clone, Default)]
pub struct Comparison {
    pub name: String,
    pub path: String,
    /// The name of the old chart, if it had another.
    pub old_name: Option<String>,
    /// `None` for a new chart.
    pub old_version: Option<String>,
    pub new_version: String,
    /// That of the given values comes first.
    pub evaluations: Vec<Evaluation>,
    /// The findings on what the chart takes from outside: generated CRDs, dependencies and reused values.
    pub outside: Vec<Finding>,
    /// The upgrades from earlier releases, where those were judged.
    pub paths: Vec<Path>,
}

/// A hazard that users are told of.
pub struct Described<'a> {
    pub hazard: &'a Hazard,
    pub finding: Finding,
}

impl Described<'_> {
    /// The message serves as the key of a hazard that holds no size, cost or count of faults.
    pub(super) fn keys(&self) -> Keys {
        match self.hazard {
            Hazard::Invalid(invalid) => invalid.keys(),
            Hazard::Install(fault) => fault.keys(),
            Hazard::Server(ServerHazard::Rule {
                shipped, caution, ..
            }) => caution_keys(shipped, caution),
            _ => Keys::of_finding(&self.finding),
        }
    }
}

impl Comparison {
    /// Each CRD with its variants, as the evaluation that shows the most of it has them.
    pub fn crds(&self) -> Vec<CrdEntry> {
        let weight =
            |variants: &[CrdEntry]| variants.iter().map(|crd| (crd.impact, crd.enabled)).max();
        let mut by_name = BTreeMap::<&str, &[CrdEntry]>::new();
        for variants in self
            .evaluations
            .iter()
            .flat_map(|it| it.crds.chunk_by(|a, b| a.name == b.name))
        {
            let Some(first) = variants.first() else {
                continue;
            };
            let chosen = by_name.entry(&first.name).or_insert(variants);
            if weight(variants) > weight(chosen) {
                *chosen = variants;
            }
        }
        by_name.into_values().flatten().cloned().collect()
    }

    /// Every change under any values, once.
    pub fn changes(&self) -> Vec<&Change> {
        chart_diff::changes(self.evaluations.iter().map(|it| it.changes.as_slice()))
    }

    pub fn impact(&self) -> Impact {
        Impact::of(self.evaluations.iter().flat_map(|it| &it.changes))
    }

    /// For each Helm, the worst outcome under any of the values.
    pub fn plain_upgrade(&self) -> Option<PlainUpgrade> {
        let outcomes = self
            .evaluations
            .iter()
            .filter_map(Evaluation::plain_upgrade);
        outcomes.reduce(|one, other| PlainUpgrade {
            helm3: one.helm3.max(other.helm3),
            helm4: one.helm4.max(other.helm4),
        })
    }

    /// Whether any CRD changed, or a plain upgrade is not enough.
    pub fn has_news(&self) -> bool {
        self.impact() > Impact::None
            || self
                .plain_upgrade()
                .is_some_and(|outcome| outcome.worst() > Outcome::Ok)
    }

    pub fn remarks(&self) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for remark in self.evaluations.iter().flat_map(|it| &it.remarks) {
            if !remarks.contains(remark) {
                remarks.push(remark.clone());
            }
        }
        let worst = self
            .evaluations
            .iter()
            .min_by_key(|it| Reverse(it.plain_upgrade().map(PlainUpgrade::worst)));
        if let Some(profile) = worst.and_then(|worst| worst.profile.as_ref()) {
            remarks.push(Remark::new(
                RemarkId::Profile,
                format!("the outcome is that of the profile {profile}, which fares worst"),
            ));
        }
        remarks
    }

    /// Invalid CRDs, and then the gravest hazard first.
    pub fn described(&self) -> Vec<Described<'_>> {
        let hazards = self.evaluations.iter().flat_map(|it| &it.hazards);
        let mut all: Vec<Described> = hazards
            .filter_map(|hazard| {
                Some(Described {
                    hazard,
                    finding: upgrade::describe(hazard)?,
                })
            })
            .collect();
        all.sort_by_key(|Described { hazard, finding }| match finding.rule {
            Rule::CrdInvalid => None,
            rule => Some((
                Reverse(upgrade::with_helm(hazard).worst()),
                rule,
                !hazard.is_under_given_values(),
            )),
        });
        let mut told = BTreeSet::new();
        let mut messages = BTreeSet::new();
        all.retain(|Described { hazard, finding }| {
            // A hazard that the variants of a CRD share is told for the given values, if they have it.
            let is_first_of_crd = hazard
                .crd()
                .is_none_or(|crd| told.insert((finding.rule, crd)));
            (is_first_of_crd || hazard.is_under_given_values())
                && messages.insert((finding.file.clone(), finding.message.clone()))
        });
        all
    }

    /// The steps of an upgrade that is safe with each of `deployers`. It refuses only for the values in use.
    pub fn plan(&self, deployers: &[Deployer]) -> Plan {
        let mut in_use = Vec::new();
        let mut for_other_values = Vec::new();
        for evaluation in &self.evaluations {
            for hazard in &evaluation.hazards {
                let steps = deployers.iter().flat_map(|&it| remedy(hazard, it));
                if evaluation.profile.is_none() && hazard.is_under_given_values() {
                    in_use.extend(steps);
                } else {
                    for_other_values.extend(steps.filter(|it| !matches!(it, Step::Refuse(_))));
                }
            }
        }
        Plan::new(in_use.into_iter().chain(for_other_values))
    }
}
