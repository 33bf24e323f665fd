//! A pair, compared and judged. The report, the note and the script are all made from this.

use super::candidate::{Candidate, GitHistory};
use super::evaluate::{self, LoadedPair};
use super::pair::ChartPair;
use super::session::Session;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::repo::branch::Branch;
use crate::input::repo::config::ReleaseMode;
use crate::input::repo::notes_files::{self, NotesFiles};
use crate::input::repo::release_mode::PastChanges;
use crate::judge::Comparison;
use crate::judge::policy::notes::{Notes, VersionStep};
use crate::judge::policy::{self, ChartVersion, Release, Timing, Verdict};
use crate::output::edit::note::NoteTarget;
use crate::output::note;
use crate::output::script::Publication;
use crate::remark::{Remark, RemarkId};
use crate::report::ChartReport;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct CheckedChart {
    pub comparison: Comparison,
    /// `None` for a new chart.
    pub release: Option<Release>,
    pub verdict: Verdict,
    /// The version that the note and the script are for: the chart's, or while that is still the old one, the next.
    pub version: Version,
    /// `None` for a release that is judged after the fact.
    pub publication: Option<Publication>,
    against: Option<String>,
    /// In the order of the report.
    pub remarks: Vec<Remark>,
}

/// Where a release stands among the chart's others.
struct Schedule {
    timing: Timing,
    tagged: Vec<Version>,
    remarks: Vec<Remark>,
}

impl CheckedChart {
    /// Judges the release that is in the making.
    pub fn new(session: &Session, pair: &ChartPair) -> Result<Self> {
        let chart = &pair.chart;
        let needs_git = pair.searched.is_some() || !chart.metadata.dependencies.is_empty();
        let history = if needs_git {
            chart.history(session)?
        } else {
            None
        };
        let charts = evaluate::load(
            session,
            pair,
            history.as_ref().map(|history| &*history.branch),
        )?;
        let comparison = evaluate::compare(session, pair, &charts)?;
        // Tags only refine the advice, so a named baseline does without them where git cannot be had.
        let history = match history {
            None if comparison.has_news() => chart.history(session).unwrap_or_default(),
            history => history,
        };
        let schedule = if comparison.has_news() {
            Schedule::of(pair, &comparison, history.as_ref())?
        } else {
            Schedule::now()
        };
        let notes = notes_files::read(&charts.new, &chart.config)?;
        let checked = Self::judge(pair, charts, &notes, comparison, schedule)?;
        let publication = publication(pair, &checked, &notes, history.as_ref());
        Ok(Self {
            publication: Some(publication),
            ..checked
        })
    }

    /// Judges a past release.
    pub fn of_past(session: &Session, pair: &ChartPair, branch: &Branch) -> Result<Self> {
        let charts = evaluate::load(session, pair, Some(branch))?;
        let comparison = evaluate::compare(session, pair, &charts)?;
        let notes = notes_files::read(&charts.new, &pair.chart.config)?;
        Self::judge(pair, charts, &notes, comparison, Schedule::now())
    }

    fn judge(
        pair: &ChartPair,
        charts: LoadedPair,
        notes: &NotesFiles,
        comparison: Comparison,
        schedule: Schedule,
    ) -> Result<Self> {
        let config = &pair.chart.config;
        let release = match charts.old.as_ref().zip(comparison.old_version.as_deref()) {
            Some((old, old_version)) => Some(Release {
                old: chart_version(old, old_version, &notes_files::read(old, config)?)?,
                new: chart_version(&charts.new, &comparison.new_version, notes)?,
                file: charts.new.metadata.file.clone(),
                line: charts.new.metadata.version_line,
                timing: schedule.timing,
                tagged: schedule.tagged,
            }),
            None => None,
        };
        let verdict = policy::judge(&comparison, release.as_ref(), config);
        let version = match (&release, &verdict.version) {
            (Some(release), Some(next)) if release.new.version <= release.old.version => {
                next.clone()
            }
            _ => parse_version(&comparison.new_version)?,
        };
        let baseline = Vec::from_iter(
            pair.baseline
                .reason
                .as_ref()
                .map(|why| Remark::new(RemarkId::Baseline, why)),
        );
        let remarks = [
            baseline,
            comparison.remarks(),
            charts.remarks,
            schedule.remarks,
            verdict.remarks.clone(),
        ]
        .concat();
        Ok(Self {
            comparison,
            release,
            verdict,
            version,
            publication: None,
            against: pair.baseline.label.clone(),
            remarks,
        })
    }

    pub fn into_report(self) -> ChartReport {
        let suggested_note = if self.verdict.needs_note() {
            self.note()
        } else {
            None
        };
        let Self {
            comparison,
            verdict,
            ..
        } = self;
        ChartReport {
            against: self.against,
            bump: verdict.bump,
            notes: verdict.notes,
            impact: comparison.impact(),
            plain_upgrade: comparison.plain_upgrade(),
            crds: comparison.crds(),
            changes: verdict.changes,
            findings: verdict.findings,
            suggested_note,
            name: Some(comparison.name),
            path: Some(comparison.path),
            old_version: comparison.old_version,
            new_version: Some(comparison.new_version),
            ..ChartReport::with_remarks(self.remarks)
        }
    }

    /// The note without its heading. It is empty if there is nothing to tell.
    pub fn note_body(&self) -> String {
        match &self.publication {
            Some(publication) => {
                note::markdown(&self.comparison, &self.verdict.changes, publication)
            }
            None => String::new(),
        }
    }

    /// The note, headed in the style of the chart's notes, if there is anything to tell.
    pub fn note(&self) -> Option<String> {
        let release = self.release.as_ref()?;
        let body = self.note_body();
        let step = VersionStep {
            old: &release.old.version,
            new: &self.version,
        };
        let target = NoteTarget {
            chart: &self.comparison.name,
            step,
            current: &release.new.version,
            is_release: step.new > step.old,
            before: &release.old.notes,
        };
        let documents: Vec<_> = release.new.notes.documents.iter().collect();
        (!body.is_empty())
            .then(|| format!("{}\n\n{body}", target.heading(target.choose(&documents))))
    }
}

fn chart_version(chart: &Chart, text: &str, notes: &NotesFiles) -> Result<ChartVersion> {
    Ok(ChartVersion {
        version: parse_version(text)?,
        text: text.into(),
        notes: Notes::parse(notes, &chart.metadata.name),
    })
}

impl Schedule {
    fn now() -> Self {
        Self {
            timing: Timing::Now,
            tagged: Vec::new(),
            remarks: Vec::new(),
        }
    }

    fn of(pair: &ChartPair, comparison: &Comparison, history: Option<&GitHistory>) -> Result<Self> {
        let Some(old) = comparison
            .old_version
            .as_deref()
            .map(parse_version)
            .transpose()?
        else {
            return Ok(Self::now());
        };
        let new = parse_version(&comparison.new_version)?;
        let mode = release_mode(pair)?;
        let is_unreleased = old == new;
        let merged = if is_unreleased && !pair.chart.target.is_named {
            pair.already_merged()?
        } else {
            None
        };
        let timing = match (&merged, &mode) {
            (Some(_), _) => Timing::AlreadyMerged,
            (None, Some((ReleaseMode::Later, _))) if is_unreleased => Timing::Later,
            _ => Timing::Now,
        };
        let mut remarks = Vec::new();
        if let Some((mode, evidence)) = mode {
            remarks.push(Remark::new(
                RemarkId::ReleaseMode,
                format!("{mode} ({evidence})"),
            ));
        }
        if let Some(branch) = merged {
            remarks.push(Remark::new(
                RemarkId::AlreadyMerged,
                format!("these changes are on {branch} already, unreleased"),
            ));
        }
        let tags = history
            .iter()
            .flat_map(|history| history.releases.numbered());
        let tagged: Vec<Version> = tags.map(|tag| tag.version.clone()).collect();
        // A release that is judged after the fact is no backport.
        let is_tagged_already = new > old && tagged.contains(&new);
        Ok(Self {
            timing,
            tagged: if is_tagged_already {
                Vec::new()
            } else {
                tagged
            },
            remarks,
        })
    }
}

/// When the chart's version is set, and the evidence. Without any, every merge is taken for a release.
fn release_mode(pair: &ChartPair) -> Result<Option<(ReleaseMode, String)>> {
    if let Some(mode) = pair.chart.config.releasing {
        return Ok(Some((mode, "as configured".into())));
    }
    let Some(history) = &pair.searched else {
        return Ok(None);
    };
    if pair.baseline.is_placeholder {
        return Ok(Some((ReleaseMode::Later, "by the tag".into())));
    }
    // The commits under review are no evidence.
    let fork = history
        .branch
        .fork()?
        .filter(|fork| !fork.is_own_branch)
        .map(|fork| fork.commit);
    let Some(since) = fork.or(pair.baseline.commit.clone()) else {
        return Ok(None);
    };
    let changes = PastChanges::read(&history.releases.locator, &since)?;
    Ok(Some((changes.mode(), changes.evidence())))
}

fn publication(
    pair: &ChartPair,
    checked: &CheckedChart,
    notes: &NotesFiles,
    history: Option<&GitHistory>,
) -> Publication {
    let Candidate {
        metadata, config, ..
    } = &pair.chart;
    let is_as_written = pair.baseline.new_version.is_none()
        && checked
            .release
            .iter()
            .any(|it| it.new.version == checked.version);
    let prefix = if metadata.version.starts_with('v') {
        "v"
    } else {
        ""
    };
    let chart = match &config.chart_reference {
        Some(reference) => Some(reference.replace("{name}", &metadata.name)),
        None => notes_files::chart_reference(notes, &metadata.name),
    };
    // A dependency that is not vendored has its files at another tag, or nowhere in git.
    let own_files = pair.chart.own_files();
    let is_all_in_git = checked
        .verdict
        .changes
        .iter()
        .all(|change| own_files.contains(&change.file));
    let raw_base = match history.and_then(|history| history.releases.tag_for(&checked.version)) {
        Some(tag) if is_all_in_git => {
            notes_files::raw_url(&metadata.raw, &pair.chart.path(), &tag, config)
        }
        _ => None,
    };
    Publication {
        version: if is_as_written {
            checked.comparison.new_version.clone()
        } else {
            format!("{prefix}{}", checked.version)
        },
        // Helm would take it for a flag.
        chart: chart.filter(|reference| !reference.starts_with('-')),
        raw_base,
    }
}
