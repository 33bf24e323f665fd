//! Functions on strings, and those that read a time from one.

use super::operators::LONGEST_RESULT;
use crate::apiserver::pattern;
use crate::cel::eval::stop::Stop;
use crate::cel::eval::time::{duration, timestamp};
use crate::cel::eval::value::CelValue::{Bool, Duration, Int, Text, Timestamp};
use crate::cel::eval::value::{CelValue, Evaluated};

pub fn on_text<'a>(name: &str, text: &str, rest: &[CelValue<'a>]) -> Evaluated<'a> {
    let owned = |text: &str| CelValue::text(text.to_owned());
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
        is_inside
            .then(|| CelValue::text(letters()))
            .ok_or(Stop::Error)
    };
    Ok(match (name, rest) {
        ("contains", [Text(part)]) => Bool(text.contains(&**part)),
        ("startsWith", [Text(part)]) => Bool(text.starts_with(&**part)),
        ("endsWith", [Text(part)]) => Bool(text.ends_with(&**part)),
        ("matches", [Text(source)]) => {
            Bool(pattern::get(source).matches(text).ok_or(Stop::Unknown)?)
        }
        ("find", [Text(source)]) => owned(occurrences(source, text)?.first().unwrap_or(&"")),
        ("findAll", [Text(source)]) => {
            CelValue::list(occurrences(source, text)?.into_iter().map(owned))
        }
        ("findAll", [Text(source), Int(most)]) => {
            let most = usize::try_from(*most).unwrap_or(usize::MAX);
            CelValue::list(occurrences(source, text)?.into_iter().take(most).map(owned))
        }
        ("lowerAscii", []) => CelValue::text(text.to_ascii_lowercase()),
        ("upperAscii", []) => CelValue::text(text.to_ascii_uppercase()),
        ("trim", []) => owned(text.trim()),
        ("indexOf", [Text(part)]) if !text.is_empty() => position(text.find(&**part)),
        ("lastIndexOf", [Text(part)]) if !text.is_empty() => position(text.rfind(&**part)),
        ("substring", [Int(start)]) => slice(*start, text.chars().count() as i64)?,
        ("substring", [Int(start), Int(end)]) => slice(*start, *end)?,
        ("split", [Text(by)]) if !by.is_empty() => CelValue::list(text.split(&**by).map(owned)),
        ("split", [Text(by), Int(most @ 1..)]) if !by.is_empty() => {
            CelValue::list(text.splitn(*most as usize, &**by).map(owned))
        }
        ("split", [Text(by), Int(..0)]) => on_text(name, text, &[Text(by.clone())])?,
        ("split", [Text(_), Int(0)]) => CelValue::list([]),
        ("split", [Text(_)]) => {
            CelValue::list(text.chars().map(|it| CelValue::text(it.to_string())))
        }
        ("replace", [Text(from), Text(to)])
            if text.len().saturating_mul(to.len()) < LONGEST_RESULT =>
        {
            CelValue::text(text.replace(&**from, to))
        }
        ("duration", []) => Duration(duration(text)?),
        ("timestamp", []) => Timestamp(timestamp(text)?),
        ("charAt", [Int(index)]) if *index == text.chars().count() as i64 => owned(""),
        ("charAt", [Int(index)]) => slice(*index, index.saturating_add(1))?,
        _ => return Err(Stop::Unknown),
    })
}

fn occurrences<'t>(source: &str, text: &'t str) -> Result<Vec<&'t str>, Stop> {
    pattern::get(source).occurrences(text).ok_or(Stop::Unknown)
}
