//! The meaning of an unquoted scalar, which in Go's YAML library is mostly that of YAML 1.1.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::{Node, Value};

/// Resolves an unquoted scalar. Infinity and NaN come back as floats, for the caller to refuse.
pub fn resolve(text: Cow<'_, str>) -> Value<'_> {
    match text.as_ref() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        word if word.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => {
            parse_number(word).unwrap_or(Value::Text(text))
        }
        _ => Value::Text(text),
    }
}

fn parse_number(word: &str) -> Option<Value<'static>> {
    let plain = word.replace('_', "");
    let digits = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    if matches!(digits, ".inf" | ".Inf" | ".INF") || matches!(word, ".nan" | ".NaN" | ".NAN") {
        return Some(Value::Float(f64::NAN));
    }
    if let Some(magnitude) = unsigned(digits) {
        let signed = if plain.starts_with('-') {
            -i128::from(magnitude)
        } else {
            i128::from(magnitude)
        };
        return Some(i64::try_from(signed).map_or(Value::Float(signed as f64), Value::Int));
    }
    // Rust's parser also takes "inf" and "nan", which stay words.
    plain
        .parse::<f64>()
        .ok()
        .filter(|float| float.is_finite())
        .map(from_float)
}

fn unsigned(digits: &str) -> Option<u64> {
    let (radix, rest) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, digits),
    };
    // Rust would take a second sign.
    if rest.starts_with('+') {
        return None;
    }
    u64::from_str_radix(rest, radix).ok()
}

/// JSON writes a whole float without a fraction, so the server reads an integer.
fn from_float(float: f64) -> Value<'static> {
    if float.fract() == 0.0 && float.abs() < i64::MAX as f64 {
        Value::Int(float as i64)
    } else {
        Value::Float(float)
    }
}

/// A number as kubectl sends it: a whole float becomes an integer.
pub fn number(float: f64) -> Json {
    let value = from_float(float);
    Node { line: 0, value }.to_json()
}
