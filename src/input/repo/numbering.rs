//! Whether a chart's version is in its tags, in its `Chart.yaml` or in both.

use super::locate::ChartLocator;
use super::tag_families::{PrefixFit, Tag, TagFamily};
use super::tagged_chart::TaggedChart;
use crate::error::Result;
use crate::input::source::Folder;
use crate::version::{self, Bump, Version};

/// How many of a family's tags are read.
pub const SAMPLE: usize = 5;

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

/// What a `sample` of the newest tags of a family shows.
pub fn of(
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
