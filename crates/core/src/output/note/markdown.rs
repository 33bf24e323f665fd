//! The note as a whole.

use std::collections::BTreeMap;

use super::advice::how_to_find;
use super::blocks::text;
use super::crd_index::CrdIndex;
use super::opening::opening;
use super::steps::{self, Work};
use super::{changes, controllers, other_ways};
use crate::judge::kubernetes::ServerHazard;
use crate::judge::upgrade::{CrdHazard, Hazard, ResourceHazard};
use crate::judge::{Comparison, Described};
use crate::output::steps::Publication;
use crate::report::{Change, Impact};
use crate::words::some_of;

/// With its heading, the markers of `fix` and the title of a new file, a note of this length takes 30 lines.
const MOST_LINES: usize = 22;
/// A migration has more commands, and should not crowd out what breaks.
const MOST_LINES_BY_HAND: usize = 50;
/// The list of changes gets this many lines, however long the rest is.
const FEWEST_LISTED: usize = 3;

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
    let steps = steps::steps(comparison, publication, other_ways::optional_job(&hazards));
    let has_steps = steps.work != Work::None;
    let requirements = requirements(&hazards, &crds);
    let keep = sentence(
        "If you changed how CRDs are kept:",
        &hazards,
        NotePart::Keep,
    );
    let controllers = controllers::lines(comparison, &publication.controllers, has_steps);
    let mut caveats = Vec::from_iter(keep);
    caveats.extend(other_ways::earlier_releases(&comparison.paths));
    caveats.extend(other_ways::hand_overs(&hazards));
    caveats.extend(other_ways::orphans(&hazards));
    if !controllers.is_empty() {
        caveats.push(controllers.join("\n"));
    }
    let has_caveats = !requirements.is_empty() || !caveats.is_empty();

    let danger = sentence("Without the steps,", &hazards, NotePart::Consequence);
    let has_danger = danger.is_some();
    let mut first = vec![opening(&changes, &steps, danger, has_caveats && !has_steps)];
    first.extend(requirements);
    let mut below = Vec::from_iter(how_to_find(&changes, &crds));
    below.extend(steps.paragraphs);
    below.extend(caveats);

    // The opening and the list are each followed by an empty line.
    let taken: usize = below.iter().map(|it| it.lines().count() + 1).sum();
    let most = match steps.work {
        Work::ByHand => MOST_LINES_BY_HAND,
        _ => MOST_LINES,
    };
    let room = most.saturating_sub(taken + 2).max(FEWEST_LISTED);
    let mut listed = changes::lines(&changes, &crds, room);
    if listed.is_empty() && changes.iter().any(|it| it.impact >= Impact::Cosmetic) {
        listed.push("Only the wording, labels or annotations of the CRDs changed.".into());
    }
    if listed.is_empty() && below.is_empty() && first.len() == 1 && !has_danger {
        return String::new();
    }
    if let Some(guide) = &publication.guide {
        first.push(format!(
            "The [upgrade guide](<{guide}>) says more about the CRDs."
        ));
    }
    let mut paragraphs = vec![first.join(" "), listed.join("\n")];
    paragraphs.extend(below);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

/// What the cluster has to offer.
fn requirements(hazards: &[Described], crds: &CrdIndex) -> Vec<String> {
    let mut sentences = Vec::new();
    if crds.leaves_legacy_api() {
        sentences.push("The CRDs move from `apiextensions.k8s.io/v1beta1` to `v1`, which needs Kubernetes 1.16.".into());
    }
    for described in hazards {
        if let Hazard::Server(ServerHazard::Floor(floor)) = described.hazard {
            sentences.push(text(&format!("{}.", floor.sentence())));
        }
    }
    sentences
}

/// After `start`, a clause for each hazard of `part`. CRDs of which the same is said share one.
fn sentence(start: &str, hazards: &[Described], part: NotePart) -> Option<String> {
    let mut shared = BTreeMap::<_, Vec<&str>>::new();
    let mut clauses = Vec::new();
    for Described { hazard, finding } in hazards.iter().filter(|it| part_for(it.hazard) == part) {
        let message = finding.message.as_str();
        match hazard.crd() {
            // A message that has the name twice holds a command for that one CRD.
            Some(crd) if message.matches(crd).count() == 1 => {
                shared.entry(message.split_once(crd)).or_default().push(crd)
            }
            _ => clauses.push(message.to_owned()),
        }
    }
    for (around, names) in shared {
        let (before, after) = around.unwrap_or_default();
        let each = match names.len() {
            1 => "",
            _ if before.ends_with("the new ") => "form of each of ",
            _ if before.ends_with("ever stored ") => "any of ",
            _ => "each of ",
        };
        clauses.push(format!("{before}{each}{}{after}", some_of(names, 3)));
    }
    (!clauses.is_empty()).then(|| format!("{start} {}.", text(&clauses.join("; "))))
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
