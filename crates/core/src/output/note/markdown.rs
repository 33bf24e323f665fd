//! The note as a whole.

use std::collections::BTreeMap;

use super::advice::how_to_find;
use super::blocks::{folded, list, text};
use super::crd_index::CrdIndex;
use super::opening::opening;
use super::steps::{self, Work};
use super::{changes, controllers, other_ways};
use crate::judge::kubernetes::ServerHazard;
use crate::judge::upgrade::{CrdHazard, Hazard, ResourceHazard};
use crate::judge::{Comparison, Described};
use crate::output::steps::Publication;
use crate::report::{Change, Impact};
use crate::words::all_of;

/// A longer list of consequences is folded.
const MOST_OPEN_LINES: usize = 4;

/// Where a note tells of a hazard.
#[derive(Clone, Copy, PartialEq)]
enum NotePart {
    /// Among what happens without the steps.
    Consequence,
    /// As a matter for those who changed how CRDs are kept.
    Keep,
    /// Nowhere: the list of changes or the commands say it, or it is no matter for users.
    None,
}

/// The note without a heading, or nothing if there is nothing to tell. `judged` are the changes as the policy left them.
pub fn markdown(comparison: &Comparison, judged: &[Change], publication: &Publication) -> String {
    let crds = CrdIndex::of(comparison);
    let hazards = comparison.described();
    // A CRD that moves to another chart has a paragraph of its own, and breaks no manifest.
    let is_handed_over = |change: &Change| {
        hazards.iter().any(|it| matches!(it.hazard, Hazard::Crd(crd, CrdHazard::HandedOver(_)) if crd.name == change.crd))
    };
    let changes: Vec<&Change> = judged
        .iter()
        .filter(|change| change.ignored.is_none() && !is_handed_over(change))
        .collect();
    let (work, steps) = steps::paragraphs(comparison, publication);
    let requirements = requirements(&hazards, &crds);
    let keep = list(
        "If you changed how CRDs are kept",
        &lines(&hazards, NotePart::Keep),
    );
    let leaving = [
        other_ways::hand_overs(&hazards),
        other_ways::orphans(&hazards),
    ]
    .concat();
    let controllers = controllers::lines(comparison, &publication.controllers, work != Work::None);
    let has_caveats = !requirements.is_empty()
        || keep.is_some()
        || !leaving.is_empty()
        || !controllers.is_empty();

    let mut paragraphs = requirements;
    let listed = changes::paragraphs(&changes, &crds);
    if listed.is_empty()
        && changes
            .iter()
            .any(|change| change.impact >= Impact::Cosmetic)
    {
        paragraphs.push("Only the wording, labels or annotations of the CRDs changed.".into());
    }
    paragraphs.extend(listed);
    paragraphs.extend(how_to_find(&changes, &crds));
    paragraphs.extend(consequences(&lines(&hazards, NotePart::Consequence)));
    paragraphs.extend(other_ways::optional_job(&hazards));
    paragraphs.extend(steps);
    paragraphs.extend(keep);
    paragraphs.extend(leaving);
    if !controllers.is_empty() {
        paragraphs.push(controllers.join("\n"));
    }
    if paragraphs.is_empty() {
        return String::new();
    }
    let mut first = opening(&changes, work, has_caveats && work == Work::None);
    if let Some(guide) = &publication.guide {
        first += &format!(" The [upgrade guide](<{guide}>) says more about the CRDs.");
    }
    format!("{first}\n\n{}\n", paragraphs.join("\n\n"))
}

/// What the cluster has to offer.
fn requirements(hazards: &[Described], crds: &CrdIndex) -> Vec<String> {
    let mut paragraphs = Vec::new();
    if crds.leaves_legacy_api() {
        paragraphs.push("The CRDs move from `apiextensions.k8s.io/v1beta1` to `v1`, which needs Kubernetes 1.16.".into());
    }
    for described in hazards {
        if let Hazard::Server(ServerHazard::Floor(floor)) = described.hazard {
            paragraphs.push(text(&format!("{}.", floor.sentence())));
        }
    }
    paragraphs
}

/// A line for each hazard of `part`. CRDs of which the same is said share one.
fn lines(hazards: &[Described], part: NotePart) -> Vec<String> {
    let mut shared = BTreeMap::<_, Vec<&str>>::new();
    let mut lines = Vec::new();
    for Described { hazard, finding } in hazards.iter().filter(|it| part_for(it.hazard) == part) {
        let message = finding.message.as_str();
        match hazard.crd() {
            // A message that has the name twice holds a command for that one CRD.
            Some(crd) if message.matches(crd).count() == 1 => {
                shared.entry(message.split_once(crd)).or_default().push(crd)
            }
            _ => lines.push(message.to_owned()),
        }
    }
    for (around, names) in shared {
        let (before, after) = around.unwrap_or_default();
        lines.push(match names[..] {
            [name] => format!("{before}{name}{after}"),
            _ if before.ends_with("the new ") => {
                format!("for {}, {before}CRD{after}", all_of(names))
            }
            _ => format!("for {}, {before}the CRD{after}", all_of(names)),
        });
    }
    lines
        .iter()
        .map(|line| format!("- {}", text(line)))
        .collect()
}

fn consequences(lines: &[String]) -> Option<String> {
    const TITLE: &str = "Without the steps below";
    if lines.len() > MOST_OPEN_LINES {
        Some(folded(TITLE, &lines.join("\n")))
    } else {
        list(TITLE, lines)
    }
}

fn part_for(hazard: &Hazard) -> NotePart {
    match hazard {
        Hazard::Crd(_, hazard) => match hazard {
            CrdHazard::Deleted
            | CrdHazard::NotOwned
            | CrdHazard::OwnedBy(_)
            | CrdHazard::Hook
            | CrdHazard::StoredVersionDropped(_)
            | CrdHazard::FormerVersionDropped(_) => NotePart::Consequence,
            CrdHazard::LeavesWithKeep => NotePart::Keep,
            // These have paragraphs of their own.
            CrdHazard::Orphaned | CrdHazard::HandedOver(_) => NotePart::None,
            CrdHazard::KeepRemoved
            | CrdHazard::NotApplied
            | CrdHazard::ImmutableField(_)
            | CrdHazard::VersionInUseDropped
            | CrdHazard::Narrows
            | CrdHazard::TooLarge
            | CrdHazard::ObjectNotServed(_)
            | CrdHazard::ObjectRejected(..)
            | CrdHazard::ObjectPruned(..) => NotePart::None,
            // Only one particular cluster has these.
            CrdHazard::AlreadyThere
            | CrdHazard::Missing { .. }
            | CrdHazard::Behind { .. }
            | CrdHazard::Ahead { .. }
            | CrdHazard::OwnedElsewhere { .. }
            | CrdHazard::FieldConflict(_)
            | CrdHazard::MergeRefused(_)
            | CrdHazard::ServerRefuses(_) => NotePart::None,
        },
        Hazard::Resource(_, hazard) => match hazard {
            ResourceHazard::Deleted { .. }
            | ResourceHazard::DeletedAfterHook
            | ResourceHazard::HookCollides
            | ResourceHazard::HookLosesData
            | ResourceHazard::NotOwned { .. }
            | ResourceHazard::ImmutableField { .. } => NotePart::Consequence,
            ResourceHazard::SecretRegenerated(_) => NotePart::None,
        },
        Hazard::Release(_) | Hazard::Invalid(_) | Hazard::Install(_) | Hazard::Server(_) => {
            NotePart::None
        }
    }
}
