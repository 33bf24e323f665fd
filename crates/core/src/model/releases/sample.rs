//! What a chart says at some tags of one family, and how their numbers relate to its version.

use std::sync::Arc;

use super::snapshot::is_snapshot;
use super::tags::{PrefixFit, Tag, TagFamily};
use crate::version::{self, Version};

/// By how many minor versions `Chart.yaml` may lag behind its tag.
const LONGEST_LAG: usize = 2;

/// How the numbers of a chart's tags relate to the version in its `Chart.yaml`. The surest comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numbering {
    /// They are the same.
    #[default]
    Agrees,
    /// The tag has the version. `Chart.yaml` stays as it is, or lags behind.
    Placeholder,
    /// The tags count something else, and only mark what was published.
    Independent,
}

/// 0.0.0, with or without a suffix, is never a real version.
pub fn is_zero(version: &Version) -> bool {
    version::stable(version) == Version::new(0, 0, 0)
}

/// A chart as it was at a tag.
#[derive(Debug, Clone)]
pub struct TaggedChart {
    pub tag: Tag,
    /// Git's name for the content of its folder.
    pub tree: Option<Arc<str>>,
    /// The version in `Chart.yaml` there, unless that is 0.0.0. It is not always the one that was released.
    pub declared: Option<Version>,
    pub app_version: Option<Version>,
}

impl TaggedChart {
    /// Whether the tag and `Chart.yaml` name the same version.
    pub fn agrees(&self) -> bool {
        self.declared.as_ref() == Some(&self.tag.version)
    }

    /// Whether the tag names the app's version.
    pub fn counts_the_app(&self) -> bool {
        self.app_version.as_ref() == Some(&self.tag.version)
    }
}

/// A family of tags, and what a few of them show of one chart.
#[derive(Debug, Clone)]
pub struct TagSample {
    pub family: TagFamily,
    pub fit: PrefixFit,
    /// The chart at the newest tags, newest first. There is at least one.
    pub recent: Vec<TaggedChart>,
    /// The chart at the last tag of each of the last minor versions, highest first.
    pub series: Vec<TaggedChart>,
    /// Whether a chart beside this one has the name or the version of the newest tag.
    pub fits_a_neighbour: bool,
    /// The version in `Chart.yaml` under review.
    pub version_now: Option<Version>,
}

impl TagSample {
    /// The chart at the newest tag.
    pub fn newest(&self) -> &TaggedChart {
        &self.recent[0]
    }

    /// What the numbers of these tags are to the chart.
    pub fn numbering(&self) -> Numbering {
        let declared = self.newest().declared.as_ref();
        let is_unset = declared.is_none_or(|it| is_snapshot(it, self.family.tags()));
        if self.agrees() {
            Numbering::Agrees
        } else if self.had_higher_versions() {
            Numbering::Independent
        } else if is_unset || self.lags() || self.stands_still() {
            Numbering::Placeholder
        } else {
            Numbering::Independent
        }
    }

    /// Whether `Chart.yaml` has the numbers of the tags. Then only [`Self::recent`] bears on anything.
    pub fn agrees(&self) -> bool {
        let agreeing = self.recent.iter().filter(|it| it.agrees()).count();
        let lately = self.recent.iter().take(2).any(TaggedChart::agrees);
        let mostly = lately && agreeing * 2 > self.recent.len();
        match self.fit {
            // Under another chart's name, one equal number may be chance.
            PrefixFit::Unrelated => mostly && agreeing > 1,
            PrefixFit::Partial => mostly,
            _ => self.newest().agrees() || (lately && agreeing * 2 >= self.recent.len()),
        }
    }

    /// Whether the chart has counted past all these tags, so that they cannot be its versions now.
    fn had_higher_versions(&self) -> bool {
        let highest = &self.family.highest().version;
        let declared = self.series.iter().filter_map(|it| it.declared.as_ref());
        let is_real = |version: &&Version| !is_snapshot(version, self.family.tags());
        let mut higher: Vec<&Version> = declared
            .filter(is_real)
            .filter(|it| *it > highest)
            .collect();
        // One number alone may have been an earlier placeholder.
        higher.dedup();
        higher.len() > 1 && self.fit < PrefixFit::AnyChart && !self.stands_still()
    }

    /// Whether `Chart.yaml` has the version of a release shortly before each tag, as when a job raises it afterwards.
    fn lags(&self) -> bool {
        let lags = |chart: &TaggedChart| {
            let Some(declared) = &chart.declared else {
                return true;
            };
            let tagged = &chart.tag.version;
            let tags = self.family.tags().iter().map(|tag| &tag.version);
            let mut since: Vec<&Version> =
                tags.filter(|it| (declared..=tagged).contains(it)).collect();
            // Tags such as v0.0.240 may count builds, so there each one is a step.
            since.dedup_by_key(|it| match (it.major, it.minor) {
                (0, 0) => (0, 0, it.patch),
                (major, minor) => (major, minor, 0),
            });
            let is_recent = since.first() == Some(&declared) && since.len() <= LONGEST_LAG + 1;
            let is_candidate =
                declared < tagged && version::stable(declared) == version::stable(tagged);
            is_candidate || (is_recent && !chart.counts_the_app())
        };
        lags(self.newest()) && self.recent.iter().all(|it| it.agrees() || lags(it))
    }

    /// Whether `Chart.yaml` keeps one version while the chart changes, which a real version cannot do.
    fn stands_still(&self) -> bool {
        let Some(declared) = &self.newest().declared else {
            return false;
        };
        let has_it = |chart: &TaggedChart| chart.declared.as_ref() == Some(declared);
        let never_moved =
            |charts: &[TaggedChart]| charts.iter().all(|it| has_it(it) || it.agrees());
        let alike = self.series.iter().take_while(|chart| has_it(chart));
        let mut trees: Vec<_> = alike.map(|chart| &chart.tree).collect();
        trees.dedup();
        // With less to go by, only a number that nobody chose counts, such as the 0.1.0 of `helm create`.
        let is_unchosen = [Version::new(0, 0, 1), Version::new(0, 1, 0)]
            .contains(&version::stable(declared))
            && *declared < self.newest().tag.version
            && self.version_now.as_ref() == Some(declared)
            && never_moved(&self.series);
        never_moved(&self.recent[..self.recent.len().min(3)]) && (trees.len() >= 3 || is_unchosen)
    }
}
