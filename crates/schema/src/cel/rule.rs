//! A rule, parsed once, and what it makes of a value.

use std::sync::Arc;

use super::eval::interpreter;
use super::eval::stop::Stop;
use super::eval::value::CelValue;
use super::syntax;
use super::syntax::expr::Expr;
use super::syntax::term::{Term, TermTree};
use crate::crd::{Schema, Type};
use crate::memo::{Memo, Unreadable};
use crate::yaml::Json;

const FEW_KEYS: usize = 8;

pub struct CelRule {
    terms: Result<Arc<TermTree>, Unreadable>,
    /// `None` if the rule is not CEL, or is past what is evaluated here.
    tree: Option<Expr>,
    is_transition: bool,
    /// The fields that it reads, if it passes on every object that has none of them.
    idle_without: Option<Vec<String>>,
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
                idle_without: tree.as_ref().and_then(idle_without),
                tree,
                is_transition,
            },
            bytes,
        )
    })
}

/// Most rules of an object are about a few optional fields, and most objects that are tried have none of those.
fn idle_without(tree: &Expr) -> Option<Vec<String>> {
    let mut fields = Vec::new();
    add_fields_of_self(tree, &mut fields)?;
    let object = Schema {
        kind: Some(Type::Object),
        ..Schema::default()
    };
    let empty = Json::Object(Default::default());
    let this = CelValue::read(&empty, &object, false);
    let result = interpreter::run(tree, this, Err(Stop::Unknown));
    matches!(result, Ok(CelValue::Bool(true))).then_some(fields)
}

/// `None` if the expression uses `self` in any other way, or uses `oldSelf`.
fn add_fields_of_self(expr: &Expr, fields: &mut Vec<String>) -> Option<()> {
    match expr {
        Expr::Field(parent, name) | Expr::Has(parent, name) if matches!(&**parent, Expr::Name(it) if it == "self") =>
        {
            fields.push(name.clone());
            // An escaped name stands for another.
            (!name.contains("__")).then_some(())
        }
        Expr::Name(name) if name == "self" || name == "oldSelf" => None,
        _ => expr
            .children()
            .into_iter()
            .try_for_each(|child| add_fields_of_self(child, fields)),
    }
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
        let evaluate = || self.evaluate(schema, value, old, optional, root);
        if self.is_idle_on(schema, value) {
            debug_assert!(matches!(evaluate(), Outcome::Passes));
            return Outcome::Passes;
        }
        evaluate()
    }

    fn is_idle_on(&self, schema: &Schema, value: &Json) -> bool {
        let (Some(fields), Json::Object(object)) = (&self.idle_without, value) else {
            return false;
        };
        let is_object = schema.kind == Some(Type::Object) && !schema.int_or_string;
        // A few keys are compared faster than they are hashed.
        is_object && object.len() <= FEW_KEYS && object.keys().all(|key| !fields.contains(key))
    }

    fn evaluate(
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
