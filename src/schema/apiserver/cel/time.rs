//! Durations and timestamps, as Go parses them.

use super::stop::Stop;
use crate::schema::apiserver::format::days_since_epoch;
use crate::schema::apiserver::pattern;

const SECOND: i128 = 1_000_000_000;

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
