//! What a chart says at the tags of one family, which shows whether they are its releases.

use super::locate::ChartLocator;
use super::numbering::{self, Numbering, SAMPLE, is_next_after, is_zero};
use super::tag_families::{ChartWords, PrefixFit, Tag, TagFamily, YEAR_SECONDS};
use super::tagged_chart::TaggedChart;
use crate::error::Result;

/// A family of tags, and what its newest tags show of one chart.
#[derive(Debug, Clone)]
pub struct FamilyEvidence {
    pub family: TagFamily,
    pub fit: PrefixFit,
    pub numbering: Numbering,
    /// Newest first, and not empty.
    sample: Vec<TaggedChart>,
}

impl FamilyEvidence {
    /// `None` if the newest tags of the family do not have the chart.
    pub fn read(locator: &ChartLocator, family: &TagFamily) -> Result<Option<Self>> {
        let mut fit = family.fit(&locator.words);
        let mut sample = Vec::new();
        for tag in family.newest_first().into_iter().take(SAMPLE) {
            let Some(release) = TaggedChart::read(locator, tag)? else {
                continue;
            };
            // The tag of a backport that was put on the main branch says nothing about the others.
            if release
                .declared
                .as_ref()
                .is_some_and(|declared| *declared > tag.version && family.has(declared))
                && family.highest().version != tag.version
                && sample.iter().all(TaggedChart::agrees)
            {
                continue;
            }
            // The tags may bear a name or a path that the chart had then.
            let path = release.folder.name();
            if let Some(name) = &release.name
                && (*name != locator.name || path != locator.path)
            {
                fit = fit.max(family.fit(&ChartWords::new(name, &path)));
            }
            sample.push(release);
            if fit >= PrefixFit::Bare && sample[0].agrees() {
                break;
            }
        }
        if sample.is_empty() {
            return Ok(None);
        }
        let numbering = numbering::of(locator, family, fit, &sample)?;
        Ok(Some(Self {
            family: family.clone(),
            fit,
            numbering,
            sample,
        }))
    }

    pub fn newest(&self) -> &TaggedChart {
        &self.sample[0]
    }

    /// Whether the tags can be taken for this chart's releases.
    pub fn is_credible(&self, locator: &ChartLocator) -> Result<bool> {
        let newest = self.newest();
        if self.numbering == Numbering::Agrees || self.fit == PrefixFit::Named {
            return Ok(true);
        }
        let has_no_version = newest.declared.as_ref().is_none_or(is_zero);
        if self.fit >= PrefixFit::Bare {
            return Ok(has_no_version || !newest.belongs_to_a_neighbour(locator)?);
        }
        let has_a_sign =
            has_no_version || newest.counts_the_app() || self.numbering == Numbering::Placeholder;
        Ok(has_a_sign && !newest.belongs_to_a_neighbour(locator)?)
    }

    /// Whether the chart's releases have moved on from this family to `other`.
    pub fn is_replaced_by(&self, other: &Self, locator: &ChartLocator) -> Result<bool> {
        let last = self.newest();
        let is_later = |tag: &Tag| -> Result<bool> {
            if tag.time != last.tag.time || tag.commit == last.tag.commit {
                return Ok(tag.time > last.tag.time);
            }
            locator
                .repository
                .is_ancestor(&last.tag.commit, &tag.commit)
        };
        if !is_later(&other.newest().tag)? {
            return Ok(false);
        }
        let highest = &self.family.highest().version;
        let declared = other.newest().declared.as_ref();
        let began_afterwards = is_later(other.family.lowest())?;
        let later_tags = other
            .family
            .tags()
            .iter()
            .filter(|tag| tag.is_stable() && tag.time > last.tag.time);
        let is_abandoned = other.newest().tag.time.saturating_sub(last.tag.time) > YEAR_SECONDS
            && later_tags.count() >= 3;
        Ok(match (self.numbering, other.numbering) {
            (Numbering::Agrees, Numbering::Agrees) => {
                declared > Some(highest) || began_afterwards || is_abandoned
            }
            (Numbering::Agrees, Numbering::Placeholder) => {
                declared != last.declared.as_ref() && (began_afterwards || is_abandoned)
                    || began_afterwards && is_abandoned
            }
            // The chart has had several versions since, and this family has none of them.
            (Numbering::Agrees, Numbering::Independent) => {
                is_abandoned
                    && declared.is_some_and(|declared| {
                        declared > highest && !is_next_after(highest, declared)
                    })
            }
            _ => {
                is_abandoned
                    || (began_afterwards
                        && other.numbering <= self.numbering
                        && other.fit >= PrefixFit::Bare)
            }
        })
    }

    /// Why a reader may doubt that these are the chart's releases.
    pub fn weakness(&self, rivals: &[&FamilyEvidence]) -> Option<&'static str> {
        let is_as_likely = |rival: &&FamilyEvidence| {
            rival.numbering == self.numbering
                && rival.fit == self.fit
                && rival.family.highest().version != self.family.highest().version
        };
        match self.numbering {
            Numbering::Agrees => None,
            Numbering::Placeholder if rivals.iter().any(is_as_likely) => {
                Some("tags of another form fit as well")
            }
            Numbering::Independent => Some("their numbers are not the chart's"),
            Numbering::Placeholder if self.fit < PrefixFit::Bare => {
                Some("neither their name nor Chart.yaml confirms it")
            }
            Numbering::Placeholder
                if self.sample.len() < 3
                    && !self.newest().declared.as_ref().is_none_or(is_zero) =>
            {
                Some("they are few, and Chart.yaml has another version there")
            }
            Numbering::Placeholder => None,
        }
    }
}
