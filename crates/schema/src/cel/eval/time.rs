//! Durations and timestamps, as Go parses them.

use std::sync::LazyLock;

use regex::Regex;

use super::stop::Stop;
use crate::apiserver::format::days_since_epoch;
use crate::apiserver::pattern;

pub const SECOND: i128 = 1_000_000_000;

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
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (sign, text.strip_prefix(['-', '+']).unwrap_or(text))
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

/// A field with `format: duration`, which may also be written as `1d` or `3 weeks`.
pub fn duration_field(text: &str) -> Result<i128, Stop> {
    /// Each unit's abbreviations, the word that its longer names begin with, and its length.
    const UNITS: [(&[&str], &str, i128); 8] = [
        (&["ns"], "nano", 1),
        (&["us"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3600 * SECOND),
        (&["d"], "day", 24 * 3600 * SECOND),
        (&["w", "wk"], "week", 7 * 24 * 3600 * SECOND),
    ];
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([0-9]+)[ \t\n\f\r]*([a-z]+)").expect("a valid pattern"));
    match duration(text) {
        Err(Stop::Error) if text.is_ascii() => {}
        parsed => return parsed.or(Err(Stop::Unknown)),
    }
    let mut total = None;
    for part in PART.captures_iter(&text.to_ascii_lowercase()) {
        let count: u32 = part[1].parse().or(Err(Stop::Unknown))?;
        for (abbreviations, word, length) in UNITS {
            if abbreviations.contains(&&part[2]) || part[2].starts_with(word) {
                total = Some(total.unwrap_or(0) + i128::from(count) * length);
            }
        }
    }
    match total {
        None => Err(Stop::Error),
        Some(total) if total > i64::MAX.into() => Err(Stop::Unknown),
        Some(total) => Ok(total),
    }
}

/// The times that are read here as the server reads them.
pub const PLAIN_TIME: &str =
    r"^[1-9]\d{3}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-][01]\d:[0-5]\d)$";

/// A plain RFC 3339 time, in nanoseconds since 1970.
pub fn timestamp(text: &str) -> Result<i128, Stop> {
    let read = || {
        pattern::get(PLAIN_TIME)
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
