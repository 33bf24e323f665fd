//! A repository's tags, grouped by what stands before the version.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::version::{self, Version};

pub const YEAR_SECONDS: i64 = 365 * 24 * 60 * 60;
/// Words that a tag has for any chart.
const CHART_WORDS: [&str; 3] = ["helm", "chart", "charts"];
/// Words that say nothing of what was tagged.
const FILLERS: [&str; 7] = [
    "v", "release", "releases", "rel", "version", "stable", "edge",
];

/// A tag that ends in a version.
#[derive(Debug, Clone)]
pub struct Tag {
    pub name: String,
    pub version: Version,
    pub commit: Arc<str>,
    /// When the commit was made, in seconds since 1970.
    pub time: i64,
    /// The length of what stands before the number.
    prefix_length: usize,
}

impl Tag {
    /// `None` if the name does not end in a version.
    pub fn parse(name: String, commit: Arc<str>, time: i64) -> Option<Self> {
        let (prefix_length, version) = split(&name)?;
        Some(Self {
            name,
            version,
            commit,
            time,
            prefix_length,
        })
    }

    /// `widgets-v` for `widgets-v1.2.3`.
    pub fn prefix(&self) -> &str {
        &self.name[..self.prefix_length]
    }

    pub fn is_stable(&self) -> bool {
        self.version.pre.is_empty()
    }

    /// The major and the minor number.
    pub fn series(&self) -> (u64, u64) {
        (self.version.major, self.version.minor)
    }
}

/// The stable ones of `tags`, which are in order, by their major and minor number. The highest come first.
pub fn stable_series(tags: &[Tag]) -> Vec<Vec<&Tag>> {
    let stable: Vec<&Tag> = tags.iter().rev().filter(|tag| tag.is_stable()).collect();
    let series = stable.chunk_by(|a, b| a.series() == b.series());
    series.map(<[_]>::to_vec).collect()
}

/// Tags of one form, lowest version first. There is at least one, and one for each version.
#[derive(Debug, Clone)]
pub struct TagFamily {
    tags: Arc<[Tag]>,
    /// The words of the prefix. Each chart asks how each family fits it.
    words: Arc<BTreeSet<String>>,
}

impl TagFamily {
    fn new(mut tags: Vec<Tag>) -> Option<Self> {
        // A number far above the recent ones is a slip, or was left behind when the count began again.
        tags.sort_by(|a, b| (b.time, &b.version).cmp(&(a.time, &a.version)));
        let last_year = tags.first()?.time.saturating_sub(YEAR_SECONDS);
        let recent = tags
            .iter()
            .enumerate()
            .take_while(|(rank, tag)| *rank < 5 || tag.time > last_year);
        let ceiling = recent.map(|(_, tag)| tag.version.clone()).max()?;
        tags.retain(|tag| tag.version <= ceiling);

        let began = beginnings(&tags);
        tags.retain(|tag| !is_mistyped(tag, &began));

        tags.sort_by(|a, b| (&a.version, &a.name).cmp(&(&b.version, &b.name)));
        tags.dedup_by(|a, b| a.version == b.version);
        Some(Self {
            words: Arc::new(words(tags.last()?.prefix())),
            tags: tags.into(),
        })
    }

    pub fn tags(&self) -> &[Tag] {
        &self.tags
    }

    pub fn lowest(&self) -> &Tag {
        &self.tags[0]
    }

    pub fn highest(&self) -> &Tag {
        &self.tags[self.tags.len() - 1]
    }

    pub fn newest_first(&self) -> Vec<&Tag> {
        let mut tags: Vec<&Tag> = self.tags.iter().rev().collect();
        tags.sort_by_key(|tag| std::cmp::Reverse(tag.time));
        tags
    }

    /// The tags that are lower than `first`, and no newer.
    pub fn before(&self, first: &Tag) -> Option<Self> {
        let earlier = self
            .tags
            .iter()
            .filter(|tag| tag.version < first.version && tag.time <= first.time);
        Self::new(earlier.cloned().collect())
    }

    /// The `tag-pattern` that selects this family.
    pub fn pattern(&self) -> String {
        format!("{}{{version}}", self.highest().prefix())
    }

    /// How well the prefix fits a chart.
    pub fn fit(&self, chart: &ChartWords) -> PrefixFit {
        let own = || self.words.iter().filter(|word| is_specific(word));
        if self.words.is_empty() {
            PrefixFit::Bare
        } else if own().next().is_none() {
            PrefixFit::AnyChart
        } else if own().eq(&chart.in_name) || own().eq(&chart.in_path) {
            PrefixFit::Named
        } else if own().all(|word| chart.in_name.contains(word) || chart.in_path.contains(word)) {
            PrefixFit::Partial
        } else {
            PrefixFit::Unrelated
        }
    }
}

/// When each minor version was first tagged.
fn beginnings(tags: &[Tag]) -> BTreeMap<(u64, u64), i64> {
    let mut began = BTreeMap::new();
    for tag in tags {
        let first = began.entry(tag.series()).or_insert(tag.time);
        *first = tag.time.min(*first);
    }
    began
}

/// Whether `tag` skipped minor versions that the project went on to open, as in 0.10.0, 0.20.1, 0.11.0.
fn is_mistyped(tag: &Tag, began: &BTreeMap<(u64, u64), i64>) -> bool {
    let (major, minor) = tag.series();
    let mut lower = began.range((major, 0)..(major, minor)).rev();
    let Some(((_, nearest), time)) = lower.next() else {
        return false;
    };
    // One tag on the wrong commit also makes a series begin late, but it leaves no gap.
    let has_gap = nearest + 1 < minor || lower.next().is_some_and(|(_, time)| *time > tag.time);
    *time > tag.time && has_gap
}

/// The words that a chart's tags may have in their prefix.
#[derive(Debug)]
pub struct ChartWords {
    in_name: BTreeSet<String>,
    in_path: BTreeSet<String>,
}

impl ChartWords {
    pub fn new(name: &str, path: &str) -> Self {
        let specific = |text| {
            words(text)
                .into_iter()
                .filter(|word| is_specific(word))
                .collect()
        };
        Self {
            in_name: specific(name),
            in_path: specific(path),
        }
    }
}

fn is_specific(word: &str) -> bool {
    !CHART_WORDS.contains(&word)
}

/// What a prefix says about whose tags they are, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PrefixFit {
    /// `gadgets-1.2.3`, for the chart `acme-widgets`.
    Unrelated,
    /// `widgets-1.2.3`
    Partial,
    /// `v1.2.3`, `release-1.2.3`
    Bare,
    /// `helm-chart-1.2.3`
    AnyChart,
    /// `acme-widgets-1.2.3`, `charts/acme-widgets/v1.2.3`
    Named,
}

fn words(text: &str) -> BTreeSet<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .map(str::to_lowercase);
    words
        .filter(|word| !word.is_empty() && !FILLERS.contains(&word.as_str()))
        .collect()
}

/// The tags of a repository that end in a version.
#[derive(Debug, Default)]
pub struct Tags {
    all: Vec<Tag>,
    pub families: Vec<TagFamily>,
}

impl Tags {
    pub fn new(all: Vec<Tag>) -> Self {
        let mut by_stem = BTreeMap::<&str, Vec<Tag>>::new();
        for tag in &all {
            let stem = tag.prefix().strip_suffix('v').unwrap_or(tag.prefix());
            by_stem.entry(stem).or_default().push(tag.clone());
        }
        let groups = by_stem.into_values().flat_map(by_spelling);
        let families = groups.filter_map(TagFamily::new).collect();
        Self { all, families }
    }

    /// The tags that have `prefix`, and then a version with or without `v`.
    pub fn with_prefix(&self, prefix: &str) -> Option<TagFamily> {
        let matching = self.all.iter().filter_map(|tag| {
            let rest = tag.name.strip_prefix(prefix)?;
            Some(Tag {
                version: version::parse(rest)?,
                prefix_length: prefix.len() + usize::from(rest.starts_with('v')),
                ..tag.clone()
            })
        });
        TagFamily::new(matching.collect())
    }
}

/// Tags with and without `v` are one family, unless the same numbers are tagged both ways on different commits.
fn by_spelling(tags: Vec<Tag>) -> Vec<Vec<Tag>> {
    let (with, without): (Vec<Tag>, Vec<Tag>) = tags
        .into_iter()
        .partition(|tag| tag.prefix().ends_with('v'));
    let commits: BTreeMap<&Version, &Arc<str>> =
        with.iter().map(|tag| (&tag.version, &tag.commit)).collect();
    let clashes = without.iter().filter(|tag| {
        commits
            .get(&tag.version)
            .is_some_and(|commit| **commit != tag.commit)
    });
    if clashes.count() > 1 {
        vec![with, without]
    } else {
        vec![[with, without].concat()]
    }
}

/// Where the version starts in a tag's name: at the first run of three numbers, or else of two.
fn split(name: &str) -> Option<(usize, Version)> {
    let mut with_two_numbers = None;
    for (at, _) in name.match_indices(|c: char| c.is_ascii_digit()) {
        let (before, rest) = name.split_at(at);
        if before.ends_with(|c: char| c.is_ascii_digit())
            || (before.ends_with('.') && !before.ends_with("v."))
        {
            continue;
        }
        let Some(version) = version::parse(rest) else {
            continue;
        };
        match rest.split(['-', '+']).next()?.matches('.').count() {
            2 => return Some((at, version)),
            1 if with_two_numbers.is_none() => with_two_numbers = Some((at, version)),
            _ => {}
        }
    }
    with_two_numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_is_split_before_its_version_and_its_prefix_ranked() {
        for (name, prefix, fit) in [
            ("acme-widgets-1.2.3", "acme-widgets-", PrefixFit::Named),
            (
                "helm-acme-widgets-v1.2.3-rc.1.2",
                "helm-acme-widgets-v",
                PrefixFit::Named,
            ),
            (
                "deploy/operator/v1.2.3",
                "deploy/operator/v",
                PrefixFit::Named,
            ),
            ("helm-chart-1.2", "helm-chart-", PrefixFit::AnyChart),
            ("release-1.2.3+up4.5.6", "release-", PrefixFit::Bare),
            ("widgets_v1.2.3", "widgets_v", PrefixFit::Partial),
            (
                "acme-widgets-crds-1.2.3",
                "acme-widgets-crds-",
                PrefixFit::Unrelated,
            ),
            ("k8s-1.25-v0.3.0", "k8s-1.25-v", PrefixFit::Unrelated),
        ] {
            let tag = Tag::parse(name.into(), "".into(), 0).unwrap();
            assert_eq!(tag.prefix(), prefix);
            assert_eq!(
                TagFamily::new(vec![tag])
                    .unwrap()
                    .fit(&ChartWords::new("acme-widgets", "deploy/operator")),
                fit,
                "{name}"
            );
        }
        assert_eq!(split("build-17"), None);
    }
}
