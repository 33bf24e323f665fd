//! The releases of one chart, and the comparison of any two.

use rayon::prelude::*;

use crate::commands::check::{self, Candidate, ChartPair, CheckedChart, Session, Target};
use crate::error::{Error, Result};
use crate::input::repo::crd_sources::{AddedCrds, Sourcing};
use crate::input::repo::history::GitHistory;
use crate::input::source::{Entry, Folder, crd_names};
use crate::judge::policy;
use crate::model::config::presets::Preset;
use crate::model::releases::{Baseline, Tag};
use crate::report::{ChartReport, Level};
use crate::version::Version;

pub struct ChartPast<'a> {
    session: &'a Session<'a>,
    /// The chart as it is now.
    chart: Candidate,
    history: GitHistory,
    /// Set if the build adds the chart's CRDs.
    added: Option<AddedCrds>,
    /// The policies to try beside the configured one.
    policies: &'a [Preset],
}

/// The report on one release.
pub struct JudgedRelease {
    pub report: ChartReport,
    /// Those of the tried policies that fail it.
    pub failed_policies: Vec<Preset>,
}

impl From<ChartReport> for JudgedRelease {
    fn from(report: ChartReport) -> Self {
        Self {
            report,
            failed_policies: Vec::new(),
        }
    }
}

/// The version of a tag, and why its release cannot be judged.
pub type UnusableTag = (Version, Error);

pub struct TaggedRelease {
    pub tag: Tag,
    folder: Folder,
    pub version: Version,
}

impl<'a> ChartPast<'a> {
    pub fn new(session: &'a Session, target: &Target, policies: &'a [Preset]) -> Result<Self> {
        let chart = Candidate::open(session, target)?;
        let no_git = || {
            Error::input(
                &chart.files.path,
                "is not in a git repository, so it has no history",
            )
        };
        let history = chart.history(session)?.ok_or_else(no_git)?;
        let versioning =
            check::versioning(&chart, Some(&history)).map(|(versioning, _)| versioning);
        Ok(Self {
            session,
            added: match check::sourcing(&chart, &history.branch)? {
                Sourcing::Added(added) => Some(added),
                Sourcing::None | Sourcing::Copied(_) => None,
            },
            chart: Candidate {
                config: chart.config.with_versioning(versioning),
                ..chart
            },
            history,
            policies,
        })
    }

    /// The stable releases, lowest version first, and the tags that cannot be used.
    pub fn releases(&self) -> Result<(Vec<TaggedRelease>, Vec<UnusableTag>)> {
        let releases = &self.history.releases;
        let tags = [
            releases.earlier(&self.history.branch.tags)?,
            releases.tags.clone(),
        ]
        .concat();
        let stable = tags.par_iter().filter(|tag| tag.is_stable());
        let found: Vec<_> = stable.map(|tag| (tag, self.past(tag))).collect();
        let (mut all, mut broken) = (Vec::new(), Vec::new());
        for (tag, past) in found {
            match past {
                Ok(past) => all.extend(past),
                Err(error) => broken.push((tag.version.clone(), error)),
            }
        }
        all.sort_by(|a, b| a.version.cmp(&b.version));
        all.dedup_by(|a, b| a.version == b.version);
        Ok((all, broken))
    }

    fn past(&self, tag: &Tag) -> Result<Option<TaggedRelease>> {
        let release = self.history.releases.release_at(tag)?;
        Ok(release.map(|(version, folder)| TaggedRelease {
            tag: tag.clone(),
            folder,
            version,
        }))
    }

    /// The source that stood for the chart's CRDs at a release, if it had none of its own then.
    fn sourcing(&self, folder: &Folder) -> Result<Sourcing> {
        let Some((added, top)) = self.added.as_ref().zip(folder.repository_root()) else {
            return Ok(Sourcing::None);
        };
        if !crd_names::in_files(&folder.chart_files()?.loaded)?.is_empty() {
            return Ok(Sourcing::None);
        }
        Ok(Sourcing::Added(AddedCrds {
            source: added.source.at(&top)?,
            ..added.clone()
        }))
    }

    fn pair(&self, old: Option<&TaggedRelease>, new: &TaggedRelease) -> Result<ChartPair> {
        let target = Target {
            entry: Entry::Folder(new.folder.clone()),
            ..self.chart.target.clone()
        };
        Ok(ChartPair {
            chart: Candidate {
                config: self.chart.config.clone(),
                ..Candidate::open(self.session, &target)?
            },
            baseline: Baseline {
                label: old.map(TaggedRelease::label),
                old_version: old.map(|old| old.version.clone()),
                new_version: Some(new.version.clone()),
                ..Baseline::default()
            },
            old: old.map(|old| Entry::Folder(old.folder.clone())),
            searched: None,
            history: None,
            sourcing: self.sourcing(&new.folder)?,
        })
    }

    /// Equal for two releases with the same CRDs.
    pub fn digest(&self, release: &TaggedRelease) -> Result<Vec<u8>> {
        let pair = self.pair(None, release)?;
        check::crd_digest(self.session, &pair, &self.history.branch)
    }

    pub fn compare(
        &self,
        old: Option<&TaggedRelease>,
        new: &TaggedRelease,
    ) -> Result<JudgedRelease> {
        let checked =
            CheckedChart::of_past(self.session, &self.pair(old, new)?, &self.history.branch)?;
        let fails = |preset: &Preset| {
            let mut config = self.chart.config.clone();
            config.policy = Some(*preset);
            let verdict = policy::judge(&checked.comparison, checked.release.as_ref(), &config);
            verdict.findings.iter().any(|it| it.level == Level::Error)
        };
        let failed_policies = self.policies.iter().copied().filter(fails).collect();
        // A chart that has moved or has been renamed is still one chart.
        let ChartReport { name, path, .. } = self.entry(&new.version);
        let report = ChartReport {
            name,
            path,
            ..checked.into_report()
        };
        Ok(JudgedRelease {
            report,
            failed_policies,
        })
    }

    pub fn entry(&self, version: &Version) -> ChartReport {
        ChartReport {
            name: Some(self.chart.metadata.name.clone()),
            path: Some(self.chart.files.path.clone()),
            new_version: Some(version.to_string()),
            ..ChartReport::default()
        }
    }

    pub fn unreadable(&self, version: &Version, error: &Error) -> JudgedRelease {
        JudgedRelease::from(ChartReport {
            error: Some(error.to_string()),
            ..self.entry(version)
        })
    }
}

impl TaggedRelease {
    pub fn label(&self) -> String {
        format!("git:{}", self.tag.name)
    }
}
