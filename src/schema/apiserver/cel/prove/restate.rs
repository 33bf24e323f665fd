//! Carries a rule of the new schema over to the objects that the old schema stored.

use super::normal::{choice, is_text, never_has};
use crate::schema::apiserver::cel::tree::{Expr, LoopKind};
use crate::schema::crd::{Schema, Type};
use crate::yaml::Json;

/// The old and the new schema of what an expression reads. `None` on a side that does not declare it.
type SchemaPair<'a> = (Option<&'a Schema>, Option<&'a Schema>);

/// Restates a rule about the object that the new schema stores as one about the object that the old schema stored.
pub struct Restater<'a> {
    node: SchemaPair<'a>,
    variables: Vec<SchemaPair<'a>>,
    is_faithful: bool,
}

impl<'a> Restater<'a> {
    /// `None` if the rule reads something that the two schemas store or type differently.
    pub fn restate(rule: &Expr, old: &'a Schema, new: &'a Schema) -> Option<Expr> {
        let mut restater = Self {
            node: (Some(old), Some(new)),
            variables: Vec::new(),
            is_faithful: is_typed_alike(old, new),
        };
        let restated = restater.visit(rule);
        restater.is_faithful.then_some(restated)
    }

    fn pair(&mut self, expr: &Expr) -> Option<SchemaPair<'a>> {
        match expr {
            Expr::Name(name) if name == "self" || name == "oldSelf" => Some(self.node),
            Expr::Variable(index) => self.variables.iter().rev().nth(*index).copied(),
            Expr::Field(parent, name) | Expr::Has(parent, name) => {
                let (old, new) = self.pair(parent)?;
                Some(self.checked((
                    old.and_then(|old| old.field(name)),
                    new.and_then(|new| new.field(name)),
                )))
            }
            _ => None,
        }
    }

    fn checked(&mut self, pair: SchemaPair<'a>) -> SchemaPair<'a> {
        self.is_faithful &= match pair {
            (Some(old), Some(new)) => is_typed_alike(old, new) && old.default == new.default,
            (None, Some(new)) => new.default.is_none(),
            (old, None) => old.is_none(),
        };
        pair
    }

    /// A new field with a default has that value in every old object that has its parent.
    fn new_default(&mut self, expr: &Expr) -> Option<Expr> {
        let (Expr::Field(parent, name) | Expr::Has(parent, name)) = expr else {
            return None;
        };
        let (old, new) = self.pair(parent)?;
        let field = new?
            .property(name)
            .filter(|_| old.is_none_or(|old| never_has(old, name, true)))?;
        let value = match (field.default.as_deref()?, expr) {
            (_, Expr::Has(..)) => Expr::Bool(true),
            (Json::Bool(flag), _) => Expr::Bool(*flag),
            (Json::String(text), _) if field.format.is_none() => Expr::Text(text.clone()),
            (number, _) if field.kind == Some(Type::Integer) => Expr::Int(number.as_i64()?),
            _ => return None,
        };
        // The test is there for its error, should the parent be absent.
        Some(choice(
            Expr::Has(parent.clone(), name.clone()),
            value.clone(),
            value,
        ))
    }

    fn visit(&mut self, expr: &Expr) -> Expr {
        if let Some(value) = self.new_default(expr) {
            return value;
        }
        if let Some(pair) = self.pair(expr) {
            if let ((Some(old), Some(new)), false) = (pair, matches!(expr, Expr::Has(..))) {
                self.is_faithful &= is_stored_alike(old, new);
            }
            return expr.clone();
        }
        match (expr, expr.as_call()) {
            (_, Some(("size", [path]))) if self.pair(path).is_some() => expr.clone(),
            (Expr::Loop(shape, range, parts), _) => {
                let list = self.pair(range).filter(|_| shape.variables == 1);
                let items = |list: Option<&'a Schema>| list.and_then(|list| list.items.as_deref());
                let item = list
                    .map(|(old, new)| self.checked((items(old), items(new))))
                    .unwrap_or_default();
                let is_tracked = list.is_some()
                    && !matches!(shape.kind, LoopKind::OptMap | LoopKind::OptFlatMap);
                let range = if is_tracked {
                    range.clone()
                } else {
                    Box::new(self.visit(range))
                };
                let depth = self.variables.len();
                self.variables.resize(depth + shape.variables, item);
                let parts = parts.iter().map(|part| self.visit(part)).collect();
                self.variables.truncate(depth);
                Expr::Loop(*shape, range, parts)
            }
            _ => expr.map(|child, _| self.visit(child)),
        }
    }
}

fn is_typed_alike(old: &Schema, new: &Schema) -> bool {
    let shape = |node: &Schema| {
        (
            node.kind,
            node.int_or_string,
            node.nullable,
            node.values().is_some(),
        )
    };
    let is_same_format = old.kind != Some(Type::String)
        || old.format == new.format
        || (is_text(old) && is_text(new));
    shape(old) == shape(new) && old.list_type == new.list_type && is_same_format
}

fn is_stored_alike(old: &Schema, new: &Schema) -> bool {
    let is_alike = |old: Option<&Schema>, new: Option<&Schema>| match (old, new) {
        (Some(old), Some(new)) => {
            old.default == new.default && is_typed_alike(old, new) && is_stored_alike(old, new)
        }
        _ => old.is_none() && new.is_none(),
    };
    let is_harmless = |(name, field): &(String, Schema)| {
        old.property(name).is_some() || (field.default.is_none() && !old.preserve_unknown)
    };
    old.preserve_unknown == new.preserve_unknown
        && old
            .properties
            .iter()
            .all(|(name, field)| is_alike(Some(field), new.property(name)))
        && new.properties.iter().all(is_harmless)
        && is_alike(old.items.as_deref(), new.items.as_deref())
        && is_alike(old.values(), new.values())
}
