//! The operators and functions that are copied faithfully. Any other is unknown.

mod lists;
mod network;
mod operators;
mod strings;

use lists::on_list;
use operators::{arithmetic, convert};
use strings::on_text;

use super::stop::Stop;
use super::value::CelValue::{Bool, Double, Int, Ip, List, Optional, Quantity, Text};
use super::value::{CelValue, Evaluated};

pub fn call<'a>(name: &str, arguments: &[CelValue<'a>]) -> Evaluated<'a> {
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
        ("size", [CelValue::Map(entries)]) => count(entries.len()),
        ("size", [CelValue::Object(map)]) if map.is_map() => count(map.fields.len()),
        // An int-or-string that holds an integer.
        ("size" | "matches" | "startsWith" | "endsWith" | "contains", [Int(_), ..]) => {
            return Err(Stop::Error);
        }
        ("hasValue", [Optional(value)]) => Bool(value.is_some()),
        ("value", [Optional(value)]) => value.as_deref().cloned().ok_or(Stop::Error)?,
        ("optional.of", [value]) => CelValue::optional(Some(value.clone())),
        ("optional.none", []) => Optional(None),
        ("family", [Ip(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        ("sign", [Quantity(amount)]) => Int(amount.cmp(&0) as i64),
        ("dyn" | "type" | "int" | "double" | "string", [value]) => convert(name, value)?,
        (_, [Text(text), rest @ ..]) => on_text(name, text, rest)?,
        (_, [List(items, _), rest @ ..]) => on_list(name, items, rest)?,
        _ => return Err(Stop::Unknown),
    })
}
