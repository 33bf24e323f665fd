//! The operators and functions that are copied faithfully. Any other is unknown.

mod amounts;
mod formats;
mod lists;
mod network;
mod operators;
mod strings;
mod urls;

pub use formats::named_format_patterns;

use super::stop::Stop;
use super::value::CelValue::{
    Bool, Bytes, Cidr, Double, Duration, Int, Ip, List, NamedFormat, Optional, Quantity, Semver,
    Text, Url,
};
use super::value::{CelValue, Evaluated};

pub fn call<'a>(name: &str, arguments: &[CelValue<'a>]) -> Evaluated<'a> {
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
        ("_+_" | "_-_" | "_*_" | "_/_" | "_%_", [a, b]) => operators::arithmetic(name, a, b)?,
        ("@in", [item, List(items, _)]) => Bool(item.is_in(items)?),
        ("@in", [key, map]) => Bool(map.lookup(key).or(Err(Stop::Unknown))?.is_some()),
        ("size", [Text(text)]) => CelValue::count(text.chars().count()),
        ("size", [Bytes(bytes)]) => CelValue::count(bytes.len()),
        ("size", [List(items, _)]) => CelValue::count(items.len()),
        ("size", [CelValue::Map(entries)]) => CelValue::count(entries.len()),
        ("size", [CelValue::Object(map)]) if map.is_map() => CelValue::count(map.fields.len()),
        // An int-or-string that holds an integer.
        (
            "size" | "matches" | "startsWith" | "endsWith" | "contains" | "quantity" | "isQuantity",
            [Int(_), ..],
        ) => {
            return Err(Stop::Error);
        }
        ("hasValue", [Optional(value)]) => Bool(value.is_some()),
        ("value", [Optional(value)]) => value.as_deref().cloned().ok_or(Stop::Error)?,
        ("optional.of", [value]) => CelValue::optional(Some(value.clone())),
        ("optional.none", []) => Optional(None),
        ("dyn" | "type" | "int" | "double" | "string" | "bytes", [value]) => {
            operators::convert(name, value)?
        }
        _ if name.starts_with("format.") => formats::named(name, arguments)?,
        ("validate", [NamedFormat(format), Text(text)]) => formats::validate(format, text)?,
        ("ip" | "isIP" | "ip.isCanonical" | "cidr" | "isCIDR", [Text(text)]) => {
            network::parse(name, text)?
        }
        ("url" | "isURL", [Text(text)]) => urls::parse(name, text)?,
        ("quantity" | "isQuantity" | "semver" | "isSemver", [Text(text), rest @ ..]) => {
            amounts::parse(name, text, rest)?
        }
        (_, [Ip(address)]) => network::on_address(name, *address)?,
        (_, [Cidr(address, bits), rest @ ..]) => network::on_range(name, *address, *bits, rest)?,
        (_, [Url(text)]) => urls::on_url(name, text)?,
        (_, [Quantity { .. } | Semver(_) | Duration(_), ..]) => amounts::call(name, arguments)?,
        (_, [Text(text), rest @ ..]) => strings::on_text(name, text, rest)?,
        (_, [List(items, _), rest @ ..]) => lists::on_list(name, items, rest)?,
        _ => return Err(Stop::Unknown),
    })
}

/// What the server charges for a call whose work is the product of two sizes.
pub fn extra_cost(name: &str, arguments: &[CelValue]) -> usize {
    let scan = |text: &str| text.len() / 10 + 1;
    match (name, arguments) {
        ("matches" | "find" | "findAll", [Text(text), Text(pattern)]) => {
            scan(text).saturating_mul(pattern.len() / 4 + 1)
        }
        ("contains", [Text(text), Text(part)]) => scan(text).saturating_mul(scan(part)),
        ("validate", [_, Text(text)]) => scan(text).saturating_mul(formats::DEAREST_PATTERN / 4),
        (_, [List(a, _), List(b, _)]) if name.starts_with("sets.") => {
            a.len().saturating_mul(b.len())
        }
        _ => 0,
    }
}
