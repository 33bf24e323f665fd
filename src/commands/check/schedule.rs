//! When a chart's changes are released, and whose number the release gets.

use super::candidate::Candidate;
use super::pair::ChartPair;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::input::repo::crd_sources::Sourcing;
use crate::input::repo::history::GitHistory;
use crate::judge::Comparison;
use crate::judge::policy::{Number, Timing};
use crate::model::config::presets::Preset;
use crate::model::config::{ReleaseMode, Versioning};
use crate::model::releases::{Tag, is_snapshot, is_zero};
use crate::remark::{Remark, RemarkId};
use crate::version::Version;

/// When a release is made, whose number it gets, and which versions are taken.
pub struct Schedule {
    pub timing: Timing,
    pub number: Number,
    pub versioning: Option<Versioning>,
    pub tagged: Vec<Version>,
    pub remarks: Vec<Remark>,
}

impl Schedule {
    pub fn now(versioning: Option<Versioning>) -> Self {
        Self {
            timing: Timing::Now,
            number: Number::Real,
            versioning,
            tagged: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

pub fn of(pair: &ChartPair, comparison: &Comparison) -> Result<Schedule> {
    let Some(old) = &comparison.old_version else {
        return Ok(Schedule::now(None));
    };
    let old = parse_version(old)?;
    let new = parse_version(&comparison.new_version)?;
    let tags = pair
        .history
        .as_ref()
        .map_or(&[][..], |it| it.releases.numbered());
    let number = number(pair, &new, tags);
    let mode = release_mode(pair, number)?;
    let is_later = matches!(mode, Some((ReleaseMode::Later, _)));
    let (versioning, evidence) = versioning(&pair.chart, pair.history.as_ref()).unzip();
    let is_unreleased =
        old == new || number == Number::Snapshot || (is_later && pair.baseline.is_raised_ahead);
    let merged = if is_unreleased && !pair.chart.target.is_named {
        pair.already_merged()?
    } else {
        None
    };
    let is_bound = pair
        .chart
        .config
        .with_versioning(versioning)
        .has_bound_version()
        || pair.chart.config.policy == Some(Preset::Notes);
    let is_set_elsewhere = pair.baseline.is_placeholder || number == Number::Snapshot || is_bound;
    let timing = match &merged {
        _ if number == Number::Unknown && !has_later_check(pair) => Timing::NumberedLater,
        Some(_) => Timing::AlreadyMerged,
        None if is_unreleased && is_later => Timing::Later,
        None if is_unreleased && is_set_elsewhere => Timing::NumberedLater,
        None => Timing::Now,
    };

    let mut remarks = Vec::new();
    if let Some((mode, evidence)) = mode {
        remarks.push(Remark::new(
            RemarkId::ReleaseMode,
            format!("{mode} ({evidence})"),
        ));
    }
    if let Some((versioning, evidence)) = versioning.zip(evidence) {
        remarks.push(Remark::new(
            RemarkId::Versioning,
            format!("versioning: {versioning} ({evidence})"),
        ));
    }
    if number == Number::Unknown {
        let text = "Chart.yaml holds a placeholder and no tag gives a version, so no bump is judged; --old-version and --new-version give them";
        remarks.push(Remark::new(RemarkId::Versioning, text));
    }
    if let Some(branch) = merged {
        remarks.push(Remark::new(
            RemarkId::AlreadyMerged,
            format!("these changes are on {branch} already, unreleased"),
        ));
    }
    let mut tagged: Vec<Version> = tags.iter().map(|tag| tag.version.clone()).collect();
    // If this version is tagged already, the tags above it must not make it look like a backport.
    if new > old && tagged.contains(&new) {
        tagged.clear();
    }
    Ok(Schedule {
        timing,
        number,
        versioning,
        tagged,
        remarks,
    })
}

fn number(pair: &ChartPair, new: &Version, tags: &[Tag]) -> Number {
    let is_as_written = pair.baseline.new_version.is_none();
    let is_released = pair.chart.config.releasing == Some(ReleaseMode::EveryMerge);
    if is_as_written && pair.baseline.is_placeholder {
        Number::Unknown
    } else if is_as_written && !is_released && !is_zero(new) && is_snapshot(new, tags) {
        Number::Snapshot
    } else {
        Number::Real
    }
}

/// Whether the build of a tag will see these changes again, and can ask for their note then.
fn has_later_check(pair: &ChartPair) -> bool {
    let history = pair.searched.as_ref();
    pair.baseline.release.is_some() && history.is_some_and(|it| it.tag_being_built().is_none())
}

/// Whose number the chart's version is, and the evidence.
pub fn versioning(chart: &Candidate, history: Option<&GitHistory>) -> Option<(Versioning, String)> {
    if let Some(versioning) = chart.config.versioning {
        return Some((versioning, "as configured".into()));
    }
    // A partial clone may lack the past, and then the stricter reading holds.
    Some(history?.past_releases().ok()?.versioning())
}

/// When the chart's version is set, and the evidence. Without any, every merge is taken for a release.
fn release_mode(pair: &ChartPair, number: Number) -> Result<Option<(ReleaseMode, String)>> {
    if let Some(mode) = pair.chart.config.releasing {
        return Ok(Some((mode, "as configured".into())));
    }
    let Some(history) = &pair.searched else {
        return Ok(None);
    };
    if pair.baseline.is_placeholder {
        return Ok(Some((ReleaseMode::Later, "by the tag".into())));
    }
    if number == Number::Snapshot {
        let why = "it is a snapshot; if those are published, set `releasing: every-merge` in .crdlint.yaml";
        return Ok(Some((ReleaseMode::Later, why.into())));
    }
    // The commits under review are no evidence.
    let since = match history.branch.fork()? {
        Some(fork) if !fork.is_own_branch => Some(fork.commit),
        _ => pair.baseline.commit.clone(),
    };
    let Some(since) = since else {
        return Ok(None);
    };
    let added = match &pair.sourcing {
        Sourcing::Added(added) => &added.source.places[..],
        Sourcing::None | Sourcing::Copied(_) => &[],
    };
    let changes = history.past_changes(&since, &pair.chart.files.loaded, added)?;
    Ok(Some(changes.release_mode()))
}
