//! The policy, applied to one release.

use std::collections::{BTreeMap, BTreeSet};

use super::notes::{self, Found, Notes, VersionStep};
use super::{Config, Ignore, bump, cosmetic};
use crate::escape::yaml_scalar;
use crate::input::repo::config::presets::{Cell, Preset};
use crate::report::{
    BumpVerdict, Change, ChartReport, Finding, Impact, Level, NotesVerdict, Outcome,
};
use crate::rules::Rule;
use crate::version::{Bump, Version};
use crate::words::{self, some_of};

/// One of the two versions of a chart.
#[derive(Debug, Clone)]
pub struct Side {
    pub version: Version,
    /// The version as it is written.
    pub text: String,
    pub notes: Notes,
}

/// What a plain upgrade does about one CRD.
#[derive(Debug, Clone)]
pub struct Handling {
    pub crd: notes::Crd,
    /// Whether the chart brings a change to the cluster by itself.
    pub delivered: bool,
    pub outcome: Outcome,
    /// Whether its only change is the chart's or the app's version in its text.
    pub only_version_differs: bool,
}

/// A release to judge.
#[derive(Debug, Clone)]
pub struct Release {
    pub old: Side,
    pub new: Side,
    /// `Chart.yaml`, and the line of `version`.
    pub place: (String, Option<u32>),
    /// By name.
    pub crds: BTreeMap<String, Handling>,
    /// Whether the version is left to a later step, so that this is not a release yet.
    pub is_deferred: bool,
    /// The versions that have been released.
    pub tagged: Vec<Version>,
}

/// What the verdict holds beyond the report.
#[derive(Debug, Clone)]
pub struct Verdict {
    /// The version to release: the present one if it will do, or if no other is free.
    pub version: Version,
    pub used_ignores: Vec<Ignore>,
}

/// A reason for a bump or a note.
struct Cause<'a> {
    cell: Cell,
    crd: &'a str,
    /// `None` where it is the upgrade that deletes the CRD or fails on it.
    change: Option<&'a Change>,
}

/// Adds the verdict on `release` to its `report`.
pub fn judge(report: &mut ChartReport, release: &Release, config: &Config) -> Verdict {
    let (old, new) = (&release.old.version, &release.new.version);
    let mut used_ignores = Vec::new();
    for change in &mut report.changes {
        let matching: Vec<&Ignore> = config
            .ignore
            .iter()
            .filter(|ignore| ignore.matches_change(change))
            .collect();
        change.ignored = matching.first().map(|ignore| ignore.reason.clone());
        used_ignores.extend(
            matching
                .into_iter()
                .filter(|it| !used_ignores.contains(*it))
                .cloned()
                .collect::<Vec<_>>(),
        );
    }
    let causes = causes(&report.changes, release, config);
    let demand = |cause: &Cause| config.demand(cause.cell);
    let required = causes
        .iter()
        .map(|cause| demand(cause).bump)
        .max()
        .unwrap_or_default();
    let for_bump: Vec<&Cause> = causes
        .iter()
        .filter(|cause| demand(cause).bump == required)
        .collect();
    let for_note: Vec<&Cause> = causes.iter().filter(|cause| demand(cause).notes).collect();

    let waiver = config
        .waiver(new)
        .filter(|_| !bump::suffices(old, new, required));
    let bump_is_missing = waiver.is_none() && !bump::suffices(old, new, required);
    let next =
        Some(bump::next(old, new, required)).filter(|next| !bump::is_taken(next, &release.tagged));
    let suggested = if bump_is_missing {
        next
    } else {
        Some(new.clone())
    };
    let version = suggested.clone().unwrap_or_else(|| new.clone());
    let prefix = if release.new.text.starts_with('v') {
        "v"
    } else {
        ""
    };
    let suggested = suggested
        .filter(|_| required > Bump::None)
        .map(|version| format!("{prefix}{version}"));

    // Only the CRDs for which the policy asks a note need a command in it.
    let noted: BTreeSet<&str> = for_note.iter().map(|cause| cause.crd).collect();
    let crds = release
        .crds
        .values()
        .map(|Handling { crd, .. }| notes::Crd {
            action: crd.action.filter(|_| noted.contains(crd.name.as_str())),
            ..crd.clone()
        });
    let step = VersionStep {
        old,
        new: if release.is_deferred { &version } else { new },
    };
    let note = release
        .new
        .notes
        .find(&release.old.notes, step, &crds.collect::<Vec<_>>());

    let mut findings = Vec::new();
    let name = report.name.as_deref().unwrap_or("the chart");
    if new < old {
        let message = format!(
            "{name} goes down from {} to {}",
            release.old.text, release.new.text
        );
        findings.push(
            Finding::new(Rule::VersionLowered, message).at(&release.place.0, release.place.1),
        );
    } else if bump_is_missing {
        findings.push(missing_bump(
            name,
            release,
            required,
            suggested.as_deref(),
            &for_bump,
        ));
    }
    if !for_note.is_empty() && note.as_ref().is_none_or(|note| !note.uncovered.is_empty()) {
        findings.push(missing_note(name, release, note.as_ref(), &for_note));
    }
    let harms = causes.iter().any(|cause| cause.change.is_none());
    if release.is_deferred && !harms {
        findings
            .iter_mut()
            .for_each(|finding| finding.level = Level::Note);
    }
    if config.demand(Cell::Cosmetic) == Default::default() {
        let wording = undelivered_wording(&causes, release);
        // Nobody has to apply a CRD for its wording, so the hazard that says so makes way.
        let reworded: BTreeSet<&String> = wording.iter().map(|change| &change.crd).collect();
        let is_about_wording = |finding: &Finding| {
            finding
                .subject
                .as_ref()
                .is_some_and(|crd| reworded.contains(crd))
        };
        report
            .findings
            .retain(|finding| finding.rule != Rule::CrdNotUpgraded || !is_about_wording(finding));
        if config.policy != Some(Preset::Semver) {
            findings.extend(cosmetic::findings(&wording, &release.crds));
        }
    }

    let note_is_required = !for_note.is_empty();
    report
        .remarks
        .extend(waiver.map(|reason| format!("the {required} bump is waived for {new}: {reason}")));
    report.bump = Some(BumpVerdict {
        actual: Bump::between(old, new),
        required,
        suggested_version: suggested,
    });
    report.notes = Some(NotesVerdict {
        required: note_is_required,
        found: note.is_some(),
        file: note.map(|it| it.file),
    });
    report.findings.splice(0..0, findings);
    Verdict {
        version,
        used_ignores,
    }
}

/// Gives findings their configured level, and drops those that are off or ignored. Returns the ignores that matched.
pub fn apply_levels(findings: &mut Vec<Finding>, config: &Config) -> Vec<Ignore> {
    let is_used = |ignore: &&Ignore| {
        findings
            .iter()
            .any(|finding| ignore.matches_finding(finding))
    };
    let used: Vec<Ignore> = config.ignore.iter().filter(is_used).cloned().collect();
    findings.retain_mut(|finding| {
        let level = config
            .rules
            .get(&finding.rule)
            .map_or(Some(finding.level), |level| level.level());
        // What a later release will need is not this branch's fault, at any level.
        let is_advice =
            finding.level == Level::Note && finding.rule.description().level != Some(Level::Note);
        finding.level = level.filter(|_| !is_advice).unwrap_or(finding.level);
        level.is_some() && !used.iter().any(|ignore| ignore.matches_finding(finding))
    });
    used
}

fn causes<'a>(changes: &'a [Change], release: &'a Release, config: &Config) -> Vec<Cause<'a>> {
    let of_changes = changes
        .iter()
        .filter(|change| change.ignored.is_none())
        .filter_map(|change| {
            let lowered = change
                .marks
                .iter()
                .filter_map(|mark| config.lower.get(mark))
                .min();
            let impact = lowered
                .copied()
                .filter(|_| change.impact == Impact::Breaking)
                .unwrap_or(change.impact);
            Some(Cause {
                cell: Cell::of(impact, is_delivered(&change.crd, release))?,
                crd: &change.crd,
                change: Some(change),
            })
        });
    let harmed = release
        .crds
        .values()
        .filter(|handling| handling.outcome >= Outcome::Fails);
    let harmed = harmed.map(|handling| Cause {
        cell: Cell::Breaking,
        crd: &handling.crd.name,
        change: None,
    });
    harmed.chain(of_changes).collect()
}

fn is_delivered(crd: &str, release: &Release) -> bool {
    release
        .crds
        .get(crd)
        .is_none_or(|handling| handling.delivered)
}

/// The cosmetic changes of CRDs that nothing else brings users to apply.
fn undelivered_wording<'a>(causes: &[Cause<'a>], release: &Release) -> Vec<&'a Change> {
    let graver: BTreeSet<&str> = causes
        .iter()
        .filter(|it| it.cell != Cell::Cosmetic)
        .map(|it| it.crd)
        .collect();
    let stale = causes
        .iter()
        .filter(|cause| !graver.contains(cause.crd) && !is_delivered(cause.crd, release));
    stale.filter_map(|cause| cause.change).collect()
}

fn missing_bump(
    name: &str,
    release: &Release,
    required: Bump,
    suggested: Option<&str>,
    causes: &[&Cause],
) -> Finding {
    let (old, new) = (&release.old, &release.new);
    let (why, number) = (
        because(causes, release),
        required.number_after(&old.version),
    );
    let message = match Bump::between(&old.version, &new.version) {
        _ if release.is_deferred => {
            format!("the next release of {name} needs a {number} bump: {why}")
        }
        Bump::None if old.version == new.version => {
            format!("{name} is still {}, but {why}", new.text)
        }
        Bump::None => format!(
            "{name} {} -> {} raises no number, but {why}",
            old.text, new.text
        ),
        actual => format!(
            "{name} {} -> {} is a {actual} bump, but {why}",
            old.text, new.text
        ),
    };
    let mut help = match suggested {
        Some(version) if release.is_deferred => format!("release it as {version}"),
        Some(version) => format!("set version to {version}; `crdlint fix` does that"),
        None => {
            let mut backport = new.version.clone().max(Bump::Patch.apply(&old.version));
            while release.tagged.contains(&backport) && backport.patch < u64::MAX {
                backport = Bump::Patch.apply(&backport);
            }
            format!(
                "the next {number} version is already released; for a backport, waive the bump in .crdlint.yaml:\n  \
                 overrides: {{{}: {{waivers: [{{version: \"{backport}\", reason: \"\"}}]}}}}",
                yaml_scalar(name)
            )
        }
    };
    if let Some(change) = causes.first().and_then(|cause| cause.change) {
        let ignore = Ignore::of(change).to_yaml();
        help += &format!(
            "\nto accept a change as harmless, give the reason in .crdlint.yaml:\n  ignore: [{ignore}]"
        );
    }
    let rule = if required == Bump::Major {
        Rule::MajorBumpMissing
    } else {
        Rule::MinorBumpMissing
    };
    Finding::new(rule, message)
        .help(help)
        .at(&release.place.0, release.place.1)
}

fn missing_note(name: &str, release: &Release, note: Option<&Found>, causes: &[&Cause]) -> Finding {
    let version = if release.is_deferred {
        format!("the next release of {name}")
    } else {
        format!("{name} {}", release.new.text)
    };
    let (message, (file, line)) = match note {
        Some(note) => {
            let message = format!(
                "the note for {version} gives users no command for {}",
                some_of(&note.uncovered, 3)
            );
            (message, (note.file.clone(), note.line))
        }
        None => (
            format!(
                "{version} has no upgrade note, but {}",
                because(causes, release)
            ),
            release.place.clone(),
        ),
    };
    let help = "`crdlint fix` writes the note, and `crdlint notes` prints it";
    Finding::new(Rule::UpgradeNotesMissing, message)
        .help(help)
        .at(file, line)
}

/// The gravest of `causes`, as a clause.
fn because(causes: &[&Cause], release: &Release) -> String {
    for (outcome, verb) in [(Outcome::Deletes, "deletes"), (Outcome::Fails, "fails on")] {
        let harmed = release
            .crds
            .values()
            .filter(|handling| handling.outcome == outcome);
        let harmed: Vec<&str> = harmed.map(|handling| handling.crd.name.as_str()).collect();
        if !harmed.is_empty() && causes.iter().any(|cause| cause.change.is_none()) {
            return format!("`helm upgrade` {verb} {}", some_of(&harmed, 3));
        }
    }
    let worst = causes
        .iter()
        .map(|cause| cause.cell)
        .max()
        .unwrap_or(Cell::Cosmetic);
    let count = |cells: &[Cell]| {
        causes
            .iter()
            .filter(|cause| cells.contains(&cause.cell))
            .count()
    };
    let changes_are = |word: &str| match count(&[worst]) {
        1 => format!("1 CRD change is {word}"),
        count => format!("{count} CRD changes are {word}"),
    };
    match worst {
        Cell::Breaking => changes_are("breaking"),
        Cell::RiskyDelivered => changes_are("risky"),
        Cell::CompatibleUndelivered | Cell::RiskyUndelivered => {
            let changes = count(&[Cell::CompatibleUndelivered, Cell::RiskyUndelivered]);
            format!(
                "`helm upgrade` will not deliver {}",
                words::count(changes, "CRD change")
            )
        }
        Cell::Cosmetic | Cell::CompatibleDelivered => {
            format!("it has {}", words::count(causes.len(), "CRD change"))
        }
    }
}
