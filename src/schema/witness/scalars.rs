//! A number or a string for each class.

use std::collections::BTreeSet;

use super::budget::Budget;
use super::candidates::Candidates;
use super::partition::Focus;
use crate::schema::apiserver::{self, Format, Verdict};
use crate::schema::crd::Schema;
use crate::yaml::{self, Json};

/// A range of integers that is tried whole, and the longest run of multiples beside a boundary.
const SPAN: i128 = 64;
/// The longest string that is tried without a constraint that asks for it.
const LONG: usize = 1024;
/// Strings to try where the classes are not known.
#[rustfmt::skip]
const GUESSES: &[&str] =
    &["a", "b", "", "A", "1", "a.b", "a/b", "a b", "*", "/", "1s", "-1s", "1h", "1970-01-01T00:00:00Z", "2999-01-01T00:00:00Z", "10.0.0.1", "https://a.example"];

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn boundaries(schema: &Schema, focus: &Focus) -> Vec<f64> {
    let constants = focus.constants.iter().chain(&schema.allowed);
    let mut edges: Vec<f64> = constants.filter_map(Json::as_f64).collect();
    edges.extend(schema.minimum);
    edges.extend(schema.maximum);
    edges.push(0.0);
    if focus.opaque {
        edges.extend(schema.default.as_deref().and_then(Json::as_f64));
        edges.extend([2.0, 100.0, -100.0, 1e6]);
    }
    edges
}

/// The plainest first: 1, then by size.
fn in_order(numbers: impl IntoIterator<Item = i128>) -> Vec<Json> {
    let numbers: BTreeSet<_> = numbers
        .into_iter()
        .map(|number| (number != 1, number.abs(), -number))
        .collect();
    numbers
        .into_iter()
        .filter_map(|(.., negated)| i64::try_from(-negated).ok())
        .map(Json::from)
        .collect()
}

pub fn integers(schema: &Schema, focus: &Focus) -> Candidates {
    let whole = |number: f64| i128::from(number as i64);
    if !schema.allowed.is_empty() {
        // The server converts a value to the type of the member: 65 is "A".
        let code = |member: &Json| {
            member
                .as_str()?
                .parse::<char>()
                .ok()
                .map(|letter| u32::from(letter).into())
        };
        let members = schema
            .allowed
            .iter()
            .filter_map(|member| member.as_f64().map(whole).or_else(|| code(member)));
        return Candidates::all(in_order(
            members.chain(
                schema
                    .allowed
                    .iter()
                    .filter_map(Json::as_i64)
                    .map(i128::from),
            ),
        ));
    }
    if let Some((low, high)) = schema.minimum.map(whole).zip(schema.maximum.map(whole))
        && focus.opaque
        && high - low <= SPAN
    {
        return Candidates::all(in_order(low..=high));
    }
    // Which of the steps divide a multiple of the old one repeats with a period.
    let own = schema.multiple_of.map_or(1, whole).max(1);
    let common = |period: i128, step: &f64| {
        let step = whole(*step).abs().max(1);
        period.checked_mul(step / gcd(period, step))
    };
    let run = focus
        .steps
        .iter()
        .try_fold(own, common)
        .map_or(i128::MAX, |period| period / own);
    let reach = run.min(SPAN);
    let near = |edge: f64| (-reach..=reach).map(move |count| (whole(edge) / own + count) * own);
    let list = in_order(boundaries(schema, focus).into_iter().flat_map(near));
    Candidates::of_classes(list, !focus.opaque && run <= SPAN)
}

/// The numbers that are not whole.
pub fn fractions(schema: &Schema, focus: &Focus) -> Candidates {
    let mut edges = boundaries(schema, focus);
    edges.extend(
        edges
            .clone()
            .into_iter()
            .flat_map(|edge| [edge.trunc() - 1.0, edge.trunc(), edge.trunc() + 1.0]),
    );
    edges.sort_by(f64::total_cmp);
    let between =
        edges
            .iter()
            .zip(edges.iter().skip(1))
            .map(|(low, high)| match low.floor() + 0.5 {
                half if *low < half && half < *high => half,
                _ => low.midpoint(*high),
            });
    let mut numbers: Vec<f64> = between.chain(edges.iter().copied()).collect();
    for step in focus.steps.iter().chain(&schema.multiple_of) {
        let rounded = |number: f64| (number * 1e9).round() / 1e9;
        let near = |edge: &f64| {
            [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0]
                .map(|count| rounded(((edge / step).round() + count) * step))
        };
        numbers.extend(edges.iter().flat_map(near));
    }
    // Past int64 every number is sent as a float.
    numbers.extend(
        edges
            .iter()
            .filter(|edge| edge.abs() > i64::MAX as f64)
            .map(|edge| edge * 2.0),
    );
    numbers.retain(|number| {
        number.is_finite() && (number.fract() != 0.0 || number.abs() > i64::MAX as f64)
    });
    numbers.sort_by(|a, b| a.abs().total_cmp(&b.abs()).then(b.total_cmp(a)));
    numbers.dedup();
    let divides = |step: &f64| {
        schema
            .multiple_of
            .is_some_and(|own| ((own / step).round() * step - own).abs() < 1e-12)
    };
    let complete = !focus.opaque && focus.steps.iter().all(divides);
    Candidates::of_classes(numbers.into_iter().map(yaml::number).collect(), complete)
}

fn format_of(schema: &Schema) -> Option<Format> {
    schema.format.as_deref().and_then(Format::named)
}

pub fn strings(schema: &Schema, focus: &Focus, budget: &Budget) -> Candidates {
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
    let format = format_of(schema);
    let constants: Vec<&str> = focus.constants.iter().filter_map(Json::as_str).collect();
    let own = schema
        .pattern
        .as_deref()
        .into_iter()
        .chain(format.and_then(Format::pattern));
    let patterns: BTreeSet<&str> = own
        .chain(focus.patterns.iter().map(String::as_str))
        .collect();
    let size = |limit: Option<i64>| limit.and_then(|limit| usize::try_from(limit).ok());
    let longest = size(schema.length.max).unwrap_or(usize::MAX);
    let cuts = focus
        .sizes
        .iter()
        .flat_map(|size| [*size, size.saturating_add(1)])
        .chain(size(schema.length.min));
    let cuts: Vec<_> = cuts
        .chain(focus.opaque.then_some(longest.min(LONG)))
        .chain([1])
        .filter(|cut| *cut <= longest)
        .collect();
    let found = budget.search(&Vec::from_iter(patterns), &constants, &cuts);
    let mut texts: Vec<String> = format
        .iter()
        .flat_map(|format| format.samples())
        .map(|text| (*text).to_owned())
        .collect();
    // The empty string is the least telling example, so it comes after the others of its size.
    let mut short: Vec<String> = found
        .samples
        .iter()
        .map(|sample| sample.text.clone())
        .collect();
    short.extend(constants.iter().map(|text| (*text).to_owned()));
    short.sort_by_key(|text| (text.len().max(1), text.is_empty()));
    if format.is_some() {
        // Only a longer value of the format can show a limit on its length.
        let stretch = |text: &String, size: &usize| {
            text.clone() + &"a".repeat(size.saturating_sub(text.len()) + 1)
        };
        let sizes = focus.sizes.iter().filter(|size| **size <= 64 * LONG);
        short.extend(sizes.flat_map(|size| texts.iter().map(move |text| stretch(text, size))));
    }
    texts.extend(short);
    if focus.opaque {
        texts.extend(
            schema
                .default
                .iter()
                .filter_map(|default| default.as_str())
                .map(str::to_owned),
        );
        texts.extend(
            constants
                .iter()
                .flat_map(|text| [format!("{text}a"), format!("9{text}")]),
        );
        texts.extend(GUESSES.iter().map(|text| (*text).to_owned()));
        texts.extend(distinct_strings(schema, 2, budget));
    }
    let mut seen = BTreeSet::new();
    texts.retain(|text| seen.insert(text.clone()));
    // To CEL, the size of a `byte` string is that of its content.
    let decoded = schema.format.as_deref() == Some("byte") && !focus.sizes.is_empty();
    let complete = found.complete && !focus.opaque && !decoded;
    Candidates::of_classes(texts.into_iter().map(Json::from).collect(), complete)
}

/// A valid string that is found without an automaton.
pub fn plain_string(schema: &Schema) -> Option<Json> {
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
        .find(|text| apiserver::check(schema, text, None) == Verdict::Accepted)
}

/// Up to `count` different strings that the keywords of `schema` accept.
pub fn distinct_strings(schema: &Schema, count: usize, budget: &Budget) -> Vec<String> {
    /// Each further string from the automata costs a search of its own.
    const SEARCHES: usize = 40;
    let valid = |text: &String| {
        apiserver::check(schema, &Json::from(text.as_str()), None) == Verdict::Accepted
    };
    let seeds = strings(schema, &Focus::default(), budget)
        .list
        .into_iter()
        .filter_map(|text| text.as_str().map(str::to_owned));
    let seeds: Vec<String> = seeds.filter(valid).collect();
    let Some(seed) = seeds.first().filter(|_| schema.allowed.is_empty()) else {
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
        let taken = Focus {
            constants: found.iter().map(|text| text.as_str().into()).collect(),
            ..Focus::default()
        };
        let fresh = strings(schema, &taken, budget)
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
