//! The distinctions that a CEL rule draws.

use super::guesses;
use super::partition::Partition;
use crate::apiserver;
use crate::cel::{self, Expr, Loop, LoopKind, unescape};
use crate::crd::Step;
use crate::yaml::{self, Json};

/// The way from `self` to a value, if it is a plain one.
type Route = Option<Vec<Step>>;

fn constant(expr: &Expr) -> Option<Json> {
    match expr {
        Expr::Bool(flag) => Some((*flag).into()),
        Expr::Int(number) => Some((*number).into()),
        Expr::Double(bits) => Some(yaml::number(f64::from_bits(*bits))),
        Expr::Text(text) => Some(text.as_str().into()),
        _ => None,
    }
}

/// `scope` holds the route of each loop variable, innermost last.
fn route(expr: &Expr, scope: &[Route]) -> Route {
    let (parent, name) = match (expr, expr.as_call()) {
        (Expr::Name(name), _) => return (name == "self" || name == "oldSelf").then(Vec::new),
        (Expr::Variable(index), _) => return scope.iter().rev().nth(*index)?.clone(),
        (Expr::Field(parent, name), _) => (&**parent, unescape(name)),
        (_, Some(("_[_]", [parent, Expr::Text(key)]))) => (parent, key.clone()),
        _ => return None,
    };
    Some([route(parent, scope)?, vec![Step::Field(name)]].concat())
}

/// As [`route`], but also through optionals and computed indexes.
fn loose_route(expr: &Expr, scope: &[Route]) -> Route {
    let (parent, step) = match (expr, expr.as_call()) {
        (Expr::Field(parent, name), _) => (&**parent, Step::Field(unescape(name))),
        (_, Some(("_?._", [parent, Expr::Text(name)]))) => (parent, Step::Field(unescape(name))),
        (_, Some(("_[_]" | "_[?_]", [parent, Expr::Text(key)]))) => {
            (parent, Step::Field(key.clone()))
        }
        (_, Some(("_[_]" | "_[?_]", [parent, Expr::Int(_)]))) => (parent, Step::Item),
        (_, Some(("_[_]" | "_[?_]", [parent, _]))) => (parent, Step::Value),
        (_, Some(("value", [optional]))) => return loose_route(optional, scope),
        _ => return route(expr, scope),
    };
    Some([loose_route(parent, scope)?, vec![step]].concat())
}

/// The scope inside a loop. The second of two variables is the item or the map's value.
fn inside(scope: &[Route], range: Route, variables: usize) -> Vec<Route> {
    let item = range.map(|range| [range, vec![Step::Item]].concat());
    [scope, &vec![None; variables.saturating_sub(1)], &[item]].concat()
}

fn is_test(expr: &Expr) -> bool {
    let operator = expr.as_call().map(|(name, _)| name);
    matches!(expr, Expr::Has(..))
        || matches!(
            operator,
            Some(
                "_&&_" | "_||_" | "!_" | "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" | "@in"
            )
        )
}

/// The pattern that a test on a string amounts to.
fn pattern(function: &str, text: &str) -> Option<String> {
    match function {
        "matches" | "find" | "findAll" => Some(text.to_owned()),
        "startsWith" => Some(format!("^{}", regex::escape(text))),
        "endsWith" => Some(format!("{}$", regex::escape(text))),
        "contains" => Some(regex::escape(text)),
        _ => None,
    }
}

/// What Go's `TrimSpace` takes away.
const SPACE: &str =
    r"[\t-\r \x{85}\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}]";
/// The most parts of a string that a pattern counts.
const MOST_PARTS: i64 = 256;

fn only_space() -> String {
    format!("^{SPACE}*$")
}

fn space_at_an_end() -> String {
    format!("^{SPACE}|{SPACE}$")
}

/// The string that `term` takes apart, with the patterns that tell how `term` compares with a constant.
fn as_patterns<'e>(term: &'e Expr, value: &Json) -> Option<(&'e Expr, Vec<String>)> {
    let (part, is_empty) = match term.as_call()? {
        ("size", [sized]) => (sized, *value == 0),
        _ => (term, *value == ""),
    };
    match part.as_call()? {
        ("trim", [text]) if is_empty => Some((text, vec![only_space()])),
        ("find" | "findAll", [text, Expr::Text(source)])
            if is_empty && apiserver::pattern::get(source).is_never_empty() =>
        {
            Some((text, vec![source.clone()]))
        }
        ("split", [text, Expr::Text(separator)]) if separator.chars().count() == 1 => {
            let parts = value.as_i64().filter(|it| (0..=MOST_PARTS).contains(it))?;
            let separator = regex::escape(separator);
            let at_least = |count| format!("^(?:[^{separator}]*{separator}){{{count}}}");
            Some((text, [(parts - 1).max(0), parts].map(at_least).into()))
        }
        _ => None,
    }
}

/// The patterns that a format such as `format.dns1123Label()` amounts to.
fn format_patterns(format: &Expr) -> Option<Vec<String>> {
    match format.as_call()? {
        ("value", [optional]) => format_patterns(optional),
        ("format.named", [Expr::Text(name)]) => cel::named_format_patterns(name),
        (function, _) => cel::named_format_patterns(function.strip_prefix("format.")?),
    }
}

impl Partition {
    pub fn of_rule(rule: &str) -> Self {
        let mut partition = Self::default();
        match cel::get(rule).tree() {
            Some(tree) => partition.test(tree, &[]),
            None => partition.opaque = true,
        }
        partition.each(&|place| place.read_by_rule = true);
        partition
    }

    fn test(&mut self, expr: &Expr, scope: &[Route]) {
        if self.plain_test(expr, scope).is_none() {
            let mut places = Vec::new();
            let mut hints = Self::opaque();
            self.guess(expr, scope, &mut places, &mut hints);
            if places.is_empty() {
                self.opaque = true;
            }
            places
                .iter()
                .for_each(|place| self.at(place).merge(hints.clone()));
        }
    }

    /// Adds a test whose classes are known.
    fn plain_test(&mut self, expr: &Expr, scope: &[Route]) -> Option<()> {
        match (expr, expr.as_call()) {
            (Expr::Bool(_), _) => {}
            (Expr::Has(parent, name), _) => {
                self.at(&route(parent, scope)?)
                    .at(&[Step::Field(unescape(name))]);
            }
            (Expr::Loop(shape, range, parts), _) => self.quantifier(*shape, range, parts, scope)?,
            (_, Some(("_&&_" | "_||_" | "!_" | "_?_:_", parts))) => {
                parts.iter().for_each(|part| self.test(part, scope))
            }
            // No class has values of two types.
            (_, Some(("_==_" | "_!=_", [Expr::Call(function, value), Expr::Name(_)])))
                if function == "type" =>
            {
                self.at(&route(value.first()?, scope)?);
            }
            (_, Some(("_==_" | "_!=_", [a, b]))) if is_test(a) || is_test(b) => {
                [a, b].into_iter().for_each(|side| self.test(side, scope));
            }
            (_, Some((operator @ ("_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_"), [a, b]))) => {
                let (term, value) = constant(b)
                    .map(|value| (a, value))
                    .or_else(|| Some((b, constant(a)?)))?;
                // Strings have no boundary values for `<`.
                if !value.is_number() && !matches!(operator, "_==_" | "_!=_") {
                    return None;
                }
                self.compare(term, value, scope)?;
            }
            (_, Some(("@in", [term, Expr::List(members)]))) if !members.is_empty() => {
                members
                    .iter()
                    .try_for_each(|member| self.compare(term, constant(member)?, scope))?;
            }
            (_, Some(("@in", [member, list]))) => {
                let member = constant(member)?;
                let list = self.at(&route(list, scope)?);
                list.quantifiers += 1;
                list.at(&[Step::Item]).constants.push(member);
            }
            (
                _,
                Some((
                    function @ ("matches" | "startsWith" | "endsWith" | "contains"),
                    [text, Expr::Text(part)],
                )),
            ) => {
                self.at(&route(text, scope)?)
                    .patterns
                    .extend(pattern(function, part));
            }
            (_, Some(("hasValue", [validation]))) => {
                let ("validate", [format, text]) = validation.as_call()? else {
                    return None;
                };
                let patterns = format_patterns(format)?;
                self.at(&route(text, scope)?).patterns.extend(patterns);
            }
            _ => {
                self.at(&route(expr, scope)?);
            }
        }
        Some(())
    }

    /// Adds an `all` or an `exists` over a plain list.
    fn quantifier(
        &mut self,
        shape: Loop,
        range: &Expr,
        parts: &[Expr],
        scope: &[Route],
    ) -> Option<()> {
        let list = route(range, scope)?;
        // Loops over two unrelated lists can need more items than one list of a pair has.
        let nested = scope
            .last()
            .is_none_or(|item| item.as_ref().is_some_and(|item| list.starts_with(item)));
        let is_quantifier = matches!(shape.kind, LoopKind::All | LoopKind::Exists);
        if !nested || shape.variables != 1 || !is_quantifier {
            return None;
        }
        self.at(&list).quantifiers += 1;
        self.at(&list).at(&[Step::Item]);
        parts
            .iter()
            .for_each(|part| self.test(part, &inside(scope, Some(list.clone()), 1)));
        Some(())
    }

    fn compare(&mut self, term: &Expr, value: Json, scope: &[Route]) -> Option<()> {
        if let Some((text, patterns)) = as_patterns(term, &value) {
            self.at(&route(text, scope)?).patterns.extend(patterns);
            return Some(());
        }
        match term.as_call() {
            Some(("size", [sized])) => self.at(&route(sized, scope)?).compare_size(value.as_i64()?),
            Some(("_%_", [number, Expr::Int(step)])) if value == 0 => {
                self.at(&route(number, scope)?).steps.push(*step as f64);
            }
            _ => self.at(&route(term, scope)?).constants.push(value),
        }
        Some(())
    }

    /// Collects the places that any other expression reads, and the values that may matter there.
    fn guess(
        &mut self,
        expr: &Expr,
        scope: &[Route],
        places: &mut Vec<Vec<Step>>,
        hints: &mut Self,
    ) {
        if let Some(place) = loose_route(expr, scope) {
            // Which item or value it is matters, so the collection is opaque too.
            let indexed = route(expr, scope).is_none();
            let picked = place
                .iter()
                .rposition(|step| indexed && !matches!(step, Step::Field(_)));
            places.extend(picked.map(|end| place.iter().take(end).cloned().collect()));
            if let Some((_, [_, index])) = expr.as_call() {
                self.guess(index, scope, places, hints);
            }
            return places.push(place);
        }
        match expr {
            Expr::Has(parent, name) => match loose_route(parent, scope) {
                Some(place) if route(parent, scope).is_some() => {
                    self.at(&place).at(&[Step::Field(unescape(name))]);
                }
                _ => self.guess(
                    &Expr::Field(parent.clone(), name.clone()),
                    scope,
                    places,
                    hints,
                ),
            },
            Expr::Loop(shape, range, parts) => {
                self.guess(range, scope, places, hints);
                // A filter hands on the items of its own list.
                let mut source = &**range;
                while let Expr::Loop(_, inner, _) = source {
                    source = inner;
                }
                let list = loose_route(source, scope);
                // What is asked of the parts of a string is a hint for the string.
                let is_computed = list.is_none();
                let scope = inside(scope, list, shape.variables);
                for part in parts {
                    if is_test(part) && !is_computed {
                        self.test(part, &scope)
                    } else {
                        self.guess(part, &scope, places, hints)
                    }
                }
            }
            Expr::Call(function, parts) => {
                hints.guesses.extend(guesses::for_call(function, parts));
                hints
                    .patterns
                    .extend(format_patterns(expr).unwrap_or_default());
                if function == "trim" {
                    hints.patterns.extend([only_space(), space_at_an_end()]);
                }
                if let [_, Expr::Text(text), ..] = parts.as_slice() {
                    hints.patterns.extend(pattern(function, text));
                }
                parts
                    .iter()
                    .for_each(|part| self.guess(part, scope, places, hints));
            }
            Expr::List(parts) | Expr::Map(parts) => parts
                .iter()
                .for_each(|part| self.guess(part, scope, places, hints)),
            Expr::Field(parent, _) => self.guess(parent, scope, places, hints),
            _ => {
                if let Expr::Int(size @ 0..=4096) = expr {
                    hints.compare_size(*size);
                }
                hints.constants.extend(constant(expr));
            }
        }
    }
}
