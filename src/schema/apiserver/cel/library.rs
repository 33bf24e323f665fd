//! The operators and functions that are copied faithfully. Any other is unknown.

use std::cmp::Ordering;
use std::net::IpAddr;

use super::value::Value::{
    Bool, Double, Duration, Int, Ip, List, Optional, Quantity, Text, Timestamp,
};
use super::value::{Evaluated, Order, Stop, Value, all, any};
use crate::schema::apiserver::format::days_since_epoch;
use crate::schema::apiserver::{Format, pattern};

const SECOND: i128 = 1_000_000_000;
const LONGEST_RESULT: usize = 1 << 20;

pub fn call<'a>(name: &str, arguments: &[Value<'a>]) -> Evaluated<'a> {
    let count = |count: usize| Int(i64::try_from(count).unwrap_or(i64::MAX));
    Ok(match (name, arguments) {
        ("!_", [Bool(flag)]) => Bool(!flag),
        ("_==_", [a, b]) => Bool(a.equals(b)?),
        ("_!=_", [a, b]) => Bool(!a.equals(b)?),
        ("_<_" | "isLessThan", [a, b]) => Bool(a.compare(b)?.is_lt()),
        ("_<=_", [a, b]) => Bool(a.compare(b)?.is_le()),
        ("_>_" | "isGreaterThan", [a, b]) => Bool(a.compare(b)?.is_gt()),
        ("_>=_", [a, b]) => Bool(a.compare(b)?.is_ge()),
        ("compareTo", [a, b]) => Int(a.compare(b)? as i64),
        ("-_", [Int(a)]) => Int(a.checked_neg().ok_or(Stop::Error)?),
        ("-_", [Double(a)]) => Double(-a),
        ("_+_" | "_-_" | "_*_" | "_/_" | "_%_", [a, b]) => arithmetic(name, a, b)?,
        ("@in", [item, List(items, _)]) => Bool(item.is_in(items)?),
        ("@in", [key, map]) => Bool(map.lookup(key).or(Err(Stop::Unknown))?.is_some()),
        ("size", [Text(text)]) => count(text.chars().count()),
        ("size", [List(items, _)]) => count(items.len()),
        ("size", [Value::Map(entries)]) => count(entries.len()),
        ("size", [Value::Object(map)]) if map.is_map() => count(map.fields.len()),
        // An int-or-string that holds an integer.
        ("size" | "matches" | "startsWith" | "endsWith" | "contains", [Int(_), ..]) => {
            return Err(Stop::Error);
        }
        ("hasValue", [Optional(value)]) => Bool(value.is_some()),
        ("value", [Optional(value)]) => value.as_deref().cloned().ok_or(Stop::Error)?,
        ("optional.of", [value]) => Value::optional(Some(value.clone())),
        ("optional.none", []) => Optional(None),
        ("family", [Ip(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        ("sign", [Quantity(amount)]) => Int(amount.cmp(&0) as i64),
        ("dyn" | "type" | "int" | "double" | "string", [value]) => convert(name, value)?,
        (_, [Text(text), rest @ ..]) => on_text(name, text, rest)?,
        (_, [List(items, _), rest @ ..]) => on_list(name, items, rest)?,
        _ => return Err(Stop::Unknown),
    })
}

fn arithmetic<'a>(operator: &str, a: &Value<'a>, b: &Value<'a>) -> Evaluated<'a> {
    let checked = |result: Option<i64>| result.map(Int).ok_or(Stop::Error);
    let span = |nanos: i128| {
        i64::try_from(nanos)
            .map(|_| Duration(nanos))
            .or(Err(Stop::Unknown))
    };
    match (operator, a, b) {
        ("_+_", Int(a), Int(b)) => checked(a.checked_add(*b)),
        ("_-_", Int(a), Int(b)) => checked(a.checked_sub(*b)),
        ("_*_", Int(a), Int(b)) => checked(a.checked_mul(*b)),
        ("_/_", Int(a), Int(b)) => checked(a.checked_div(*b)),
        ("_%_", Int(a), Int(b)) => checked(a.checked_rem(*b)),
        ("_+_", Double(a), Double(b)) => Ok(Double(a + b)),
        ("_-_", Double(a), Double(b)) => Ok(Double(a - b)),
        ("_*_", Double(a), Double(b)) => Ok(Double(a * b)),
        ("_/_", Double(a), Double(b)) => Ok(Double(a / b)),
        ("_+_", Text(a), Text(b)) => Ok(Value::text(format!("{a}{b}"))),
        ("_+_", List(a, Order::Matters), List(b, _)) => {
            Ok(Value::list(a.iter().chain(b.iter()).cloned()))
        }
        ("_+_", Duration(a), Duration(b)) => span(a + b),
        ("_-_", Duration(a), Duration(b)) | ("_-_", Timestamp(a), Timestamp(b)) => span(a - b),
        ("_+_", Timestamp(a), Duration(b)) => Ok(Timestamp(a + b)),
        ("_-_", Timestamp(a), Duration(b)) => Ok(Timestamp(a - b)),
        _ => Err(Stop::Unknown),
    }
}

fn convert<'a>(to: &str, value: &Value<'a>) -> Evaluated<'a> {
    Ok(match (to, value) {
        ("dyn", _) | ("int", Int(_)) | ("double", Double(_)) | ("string", Text(_)) => value.clone(),
        ("type", Bool(_)) => Value::Type("bool"),
        ("type", Int(_)) => Value::Type("int"),
        ("type", Double(_)) => Value::Type("double"),
        ("type", Text(_)) => Value::Type("string"),
        ("type", List(..)) => Value::Type("list"),
        ("int", Double(number)) if number.abs() < 9e18 => Int(*number as i64),
        ("int", Text(text)) => Int(text.parse().or(Err(Stop::Error))?),
        ("double", Int(number)) => Double(*number as f64),
        ("double", Text(text)) => Double(
            text.parse()
                .ok()
                .filter(|n: &f64| n.is_finite())
                .ok_or(Stop::Unknown)?,
        ),
        ("string", Int(number)) => Value::text(number.to_string()),
        ("string", Bool(flag)) => Value::text(flag.to_string()),
        _ => return Err(Stop::Unknown),
    })
}

fn on_text<'a>(name: &str, text: &str, rest: &[Value<'a>]) -> Evaluated<'a> {
    let owned = |text: &str| Value::text(text.to_owned());
    let position = |byte: Option<usize>| {
        Int(byte
            .and_then(|byte| text.get(..byte))
            .map_or(-1, |before| before.chars().count() as i64))
    };
    let slice = |start: i64, end: i64| {
        let is_inside = 0 <= start && start <= end && end <= text.chars().count() as i64;
        let letters = || {
            text.chars()
                .take(end as usize)
                .skip(start as usize)
                .collect::<String>()
        };
        is_inside.then(|| Value::text(letters())).ok_or(Stop::Error)
    };
    let is_valid = |parsed: Result<(), Stop>| {
        if parsed == Err(Stop::Unknown) {
            Err(Stop::Unknown)
        } else {
            Ok(parsed.is_ok())
        }
    };
    Ok(match (name, rest) {
        ("contains", [Text(part)]) => Bool(text.contains(&**part)),
        ("startsWith", [Text(part)]) => Bool(text.starts_with(&**part)),
        ("endsWith", [Text(part)]) => Bool(text.ends_with(&**part)),
        ("matches", [Text(source)]) => {
            Bool(pattern::get(source).matches(text).ok_or(Stop::Unknown)?)
        }
        ("lowerAscii", []) => Value::text(text.to_ascii_lowercase()),
        ("upperAscii", []) => Value::text(text.to_ascii_uppercase()),
        ("trim", []) => owned(text.trim()),
        ("indexOf", [Text(part)]) if !text.is_empty() => position(text.find(&**part)),
        ("lastIndexOf", [Text(part)]) if !text.is_empty() => position(text.rfind(&**part)),
        ("substring", [Int(start)]) => slice(*start, text.chars().count() as i64)?,
        ("substring", [Int(start), Int(end)]) => slice(*start, *end)?,
        ("split", [Text(by)]) if !by.is_empty() => Value::list(text.split(&**by).map(owned)),
        ("split", [Text(by), Int(most @ 1..)]) if !by.is_empty() => {
            Value::list(text.splitn(*most as usize, &**by).map(owned))
        }
        ("replace", [Text(from), Text(to)])
            if text.len().saturating_mul(to.len()) < LONGEST_RESULT =>
        {
            Value::text(text.replace(&**from, to))
        }
        ("duration", []) => Duration(duration(text)?),
        ("timestamp", []) => Timestamp(timestamp(text)?),
        ("quantity", []) => Quantity(quantity(text)?),
        ("isQuantity", []) => Bool(is_valid(quantity(text).map(drop))?),
        ("ip", []) => Ip(address(text).ok_or(Stop::Error)?),
        ("isIP", []) => Bool(address(text).is_some()),
        ("isCIDR", []) => Bool(is_cidr(text)),
        // A fragment is parsed apart, by rules of its own.
        ("isURL", []) if !text.contains('#') => {
            Bool(Format::Uri.accepts(text).ok_or(Stop::Unknown)?)
        }
        _ => return Err(Stop::Unknown),
    })
}

fn on_list<'a>(name: &str, items: &[Value<'a>], rest: &[Value<'a>]) -> Evaluated<'a> {
    let covers =
        |whole: &[Value<'a>], part: &[Value<'a>]| all(part.iter().map(|item| item.is_in(whole)));
    let extreme = |wanted: Ordering| {
        let first = items.first().ok_or(Stop::Error)?;
        items
            .iter()
            .try_fold(first, |best, item| {
                Ok(if item.compare(best)? == wanted {
                    item
                } else {
                    best
                })
            })
            .cloned()
    };
    match (name, rest) {
        ("min", []) => extreme(Ordering::Less),
        ("max", []) => extreme(Ordering::Greater),
        // The sum of no items is a zero of their type, and zeros of all number types compare alike.
        ("sum", []) => match items.split_first() {
            Some((first, others)) => others
                .iter()
                .try_fold(first.clone(), |sum, item| arithmetic("_+_", &sum, item)),
            None => Ok(Int(0)),
        },
        ("isSorted", []) => all(items
            .iter()
            .zip(items.iter().skip(1))
            .map(|(a, b)| Ok(a.compare(b)?.is_le())))
        .map(Bool),
        ("indexOf", [wanted]) => {
            let found = items
                .iter()
                .map(|item| item.equals(wanted))
                .collect::<Result<Vec<_>, _>>()?;
            Ok(Int(found
                .iter()
                .position(|found| *found)
                .map_or(-1, |index| index as i64)))
        }
        ("join", []) => on_list(name, items, &[Value::text("")]),
        ("join", [Text(by)]) if items.len().saturating_mul(by.len()) < LONGEST_RESULT => {
            let texts = items.iter().map(|item| {
                if let Text(text) = item {
                    Ok(&**text)
                } else {
                    Err(Stop::Unknown)
                }
            });
            Ok(Value::text(texts.collect::<Result<Vec<_>, _>>()?.join(by)))
        }
        (_, [List(others, _)]) if items.len().saturating_mul(others.len()) < LONGEST_RESULT => {
            match name {
                "sets.contains" => covers(items, others).map(Bool),
                "sets.equivalent" => {
                    all([covers(items, others), covers(others, items)].into_iter()).map(Bool)
                }
                "sets.intersects" => any(others.iter().map(|item| item.is_in(items))).map(Bool),
                _ => Err(Stop::Unknown),
            }
        }
        _ => Err(Stop::Unknown),
    }
}

fn address(text: &str) -> Option<IpAddr> {
    text.parse()
        .ok()
        .filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(network, bits)| {
        let most = address(network).map(|address| if address.is_ipv4() { 32 } else { 128 });
        bits.parse::<u8>()
            .is_ok_and(|count| Some(count) <= most && count.to_string() == bits)
    })
}

/// Splits a decimal number from what follows it.
fn split_number(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    )
}

/// A decimal number times `unit`, if that is a whole number.
fn scaled(number: &str, unit: i128) -> Result<i128, Stop> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if number.len() > 18 {
        return Err(Stop::Unknown);
    }
    let digits: i128 = format!("{whole}{fraction}").parse().or(Err(Stop::Error))?;
    let divisor = 10_i128.pow(fraction.len() as u32);
    digits
        .checked_mul(unit)
        .filter(|product| product % divisor == 0)
        .map(|product| product / divisor)
        .ok_or(Stop::Unknown)
}

fn split_sign(text: &str) -> (i128, &str) {
    text.strip_prefix('-')
        .map_or((1, text.strip_prefix('+').unwrap_or(text)), |rest| {
            (-1, rest)
        })
}

/// Go's `time.ParseDuration`, in nanoseconds.
pub fn duration(text: &str) -> Result<i128, Stop> {
    let (sign, mut rest) = split_sign(text);
    let mut total = 0;
    if rest == "0" {
        return Ok(0);
    }
    loop {
        let (number, after) = split_number(rest);
        let (unit, after) = after.split_at(
            after
                .find(|c: char| c.is_ascii_digit() || c == '.')
                .unwrap_or(after.len()),
        );
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return Err(Stop::Error),
        };
        total += scaled(number, unit)?;
        rest = after;
        if total > i64::MAX.into() {
            return Err(Stop::Unknown);
        } else if rest.is_empty() {
            return Ok(sign * total);
        }
    }
}

/// A plain RFC 3339 time, in nanoseconds since 1970.
pub fn timestamp(text: &str) -> Result<i128, Stop> {
    const PLAIN: &str =
        r"^[1-9]\d{3}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-][01]\d:[0-5]\d)$";
    let read = || {
        pattern::get(PLAIN)
            .matches(text)
            .filter(|is_plain| *is_plain)?;
        let minutes = |clock: &str| {
            Some(
                clock.get(..2)?.parse::<i128>().ok()? * 60
                    + clock.get(3..5)?.parse::<i128>().ok()?,
            )
        };
        let (seconds, zone) = split_number(text.get(17..)?);
        let (sign, zone) = split_sign(zone);
        let local =
            i128::from(days_since_epoch(text.get(..10)?)?) * 24 * 60 + minutes(text.get(11..)?)?;
        Some(
            (local - sign * minutes(zone).unwrap_or(0)) * 60 * SECOND
                + scaled(seconds, SECOND).ok()?,
        )
    };
    read().ok_or(Stop::Unknown)
}

/// A Kubernetes quantity, in billionths.
pub fn quantity(text: &str) -> Result<i128, Stop> {
    let (sign, rest) = split_sign(text);
    let (number, suffix) = split_number(rest);
    let power = |suffixes: &[&str]| {
        suffixes
            .iter()
            .zip(0u32..)
            .find(|(known, _)| **known == suffix)
            .map(|found| found.1)
    };
    let unit = match (
        power(&["n", "u", "m", "", "k", "M", "G", "T", "P"]),
        power(&["Ki", "Mi", "Gi", "Ti", "Pi"]),
    ) {
        (Some(power), _) => 1000_i128.pow(power),
        (_, Some(power)) => 1024_i128.pow(power + 1) * SECOND,
        _ if suffix.starts_with(['e', 'E']) => return Err(Stop::Unknown),
        _ => return Err(Stop::Error),
    };
    match scaled(number, unit) {
        Ok(amount) if amount / SECOND <= i64::MAX.into() => Ok(sign * amount),
        Err(_) if text.is_empty() => Err(Stop::Error),
        _ => Err(Stop::Unknown),
    }
}
