//! Numbers as the server sees them: an `int64` if written as one, else a `float64`, with different rules for each.

use std::cmp::Ordering;

use serde_json::Number;

use crate::crd::{Schema, Type};
use crate::yaml::Json;

const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;
const TOLERANCE: f64 = 1e-9;

pub fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

/// Go's `int64(value)` on amd64, where overflow gives the lowest value.
pub fn truncate(value: f64) -> i64 {
    if value >= i64::MAX as f64 {
        i64::MIN
    } else {
        value as i64
    }
}

/// The server's test, which tolerates a small excess over a positive integer, but no shortfall.
fn is_whole(value: f64) -> bool {
    let whole = value.trunc();
    value.abs() <= LARGEST_EXACT_FLOAT
        && (value == whole || (whole > 0.0 && (value - whole) / (value + whole) < TOLERANCE))
}

pub fn is_integer(number: &Number) -> bool {
    number.is_i64() || is_whole(float(number))
}

fn compare(number: &Number, bound: f64) -> Ordering {
    match number.as_i64() {
        Some(integer) => integer.cmp(&truncate(bound)),
        None => float(number).partial_cmp(&bound).unwrap_or(Ordering::Equal),
    }
}

fn is_multiple(number: &Number, factor: f64) -> bool {
    match number.as_i64() {
        Some(integer) => truncate(factor) > 0 && integer.checked_rem(truncate(factor)) == Some(0),
        None if factor < 1.0 => factor > 0.0 && is_whole(1.0 / factor * float(number)),
        None => is_whole(float(number) / factor),
    }
}

/// The keywords that a number fails.
pub fn failures(schema: &Schema, number: &Number) -> Vec<&'static str> {
    let is_beyond = |bound: Option<f64>, side, exclusive| {
        let order = bound.map(|bound| compare(number, bound));
        order == Some(side) || (exclusive && order == Some(Ordering::Equal))
    };
    let mut failures = Vec::new();
    if is_beyond(schema.minimum, Ordering::Less, schema.exclusive_minimum) {
        failures.push("minimum");
    }
    if is_beyond(schema.maximum, Ordering::Greater, schema.exclusive_maximum) {
        failures.push("maximum");
    }
    if let Some(factor) = schema.multiple_of
        && !is_multiple(number, factor)
    {
        failures.push("multipleOf");
    }
    failures
}

/// Whether a number is too large for `int32` or `float`, which Kubernetes checks from 1.36.
pub fn overflows_format(schema: &Schema, number: &Number) -> bool {
    match (schema.kind, schema.format.as_deref()) {
        (Some(Type::Integer), Some("int32")) => {
            !(f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&float(number))
        }
        (Some(Type::Number), Some("float")) => float(number).abs() > f64::from(f32::MAX),
        _ => false,
    }
}

/// `enum` converts the value to the Go type of each member before it compares.
pub fn equals_member(value: &Json, member: &Json) -> bool {
    match (value, member) {
        (Json::Null, _) => false,
        (Json::Number(value), Json::Number(member)) => match member.as_i64() {
            Some(member) => value.as_i64().unwrap_or_else(|| truncate(float(value))) == member,
            None => float(value) == float(member),
        },
        (Json::Number(value), Json::String(member)) => value.as_i64().is_some_and(|code| {
            let letter = u32::try_from(code)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or(char::REPLACEMENT_CHARACTER);
            member.chars().eq([letter])
        }),
        _ => value == member,
    }
}
