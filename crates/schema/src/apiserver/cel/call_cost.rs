//! How much one evaluation of a rule can cost on a valid value. The server stops it at a million, however true the
//! rule is, so a proof that ignored the cost would be wrong for the largest values.
//!
//! This is a rough bound from the old schema. It is not the estimate by which the server refuses a CRD.

use super::rule::get;
use super::tree::{Expr, unescape};
use crate::crd::Schema;

const CALL_LIMIT: f64 = 1_000_000.0;
/// What a list or map without a bound is taken to hold at most.
const ASSUMED_MEMBERS: f64 = 10_000.0;
/// The same for the characters of a string, and for the items of a list that a rule computes.
const ASSUMED_LENGTH: f64 = 1_000.0;

/// Whether `rule` may run into the limit on a value for which no rule of `old` did.
pub fn may_exceed_call_limit(rule: &str, old: &Schema) -> bool {
    let cost = |rule: &str| get(rule).tree().map_or(0.0, |tree| cost(tree, old, &[]));
    let new_cost = cost(rule);
    new_cost > CALL_LIMIT
        && old
            .validations
            .iter()
            .all(|earlier| cost(&earlier.rule) < new_cost)
}

/// What an expression reads.
#[derive(Clone, Copy)]
enum RuleOperand<'a> {
    Declared(&'a Schema),
    /// A field that no old object has.
    Pruned,
    Computed,
}

fn operand<'a>(expr: &Expr, this: &'a Schema, scope: &[RuleOperand<'a>]) -> RuleOperand<'a> {
    let (parent, name) = match (expr, expr.as_call()) {
        (Expr::Name(_), _) => return RuleOperand::Declared(this),
        (Expr::Variable(index), _) => {
            return scope
                .iter()
                .rev()
                .nth(*index)
                .copied()
                .unwrap_or(RuleOperand::Computed);
        }
        // A filter has no more items than its range.
        (Expr::Loop(_, range, _), _) => return operand(range, this, scope),
        (Expr::Field(parent, name), _) => (&**parent, name),
        (_, Some(("_?._", [parent, Expr::Text(name)]))) => (parent, name),
        (_, Some(("value" | "orValue", [optional, ..]))) => return operand(optional, this, scope),
        (_, Some(("_[_]", [collection, _]))) => return operand(collection, this, scope).member(),
        _ => return RuleOperand::Computed,
    };
    match operand(parent, this, scope) {
        RuleOperand::Declared(object) => match object.field(&unescape(name)) {
            Some(field) => RuleOperand::Declared(field),
            None if object.preserve_unknown => RuleOperand::Computed,
            None => RuleOperand::Pruned,
        },
        other => other,
    }
}

impl RuleOperand<'_> {
    fn member(self) -> Self {
        match self {
            Self::Declared(schema) => schema
                .items
                .as_deref()
                .or(schema.values())
                .map_or(Self::Computed, Self::Declared),
            other => other,
        }
    }

    fn size(self) -> f64 {
        let (limit, assumed) = match self {
            Self::Pruned => return 0.0,
            Self::Computed => return ASSUMED_LENGTH,
            Self::Declared(list) if list.items.is_some() => (list.item_count.max, ASSUMED_MEMBERS),
            Self::Declared(map) if map.values().is_some() => {
                (map.property_count.max, ASSUMED_MEMBERS)
            }
            Self::Declared(text) => (text.length.max, ASSUMED_LENGTH),
        };
        limit.map_or(assumed, |limit| limit as f64)
    }
}

fn cost(expr: &Expr, this: &Schema, scope: &[RuleOperand]) -> f64 {
    /// What a round of a loop costs beside its body.
    const ROUND: f64 = 3.0;
    let size = |expr: &Expr| match expr {
        Expr::List(items) => items.len() as f64,
        Expr::Text(text) => text.len() as f64,
        _ => operand(expr, this, scope).size(),
    };
    let scan = |text: &Expr| ((size(text) + 1.0) / 10.0).ceil();
    if let Expr::Loop(shape, range, parts) = expr {
        let mut inner = scope.to_vec();
        inner.resize(
            scope.len() + shape.variables,
            operand(range, this, scope).member(),
        );
        let body: f64 = parts.iter().map(|part| cost(part, this, &inner)).sum();
        return cost(range, this, scope) + size(range) * (ROUND + body);
    }
    let own = match expr.as_call() {
        Some(("matches" | "find" | "findAll", [text, pattern, ..])) => {
            scan(text) * (size(pattern) / 4.0).ceil()
        }
        Some(("contains", [text, part])) => scan(text) * scan(part),
        Some(("@in", [_, list])) => size(list),
        Some((name, [a, b])) if name.starts_with("sets.") => size(a) * size(b),
        _ => 1.0,
    };
    own + expr
        .children()
        .into_iter()
        .map(|child| cost(child, this, scope))
        .sum::<f64>()
}
