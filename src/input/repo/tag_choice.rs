//! Which family of tags marks the releases of a chart.

use std::cmp::Reverse;

use super::locate::ChartLocator;
use super::numbering::{Numbering, is_zero};
use super::tag_evidence::FamilyEvidence;
use super::tag_families::{PrefixFit, TagFamily};
use crate::error::Result;
use crate::version::Version;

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
        .map(|family| (family.fit(&locator.words), family))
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
            Some(candidate) if candidate.is_credible(locator)? => credible.push(candidate),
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
        None => Ok(TagChoice { chosen: None, doubt: doubt_of_none(locator, unconfirmed)? }),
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

fn doubt_of_none(
    locator: &ChartLocator,
    unconfirmed: Vec<FamilyEvidence>,
) -> Result<Option<String>> {
    let Some(newest) = unconfirmed
        .into_iter()
        .max_by_key(|candidate| candidate.newest().tag.time)
    else {
        return Ok(None);
    };
    if newest.newest().belongs_to_a_neighbour(locator)? {
        return Ok(None);
    }
    let pattern = newest.family.pattern();
    Ok(Some(format!(
        "nothing ties the tags {pattern} to this chart; if they are its releases, set `tag-pattern: \"{pattern}\"` in .crdlint.yaml"
    )))
}
