//! A chart and its baseline, found but not yet parsed.

use super::candidate::{Candidate, GitHistory};
use super::session::Session;
use super::targets::Target;
use crate::commands::reading::parse_version;
use crate::error::{Error, Result};
use crate::input::repo::baseline::{Baseline, BaselineSearch};
use crate::input::repo::tags;
use crate::input::source::remote::{self, Remote};
use crate::input::source::{Entry, Folder, Opener, Source};
use crate::remark::{Remark, RemarkId};
use crate::report::{BumpVerdict, ChartReport, NotesVerdict, PlainUpgrade};
use crate::version::{self, Bump, Version};

#[derive(Debug, Clone)]
pub struct ChartPair {
    pub chart: Candidate,
    pub baseline: Baseline,
    /// Set where the baseline was searched for in git, and not named by the user.
    pub searched: Option<GitHistory>,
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
        let (found, searched) = match &options.against {
            Some(against) => (
                named(
                    &session.reading.opener,
                    &chart,
                    against,
                    new_version.as_ref().unwrap_or(&chart.version),
                )?,
                None,
            ),
            None => {
                let cause = "is not in a git repository, so its last release is unknown; name it with --against";
                let history = chart
                    .history(session)?
                    .ok_or_else(|| Error::input(&chart.files.path, cause))?;
                let path = chart.path();
                let search = BaselineSearch {
                    given_version: new_version.as_ref(),
                    ..search(&chart, &path, &history)
                };
                (search.find()?, Some(history))
            }
        };
        let baseline = Baseline {
            old_version: old_version.or(found.old_version),
            new_version: new_version.or(found.new_version),
            ..found
        };
        Ok(Self {
            chart,
            baseline,
            searched,
        })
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
                let baseline = search(&self.chart, &self.chart.path(), history).before(version)?;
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
        match releases.locator.at(&fork.commit)? {
            Some(there)
                if self
                    .chart
                    .has_files_of(&Entry::Folder(there.folder.clone()))? =>
            {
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
            Some(entry) if !is_asked_for && chart.has_files_of(entry)? => {}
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
            ..ChartReport::with_remarks([Remark::new(RemarkId::Baseline, remark)])
        }))
    }
}

fn search<'a>(chart: &'a Candidate, path: &'a str, history: &'a GitHistory) -> BaselineSearch<'a> {
    BaselineSearch {
        branch: &history.branch,
        releases: &history.releases,
        name: &chart.metadata.name,
        path,
        version: &chart.version,
        given_version: None,
    }
}

/// The baseline that `--against` names.
fn named(opener: &Opener, chart: &Candidate, against: &str, version: &Version) -> Result<Baseline> {
    let folder = chart.files.folder.as_ref();
    let source = source_of(opener, folder, against)?;
    match (&source, folder.and_then(Folder::path_in_repository)) {
        (
            Source::Git {
                reference,
                path: None,
            },
            Some(path),
        ) => {
            let top = Folder::at_ref(&opener.repository_of(folder)?, reference)?;
            let found = match tags::locate(&top, &chart.metadata.name, &path)? {
                Some((folder, _)) => Some(folder),
                // A chart that has been renamed is still the one in this folder.
                None => top
                    .subfolder(&path)?
                    .filter(|folder| folder.is_chart().unwrap_or(true)),
            };
            Ok(Baseline {
                reason: found
                    .is_none()
                    .then(|| format!("the chart is new: {reference} does not have it")),
                entry: found.map(Entry::Folder),
                label: Some(format!("git:{reference}")),
                ..Baseline::default()
            })
        }
        (Source::Remote(place), _) if !place.is_pinned() => {
            published(place, &chart.metadata.name, version)
        }
        _ => Ok(Baseline {
            entry: Some(opener.open(&source, folder)?),
            label: Some(remote::without_credentials(against)),
            ..Baseline::default()
        }),
    }
}

/// A bare word is a path, a git ref or a Helm repository, whichever exists.
fn source_of(opener: &Opener, folder: Option<&Folder>, against: &str) -> Result<Source> {
    let path = match Source::parse(against) {
        Source::Path(path) => path,
        source => return Ok(source),
    };
    // A branch may have the name of a folder that is no chart.
    if path.is_file() || path.join("Chart.yaml").exists() {
        return Ok(Source::Path(path));
    }
    let repository = opener.repository_of(folder).ok();
    if let Some(repository) = &repository
        && matches!(repository.commit(against), Ok(Some(_)))
    {
        return Ok(Source::Git {
            reference: against.into(),
            path: None,
        });
    }
    if path.exists() {
        return Ok(Source::Path(path));
    }
    let missing = format!("--against {against}: no such file, folder, git ref or Helm repository");
    match (Remote::in_known_repository(against), repository) {
        (Some(remote), _) => Ok(Source::Remote(remote)),
        (None, Some(repository)) => Err(repository.missing(&missing)),
        (None, None) => Err(Error::Usage(missing)),
    }
}

/// The published release with the chart's own version, or else the highest below it.
fn published(place: &Remote, name: &str, version: &Version) -> Result<Baseline> {
    let own = place.release_of(name, Some(version.to_string()));
    // Without a pre-release in it, the range matches stable releases only.
    let below = place.release_of(name, Some(format!("<{}", version::stable(version))));
    let (file, release) = match own.pull_if_published()? {
        Some(file) => (file, Some(version.clone())),
        None => (below.pull()?, None),
    };
    let place = remote::without_credentials(&place.chart);
    let which = if release.is_some() {
        "the release of this version"
    } else {
        "the last release"
    };
    let reason = Some(format!("compared with {}, {which} at {place}", file.name));
    Ok(Baseline {
        entry: Some(Entry::File(file)),
        label: Some(place),
        reason,
        release,
        ..Baseline::default()
    })
}
