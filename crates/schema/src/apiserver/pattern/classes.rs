//! The character classes that Go knows by name.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::memo::Unreadable;

/// A class from pairs of first and last characters.
pub fn ranges(pairs: &[u8]) -> ClassUnicode {
    ClassUnicode::new(
        pairs
            .as_chunks()
            .0
            .iter()
            .map(|&[low, high]| ClassUnicodeRange::new(low.into(), high.into())),
    )
}

pub fn span(low: char, high: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(low, high)])
}

pub fn posix_class(name: &str) -> Option<&'static [u8]> {
    Some(match name {
        "alnum" => b"09AZaz",
        "alpha" => b"AZaz",
        "ascii" => b"\x00\x7f",
        "blank" => b"\t\t  ",
        "cntrl" => b"\x00\x1f\x7f\x7f",
        "digit" => b"09",
        "graph" => b"!~",
        "lower" => b"az",
        "print" => b" ~",
        "punct" => b"!/:@[`{~",
        "space" => b"\t\r  ",
        "upper" => b"AZ",
        "word" => b"09AZ__az",
        "xdigit" => b"09AFaf",
        _ => return None,
    })
}

/// Every Go knows `Any`, short category names and scripts. Go 1.25 added long category names and loose spelling.
pub fn unicode_class(name: &str) -> Result<ClassUnicode, Unreadable> {
    let lookup = |property: &str| match regex_syntax::parse(&format!(r"\p{{{property}={name}}}"))
        .ok()?
        .into_kind()
    {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(text) => std::str::from_utf8(&text.0)
            .ok()?
            .chars()
            .next()
            .map(|only| span(only, only)),
        _ => None,
    };
    let is_plain = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().skip(1).all(char::is_lowercase);
    let is_category = is_plain && name.len() <= 2 && name != "C" && name != "Cn";
    match lookup("gc") {
        Some(class) if is_category || name == "Any" => Ok(class),
        Some(_) => Err(Unreadable::Unsupported),
        None if name.eq_ignore_ascii_case("Cs") => Err(Unreadable::Unsupported),
        None => match lookup("sc") {
            Some(class) if is_plain => Ok(class),
            Some(_) => Err(Unreadable::Unsupported),
            None => Err(Unreadable::Refused("unknown Unicode class".into())),
        },
    }
}
