//! The server stops one evaluation of a rule at a cost of a million, however true the rule is. So a proof that ignored
//! the cost would be wrong for the largest values.

use super::estimate::cost;
use crate::cel::check::checker::Variables;
use crate::cel::check::compile;
use crate::cel::check::shape::{BYTES_PER_CHARACTER, Bounds, Shape};
use crate::cel::check::types::CelType;
use crate::crd::{Schema, SchemaPath, Step, Type, Validation};

const CALL_LIMIT: u64 = 1_000_000;
/// What a list or map without a bound is taken to hold at most.
const ASSUMED_MEMBERS: u64 = 10_000;
/// The same for the characters of a string.
const ASSUMED_LENGTH: u64 = 1_000;

/// Whether a rule of `new` may run into the limit on a value that `old` accepts, and for which no rule of `old` did.
pub fn may_exceed_call_limit(rule: &Validation, old: &Schema, new: &Schema, is_root: bool) -> bool {
    let cost = |rule, schema| cost_on_old_values(rule, schema, old, is_root).unwrap_or(0);
    let new_cost = cost(rule, new);
    let mut earlier = old.validations.iter();
    new_cost > CALL_LIMIT && earlier.all(|rule| cost(rule, old) < new_cost)
}

/// `None` for a rule that does not compile against its `schema`.
fn cost_on_old_values(
    rule: &Validation,
    schema: &Schema,
    old: &Schema,
    is_root: bool,
) -> Option<u64> {
    let shape = if is_root {
        Shape::of_root(schema)
    } else {
        Shape::of(schema)
    };
    let variables = Variables {
        shape: shape?,
        optional_old_self: rule.optional_old_self,
    };
    let compiled = compile(&rule.rule, variables, &CelType::Bool).ok()?;
    // A first estimate only finds the nodes whose bounds matter.
    let written = Bounds::default();
    cost(&compiled, &written);
    let bounds = written.asked().into_iter().map(|node| {
        let bound = SchemaPath::between(schema, node).and_then(|path| old_bound(old, &path));
        match node.kind {
            Some(Type::Array | Type::Object) => (node, bound.unwrap_or(ASSUMED_MEMBERS)),
            // An estimate counts the bytes that a string may have, and an evaluation its characters.
            _ => (
                node,
                bound
                    .unwrap_or(ASSUMED_LENGTH)
                    .div_ceil(BYTES_PER_CHARACTER),
            ),
        }
    });
    Some(cost(&compiled, &Bounds::default().supposing(bounds)))
}

/// The largest size of an old value at `path`, if there is a limit. It is 0 for a field that was pruned.
fn old_bound(mut old: &Schema, path: &SchemaPath) -> Option<u64> {
    for step in &path.0 {
        let child = match step.borrowed() {
            Step::Field(name) => old.field(name),
            step => old.child(step),
        };
        match child {
            Some(child) => old = child,
            None if old.preserve_unknown || old.kind.is_none() => return None,
            None => return Some(0),
        }
    }
    old.upper_bound().1
}
