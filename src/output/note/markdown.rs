//! The note as a whole.

use super::blocks::{list, text};
use super::{changes, other_ways, steps};
use crate::judge::kubernetes::ServerHazard;
use crate::judge::upgrade::{CrdHazard, Hazard, ResourceHazard};
use crate::judge::{Comparison, Described};
use crate::output::script::Publication;
use crate::report::Change;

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
    let hazards = comparison.described();
    let placed = |place| {
        hazards
            .iter()
            .filter(move |it| part_for(it.hazard) == place)
    };
    let lines = |place| -> Vec<String> {
        placed(place)
            .map(|it: &Described| format!("- {}", text(&it.finding.message)))
            .collect()
    };

    let mut paragraphs = changes::paragraphs(comparison, judged);
    for described in &hazards {
        if let Hazard::Server(ServerHazard::Floor(floor)) = described.hazard {
            paragraphs.push(text(&format!("{}.", floor.sentence())));
        }
    }
    paragraphs.extend(list(
        "Without the steps below",
        &lines(NotePart::Consequence),
    ));
    paragraphs.extend(other_ways::optional_job(&hazards));
    paragraphs.extend(steps::paragraphs(comparison, publication));
    paragraphs.extend(list(
        "If you changed how CRDs are kept",
        &lines(NotePart::Keep),
    ));
    paragraphs.extend(other_ways::hand_overs(&hazards));
    paragraphs.extend(other_ways::orphans(&hazards));
    if paragraphs.is_empty() {
        String::new()
    } else {
        paragraphs.join("\n\n") + "\n"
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
        Hazard::Release(_) | Hazard::Invalid(_) | Hazard::Server(_) => NotePart::None,
    }
}
