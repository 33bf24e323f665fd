//! A string for each class.

use std::collections::BTreeSet;

use super::budget::Budget;
use super::candidates::Candidates;
use super::guesses;
use super::partition::Partition;
use crate::apiserver::{self, Admission, Format};
use crate::cel;
use crate::crd::Schema;
use crate::yaml::Json;

/// The longest string that is tried without a constraint that asks for it.
const LONG: usize = 1024;

fn format_of(schema: &Schema) -> Option<Format> {
    schema.format.as_deref().and_then(Format::named)
}

/// The patterns that split the strings of a schema into classes.
fn patterns<'a>(schema: &'a Schema, partition: &'a Partition) -> Vec<&'a str> {
    let mut patterns: BTreeSet<&str> = partition.patterns.iter().map(String::as_str).collect();
    patterns.extend(schema.pattern.as_deref());
    patterns.extend(format_of(schema).and_then(Format::pattern));
    // These tell the values that a rule can read from those that it cannot.
    match schema.format.as_deref() {
        Some("byte") if partition.read_by_rule => patterns.extend(["[+/]"]),
        Some("date-time") if partition.read_by_rule => patterns.extend([cel::PLAIN_TIME]),
        _ => {}
    }
    patterns.into_iter().collect()
}

/// The lengths at which a new class begins.
fn cuts(schema: &Schema, partition: &Partition) -> Vec<usize> {
    let size = |limit: Option<i64>| usize::try_from(limit?).ok();
    let longest = size(schema.length.max).unwrap_or(usize::MAX);
    let mut cuts: Vec<usize> = partition
        .sizes
        .iter()
        .flat_map(|size| [*size, size.saturating_add(1)])
        .collect();
    cuts.extend(size(schema.length.min));
    if partition.opaque {
        cuts.push(longest.min(LONG));
    }
    cuts.push(1);
    cuts.retain(|cut| *cut <= longest);
    cuts
}

pub fn of_each_class(schema: &Schema, partition: &Partition, budget: &Budget) -> Candidates {
    if !schema.allowed.is_empty() {
        return Candidates::all(
            schema
                .allowed
                .iter()
                .filter(|member| member.is_string())
                .cloned()
                .collect(),
        );
    }
    let constants: Vec<&str> = partition
        .constants
        .iter()
        .filter_map(Json::as_str)
        .collect();
    let found = budget.search(
        &patterns(schema, partition),
        &constants,
        &cuts(schema, partition),
    );
    let samples = format_of(schema).map_or(&[][..], Format::samples);
    let format = match &schema.format {
        Some(format) if partition.read_by_rule => format.as_str(),
        _ => "",
    };
    let mut texts: Vec<String> = samples
        .iter()
        .take(1)
        .chain(guesses::equal_spellings(format))
        .map(|text| (*text).to_owned())
        .collect();
    // The later samples of a format are odd ones, so the guesses make better examples.
    if !samples.is_empty() {
        texts.extend(partition.guesses.iter().cloned());
    }
    texts.extend(samples.iter().map(|text| (*text).to_owned()));
    let mut shortest: Vec<String> = found
        .samples
        .iter()
        .map(|sample| sample.text.clone())
        .collect();
    shortest.extend(constants.iter().map(|text| (*text).to_owned()));
    // The empty string is the least telling example, so it comes after the others of its size.
    shortest.sort_by_key(|text| (text.len().max(1), text.is_empty()));
    texts.extend(shortest);
    texts.extend(partition.guesses.iter().cloned());
    // Only a longer value of the format can show a limit on its length.
    for size in partition.sizes.iter().filter(|size| **size <= 64 * LONG) {
        texts.extend(
            samples
                .iter()
                .map(|text| format!("{text}{}", "a".repeat(size.saturating_sub(text.len()) + 1))),
        );
    }
    if partition.opaque {
        texts.extend(
            schema
                .default
                .as_deref()
                .and_then(Json::as_str)
                .map(str::to_owned),
        );
        texts.extend(
            constants
                .iter()
                .flat_map(|text| [format!("{text}a"), format!("9{text}")]),
        );
        texts.extend(guesses::GENERAL.iter().map(|text| (*text).to_owned()));
        texts.extend(distinct(schema, 2, budget));
    }
    texts.extend(guesses::unreadable(format).map(str::to_owned));
    let mut seen = BTreeSet::new();
    texts.retain(|text| seen.insert(text.clone()));
    // To CEL, the size of a `byte` string is that of its content.
    let decoded = schema.format.as_deref() == Some("byte") && !partition.sizes.is_empty();
    let complete = found.complete && !partition.opaque && !decoded;
    Candidates::of_classes(texts.into_iter().map(Json::from).collect(), complete)
}

/// A valid string that is found without an automaton.
pub fn plain(schema: &Schema) -> Option<Json> {
    let samples = format_of(schema)
        .map_or(&["a"][..], Format::samples)
        .iter()
        .map(|text| Json::from(*text));
    let members = schema
        .allowed
        .iter()
        .filter(|member| *member != "")
        .cloned();
    members
        .chain(samples)
        .find(|text| apiserver::check(schema, text, None) == Admission::Accepted)
}

/// Up to `count` different strings that the keywords of `schema` accept.
pub fn distinct(schema: &Schema, count: usize, budget: &Budget) -> Vec<String> {
    /// Each further string from the automata costs a search of its own.
    const SEARCHES: usize = 40;
    let valid = |text: &String| {
        apiserver::check(schema, &Json::from(text.as_str()), None) == Admission::Accepted
    };
    let seeds = of_each_class(schema, &Partition::default(), budget)
        .list
        .into_iter()
        .filter_map(|text| text.as_str().map(str::to_owned));
    let seeds: Vec<String> = seeds.filter(valid).collect();
    if !schema.allowed.is_empty() {
        return seeds;
    }
    let Some(seed) = seeds.first() else {
        return seeds;
    };
    let stem: String = seed
        .chars()
        .take(seed.chars().count().saturating_sub(1))
        .collect();
    let letters = |number: usize| {
        number
            .to_string()
            .bytes()
            .map(|digit| char::from(digit - b'0' + b'a'))
            .collect::<String>()
    };
    let variants = (1..=count).flat_map(|n| {
        [
            format!("{stem}{}", letters(n)),
            format!("{stem}{n}"),
            format!("{seed}{}", letters(n)),
            format!("{}{seed}", letters(n)),
        ]
    });
    let mut seen = BTreeSet::new();
    let mut found: Vec<String> = [seed.clone()]
        .into_iter()
        .chain(variants)
        .filter(|text| valid(text) && seen.insert(text.clone()))
        .take(count)
        .collect();
    while found.len() < count.min(SEARCHES) {
        let taken = Partition {
            constants: found.iter().map(|text| text.as_str().into()).collect(),
            ..Partition::default()
        };
        let fresh = of_each_class(schema, &taken, budget)
            .list
            .into_iter()
            .filter_map(|text| text.as_str().map(str::to_owned));
        let Some(next) = fresh.filter(valid).find(|text| seen.insert(text.clone())) else {
            break;
        };
        found.push(next);
    }
    found
}
