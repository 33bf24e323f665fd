//! What a chart is compared with: its last release, or failing that the start of the changes under review.

use std::sync::Arc;

use super::sample::{Numbering, TaggedChart, is_zero};
use super::snapshot::is_snapshot;
use super::tags::YEAR_SECONDS;
use crate::version::{self, Bump, Version};

const UNTAGGED: &str = "no earlier release of the chart is tagged";

/// The old side of a comparison.
#[derive(Debug, Clone, Default)]
pub struct Baseline {
    /// As a source that `--against` takes.
    pub label: Option<String>,
    /// Why this one.
    pub reason: Option<String>,
    pub commit: Option<Arc<str>>,
    /// The versions of the two sides, where the tags have them and `Chart.yaml` does not.
    pub old_version: Option<Version>,
    pub new_version: Option<Version>,
    /// Whether the new version is a placeholder, which only packaging replaces.
    pub is_placeholder: bool,
    /// Whether the target branch had the new version already, so that the changes under review do not release it.
    pub is_raised_ahead: bool,
    /// The version, if the baseline is a release.
    pub release: Option<Version>,
}

impl Baseline {
    /// With the versions that the user gives. A placeholder stays at the old one.
    pub fn with_given(self, old: Option<Version>, new: Option<Version>) -> Self {
        let follows_old = self.is_placeholder && self.new_version == self.old_version;
        let new = new.or(old.clone().filter(|_| follows_old));
        Self {
            new_version: new.or(self.new_version),
            old_version: old.or(self.old_version),
            ..self
        }
    }

    fn of_new_chart(reason: &str) -> Self {
        Self {
            reason: Some(reason.into()),
            ..Self::default()
        }
    }
}

/// The commit at which the changes under review begin.
#[derive(Debug, Clone)]
pub struct ReviewStart {
    pub commit: Arc<str>,
    /// The commit, in words.
    pub place: String,
    /// Whether the changes are on their way into another branch.
    pub is_proposal: bool,
}

/// What there was before the changes under review.
#[derive(Debug, Clone)]
pub enum Start {
    /// The target branch is unknown, or a shallow clone lacks the commit.
    Unknown,
    /// No commit comes before them.
    Nothing,
    /// A commit that does not have the chart.
    WithoutChart(ReviewStart),
    /// A commit, and the version in `Chart.yaml` there.
    WithChart(ReviewStart, Option<Version>),
}

/// A chart's version on the branch under review, and the releases that the branch builds on.
#[derive(Debug, Clone)]
pub struct BranchReleases {
    /// From `Chart.yaml`.
    pub version: Version,
    /// What the version was worth at the tags.
    pub at_tags: Numbering,
    /// The highest release of any branch.
    pub highest: Option<TaggedChart>,
    /// The highest release in the history of this branch.
    pub merged: Option<TaggedChart>,
    /// The same, of those that are stable or on the commit under review.
    pub merged_stable: Option<TaggedChart>,
    /// A higher stable release, on a release branch that was made from this one.
    pub branched_off: Option<TaggedChart>,
}

/// What is known of a baseline that the user names.
#[derive(Debug, Clone)]
pub struct NamedBaseline {
    pub baseline: Baseline,
    /// The version in its `Chart.yaml`.
    pub declared: Option<Version>,
    pub is_packaged: bool,
    /// The version of the tag on its commit.
    pub old_tag: Option<Version>,
    /// The version of the tag that is under review.
    pub new_tag: Option<Version>,
}

impl BranchReleases {
    /// For a chart that has no tags.
    pub fn none(version: Version) -> Self {
        Self {
            version,
            at_tags: Numbering::default(),
            highest: None,
            merged: None,
            merged_stable: None,
            branched_off: None,
        }
    }

    /// Whether the build replaces the version on this branch, whatever it does at the tags.
    fn is_placeholder(&self) -> bool {
        let version = &self.version;
        match self.at_tags {
            _ if is_zero(version) => true,
            Numbering::Agrees => self.is_left_behind(),
            // A new version above every tag has been set by hand.
            Numbering::Placeholder => self.highest.as_ref().is_some_and(|release| {
                release.tag.version >= *version || release.declared.as_ref() == Some(version)
            }),
            Numbering::Independent => false,
        }
    }

    /// Whether only release commits or release branches get their version, and this branch keeps an old one.
    fn is_left_behind(&self) -> bool {
        let version = &self.version;
        let is_higher = |release: &TaggedChart| release.tag.version > *version;
        let by_a_branch = self.branched_off.as_ref().is_some_and(|release| {
            let is_same_series = release.tag.series() == (version.major, version.minor);
            is_higher(release) && !(is_same_series && version.pre.is_empty())
        });
        by_a_branch || (is_snapshot(version, &[]) && self.merged_stable.iter().any(is_higher))
    }

    /// The last release of this branch or of a release branch of it, and that in words.
    fn last(&self) -> Option<(&TaggedChart, &'static str)> {
        let nearest = |release| (release, "the nearest tag");
        let stable = match &self.branched_off {
            Some(release) => Some((release, "the last release, from a branch of this one")),
            None => self.merged_stable.as_ref().map(nearest),
        };
        // Some projects go on with pre-releases only, such as 26.8.2-edge.
        let is_current = |(stable, _): &(&TaggedChart, &str)| {
            let mut merged = self.merged.iter();
            merged.all(|it| it.tag.time.saturating_sub(stable.tag.time) <= YEAR_SECONDS)
        };
        stable
            .filter(is_current)
            .or(self.merged.as_ref().map(nearest))
    }

    /// Whether the chart's versions are those of its tags. A placeholder cannot take a lower number than the chart had.
    fn is_numbered_by_tags(&self) -> bool {
        let has_caught_up = |release: &TaggedChart| {
            let declared = release.declared.as_ref();
            declared.is_some_and(|it| *it <= release.tag.version)
        };
        self.at_tags != Numbering::Independent
            || (self.is_placeholder() && self.highest.iter().all(has_caught_up))
    }

    /// The version under which the chart was published, if that is known.
    fn version_of(&self, release: &TaggedChart) -> Option<Version> {
        if self.is_numbered_by_tags() {
            Some(release.tag.version.clone())
        } else {
            release.declared.clone()
        }
    }

    fn at_release(&self, release: &TaggedChart, why: &str) -> Baseline {
        let tag = &release.tag;
        let mut reason = format!("compared with the tag {}, {why}", tag.name);
        if self.is_placeholder() {
            reason += "; Chart.yaml holds a placeholder";
        }
        Baseline {
            label: Some(format!("git:{}", tag.name)),
            reason: Some(reason),
            commit: Some(tag.commit.clone()),
            old_version: self.version_of(release),
            release: Some(tag.version.clone()),
            ..Baseline::default()
        }
    }

    /// A named baseline with the versions that stand for a placeholder, if the chart has one.
    pub fn with_versions(&self, named: NamedBaseline) -> Baseline {
        // Two charts with different versions, each set by hand, are taken at their word.
        let is_same = named.declared.as_ref() == Some(&self.version);
        if !self.is_placeholder() || !(is_same || named.is_packaged || is_zero(&self.version)) {
            return named.baseline;
        }
        let declared = named.declared.filter(|old| !is_same && !is_zero(old));
        let last = self.last().and_then(|(last, _)| self.version_of(last));
        let old_version = named.old_tag.or(declared).or(last);
        Baseline {
            new_version: named.new_tag.or(old_version.clone()),
            old_version,
            is_placeholder: true,
            ..named.baseline
        }
    }
}

/// All that the baseline of one chart is chosen from.
#[derive(Debug, Clone)]
pub struct BaselineFacts {
    pub branch: BranchReleases,
    /// The version of the tag that is being built.
    pub building: Option<Version>,
    /// The new version as the user gives it.
    pub given: Option<Version>,
    /// The release of the new version: the one that is being built, or given, or in `Chart.yaml`.
    pub own: Option<TaggedChart>,
    /// The highest stable release below that version. Where `own` is the baseline, it is not looked for.
    pub below: Option<TaggedChart>,
    pub start: Start,
    /// Whether the target is another branch than the one that is checked out, such as its remote.
    pub has_other_target: bool,
    pub is_shallow: bool,
}

impl BaselineFacts {
    /// `None` if the clone does not hold enough to tell.
    pub fn choose(&self) -> Option<Baseline> {
        let is_placeholder = self.branch.is_placeholder();
        let given = self.given.as_ref();
        if let Some(version) = self.building.as_ref().or(given.filter(|_| is_placeholder)) {
            return self.before(version);
        }
        if is_placeholder {
            let baseline = self.at_last_release()?;
            return Some(Baseline {
                new_version: baseline.old_version.clone(),
                is_placeholder,
                ..baseline
            });
        }
        let version = given.unwrap_or(&self.branch.version);
        if let Some(why) = self.why_no_tag_will_do(version) {
            return self.at_start(&why);
        }
        let baseline = match (self.branch.at_tags, &self.own, &self.below) {
            (Numbering::Independent, ..) => self.at_last_release(),
            (_, Some(own), _) => Some(self.branch.at_release(own, "the release of this version")),
            (_, None, Some(last)) => Some(self.branch.at_release(last, "the last release")),
            (_, None, None) => self.at_start(UNTAGGED),
        };
        let was_there = matches!(&self.start, Start::WithChart(start, Some(there)) if start.is_proposal && there == version);
        Some(Baseline {
            is_raised_ahead: was_there && given.is_none(),
            ..baseline?
        })
    }

    /// The baseline of the release that is tagged `version`.
    fn before(&self, version: &Version) -> Option<Baseline> {
        let baseline = match &self.below {
            Some(release) => self
                .branch
                .at_release(release, "the release before this one"),
            None if self.is_shallow => return None,
            None => Baseline::of_new_chart("this is the chart's first release"),
        };
        Some(Baseline {
            new_version: self.branch.is_numbered_by_tags().then(|| version.clone()),
            is_placeholder: self.branch.is_placeholder(),
            ..baseline
        })
    }

    /// Why the changes have to be judged from their start: the version there was higher, or was released with no tag.
    fn why_no_tag_will_do(&self, version: &Version) -> Option<String> {
        let Start::WithChart(start, Some(there)) = &self.start else {
            return None;
        };
        if there > version {
            return Some("the version was higher there".into());
        }
        let highest = self.branch.highest.as_ref()?;
        let last = match self.branch.at_tags {
            Numbering::Agrees | Numbering::Placeholder => &highest.tag.version,
            Numbering::Independent => highest.declared.as_ref()?,
        };
        if there <= last || !there.pre.is_empty() {
            return None;
        }
        // A version one step ahead may still wait for its release, until a branch moves on from it.
        let is_released = (start.is_proposal && there != version)
            || (self.has_other_target && skips_a_release(last, there));
        is_released.then(|| format!("its version, {there}, has no usable tag"))
    }

    fn at_last_release(&self) -> Option<Baseline> {
        match self.branch.last() {
            Some((release, why)) => Some(self.branch.at_release(release, why)),
            None => self.at_start(UNTAGGED),
        }
    }

    fn at_start(&self, why: &str) -> Option<Baseline> {
        let (start, reason) = match &self.start {
            Start::Unknown => return None,
            Start::Nothing => {
                return Some(Baseline::of_new_chart(
                    "the chart is new: no earlier commit exists",
                ));
            }
            Start::WithoutChart(start) => (
                start,
                format!("the chart is new: it is not at {}", start.place),
            ),
            Start::WithChart(start, _) => (start, format!("compared with {}: {why}", start.place)),
        };
        Some(Baseline {
            label: Some(format!("git:{:.12}", start.commit)),
            reason: Some(reason),
            commit: Some(start.commit.clone()),
            ..Baseline::default()
        })
    }
}

/// Whether `next` is more than one step above `last`. Patches do not count from 1.0.0 on, where they hide no bump.
pub(super) fn skips_a_release(last: &Version, next: &Version) -> bool {
    let is_patch = last.major > 0 && (last.major, last.minor) == (next.major, next.minor);
    let mut steps = [Bump::None, Bump::Patch, Bump::Minor, Bump::Major].into_iter();
    !is_patch && !steps.any(|bump| bump.apply(&version::stable(last)) == *next)
}
