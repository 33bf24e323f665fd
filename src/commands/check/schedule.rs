//! When a chart's changes are released, and whose number the release gets.

use super::candidate::Candidate;
use super::pair::ChartPair;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::input::repo::history::GitHistory;
use crate::judge::Comparison;
use crate::judge::policy::Timing;
use crate::model::config::presets::Preset;
use crate::model::config::{ReleaseMode, Versioning};
use crate::remark::{Remark, RemarkId};
use crate::version::Version;

/// When a release is made, whose number it gets, and which versions are taken.
pub struct Schedule {
    pub timing: Timing,
    pub versioning: Option<Versioning>,
    pub tagged: Vec<Version>,
    pub remarks: Vec<Remark>,
}

impl Schedule {
    pub fn now(versioning: Option<Versioning>) -> Self {
        Self {
            timing: Timing::Now,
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
    let mode = release_mode(pair)?;
    let (versioning, evidence) = versioning(&pair.chart, pair.history.as_ref()).unzip();
    let is_unreleased = old == new;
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
    let timing = match (&merged, &mode) {
        _ if pair.baseline.is_placeholder && pair.baseline.new_version.is_none() => {
            Timing::Unnumbered
        }
        (Some(_), _) => Timing::AlreadyMerged,
        (None, Some((ReleaseMode::Later, _))) if is_unreleased => Timing::Later,
        _ if is_unreleased && (pair.baseline.is_placeholder || is_bound) => Timing::NumberedLater,
        _ => Timing::Now,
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
    if timing == Timing::Unnumbered {
        let text = "Chart.yaml holds a placeholder and no tag gives a version, so no bump is judged; --old-version and --new-version give them";
        remarks.push(Remark::new(RemarkId::Versioning, text));
    }
    if let Some(branch) = merged {
        remarks.push(Remark::new(
            RemarkId::AlreadyMerged,
            format!("these changes are on {branch} already, unreleased"),
        ));
    }
    let tags = pair
        .history
        .iter()
        .flat_map(|history| history.releases.numbered());
    let mut tagged: Vec<Version> = tags.map(|tag| tag.version.clone()).collect();
    // If this version is tagged already, the tags above it must not make it look like a backport.
    if new > old && tagged.contains(&new) {
        tagged.clear();
    }
    Ok(Schedule {
        timing,
        versioning,
        tagged,
        remarks,
    })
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
fn release_mode(pair: &ChartPair) -> Result<Option<(ReleaseMode, String)>> {
    if let Some(mode) = pair.chart.config.releasing {
        return Ok(Some((mode, "as configured".into())));
    }
    let Some(history) = &pair.searched else {
        return Ok(None);
    };
    if pair.baseline.is_placeholder {
        return Ok(Some((ReleaseMode::Later, "by the tag".into())));
    }
    // The commits under review are no evidence.
    let since = match history.branch.fork()? {
        Some(fork) if !fork.is_own_branch => Some(fork.commit),
        _ => pair.baseline.commit.clone(),
    };
    let Some(since) = since else {
        return Ok(None);
    };
    Ok(Some(history.past_changes(&since)?.release_mode()))
}
