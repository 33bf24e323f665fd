//! A pair, compared and judged. The report, the note and the script are all made from this.

use std::collections::BTreeMap;

use super::candidate::Candidate;
use super::evaluate::{self, LoadedPair};
use super::pair::ChartPair;
use super::schedule::{self, Schedule};
use super::session::Session;
use super::{earlier, milestones};
use crate::commands::excerpts::{self, Quotable};
use crate::commands::reading::parse_version;
use crate::commands::redactor::Redactor;
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::chart::packaged_files;
use crate::input::repo::branch::Branch;
use crate::input::repo::history::GitHistory;
use crate::input::repo::layout::RepositoryLayout;
use crate::input::repo::notes_files;
use crate::input::source::Folder;
use crate::judge::Comparison;
use crate::judge::policy::notes::{Notes, VersionStep};
use crate::judge::policy::{self, ChartVersion, Milestones, Number, Release, Verdict};
use crate::model::notes::NotesFiles;
use crate::output::edit::note::NoteTarget;
use crate::output::note;
use crate::output::steps::Publication;
use crate::remark::Remark;
use crate::report::excerpt::Excerpts;
use crate::report::{ChartReport, Finding, Level};
use crate::rules::Rule;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct CheckedChart {
    pub comparison: Comparison,
    /// `None` for a new chart.
    pub release: Option<Release>,
    pub verdict: Verdict,
    /// The version that the note and the script are for: the chart's, or the next while that is the old one or a snapshot.
    pub version: Version,
    /// `None` for a release that is judged after the fact.
    pub publication: Option<Publication>,
    /// The version that the check fails for lack of, and where that will be published.
    demanded: Option<(Version, Publication)>,
    against: Option<String>,
    /// In the order of the report.
    pub remarks: Vec<Remark>,
    excerpts: Excerpts,
    pub redactor: Redactor,
}

impl CheckedChart {
    /// Judges the release that is in the making.
    pub fn new(session: &Session, pair: &ChartPair) -> Result<Self> {
        let chart = &pair.chart;
        let history = pair.history.as_ref();
        let branch = history.map(|history| &*history.branch);
        let charts = evaluate::load(session, pair, branch)?;
        let layout = branch.map(Branch::layout).transpose()?;
        let redactor = redactor(session, &charts)?;
        let comparison = evaluate::compare(session, pair, &charts, layout.as_deref());
        let comparison = comparison.map_err(|error| redactor.error(error))?;
        let earlier = earlier::judge(session, pair, &comparison)?;
        let comparison = Comparison {
            paths: earlier.paths,
            ..comparison
        };
        let schedule = if comparison.has_news() {
            schedule::of(pair, &comparison)?
        } else {
            Schedule::now(chart.config.versioning)
        };
        let notes = notes_files::read(&charts.new, &chart.config)?;
        let packaged = packaged_files(&charts.new.package);
        let milestones = milestones::find(session, pair, &charts, &comparison);
        let milestones = milestones.map_err(|error| redactor.error(error))?;
        let checked = Self::judge(pair, &charts, &notes, comparison, schedule, milestones)?;
        let excerpts = if session.reading.excerpts {
            let old = charts
                .old
                .as_ref()
                .map(Quotable::of_chart)
                .unwrap_or_default();
            let Verdict {
                changes, findings, ..
            } = &checked.verdict;
            excerpts::read(changes, findings, &old, &Quotable::of_chart(&charts.new))
        } else {
            Excerpts::new()
        };
        let of = |version| publication(pair, &checked, version, &notes, history, &packaged);
        let publication = of(&checked.version);
        let demanded = checked.demanded_version();
        Ok(Self {
            remarks: checked
                .remarks
                .iter()
                .cloned()
                .chain(earlier.remark)
                .collect(),
            publication: Some(publication),
            demanded: demanded.map(|version| (version.clone(), of(version))),
            excerpts,
            redactor,
            ..checked
        })
    }

    /// Judges a past release.
    pub fn of_past(session: &Session, pair: &ChartPair, branch: &Branch) -> Result<Self> {
        let charts = evaluate::load(session, pair, Some(branch))?;
        let top = pair
            .chart
            .files
            .folder
            .as_ref()
            .and_then(Folder::repository_root);
        let layout = top
            .map(|top| RepositoryLayout::of(top, &branch.repository))
            .transpose()?;
        let redactor = redactor(session, &charts)?;
        let comparison = evaluate::compare(session, pair, &charts, layout.as_ref());
        let comparison = comparison.map_err(|error| redactor.error(error))?;
        let notes = notes_files::read(&charts.new, &pair.chart.config)?;
        let checked = Self::judge(
            pair,
            &charts,
            &notes,
            comparison,
            Schedule::now(pair.chart.config.versioning),
            Milestones::default(),
        )?;
        Ok(Self {
            redactor,
            ..checked
        })
    }

    fn judge(
        pair: &ChartPair,
        charts: &LoadedPair,
        notes: &NotesFiles,
        comparison: Comparison,
        schedule: Schedule,
        milestones: Milestones,
    ) -> Result<Self> {
        let config = &pair.chart.config.with_versioning(schedule.versioning);
        let release = match charts.old.as_ref().zip(comparison.old_version.as_deref()) {
            Some((old, old_version)) => Some(Release {
                old: chart_version(old, old_version, &notes_files::read(old, config)?)?,
                new: chart_version(&charts.new, &comparison.new_version, notes)?,
                file: charts.new.metadata.file.clone(),
                line: charts.new.metadata.version_line,
                timing: schedule.timing,
                number: schedule.number,
                tagged: schedule.tagged,
                milestones,
            }),
            None => None,
        };
        let verdict = policy::judge(&comparison, release.as_ref(), config);
        let version = match (&release, &verdict.version) {
            (Some(release), Some(next))
                if release.new.version <= release.old.version
                    || release.number == Number::Snapshot =>
            {
                next.clone()
            }
            _ => parse_version(&comparison.new_version)?,
        };
        let remarks = [
            pair.remarks(),
            comparison.remarks(),
            charts.remarks.clone(),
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
            demanded: None,
            against: pair.baseline.label.clone(),
            remarks,
            excerpts: Excerpts::new(),
            redactor: Redactor::default(),
        })
    }

    /// The version that the chart has to be given before it can be released, if that is not the one of the note.
    pub fn demanded_version(&self) -> Option<&Version> {
        let refuses_version = |finding: &Finding| {
            matches!(
                finding.rule,
                Rule::MajorBumpMissing | Rule::MinorBumpMissing
            ) && finding.level == Level::Error
        };
        let demanded = self.verdict.version.as_ref()?;
        let is_refused = self.verdict.findings.iter().any(refuses_version);
        (is_refused && *demanded != self.version).then_some(demanded)
    }

    pub fn into_report(self) -> ChartReport {
        // Who pastes the note follows the rest of the report too.
        let suggested_note = match &self.demanded {
            _ if !self.verdict.needs_note() => None,
            Some((version, publication)) => self.note_for(version, publication),
            None => self.note(),
        };
        let Self {
            comparison,
            verdict,
            ..
        } = self;
        self.redactor.report(ChartReport {
            against: self.against,
            bump: verdict.bump,
            notes: verdict.notes,
            impact: comparison.impact(),
            plain_upgrade: comparison.plain_upgrade(),
            paths: Some(Vec::from_iter(
                comparison.paths.iter().map(|it| it.entry.clone()),
            ))
            .filter(|it| !it.is_empty()),
            crds: comparison.crds(),
            changes: verdict.changes,
            findings: verdict.findings,
            suggested_note,
            excerpts: self.excerpts,
            name: Some(comparison.name),
            path: Some(comparison.path),
            old_version: comparison.old_version,
            new_version: Some(comparison.new_version),
            ..ChartReport::with_remarks(self.remarks)
        })
    }

    /// The note without its heading. It is empty if there is nothing to tell.
    pub fn note_body(&self) -> String {
        let publication = self.publication.as_ref();
        publication.map(|it| self.body_for(it)).unwrap_or_default()
    }

    fn body_for(&self, publication: &Publication) -> String {
        let note = note::markdown(&self.comparison, &self.verdict.changes, publication);
        self.redactor.text(note)
    }

    /// The note, headed in the style of the chart's notes, if there is anything to tell.
    pub fn note(&self) -> Option<String> {
        self.note_for(&self.version, self.publication.as_ref()?)
    }

    fn note_for(&self, version: &Version, publication: &Publication) -> Option<String> {
        let release = self.release.as_ref()?;
        let body = self.body_for(publication);
        let step = VersionStep {
            old: &release.old.version,
            new: version,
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

fn redactor(session: &Session, charts: &LoadedPair) -> Result<Redactor> {
    let both = charts.old.iter().chain([&charts.new]);
    Redactor::of_given(&session.reading.render.values, both)
}

fn chart_version(chart: &Chart, text: &str, notes: &NotesFiles) -> Result<ChartVersion> {
    Ok(ChartVersion {
        version: parse_version(text)?,
        text: text.into(),
        notes: Notes::parse(notes, &chart.metadata.name),
    })
}

fn publication(
    pair: &ChartPair,
    checked: &CheckedChart,
    version: &Version,
    notes: &NotesFiles,
    history: Option<&GitHistory>,
    packaged: &BTreeMap<String, String>,
) -> Publication {
    let Candidate {
        metadata, config, ..
    } = &pair.chart;
    let is_as_written = pair.baseline.new_version.is_none()
        && checked.release.iter().any(|it| it.new.version == *version);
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
    let raw_base = match history.and_then(|history| history.releases.tag_for(version)) {
        Some(tag) if is_all_in_git => {
            notes_files::raw_url(&metadata.raw, &pair.chart.path(), &tag, config)
        }
        _ => None,
    };
    Publication {
        version: if checked
            .release
            .as_ref()
            .is_some_and(|release| release.number == Number::Unknown)
        {
            String::new()
        } else if is_as_written {
            checked.comparison.new_version.clone()
        } else {
            format!("{prefix}{version}")
        },
        // Helm would take a reference that starts with `-` for a flag.
        chart: chart.filter(|reference| !reference.starts_with('-')),
        raw_base,
        packaged: packaged.clone(),
        guide: config.guide_for(&metadata.name, version),
        controllers: config.controllers(),
    }
}
