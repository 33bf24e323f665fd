//! Carries a rule of the new schema over to the objects that the old schema stored.

use super::normal::{choice, may_be_status, never_has};
use crate::cel::eval::value::is_text;
use crate::cel::syntax::expr::{Expr, LoopKind};
use crate::crd::{ListType, Schema, Type};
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
            is_faithful: is_typed_alike(old, new) || is_widened(old, new),
        };
        let restated = restater.visit_claim(rule);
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
            Expr::Call(name, arguments) if name == "_[_]" => match &arguments[..] {
                [list, Expr::Int(_)] => {
                    let list = self.pair(list)?;
                    Some(self.items(list))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn items(&mut self, (old, new): SchemaPair<'a>) -> SchemaPair<'a> {
        let items = |list: Option<&'a Schema>| list?.items.as_deref();
        self.checked((items(old), items(new)))
    }

    fn checked(&mut self, pair: SchemaPair<'a>) -> SchemaPair<'a> {
        self.is_faithful &= match pair {
            (Some(old), Some(new)) => {
                (is_typed_alike(old, new) || is_widened(old, new)) && old.default == new.default
            }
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
        let field = new?.property(name)?;
        if may_be_status(parent, name) || old.is_some_and(|old| !never_has(parent, old, name)) {
            return None;
        }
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

    /// Visits a part that has to be true for the rule to pass. There, a comparison may get looser: `==`, `<=` and
    /// `>=` between two paths stay true when integers become numbers.
    fn visit_claim(&mut self, expr: &Expr) -> Expr {
        match expr.as_call() {
            Some(("_&&_" | "_||_", _)) => expr.map(|part, _| self.visit_claim(part)),
            Some(("_==_" | "_<=_" | "_>=_", [a, b]))
                if self.stays_comparable(a) && self.stays_comparable(b) =>
            {
                expr.clone()
            }
            _ => self.visit(expr),
        }
    }

    fn stays_comparable(&mut self, path: &Expr) -> bool {
        let was_faithful = self.is_faithful;
        let stays = !matches!(path, Expr::Has(..))
            && matches!(self.pair(path), Some((Some(old), Some(new))) if is_stored_alike(old, new, Likeness::Equality));
        if !stays {
            // The path is visited again.
            self.is_faithful = was_faithful;
        }
        stays
    }

    /// Whether this is `has()` of a string that has no format any more. Whatever it had, the test does not fail now.
    fn tests_plain_string(&mut self, expr: &Expr) -> bool {
        let Expr::Has(parent, name) = expr else {
            return false;
        };
        let Some((Some(old), Some(new))) = self.pair(parent) else {
            return false;
        };
        old.field(name)
            .zip(new.field(name))
            .is_some_and(|(old, new)| {
                old.kind == new.kind
                    && is_text(new)
                    && old.default == new.default
                    && old.nullable == new.nullable
            })
    }

    fn visit(&mut self, expr: &Expr) -> Expr {
        if let Some(value) = self.new_default(expr) {
            return value;
        }
        if self.tests_plain_string(expr) {
            return expr.clone();
        }
        if let Some(pair) = self.pair(expr) {
            if let ((Some(old), Some(new)), false) = (pair, matches!(expr, Expr::Has(..))) {
                self.is_faithful &= is_stored_alike(old, new, Likeness::Exact);
            }
            return expr.clone();
        }
        match (expr, expr.as_call()) {
            (_, Some(("size", [path]))) if self.pair(path).is_some() => expr.clone(),
            (Expr::Loop(shape, range, parts), _) => {
                let list = if shape.variables == 1 {
                    self.pair(range)
                } else {
                    None
                };
                let item = list.map(|list| self.items(list)).unwrap_or_default();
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

/// Whether a rule reads a value of the old schema as the same kind of CEL value under the new one.
pub fn is_typed_alike(old: &Schema, new: &Schema) -> bool {
    let is_same_kind = match old.kind {
        _ if old.int_or_string => new.int_or_string,
        Some(Type::Integer) if new.int_or_string => true,
        Some(Type::String) if new.int_or_string => is_text(old),
        Some(Type::String) => {
            new.kind == old.kind && (old.format == new.format || is_text(old) && is_text(new))
        }
        kind => new.kind == kind && !new.int_or_string,
    };
    // A value that was dropped for being null was not stored intact, so `nullable` may be added.
    is_same_kind
        && (new.nullable || !old.nullable)
        && old.values().is_some() == new.values().is_some()
        && old.list_type == new.list_type
}

fn is_widened(old: &Schema, new: &Schema) -> bool {
    old.kind == Some(Type::Integer)
        && new.kind == Some(Type::Number)
        && old.nullable == new.nullable
}

#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    Exact,
    /// Values that were equal are equal still.
    Equality,
}

/// Whether a whole value is stored and read under the new schema as it was under the old.
fn is_stored_alike(old: &Schema, new: &Schema, likeness: Likeness) -> bool {
    // The server finds no set of whole numbers equal to itself, unless they are typed as integers.
    let likeness = if old.list_type == ListType::Set {
        Likeness::Exact
    } else {
        likeness
    };
    let for_equality = likeness == Likeness::Equality;
    let is_alike = |old: Option<&Schema>, new: Option<&Schema>| match (old, new) {
        (Some(old), Some(new)) => old.default == new.default && is_stored_alike(old, new, likeness),
        _ => old.is_none() && new.is_none(),
    };
    let stays = |(name, field): &(String, Schema)| match new.property(name) {
        None => for_equality && new.preserve_unknown && is_plain_json(field),
        declared => is_alike(Some(field), declared),
    };
    let is_harmless = |(name, field): &(String, Schema)| {
        old.property(name).is_some() || (field.default.is_none() && !old.preserve_unknown)
    };
    (is_typed_alike(old, new) || for_equality && is_widened(old, new))
        && (new.preserve_unknown || !old.preserve_unknown)
        && old.properties.iter().all(stays)
        && new.properties.iter().all(is_harmless)
        && is_alike(old.items.as_deref(), new.items.as_deref())
        && is_alike(old.values(), new.values())
}

/// Whether two values of a schema are equal to CEL only if they are the same JSON as they were sent.
fn is_plain_json(schema: &Schema) -> bool {
    let is_converted = match schema.kind {
        Some(Type::String) => !is_text(schema),
        kind => kind == Some(Type::Number),
    };
    !is_converted
        && schema.default.is_none()
        && schema.list_type == ListType::Atomic
        && schema.children().all(is_plain_json)
}
