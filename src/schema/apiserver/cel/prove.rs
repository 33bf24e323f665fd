//! Proves that a rule holds for every object that the old schema accepts.
//!
//! The new rule, the old rules around it and what the old keywords say become one propositional formula, in which
//! an expression is true, false or neither (an error). The proof is that "old accepts, new rule is not true" has no
//! solution. Leaving a fact out only loses proofs, so every limit here is safe.

use std::collections::{BTreeMap, VecDeque};

use super::atoms::Values;
use super::normal::{self, Restater, bind, lift_choice, never_has, rebase, simplify};
use super::sat::{FALSE, Literal, Solver, TRUE};
use super::tree::{Expr, Loop, LoopKind};
use super::value::{Stop, Value};
use super::{eval, get};
use crate::schema::apiserver::Hop;
use crate::schema::crd::{Schema, Type, Validation};

/// The total size of the expressions that are translated.
const MOST_NODES: usize = 60_000;
const MOST_ITEMS: usize = 8;
const DEEPEST: usize = 200;

/// Whether `rule`, at a node with these two schemas, is proved to pass on every value that the old CRD accepts.
/// `ancestors` are the old schemas above the node, from the top, each with the hop to the next.
pub fn implied(
    rule: &Validation,
    old: &Schema,
    new: &Schema,
    ancestors: &[(&Schema, Hop)],
) -> bool {
    let parsed = get(&rule.rule);
    let Some(goal) = parsed
        .tree()
        .and_then(|tree| Restater::restate(&simplify(tree), old, new))
    else {
        return false;
    };
    let mut prover = Prover::new(ancestors.first().map_or(old, |(top, _)| top));
    let here = ancestors
        .iter()
        .fold(Expr::Name("self".into()), |parent, (_, hop)| match hop {
            Hop::Field(name) => Expr::Field(Box::new(parent), name.clone()),
            Hop::Item => Expr::call("@item", [parent, Expr::Int(0)]),
            Hop::Value => Expr::call("@value", [parent]),
        });
    if !ancestors
        .iter()
        .zip(ancestors.iter().skip(1).map(|(next, _)| *next).chain([old]))
        .all(leads_to)
    {
        return false;
    }
    let runs = prover.runs(&here, parsed.is_transition() && !rule.optional_old_self);
    let passes = prover.truth(&at(&goal, &here, rule)).yes;
    prover.solver.require(&[runs]);
    prover.solver.require(&[!passes]);
    prover.add_premises();
    prover.solver.is_contradictory()
}

/// A caller may pass a made-up schema for a node that the old CRD does not declare.
fn leads_to(((parent, hop), next): (&(&Schema, Hop), &Schema)) -> bool {
    let child = match hop {
        Hop::Field(name) => parent.field(name),
        Hop::Item => parent.items.as_deref(),
        Hop::Value => parent.values(),
    };
    child.is_some_and(|child| std::ptr::eq(child, next) || child == next)
}

fn before(path: &Expr) -> Expr {
    let old = Expr::Name("oldSelf".into());
    rebase(path, &old, &old)
}

/// A rule with its paths written from the top.
fn at(tree: &Expr, path: &Expr, rule: &Validation) -> Expr {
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

/// An expression is true, or false, or with neither an error.
#[derive(Clone, Copy)]
pub(super) struct Truth {
    pub yes: Literal,
    pub no: Literal,
}

impl Truth {
    pub fn negated(self) -> Self {
        Self {
            yes: self.no,
            no: self.yes,
        }
    }
}

pub(super) struct Prover<'a> {
    pub solver: Solver,
    pub values: Values,
    top: &'a Schema,
    truths: BTreeMap<Expr, Truth>,
    presence: BTreeMap<Expr, Literal>,
    /// Paths whose old rules are not yet premises.
    unvisited: VecDeque<Expr>,
    /// Each `all` with its range and body, and each item that stands for a range.
    loops: Vec<(Expr, Expr, Truth)>,
    items: Vec<(Expr, Expr)>,
    /// Loops and items, by index, that are not yet applied to each other.
    unapplied: VecDeque<(usize, usize)>,
    nodes: usize,
    depth: usize,
}

impl<'a> Prover<'a> {
    fn new(top: &'a Schema) -> Self {
        let (solver, values, truths, presence) = Default::default();
        let (unvisited, loops, items, unapplied) = Default::default();
        Self {
            solver,
            values,
            top,
            truths,
            presence,
            unvisited,
            loops,
            items,
            unapplied,
            nodes: 0,
            depth: 0,
        }
    }

    /// The old schema of a path, unless reading the path can give a null.
    pub fn schema(&self, path: &Expr) -> Option<&'a Schema> {
        let not_null = |schema: &&Schema| !schema.nullable;
        match (path, path.as_call()) {
            (Expr::Name(name), _) if name == "self" || name == "oldSelf" => Some(self.top),
            (Expr::Field(parent, name), _) => self
                .schema(parent)
                .and_then(|parent| parent.property(name).or(parent.values().filter(not_null))),
            (_, Some(("@item", [list, _]))) => self.schema(list)?.items.as_deref().filter(not_null),
            (_, Some(("@value", [map]))) => self.schema(map)?.values().filter(not_null),
            _ => None,
        }
    }

    /// That a path can be read without an error.
    pub fn present(&mut self, path: &Expr) -> Literal {
        if let Some(known) = self.presence.get(path) {
            return *known;
        }
        let mut present = self.solver.variable();
        if let Some(parent) = path.children().first() {
            let parent_present = self.readable(parent);
            self.solver.require(&[!present, parent_present]);
            match (path, self.schema(parent)) {
                (Expr::Field(_, name), Some(object))
                    if never_has(object, name, parent.children().is_empty()) =>
                {
                    present = FALSE
                }
                (Expr::Field(_, name), Some(object)) if always_has(object, name) => {
                    present = parent_present
                }
                (Expr::Field(..), _) => {}
                _ => self.add_item(parent, path),
            }
        }
        self.presence.insert(path.clone(), present);
        self.unvisited.push_back(path.clone());
        present
    }

    /// What must hold for an expression to have a value: the paths that it cannot do without are present.
    pub fn readable(&mut self, expr: &Expr) -> Literal {
        let needed = match (expr, expr.as_call()) {
            (Expr::Name(name), _) if name == "self" || name == "oldSelf" => {
                return self.present(expr);
            }
            (Expr::Field(..), _) | (_, Some(("@item" | "@value", _))) => return self.present(expr),
            (_, Some((name, _))) if normal::is_lazy(name) => Vec::new(),
            (Expr::Loop(_, range, _), _) => vec![&**range],
            _ => expr.children(),
        };
        let parts: Vec<Literal> = needed.into_iter().map(|part| self.readable(part)).collect();
        self.solver.and(&parts)
    }

    /// That a rule at this path is evaluated.
    fn runs(&mut self, path: &Expr, needs_old: bool) -> Literal {
        let parts = [
            self.present(path),
            if needs_old {
                self.present(&before(path))
            } else {
                TRUE
            },
        ];
        self.solver.and(&parts)
    }

    fn add_item(&mut self, range: &Expr, item: &Expr) {
        if matches!(item.as_call(), Some(("@item", _))) {
            self.unapplied
                .extend((0..self.loops.len()).map(|index| (index, self.items.len())));
            self.items.push((range.clone(), item.clone()));
        }
    }

    fn add_premises(&mut self) {
        while self.nodes < MOST_NODES {
            if let Some(path) = self.unvisited.pop_front() {
                self.add_old_rules(&path);
            } else if let Some((index, item)) = self.unapplied.pop_front() {
                let ((range, body, whole), (list, item)) =
                    (self.loops[index].clone(), self.items[item].clone());
                if range == list {
                    let (present, one) = (self.present(&item), self.truth(&bind(&body, &item, 0)));
                    self.solver.require(&[!whole.yes, !present, one.yes]);
                    self.solver.require(&[!one.no, !present, whole.no]);
                }
            } else {
                break;
            }
        }
    }

    fn add_old_rules(&mut self, path: &Expr) {
        let Some(schema) = self.schema(path).filter(|_| !path.names("oldSelf")) else {
            return;
        };
        for rule in &schema.validations {
            let parsed = get(&rule.rule);
            let Some(tree) = parsed.tree() else { continue };
            let runs = self.runs(path, parsed.is_transition() && !rule.optional_old_self);
            let passes = self.truth(&at(&simplify(tree), path, rule)).yes;
            self.solver.require(&[!runs, passes]);
        }
        if schema.kind == Some(Type::Object) && schema.branches().next().is_some() {
            let (present, holds) = (self.present(path), self.junctors(schema, path, schema));
            self.solver.require(&[!present, holds]);
        }
    }

    /// That an object meets the junctors of `branch`. Only `required` is understood in them.
    fn junctors(&mut self, branch: &Schema, path: &Expr, object: &Schema) -> Literal {
        let mut each = |branches: &[Schema]| -> Vec<Literal> {
            branches
                .iter()
                .map(|branch| self.meets(branch, path, object))
                .collect()
        };
        let (mut parts, any_of, one_of) = (
            each(&branch.all_of),
            each(&branch.any_of),
            each(&branch.one_of),
        );
        parts.extend(
            branch
                .not
                .as_deref()
                .map(|not| !self.meets(not, path, object)),
        );
        parts.extend(
            [&any_of, &one_of]
                .into_iter()
                .filter(|some| !some.is_empty())
                .map(|some| self.solver.or(some)),
        );
        parts.push(self.solver.at_most_one(&one_of));
        self.solver.and(&parts)
    }

    fn meets(&mut self, branch: &Schema, path: &Expr, object: &Schema) -> Literal {
        let mut parts = vec![self.junctors(branch, path, object)];
        for name in &branch.required {
            let is_plain = object.property(name).is_some_and(|field| !field.nullable);
            let field = Expr::Field(Box::new(path.clone()), name.clone());
            parts.push(if is_plain {
                self.present(&field)
            } else {
                self.solver.variable()
            });
        }
        let (required, all_of, any_of, one_of, not) = Default::default();
        if (Schema {
            required,
            all_of,
            any_of,
            one_of,
            not,
            ..branch.clone()
        }) != Schema::default()
        {
            parts.push(self.solver.variable());
        }
        self.solver.and(&parts)
    }

    /// An expression that has a value where `defined` holds.
    pub fn when(&mut self, defined: Literal, value: Literal) -> Truth {
        Truth {
            yes: self.solver.and(&[defined, value]),
            no: self.solver.and(&[defined, !value]),
        }
    }

    /// An expression of which nothing is known but that it needs `readable`.
    pub fn unknown(&mut self, readable: Literal) -> Truth {
        let (succeeds, value) = (self.solver.variable(), self.solver.variable());
        let defined = self.solver.and(&[readable, succeeds]);
        self.when(defined, value)
    }

    pub fn truth(&mut self, expr: &Expr) -> Truth {
        if let Some(known) = self.truths.get(expr) {
            return *known;
        }
        self.nodes += normal::size(expr);
        self.depth += 1;
        let is_affordable = self.nodes < MOST_NODES && self.depth < DEEPEST;
        let truth = if is_affordable {
            self.translate(expr)
        } else {
            self.unknown(TRUE)
        };
        self.depth -= 1;
        self.truths.insert(expr.clone(), truth);
        truth
    }

    fn translate(&mut self, expr: &Expr) -> Truth {
        if !expr.names("self")
            && !expr.names("oldSelf")
            && let Ok(Value::Bool(flag)) = eval::run(expr, Err(Stop::Unknown), Err(Stop::Unknown))
        {
            return self.when(TRUE, if flag { TRUE } else { FALSE });
        }
        match (expr, expr.as_call()) {
            (_, Some(("!_", [operand]))) => self.truth(operand).negated(),
            (_, Some(("_&&_", parts))) => self.all(parts, |part| part),
            (_, Some(("_||_", parts))) => self.all(parts, Truth::negated).negated(),
            (_, Some(("_!=_", [a, b]))) => self
                .truth(&Expr::call("_==_", [a.clone(), b.clone()]))
                .negated(),
            (_, Some(("_==_", [a, b]))) if is_test(a) || is_test(b) => {
                let (a, b) = (self.truth(a), self.truth(b));
                self.choose(a, b, b.negated())
            }
            (
                Expr::Loop(
                    Loop {
                        kind: LoopKind::All,
                        variables: 1,
                    },
                    range,
                    parts,
                ),
                _,
            ) if parts.len() == 1 => self.every(range, &parts[0]),
            _ => match lift_choice(expr) {
                Some(parts) => {
                    let [condition, then, otherwise] = parts.map(|part| self.truth(&part));
                    self.choose(condition, then, otherwise)
                }
                None => self.atom(expr),
            },
        }
    }

    fn all(&mut self, parts: &[Expr], view: fn(Truth) -> Truth) -> Truth {
        let (yes, no): (Vec<_>, Vec<_>) = parts
            .iter()
            .map(|part| view(self.truth(part)))
            .map(|t| (t.yes, t.no))
            .unzip();
        Truth {
            yes: self.solver.and(&yes),
            no: self.solver.or(&no),
        }
    }

    fn choose(&mut self, condition: Truth, then: Truth, otherwise: Truth) -> Truth {
        let mut either = |then, otherwise| {
            let ways = [
                self.solver.and(&[condition.yes, then]),
                self.solver.and(&[condition.no, otherwise]),
            ];
            self.solver.or(&ways)
        };
        Truth {
            yes: either(then.yes, otherwise.yes),
            no: either(then.no, otherwise.no),
        }
    }

    /// An `all` that is not true has an item to blame, to which every other `all` over that range applies.
    fn every(&mut self, range: &Expr, body: &Expr) -> Truth {
        let readable = self.readable(range);
        let whole = self.unknown(readable);
        self.unapplied
            .extend((0..self.items.len()).map(|item| (self.loops.len(), item)));
        self.loops.push((range.clone(), body.clone(), whole));
        if self.items.len() < MOST_ITEMS && self.schema(range).is_some() {
            let item = Expr::call("@item", [range.clone(), Expr::Int(self.loops.len() as i64)]);
            let (present, one) = (self.present(&item), self.truth(&bind(body, &item, 0)));
            self.solver.require(&[!readable, whole.yes, present]);
            self.solver.require(&[!readable, whole.yes, !one.yes]);
            self.solver.require(&[!whole.no, one.no]);
        }
        whole
    }
}

fn always_has(object: &Schema, name: &str) -> bool {
    object
        .property(name)
        .is_some_and(|field| !field.nullable && (object.requires(name) || field.default.is_some()))
}

/// Whether an expression is a boolean by its form.
fn is_test(expr: &Expr) -> bool {
    let operators = [
        "!_", "_&&_", "_||_", "_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_", "@in",
    ];
    matches!(expr, Expr::Bool(_) | Expr::Has(..))
        || expr
            .as_call()
            .is_some_and(|(name, _)| operators.contains(&name))
}
