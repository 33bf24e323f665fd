//! The rules of `x-kubernetes-validations`.
//!
//! `syntax` parses a rule. `check` gives it a type and `cost` a price, as the server does before it takes a CRD. `eval`
//! runs it on a value, and `prove` shows that it holds for all values.

mod check;
mod cost;
mod eval;
mod prove;
mod rule;
mod syntax;
#[cfg(test)]
mod tests;

pub use check::checker::{Compiled, Variables};
pub use check::compile;
pub use check::shape::{Bounds, Shape};
pub use check::types::CelType;
pub use cost::call_limit::may_exceed_call_limit;
pub use cost::estimate::cost;
pub use eval::library::named_format_patterns;
pub use eval::time::PLAIN_TIME;
pub use eval::value::is_text;
pub use prove::{Claim, is_typed_alike, proves};
pub use rule::{Outcome, get};
pub use syntax::expr::{Expr, Loop, LoopKind, unescape};
