//! The policy, applied to one release. It changes nothing that it is given.

use std::collections::BTreeMap;

use super::causes::{self, Reason};
use super::cosmetic;
use super::demands::{BumpCheck, Demands, NoteCheck};
use super::levels::{Levelled, with_levels};
use super::release::{Release, Timing};
use crate::judge::comparison::Comparison;
use crate::judge::upgrade::paths::Path;
use crate::model::config::Config;
use crate::model::config::ignore::Ignore;
use crate::model::config::presets::{Cell, Demand, Preset};
use crate::remark::{Remark, RemarkId};
use crate::report::{BumpVerdict, Change, Finding, Level, NotesVerdict};
use crate::rules::Rule;
use crate::version::Version;
use crate::words::count;

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// Every change, with the reason if it is ignored.
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
    pub bump: Option<BumpVerdict>,
    pub notes: Option<NotesVerdict>,
    /// The version to release. Like `bump` and `notes`, it is `None` for a new chart.
    pub version: Option<Version>,
    pub remarks: Vec<Remark>,
    pub used_ignores: Vec<Ignore>,
}

/// Judges the changes and hazards under all values. Without `release`, the chart is new.
pub fn judge(comparison: &Comparison, release: Option<&Release>, config: &Config) -> Verdict {
    let of_hazards = comparison.described().into_iter().map(|described| Finding {
        standing: release.is_some_and(|release| release.milestones.had_hazard(&described)),
        ..described.finding
    });
    let outside = comparison.outside.iter().cloned();
    let Some(release) = release else {
        let levelled = with_levels(of_hazards.chain(outside).collect(), config);
        let changes = comparison.changes().into_iter().cloned().collect();
        return Verdict {
            changes,
            findings: levelled.findings,
            used_ignores: levelled.used_ignores,
            ..Verdict::default()
        };
    };
    let changes: Vec<Change> = comparison
        .changes()
        .into_iter()
        .map(|change| judged(change, release, config))
        .collect();
    let all_reasons = causes::all(comparison, &changes, config);
    let reasons = match &release.milestones.backlog {
        Some(backlog) => backlog.later(&all_reasons),
        None => all_reasons.clone(),
    };
    let demands = Demands {
        comparison,
        release,
        reasons: &reasons,
        config,
    };
    let bump = demands.bump();
    let note = demands.note(&bump.version);
    let unmet = unmet(&demands, &bump, &note);

    // Nobody has to apply a CRD for its wording, so the hazard that says so makes way.
    let allows_rewording = config.demand(Cell::Cosmetic) == Demand::default();
    let reworded = if allows_rewording {
        cosmetic::reworded(&all_reasons, comparison)
    } else {
        BTreeMap::new()
    };
    let is_about_wording = |finding: &Finding| {
        finding.rule == Rule::CrdNotUpgraded
            && finding
                .subject
                .as_deref()
                .is_some_and(|crd| reworded.contains_key(crd))
    };
    let of_wording = if config.policy == Some(Preset::Semver) {
        Vec::new()
    } else {
        cosmetic::findings(&reworded, comparison)
    };
    let with_standing = |finding: Finding| Finding {
        standing: release.milestones.had_finding(&finding, &changes),
        ..finding
    };
    // Once the note tells users to hand their CRDs over, nothing is left for the maintainer to do.
    let is_told = note.verdict.found && note.faults.is_empty();
    let of_hazards = of_hazards.map(|finding| match finding.rule {
        Rule::CrdNotOwned if is_told => finding.with_level(Level::Note),
        _ => finding,
    });
    let others = with_levels(
        note.faults
            .into_iter()
            .chain(of_wording)
            .map(with_standing)
            .chain(of_hazards.filter(|finding| !is_about_wording(finding)))
            .chain(outside.map(with_standing))
            .chain(comparison.paths.iter().filter_map(Path::finding))
            .collect(),
        config,
    );

    let for_changes = config
        .ignore
        .iter()
        .filter(|ignore| changes.iter().any(|change| ignore.matches_change(change)));
    Verdict {
        findings: [unmet.findings, others.findings].concat(),
        bump: Some(bump.verdict),
        notes: Some(note.verdict),
        version: Some(bump.version),
        remarks: bump
            .waiver
            .into_iter()
            .chain(accepted(all_reasons.len() - reasons.len()))
            .collect(),
        used_ignores: for_changes
            .cloned()
            .chain(unmet.used_ignores)
            .chain(others.used_ignores)
            .collect(),
        changes,
    }
}

/// The findings on the bump and the note, at the level at which they hold the branch under review.
fn unmet(demands: &Demands, bump: &BumpCheck, note: &NoteCheck) -> Levelled {
    let Demands {
        release,
        reasons,
        config,
        ..
    } = *demands;
    // Until the release, even a configured level holds a branch only to its own changes.
    let brought = match &release.milestones.review {
        Some(review) if release.is_deferred() => review.later(reasons),
        _ => reasons.to_vec(),
    };
    // What only a later release has to do is advice, unless the branch makes the upgrade do harm.
    let can_wait = !brought
        .iter()
        .any(|reason| matches!(reason, Reason::Harm(..)));
    let is_advice = can_wait && matches!(release.timing, Timing::Later | Timing::AlreadyMerged);
    let mut findings: Vec<Finding> = bump.finding.iter().chain(&note.finding).cloned().collect();
    if is_advice {
        findings = findings
            .into_iter()
            .map(|finding| finding.with_level(Level::Note))
            .collect();
    }
    let levelled = with_levels(findings, config);

    let own = if release.timing == Timing::AlreadyMerged {
        Vec::new()
    } else {
        brought
    };
    let of_branch = Demands {
        reasons: &own,
        ..*demands
    };
    let own_bump = of_branch.bump();
    let is_own = |finding: &Finding| match finding.rule {
        _ if own.len() == reasons.len() || !can_wait => true,
        Rule::UpgradeNotesMissing => of_branch.note(&bump.version).finding.is_some(),
        rule => own_bump
            .finding
            .as_ref()
            .is_some_and(|own| own.rule == rule),
    };
    let held = |finding: Finding| {
        if is_own(&finding) {
            with_ignore_to_paste(finding, own_bump.ignore.as_ref())
        } else {
            Finding {
                standing: release.milestones.review.is_some(),
                ..finding.with_level(Level::Note)
            }
        }
    };
    Levelled {
        findings: levelled.findings.into_iter().map(held).collect(),
        used_ignores: levelled.used_ignores,
    }
}

/// Only a change that blocks needs a way to accept it.
fn with_ignore_to_paste(finding: Finding, ignore: Option<&Ignore>) -> Finding {
    let is_bump = matches!(
        finding.rule,
        Rule::MajorBumpMissing | Rule::MinorBumpMissing
    );
    match ignore {
        Some(ignore) if is_bump && finding.level == Level::Error => {
            let help = format!(
                "{}\nto accept a change as harmless, give the reason in .crdlint.yaml:\n  ignore: [{}]",
                finding.help,
                ignore.to_yaml()
            );
            finding.help(help)
        }
        _ => finding,
    }
}

fn accepted(reasons: usize) -> Option<Remark> {
    let text = format!(
        "`backlog` in the configuration accepts {} with no bump and no note; `crdlint notes` still tells users",
        count(reasons, "earlier change")
    );
    (reasons > 0).then(|| Remark::new(RemarkId::Backlog, text))
}

fn judged(change: &Change, release: &Release, config: &Config) -> Change {
    let ignore = config
        .ignore
        .iter()
        .find(|ignore| ignore.matches_change(change));
    let review = release.milestones.review.as_ref();
    let mut judged = change.clone();
    judged.ignored = ignore.map(|ignore| ignore.reason.clone());
    judged.introduced = review.map(|review| !review.has_change(change));
    judged
}

impl Verdict {
    pub fn has(&self, rule: Rule) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }

    pub fn needs_note(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.required)
    }
}
