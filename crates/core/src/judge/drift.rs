//! Whether a live CRD is older or newer than the charts of its release.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::upgrade::place_of;
use crate::model::cluster::{LiveCrd, Records};
use crate::report::{Change, Impact};
use crate::rules::Rule;
use crate::schema::crd::Crd;
use crate::schema::{KubeVersion, diff};

#[derive(Debug, Default, PartialEq)]
pub struct Drift {
    /// The places at which it is not yet as the installed chart has it.
    pub behind: Vec<String>,
    /// The places at which it allows what no chart of the release does.
    pub ahead: Vec<String>,
    /// The worst that applying the installed chart's CRD does.
    pub impact: Impact,
}

impl Drift {
    /// `next` is the CRD of the chart that the release is about to get.
    pub fn of(
        live: &LiveCrd,
        records: &Records,
        next: Option<&Arc<Crd>>,
        kube: Option<KubeVersion>,
    ) -> Self {
        let changes_to = |crd: &Arc<Crd>| {
            let applied = live.after_applying(crd);
            let mut changes = diff::compare(Some(&live.crd), Some(&applied), "", kube);
            changes.retain(|change| change.impact > Impact::Cosmetic);
            changes
        };
        let Some(installed) = records.installed.get(&live.crd.name) else {
            // With no record to go by, a CRD that only loses counts as newer.
            let changes = next.map(changes_to).unwrap_or_default();
            let only_loses = !changes.iter().any(is_gain);
            return Self {
                ahead: places(changes.iter().filter(|it| only_loses && is_loss(it))),
                ..Self::default()
            };
        };
        let changes = changes_to(installed);
        if changes.is_empty() {
            return Self::default();
        }
        let earlier = records.earlier.iter().filter(|it| it.name == live.crd.name);
        let to_earlier: Vec<Vec<Change>> = earlier.map(changes_to).collect();
        let to_next = next.map(changes_to);

        // Validation mostly grows with time, so a CRD that is laxer is newer only if it lacks nothing.
        let lacks_something = changes.iter().any(is_gain);
        let is_surplus = |change: &&Change| {
            (is_loss(change) || change.impact == Impact::Breaking && !lacks_something)
                && to_earlier.iter().all(|others| is_among(change, others))
        };
        let (surplus, rest): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(is_surplus);
        // A newer CRD may have a default or a storage version of its own, and still lack nothing.
        let is_newer = !surplus.is_empty() && !lacks_something;
        let is_next = to_next.as_ref().is_some_and(Vec::is_empty);
        let ahead = surplus
            .into_iter()
            .filter(|change| to_next.iter().all(|others| is_among(change, others)));
        Self {
            behind: places(rest.into_iter().filter(|_| !is_newer && !is_next)),
            ahead: places(ahead),
            impact: Impact::of(&changes),
        }
    }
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

/// Whether `others` make the same change, or remove the field or the version that it is in.
fn is_among(change: &Change, others: &[Change]) -> bool {
    let place = place_of(change);
    others
        .iter()
        .any(|other| match place.strip_prefix(&place_of(other)) {
            Some("") => other.rule == change.rule || is_loss(other),
            Some(below) => is_loss(other) && below.starts_with([' ', '.', '[']),
            None => false,
        })
}

fn places<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<String> {
    let places: BTreeSet<String> = changes.map(place_of).collect();
    let named = |place: String| {
        if place.is_empty() {
            "its definition".into()
        } else {
            place
        }
    };
    places.into_iter().map(named).collect()
}
