//! A chart and its base, found but not yet parsed.

use std::collections::HashSet;
use std::sync::Arc;

use super::session::{Session, Target};
use crate::error::{Error, Result};
use crate::input::chart::Metadata;
use crate::input::repo::baseline::{Baseline, BaselineSearch};
use crate::input::repo::branch::Branch;
use crate::input::repo::tags::{self, ReleaseTags};
use crate::input::source::remote::{self, Remote};
use crate::input::source::{self, ChartFiles, Entry, Folder, Source};
use crate::judge::policy::Config;
use crate::report::{BumpVerdict, ChartReport, NotesVerdict, PlainUpgrade};
use crate::version::{self, Version};

#[derive(Debug, Clone)]
pub struct Pair {
    pub target: Target,
    pub files: ChartFiles,
    pub metadata: Metadata,
    /// The version in `Chart.yaml`.
    pub version: Version,
    pub config: Config,
    pub base: Baseline,
    /// Whether the user named the base.
    pub is_explicit: bool,
    /// Set where the base was searched for in git.
    pub history: Option<(Arc<Branch>, Arc<ReleaseTags>)>,
}

pub fn parse_version(text: &str) -> Result<Version> {
    version::parse(text).ok_or_else(|| Error::Usage(format!("{text} is not a version")))
}

impl Session<'_> {
    /// The chart, with no base yet.
    pub fn open(&self, target: &Target) -> Result<Pair> {
        let files = source::chart_files(&target.entry)?;
        let metadata = Metadata::read(&files.loaded, &files.path)?;
        let (version, config) = (
            parse_version(&metadata.version)?,
            self.config_of(&metadata.name),
        );
        let (target, is_explicit) = (target.clone(), self.options.against.is_some());
        Ok(Pair {
            target,
            files,
            metadata,
            version,
            config,
            base: Baseline::default(),
            is_explicit,
            history: None,
        })
    }

    /// The chart's repository and its releases there, if it is in one.
    pub fn history_of(&self, pair: &Pair) -> Result<Option<(Arc<Branch>, Arc<ReleaseTags>)>> {
        let Some(folder) = &pair.files.folder else {
            return Ok(None);
        };
        let Some(branch) = self.branch(folder, &pair.target.reference)? else {
            return Ok(None);
        };
        let releases = branch.releases(&pair.metadata.name, &pair.path())?;
        Ok(Some((branch, releases)))
    }

    pub fn pair(&self, target: &Target) -> Result<Pair> {
        let mut pair = self.open(target)?;
        let given = |text: &Option<String>| text.as_deref().map(parse_version).transpose();
        let (old_version, new_version) = (
            given(&self.options.old_version)?,
            given(&self.options.new_version)?,
        );
        let base = match &self.options.against {
            Some(against) => self.named_base(
                &pair,
                against,
                new_version.as_ref().unwrap_or(&pair.version),
            )?,
            None => {
                pair.history = self.history_of(&pair)?;
                let cause = "is not in a git repository, so its last release is unknown; name it with --against";
                pair.search(|search| {
                    BaselineSearch {
                        given_version: new_version.as_ref(),
                        ..search
                    }
                    .find()
                })
                .unwrap_or_else(|| Err(Error::input(&pair.files.path, cause)))?
            }
        };
        pair.base = Baseline {
            old_version: old_version.or(base.old_version),
            new_version: new_version.or(base.new_version),
            ..base
        };
        Ok(pair)
    }

    fn named_base(&self, pair: &Pair, against: &str, version: &Version) -> Result<Baseline> {
        let folder = pair.files.folder.as_ref();
        let labelled = |entry, label: &str| Baseline {
            entry,
            label: Some(label.into()),
            ..Baseline::default()
        };
        let is_ref = || {
            self.opener
                .repository_of(folder)
                .and_then(|it| it.commit(against))
                .is_ok_and(|it| it.is_some())
        };
        let source = match Source::parse(against) {
            // A branch may have the name of a folder.
            Source::Path(path)
                if !path.is_file() && !path.join("Chart.yaml").exists() && is_ref() =>
            {
                Source::Git {
                    reference: against.into(),
                    path: None,
                }
            }
            Source::Path(path) if !path.exists() => {
                Source::Remote(Remote::in_known_repository(against).ok_or_else(|| {
                    let what = format!(
                        "--against {against}: no such file, folder, git ref or Helm repository"
                    );
                    self.opener
                        .repository_of(folder)
                        .map_or_else(|_| Error::Usage(what.clone()), |it| it.missing(&what))
                })?)
            }
            source => source,
        };
        match (&source, folder.and_then(Folder::path_in_repository)) {
            (
                Source::Git {
                    reference,
                    path: None,
                },
                Some(path),
            ) => {
                let repository = self.opener.repository_of(folder)?;
                let top = Folder::at_ref(&repository, reference)?;
                // A chart that has been renamed is still the one in this folder.
                let renamed = || {
                    top.find(&path).map(|it| {
                        it.filter(|it| it.folder().is_some_and(|it| it.is_chart().unwrap_or(true)))
                    })
                };
                let entry = match tags::locate(&top, &pair.metadata.name, &path)? {
                    Some((folder, _)) => Some(Entry::Folder(folder)),
                    None => renamed()?,
                };
                let reason = entry
                    .is_none()
                    .then(|| format!("the chart is new: {reference} does not have it"));
                Ok(Baseline {
                    reason,
                    ..labelled(entry, &format!("git:{reference}"))
                })
            }
            (Source::Remote(place), _) if !place.is_pinned() => {
                published(place, &pair.metadata.name, version)
            }
            _ => Ok(labelled(
                Some(self.opener.open(&source, folder)?),
                &remote::without_credentials(against),
            )),
        }
    }
}

/// The published release with the chart's own version, or else the highest below it.
fn published(place: &Remote, name: &str, version: &Version) -> Result<Baseline> {
    let own = place.release_of(name, Some(version.to_string()));
    // Without a pre-release in it, the range matches stable releases only.
    let below = place.release_of(name, Some(format!("<{}", version::stable(version))));
    // Only "no such version" may lead to an older one: a download that broke must not change the base.
    let is_absent = |error: &Error| {
        let text = error.to_string();
        [
            "not found",
            "no chart version found",
            "could not locate a version",
        ]
        .iter()
        .any(|words| text.contains(words))
    };
    let (file, release) = match own.pull() {
        Err(error) if is_absent(&error) => (below.pull()?, None),
        pulled => (pulled?, Some(version.clone())),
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

impl Pair {
    pub fn path(&self) -> String {
        self.files
            .folder
            .as_ref()
            .and_then(Folder::path_in_repository)
            .unwrap_or_default()
    }

    /// Whether the files with these names in reports are all the chart's own.
    pub fn holds<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> bool {
        let own: HashSet<&String> = self
            .files
            .loaded
            .values()
            .chain(self.files.ignored.values())
            .map(|file| &file.name)
            .collect();
        names.into_iter().all(|name| own.contains(name))
    }

    fn search<T>(&self, run: impl FnOnce(BaselineSearch) -> T) -> Option<T> {
        let (branch, releases) = self.history.as_ref()?;
        let (name, path) = (&self.metadata.name, &self.path());
        Some(run(BaselineSearch {
            branch,
            releases,
            name,
            path,
            version: &self.version,
            given_version: None,
        }))
    }

    /// If the base is the chart's own release, the same chart against the release before.
    pub fn with_earlier_base(&self) -> Result<Option<Self>> {
        let version = self.base.new_version.as_ref().unwrap_or(&self.version);
        let Some(own) = self
            .base
            .release
            .as_ref()
            .filter(|release| *release == version)
        else {
            return Ok(None);
        };
        let base = self.search(|search| search.before(own)).transpose()?;
        Ok(base.map(|base| Self {
            base,
            ..self.clone()
        }))
    }

    /// The target branch, if the chart is as it is there, so that the branch under review is not to blame for it.
    pub fn already_merged(&self) -> Result<Option<String>> {
        let Some((branch, _)) = &self.history else {
            return Ok(None);
        };
        let Some(fork) = branch.fork()?.filter(|fork| !fork.is_own_branch) else {
            return Ok(None);
        };
        let there = tags::locate(
            &Folder::at_ref(&branch.repository, &fork.commit)?,
            &self.metadata.name,
            &self.path(),
        )?;
        let is_same = there
            .map(|(folder, _)| self.has_files_of(&Entry::Folder(folder)))
            .transpose()?;
        Ok((is_same == Some(true)).then_some(fork.branch))
    }

    fn has_files_of(&self, other: &Entry) -> Result<bool> {
        let other = source::chart_files(other)?;
        // What `.helmignore` hides may be a CRD that a Job downloads, and a `file://` dependency lives elsewhere.
        Ok(
            source::same_files(&other.loaded, &self.files.loaded, |_| true)?
                && source::same_files(&other.ignored, &self.files.ignored, source::is_manifest)?
                && !self
                    .metadata
                    .dependencies
                    .iter()
                    .any(|it| it.repository.starts_with("file://")),
        )
    }

    /// The report on a chart that has the same files as the base that was found for it. Nothing is parsed.
    pub fn as_released(&self) -> Result<Option<ChartReport>> {
        let Some(entry) = self
            .base
            .entry
            .as_ref()
            .filter(|_| !self.is_explicit || !self.target.is_named)
        else {
            return Ok(None);
        };
        let is_same = self.has_files_of(entry)?;
        let text = |given: &Option<Version>| {
            Some(
                given
                    .as_ref()
                    .map_or(self.metadata.version.clone(), Version::to_string),
            )
        };
        let (old_version, new_version) = (
            self.base.old_version.as_ref(),
            self.base.new_version.as_ref(),
        );
        let actual = version::Bump::between(
            old_version.unwrap_or(&self.version),
            new_version.unwrap_or(&self.version),
        );
        Ok(is_same.then(|| ChartReport {
            name: Some(self.metadata.name.clone()),
            path: Some(self.files.path.clone()),
            against: self.base.label.clone(),
            old_version: text(&self.base.old_version),
            new_version: text(&self.base.new_version),
            bump: Some(BumpVerdict {
                actual,
                ..BumpVerdict::default()
            }),
            notes: Some(NotesVerdict::default()),
            plain_upgrade: Some(PlainUpgrade::default()),
            remarks: vec![
                self.base
                    .reason
                    .as_ref()
                    .map_or("no file differs".into(), |why| {
                        format!("{why}: no file differs")
                    }),
            ],
            ..ChartReport::default()
        }))
    }
}
