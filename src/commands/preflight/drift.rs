//! Live CRDs that are not what the release's chart says: older, newer, or another release's.

use super::Crds;
use crate::input::cluster::Owner;
use crate::judge::chart_diff::Comparison;
use crate::judge::upgrade::plan::Refusal;
use crate::report::{Change, Finding, Impact};
use crate::rules::Rule;
use crate::schema::diff;
use crate::words;

/// Also stops the plan from applying a CRD over a newer one, or over another release's.
pub fn find(comparison: &mut Comparison, installed: &Crds) -> Vec<Finding> {
    let (mut findings, mut unrecorded) = (Vec::new(), Vec::new());
    let version = comparison.old_version.clone().unwrap_or_default();
    for transition in &comparison.situation.crds {
        let name = &transition.name;
        let mut report =
            |rule, message: String| findings.push(Finding::new(rule, message).about(name));
        let Some(live) = &transition.live else {
            if installed.contains_key(name) {
                report(
                    Rule::CrdBehind,
                    format!("{name} is in the installed chart ({version}), but not in the cluster"),
                );
            }
            continue;
        };
        let upgrade: Vec<&Change> = comparison
            .changes
            .iter()
            .filter(|change| change.crd == *name)
            .collect();
        let mut blocker = None;
        if let Owner::Other(release) = &live.owner {
            let message = format!("{name} belongs to the release {release}");
            // Where it enters the manifest, the forecast has already said that Helm fails on it.
            if live.in_release || !transition.in_manifest {
                report(Rule::CrdOwnedElsewhere, message.clone());
                blocker = Some((
                    message,
                    "Upgrade the CRD through that release, or leave it out of this one.",
                ));
            }
        }
        let drift = installed
            .get(name)
            .map(|crd| diff::compare(Some(&live.crd), Some(crd), "", None));
        let is_current = transition.wanted.is_some()
            && !upgrade
                .iter()
                .any(|change| change.impact > Impact::Cosmetic);
        let newer = newer_parts(&upgrade, drift.as_deref());
        if !newer.is_empty() {
            let places = words::some_of(newer.into_iter().map(place), 3);
            let message = format!(
                "{name} in the cluster is ahead of the chart, which would take away {places}"
            );
            report(Rule::CrdAhead, message.clone());
            blocker = Some((
                message,
                "Choose a newer chart, or leave this CRD as it is and run Helm without it.",
            ));
        } else if let Some(drift) = &drift {
            let lacks = drift
                .iter()
                .filter(|change| change.impact > Impact::Cosmetic && !is_loss(change));
            let places = words::some_of(
                lacks.map(place).collect::<std::collections::BTreeSet<_>>(),
                3,
            );
            if !is_current && !places.is_empty() {
                report(
                    Rule::CrdBehind,
                    format!(
                        "{name} in the cluster is behind the installed chart ({version}) at {places}"
                    ),
                );
            }
        } else if !is_current {
            unrecorded.push(name);
        }
        let is_written = transition.in_manifest
            || comparison
                .plan
                .crds
                .get(name)
                .is_some_and(|steps| steps.apply);
        if let Some((reason, step)) = blocker.filter(|_| is_written && !is_current) {
            comparison.plan.refusals.push(Refusal {
                reason,
                steps: vec![step.into()],
            });
        }
    }
    if !unrecorded.is_empty() {
        let names = words::some_of(unrecorded, 2);
        let remark = format!(
            "the release has no record of {names}; to look for drift, name its chart with --against"
        );
        comparison.remarks.push(remark);
    }
    findings
}

fn is_loss(change: &Change) -> bool {
    matches!(
        change.rule,
        Rule::FieldRemoved | Rule::VersionRemoved | Rule::EnumNarrowed
    )
}

/// What the live CRD has that neither chart has. Without the installed chart, a CRD that only loses counts as newer.
fn newer_parts<'a>(upgrade: &[&'a Change], drift: Option<&[Change]>) -> Vec<&'a Change> {
    let is_gain = |change: &&Change| {
        matches!(
            change.rule,
            Rule::FieldAdded | Rule::VersionAdded | Rule::EnumWidened
        )
    };
    let is_newer = |loss: &&Change| match drift {
        Some(drift) => drift.iter().any(|other| {
            (other.rule, &other.version, &other.path) == (loss.rule, &loss.version, &loss.path)
        }),
        None => !upgrade.iter().any(is_gain),
    };
    upgrade
        .iter()
        .copied()
        .filter(|change| is_loss(change))
        .filter(is_newer)
        .collect()
}

fn place(change: &Change) -> String {
    let parts: Vec<&str> = [&change.version, &change.path]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    if parts.is_empty() {
        "its definition".into()
    } else {
        parts.join(" ")
    }
}
