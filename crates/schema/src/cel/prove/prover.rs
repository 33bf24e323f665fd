//! Translates expressions into a propositional formula.

use std::collections::{BTreeMap, VecDeque};

use super::normal::{self, before, bind, lift_choice, may_be_status, never_has};
use super::sat::{FALSE, Literal, Solver, TRUE};
use crate::cel::eval::interpreter;
use crate::cel::eval::stop::Stop;
use crate::cel::eval::value::CelValue;
use crate::cel::syntax::expr::{Expr, Loop, LoopKind};
use crate::crd::Schema;

/// The total size of the expressions that are translated.
pub const MOST_NODES: usize = 60_000;
/// Items that stand for one range, and for all ranges together.
const MOST_ITEMS_EACH: usize = 8;
const MOST_ITEMS: usize = 32;
const MOST_CHOICES: usize = 10;
const DEEPEST: usize = 200;

/// An expression is true, or false, or with neither an error.
#[derive(Clone, Copy)]
pub struct Truth {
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

/// A number, and whether it is itself within the limit.
pub type Limit = (f64, bool);

/// What is asked about each term, a path or its size.
#[derive(Default)]
pub struct Atoms {
    /// That the term is below a limit.
    pub limits: BTreeMap<Expr, Vec<(Limit, Literal)>>,
    pub texts: BTreeMap<Expr, Vec<(String, Literal)>>,
    /// Any other test that always has a value once its paths are present.
    pub tests: BTreeMap<Expr, Literal>,
}

/// An `all` macro that the proof has met.
#[derive(Clone)]
pub struct AllMacro {
    pub range: Expr,
    pub body: Expr,
    pub truth: Truth,
}

pub struct Prover<'a> {
    pub solver: Solver,
    pub atoms: Atoms,
    top: &'a Schema,
    /// The names of the fields on the paths that the goal reads.
    pub goal_fields: Vec<String>,
    truths: BTreeMap<Expr, Truth>,
    presence: BTreeMap<Expr, Literal>,
    /// Paths whose old rules are not yet premises.
    pub unvisited: VecDeque<Expr>,

    pub loops: Vec<AllMacro>,
    /// Each range, with an item that stands for any of its own.
    pub items: Vec<(Expr, Expr)>,
    /// Loops and items, by index, that are not yet applied to each other.
    pub unapplied: VecDeque<(usize, usize)>,
    pub nodes: usize,
    depth: usize,
}

impl<'a> Prover<'a> {
    pub fn new(top: &'a Schema, goal: &Expr) -> Self {
        Self {
            solver: Solver::default(),
            atoms: Atoms::default(),
            top,
            goal_fields: goal.field_names(),
            truths: BTreeMap::new(),
            presence: BTreeMap::new(),
            unvisited: VecDeque::new(),
            loops: Vec::new(),
            items: Vec::new(),
            unapplied: VecDeque::new(),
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
            (_, Some(("@item", [list, _]) | ("_[_]", [list, Expr::Int(_)]))) => {
                self.schema(list)?.items.as_deref().filter(not_null)
            }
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
                (Expr::Field(_, name), Some(object)) if never_has(parent, object, name) => {
                    present = FALSE
                }
                (Expr::Field(_, name), Some(object))
                    if always_has(object, name) && !may_be_status(parent, name) =>
                {
                    present = parent_present
                }
                (Expr::Field(..), _) => {}
                _ => match path.as_call() {
                    Some(("_[_]", [list, Expr::Int(index)])) => {
                        if let Some(inside) = self.has_index(list, *index) {
                            present = self.solver.and(&[parent_present, inside]);
                        }
                    }
                    _ => self.add_item(parent, path),
                },
            }
        }
        self.presence.insert(path.clone(), present);
        self.unvisited.push_back(path.clone());
        if path.names("oldSelf") {
            self.add_same_presence(path);
        }
        present
    }

    /// What must hold for an expression to have a value: the paths that it cannot do without are present.
    pub fn readable(&mut self, expr: &Expr) -> Literal {
        let needed = match (expr, expr.as_call()) {
            (Expr::Name(name), _) if name == "self" || name == "oldSelf" => {
                return self.present(expr);
            }
            (Expr::Field(..), _) | (_, Some(("@item" | "@value", _))) => return self.present(expr),
            (_, Some(("_[_]", _))) if self.schema(expr).is_some() => return self.present(expr),
            (_, Some((name, _))) if normal::is_lazy(name) => Vec::new(),
            (Expr::Loop(_, range, _), _) => vec![&**range],
            _ => expr.children(),
        };
        let parts: Vec<Literal> = needed.into_iter().map(|part| self.readable(part)).collect();
        self.solver.and(&parts)
    }

    /// That a rule at this path is evaluated.
    pub fn runs(&mut self, path: &Expr, needs_old: bool) -> Literal {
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

    /// An expression that has a value where `defined` holds.
    pub fn when(&mut self, defined: Literal, value: Literal) -> Truth {
        Truth {
            yes: self.solver.and(&[defined, value]),
            no: self.solver.and(&[defined, !value]),
        }
    }

    /// An expression of which nothing is known but that it needs `readable`.
    pub fn unknown(&mut self, readable: Literal) -> Truth {
        let succeeds = self.solver.variable();
        let value = self.solver.variable();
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
            && let Ok(CelValue::Bool(flag)) =
                interpreter::run(expr, Err(Stop::Unknown), Err(Stop::Unknown))
        {
            return self.when(TRUE, if flag { TRUE } else { FALSE });
        }
        match (expr, expr.as_call()) {
            (_, Some(("@same", [a, b]))) => {
                let same = self.same_item(a, b);
                self.when(TRUE, same)
            }
            (_, Some(("!_", [operand]))) => self.truth(operand).negated(),
            (_, Some(("_&&_", parts))) => self.all(parts, |part| part),
            (_, Some(("_||_", parts))) => self.all(parts, Truth::negated).negated(),
            (_, Some(("_!=_", [a, b]))) => self
                .truth(&Expr::call("_==_", [a.clone(), b.clone()]))
                .negated(),
            (_, Some(("_==_", [a, b]))) if is_test(a) || is_test(b) => {
                let a = self.truth(a);
                let b = self.truth(b);
                self.choose(a, b, b.negated())
            }
            (Expr::Loop(Loop { kind, variables: 1 }, range, parts), _) => {
                match (kind, &parts[..]) {
                    (LoopKind::All, [body]) => self.every(range, body),
                    (LoopKind::ExistsOne, [body]) => self.exactly_one(range, body),
                    _ => self.atom(expr),
                }
            }
            _ => self.comparison(expr),
        }
    }

    /// A test that has no tests for parts, unless they are the conditions of a `?:`.
    fn comparison(&mut self, expr: &Expr) -> Truth {
        if let Some(truth) = self.sum_test(expr) {
            return truth;
        }
        // Each lifted choice doubles the work.
        let is_choice = matches!(expr.as_call(), Some(("_?_:_", _)));
        if (is_choice || normal::choices(expr) <= MOST_CHOICES)
            && let Some(parts) = lift_choice(expr)
        {
            let [condition, then, otherwise] = parts.map(|part| self.truth(&part));
            return self.choose(condition, then, otherwise);
        }
        self.atom(expr)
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
    pub fn every(&mut self, range: &Expr, body: &Expr) -> Truth {
        let readable = self.readable(range);
        let whole = self.unknown(readable);
        self.unapplied
            .extend((0..self.items.len()).map(|item| (self.loops.len(), item)));
        self.loops.push(AllMacro {
            range: range.clone(),
            body: body.clone(),
            truth: whole,
        });
        let of_range = self.items.iter().filter(|(list, _)| list == range).count();
        if of_range < MOST_ITEMS_EACH
            && self.items.len() < MOST_ITEMS
            && self.schema(range).is_some()
        {
            let item = Expr::call("@item", [range.clone(), Expr::Int(self.loops.len() as i64)]);
            let present = self.present(&item);
            let one = self.truth(&bind(body, &item, 0));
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
