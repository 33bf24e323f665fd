//! The rules of `x-kubernetes-validations`: their trees, their values, and proofs about them.

mod eval;
mod library;
mod prove;
mod rule;
mod stop;
#[cfg(test)]
mod tests;
mod time;
mod tree;
mod value;

pub use prove::implied;
pub use rule::{RuleOutcome as Outcome, get};
pub use tree::{Expr, LoopKind, unescape};
