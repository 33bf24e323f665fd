//! The cost of one call, from the sizes of its arguments.

use super::size::Size;
use crate::cel::check::functions::Price;
use crate::cel::check::types::CelType;

/// Reading ten bytes costs one.
const SCAN: f64 = 0.1;
/// A pattern is taken to have one state for each four characters.
const PATTERN_STATES: f64 = 0.25;
/// The length that the server assumes for the pattern behind a named format.
const FORMAT_PATTERN: f64 = 128.0;
const FORMAT_NAME_BYTES: u64 = 64;
pub const NEW_LIST: u64 = 10;
pub const NEW_MAP: u64 = 30;

/// What is known of an argument. A receiver is the first argument.
pub struct PricedArgument<'c> {
    pub of_type: &'c CelType<'c>,
    pub known_size: Option<Size>,
    /// For a list, the size of an item. Only the prices that need it get it.
    pub item_size: Size,
    pub constant: Option<i64>,
}

impl PricedArgument<'_> {
    fn size(&self) -> Size {
        self.known_size.unwrap_or(Size::UNKNOWN)
    }

    fn most(&self) -> u64 {
        self.size().most
    }

    /// The count that a constant gives, or `otherwise`.
    fn count_or(&self, otherwise: u64) -> u64 {
        self.constant
            .map_or(otherwise, |count| count.max(0).unsigned_abs())
    }
}

/// Rounded up, and through a float, as on the server.
fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}

fn scan(size: u64) -> u64 {
    scaled(size, SCAN)
}

fn match_cost(text: &PricedArgument, pattern: &PricedArgument) -> u64 {
    scan(text.most().saturating_add(1)).saturating_mul(scaled(pattern.most(), PATTERN_STATES))
}

/// The cost of a call without that of its arguments, and the size of its result if the server knows one.
pub fn call_cost(price: Price, operands: &[PricedArgument]) -> (u64, Option<Size>) {
    match (price, operands) {
        (Price::Fixed(cost), _) => (cost, None),
        (Price::Conditional, [_, then, otherwise]) => (0, Some(then.size().or(otherwise.size()))),
        (Price::Equality, [left, right]) => (equality(left, right), None),
        (Price::ScanSmaller, [left, right]) => (scan(left.most().min(right.most())), None),
        (Price::Concatenate, [left, right]) => {
            let size = left.size().plus(right.size());
            (scan(size.most), Some(size))
        }
        (Price::Append, [left, right]) => (1, Some(left.size().plus(right.size()))),
        (Price::InList, [_, list]) => (scaled(list.most(), 1.0), None),
        (Price::Same, [value]) => (1, value.known_size),
        (Price::Scan(position), _) => (scan(operands[position].most()), None),
        (Price::ScanTwice, [text]) => (scaled(text.most(), 2.0 * SCAN), None),
        (Price::Copy, [text, ..]) => (scan(text.most()), Some(text.size())),
        (Price::ToBytes, [text]) => (
            scan(text.most()),
            Some(Size::up_to(text.most().wrapping_mul(4))),
        ),
        (Price::Quote, [text]) => (
            scan(text.most()),
            Some(Size::up_to(text.most().wrapping_mul(2).wrapping_add(2))),
        ),
        (Price::Contains, [text, part]) => {
            (scan(text.most()).saturating_mul(scan(part.most())), None)
        }
        (Price::Match, [text, pattern]) => (match_cost(text, pattern), None),
        (Price::Find, [text, pattern, ..]) => {
            (match_cost(text, pattern), Some(Size::up_to(text.most())))
        }
        (Price::Replace, [text, old, new, ..]) => (
            scaled(text.most(), 2.0 * SCAN),
            Some(replaced_size(text, old, new)),
        ),
        (Price::Split, [text, _, limit @ ..]) => {
            // A negative limit wraps around, and so is none.
            let limit = limit.first().and_then(|limit| limit.constant);
            let parts = limit.map_or(text.most(), i64::cast_unsigned);
            (scaled(text.most(), 2.0 * SCAN), Some(Size::up_to(parts)))
        }
        (Price::Join, [list, separator @ ..]) => {
            let size = joined_size(list, separator.first());
            (scan(size), Some(Size::up_to(size)))
        }
        (Price::EachItem, [list, ..]) => (each_item(list), None),
        (Price::Pairs(times), [left, right]) => {
            let pairs = left.most().saturating_mul(right.most());
            (scaled(pairs, times as f64).saturating_add(1), None)
        }
        (Price::ParseAnd(cost), [_, text]) => (scan(text.most()).saturating_add(cost), None),
        (Price::Validate, [_, text]) => (
            scaled(scan(text.most()), FORMAT_PATTERN * PATTERN_STATES),
            None,
        ),
        (Price::Slice, [list, start, end]) => new_list(
            end.count_or(list.most()).wrapping_sub(start.count_or(0)),
            1.0,
        ),
        (Price::Flatten, [list, depth @ ..]) => {
            let depth = depth.first().map_or(1, |depth| depth.count_or(u64::MAX));
            new_list(list.most(), depth as f64)
        }
        (Price::Range, [count]) => new_list(count.count_or(u64::MAX), 1.0),
        (Price::Reverse, [list]) => new_list(list.most(), 1.0),
        (Price::Sort { by_text }, [.., keys]) => {
            let pairs = keys.most().saturating_mul(keys.most());
            new_list(pairs, if by_text { 2.0 + SCAN } else { 2.0 })
        }
        _ => (1, None),
    }
}

fn equality(left: &PricedArgument, right: &PricedArgument) -> u64 {
    match left.of_type {
        CelType::Library(name) if left.of_type == right.of_type => match *name {
            "format" => scan(FORMAT_NAME_BYTES),
            "url" => scan(right.known_size.map_or(1, |size| size.most)),
            _ => 1,
        },
        _ => scan(left.most().min(right.most())),
    }
}

fn replaced_size(text: &PricedArgument, old: &PricedArgument, new: &PricedArgument) -> Size {
    let shortest_match = old.size().least;
    Size::up_to(if shortest_match == 0 {
        // An empty string matches around every character.
        let inserted = text.most().saturating_add(1).saturating_mul(new.most());
        inserted.saturating_add(text.most())
    } else if new.most() <= shortest_match {
        text.most()
    } else {
        let matches = (text.most() as f64 / shortest_match as f64).ceil() as u64;
        matches.saturating_mul(new.most())
    })
}

fn joined_size(list: &PricedArgument, separator: Option<&PricedArgument>) -> u64 {
    // Of a `dyn`, the server counts the separators alone.
    let item = if *list.of_type == CelType::Dyn {
        0
    } else {
        list.item_size.most
    };
    let separators = list
        .most()
        .saturating_sub(1)
        .saturating_mul(separator.map_or(0, PricedArgument::most));
    list.most().saturating_mul(item).saturating_add(separators)
}

fn each_item(list: &PricedArgument) -> u64 {
    match list.of_type.parameters().first() {
        Some(CelType::String | CelType::Bytes) => list
            .most()
            .saturating_mul(scan(list.item_size.most).saturating_add(1)),
        Some(_) => list.most(),
        // `indexOf` also takes a string.
        None => scan(list.most()),
    }
}

fn new_list(items: u64, cost_per_item: f64) -> (u64, Option<Size>) {
    (
        scaled(items, cost_per_item).saturating_add(1 + NEW_LIST),
        Some(Size::up_to(items)),
    )
}
