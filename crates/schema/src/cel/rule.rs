//! A rule, parsed once, and what it makes of a value.

use std::sync::Arc;

use super::eval::interpreter;
use super::eval::stop::Stop;
use super::eval::value::CelValue;
use super::syntax;
use super::syntax::expr::Expr;
use super::syntax::term::{Term, TermTree};
use crate::crd::Schema;
use crate::memo::{Memo, Unreadable};
use crate::yaml::Json;

pub struct CelRule {
    terms: Result<Arc<TermTree>, Unreadable>,
    /// `None` if the rule is not CEL, or is past what is evaluated here.
    tree: Option<Expr>,
    is_transition: bool,
}

pub enum Outcome {
    /// The rule is true, or does not run.
    Passes,
    Fails,
    Errs,
    /// The rule needs something that the evaluator does not copy faithfully.
    Unknown,
}

/// The rule with this text, parsed once.
pub fn get(source: &str) -> Arc<CelRule> {
    static RULES: Memo<CelRule> = Memo::new();
    RULES.get(source, |source| {
        let (terms, tree) = match syntax::parse(source) {
            Ok((terms, tree)) => (Ok(Arc::new(terms)), tree),
            Err(unreadable) => (Err(unreadable), None),
        };
        let is_transition = tree
            .as_ref()
            .map_or(source.contains("oldSelf"), |tree| tree.names("oldSelf"));
        let nodes = terms.as_ref().map_or(0, |tree| tree.terms.len());
        let bytes = source.len() + 2 * nodes * (size_of::<Term>() + size_of::<Expr>());
        (
            CelRule {
                terms,
                tree,
                is_transition,
            },
            bytes,
        )
    })
}

impl CelRule {
    pub fn terms(&self) -> Result<Arc<TermTree>, Unreadable> {
        self.terms.clone()
    }

    pub fn tree(&self) -> Option<&Expr> {
        self.tree.as_ref()
    }

    /// Whether the rule reads `oldSelf`.
    pub fn is_transition(&self) -> bool {
        self.is_transition
    }

    pub fn run(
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
        let read = |json| CelValue::read(json, schema, root);
        let old = match old {
            _ if !self.is_transition => Err(Stop::Unknown),
            Some(old) if optional => read(old).map(|old| CelValue::optional(Some(old))),
            Some(old) => read(old),
            None => Ok(CelValue::optional(None)),
        };
        match interpreter::run(tree, read(value), old) {
            Ok(CelValue::Bool(true)) => Outcome::Passes,
            Ok(CelValue::Bool(false)) => Outcome::Fails,
            Err(Stop::Error) => Outcome::Errs,
            Ok(_) | Err(Stop::Unknown) => Outcome::Unknown,
        }
    }
}
