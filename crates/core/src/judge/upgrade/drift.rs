//! The hazards that only a live cluster shows: CRDs that are older, newer or another's, and what its server refuses.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::hazard::{CrdHazard, Hazard};
use super::plan::Plan;
use super::transition::{Transition, Upgrade, place_of};
use crate::model::chart::Operation;
use crate::model::cluster::{DryRun, LiveCrd, Owner, Records};
use crate::remark::{Remark, RemarkId};
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::schema::diff;
use crate::words;

/// An upgrade of a live cluster, and what Helm has recorded of its past.
pub struct Drift<'a> {
    pub upgrade: &'a Upgrade,
    /// From the live CRDs to the new chart's.
    pub changes: &'a [Change],
    pub records: &'a Records,
    /// The steps for the other hazards.
    pub plan: &'a Plan,
}

impl Drift<'_> {
    pub fn hazards(&self) -> Vec<Hazard> {
        let mut hazards = Vec::new();
        for crd in &self.upgrade.crds {
            let found = match &crd.live {
                Some(live) => self.of_live(crd, live),
                None if self.records.installed.contains_key(&crd.name) => {
                    vec![CrdHazard::Missing {
                        installed: self.records.version.clone(),
                    }]
                }
                None => Vec::new(),
            };
            hazards.extend(
                found
                    .into_iter()
                    .map(|hazard| Hazard::Crd(crd.clone(), hazard)),
            );
        }
        hazards
    }

    /// Names the CRDs that differ from the new chart's, and that nothing is known of in the installed one.
    pub fn remark(&self) -> Option<Remark> {
        let is_unrecorded = |crd: &&Arc<Transition>| {
            crd.live.is_some()
                && !is_current(crd)
                && !self.records.installed.contains_key(&crd.name)
        };
        let names: Vec<&String> = self
            .upgrade
            .crds
            .iter()
            .filter(is_unrecorded)
            .map(|crd| &crd.name)
            .collect();
        if names.is_empty() || self.upgrade.operation == Operation::Install {
            return None;
        }
        let names = words::some_of(names, 2);
        let text = format!(
            "the release has no record of {names}; to look for drift, name its chart with --against"
        );
        Some(Remark::new(RemarkId::DriftUnknown, text))
    }

    fn of_live(&self, crd: &Transition, live: &LiveCrd) -> Vec<CrdHazard> {
        let is_overwritten = (crd.in_manifest || self.plan.applies(&crd.name)) && !is_current(crd);
        let mut found = Vec::new();
        // Where it enters the manifest, Helm fails on it, which is a hazard already.
        if let Owner::Other(release) = &live.owner
            && (live.in_release || !crd.in_manifest)
        {
            found.push(CrdHazard::OwnedElsewhere {
                release: release.clone(),
                is_overwritten,
            });
        }
        let to_installed = self
            .records
            .installed
            .get(&crd.name)
            .map(|installed| self.compare(&live.crd, installed));
        let is_from_earlier_chart = self.is_from_earlier_chart(&live.crd);
        let to_new: Vec<&Change> = self
            .changes
            .iter()
            .filter(|change| change.crd == crd.name)
            .collect();
        let newer = newer_parts(&to_new, to_installed.as_deref());
        if !newer.is_empty() && !is_from_earlier_chart {
            found.push(CrdHazard::Ahead {
                places: places(newer),
                is_overwritten,
            });
        } else if let Some(drift) = &to_installed
            && !is_current(crd)
        {
            let lags = drift.iter().filter(|change| {
                change.impact > Impact::Cosmetic && (is_from_earlier_chart || !is_loss(change))
            });
            let places = places(lags);
            if !places.is_empty() {
                found.push(CrdHazard::Behind {
                    installed: self.records.version.clone(),
                    places,
                });
            }
        }
        found
    }

    /// Whether an older chart of this release had this very CRD, which plain upgrades have then left in place.
    fn is_from_earlier_chart(&self, live: &Crd) -> bool {
        let mut earlier = self
            .records
            .earlier
            .iter()
            .filter(|crd| crd.name == live.name);
        earlier.any(|crd| {
            self.compare(live, crd)
                .iter()
                .all(|change| change.impact <= Impact::Cosmetic)
        })
    }

    fn compare(&self, live: &Crd, other: &Crd) -> Vec<Change> {
        diff::compare(Some(live), Some(other), "", self.upgrade.kube)
    }
}

/// Whether the cluster has the new chart's CRD already, but for its wording.
fn is_current(crd: &Transition) -> bool {
    crd.wanted.is_some() && crd.impact <= Impact::Cosmetic
}

fn is_loss(change: &Change) -> bool {
    matches!(
        change.rule,
        Rule::FieldRemoved | Rule::VersionRemoved | Rule::EnumNarrowed
    )
}

fn is_gain(change: &Change) -> bool {
    matches!(
        change.rule,
        Rule::FieldAdded | Rule::VersionAdded | Rule::EnumWidened
    )
}

/// What the live CRD has that neither chart has. Without the installed chart, a CRD that only loses counts as newer.
fn newer_parts<'a>(to_new: &[&'a Change], to_installed: Option<&[Change]>) -> Vec<&'a Change> {
    let losses = to_new.iter().copied().filter(|change| is_loss(change));
    let is_same = |one: &Change, other: &Change| {
        one.rule == other.rule && one.version == other.version && one.path == other.path
    };
    match to_installed {
        Some(drift) => losses
            .filter(|loss| drift.iter().any(|other| is_same(loss, other)))
            .collect(),
        None if to_new.iter().any(|change| is_gain(change)) => Vec::new(),
        None => losses.collect(),
    }
}

pub fn places<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<String> {
    let places: BTreeSet<String> = changes.into_iter().map(place_of).collect();
    let named = |place: String| {
        if place.is_empty() {
            "its definition".into()
        } else {
            place
        }
    };
    places.into_iter().map(named).collect()
}

/// The hazard in the server's answer to a CRD, unless one of the `known` hazards is the same refusal.
pub fn of_dry_run(crd: &Arc<Transition>, answer: &DryRun, known: &[Hazard]) -> Option<Hazard> {
    let is_foreseen = known.iter().any(|hazard| match hazard {
        Hazard::Crd(other, CrdHazard::ImmutableField(_) | CrdHazard::StoredVersionDropped(_)) => {
            other.name == crd.name
        }
        Hazard::Invalid(invalid) => invalid
            .shipped()
            .is_some_and(|shipped| shipped.crd.name == crd.name),
        _ => false,
    });
    let hazard = match answer {
        DryRun::Accepted | DryRun::Forbidden => return None,
        DryRun::Conflict(said) => CrdHazard::FieldConflict(said.clone()),
        DryRun::MergeRefused(_) | DryRun::Refused(_) if is_foreseen => return None,
        DryRun::MergeRefused(said) => CrdHazard::MergeRefused(said.clone()),
        DryRun::Refused(said) => CrdHazard::ServerRefuses(said.clone()),
    };
    Some(Hazard::Crd(crd.clone(), hazard))
}
