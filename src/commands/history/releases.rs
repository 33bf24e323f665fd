//! Gives each release of a chart its baseline, and judges them side by side.

use std::collections::HashMap;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::past::{ChartPast, JudgedRelease, TaggedRelease};
use crate::commands::progress::Progress;
use crate::error::Result;
use crate::report::{BumpVerdict, ChartReport};
use crate::version::{Bump, Version};

/// A report on each release from `from` to `to`.
pub fn judge(
    past: &ChartPast,
    from: Option<&Version>,
    to: Option<&Version>,
    progress: &dyn Progress,
) -> Result<Vec<JudgedRelease>> {
    let is_in_span = |version: &Version| {
        from.is_none_or(|from| version >= from) && to.is_none_or(|to| version <= to)
    };
    let (all, broken) = past.releases()?;
    let chosen: Vec<usize> = (0..all.len())
        .filter(|&at| is_in_span(&all[at].version))
        .collect();
    progress.add(chosen.len());
    let releases = Releases {
        past,
        digests: all.iter().map(|_| OnceLock::new()).collect(),
        all,
    };
    let attempts: Vec<Result<JudgedRelease>> = chosen
        .par_iter()
        .map(|&at| releases.judge(at, releases.baselines(at).next()))
        .inspect(|_| progress.step())
        .collect();

    let mut reports = Vec::new();
    let mut is_readable = HashMap::new();
    for (at, attempt) in chosen.into_iter().zip(attempts) {
        // A release that cannot be read is no baseline for the next.
        let nearest = releases.baselines(at).next();
        let judged =
            if attempt.is_ok() && nearest.is_none_or(|old| is_readable.get(&old) != Some(&false)) {
                attempt
            } else {
                let baseline = releases.baselines(at).find(|&old| {
                    *is_readable
                        .entry(old)
                        .or_insert_with(|| releases.judge(old, None).is_ok())
                });
                if baseline == nearest {
                    attempt
                } else {
                    releases.judge(at, baseline)
                }
            };
        is_readable.insert(at, judged.is_ok());
        reports.push(
            judged.unwrap_or_else(|error| past.unreadable(&releases.all[at].version, &error)),
        );
    }
    let broken = broken.iter().filter(|(version, _)| is_in_span(version));
    reports.extend(broken.map(|(version, error)| past.unreadable(version, error)));
    Ok(reports)
}

/// The releases of one chart, by their place in `all`.
struct Releases<'a> {
    past: &'a ChartPast<'a>,
    all: Vec<TaggedRelease>,
    digests: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl Releases<'_> {
    /// The lower releases that had been made before this one, highest first. A later backport is none of them.
    fn baselines(&self, at: usize) -> impl Iterator<Item = usize> {
        let time = self.all[at].tag.time;
        let is_older = move |old: &usize| self.all[*old].tag.time <= time;
        let lower = (0..at).rev();
        let has_older = lower.clone().any(|old| is_older(&old));
        lower.filter(move |old| !has_older || is_older(old))
    }

    fn digest(&self, at: usize) -> Result<&[u8]> {
        // Not `get_or_init`: a thread that waits in the pool may be given this release again.
        let known = match self.digests[at].get() {
            Some(known) => known,
            None => {
                let made = self.past.digest(&self.all[at]);
                self.digests[at].get_or_init(|| made)
            }
        };
        known.as_deref().map_err(Clone::clone)
    }

    fn judge(&self, at: usize, baseline: Option<usize>) -> Result<JudgedRelease> {
        let new = &self.all[at];
        let digest = self.digest(at)?;
        let Some(baseline) = baseline else {
            return self.past.compare(None, new);
        };
        let old = &self.all[baseline];
        if self.digest(baseline)? != digest {
            return self.past.compare(Some(old), new);
        }
        Ok(JudgedRelease::from(ChartReport {
            against: Some(old.label()),
            old_version: Some(old.version.to_string()),
            bump: Some(BumpVerdict {
                actual: Bump::between(&old.version, &new.version),
                ..BumpVerdict::default()
            }),
            ..self.past.entry(&new.version)
        }))
    }
}
