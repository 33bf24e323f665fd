//! Every past release of a chart, each judged against what had been released by then.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

use super::check::{
    self, Candidate, ChartPair, CheckedChart, GitHistory, Options, Session, Target, Targets,
};
use super::reading::parse_version;
use crate::error::{Error, Result};
use crate::input::chart::{Chart, Dependency, Packaging, values};
use crate::input::render::{RenderSettings, fingerprint};
use crate::input::repo::baseline::Baseline;
use crate::input::repo::crd_sources::{AddedCrds, Sourcing};
use crate::input::repo::dependencies::{self, Loader};
use crate::input::repo::locate::ChartHeader;
use crate::input::repo::tags::{self, Numbering, Tag, TaggedChart};
use crate::input::source::git::ObjectId;
use crate::input::source::{Entry, Folder, crd_names};
use crate::report::{BumpVerdict, ChartReport, Delivery, Report};
use crate::sync::lock;
use crate::version::{Bump, Version};

/// How far dependencies of dependencies are followed. Two charts may depend on each other.
const SIBLING_DEPTH: usize = 3;

/// The releases to judge, both ends included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span<'a> {
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
}

/// Is told how many steps there are to take, and of each that is done.
pub trait Progress: Sync {
    fn add(&self, steps: usize);
    fn step(&self);
}

pub fn run(options: &Options, span: Span, progress: &dyn Progress) -> Result<Report> {
    let options = Options {
        crds_only: true,
        ..options.clone()
    };
    let session = Session::new(&options)?;
    let from = span.from.map(parse_version).transpose()?;
    let to = span.to.map(parse_version).transpose()?;
    let targets = Targets::find(&session)?.present;
    let mut reports = Vec::new();
    for target in &targets {
        reports.extend(Audit::new(&session, target)?.run(from.as_ref(), to.as_ref(), progress)?);
    }
    if reports.is_empty() {
        let what = "found no release tags to judge; if they have an unusual form, set `tag-pattern` in .crdlint.yaml";
        let folder = targets.first().and_then(|target| target.entry.folder());
        return Err(session.reading.opener.repository_of(folder)?.missing(what));
    }
    Ok(Report::new(reports))
}

struct Audit<'a> {
    session: &'a Session<'a>,
    /// The chart as it is now.
    chart: Candidate,
    history: GitHistory,
    /// Set if the build adds the chart's CRDs.
    added: Option<AddedCrds>,
    /// Under the given values and under each profile.
    settings: Vec<RenderSettings>,
    /// The fingerprints of dependencies, by their tree.
    siblings: Mutex<HashMap<ObjectId, Vec<u8>>>,
}

/// The version of a tag, and why its release cannot be judged.
type UnusableTag = (Version, Error);

struct Past {
    release: TaggedChart,
    version: Version,
}

impl<'a> Audit<'a> {
    fn new(session: &'a Session, target: &Target) -> Result<Self> {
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
            settings: check::settings_of(session, &chart)?
                .into_iter()
                .map(|(_, settings)| settings)
                .collect(),
            chart: Candidate {
                config: chart.config.with_versioning(versioning),
                ..chart
            },
            history,
            siblings: Mutex::default(),
        })
    }

    fn run(
        &self,
        from: Option<&Version>,
        to: Option<&Version>,
        progress: &dyn Progress,
    ) -> Result<Vec<ChartReport>> {
        let is_in_span = |version: &Version| {
            from.is_none_or(|from| version >= from) && to.is_none_or(|to| version <= to)
        };
        let (all, broken) = self.releases()?;
        let chosen: Vec<usize> = (0..all.len())
            .filter(|&at| is_in_span(&all[at].version))
            .collect();
        progress.add(chosen.len());
        let past = Releases {
            audit: self,
            fingerprints: all.iter().map(|_| OnceLock::new()).collect(),
            all,
        };
        let attempts: Vec<Result<ChartReport>> = chosen
            .par_iter()
            .map(|&at| past.judge(at, past.baselines(at).next()))
            .inspect(|_| progress.step())
            .collect();

        let mut reports = Vec::new();
        let mut is_readable = HashMap::new();
        for (at, attempt) in chosen.into_iter().zip(attempts) {
            // A release that cannot be read is no baseline for the next.
            let nearest = past.baselines(at).next();
            let judged = if attempt.is_ok()
                && nearest.is_none_or(|old| is_readable.get(&old) != Some(&false))
            {
                attempt
            } else {
                let baseline = past.baselines(at).find(|&old| {
                    *is_readable
                        .entry(old)
                        .or_insert_with(|| past.judge(old, None).is_ok())
                });
                if baseline == nearest {
                    attempt
                } else {
                    past.judge(at, baseline)
                }
            };
            is_readable.insert(at, judged.is_ok());
            reports.push(
                judged.unwrap_or_else(|error| self.unreadable(&past.all[at].version, &error)),
            );
        }
        let broken = broken.iter().filter(|(version, _)| is_in_span(version));
        reports.extend(broken.map(|(version, error)| self.unreadable(version, error)));
        Ok(reports)
    }

    /// The stable releases, lowest version first, and the tags that cannot be used.
    fn releases(&self) -> Result<(Vec<Past>, Vec<UnusableTag>)> {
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

    fn past(&self, tag: &Tag) -> Result<Option<Past>> {
        let releases = &self.history.releases;
        let Some(release) = releases.at(tag)? else {
            return Ok(None);
        };
        if let Some(declared) = &release.declared
            && releases.is_misplaced(&release)?
        {
            let cause = format!("is on the wrong commit: Chart.yaml says {declared} there");
            return Err(Error::input(format!("the tag {}", tag.name), cause));
        }
        let version = match releases.numbering {
            Numbering::Independent => release
                .declared
                .clone()
                .filter(|declared| !tags::is_zero(declared)),
            Numbering::Agrees | Numbering::Placeholder => Some(tag.version.clone()),
        };
        Ok(version.map(|version| Past { release, version }))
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

    fn compare(&self, old: Option<&Past>, new: &Past) -> Result<ChartReport> {
        let target = Target {
            entry: Entry::Folder(new.release.folder.clone()),
            ..self.chart.target.clone()
        };
        let pair = ChartPair {
            chart: Candidate {
                config: self.chart.config.clone(),
                ..Candidate::open(self.session, &target)?
            },
            baseline: Baseline {
                entry: old.map(|old| Entry::Folder(old.release.folder.clone())),
                label: old.map(Past::label),
                old_version: old.map(|old| old.version.clone()),
                new_version: Some(new.version.clone()),
                ..Baseline::default()
            },
            searched: None,
            history: None,
            sourcing: self.sourcing(&new.release.folder)?,
        };
        let report =
            CheckedChart::of_past(self.session, &pair, &self.history.branch)?.into_report();
        // A chart that has moved or has been renamed is still one chart.
        let ChartReport { name, path, .. } = self.entry(&new.version);
        Ok(ChartReport {
            name,
            path,
            ..report
        })
    }

    fn entry(&self, version: &Version) -> ChartReport {
        ChartReport {
            name: Some(self.chart.metadata.name.clone()),
            path: Some(self.chart.files.path.clone()),
            new_version: Some(version.to_string()),
            ..ChartReport::default()
        }
    }

    fn unreadable(&self, version: &Version, error: &Error) -> ChartReport {
        ChartReport {
            error: Some(error.to_string()),
            ..self.entry(version)
        }
    }

    /// Equal for two charts with the same CRDs, and empty for one that can have none.
    fn fingerprint(&self, folder: &Folder, sourcing: &Sourcing, depth: usize) -> Result<Vec<u8>> {
        let added = sourcing
            .source()
            .map(|source| (source.files.clone(), Delivery::Other));
        let chart = Chart {
            packaging: Packaging {
                added,
                has_crd_job: None,
            },
            ..Chart::load(folder.chart_files()?)?
        };
        let mut digest = Vec::new();
        for settings in &self.settings {
            digest.extend(fingerprint::of(&chart, settings)?.unwrap_or_default());
        }
        let has_own = !digest.is_empty();
        for dependency in chart
            .metadata
            .dependencies
            .iter()
            .filter(|it| chart.package.vendored(it).is_none())
        {
            let brought = self.of_dependency(&chart, dependency, has_own, depth)?;
            if !brought.is_empty() {
                digest.extend(brought);
                digest.extend(switches(&chart, dependency)?.bytes());
            }
        }
        Ok(digest)
    }

    /// What a dependency that is not vendored brings. A library counts if the chart has CRDs that may use it.
    fn of_dependency(
        &self,
        chart: &Chart,
        dependency: &Dependency,
        has_crds: bool,
        depth: usize,
    ) -> Result<Vec<u8>> {
        let range = dependencies::wanted(&chart.files, dependency)?.range;
        let loader = Loader {
            branch: Some(&self.history.branch),
            fetch: false,
        };
        let sibling = if depth < SIBLING_DEPTH {
            loader.sibling(&chart.files, dependency, &range)?
        } else {
            None
        };
        let Some((Folder::Git(folder), _)) = sibling else {
            let is_fetched =
                self.session.options.fetch_dependencies && !dependency.repository.is_empty();
            return Ok(if is_fetched {
                range.into_bytes()
            } else {
                Vec::new()
            });
        };
        let tree = folder.tree.clone();
        let folder = Folder::Git(folder);
        if has_crds && ChartHeader::read(&folder)?.is_some_and(|header| header.is_library) {
            return Ok(tree.as_bytes().into());
        }
        if let Some(known) = lock(&self.siblings).get(&tree) {
            return Ok(known.clone());
        }
        let fingerprint = self.fingerprint(&folder, &Sourcing::None, depth + 1)?;
        lock(&self.siblings).insert(tree, fingerprint.clone());
        Ok(fingerprint)
    }
}

/// All in the defaults of `chart` that reaches a dependency or switches it.
fn switches(chart: &Chart, dependency: &Dependency) -> Result<String> {
    let defaults = chart
        .package
        .files
        .get("values.yaml")
        .map(values::read)
        .transpose()?
        .unwrap_or_default();
    let conditions = dependency.conditions.iter().map(String::as_str);
    let paths = conditions.chain([dependency.key(), "global", "tags"]);
    let values: Vec<String> = paths
        .map(|path| format!("{path}={}", values::at(&defaults, path)))
        .collect();
    Ok([values, dependency.tags.clone()].concat().join("\n"))
}

impl Past {
    fn label(&self) -> String {
        format!("git:{}", self.release.tag.name)
    }
}

/// The releases of one chart, by their place in `all`.
struct Releases<'a> {
    audit: &'a Audit<'a>,
    all: Vec<Past>,
    fingerprints: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl Releases<'_> {
    /// The lower releases that had been made before this one, highest first. A later backport is none of them.
    fn baselines(&self, at: usize) -> impl Iterator<Item = usize> {
        let time = self.all[at].release.tag.time;
        let is_older = move |old: &usize| self.all[*old].release.tag.time <= time;
        let lower = (0..at).rev();
        let has_older = lower.clone().any(|old| is_older(&old));
        lower.filter(move |old| !has_older || is_older(old))
    }

    fn fingerprint(&self, at: usize) -> Result<&[u8]> {
        let folder = &self.all[at].release.folder;
        // Not `get_or_init`: a thread that waits in the pool may be given this release again.
        let known = match self.fingerprints[at].get() {
            Some(known) => known,
            None => {
                let made = self
                    .audit
                    .sourcing(folder)
                    .and_then(|sourcing| self.audit.fingerprint(folder, &sourcing, 0));
                self.fingerprints[at].get_or_init(|| made)
            }
        };
        known.as_deref().map_err(Clone::clone)
    }

    fn judge(&self, at: usize, baseline: Option<usize>) -> Result<ChartReport> {
        let new = &self.all[at];
        let fingerprint = self.fingerprint(at)?;
        let Some(baseline) = baseline else {
            return self.audit.compare(None, new);
        };
        let old = &self.all[baseline];
        if self.fingerprint(baseline)? != fingerprint {
            return self.audit.compare(Some(old), new);
        }
        Ok(ChartReport {
            against: Some(old.label()),
            old_version: Some(old.version.to_string()),
            bump: Some(BumpVerdict {
                actual: Bump::between(&old.version, &new.version),
                ..BumpVerdict::default()
            }),
            ..self.audit.entry(&new.version)
        })
    }
}
