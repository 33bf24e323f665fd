//! Reads a chart at a few tags of each family that may hold its releases.

use std::cmp::Reverse;

use super::header::FoundChart;
use super::locate::ChartLocator;
use crate::error::Result;
use crate::input::tools::git::ObjectId;
use crate::model::paths::base_name;
use crate::model::releases::{
    ChartWords, PrefixFit, Tag, TagFamily, TagSample, TaggedChart, stable_series,
};

/// How many of a family's newest tags are read, and how many of its minor versions.
const SAMPLE: usize = 5;
/// How many minor versions are searched for the numbers that a chart had before its placeholder.
const LONG_SAMPLE: usize = 15;

/// A repository of many charts has many families, so those of other names are read only if they could matter.
pub fn of_all(locator: &ChartLocator, families: &[TagFamily]) -> Result<Vec<TagSample>> {
    let mut by_fit = Vec::from_iter(families.iter().map(|it| (it.fit(&locator.words), it)));
    by_fit.sort_by_key(|(fit, _)| Reverse(*fit));
    let mut samples: Vec<TagSample> = Vec::new();
    for (fit, family) in by_fit {
        if fit >= PrefixFit::Bare || !samples.iter().any(|known| known.rules_out(family)) {
            samples.extend(of(locator, family)?);
        }
    }
    Ok(samples)
}

/// `None` if the newest tags of the family do not have the chart.
pub fn of(locator: &ChartLocator, family: &TagFamily) -> Result<Option<TagSample>> {
    let mut fit = family.fit(&locator.words);
    let mut recent = Vec::new();
    for tag in family.newest_first().into_iter().take(SAMPLE) {
        let Some(chart) = locator.at(&tag.commit)? else {
            continue;
        };
        // The tags may bear a name or a path that the chart had then.
        let path = chart.folder.name();
        if let Some(name) = &chart.header.name
            && (*name != locator.name || path != locator.path)
        {
            fit = fit.max(family.fit(&ChartWords::new(name, &path)));
        }
        recent.push(chart.tagged(tag));
        if fit >= PrefixFit::Bare && recent[0].agrees() {
            break;
        }
    }
    if recent.is_empty() {
        return Ok(None);
    }
    let mut sample = TagSample {
        family: family.clone(),
        fit,
        recent,
        series: Vec::new(),
        fits_a_neighbour: false,
        version_now: locator.version_now()?,
    };
    if !sample.agrees() {
        sample.fits_a_neighbour = fits_a_neighbour(locator, &sample.newest().tag)?;
    }
    if !sample.agrees() && (fit >= PrefixFit::Bare || !sample.fits_a_neighbour) {
        sample.series = series(locator, family)?;
    }
    Ok(Some(sample))
}

fn series(locator: &ChartLocator, family: &TagFamily) -> Result<Vec<TaggedChart>> {
    let mut charts: Vec<TaggedChart> = Vec::new();
    for (rank, tags) in stable_series(family.tags())
        .iter()
        .take(LONG_SAMPLE)
        .enumerate()
    {
        let numbered = charts.iter().filter(|it| it.declared.is_some()).count();
        let has_gap = charts.len() < rank;
        if rank >= SAMPLE && (numbered > 1 || has_gap) {
            break;
        }
        charts.extend(locator.at_tag(tags[0])?);
    }
    Ok(charts)
}

/// The name before the version.
fn stem(tag: &Tag) -> &str {
    let stem = tag.prefix().trim_end_matches('v');
    stem.trim_end_matches(['-', '_', '/', '@'])
}

/// Whether the tags bear the name of another chart that is still there, and nothing of this one's.
pub fn is_of_another_chart(locator: &ChartLocator, family: &TagFamily) -> bool {
    // That another chart cannot be read is no fault of this one.
    family.fit(&locator.words) == PrefixFit::Unrelated
        && matches!(locator.index.has_name_now(stem(family.highest())), Ok(true))
}

fn fits_a_neighbour(locator: &ChartLocator, tag: &Tag) -> Result<bool> {
    let Some(own) = locator.at(&tag.commit)?.map(|chart| chart.folder) else {
        return Ok(false);
    };
    let Some(parent) = own.subfolder("..")? else {
        return Ok(false);
    };
    let stem = stem(tag);
    let own = own.name();
    let fits = |name: &str| -> Result<bool> {
        let chart = match name == base_name(&own) {
            true => None,
            false => locator.index.at_path(&parent, name)?,
        };
        let has_version = |it: &FoundChart| it.header.version.as_ref() == Some(&tag.version);
        Ok(chart.is_some_and(|it| it.is_named(stem) || has_version(&it)))
    };
    // The likeliest spares a list of them all.
    if stem.starts_with(char::is_alphanumeric) && !stem.contains('/') && fits(stem)? {
        return Ok(true);
    }
    for name in parent.names()? {
        if fits(&name)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The order of the commits at which one family may end and another go on, where their times do not show it.
pub fn ancestry(locator: &ChartLocator, samples: &[TagSample]) -> Result<Vec<[ObjectId; 2]>> {
    let credible: Vec<&TagSample> = samples.iter().filter(|it| it.is_credible()).collect();
    let mut pairs = Vec::new();
    for last in credible.iter().map(|sample| &sample.newest().tag) {
        for other in credible
            .iter()
            .filter(|it| it.newest().tag.name != last.name)
        {
            for tag in [other.family.lowest(), &other.newest().tag] {
                if tag.time == last.time
                    && tag.commit != last.commit
                    && locator.repository.is_ancestor(&last.commit, &tag.commit)?
                {
                    pairs.push([last.commit.clone(), tag.commit.clone()]);
                }
            }
        }
    }
    Ok(pairs)
}
