//! A rule, parsed once, and what it makes of a value.

use std::sync::Arc;

use super::eval;
use super::stop::Stop;
use super::tree::{self, Expr};
use super::value::CelValue;
use crate::apiserver::memo::Memo;
use crate::crd::Schema;
use crate::yaml::Json;

pub struct CelRule {
    /// `None` if the rule is not CEL, or is past what is evaluated here.
    tree: Option<Expr>,
    is_transition: bool,
}

pub enum RuleOutcome {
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
        let tree = tree::parse(source);
        let is_transition = tree
            .as_ref()
            .map_or(source.contains("oldSelf"), |tree| tree.names("oldSelf"));
        (
            CelRule {
                tree,
                is_transition,
            },
            (source.len() + 1) * size_of::<Expr>(),
        )
    })
}

impl CelRule {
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
    ) -> RuleOutcome {
        if self.is_transition && old.is_none() && !optional {
            return RuleOutcome::Passes;
        }
        let Some(tree) = self.tree() else {
            return RuleOutcome::Unknown;
        };
        let read = |json| CelValue::read(json, schema, root);
        let old = match old {
            _ if !self.is_transition => Err(Stop::Unknown),
            Some(old) if optional => read(old).map(|old| CelValue::optional(Some(old))),
            Some(old) => read(old),
            None => Ok(CelValue::optional(None)),
        };
        match eval::run(tree, read(value), old) {
            Ok(CelValue::Bool(true)) => RuleOutcome::Passes,
            Ok(CelValue::Bool(false)) => RuleOutcome::Fails,
            Err(Stop::Error) => RuleOutcome::Errs,
            Ok(_) | Err(Stop::Unknown) => RuleOutcome::Unknown,
        }
    }
}
