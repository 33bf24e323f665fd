//! A rule as a tree. Two rules that differ only in layout or in the names of loop variables have equal trees.

use cel::common::ast::{self, EntryExpr, IdedExpr, LiteralValue};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Expr {
    Null,
    Bool(bool),
    Int(i64),
    /// The bits of an `f64`.
    Double(u64),
    Text(String),
    List(Vec<Expr>),
    /// Keys and values in turn.
    Map(Vec<Expr>),
    Name(String),
    /// A loop variable, counted from the innermost.
    Variable(usize),
    /// A field by its name as written, escapes included.
    Field(Box<Expr>, String),
    Has(Box<Expr>, String),
    /// A function or an operator, by CEL's name for it. A receiver is the first argument.
    Call(String, Vec<Expr>),
    /// What is looped over, then the parts that see the variables: a body, or a filter and a body.
    Loop(Loop, Box<Expr>, Vec<Expr>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop {
    pub kind: LoopKind,
    pub variables: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LoopKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`, each as a filter and a body.
    Collect,
    OptMap,
    OptFlatMap,
}

/// `scope` has the names of the loop variables around `node`.
pub fn convert(node: &IdedExpr, scope: &[&str]) -> Option<Expr> {
    Some(match &node.expr {
        ast::Expr::Literal(literal) => match literal {
            LiteralValue::Null => Expr::Null,
            LiteralValue::Boolean(flag) => Expr::Bool(*flag.inner()),
            LiteralValue::Int(number) => Expr::Int(*number.inner()),
            LiteralValue::Double(number) => Expr::Double(number.inner().to_bits()),
            LiteralValue::String(text) => Expr::Text(text.inner().to_owned()),
            LiteralValue::UInt(_) | LiteralValue::Bytes(_) => {
                Expr::Call(format!("@{literal:?}"), Vec::new())
            }
        },
        ast::Expr::Ident(name) => scope
            .iter()
            .rev()
            .position(|bound| bound == name)
            .map_or_else(|| Expr::Name(name.clone()), Expr::Variable),
        ast::Expr::Select(select) => {
            let make = if select.test { Expr::Has } else { Expr::Field };
            make(
                Box::new(convert(&select.operand, scope)?),
                select.field.clone(),
            )
        }
        ast::Expr::List(list) if list.optional_indices.is_empty() => {
            Expr::List(convert_all(&list.elements, scope)?)
        }
        ast::Expr::Map(map) => {
            let entries = map.entries.iter().map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) if !entry.optional => Some([&entry.key, &entry.value]),
                _ => None,
            });
            Expr::Map(convert_all(
                entries.collect::<Option<Vec<_>>>()?.into_iter().flatten(),
                scope,
            )?)
        }
        ast::Expr::Call(call) => convert_call(call, scope)?,
        ast::Expr::Comprehension(expanded) => convert_macro(expanded, scope)?,
        _ => return None,
    })
}

fn convert_all<'a>(
    nodes: impl IntoIterator<Item = &'a IdedExpr>,
    scope: &[&str],
) -> Option<Vec<Expr>> {
    nodes.into_iter().map(|node| convert(node, scope)).collect()
}

/// Handles the macros that the parser leaves as calls, and functions in a namespace.
fn convert_call(call: &ast::CallExpr, scope: &[&str]) -> Option<Expr> {
    let name = call.func_name.as_str();
    let target = call.target.as_deref();
    let (kind, variables) = match (name, call.args.len()) {
        ("all", 3) => (LoopKind::All, 2),
        ("exists", 3) => (LoopKind::Exists, 2),
        ("exists_one" | "existsOne", 3) => (LoopKind::ExistsOne, 2),
        ("transformList", 3 | 4) => (LoopKind::Collect, 2),
        ("optMap", 2) => (LoopKind::OptMap, 1),
        ("optFlatMap", 2) => (LoopKind::OptFlatMap, 1),
        ("transformMap" | "transformMapEntry" | "sortBy" | "bind", _) => return None,
        _ => {
            let arguments = convert_all(target.into_iter().chain(&call.args), scope)?;
            return Some(match arguments.split_first() {
                Some((Expr::Name(space), rest))
                    if target.is_some() && space != "self" && space != "oldSelf" =>
                {
                    Expr::Call(format!("{space}.{name}"), rest.to_vec())
                }
                _ => Expr::Call(name.to_owned(), arguments),
            });
        }
    };
    let (names, parts) = call.args.split_at_checked(variables)?;
    let mut inner = scope.to_vec();
    for name in names {
        let ast::Expr::Ident(name) = &name.expr else {
            return None;
        };
        inner.push(name);
    }
    Some(Expr::Loop(
        Loop { kind, variables },
        Box::new(convert(target?, scope)?),
        convert_all(parts, &inner)?,
    ))
}

/// Recognises a macro by the step that the parser has expanded it to.
fn convert_macro(expanded: &ast::ComprehensionExpr, scope: &[&str]) -> Option<Expr> {
    let inner = [scope, &[expanded.iter_var.as_str()]].concat();
    let step = convert(&expanded.loop_step, &inner)?;
    let appended = |step: &Expr| match step.as_call()? {
        ("_+_", [_, Expr::List(items)]) => items.first().cloned(),
        _ => None,
    };
    let (kind, parts) = match step.as_call()? {
        ("_&&_", [_, body]) => (LoopKind::All, vec![body.clone()]),
        ("_||_", [_, body]) => (LoopKind::Exists, vec![body.clone()]),
        ("_?_:_", [test, then, _]) => match appended(then) {
            Some(body) => (LoopKind::Collect, vec![test.clone(), body]),
            None => (LoopKind::ExistsOne, vec![test.clone()]),
        },
        _ => (LoopKind::Collect, vec![appended(&step)?]),
    };
    Some(Expr::Loop(
        Loop { kind, variables: 1 },
        Box::new(convert(&expanded.iter_range, scope)?),
        parts,
    ))
}

impl Expr {
    pub fn as_call(&self) -> Option<(&str, &[Expr])> {
        match self {
            Self::Call(name, arguments) => Some((name, arguments)),
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Self::List(parts) | Self::Map(parts) | Self::Call(_, parts) => parts.iter().collect(),
            Self::Field(operand, _) | Self::Has(operand, _) => vec![operand],
            Self::Loop(_, range, parts) => std::iter::once(&**range).chain(parts).collect(),
            _ => Vec::new(),
        }
    }

    /// A copy with `change` applied to each child, which is also told how many variables this node binds for it.
    pub fn map(&self, mut change: impl FnMut(&Expr, usize) -> Expr) -> Expr {
        let mut each =
            |parts: &[Expr], bound| parts.iter().map(|part| change(part, bound)).collect();
        match self {
            Self::List(parts) => Self::List(each(parts, 0)),
            Self::Map(parts) => Self::Map(each(parts, 0)),
            Self::Call(name, parts) => Self::Call(name.clone(), each(parts, 0)),
            Self::Loop(shape, range, parts) => {
                let parts = each(parts, shape.variables);
                Self::Loop(*shape, Box::new(change(range, 0)), parts)
            }
            Self::Field(operand, name) => Self::Field(Box::new(change(operand, 0)), name.clone()),
            Self::Has(operand, name) => Self::Has(Box::new(change(operand, 0)), name.clone()),
            _ => self.clone(),
        }
    }

    pub fn call(name: &str, arguments: impl Into<Vec<Expr>>) -> Self {
        Self::Call(name.to_owned(), arguments.into())
    }

    pub fn field_names(&self) -> Vec<String> {
        let own = match self {
            Self::Field(_, name) | Self::Has(_, name) => Some(name.clone()),
            _ => None,
        };
        let inside = self.children().into_iter().flat_map(Self::field_names);
        own.into_iter().chain(inside).collect()
    }

    /// False if it neither names the field nor holds two computed values against each other, which may have the field.
    pub fn may_read(&self, field: &str) -> bool {
        let is_literal = |it: &Self| {
            matches!(
                it,
                Self::Null | Self::Bool(_) | Self::Int(_) | Self::Double(_) | Self::Text(_)
            )
        };
        let is_own = match self {
            Self::Field(_, name) | Self::Has(_, name) => unescape(name) == field,
            Self::Text(text) => unescape(text) == field,
            Self::Call(name, _) if ["_&&_", "_||_", "_?_:_", "!_"].contains(&name.as_str()) => {
                false
            }
            // That of a list is the same with and without the field.
            Self::Call(name, parts) if name == "size" => !matches!(parts[..], [Self::Loop(..)]),
            Self::Call(_, parts) => !parts.iter().any(is_literal),
            _ => false,
        };
        is_own || self.children().iter().any(|it| it.may_read(field))
    }

    pub fn names(&self, name: &str) -> bool {
        matches!(self, Self::Name(own) if own == name)
            || self.children().iter().any(|child| child.names(name))
    }
}

/// The name of the property that a rule reaches by `name`.
pub fn unescape(name: &str) -> String {
    let mut plain = String::new();
    let mut rest = name;
    while let Some((before, (word, after))) = rest
        .split_once("__")
        .and_then(|(a, b)| Some((a, b.split_once("__")?)))
    {
        plain += before;
        plain += match word {
            "underscores" => "__",
            "dot" => ".",
            "dash" => "-",
            "slash" => "/",
            keyword => keyword,
        };
        rest = after;
    }
    plain + rest
}
