//! A chart's releases, found from the tags of its repository.

use super::locate::{ChartLocator, FoundChart};
use super::tag_samples;
use crate::error::{Error, Result};
use crate::input::source::Folder;
use crate::model::releases::{
    Numbering, PrefixFit, Tag, TagChoice, TagSample, TaggedChart, Tags, choose_tags,
};
use crate::version::Version;

/// The tags that may be releases of one chart.
#[derive(Debug)]
pub struct ReleaseTags {
    pub locator: ChartLocator,
    /// Lowest version first.
    pub tags: Vec<Tag>,
    pub numbering: Numbering,
    pub fit: PrefixFit,
    /// Why these may be the wrong tags, and the setting that would settle it.
    pub doubt: Option<String>,
}

impl ReleaseTags {
    /// `pattern` holds `{version}` at its end, and maybe `{name}`. Without one, the evidence decides.
    pub fn find(locator: ChartLocator, all: &Tags, pattern: Option<&str>) -> Result<Self> {
        let choice = match pattern {
            Some(pattern) => {
                let prefix = pattern
                    .replace("{name}", &locator.name)
                    .replace("{version}", "");
                let chosen = match all.with_prefix(&prefix) {
                    Some(family) => tag_samples::of(&locator, &family)?,
                    None => None,
                };
                TagChoice {
                    chosen,
                    doubt: None,
                }
            }
            None => {
                let samples = tag_samples::of_all(&locator, &all.families)?;
                choose_tags(&samples, &tag_samples::ancestry(&locator, &samples)?)
            }
        };
        let chosen = choice.chosen.as_ref();
        Ok(Self {
            locator,
            tags: chosen.map_or(Vec::new(), |chosen| chosen.family.tags().into()),
            numbering: chosen.map_or(Numbering::Agrees, TagSample::numbering),
            fit: chosen.map_or(PrefixFit::Unrelated, |chosen| chosen.fit),
            doubt: choice.doubt,
        })
    }

    /// The releases from before the chart's tags took their present form, lowest version first.
    pub fn earlier(&self, all: &Tags) -> Result<Vec<Tag>> {
        let mut earlier: Vec<Tag> = Vec::new();
        let Some(first) = self.numbered().first() else {
            return Ok(earlier);
        };
        let mut candidates = Vec::new();
        for family in &all.families {
            if !tag_samples::is_of_another_chart(&self.locator, family)
                && let Some(before) = family.before(first)
                && let Some(candidate) = tag_samples::of(&self.locator, &before)?
            {
                // Only tags that stopped when these began can stand for versions that `Chart.yaml` does not confirm.
                let has_stopped =
                    before.tags().len() == family.tags().len() && candidate.fit >= PrefixFit::Bare;
                let is_as_now = candidate.numbering() == Numbering::Placeholder
                    && self.numbering == Numbering::Placeholder;
                if candidate.agrees() || (has_stopped && is_as_now) {
                    candidates.push(candidate);
                }
            }
        }
        candidates.sort_by_key(|candidate| {
            std::cmp::Reverse((candidate.family.highest().version.clone(), candidate.fit))
        });
        for candidate in candidates {
            let limit = earlier.first().unwrap_or(first).version.clone();
            let lower = candidate
                .family
                .tags()
                .iter()
                .filter(|tag| tag.version < limit);
            earlier.splice(0..0, lower.cloned());
        }
        Ok(earlier)
    }

    /// Whether a tag is on the wrong commit: `Chart.yaml` disagrees with it, but agrees with most of the tags around it.
    pub fn is_misplaced(&self, release: &TaggedChart) -> Result<bool> {
        if self.numbering != Numbering::Agrees || release.agrees() || release.declared.is_none() {
            return Ok(false);
        }
        let at = self
            .tags
            .partition_point(|tag| tag.version < release.tag.version);
        let around = self
            .tags
            .iter()
            .skip(at.saturating_sub(2))
            .take(at.min(2) + 3);
        let mut balance = 0;
        for tag in around.filter(|tag| tag.name != release.tag.name) {
            if let Some(other) = self.locator.at_tag(tag)? {
                balance += if other.agrees() { 1 } else { -1 };
            }
        }
        Ok(balance > 0)
    }

    /// The chart at a tag, with the version that it was released as.
    pub fn release_at(&self, tag: &Tag) -> Result<Option<(Version, Folder)>> {
        let Some(chart) = self.locator.at(&tag.commit)? else {
            return Ok(None);
        };
        let release = chart.tagged(tag);
        if let Some(declared) = &release.declared
            && self.is_misplaced(&release)?
        {
            let cause = format!("is on the wrong commit: Chart.yaml says {declared} there");
            return Err(Error::input(format!("the tag {}", tag.name), cause));
        }
        let version = match self.numbering {
            Numbering::Independent => release.declared,
            Numbering::Agrees | Numbering::Placeholder => Some(tag.version.clone()),
        };
        Ok(version.map(|version| (version, chart.folder)))
    }

    /// The highest release among the tags that are `wanted`. A tag on the wrong commit is none.
    pub fn highest(&self, wanted: impl Fn(&Tag) -> bool) -> Result<Option<TaggedChart>> {
        for tag in self.tags.iter().rev().filter(|tag| wanted(tag)) {
            if let Some(release) = self.locator.at_tag(tag)?
                && !self.is_misplaced(&release)?
            {
                return Ok(Some(release));
            }
        }
        Ok(None)
    }

    /// The highest stable release below `version`, also under tags of an earlier form.
    pub fn stable_below(&self, version: &Version, all: &Tags) -> Result<Option<TaggedChart>> {
        let is_below = |tag: &Tag| tag.is_stable() && tag.version < *version;
        if let Some(release) = self.highest(is_below)? {
            return Ok(Some(release));
        }
        match self.earlier(all)?.into_iter().rfind(is_below) {
            Some(tag) => self.locator.at_tag(&tag),
            None => Ok(None),
        }
    }

    /// The tags whose numbers are versions of the chart.
    pub fn numbered(&self) -> &[Tag] {
        match self.numbering {
            Numbering::Agrees | Numbering::Placeholder => &self.tags,
            Numbering::Independent => &[],
        }
    }

    /// The name that the tag of `version` has or will have.
    pub fn tag_for(&self, version: &Version) -> Option<String> {
        let tags = self.numbered();
        if let Some(tag) = tags.iter().find(|tag| tag.version == *version) {
            return Some(tag.name.clone());
        }
        let last = tags
            .iter()
            .rfind(|tag| tag.is_stable() && !tag.name.contains('+'))?;
        Some(format!("{}{version}", last.prefix()))
    }
}

/// The chart `name` with its version, at `path` or in one of the usual folders.
pub fn locate(top: &Folder, name: &str, path: &str) -> Result<Option<(Folder, Option<Version>)>> {
    let usual = [
        "",
        "charts/",
        "chart/",
        "helm/",
        "stable/",
        "deploy/charts/",
    ]
    .map(|folder| format!("{folder}{name}"));
    for place in [path]
        .into_iter()
        .chain(usual.iter().map(String::as_str))
        .chain([""])
    {
        if let Some(chart) = FoundChart::at_path(top, place)?
            && (chart.is_named(name) || (place == path && chart.header.name.is_none()))
        {
            return Ok(Some((chart.folder, chart.header.version)));
        }
    }
    Ok(None)
}
