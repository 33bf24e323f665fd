//! Every past release of a chart, each judged against the one before.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::check::{
    Candidate, ChartPair, CheckedChart, GitHistory, Options, Session, Target, Targets,
};
use super::reading::parse_version;
use crate::error::{Error, Result};
use crate::input::chart::cache::Cache;
use crate::input::chart::{Dependency, Metadata};
use crate::input::repo::baseline::Baseline;
use crate::input::repo::branch::Branch;
use crate::input::repo::dependencies;
use crate::input::repo::tags::{Numbering, ReleaseTags, Tag, TaggedChart};
use crate::input::source::git::ObjectId;
use crate::input::source::{ChartFiles, Entry, File, Folder, base_name, is_manifest};
use crate::report::{BumpVerdict, ChartReport, Report};
use crate::sync::lock;
use crate::version::{Bump, Version};
use crate::yaml::{self, Node, Value};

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
    let (from, to) = (
        span.from.map(parse_version).transpose()?,
        span.to.map(parse_version).transpose()?,
    );
    let targets = Targets::find(&session)?.present;
    let mut reports = Vec::new();
    for target in &targets {
        let chart = Candidate::open(&session, target)?;
        let no_git = || {
            Error::input(
                &chart.files.path,
                "is not in a git repository, so it has no history",
            )
        };
        let GitHistory { branch, releases } = chart.history(&session)?.ok_or_else(no_git)?;
        let audit = Audit {
            session: &session,
            chart,
            branch,
            releases,
            mentions: Mutex::default(),
            siblings: Mutex::default(),
            values: Cache::default(),
        };
        reports.extend(audit.run(from.as_ref(), to.as_ref(), progress));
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
    branch: Arc<Branch>,
    releases: Arc<ReleaseTags>,
    /// Whether each file that has been read can yield a CRD.
    mentions: Mutex<HashMap<ObjectId, bool>>,
    /// The fingerprints of dependencies, by the blob of their `Chart.yaml`, which has their version.
    siblings: Mutex<HashMap<ObjectId, Vec<u8>>>,
    /// What each `values.yaml` says of CRDs.
    values: Cache<Vec<u8>>,
}

struct Past {
    release: TaggedChart,
    version: Version,
    /// Equal for releases whose CRDs come from the same files.
    fingerprint: Result<Vec<u8>>,
}

impl Audit<'_> {
    fn run(
        &self,
        from: Option<&Version>,
        to: Option<&Version>,
        progress: &dyn Progress,
    ) -> Vec<ChartReport> {
        let stable = self
            .releases
            .tags
            .par_iter()
            .filter(|tag| tag.version.pre.is_empty());
        let found: Vec<(&Tag, Result<Option<TaggedChart>>)> =
            stable.map(|tag| (tag, self.releases.at(tag))).collect();
        let broken = found
            .iter()
            .filter_map(|(tag, found)| Some(self.unreadable(&tag.version, found.as_ref().err()?)));
        let broken: Vec<ChartReport> = broken.collect();
        let versioned = |release: TaggedChart| match self.releases.numbering {
            Numbering::Independent => Some((release.declared.clone()?, release)),
            _ => Some((release.tag.version.clone(), release)),
        };
        let mut found: Vec<_> = found
            .into_iter()
            .filter_map(|(_, found)| versioned(found.ok()??))
            .collect();
        found.sort_by(|a, b| a.0.cmp(&b.0));
        found.dedup_by(|a, b| a.0 == b.0);
        found.retain(|(version, _)| to.is_none_or(|to| version <= to));
        // The last release before the span that can be read is the first one's base.
        let skipped = found
            .iter()
            .filter(|(version, _)| from.is_some_and(|from| version < from))
            .count();

        let past = |(version, release): (Version, TaggedChart)| Past {
            fingerprint: self.fingerprint(&release.folder, 0),
            release,
            version,
        };
        let is_readable =
            |found: &(Version, TaggedChart)| self.judge(None, &past(found.clone())).is_ok();
        let first_base = found
            .iter()
            .take(skipped)
            .rev()
            .find(|found| is_readable(found))
            .cloned();
        found.splice(..skipped, first_base.clone());
        progress.add(found.len() * 2);
        let all: Vec<Past> = found
            .into_par_iter()
            .map(past)
            .inspect(|_| progress.step())
            .collect();

        let before = |at: usize| all.get(at.checked_sub(1)?);
        let judged = all
            .par_iter()
            .enumerate()
            .map(|(at, past)| self.judge(before(at), past));
        let judged: Vec<Result<ChartReport>> = judged.inspect(|_| progress.step()).collect();
        let (mut reports, mut last_read) = (Vec::new(), None);
        for (at, (past, judged)) in all.iter().zip(judged).enumerate() {
            // A release that cannot be read is no base for the next.
            let judged = if last_read == at.checked_sub(1) {
                judged
            } else {
                self.judge(last_read.and_then(|at| all.get(at)), past)
            };
            last_read = judged.is_ok().then_some(at).or(last_read);
            reports.push(judged.unwrap_or_else(|error| self.unreadable(&past.version, &error)));
        }
        reports
            .into_iter()
            .skip(usize::from(first_base.is_some()))
            .chain(broken)
            .collect()
    }

    fn judge(&self, old: Option<&Past>, new: &Past) -> Result<ChartReport> {
        let label = old.map(|old| format!("git:{}", old.release.tag.name));
        let fingerprint = new.fingerprint.as_ref().map_err(Clone::clone)?;
        if let Some(old) =
            old.filter(|old| old.fingerprint.as_ref().is_ok_and(|old| old == fingerprint))
        {
            let bump = BumpVerdict {
                actual: Bump::between(&old.version, &new.version),
                ..BumpVerdict::default()
            };
            let (old_version, bump) = (Some(old.version.to_string()), Some(bump));
            return Ok(ChartReport {
                against: label,
                old_version,
                bump,
                ..self.entry(&new.version)
            });
        }
        let entry = Entry::Folder(new.release.folder.clone());
        let chart = Candidate::open(
            self.session,
            &Target {
                entry,
                ..self.chart.target.clone()
            },
        )?;
        let baseline = Baseline {
            entry: old.map(|old| Entry::Folder(old.release.folder.clone())),
            label,
            old_version: old.map(|old| old.version.clone()),
            new_version: Some(new.version.clone()),
            ..Baseline::default()
        };
        let pair = ChartPair {
            chart,
            baseline,
            searched: None,
        };
        let report = CheckedChart::of_past(self.session, &pair, &self.branch)?.into_report();
        // A chart that has moved is still one chart.
        Ok(ChartReport {
            path: Some(self.chart.files.path.clone()),
            ..report
        })
    }

    fn entry(&self, version: &Version) -> ChartReport {
        let (name, path) = (
            Some(self.chart.metadata.name.clone()),
            Some(self.chart.files.path.clone()),
        );
        ChartReport {
            name,
            path,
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

    /// A digest of the files that can yield a CRD and, if one of them is a template, of the values named for CRDs.
    ///
    /// It is empty for a chart with no such file.
    fn fingerprint(&self, folder: &Folder, depth: usize) -> Result<Vec<u8>> {
        let files = folder.chart_files()?;
        let (mut digest, mut is_templated) = (Vec::new(), false);
        for (path, file) in files
            .loaded
            .iter()
            .chain(&files.ignored)
            .filter(|(path, _)| !path.contains(".md"))
        {
            let in_crds = path.rsplit('/').nth(1) == Some("crds")
                && !path.contains("templates/")
                && is_manifest(path)
                && base_name(path) != "Chart.yaml";
            if in_crds || path.ends_with(".tgz") || self.mentions_crds(path, file)? {
                is_templated |= path.contains("templates/");
                digest.extend(path.as_bytes());
                digest.extend(
                    file.blob_id()
                        .map_or_else(|| file.bytes(), |id| Ok(Arc::new(id.as_bytes().into())))?
                        .as_slice(),
                );
            }
        }
        if let Some(values) = files.loaded.get("values.yaml").filter(|_| is_templated) {
            let read = |bytes: &[u8]| {
                let mut digest = Vec::new();
                digest_crd_values(
                    &yaml::first_document(&values.name, &yaml::decode(&values.name, bytes)?)?,
                    &mut digest,
                );
                Ok(digest)
            };
            digest.extend(self.values.get(values, read)?.iter());
        }
        for dependency in Metadata::read(&files.loaded, &files.path)?.dependencies {
            let brought = self.of_dependency(&files, &dependency, depth)?;
            let own = format!("charts/{}/", dependency.name);
            if !brought.is_empty() || files.loaded.keys().any(|path| path.starts_with(&own)) {
                digest.extend(dependency.conditions.concat().bytes().chain(brought));
            }
        }
        Ok(if digest.is_empty() {
            digest
        } else {
            Sha256::digest(digest).to_vec()
        })
    }

    fn of_dependency(
        &self,
        files: &ChartFiles,
        dependency: &Dependency,
        depth: usize,
    ) -> Result<Vec<u8>> {
        let range = dependencies::locked(files, &dependency.name)?
            .unwrap_or_else(|| dependency.version.clone());
        let sibling = dependencies::Loader {
            branch: Some(&self.branch),
            fetch: false,
        }
        .sibling(files, dependency, &range)?;
        let Some((folder, _)) = sibling.filter(|_| depth < SIBLING_DEPTH) else {
            let is_fetched =
                self.session.options.fetch_dependencies && !dependency.repository.is_empty();
            return Ok(if is_fetched {
                range.into_bytes()
            } else {
                Vec::new()
            });
        };
        // One that is read in place may change without a new version.
        let id = folder
            .file("Chart.yaml")?
            .and_then(|file| file.blob_id().cloned());
        let id = id.filter(|_| !dependency.repository.starts_with("file://"));
        if let Some(known) = id
            .as_ref()
            .and_then(|id| lock(&self.siblings).get(id).cloned())
        {
            return Ok(known);
        }
        let fingerprint = self.fingerprint(&folder, depth + 1)?;
        lock(&self.siblings).extend(id.map(|id| (id, fingerprint.clone())));
        Ok(fingerprint)
    }

    fn mentions_crds(&self, path: &str, file: &File) -> Result<bool> {
        if matches!(base_name(path), "Chart.yaml" | "values.yaml") {
            return Ok(false);
        }
        let known = file
            .blob_id()
            .and_then(|id| lock(&self.mentions).get(id).copied());
        let read = || {
            let bytes = file.bytes()?;
            let holds = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
            // A template may take its CRDs from other files.
            let mentions = holds("CustomResourceDefinition") || (holds(".Files") && holds("crd"));
            lock(&self.mentions).extend(file.blob_id().map(|id| (id.clone(), mentions)));
            Ok(mentions)
        };
        known.map_or_else(read, Ok)
    }
}

fn digest_crd_values(values: &Node, digest: &mut Vec<u8>) {
    let Value::Map(entries) = &values.value else {
        return;
    };
    for (key, value) in entries {
        match key.to_lowercase().contains("crd") {
            true => digest.extend(format!("{key}={}", value.to_json()).bytes()),
            false => digest_crd_values(value, digest),
        }
    }
}
