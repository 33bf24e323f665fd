//! The words for a type error, with the likely cure.

use std::cmp::Reverse;

use super::functions::FUNCTIONS;
use super::shape::{Shape, escape};
use super::types::CelType;
use crate::cel::syntax::term::{ACCUMULATOR, Call, Term};

/// Libraries that other users of CEL have, and that a CRD's rules do not.
const ABSENT_NAMESPACES: [&str; 6] = ["math", "base64", "cel", "authorizer", "regex", "jsonpatch"];

fn did_you_mean<S: AsRef<str>>(written: &str, known: impl Iterator<Item = S>) -> Option<String> {
    let lower = written.to_lowercase();
    let distances = known.map(|name| {
        (
            strsim::osa_distance(&lower, &name.as_ref().to_lowercase()),
            name,
        )
    });
    let (distance, nearest) =
        distances.min_by_key(|(distance, name)| (*distance, Reverse(name.as_ref().len())))?;
    let is_near = distance < written.len() && distance <= (written.len() / 3).max(1);
    is_near.then(|| format!("; did you mean `{}`?", nearest.as_ref()))
}

pub fn unknown_name<'a>(
    name: &str,
    variables: impl Iterator<Item = &'a str>,
    this: Shape,
) -> String {
    let hint = if this.field(name).is_some() {
        format!("; did you mean `self.{name}`?")
    } else {
        did_you_mean(name, variables).unwrap_or_default()
    };
    format!("there is no variable `{name}`{hint}")
}

pub fn unknown_field(name: &str, object: Shape) -> String {
    if object.is_implied_metadata() {
        return format!(
            "there is no field `{name}`: of `metadata`, a rule sees only `name` and `generateName`"
        );
    }
    if object
        .property_names()
        .any(|declared| escape(declared).as_deref() == Some(name))
    {
        return format!(
            "a rule cannot see the field `{name}`, because it or its elements have no `type`"
        );
    }
    // `self.max-size` is read as `self.max - size`.
    let is_cut_short = |declared: &&str| {
        declared
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with(['-', '.', '/']))
    };
    let hint = match object.property_names().find(is_cut_short).and_then(escape) {
        Some(escaped) => Some(format!("; did you mean `{escaped}`?")),
        None => did_you_mean(name, object.property_names().filter_map(escape)),
    };
    format!("there is no field `{name}`{}", hint.unwrap_or_default())
}

/// The name before the dot of a call, if only a name stands there.
pub fn receiver<'a>(call: &Call, terms: &'a [Term]) -> Option<&'a str> {
    match &terms[*call.arguments.first()?] {
        Term::Name(name) if call.is_method => Some(name),
        _ => None,
    }
}

pub fn unknown_function(call: &Call, terms: &[Term]) -> String {
    let name = &call.function;
    let is_namespace = |word: &str| {
        FUNCTIONS.keys().any(|known| {
            known
                .split_once('.')
                .is_some_and(|(space, _)| space == word)
        })
    };
    let written = match receiver(call, terms) {
        Some(space) if ABSENT_NAMESPACES.contains(&space) => {
            return format!("Kubernetes does not offer `{space}.{name}` to the rules of a CRD");
        }
        Some(space) if is_namespace(space) => format!("{space}.{name}"),
        _ => name.clone(),
    };
    let hint = match name.as_str() {
        "length" | "len" => Some("; did you mean `size`?".to_owned()),
        "all" | "exists" | "exists_one" | "map" | "filter" | "has" => {
            return format!("the macro `{name}` does not take these arguments");
        }
        _ => did_you_mean(
            &written,
            FUNCTIONS
                .keys()
                .chain(&["all", "exists", "exists_one", "filter"]),
        ),
    };
    format!(
        "there is no function `{written}`{}",
        hint.unwrap_or_default()
    )
}

pub fn no_overload(call: &Call, given: &[CelType], terms: &[Term]) -> String {
    let name = call.function.as_str();
    let is_in_loop = call
        .arguments
        .iter()
        .any(|id| matches!(&terms[*id], Term::Name(name) if name == ACCUMULATOR));
    let listed =
        |types: &[CelType]| Vec::from_iter(types.iter().map(CelType::to_string)).join(", ");
    let written = match (name, given) {
        ("_&&_" | "_||_", [_, test]) | ("_?_:_", [test, ..]) if is_in_loop => {
            return format!("the test of a loop has the type {test}, and has to be bool");
        }
        ("_?_:_", [test, then, otherwise]) => format!("{test} ? {then} : {otherwise}"),
        ("_[_]", [from, key]) => format!("{from}[{key}]"),
        ("_[?_]", [from, key]) => format!("{from}[?{key}]"),
        ("!_" | "-_", [operand]) => name.replace('_', &operand.to_string()),
        (_, [left, right]) if name.starts_with('_') || name == "@in" => {
            format!("{left} {} {right}", name.trim_matches(['_', '@']))
        }
        (_, [receiver, rest @ ..]) if call.is_method => format!(
            "{receiver}.{}({})",
            name.trim_start_matches('@'),
            listed(rest)
        ),
        _ => format!("{name}({})", listed(given)),
    };
    let is_optional = |given: &CelType| given.inside_optional().is_some();
    let hint = match (name, given) {
        ("hasValue" | "value" | "orValue", [first, ..])
            if !is_optional(first) && receiver(call, terms) == Some("oldSelf") =>
        {
            "; set `optionalOldSelf: true`"
        }
        ("_==_" | "_!=_", [_, CelType::Null] | [CelType::Null, _]) => {
            "; use `has()` to ask whether a field is set"
        }
        ("_==_" | "_!=_", [CelType::Object(_), CelType::Object(_)]) => {
            "; each object of a schema is a type of its own"
        }
        ("contains", [CelType::Generic(..), _]) => "; use `in`",
        (_, [CelType::Int, CelType::Double] | [CelType::Double, CelType::Int]) => {
            "; convert one side with `double()`"
        }
        _ if given.iter().any(is_optional) => "; unwrap the optional with `value()` or `orValue()`",
        _ => "",
    };
    format!("`{written}` is not defined{hint}")
}
