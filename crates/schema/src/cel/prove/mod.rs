//! Proves that a rule holds for every object that the old schema accepts.
//!
//! The new rule, the old rules around it and what the old keywords say become one propositional formula, in which
//! an expression is true, false or neither (an error). The proof is that "old accepts, new rule is not true" has no
//! solution. Leaving a fact out only loses proofs, so every limit here is safe.

mod atoms;
mod computed;
mod normal;
mod premises;
mod prover;
mod restate;
mod sat;
mod sums;
mod unique;

use normal::{at, simplify};
use prover::Prover;
use restate::Restater;
pub use restate::is_typed_alike;

use super::rule::get;
use super::syntax::expr::Expr;
use crate::crd::{Schema, Step, Validation};

/// What is to be shown of a rule.
#[derive(Clone, Copy)]
pub enum Claim {
    Passes,
    /// It is true or false, and does not end in an error.
    HasValue,
}

/// Whether `claim` is proved of `rule`, at a node with these two schemas, for every value that the old CRD accepts.
/// `ancestors` are the old schemas above the node, from the top, each with the step to the next.
pub fn proves(
    claim: Claim,
    rule: &Validation,
    old: &Schema,
    new: &Schema,
    ancestors: &[(&Schema, Step<&str>)],
) -> bool {
    let parsed = get(&rule.rule);
    let Some(goal) = parsed
        .tree()
        .and_then(|tree| Restater::restate(&simplify(tree), old, new))
    else {
        return false;
    };
    let here = ancestors
        .iter()
        .fold(Expr::Name("self".into()), |parent, (_, step)| match step {
            Step::Field(name) => Expr::Field(Box::new(parent), name.to_string()),
            Step::Item => Expr::call("@item", [parent, Expr::Int(0)]),
            Step::Value => Expr::call("@value", [parent]),
        });
    if !ancestors
        .iter()
        .zip(ancestors.iter().skip(1).map(|(next, _)| *next).chain([old]))
        .all(leads_to)
    {
        return false;
    }
    let goal = at(&goal, &here, rule);
    let mut prover = Prover::new(ancestors.first().map_or(old, |(top, _)| top), &goal);
    let runs = prover.runs(&here, parsed.is_transition() && !rule.optional_old_self);
    let truth = prover.truth(&goal);
    prover.solver.require(&[runs]);
    prover.solver.require(&[!truth.yes]);
    if matches!(claim, Claim::HasValue) {
        prover.solver.require(&[!truth.no]);
    }
    // The keywords often settle it, and the formula is far smaller without the old rules.
    if prover.solver.is_contradictory() {
        return true;
    }
    prover.add_premises();
    prover.solver.is_contradictory()
}

/// A caller may pass a made-up schema for a node that the old CRD does not declare.
fn leads_to(((parent, step), next): (&(&Schema, Step<&str>), &Schema)) -> bool {
    let child = match *step {
        Step::Field(name) => parent.field(name),
        step => parent.child(step),
    };
    child.is_some_and(|child| std::ptr::eq(child, next) || child == next)
}
