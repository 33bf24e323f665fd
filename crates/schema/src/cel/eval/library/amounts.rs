//! Quantities, semantic versions and the parts of a duration.

use std::rc::Rc;

use semver::Version;

use crate::apiserver::quantity::{self, BILLION, NoQuantity};
use crate::cel::eval::stop::Stop;
use crate::cel::eval::time::SECOND;
use crate::cel::eval::value::CelValue::{Bool, Double, Duration, Int, Quantity, Semver};
use crate::cel::eval::value::{CelValue, Evaluated};

pub fn parse<'a>(name: &str, text: &str, rest: &[CelValue]) -> Evaluated<'a> {
    let version = || match rest {
        [Bool(true)] => version(&normalized(text)),
        _ => version(text),
    };
    match name {
        "isQuantity" => Ok(Bool(quantity::parse(text) != Err(NoQuantity::Invalid))),
        "quantity" => match quantity::parse(text) {
            Ok(billionths) => Ok(Quantity {
                billionths,
                is_integer: Some(quantity::is_integer(text)),
            }),
            Err(NoQuantity::Invalid) => Err(Stop::Error),
            Err(NoQuantity::TooLarge) => Err(Stop::Unknown),
        },
        "isSemver" => Ok(Bool(version().is_some())),
        _ => Ok(Semver(Rc::new(version().ok_or(Stop::Error)?))),
    }
}

pub fn call<'a>(name: &str, arguments: &[CelValue<'a>]) -> Evaluated<'a> {
    let int = |number: i128| i64::try_from(number).map(Int).or(Err(Stop::Unknown));
    match (name, arguments) {
        ("sign", [Quantity { billionths, .. }]) => int(billionths.signum()),
        ("isInteger", [Quantity { is_integer, .. }]) => is_integer.map(Bool).ok_or(Stop::Unknown),
        (
            "asInteger",
            [
                Quantity {
                    billionths,
                    is_integer: Some(true),
                },
            ],
        ) => int(billionths / BILLION),
        (
            "asInteger",
            [
                Quantity {
                    is_integer: Some(false),
                    ..
                },
            ],
        ) => Err(Stop::Error),
        // The server multiplies by a power of ten, which is only sure to be exact for a small whole number.
        (
            "asApproximateFloat",
            [
                Quantity {
                    billionths,
                    is_integer: Some(true),
                },
            ],
        ) if (billionths / BILLION).abs() < 1 << 53 => Ok(Double((billionths / BILLION) as f64)),
        ("add" | "sub", [Quantity { billionths, .. }, other]) => {
            let other = match other {
                Quantity { billionths, .. } => *billionths,
                Int(whole) => i128::from(*whole) * BILLION,
                _ => return Err(Stop::Unknown),
            };
            let result = if name == "add" {
                billionths.checked_add(other)
            } else {
                billionths.checked_sub(other)
            };
            Ok(Quantity {
                billionths: result.ok_or(Stop::Unknown)?,
                is_integer: None,
            })
        }
        ("major", [Semver(version)]) => int(version.major.into()),
        ("minor", [Semver(version)]) => int(version.minor.into()),
        ("patch", [Semver(version)]) => int(version.patch.into()),
        ("getHours", [Duration(nanos)]) => int(nanos / (3600 * SECOND)),
        ("getMinutes", [Duration(nanos)]) => int(nanos / (60 * SECOND)),
        ("getSeconds", [Duration(nanos)]) => int(nanos / SECOND),
        _ => Err(Stop::Unknown),
    }
}

/// The server's parser also refuses a number in a prerelease that does not fit 64 bits.
fn version(text: &str) -> Option<Version> {
    let overflows = |part: &str| {
        !part.is_empty()
            && part.bytes().all(|digit| digit.is_ascii_digit())
            && part.parse::<u64>().is_err()
    };
    Version::parse(text)
        .ok()
        .filter(|version| !version.pre.split('.').any(overflows))
}

/// Without a leading `v` or leading zeros, and with three numbers.
fn normalized(text: &str) -> String {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        let trimmed = part.trim_start_matches('0');
        parts.push(if part.len() <= 1 {
            part.to_owned()
        } else if trimmed.starts_with(|first: char| first.is_ascii_digit()) {
            trimmed.to_owned()
        } else {
            format!("0{trimmed}")
        });
    }
    parts.resize(3, "0".to_owned());
    parts.join(".")
}
