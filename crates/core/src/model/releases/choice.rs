//! Which family of tags marks the releases of a chart.

use std::cmp::Reverse;
use std::sync::Arc;

use super::sample::{Numbering, TagSample, is_zero};
use super::tags::{PrefixFit, Tag, TagFamily, YEAR_SECONDS};

/// The family that marks a chart's releases.
#[derive(Debug, Default)]
pub struct TagChoice {
    pub chosen: Option<TagSample>,
    /// Why the choice may be wrong, and the setting that would settle it.
    pub doubt: Option<String>,
}

/// `ancestry` orders the commits that were made in the same second: each pair is of an ancestor and its descendant.
pub fn choose_tags(samples: &[TagSample], ancestry: &[[Arc<str>; 2]]) -> TagChoice {
    let credible = || samples.iter().filter(|sample| sample.is_credible());
    let current: Vec<&TagSample> = credible()
        .filter(|sample| !credible().any(|other| sample.is_replaced_by(other, ancestry)))
        .collect();
    let best = current.iter().copied().min_by_key(|sample| {
        let rank = (sample.is_foreign(), sample.numbering(), Reverse(sample.fit));
        (rank, Reverse(sample.newest().tag.time))
    });
    let doubt = match best {
        Some(best) => best.weakness(&current).map(|why| {
            let pattern = best.family.pattern();
            format!(
                "the tags {pattern} are taken for the chart's releases, though {why}; \
                 `tag-pattern: \"{pattern}\"` in .crdlint.yaml settles it"
            )
        }),
        None => {
            let newest = samples.iter().max_by_key(|it| it.newest().tag.time);
            newest.filter(|it| !it.fits_a_neighbour).map(|sample| {
                let pattern = sample.family.pattern();
                format!(
                    "nothing ties the tags {pattern} to this chart; if they are its releases, \
                     set `tag-pattern: \"{pattern}\"` in .crdlint.yaml"
                )
            })
        }
    };
    TagChoice {
        chosen: best.cloned(),
        doubt,
    }
}

impl TagSample {
    /// Whether the tags can be taken for this chart's releases.
    pub fn is_credible(&self) -> bool {
        let numbering = self.numbering();
        if numbering == Numbering::Agrees || self.fit == PrefixFit::Named {
            true
        } else if self.fit >= PrefixFit::Bare {
            self.newest().declared.is_none() || !self.fits_a_neighbour
        } else {
            let has_a_sign = numbering == Numbering::Placeholder || self.newest().counts_the_app();
            has_a_sign && !self.fits_a_neighbour
        }
    }

    /// Whether these tags have the chart's own numbers, and `family` has none that they could have missed.
    pub fn rules_out(&self, family: &TagFamily) -> bool {
        let Some(version) = self.version_now.as_ref().filter(|it| !is_zero(it)) else {
            return false;
        };
        let highest = &self.family.highest().version;
        let is_missed = |tag: &Tag| *highest < tag.version && tag.version <= *version;
        self.agrees() && !family.tags().iter().any(is_missed)
    }

    /// Whether neither the name nor the numbers of the tags are the chart's.
    fn is_foreign(&self) -> bool {
        self.fit < PrefixFit::Bare && !self.agrees()
    }

    /// Whether the chart's releases have moved on from this family to `other`.
    fn is_replaced_by(&self, other: &Self, ancestry: &[[Arc<str>; 2]]) -> bool {
        let (last, newest) = (self.newest(), other.newest());
        let is_later = |tag: &Tag| {
            tag.time > last.tag.time
                || ancestry.contains(&[last.tag.commit.clone(), tag.commit.clone()])
        };
        let later = other
            .family
            .tags()
            .iter()
            .filter(|tag| tag.is_stable() && is_later(tag));
        let is_abandoned =
            newest.tag.time.saturating_sub(last.tag.time) > YEAR_SECONDS && later.count() >= 3;
        let has_stopped = is_abandoned || (is_later(other.family.lowest()) && !other.is_foreign());
        // Tags that are less sure take over only if the chart's version shows it.
        let has_moved_on =
            other.numbering() <= self.numbering() || newest.declared != last.declared;
        let is_overtaken =
            other.agrees() && newest.declared.as_ref() > Some(&self.family.highest().version);
        is_later(&newest.tag) && (is_overtaken || (has_stopped && has_moved_on))
    }

    /// Why a reader may doubt that these are the chart's releases.
    fn weakness(&self, rivals: &[&Self]) -> Option<&'static str> {
        let is_as_likely = |rival: &&Self| {
            rival.numbering() == self.numbering()
                && rival.fit == self.fit
                && rival.family.highest().version != self.family.highest().version
        };
        match self.numbering() {
            Numbering::Agrees => None,
            Numbering::Independent => Some("their numbers are not the chart's"),
            _ if rivals.iter().any(is_as_likely) => Some("tags of another form fit as well"),
            _ if self.is_foreign() => Some("neither their name nor Chart.yaml confirms it"),
            _ if self.recent.len() < 3 && self.newest().declared.is_some() => {
                Some("they are few, and Chart.yaml has another version there")
            }
            Numbering::Placeholder => None,
        }
    }
}
