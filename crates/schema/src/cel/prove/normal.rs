//! Rewrites rules, without changing their meaning, into the few forms that the prover knows.

use crate::cel::syntax::expr::{Expr, Loop, LoopKind, unescape};
use crate::crd::{Additional, Schema, Type, Validation};

/// A loop over a written list is spelled out up to this many items, and this size of its body.
const MOST_PARTS: usize = 64;

pub fn choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::call("_?_:_", [condition, then, otherwise])
}

/// Resolves escapes, and spells out optional chains, `exists` and loops over a written list.
pub fn simplify(expr: &Expr) -> Expr {
    match expr.map(|child, _| simplify(child)) {
        Expr::Field(parent, name) => Expr::Field(parent, unescape(&name)),
        Expr::Has(parent, name) => {
            match optional_chain(&Expr::Field(parent.clone(), unescape(&name))) {
                Some((present, _)) => present,
                None => Expr::Has(parent, unescape(&name)),
            }
        }
        Expr::Loop(shape, range, parts) => match (shape.kind, unroll(&range, shape, &parts)) {
            (LoopKind::All, Some(tests)) => Expr::call("_&&_", tests),
            (LoopKind::Exists, Some(tests)) => Expr::call("_||_", tests),
            (LoopKind::ExistsOne, Some(tests)) => Expr::call("_==_", [count(tests), Expr::Int(1)]),
            (LoopKind::Exists, None) => {
                let none = parts
                    .into_iter()
                    .map(|body| Expr::call("!_", [body]))
                    .collect();
                Expr::call(
                    "!_",
                    [Expr::Loop(
                        Loop {
                            kind: LoopKind::All,
                            ..shape
                        },
                        range,
                        none,
                    )],
                )
            }
            _ => Expr::Loop(shape, range, parts),
        },
        other => simplify_call(&other).unwrap_or(other),
    }
}

fn simplify_call(call: &Expr) -> Option<Expr> {
    match call.as_call()? {
        ("isLessThan", [a, b]) => Some(Expr::call("_<_", [a.clone(), b.clone()])),
        ("isGreaterThan", [a, b]) => Some(Expr::call("_>_", [a.clone(), b.clone()])),
        (operator @ ("_<_" | "_<=_" | "_>_" | "_>=_"), [Expr::Call(name, pair), Expr::Int(0)])
            if name == "compareTo" =>
        {
            Some(Expr::call(operator, pair.clone()))
        }
        ("_==_", [count, Expr::Int(1)]) => match count.as_call()? {
            ("size", [Expr::Loop(shape, range, parts)]) => as_exists_one(*shape, range, parts),
            _ => None,
        },
        ("hasValue", [chain]) => optional_chain(chain).map(|(present, _)| present),
        ("orValue", [chain, fallback]) => {
            optional_chain(chain).map(|(has, value)| choice(has, value, fallback.clone()))
        }
        (
            "size",
            [
                Expr::Loop(
                    shape @ Loop {
                        kind: LoopKind::Collect,
                        ..
                    },
                    range,
                    parts,
                ),
            ],
        ) => match &parts[..] {
            [filter, Expr::Variable(0)] => {
                unroll(range, *shape, std::slice::from_ref(filter)).map(count)
            }
            _ => None,
        },
        _ => None,
    }
}

/// `list.filter(x, test).size() == 1` is `list.exists_one(x, test)`.
fn as_exists_one(shape: Loop, range: &Expr, parts: &[Expr]) -> Option<Expr> {
    let (LoopKind::Collect, [test, Expr::Variable(0)]) = (shape.kind, parts) else {
        return None;
    };
    let shape = Loop {
        kind: LoopKind::ExistsOne,
        ..shape
    };
    Some(Expr::Loop(
        shape,
        Box::new(range.clone()),
        vec![test.clone()],
    ))
}

/// How many `?:` an expression has.
pub fn choices(expr: &Expr) -> usize {
    let own = usize::from(matches!(expr.as_call(), Some(("_?_:_", _))));
    own + expr.children().into_iter().map(choices).sum::<usize>()
}

/// For `self.?a.b`, the test that it has a value, and that value.
fn optional_chain(chain: &Expr) -> Option<(Expr, Expr)> {
    let (parent, name, starts) = match (chain, chain.as_call()) {
        (_, Some(("_?._", [parent, Expr::Text(name)]))) => (parent, unescape(name), true),
        (Expr::Field(parent, name), _) => (&**parent, name.clone(), false),
        _ => return None,
    };
    // `oldSelf` may be an optional itself.
    let is_plain = |start: &Expr| is_path(start) && !start.names("oldSelf");
    let (guard, value) = optional_chain(parent)
        .or_else(|| (starts && is_plain(parent)).then(|| (Expr::Bool(true), parent.clone())))?;
    let has = Expr::Has(Box::new(value.clone()), name.clone());
    Some((
        choice(guard, has, Expr::Bool(false)),
        Expr::Field(Box::new(value), name),
    ))
}

fn is_path(expr: &Expr) -> bool {
    match expr {
        Expr::Field(parent, _) => is_path(parent),
        _ => matches!(expr, Expr::Name(_) | Expr::Variable(_)),
    }
}

/// The body once for each item, if the items are written out and cannot fail.
fn unroll(range: &Expr, shape: Loop, parts: &[Expr]) -> Option<Vec<Expr>> {
    let (Expr::List(items), 1, [body]) = (range, shape.variables, parts) else {
        return None;
    };
    let is_total = |item: &Expr| match item {
        Expr::Has(parent, _) => matches!(**parent, Expr::Name(_)),
        _ => matches!(item, Expr::Bool(_) | Expr::Int(_) | Expr::Text(_)),
    };
    let is_small = items.len() <= MOST_PARTS && size(body) <= MOST_PARTS;
    (is_small && items.iter().all(is_total))
        .then(|| items.iter().map(|item| bind(body, item, 0)).collect())
}

pub fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

fn count(tests: Vec<Expr>) -> Expr {
    let one_if = |test| choice(test, Expr::Int(1), Expr::Int(0));
    tests.into_iter().fold(Expr::Int(0), |sum, test| {
        Expr::call("_+_", [sum, one_if(test)])
    })
}

/// The body of a loop, with a value that has no variables in place of the loop's variable.
pub fn bind(body: &Expr, value: &Expr, depth: usize) -> Expr {
    match body {
        Expr::Variable(index) if *index == depth => value.clone(),
        Expr::Variable(index) if *index > depth => Expr::Variable(index - 1),
        _ => body.map(|child, bound| bind(child, value, depth + bound)),
    }
}

pub fn rebase(expr: &Expr, this: &Expr, old: &Expr) -> Expr {
    match expr {
        Expr::Name(name) if name == "self" => this.clone(),
        Expr::Name(name) if name == "oldSelf" => old.clone(),
        _ => expr.map(|child, _| rebase(child, this, old)),
    }
}

/// Turns `f(c ? a : b)` into `c ? f(a) : f(b)`, for a function that needs all its arguments.
pub fn lift_choice(expr: &Expr) -> Option<[Expr; 3]> {
    match expr.as_call()? {
        ("_?_:_", [condition, then, otherwise]) => {
            Some([condition, then, otherwise].map(Expr::clone))
        }
        (name, _) if is_lazy(name) => None,
        (name, arguments) => arguments.iter().enumerate().find_map(|(index, argument)| {
            let [condition, then, otherwise] = lift_choice(argument)?;
            let with = |branch: Expr| {
                let pick = |(at, own): (usize, &Expr)| {
                    if at == index {
                        branch.clone()
                    } else {
                        own.clone()
                    }
                };
                Expr::Call(
                    name.to_owned(),
                    arguments.iter().enumerate().map(pick).collect(),
                )
            };
            Some([condition, with(then), with(otherwise)])
        }),
    }
}

/// Whether a call can have a value although an argument has none.
pub fn is_lazy(name: &str) -> bool {
    matches!(
        name,
        "_&&_" | "_||_" | "_?_:_" | "or" | "orValue" | "@optional"
    )
}

/// Whether the server drops a field of this name from the object at `path`.
pub fn never_has(path: &Expr, object: &Schema, name: &str) -> bool {
    let is_open = object.preserve_unknown || object.additional != Additional::Absent;
    let is_implicit = match (name, path) {
        ("apiVersion" | "kind" | "metadata", Expr::Name(_)) => true,
        ("apiVersion" | "kind" | "metadata", _) if object.embedded_resource => true,
        // The metadata of a resource is not pruned by its schema. A bare name may stand for it.
        (_, Expr::Field(_, parent)) if parent == "metadata" => true,
        ("name" | "generateName", Expr::Name(_)) => object
            .properties
            .iter()
            .all(|(declared, _)| is_metadata(declared)),
        _ => false,
    };
    object.kind == Some(Type::Object) && !is_open && !is_implicit && object.property(name).is_none()
}

fn is_metadata(name: &str) -> bool {
    [
        "name",
        "generateName",
        "namespace",
        "labels",
        "annotations",
        "finalizers",
    ]
    .contains(&name)
}

/// Whether a field may be the status of a whole object, which a create drops even if it has a default.
pub fn may_be_status(path: &Expr, name: &str) -> bool {
    name == "status" && matches!(path, Expr::Name(_))
}

/// The same path in the object before an update.
pub fn before(path: &Expr) -> Expr {
    let old = Expr::Name("oldSelf".into());
    rebase(path, &old, &old)
}

/// A rule with its paths written from the top.
pub fn at(tree: &Expr, path: &Expr, rule: &Validation) -> Expr {
    rebase(
        tree,
        path,
        &if rule.optional_old_self {
            Expr::call("@optional", [path.clone()])
        } else {
            before(path)
        },
    )
}
