//! Reads the releases that users may still run, for the upgrade from each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::evaluate;
use super::pair::ChartPair;
use super::session::Session;
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::render::{self, Inputs};
use crate::input::repo::history::GitHistory;
use crate::judge::Comparison;
use crate::judge::upgrade::paths::{Destination, Path, Run, Start};
use crate::model::releases::{Numbering, Tag};
use crate::remark::{Remark, RemarkId};
use crate::version::{self, Version};
use crate::words::some_of;

const TWO_YEARS: i64 = 731 * 24 * 60 * 60;
/// Of more releases than this, only so many are read, and then those between two that differ.
const SAMPLES: usize = 24;

/// The paths, and what was not judged.
#[derive(Default)]
pub struct Earlier {
    pub paths: Vec<Path>,
    pub remark: Option<Remark>,
}

/// A release that was read. It has no start if that failed.
struct Release {
    version: Version,
    start: Option<Arc<Start>>,
    /// False for a tag from before the chart was there.
    has_chart: bool,
}

struct Search<'a> {
    session: &'a Session<'a>,
    pair: &'a ChartPair,
    history: &'a GitHistory,
    destination: Destination<'a>,
    /// The oldest first.
    tags: Vec<Tag>,
    /// By their place in `tags`.
    read: BTreeMap<usize, Release>,
    /// By the digest of their CRDs.
    starts: HashMap<Vec<u8>, Option<Arc<Start>>>,
}

/// Nothing is read unless the release changes a CRD, or the way that it is shipped.
pub fn judge(session: &Session, pair: &ChartPair, comparison: &Comparison) -> Result<Earlier> {
    let given = comparison.evaluations.first();
    let destination = given.and_then(|given| {
        let upgrade = given.upgrade.as_ref().filter(|it| it.changes_crds())?;
        let hazards = &given.hazards;
        Some(Destination { upgrade, hazards })
    });
    let Some((destination, last)) = destination.zip(comparison.old_version.as_ref()) else {
        return Ok(Earlier::default());
    };
    let unjudged = |why: &str| {
        Remark::new(
            RemarkId::EarlierReleasesUnjudged,
            format!("upgrades from earlier releases were not judged: {why}"),
        )
    };
    let Some((history, tags)) = tags(pair, last)? else {
        return Ok(Earlier {
            paths: Vec::new(),
            remark: Some(unjudged("git has no tags of them")),
        });
    };
    let mut search = Search {
        session,
        pair,
        history,
        destination,
        tags,
        read: BTreeMap::new(),
        starts: HashMap::new(),
    };
    search.run();
    let oldest = upgrade_from(pair);
    let releases = search
        .read
        .values()
        .filter(|it| it.has_chart && oldest.as_ref().is_none_or(|oldest| it.version >= *oldest));
    let (mut runs, mut unread) = (Vec::new(), Vec::new());
    for Release { version, start, .. } in releases {
        match start {
            Some(start) => runs.push(run_of(version.to_string(), start.clone())),
            None => unread.push(version),
        }
    }
    runs.push(run_of(last.clone(), Arc::new(Start::of_last(destination))));
    let remark = if !unread.is_empty() {
        Some(unjudged(&format!(
            "{} could not be read",
            some_of(unread, 3)
        )))
    } else {
        history
            .branch
            .repository
            .shallow
            .then(|| unjudged("the clone is shallow, and may lack their tags"))
    };
    Ok(Earlier {
        paths: destination.paths(&runs),
        remark,
    })
}

fn upgrade_from(pair: &ChartPair) -> Option<Version> {
    version::parse(pair.chart.config.upgrade_from.as_deref()?)
}

fn run_of(version: String, start: Arc<Start>) -> Run {
    Run {
        first: version.clone(),
        last: version,
        start,
    }
}

/// The tags of the stable releases before `last` that count. `None` if git has no tag of that release.
fn tags<'a>(pair: &'a ChartPair, last: &str) -> Result<Option<(&'a GitHistory, Vec<Tag>)>> {
    let Some(history) = &pair.history else {
        return Ok(None);
    };
    let releases = &history.releases;
    let version = version::parse(last);
    let is_last = |tag: &&Tag| match releases.numbering {
        Numbering::Independent => pair.baseline.commit.as_ref() == Some(&tag.commit),
        Numbering::Agrees | Numbering::Placeholder => Some(&tag.version) <= version.as_ref(),
    };
    let Some(newest) = releases.tags.iter().rfind(is_last) else {
        return Ok(None);
    };
    let oldest = upgrade_from(pair);
    let counts = |tag: &Tag| {
        let is_supported = match &oldest {
            Some(oldest) => releases.numbering == Numbering::Independent || tag.version >= *oldest,
            None => tag.time >= newest.time - TWO_YEARS,
        };
        let is_before = match releases.numbering {
            Numbering::Independent => tag.version < newest.version,
            Numbering::Agrees | Numbering::Placeholder => Some(&tag.version) < version.as_ref(),
        };
        tag.is_stable() && is_supported && is_before
    };
    let mut tags = releases.tags.clone();
    if tags
        .first()
        .is_some_and(|first| first.time >= newest.time - TWO_YEARS)
        || oldest.is_some()
    {
        tags.splice(0..0, releases.earlier(&history.branch.tags)?);
    }
    tags.retain(counts);
    Ok(Some((history, tags)))
}

impl Search<'_> {
    fn run(&mut self) {
        let count = self.tags.len();
        let stride = count.div_ceil(SAMPLES).max(1);
        let mut wanted =
            Vec::from_iter((0..count).filter(|at| at % stride == 0 || at + 1 == count));
        while !wanted.is_empty() {
            self.read(&wanted);
            let neighbours = self.read.iter().zip(self.read.iter().skip(1));
            let differ = |one: &Release, other: &Release| match (&one.start, &other.start) {
                (Some(one), Some(other)) => !one.is_like(other),
                (one, other) => one.is_some() != other.is_some(),
            };
            wanted = neighbours
                .filter(|((low, one), (high, other))| *high - *low > 1 && differ(one, other))
                .map(|((low, _), (high, _))| low.midpoint(*high))
                .collect();
        }
    }

    /// Releases with the same CRDs are rendered once.
    fn read(&mut self, places: &[usize]) {
        let settings = &self.session.reading.render;
        let load = |&at: &usize| {
            let loaded = self.load(&self.tags[at]);
            let has_chart = !matches!(loaded, Ok(None));
            let loaded = loaded.ok().flatten().and_then(|(version, chart)| {
                let digest = Inputs::of_crd_files(&chart, settings).and_then(|it| it.digest());
                Some((version, digest.ok()?, chart))
            });
            (at, has_chart, loaded)
        };
        let loaded: Vec<_> = places.par_iter().map(load).collect();
        let charts = loaded.iter().filter_map(|(.., loaded)| loaded.as_ref());
        let new: HashMap<_, _> = charts
            .filter(|(_, digest, _)| !self.starts.contains_key(digest))
            .map(|(_, digest, chart)| (digest, chart))
            .collect();
        let start = |(digest, chart): (&Vec<u8>, &Chart)| {
            let contents = render::given_crds(chart, settings).ok();
            (
                digest.clone(),
                contents.map(|it| Arc::new(self.destination.from(it))),
            )
        };
        let starts: Vec<_> = new.into_par_iter().map(start).collect();
        self.starts.extend(starts);
        for (at, has_chart, loaded) in loaded {
            let release = match loaded {
                Some((version, digest, _)) => Release {
                    version,
                    start: self.starts.get(&digest).cloned().flatten(),
                    has_chart,
                },
                None => Release {
                    version: self.tags[at].version.clone(),
                    start: None,
                    has_chart,
                },
            };
            self.read.insert(at, release);
        }
    }

    fn load(&self, tag: &Tag) -> Result<Option<(Version, Chart)>> {
        let Some((version, folder)) = self.history.releases.release_at(tag)? else {
            return Ok(None);
        };
        let then = ChartPair {
            old: None,
            ..self.pair.with_chart_at(self.session, folder)?
        };
        let charts = evaluate::load(self.session, &then, Some(&self.history.branch))?;
        Ok(Some((version, charts.new)))
    }
}
