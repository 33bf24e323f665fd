//! Which family of tags marks the releases of a chart, judged by what the chart says at those tags.

use std::cmp::Reverse;

use super::locate::{ChartLocator, FoundChart};
use super::tag_families::{PrefixFit, Tag, TagFamily, YEAR_SECONDS};
use crate::error::Result;
use crate::input::source::{Folder, base_name};
use crate::version::{self, Bump, Version};

/// How many of a family's tags are read.
const SAMPLE: usize = 5;

/// How the numbers of a chart's tags relate to the version in its `Chart.yaml`. The surest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numbering {
    /// They are the same.
    Agrees,
    /// The tag has the version. `Chart.yaml` stays as it is, or lags behind.
    Placeholder,
    /// `Chart.yaml` has the version. The tags count something else, and only mark what was published.
    Independent,
}

/// A chart as it was at a tag.
#[derive(Debug, Clone)]
pub struct TaggedChart {
    pub tag: Tag,
    pub folder: Folder,
    pub name: Option<String>,
    /// The version in `Chart.yaml` there, which is not always the one that was released.
    pub declared: Option<Version>,
    pub app_version: Option<Version>,
}

impl TaggedChart {
    pub fn read(locator: &ChartLocator, tag: &Tag) -> Result<Option<Self>> {
        Ok(locator
            .at(&tag.commit)?
            .map(|FoundChart { folder, header }| Self {
                tag: tag.clone(),
                folder,
                name: header.name,
                declared: header.version,
                app_version: header.app_version,
            }))
    }

    /// Whether the tag and `Chart.yaml` name the same version.
    pub fn agrees(&self) -> bool {
        self.declared.as_ref() == Some(&self.tag.version)
    }

    fn counts_the_app(&self) -> bool {
        self.app_version.as_ref() == Some(&self.tag.version)
    }

    /// Whether the tag is that of a chart beside this one: it has that chart's name or its version.
    fn belongs_to_a_neighbour(&self) -> Result<bool> {
        let Some(parent) = self.folder.subfolder("..")? else {
            return Ok(false);
        };
        for name in parent.names()? {
            if name != base_name(&self.folder.name())
                && let Some(chart) = FoundChart::at_path(&parent, &name)?
            {
                let stem = self
                    .tag
                    .prefix()
                    .trim_end_matches('v')
                    .trim_end_matches(['-', '_', '/', '@']);
                if chart.is_named(stem) || chart.header.version.as_ref() == Some(&self.tag.version)
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// 0.0.0, with or without a suffix, is never a real version.
pub fn is_zero(version: &Version) -> bool {
    version::stable(version) == Version::new(0, 0, 0)
}

/// Whether `next` is one step above `version`, with no release skipped between them.
pub fn is_next_after(version: &Version, next: &Version) -> bool {
    let next = version::stable(next);
    next == version::stable(version)
        || [Bump::Patch, Bump::Minor, Bump::Major]
            .iter()
            .any(|bump| bump.apply(version) == next)
}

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
        let mut fit = family.fit(&locator.name, &locator.path);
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
            if let Some(name) = &release.name {
                fit = fit.max(family.fit(name, &release.folder.name()));
            }
            sample.push(release);
            if fit >= PrefixFit::Bare && sample[0].agrees() {
                break;
            }
        }
        if sample.is_empty() {
            return Ok(None);
        }
        let numbering = numbering(locator, family, fit, &sample)?;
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
    pub fn is_credible(&self) -> Result<bool> {
        let newest = self.newest();
        if self.numbering == Numbering::Agrees || self.fit == PrefixFit::Named {
            return Ok(true);
        }
        let has_no_version = newest.declared.as_ref().is_none_or(is_zero);
        if self.fit >= PrefixFit::Bare {
            return Ok(has_no_version || !newest.belongs_to_a_neighbour()?);
        }
        let has_a_sign =
            has_no_version || newest.counts_the_app() || self.numbering == Numbering::Placeholder;
        Ok(has_a_sign && !newest.belongs_to_a_neighbour()?)
    }

    /// Whether the chart's releases have moved on from this family to `other`.
    fn is_replaced_by(&self, other: &Self, locator: &ChartLocator) -> Result<bool> {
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
    fn weakness(&self, rivals: &[&FamilyEvidence]) -> Option<&'static str> {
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

fn numbering(
    locator: &ChartLocator,
    family: &TagFamily,
    fit: PrefixFit,
    sample: &[TaggedChart],
) -> Result<Numbering> {
    let agreeing = sample.iter().filter(|release| release.agrees()).count();
    let mostly_agrees =
        agreeing * 2 > sample.len() && sample.iter().take(2).any(TaggedChart::agrees);
    // Under another chart's name, one equal number may be chance.
    let agrees = match fit {
        PrefixFit::Unrelated => mostly_agrees && agreeing > 1,
        PrefixFit::Partial => mostly_agrees,
        _ => mostly_agrees || sample[0].agrees(),
    };
    if agrees {
        return Ok(Numbering::Agrees);
    }
    let stands_in = |release: &TaggedChart| {
        release.declared.as_ref().is_none_or(is_zero) || lags(release, family)
    };
    let follows = stands_in(&sample[0])
        && sample
            .iter()
            .all(|release| release.agrees() || stands_in(release));
    if follows
        || sample[0].declared.as_ref().is_none_or(is_zero)
        || is_constant(locator, family, sample)?
    {
        Ok(Numbering::Placeholder)
    } else if fit >= PrefixFit::Bare && agreeing * 2 >= sample.len() {
        Ok(Numbering::Agrees)
    } else {
        Ok(Numbering::Independent)
    }
}

/// Whether `Chart.yaml` still has a version from shortly before the tag, as when a job raises it afterwards.
fn lags(release: &TaggedChart, family: &TagFamily) -> bool {
    let Some(declared) = release
        .declared
        .as_ref()
        .filter(|declared| **declared < release.tag.version)
    else {
        return false;
    };
    if version::stable(declared) == version::stable(&release.tag.version) {
        return true;
    }
    let released = &release.tag.version;
    let is_close = match released.major - declared.major {
        // Tags such as v0.0.240 may count builds, and then every small version is one of them.
        0 if released.major == 0 && released.minor == 0 => released.patch - declared.patch <= 2,
        0 => released.minor - declared.minor <= 2,
        1 => released.minor <= 1,
        _ => false,
    };
    is_close && family.has(declared) && !release.counts_the_app()
}

/// Whether `Chart.yaml` keeps one version from release to release, which a real version cannot do.
fn is_constant(locator: &ChartLocator, family: &TagFamily, sample: &[TaggedChart]) -> Result<bool> {
    let declared = &sample[0].declared;
    if sample
        .iter()
        .take(3)
        .any(|release| release.declared != *declared && !release.agrees())
    {
        return Ok(false);
    }
    // Many tags in a row may be one release of the chart, so this looks at one tag of each series.
    let mut tags: Vec<&Tag> = family
        .tags()
        .iter()
        .rev()
        .filter(|tag| tag.is_stable())
        .collect();
    tags.dedup_by_key(|tag| tag.series());
    let mut contents = Vec::new();
    let mut was_ever_different = false;
    for tag in tags.into_iter().take(SAMPLE) {
        let Some(release) = TaggedChart::read(locator, tag)? else {
            break;
        };
        if release.declared != *declared {
            was_ever_different = !release.agrees();
            break;
        }
        if let Folder::Git(folder) = release.folder {
            contents.push(folder.tree);
        }
    }
    contents.dedup();
    if contents.len() >= 3 {
        return Ok(true);
    }
    // With less to go by, only a number that nobody chose counts, such as the 0.1.0 of `helm create`.
    let is_unchosen = declared.as_ref().is_some_and(|declared| {
        [Version::new(0, 0, 1), Version::new(0, 1, 0)].contains(&version::stable(declared))
            && *declared < sample[0].tag.version
    });
    let is_still_there = locator
        .now()?
        .is_some_and(|now| now.header.version == *declared);
    Ok(is_unchosen && is_still_there && !was_ever_different)
}

/// The family that marks a chart's releases.
#[derive(Debug, Default)]
pub struct TagChoice {
    pub chosen: Option<FamilyEvidence>,
    /// Why the choice may be wrong, and the setting that would settle it.
    pub doubt: Option<String>,
}

pub fn choose(locator: &ChartLocator, families: &[TagFamily]) -> Result<TagChoice> {
    let version = locator.now()?.and_then(|chart| chart.header.version);
    let mut by_fit: Vec<(PrefixFit, &TagFamily)> = families
        .iter()
        .map(|family| (family.fit(&locator.name, &locator.path), family))
        .collect();
    by_fit.sort_by_key(|(fit, _)| Reverse(*fit));

    let mut credible: Vec<FamilyEvidence> = Vec::new();
    let mut unconfirmed = Vec::new();
    for (fit, family) in by_fit {
        // A repository of many charts has many families, and those of other names are read only if they could matter.
        if fit < PrefixFit::Bare
            && credible
                .iter()
                .any(|known| rules_out(known, family, version.as_ref()))
        {
            continue;
        }
        match FamilyEvidence::read(locator, family)? {
            Some(candidate) if candidate.is_credible()? => credible.push(candidate),
            Some(candidate) => unconfirmed.push(candidate),
            None => {}
        }
    }
    let mut current = Vec::new();
    for candidate in &credible {
        let mut is_replaced = false;
        for other in &credible {
            is_replaced = is_replaced || candidate.is_replaced_by(other, locator)?;
        }
        if !is_replaced {
            current.push(candidate);
        }
    }
    let rank = |candidate: &&FamilyEvidence| {
        let is_foreign =
            candidate.fit < PrefixFit::Bare && candidate.numbering != Numbering::Agrees;
        (
            is_foreign,
            candidate.numbering,
            Reverse(candidate.fit),
            Reverse(candidate.newest().tag.time),
        )
    };
    match current.iter().copied().min_by_key(rank) {
        Some(chosen) => Ok(TagChoice {
            doubt: chosen.weakness(&current).map(|why| {
                let pattern = chosen.family.pattern();
                format!("the tags {pattern} are taken for the chart's releases, though {why}; `tag-pattern: \"{pattern}\"` in .crdlint.yaml settles it")
            }),
            chosen: Some(chosen.clone()),
        }),
        None => Ok(TagChoice { chosen: None, doubt: doubt_of_none(unconfirmed)? }),
    }
}

/// Whether `known` has the chart's own numbers, and `family` has none that `known` could have missed.
fn rules_out(known: &FamilyEvidence, family: &TagFamily, version: Option<&Version>) -> bool {
    let Some(version) = version.filter(|version| !is_zero(version)) else {
        return false;
    };
    let highest = &known.family.highest().version;
    known.numbering == Numbering::Agrees
        && !family
            .tags()
            .iter()
            .any(|tag| *highest < tag.version && tag.version <= *version)
}

fn doubt_of_none(unconfirmed: Vec<FamilyEvidence>) -> Result<Option<String>> {
    let Some(newest) = unconfirmed
        .into_iter()
        .max_by_key(|candidate| candidate.newest().tag.time)
    else {
        return Ok(None);
    };
    if newest.newest().belongs_to_a_neighbour()? {
        return Ok(None);
    }
    let pattern = newest.family.pattern();
    Ok(Some(format!(
        "nothing ties the tags {pattern} to this chart; if they are its releases, set `tag-pattern: \"{pattern}\"` in .crdlint.yaml"
    )))
}
