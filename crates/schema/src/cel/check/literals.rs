//! What the server demands of the constants in an expression: it tries them when it compiles the rule.

use super::checker::Compiled;
use super::functions::FUNCTIONS;
use super::types::{CelType, Constructor};
use crate::apiserver::format::{GO_DURATION, days_since_epoch};
use crate::apiserver::pattern;
use crate::cel::syntax::term::{Call, Constant, Member, Mixing, Term, TermId};

const RFC_3339_CLOCK: &str =
    r"^([01]?\d|2[0-3]):[0-5]\d:[0-5]\d([.,]\d+)?(Z|[+-]([01]\d|2[0-4]):([0-5]\d|60))$";
#[rustfmt::skip]
const CONVERSIONS: [&str; 8] = ["bool", "bytes", "double", "duration", "int", "string", "timestamp", "uint"];
#[rustfmt::skip]
const BOOLEANS: [&str; 12] = [
    "1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE",
];

pub fn check(compiled: &Compiled) -> Result<(), String> {
    for term in &compiled.tree.terms {
        match term {
            Term::List(items, Mixing::Forbidden) => one_type(compiled, items.iter().copied())?,
            Term::Map(entries, Mixing::Forbidden) => {
                one_type(
                    compiled,
                    entries.iter().map(|(key, _)| Member {
                        term: *key,
                        is_optional: false,
                    }),
                )?;
                one_type(compiled, entries.iter().map(|(_, value)| *value))?;
            }
            Term::Call(call) => constant_arguments(compiled, call)?,
            _ => {}
        }
    }
    Ok(())
}

fn one_type(compiled: &Compiled, members: impl Iterator<Item = Member>) -> Result<(), String> {
    let mut types = members.map(|member| {
        let given = compiled.type_of(member.term);
        match given.inside_optional() {
            Some(inside) if member.is_optional => inside,
            _ => given,
        }
    });
    let Some(first) = types.next() else {
        return Ok(());
    };
    match types.find(|other| *other != first) {
        Some(other) if other.to_string() == first.to_string() => Err(
            "a list or map mixes different objects, each of which is a type of its own".to_owned(),
        ),
        Some(other) => Err(format!("a list or map mixes the types {first} and {other}")),
        None => Ok(()),
    }
}

fn constant_arguments(compiled: &Compiled, call: &Call) -> Result<(), String> {
    let name = call.function.as_str();
    match (name, &call.arguments[..]) {
        ("matches" | "find" | "findAll", [subject, expression, ..]) => {
            // The server takes the first argument of `matches(a, b)` for a pattern too.
            if !call.is_method {
                regular_expression(compiled, *subject)?;
            }
            regular_expression(compiled, *expression)
        }
        ("format", [template, list]) => {
            match (compiled.text_of(*template), &compiled.tree.terms[*list]) {
                (Some(template), Term::List(items, _)) => format_string(compiled, template, items),
                _ => Ok(()),
            }
        }
        (_, [argument]) if CONVERSIONS.contains(&name) => conversion(compiled, name, *argument),
        _ => Ok(()),
    }
}

fn regular_expression(compiled: &Compiled, term: TermId) -> Result<(), String> {
    let Some(source) = compiled.text_of(term) else {
        return Ok(());
    };
    match pattern::get(source).refusal() {
        Some(cause) => Err(format!(
            "the pattern `{source}` is not valid in Go: {cause}"
        )),
        None => Ok(()),
    }
}

/// The literal that a term comes to, if it is known before the rule runs.
fn literal(compiled: &Compiled, term: TermId) -> Option<TermId> {
    let is_literal = |term| literal(compiled, term).is_some();
    match &compiled.tree.terms[term] {
        Term::Constant(_) => Some(term),
        Term::List(items, _) if items.iter().all(|item| is_literal(item.term)) => Some(term),
        Term::Call(call) if call.function == "dyn" => literal(compiled, *call.arguments.first()?),
        _ => None,
    }
}

fn conversion(compiled: &Compiled, to: &str, argument: TermId) -> Result<(), String> {
    let Some(argument) = literal(compiled, argument) else {
        return Ok(());
    };
    let given = compiled.type_of(argument);
    if !FUNCTIONS[to]
        .iter()
        .any(|overload| overload.parameters[0] == *given)
    {
        return Err(format!("`{to}({given})` is not defined"));
    }
    match &compiled.tree.terms[argument] {
        Term::Constant(Constant::Text(text)) if !converts(text, to) => {
            Err(format!("{text:?} is no valid {to}"))
        }
        // It is declared, and has no implementation.
        Term::Constant(Constant::Int(_)) if to == "duration" => {
            Err("`duration(int)` is not defined".to_owned())
        }
        Term::Constant(Constant::Int(number)) if to == "uint" && *number < 0 => {
            Err(format!("{number} is no valid uint"))
        }
        _ => Ok(()),
    }
}

/// False if `function` is a conversion that surely fails on the text.
fn converts(text: &str, function: &str) -> bool {
    let is = |source, text: &str| pattern::get(source).matches(text) != Some(false);
    match function {
        "duration" => is(GO_DURATION, &text.replace(['µ', 'μ'], "u")),
        "timestamp" => text.split_once('T').is_some_and(|(date, clock)| {
            days_since_epoch(date).is_some() && is(RFC_3339_CLOCK, clock)
        }),
        "int" => text.parse::<i64>().is_ok(),
        "uint" => text.parse::<u64>().is_ok(),
        // Go also reads hexadecimal floats.
        "double" => text.parse::<f64>().is_ok() || text.to_lowercase().contains("0x"),
        "bool" => BOOLEANS.contains(&text),
        _ => true,
    }
}

fn format_string(compiled: &Compiled, template: &str, items: &[Member]) -> Result<(), String> {
    let mut items = items.iter();
    let mut rest = template;
    while let Some((_, after)) = rest.split_once('%') {
        if let Some(after) = after.strip_prefix('%') {
            rest = after;
            continue;
        }
        let mut letters = match after.strip_prefix('.') {
            Some(precision) if precision.starts_with(|c: char| c.is_ascii_digit()) => precision
                .trim_start_matches(|c: char| c.is_ascii_digit())
                .chars(),
            _ => after.chars(),
        };
        let Some(verb) = letters.next().filter(|verb| "sdfebxXo".contains(*verb)) else {
            return Err(format!(
                "the format {template:?} has a `%` without a known letter"
            ));
        };
        let Some(item) = items.next() else {
            return Err(format!("the format {template:?} has too few arguments"));
        };
        let given = compiled.type_of(item.term);
        if !prints(verb, given) {
            return Err(format!("`%{verb}` cannot print a value of type {given}"));
        }
        rest = letters.as_str();
    }
    match items.next() {
        Some(_) => Err(format!("the format {template:?} has too many arguments")),
        None => Ok(()),
    }
}

fn prints(verb: char, given: &CelType) -> bool {
    match given {
        CelType::Dyn => true,
        CelType::Int | CelType::Uint => "sdbxXo".contains(verb),
        CelType::Double => "sfe".contains(verb),
        CelType::String => "sfexX".contains(verb),
        CelType::Bytes => "sxX".contains(verb),
        CelType::Bool => "sb".contains(verb),
        CelType::Library(_) | CelType::Object(_) | CelType::Generic(Constructor::Optional, _) => {
            false
        }
        _ => verb == 's',
    }
}
