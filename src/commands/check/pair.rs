//! A chart and its baseline, found but not yet parsed.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::session::Session;
use super::sources;
use super::targets::Target;
use crate::commands::reading::parse_version;
use crate::error::{Error, Result};
use crate::input::repo::against;
use crate::input::repo::branch::{Branch, Position};
use crate::input::repo::crd_sources::{self, AddedCrds, Sourcing};
use crate::input::repo::history::GitHistory;
use crate::input::source::{Entry, Folder};
use crate::model::paths::below;
use crate::model::releases::Baseline;
use crate::remark::{Remark, RemarkId};
use crate::report::{BumpVerdict, ChartReport, NotesVerdict, PlainUpgrade};
use crate::version::{Bump, Version};

#[derive(Debug, Clone)]
pub struct ChartPair {
    pub chart: Candidate,
    pub baseline: Baseline,
    /// The chart at the baseline. `None` for a chart that is new.
    pub old: Option<Entry>,
    /// Set where the baseline was searched for in git, and not named by the user.
    pub searched: Option<GitHistory>,
    /// Set if the chart is in a git repository.
    pub history: Option<GitHistory>,
    pub sourcing: Sourcing,
}

impl ChartPair {
    pub fn find(session: &Session, target: &Target) -> Result<Self> {
        let chart = Candidate::open(session, target)?;
        let options = session.options;
        let parse = |text: &Option<String>| text.as_deref().map(parse_version).transpose();
        let old_version = parse(&options.old_version)?;
        let new_version = parse(&options.new_version)?;
        let (baseline, old, history) = match &options.against {
            Some(source) => {
                // A named baseline needs no tags, so it is no error if git cannot be read.
                let history = chart.history(session).unwrap_or_default();
                let (named, old) = against::open(
                    &session.reading.opener,
                    source,
                    chart.files.folder.as_ref(),
                    &chart.metadata.name,
                    new_version.as_ref().unwrap_or(&chart.version),
                )?;
                let baseline = match &old {
                    Some(old) => {
                        against::with_versions(named, old, &chart.version, history.as_ref())?
                    }
                    None => named,
                };
                (baseline, old, history)
            }
            None => {
                let cause = "is not in a git repository, so its last release is unknown; name it with --against";
                let history = chart
                    .history(session)?
                    .ok_or_else(|| Error::input(&chart.files.path, cause))?;
                let facts = history.facts(
                    &chart.version,
                    new_version.as_ref(),
                    history.tag_being_built(),
                )?;
                let (baseline, old) = history.baseline(&facts)?;
                (baseline, old, Some(history))
            }
        };
        let (chart, sourcing) = match &history {
            Some(history) => as_committed(chart, &history.branch)?,
            None => (chart, Sourcing::None),
        };
        Ok(Self {
            chart,
            baseline: baseline.with_given(old_version, new_version),
            old,
            searched: history.clone().filter(|_| options.against.is_none()),
            history,
            sourcing,
        })
    }

    /// The same pair, with the chart as it was at another commit.
    pub(super) fn with_chart_at(&self, session: &Session, folder: Folder) -> Result<Self> {
        let sourcing = match (&self.sourcing, folder.repository_root()) {
            (Sourcing::Added(added), Some(top)) => Sourcing::Added(AddedCrds {
                source: added.source.at(&top)?,
                ..added.clone()
            }),
            // Only the chart under review is compared with the source of its copies.
            _ => Sourcing::None,
        };
        let target = Target {
            entry: Entry::Folder(folder),
            ..self.chart.target.clone()
        };
        Ok(Self {
            chart: Candidate {
                config: self.chart.config.clone(),
                ..Candidate::open(session, &target)?
            },
            sourcing,
            ..self.clone()
        })
    }

    /// Why this is the baseline, and why that may be wrong.
    pub fn remarks(&self) -> Vec<Remark> {
        let reason = self
            .baseline
            .reason
            .iter()
            .map(|why| Remark::new(RemarkId::Baseline, why));
        reason.chain(self.doubt()).collect()
    }

    fn doubt(&self) -> Option<Remark> {
        Some(Remark::new(
            RemarkId::TagsUncertain,
            self.searched.as_ref()?.releases.doubt.as_ref()?,
        ))
    }

    /// Whether `other` has the files of the chart, and its repository the same source of CRDs.
    pub(super) fn is_as_at(&self, other: &Entry) -> Result<bool> {
        if !self.chart.has_files_of(other)? {
            return Ok(false);
        }
        let Some(source) = self.sourcing.source() else {
            return Ok(true);
        };
        let top = |folder: Option<&Folder>| folder?.repository_root();
        Ok(
            match top(other.folder()).zip(top(self.chart.files.folder.as_ref())) {
                Some((there, here)) => {
                    crd_sources::are_same(&there, &here, &source.places).unwrap_or(false)
                }
                None => false,
            },
        )
    }

    /// If the baseline is the chart's own release, the same chart against the release before.
    pub fn with_earlier_baseline(&self) -> Result<Option<Self>> {
        let version = self
            .baseline
            .new_version
            .as_ref()
            .unwrap_or(&self.chart.version);
        match &self.searched {
            Some(history) if self.baseline.release.as_ref() == Some(version) => {
                let facts = history.facts(&self.chart.version, None, Some(version))?;
                let (baseline, old) = history.baseline(&facts)?;
                Ok(Some(Self {
                    baseline,
                    old,
                    ..self.clone()
                }))
            }
            _ => Ok(None),
        }
    }

    /// The target branch, if the chart is as it is there, so that the branch under review is not to blame for it.
    pub fn already_merged(&self) -> Result<Option<String>> {
        let Some(GitHistory { branch, releases }) = &self.searched else {
            return Ok(None);
        };
        let Some(fork) = branch.fork()?.filter(|fork| !fork.is_own_branch) else {
            return Ok(None);
        };
        // In a push to the target branch, only what was there before the push counts as merged.
        let commit = match fork.position {
            Position::OnTarget if branch.ci.is_ci => branch.before_push()?.or(branch.parent()?),
            _ => Some(fork.commit),
        };
        let there = commit.map(|commit| releases.locator.folder_at(&commit));
        match there.transpose()?.flatten().map(Entry::Folder) {
            Some(there) if self.is_as_at(&there)? => Ok(Some(fork.branch)),
            _ => Ok(None),
        }
    }

    /// The report on a chart that has the same files as the baseline that was found for it. Nothing is parsed.
    pub fn report_if_unchanged(&self) -> Result<Option<ChartReport>> {
        let Self {
            chart, baseline, ..
        } = self;
        // A user who names both the chart and its baseline gets the list of CRDs, even if no file differs.
        let is_asked_for = self.searched.is_none() && chart.target.is_named;
        match &self.old {
            Some(entry) if !is_asked_for && self.is_as_at(entry)? => {}
            _ => return Ok(None),
        }
        let text = |given: &Option<Version>| {
            Some(
                given
                    .as_ref()
                    .map_or(chart.metadata.version.clone(), Version::to_string),
            )
        };
        let actual = Bump::between(
            baseline.old_version.as_ref().unwrap_or(&chart.version),
            baseline.new_version.as_ref().unwrap_or(&chart.version),
        );
        let remark = match &baseline.reason {
            Some(why) => format!("{why}: no file differs"),
            None => "no file differs".into(),
        };
        Ok(Some(ChartReport {
            name: Some(chart.metadata.name.clone()),
            path: Some(chart.files.path.clone()),
            against: baseline.label.clone(),
            old_version: text(&baseline.old_version),
            new_version: text(&baseline.new_version),
            bump: Some(BumpVerdict {
                actual,
                ..BumpVerdict::default()
            }),
            notes: Some(NotesVerdict::default()),
            plain_upgrade: Some(PlainUpgrade::default()),
            ..ChartReport::with_remarks(
                [Remark::new(RemarkId::Baseline, remark)]
                    .into_iter()
                    .chain(self.doubt()),
            )
        }))
    }
}

/// The chart without what a build has added to it or a sparse checkout has left out, and the source of its CRDs.
fn as_committed(chart: Candidate, branch: &Branch) -> Result<(Candidate, Sourcing)> {
    let layout = branch.layout()?;
    let path = chart.path();
    let mut files = chart.files.clone();
    let is_left_out =
        |file: &&String| below(file, &path).is_some() && matches!(layout.top.file(file), Ok(None));
    let left_out: BTreeSet<&String> = layout.skipped.iter().filter(is_left_out).collect();
    if !left_out.is_empty()
        && let Some(committed) = Folder::at_ref(&branch.repository, "HEAD")?.subfolder(&path)?
    {
        let committed = committed.chart_files()?.loaded.into_iter();
        files
            .loaded
            .extend(committed.filter(|(_, file)| left_out.contains(&file.name)));
    }
    let chart = Candidate { files, ..chart };
    let sourcing = sources::sourcing(&chart, branch)?;
    if !matches!(sourcing, Sourcing::Added(_)) {
        return Ok((chart, sourcing));
    }
    let files = sources::without_built_crds(&chart.files, &layout)?;
    Ok((Candidate { files, ..chart }, sourcing))
}
