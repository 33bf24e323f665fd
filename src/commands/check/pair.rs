//! A chart and its baseline, found but not yet parsed.

use std::collections::BTreeSet;

use super::candidate::{Candidate, GitHistory};
use super::session::Session;
use super::targets::Target;
use super::{against, sources};
use crate::commands::reading::parse_version;
use crate::error::{Error, Result};
use crate::input::chart::read_metadata;
use crate::input::repo::baseline::{Baseline, BaselineSearch};
use crate::input::repo::branch::{Branch, Standing};
use crate::input::repo::crd_sources::{self, Sourcing};
use crate::input::repo::locate::ChartHeader;
use crate::input::repo::tags::{self, Numbering};
use crate::input::source::{self, Entry, Folder};
use crate::model::paths::below;
use crate::remark::{Remark, RemarkId};
use crate::report::{BumpVerdict, ChartReport, NotesVerdict, PlainUpgrade};
use crate::version::{self, Bump, Version};

#[derive(Debug, Clone)]
pub struct ChartPair {
    pub chart: Candidate,
    pub baseline: Baseline,
    /// Set where the baseline was searched for in git, and not named by the user.
    pub searched: Option<GitHistory>,
    /// Set wherever git can be had.
    pub history: Option<GitHistory>,
    pub sourcing: Sourcing,
}

impl ChartPair {
    pub fn find(session: &Session, target: &Target) -> Result<Self> {
        let chart = Candidate::open(session, target)?;
        let options = session.options;
        let old_version = options
            .old_version
            .as_deref()
            .map(parse_version)
            .transpose()?;
        let new_version = options
            .new_version
            .as_deref()
            .map(parse_version)
            .transpose()?;
        let (found, history) = match &options.against {
            Some(against) => {
                // Tags only refine the advice, so a named baseline does without them where git cannot be had.
                let history = chart.history(session).unwrap_or_default();
                let version = new_version.as_ref().unwrap_or(&chart.version);
                let baseline =
                    against::baseline(&session.reading.opener, &chart, against, version)?;
                (with_versions(baseline, &chart, history.as_ref())?, history)
            }
            None => {
                let cause = "is not in a git repository, so its last release is unknown; name it with --against";
                let history = chart
                    .history(session)?
                    .ok_or_else(|| Error::input(&chart.files.path, cause))?;
                let search = BaselineSearch {
                    given_version: new_version.as_ref(),
                    ..search(&chart, &history)
                };
                (search.find()?, Some(history))
            }
        };
        let baseline = Baseline {
            new_version: match new_version {
                None if found.is_placeholder && found.new_version == found.old_version => {
                    old_version.clone().or(found.new_version)
                }
                given => given.or(found.new_version),
            },
            old_version: old_version.or(found.old_version),
            ..found
        };
        let (chart, sourcing) = match &history {
            Some(history) => as_committed(chart, &history.branch)?,
            None => (chart, Sourcing::None),
        };
        let searched = if options.against.is_none() {
            history.clone()
        } else {
            None
        };
        Ok(Self {
            chart,
            baseline,
            searched,
            history,
            sourcing,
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
                let baseline = search(&self.chart, history).before(version)?;
                Ok(Some(Self {
                    baseline,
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
        // A push to the target branch answers for what it brought.
        let commit = match fork.standing {
            Standing::OnTarget if branch.ci.is_ci => branch.before_push()?.or(branch.parent()?),
            _ => Some(fork.commit),
        };
        match commit
            .map(|commit| releases.locator.at(&commit))
            .transpose()?
            .flatten()
        {
            Some(there) if self.is_as_at(&Entry::Folder(there.folder.clone()))? => {
                Ok(Some(fork.branch))
            }
            _ => Ok(None),
        }
    }

    /// The report on a chart that has the same files as the baseline that was found for it. Nothing is parsed.
    pub fn report_if_unchanged(&self) -> Result<Option<ChartReport>> {
        let Self {
            chart, baseline, ..
        } = self;
        // Who names both sides is shown their CRDs.
        let is_asked_for = self.searched.is_none() && chart.target.is_named;
        match &baseline.entry {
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

fn search<'a>(chart: &'a Candidate, history: &'a GitHistory) -> BaselineSearch<'a> {
    BaselineSearch {
        branch: &history.branch,
        releases: &history.releases,
        version: &chart.version,
        given_version: None,
    }
}

/// The chart without what a build has added to it or a sparse checkout has left out, and the source of its CRDs.
fn as_committed(chart: Candidate, branch: &Branch) -> Result<(Candidate, Sourcing)> {
    let survey = branch.survey()?;
    let path = chart.path();
    let mut files = chart.files.clone();
    let is_left_out =
        |file: &&String| below(file, &path).is_some() && matches!(survey.top.file(file), Ok(None));
    let left_out: BTreeSet<&String> = survey.skipped.iter().filter(is_left_out).collect();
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
    let files = sources::without_built_crds(&chart.files, &survey)?;
    Ok((Candidate { files, ..chart }, sourcing))
}

/// A named baseline with the versions that stand for a placeholder, if the chart has one.
fn with_versions(
    baseline: Baseline,
    chart: &Candidate,
    history: Option<&GitHistory>,
) -> Result<Baseline> {
    let is_zero = tags::is_zero(&chart.version);
    if !is_zero && history.is_none() {
        return Ok(baseline);
    }
    let Some(entry) = &baseline.entry else {
        return Ok(baseline);
    };
    let old = match entry {
        Entry::Folder(folder) => ChartHeader::read(folder)?.and_then(|header| header.version),
        Entry::File(_) => {
            let files = source::chart_files(entry)?;
            version::parse(&read_metadata(&files.loaded, &files.path)?.version)
        }
    };
    // Two charts with different versions, each set by hand, are taken at their word.
    let is_packaged = matches!(entry, Entry::File(_));
    if !is_zero && !is_packaged && old.as_ref() != Some(&chart.version) {
        return Ok(baseline);
    }
    let old_version = old.filter(|old| *old != chart.version && !tags::is_zero(old));
    match history {
        Some(history) if search(chart, history).numbering()? == Numbering::Placeholder => {
            search(chart, history).with_versions(Baseline {
                old_version,
                ..baseline
            })
        }
        Some(_) => Ok(baseline),
        None => Ok(Baseline {
            new_version: old_version.clone(),
            old_version,
            is_placeholder: true,
            ..baseline
        }),
    }
}
