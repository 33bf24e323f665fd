//! Arithmetic and conversions.

use crate::cel::eval::stop::Stop;
use crate::cel::eval::value::CelValue::{Bool, Double, Duration, Int, List, Text, Timestamp};
use crate::cel::eval::value::{CelValue, Evaluated, Order};

/// No function builds a longer string, or compares more pairs of items.
pub const LONGEST_RESULT: usize = 1 << 20;

pub fn arithmetic<'a>(operator: &str, a: &CelValue<'a>, b: &CelValue<'a>) -> Evaluated<'a> {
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
        ("_+_", Text(a), Text(b)) => Ok(CelValue::text(format!("{a}{b}"))),
        ("_+_", List(a, Order::Matters), List(b, _)) => {
            Ok(CelValue::list(a.iter().chain(b.iter()).cloned()))
        }
        ("_+_", Duration(a), Duration(b)) => span(a + b),
        ("_-_", Duration(a), Duration(b)) | ("_-_", Timestamp(a), Timestamp(b)) => span(a - b),
        ("_+_", Timestamp(a), Duration(b)) => Ok(Timestamp(a + b)),
        ("_-_", Timestamp(a), Duration(b)) => Ok(Timestamp(a - b)),
        _ => Err(Stop::Unknown),
    }
}

pub fn convert<'a>(to: &str, value: &CelValue<'a>) -> Evaluated<'a> {
    Ok(match (to, value) {
        ("dyn", _) | ("int", Int(_)) | ("double", Double(_)) | ("string", Text(_)) => value.clone(),
        ("type", Bool(_)) => CelValue::Type("bool"),
        ("type", Int(_)) => CelValue::Type("int"),
        ("type", Double(_)) => CelValue::Type("double"),
        ("type", Text(_)) => CelValue::Type("string"),
        ("type", List(..)) => CelValue::Type("list"),
        ("int", Double(number)) if number.abs() < 9e18 => Int(*number as i64),
        ("int", Text(text)) => Int(text.parse().or(Err(Stop::Error))?),
        ("double", Int(number)) => Double(*number as f64),
        ("double", Text(text)) => Double(
            text.parse()
                .ok()
                .filter(|n: &f64| n.is_finite())
                .ok_or(Stop::Unknown)?,
        ),
        ("string", CelValue::Bytes(bytes)) => {
            CelValue::text(str::from_utf8(bytes).or(Err(Stop::Error))?.to_owned())
        }
        ("bytes", Text(text)) => CelValue::Bytes(text.as_bytes().into()),
        ("string", Int(number)) => CelValue::text(number.to_string()),
        ("string", CelValue::Ip(address)) => CelValue::text(address.to_string()),
        ("string", CelValue::Cidr(address, bits)) => CelValue::text(format!("{address}/{bits}")),
        ("string", Bool(flag)) => CelValue::text(flag.to_string()),
        _ => return Err(Stop::Unknown),
    })
}
