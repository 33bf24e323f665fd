//! Rules that ask for unique items: `list.all(a, list.exists_one(b, a.name == b.name))`.

use super::normal::bind;
use super::prover::{Prover, Truth};
use super::sat::{Literal, TRUE};
use crate::cel::eval::value::is_text;
use crate::cel::syntax::expr::{Expr, Loop, LoopKind};
use crate::crd::{ListType, Schema, Type};

/// An item of `range` that an expression speaks of.
fn item_in<'e>(expr: &'e Expr, range: &Expr) -> Option<&'e Expr> {
    match expr.as_call() {
        Some(("@item", [list, _])) if list == range => Some(expr),
        _ => expr
            .children()
            .into_iter()
            .find_map(|child| item_in(child, range)),
    }
}

/// Whether CEL calls two values equal only if they are the same JSON, which is what a list type looks at.
fn compares_as_json(schema: &Schema) -> bool {
    is_text(schema) || matches!(schema.kind, Some(Type::Integer | Type::Boolean))
}

impl Prover<'_> {
    /// If the body holds of an item that it speaks of, it holds of exactly one when it is false of every other.
    pub fn exactly_one(&mut self, range: &Expr, body: &Expr) -> Truth {
        let readable = self.readable(range);
        let whole = self.unknown(readable);
        let Some(item) = item_in(body, range) else {
            return whole;
        };
        let present = self.present(item);
        let itself = self.truth(&bind(body, item, 0));
        let is_itself = Expr::call("@same", [item.clone(), Expr::Variable(0)]);
        let is_itself_or_false = Expr::call("_||_", [is_itself, Expr::call("!_", [body.clone()])]);
        let all = Loop {
            kind: LoopKind::All,
            variables: 1,
        };
        let others = self.truth(&Expr::Loop(
            all,
            Box::new(range.clone()),
            vec![is_itself_or_false],
        ));
        self.solver
            .require(&[!present, !itself.yes, !others.yes, whole.yes]);
        self.solver
            .require(&[!present, !itself.yes, others.yes, !whole.yes]);
        // An error on any item is an error of the whole.
        self.solver
            .require(&[!present, !whole.yes, itself.yes, itself.no]);
        whole
    }

    /// That two items of a list are one, as they are if they agree in what the list's type makes unique.
    pub fn same_item(&mut self, a: &Expr, b: &Expr) -> Literal {
        if a == b {
            return TRUE;
        }
        let same = self.test(&Expr::call("@same", [a.min(b).clone(), a.max(b).clone()]));
        if let Some(mut differences) = self.key_differences(a, b) {
            differences.push(same);
            self.solver.require(&differences);
        }
        same
    }

    /// The ways in which two items of a set or map list can fail to have the same key.
    fn key_differences(&mut self, a: &Expr, b: &Expr) -> Option<Vec<Literal>> {
        let list = self.schema(a.children().first()?)?;
        let keys: Vec<[Expr; 2]> = match &list.list_type {
            ListType::Atomic => return None,
            ListType::Set => vec![[a.clone(), b.clone()]],
            ListType::Map(names) => {
                let fields = |name: &String| {
                    [a, b].map(|item| Expr::Field(Box::new(item.clone()), name.clone()))
                };
                names.iter().map(fields).collect()
            }
        };
        let mut differences = Vec::new();
        for [a, b] in keys {
            if !compares_as_json(self.schema(&a)?) {
                return None;
            }
            differences.extend([!self.present(&a), !self.present(&b), !self.equal(&a, &b)?]);
        }
        Some(differences)
    }
}
