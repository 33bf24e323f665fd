//! The rules of `x-kubernetes-validations`: their trees, their values, and proofs about them.

mod call_cost;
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

pub use call_cost::may_exceed_call_limit;
pub use library::named_format_patterns;
pub use prove::{Claim, is_typed_alike, proves};
pub use rule::{RuleOutcome as Outcome, get};
pub use time::PLAIN_TIME;
pub use tree::{Expr, Loop, LoopKind, unescape};
pub use value::is_text;
