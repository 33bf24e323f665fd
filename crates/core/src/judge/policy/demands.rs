//! The two things that the policy asks of a release: a bump and a note.

use super::bump;
use super::causes::{Reason, because};
use super::noted::{noted_crds, topics};
use super::notes::{FoundNote, Needs, VersionStep};
use super::release::{Number, Release, Timing};
use crate::escape::yaml_scalar;
use crate::judge::comparison::Comparison;
use crate::model::config::Config;
use crate::model::config::ignore::Ignore;
use crate::remark::{Remark, RemarkId};
use crate::report::{BumpVerdict, Finding, Level, NotesVerdict};
use crate::rules::Rule;
use crate::version::{self, Bump, Version};
use crate::words::some_of;

/// A release, and the reasons for which the policy asks something of it.
pub struct Demands<'a> {
    pub comparison: &'a Comparison,
    pub release: &'a Release,
    pub reasons: &'a [Reason<'a>],
    pub config: &'a Config,
}

pub struct BumpCheck {
    pub verdict: BumpVerdict,
    /// The version to release: the present one if it will do, or if no other is free.
    pub version: Version,
    pub finding: Option<Finding>,
    pub waiver: Option<Remark>,
    /// The entry that would accept a change which calls for the missing bump.
    pub ignore: Option<Ignore>,
}

pub struct NoteCheck {
    pub verdict: NotesVerdict,
    pub finding: Option<Finding>,
    /// For commands in the note that would not work.
    pub faults: Vec<Finding>,
}

fn rule_for(missing: Bump) -> Rule {
    if missing == Bump::Major {
        Rule::MajorBumpMissing
    } else {
        Rule::MinorBumpMissing
    }
}

impl Demands<'_> {
    pub fn bump(&self) -> BumpCheck {
        let release = self.release;
        let old = &release.old.version;
        let new = &release.new.version;
        let demanded = |reason: &Reason| self.config.demand(reason.cell()).bump;
        let required = self.reasons.iter().map(demanded).max().unwrap_or_default();
        let is_known = release.number != Number::Unknown;
        let falls_short = is_known && !bump::suffices(old, new, required);
        let waiver = if falls_short {
            self.config.waiver(new)
        } else {
            None
        };
        let is_missing = falls_short && waiver.is_none();
        let waits_for_a_number =
            is_known && release.timing == Timing::NumberedLater && required == Bump::None;
        // A version that is the app's or a date cannot be made a major one, nor be set by a change that leaves it alone.
        let is_bound = self.config.has_bound_version()
            && (required == Bump::Major || release.timing == Timing::NumberedLater);
        let next = if waits_for_a_number || (is_missing && is_bound) {
            Some(self.next_in_line())
        } else if is_missing {
            Some(bump::next(old, new, required))
                .filter(|next| !bump::is_taken(next, &release.tagged))
        } else {
            Some(new.clone())
        };
        let next = match release.number {
            Number::Snapshot => next.as_ref().map(version::stable),
            Number::Real | Number::Unknown => next,
        };
        let prefix = if release.new.text.starts_with('v') {
            "v"
        } else {
            ""
        };
        let suggested_version = match &next {
            Some(next) if required > Bump::None && is_known => Some(format!("{prefix}{next}")),
            _ => None,
        };
        let deciding: Vec<Reason> = self
            .reasons
            .iter()
            .copied()
            .filter(|reason| demanded(reason) == required)
            .collect();
        let finding = if new < old {
            let message = format!(
                "{} goes down from {} to {}",
                self.comparison.name, release.old.text, release.new.text
            );
            Some(Finding::new(Rule::VersionLowered, message))
        } else if is_missing && is_bound {
            Some(self.bump_out_of_reach(required, &deciding))
        } else if is_missing {
            Some(self.missing_bump(required, suggested_version.as_deref(), &deciding))
        } else {
            None
        };
        BumpCheck {
            verdict: BumpVerdict {
                actual: Bump::between(old, new),
                required: if is_bound { Bump::None } else { required },
                suggested_version,
            },
            version: next.unwrap_or_else(|| new.clone()),
            finding: finding.map(|finding| finding.at(&release.file, release.line)),
            ignore: deciding
                .first()
                .and_then(|reason| reason.change())
                .map(Ignore::of),
            waiver: waiver.map(|reason| {
                Remark::new(
                    RemarkId::Waiver,
                    format!("the {required} bump is waived for {new}: {reason}"),
                )
            }),
        }
    }

    fn missing_bump(&self, required: Bump, suggested: Option<&str>, reasons: &[Reason]) -> Finding {
        let Release { old, new, .. } = self.release;
        let name = &self.comparison.name;
        let why = because(reasons);
        let number = required.number_after(&old.version);
        let message = match Bump::between(&old.version, &new.version) {
            _ if self.release.is_deferred() => {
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
        let help = match suggested {
            Some(version) if self.release.is_deferred() => format!("release it as {version}"),
            Some(version) => format!("set version to {version}; `crdlint fix` does that"),
            None => format!(
                "the next {number} version is already released; for a backport, waive the bump in .crdlint.yaml:\n  \
                 overrides: {{{}: {{waivers: [{{version: \"{}\", reason: \"\"}}]}}}}",
                yaml_scalar(name),
                self.free_patch_version()
            ),
        };
        let finding = Finding::new(rule_for(required), message).help(help);
        if self.release.timing == Timing::NumberedLater {
            finding.with_level(Level::Note)
        } else {
            finding
        }
    }

    /// It asks for nothing, since the maintainer cannot raise the version.
    fn bump_out_of_reach(&self, required: Bump, reasons: &[Reason]) -> Finding {
        let message = format!(
            "the version of {} is not the chart's to choose, although {}",
            self.comparison.name,
            because(reasons)
        );
        Finding::new(rule_for(required), message)
            .help("if it is the chart's own, set `versioning: own` in .crdlint.yaml")
            .with_level(Level::Note)
    }

    /// The version that a release will have when its changes have no say in that.
    fn next_in_line(&self) -> Version {
        let Release {
            old, new, tagged, ..
        } = self.release;
        if new.version > old.version {
            return new.version.clone();
        }
        let next = if old.version.pre.is_empty() {
            Bump::Minor.apply(&old.version)
        } else {
            version::stable(&old.version)
        };
        if bump::is_taken(&next, tagged) {
            self.free_patch_version()
        } else {
            next
        }
    }

    fn free_patch_version(&self) -> Version {
        let Release {
            old, new, tagged, ..
        } = self.release;
        let mut backport = new.version.clone().max(Bump::Patch.apply(&old.version));
        while tagged.contains(&backport) && backport.patch < u64::MAX {
            backport = Bump::Patch.apply(&backport);
        }
        backport
    }

    /// `next` is the version that a deferred release will have.
    pub fn note(&self, next: &Version) -> NoteCheck {
        let release = self.release;
        let name = &self.comparison.name;
        let reasons = self.reasons.iter().copied();
        let reasons: Vec<Reason> = reasons
            .filter(|reason| self.config.demand(reason.cell()).notes)
            .collect();
        let step = VersionStep {
            old: &release.old.version,
            new: if release.is_deferred() {
                next
            } else {
                &release.new.version
            },
        };
        let needs = Needs {
            step,
            crds: &noted_crds(self.comparison, &reasons),
            topics: &topics(self.comparison, &reasons),
            is_deferred: release.is_deferred(),
        };
        let note = release.new.notes.find(&release.old.notes, needs);
        let subject = if release.is_deferred() {
            format!("the next release of {name}")
        } else {
            format!("{name} {}", release.new.text)
        };
        let missing = |message| {
            Finding::new(Rule::UpgradeNotesMissing, message)
                .help("`crdlint fix` writes the note, and `crdlint notes` prints it")
        };
        let finding = match &note {
            _ if reasons.is_empty() => None,
            Some(note) if !note.uncovered.is_empty() => {
                let message = format!(
                    "the note for {subject} gives users no command for {}",
                    some_of(&note.uncovered, 3)
                );
                Some(missing(message).at(&note.file, note.line))
            }
            Some(note) => match self.untold(&reasons, note, needs) {
                Some(later) => {
                    let message = format!(
                        "the note for {subject} is older than its last changes, and {}",
                        because(&later)
                    );
                    Some(missing(message).at(&note.file, note.line))
                }
                None if note.unnamed.is_empty() => None,
                // It may tell them in other words, so this does not fail the release.
                None => {
                    let message = format!(
                        "the note for {subject} does not name what breaks: {}",
                        some_of(&note.unnamed, 3)
                    );
                    let finding = missing(message).at(&note.file, note.line);
                    Some(finding.with_level(Level::Warning))
                }
            },
            None => Some(
                missing(format!(
                    "{subject} has no upgrade note, but {}",
                    because(&reasons)
                ))
                .at(&release.file, release.line),
            ),
        };
        let mut faults = Vec::new();
        if let Some(note) = &note {
            for fault in &note.faults {
                let message = format!("in the note for {subject}, {fault}");
                faults
                    .push(Finding::new(Rule::NoteCommandFails, message).at(&note.file, note.line));
            }
        }
        let verdict = NotesVerdict {
            required: !reasons.is_empty(),
            found: note.is_some(),
            file: note.map(|note| note.file),
        };
        NoteCheck {
            verdict,
            finding,
            faults,
        }
    }

    /// The reasons that came after a pre-release, or with the branch under review, if the note has not grown since.
    fn untold<'r>(
        &self,
        reasons: &[Reason<'r>],
        note: &FoundNote,
        needs: Needs,
    ) -> Option<Vec<Reason<'r>>> {
        let Release {
            milestones, new, ..
        } = self.release;
        // A note for a whole release may have been written ahead of its changes.
        let review = if self.release.is_deferred() {
            &milestones.review
        } else {
            &None
        };
        milestones
            .pre_release
            .iter()
            .chain(review)
            .find_map(|milestone| {
                let later = milestone.later(reasons);
                let topics = topics(self.comparison, &later);
                let is_told = topics.is_empty()
                    || (note.has_standing_command && needs.is_met_by_applying(&topics))
                    || new.notes.has_news(&milestone.notes, needs.step, &topics);
                (!is_told).then_some(later)
            })
    }
}
