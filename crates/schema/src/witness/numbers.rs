//! A number for each class.

use std::collections::BTreeSet;

use super::candidates::Candidates;
use super::partition::Partition;
use crate::crd::Schema;
use crate::yaml::{self, Json};

/// A range of integers that is tried whole, and the longest run of multiples beside a boundary.
const SPAN: i128 = 64;
/// Multiples of a fractional step that are tried for one that the server rounds badly.
const ROUNDING_TRIES: u32 = 2000;

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn boundaries(schema: &Schema, partition: &Partition) -> Vec<f64> {
    let constants = partition.constants.iter().chain(&schema.allowed);
    let mut edges: Vec<f64> = constants.filter_map(Json::as_f64).collect();
    edges.extend(schema.minimum);
    edges.extend(schema.maximum);
    edges.push(0.0);
    if partition.opaque {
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

pub fn integers(schema: &Schema, partition: &Partition) -> Candidates {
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
        && partition.opaque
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
    let run = partition
        .steps
        .iter()
        .try_fold(own, common)
        .map_or(i128::MAX, |period| period / own);
    let reach = run.min(SPAN);
    let near = |edge: f64| (-reach..=reach).map(move |count| (whole(edge) / own + count) * own);
    let list = in_order(boundaries(schema, partition).into_iter().flat_map(near));
    Candidates::of_classes(list, !partition.opaque && run <= SPAN)
}

/// Without the error that multiplying decimal fractions leaves.
fn rounded(number: f64) -> f64 {
    (number * 1e9).round() / 1e9
}

/// Whether the server finds every multiple of `own` to be one of `step`. Only halving is exact in floating point.
fn divides_exactly(step: f64, own: f64) -> bool {
    let is_binary = |number: f64| (number * 1024.0).fract() == 0.0;
    step == own
        || is_binary(own)
            && is_binary(step)
            && own % step == 0.0
            && (step >= 1.0 || (1.0 / step).fract() == 0.0)
}

/// The numbers that are not whole.
pub fn fractions(schema: &Schema, partition: &Partition) -> Candidates {
    let mut edges = boundaries(schema, partition);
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
    for step in partition.steps.iter().chain(&schema.multiple_of) {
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
    let mut complete = !partition.opaque;
    for step in &partition.steps {
        match schema.multiple_of {
            Some(own) if divides_exactly(*step, own) => {}
            Some(own) => {
                // The server divides in floating point, and forgives no shortfall: 32.3 is no multiple of 0.001.
                let multiples = (1..=ROUNDING_TRIES).map(|count| rounded(f64::from(count) * own));
                numbers.extend(multiples.filter(|number| number.fract() != 0.0));
                complete = false;
            }
            None => complete = false,
        }
    }
    Candidates::of_classes(numbers.into_iter().map(yaml::number).collect(), complete)
}
