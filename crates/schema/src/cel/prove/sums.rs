//! Sums that are compared with a constant: counts of tests, and totals whose parts have bounds.

use super::atoms::size_range;
use super::normal::bind;
use super::prover::{Prover, Truth};
use super::sat::{FALSE, Literal, TRUE};
use crate::cel::syntax::expr::{Expr, Loop, LoopKind};
use crate::crd::Type;

/// The integers that a term can be, and when it is one and not an error.
#[derive(Clone, Copy)]
struct Interval {
    low: i64,
    high: i64,
    defined: Literal,
}

/// The tests of a sum such as `(a ? 1 : 0) + (b ? 1 : 0)`.
fn counted_tests(term: &Expr) -> Option<Vec<&Expr>> {
    match (term, term.as_call()) {
        (Expr::Int(0), _) => Some(Vec::new()),
        (_, Some(("_?_:_", [test, Expr::Int(1), Expr::Int(0)]))) => Some(vec![test]),
        (_, Some(("_+_", [a, b]))) => Some([counted_tests(a)?, counted_tests(b)?].concat()),
        _ => None,
    }
}

/// A comparison with a constant, as the term and the least and greatest value for which it holds.
fn as_range(expr: &Expr) -> Option<(&Expr, i64, i64)> {
    Some(match expr.as_call()? {
        ("_==_", [term, Expr::Int(limit)] | [Expr::Int(limit), term]) => (term, *limit, *limit),
        ("_<=_", [term, Expr::Int(limit)]) | ("_>=_", [Expr::Int(limit), term]) => {
            (term, i64::MIN, *limit)
        }
        ("_<_", [term, Expr::Int(limit)]) | ("_>_", [Expr::Int(limit), term]) => {
            (term, i64::MIN, limit.checked_sub(1)?)
        }
        ("_>=_", [term, Expr::Int(limit)]) | ("_<=_", [Expr::Int(limit), term]) => {
            (term, *limit, i64::MAX)
        }
        ("_>_", [term, Expr::Int(limit)]) | ("_<_", [Expr::Int(limit), term]) => {
            (term, limit.checked_add(1)?, i64::MAX)
        }
        _ => return None,
    })
}

impl Prover<'_> {
    /// The truth of a comparison of a sum, if the sum counts tests or its bounds settle the matter.
    pub fn sum_test(&mut self, expr: &Expr) -> Option<Truth> {
        let (term, least, most) = as_range(expr)?;
        if !matches!(term.as_call()?.0, "_+_" | "_-_" | "_*_" | "sum") {
            return None;
        }
        if let Some(tests) = counted_tests(term) {
            return Some(self.count(&tests, least, most));
        }
        let Interval { low, high, defined } = self.interval(term)?;
        if least <= low && high <= most {
            Some(self.when(defined, TRUE))
        } else if high < least || most < low {
            Some(self.when(defined, FALSE))
        } else {
            None
        }
    }

    /// That from `least` to `most` of the tests are true.
    fn count(&mut self, tests: &[&Expr], least: i64, most: i64) -> Truth {
        let index = |count: i64| count.clamp(0, tests.len() as i64 + 1) as usize;
        let too_many = index(most.saturating_add(1));
        let enough = index(least);
        let width = if too_many > tests.len() {
            enough
        } else {
            enough.max(too_many)
        };
        // For each number, that at least so many of the tests so far are true.
        let mut at_least = vec![FALSE; tests.len() + 2];
        at_least[0] = TRUE;
        let mut defined = Vec::new();
        for test in tests {
            let truth = self.truth(test);
            defined.push(self.solver.or(&[truth.yes, truth.no]));
            for number in (1..=width).rev() {
                let reached = self.solver.and(&[at_least[number - 1], truth.yes]);
                at_least[number] = self.solver.or(&[at_least[number], reached]);
            }
        }
        let defined = self.solver.and(&defined);
        let holds = self.solver.and(&[at_least[enough], !at_least[too_many]]);
        self.when(defined, holds)
    }

    /// `None` if a part has no bounds, or the term could overflow.
    fn interval(&mut self, term: &Expr) -> Option<Interval> {
        let (low, high) = match (term, term.as_call()) {
            (Expr::Int(value), _) => (*value, *value),
            (_, Some((operator @ ("_+_" | "_-_" | "_*_"), [a, b]))) => {
                return self.combined(operator, a, b);
            }
            (_, Some(("_?_:_", [condition, then, otherwise]))) => {
                return self.either(condition, then, otherwise);
            }
            (_, Some(("sum", [Expr::Loop(shape, list, parts)]))) => {
                return self.total(*shape, list, parts);
            }
            (_, Some(("size", [path]))) => {
                let range = size_range(self.schema(path)?)?;
                // No request is larger.
                (range.min.unwrap_or(0), range.max.unwrap_or(3 << 20))
            }
            _ => {
                let schema = self
                    .schema(term)
                    .filter(|schema| schema.kind == Some(Type::Integer))?;
                let whole = |bound: Option<f64>| {
                    bound
                        .filter(|bound| bound.abs() < 9e15)
                        .map(|bound| bound as i64)
                };
                (whole(schema.minimum)?, whole(schema.maximum)?)
            }
        };
        Some(Interval {
            low,
            high,
            defined: self.readable(term),
        })
    }

    fn combined(&mut self, operator: &str, a: &Expr, b: &Expr) -> Option<Interval> {
        let a = self.interval(a)?;
        let b = self.interval(b)?;
        let apply = match operator {
            "_+_" => i64::checked_add,
            "_-_" => i64::checked_sub,
            _ => i64::checked_mul,
        };
        let corners = [
            apply(a.low, b.low)?,
            apply(a.low, b.high)?,
            apply(a.high, b.low)?,
            apply(a.high, b.high)?,
        ];
        Some(Interval {
            low: corners.into_iter().min()?,
            high: corners.into_iter().max()?,
            defined: self.solver.and(&[a.defined, b.defined]),
        })
    }

    fn either(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Interval> {
        let then = self.interval(then)?;
        let otherwise = self.interval(otherwise)?;
        let condition = self.truth(condition);
        let ways = [
            self.solver.and(&[condition.yes, then.defined]),
            self.solver.and(&[condition.no, otherwise.defined]),
        ];
        Some(Interval {
            low: then.low.min(otherwise.low),
            high: then.high.max(otherwise.high),
            defined: self.solver.or(&ways),
        })
    }

    /// `list.map(x, part).sum()`.
    fn total(&mut self, shape: Loop, list: &Expr, parts: &[Expr]) -> Option<Interval> {
        let (LoopKind::Collect, 1, [part]) = (shape.kind, shape.variables, parts) else {
            return None;
        };
        let items = self.schema(list)?.item_count.max?;
        // The bounds of one item are those of all.
        let first = Expr::call("_[_]", [list.clone(), Expr::Int(0)]);
        let each = self.interval(&bind(part, &first, 0))?;
        // This holds of a part exactly if it has a value.
        let has_value = Expr::call(
            "_>=_",
            [
                Expr::call("_+_", [part.clone(), Expr::Int(0)]),
                Expr::Int(each.low),
            ],
        );
        Some(Interval {
            low: each.low.min(0).checked_mul(items)?,
            high: each.high.max(0).checked_mul(items)?,
            defined: self.every(list, &has_value).yes,
        })
    }
}
