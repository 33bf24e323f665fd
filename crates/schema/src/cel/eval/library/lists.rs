//! Functions on lists, and the `sets` library.

use std::cmp::Ordering;

use super::operators::{LONGEST_RESULT, arithmetic};
use crate::cel::eval::stop::{Stop, all, any};
use crate::cel::eval::value::CelValue::{Bool, Int, List, Text};
use crate::cel::eval::value::{CelValue, Evaluated};

pub fn on_list<'a>(name: &str, items: &[CelValue<'a>], rest: &[CelValue<'a>]) -> Evaluated<'a> {
    let covers = |whole: &[CelValue<'a>], part: &[CelValue<'a>]| {
        all(part.iter().map(|item| item.is_in(whole)))
    };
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
        ("join", []) => on_list(name, items, &[CelValue::text("")]),
        ("join", [Text(by)]) if items.len().saturating_mul(by.len()) < LONGEST_RESULT => {
            let texts = items.iter().map(|item| {
                if let Text(text) = item {
                    Ok(&**text)
                } else {
                    Err(Stop::Unknown)
                }
            });
            Ok(CelValue::text(
                texts.collect::<Result<Vec<_>, _>>()?.join(by),
            ))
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
