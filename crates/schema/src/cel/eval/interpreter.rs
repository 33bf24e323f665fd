//! Evaluates a tree. The server has type-checked the rule, so what makes no sense here is unknown, not an error.

use super::library;
use super::stop::{Stop, all, any};
use super::value::{CelValue, Evaluated};
use crate::cel::syntax::expr::{Expr, Loop, LoopKind};

/// Well under the server's cost limit of a million for one rule, which steps only roughly follow.
const MOST_STEPS: usize = 200_000;

struct Evaluator<'a> {
    this: Evaluated<'a>,
    old: Evaluated<'a>,
    variables: Vec<CelValue<'a>>,
    steps: usize,
}

pub fn run<'a>(tree: &'a Expr, this: Evaluated<'a>, old: Evaluated<'a>) -> Evaluated<'a> {
    let mut evaluator = Evaluator {
        this,
        old,
        variables: Vec::new(),
        steps: 0,
    };
    let result = evaluator.eval(tree);
    if evaluator.steps > MOST_STEPS {
        Err(Stop::Unknown)
    } else {
        result
    }
}

/// A selection from an optional gives an optional, as does one that is written with `?`.
fn select<'a>(from: CelValue<'a>, key: &CelValue<'a>, optional: bool) -> Evaluated<'a> {
    match from {
        CelValue::Optional(None) => Ok(from),
        CelValue::Optional(Some(inner)) => inner.lookup(key).map(CelValue::optional),
        _ if optional => from.lookup(key).map(CelValue::optional),
        _ => from.lookup(key)?.ok_or(Stop::Error),
    }
}

impl<'a> Evaluator<'a> {
    fn eval(&mut self, expr: &'a Expr) -> Evaluated<'a> {
        let value = if self.steps > MOST_STEPS {
            Err(Stop::Unknown)
        } else {
            self.value_of(expr)
        };
        // Charging for size keeps a rule from doubling a string or a list until memory runs out.
        self.steps += match &value {
            Ok(CelValue::Text(text)) => 1 + text.len() / 10,
            Ok(CelValue::List(items, _)) => 1 + items.len(),
            _ => 1,
        };
        value
    }

    fn value_of(&mut self, expr: &'a Expr) -> Evaluated<'a> {
        Ok(match expr {
            Expr::Null => CelValue::Null,
            Expr::Bool(flag) => CelValue::Bool(*flag),
            Expr::Int(number) => CelValue::Int(*number),
            Expr::Double(bits) => CelValue::Double(f64::from_bits(*bits)),
            Expr::Text(text) => CelValue::text(text),
            Expr::List(items) => CelValue::list(self.each(items)?),
            Expr::Map(parts) => CelValue::Map(
                self.each(parts)?
                    .as_chunks()
                    .0
                    .iter()
                    .map(|[k, v]| (k.clone(), v.clone()))
                    .collect(),
            ),
            Expr::Name(name) => match name.as_str() {
                "self" => self.this.clone()?,
                "oldSelf" => self.old.clone()?,
                "bool" | "double" | "int" | "list" | "string" => CelValue::Type(name),
                _ => return Err(Stop::Unknown),
            },
            Expr::Variable(index) => self
                .variables
                .iter()
                .rev()
                .nth(*index)
                .cloned()
                .ok_or(Stop::Unknown)?,
            Expr::Field(operand, name) => {
                select(self.eval(operand)?, &CelValue::text(name), false)?
            }
            // The server reads the field to test for it, so one that cannot be read is an error here too.
            Expr::Has(operand, name) => {
                let found = select(self.eval(operand)?, &CelValue::text(name), true)?;
                CelValue::Bool(!matches!(found, CelValue::Optional(None)))
            }
            Expr::Call(name, arguments) => self.call(name, arguments)?,
            Expr::Loop(shape, range, parts) => {
                let range = self.eval(range)?;
                self.run_loop(*shape, range, parts)?
            }
        })
    }

    fn each(&mut self, parts: &'a [Expr]) -> Result<Vec<CelValue<'a>>, Stop> {
        parts.iter().map(|part| self.eval(part)).collect()
    }

    fn test(&mut self, expr: &'a Expr) -> Result<bool, Stop> {
        self.eval(expr)?.truth()
    }

    fn call(&mut self, name: &str, arguments: &'a [Expr]) -> Evaluated<'a> {
        match (name, arguments) {
            ("_&&_", _) => all(arguments.iter().map(|part| self.test(part))).map(CelValue::Bool),
            ("_||_", _) => any(arguments.iter().map(|part| self.test(part))).map(CelValue::Bool),
            ("_?_:_", [condition, then, otherwise]) => {
                let chosen = if self.test(condition)? {
                    then
                } else {
                    otherwise
                };
                self.eval(chosen)
            }
            ("_[_]" | "_[?_]" | "_?._", [from, key]) => {
                select(self.eval(from)?, &self.eval(key)?, name != "_[_]")
            }
            ("or" | "orValue", [first, second]) => match self.eval(first)? {
                CelValue::Optional(None) => self.eval(second),
                CelValue::Optional(Some(value)) if name == "orValue" => Ok((*value).clone()),
                present @ CelValue::Optional(_) => Ok(present),
                _ => Err(Stop::Unknown),
            },
            _ => {
                let arguments = self.each(arguments)?;
                self.steps = self
                    .steps
                    .saturating_add(library::extra_cost(name, &arguments));
                library::call(name, &arguments)
            }
        }
    }

    fn with(&mut self, variables: &[CelValue<'a>], body: &'a Expr) -> Evaluated<'a> {
        let depth = self.variables.len();
        self.variables.extend_from_slice(variables);
        let result = self.eval(body);
        self.variables.truncate(depth);
        result
    }

    fn run_loop(&mut self, shape: Loop, range: CelValue<'a>, parts: &'a [Expr]) -> Evaluated<'a> {
        let (body, filter) = parts.split_last().ok_or(Stop::Unknown)?;
        if let CelValue::Optional(inner) = &range {
            return match (inner, shape.kind) {
                (None, _) => Ok(range),
                (Some(value), LoopKind::OptMap) => Ok(CelValue::optional(Some(
                    self.with(&[(**value).clone()], body)?,
                ))),
                (Some(value), _) => self.with(&[(**value).clone()], body),
            };
        }
        let rounds = rounds(&range, shape.variables)?;
        let mut tests = rounds.iter().map(|round| self.with(round, body)?.truth());
        match shape.kind {
            LoopKind::All => all(tests).map(CelValue::Bool),
            LoopKind::Exists => any(tests).map(CelValue::Bool),
            LoopKind::ExistsOne => tests
                .try_fold(0, |count, holds| Ok(count + usize::from(holds?)))
                .map(|count| CelValue::Bool(count == 1)),
            LoopKind::Collect => {
                let mut items = Vec::new();
                for round in &rounds {
                    let is_wanted = match filter.first() {
                        Some(filter) => self.with(round, filter)?.truth()?,
                        None => true,
                    };
                    if is_wanted {
                        items.push(self.with(round, body)?);
                    }
                }
                Ok(CelValue::list(items))
            }
            LoopKind::OptMap | LoopKind::OptFlatMap => Err(Stop::Unknown),
        }
    }
}

/// The variables of each round: an item or a key, or with two variables, an index or a key and its value.
fn rounds<'a>(range: &CelValue<'a>, variables: usize) -> Result<Vec<Vec<CelValue<'a>>>, Stop> {
    let keys: Vec<CelValue> = match range {
        CelValue::List(items, _) if variables == 1 => {
            return Ok(items.iter().map(|item| vec![item.clone()]).collect());
        }
        CelValue::List(items, _) => (0..).take(items.len()).map(CelValue::Int).collect(),
        CelValue::Map(entries) => entries.iter().map(|(key, _)| key.clone()).collect(),
        CelValue::Object(object) if object.is_map() => {
            object.fields.keys().map(CelValue::text).collect()
        }
        _ => return Err(Stop::Unknown),
    };
    let round = |key: CelValue<'a>| match variables {
        1 => Ok(vec![key]),
        _ => range
            .lookup(&key)
            .ok()
            .flatten()
            .map(|value| vec![key, value])
            .ok_or(Stop::Unknown),
    };
    keys.into_iter().map(round).collect()
}
