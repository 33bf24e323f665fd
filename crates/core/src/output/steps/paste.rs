//! A plan as a few lines to paste, for a note.

use std::collections::BTreeSet;

use super::sources::{Applied, Sources};
use crate::judge::upgrade::commands::{self, Command, Phase};
use crate::judge::upgrade::{CrdHazard, CrdStep, Deployer, Hazard, Step, remedy};

/// Each block is one command, which stops at the first part that fails. It is empty if there is nothing to run.
pub struct Pasted {
    pub before: String,
    pub after: String,
    /// Whether the commands save objects, since they erase values.
    pub saves_objects: bool,
    /// Whether Helm is left to update a CRD that it is handed.
    pub leaves_update_to_helm: bool,
}

/// The commands for `crds`. Steps on other resources have none, since names differ by release.
///
/// With `are_all_wanted`, the reader's values are known to switch each of them on.
pub fn to_paste(sources: Sources, crds: &BTreeSet<&str>, are_all_wanted: bool) -> Pasted {
    let plan = sources.plan;
    let handed_over = only_handed_over(sources, crds);
    let mut all = Vec::from_iter(commands::hand_over(&handed_over));
    let mut early = Applied::new();
    let mut late = Applied::new();
    for step in plan.steps() {
        let (crd, step) = match step {
            Step::Crd(crd, step) if crds.contains(crd.as_str()) => (crd.as_str(), step),
            _ => continue,
        };
        match step {
            CrdStep::Apply { .. } | CrdStep::Adopt | CrdStep::Keep if handed_over.contains(crd) => {
                continue;
            }
            CrdStep::Apply {
                plain_file,
                enabled,
            } => {
                let applied = if plan.of_crd(crd).any(is_late) {
                    &mut late
                } else {
                    &mut early
                };
                let file = plain_file.as_deref().filter(|_| *enabled || are_all_wanted);
                applied.insert(crd, file);
            }
            // The reader's values may not switch it on, and only an object of it has to wait.
            CrdStep::Await if plan.is_optional(crd) || !has_object(sources, crd) => continue,
            // Helm makes this change, and the note has no command that erases.
            CrdStep::SaveObjects { .. } if !plan.applies(crd) => continue,
            _ => {}
        }
        // A CRD that is new has no owner yet.
        let is_new = plan.has(crd, &CrdStep::Await);
        let of_step = commands::for_readers(crd, step).into_iter();
        all.extend(of_step.filter(|it| it.phase != Phase::CheckOwners || !is_new));
    }
    // Those who skipped a release need the CRDs that it changed.
    if early.values().all(Option::is_some)
        && !early.is_empty()
        && !crds.iter().any(|it| plan.is_optional(it))
    {
        early.extend(sources.unchanged_files());
    }
    for (phase, applied) in [(Phase::Apply, early), (Phase::Retire, late)] {
        if !applied.is_empty() {
            all.push(Command::line(phase, sources.apply(&applied)));
        }
    }
    let saves_objects = all.iter().any(|command| command.phase == Phase::Save);
    let (before, after) = commands::lines(all);
    let is_updated = |hazard: &Hazard| matches!(hazard, Hazard::Crd(crd, _) if crd.differs() && handed_over.contains(&*crd.name));
    Pasted {
        before: before.join(" &&\n"),
        after: after.join(" &&\n"),
        saves_objects,
        leaves_update_to_helm: hazards(sources).any(is_updated),
    }
}

fn hazards(sources: Sources<'_>) -> impl Iterator<Item = &Hazard> {
    let evaluations = sources.comparison.evaluations.iter();
    evaluations.flat_map(|evaluation| &evaluation.hazards)
}

fn is_late(step: &CrdStep) -> bool {
    matches!(
        step,
        CrdStep::RetireVersions {
            is_needed: true,
            ..
        }
    )
}

/// Whether the upgrade makes an object of a CRD that is new.
fn has_object(sources: Sources, name: &str) -> bool {
    hazards(sources)
        .any(|it| matches!(it, Hazard::Crd(crd, CrdHazard::ObjectNotServed(_)) if crd.name == name))
}

/// The CRDs that enter the release and need nothing else. Helm updates such a CRD once it is the release's.
fn only_handed_over<'a>(sources: Sources, crds: &BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    let mut simple = crds.clone();
    simple.retain(|crd| {
        let needs_apply = [CrdStep::DropWebhook, CrdStep::StartPruning];
        sources.plan.has(crd, &CrdStep::Adopt)
            && !needs_apply.iter().any(|step| sources.plan.has(crd, step))
    });
    for hazard in hazards(sources) {
        if !matches!(hazard, Hazard::Crd(_, CrdHazard::NotOwned)) {
            for step in remedy(hazard, Deployer::Helm3) {
                if let Step::Crd(crd, CrdStep::Apply { .. }) = step {
                    simple.remove(crd.as_str());
                }
            }
        }
    }
    simple
}
