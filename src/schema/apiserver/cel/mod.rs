//! The rules of `x-kubernetes-validations`: their trees, their values, and proofs about them.

mod atoms;
mod eval;
mod library;
mod normal;
mod prove;
mod sat;
#[cfg(test)]
mod tests;
mod tree;
mod value;

use std::sync::Arc;

pub use library::quantity;
pub use prove::implied;
pub use tree::{Expr, LoopKind, unescape};
use value::{Stop, Value};

use super::memo::{Memo, Unreadable};
use crate::schema::crd::Schema;
use crate::yaml::Json;

pub struct Rule {
    tree: Result<Expr, Unreadable>,
    is_transition: bool,
}

pub(super) enum Outcome {
    /// The rule is true, or does not run.
    Passes,
    Fails,
    Errs,
    /// The rule needs something that the evaluator does not copy faithfully.
    Unknown,
}

/// The rule with this text, parsed once.
pub fn get(source: &str) -> Arc<Rule> {
    static RULES: Memo<Rule> = Memo::new();
    RULES.get(source, |source| {
        let tree = tree::parse(source);
        let is_transition = tree
            .as_ref()
            .map_or(source.contains("oldSelf"), |tree| tree.names("oldSelf"));
        (
            Rule {
                tree,
                is_transition,
            },
            (source.len() + 1) * size_of::<Expr>(),
        )
    })
}

impl Rule {
    pub fn tree(&self) -> Option<&Expr> {
        self.tree.as_ref().ok()
    }

    /// Why the rule is not CEL, if it surely is not.
    pub fn refusal(&self) -> Option<&str> {
        match &self.tree {
            Err(Unreadable::Refused(reason)) => Some(reason),
            Ok(_) | Err(Unreadable::Unsupported) => None,
        }
    }

    /// Whether the rule reads `oldSelf`.
    pub fn is_transition(&self) -> bool {
        self.is_transition
    }

    pub(super) fn run(
        &self,
        schema: &Schema,
        value: &Json,
        old: Option<&Json>,
        optional: bool,
        root: bool,
    ) -> Outcome {
        if self.is_transition && old.is_none() && !optional {
            return Outcome::Passes;
        }
        let Some(tree) = self.tree() else {
            return Outcome::Unknown;
        };
        let read = |json| Value::read(json, schema, root);
        let old = old.filter(|_| self.is_transition).map(read);
        let old = if optional {
            old.transpose().map(Value::optional)
        } else {
            old.unwrap_or(Err(Stop::Unknown))
        };
        match eval::run(tree, read(value), old) {
            Ok(Value::Bool(true)) => Outcome::Passes,
            Ok(Value::Bool(false)) => Outcome::Fails,
            Err(Stop::Error) => Outcome::Errs,
            Ok(_) | Err(Stop::Unknown) => Outcome::Unknown,
        }
    }
}
