//! The smallest tests in a proof, such as `self.size <= 10`, and how they bear on each other.

use super::prover::{Limit, Prover, Truth};
use super::sat::{FALSE, Literal, TRUE};
use crate::apiserver::pattern;
use crate::cel::eval::value::is_text;
use crate::cel::syntax::expr::Expr;
use crate::crd::{Range, Schema, Type};

/// Beyond this, a float does not hold every integer.
const LARGEST: f64 = 9e15;
/// Tests on one term that are related to each other.
pub const MOST_TESTS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Integer,
    Number,
    Text,
}

pub fn number(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Int(value) => Some(*value as f64),
        Expr::Double(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    }
    .filter(|value| value.abs() < LARGEST)
}

pub fn size_range(schema: &Schema) -> Option<Range> {
    match schema.kind? {
        Type::String if is_text(schema) => Some(schema.length),
        Type::Array => Some(schema.item_count),
        Type::Object => schema.values().map(|_| schema.property_count),
        _ => None,
    }
}

impl Prover<'_> {
    pub(super) fn atom(&mut self, expr: &Expr) -> Truth {
        let readable = self.readable(expr);
        if let Expr::Has(parent, name) = expr
            && self.schema(parent).is_some()
        {
            // `has` reads the field, and fails on one that does not parse.
            let field = Expr::Field(parent.clone(), name.clone());
            let present = self.present(&field);
            let parses = self.parses(&field);
            let succeeds = self.solver.or(&[!present, parses]);
            let defined = self.solver.and(&[readable, succeeds]);
            return self.when(defined, present);
        }
        if let Some(value) = self.value_of(expr) {
            return self.when(readable, value);
        }
        if let Some(truth) = self.computed_test(expr) {
            return truth;
        }
        match expr.as_call() {
            // One spelling for each comparison, so that a rule still meets its mirror image.
            Some(("_==_", [a, b])) if a > b => {
                self.truth(&Expr::call("_==_", [b.clone(), a.clone()]))
            }
            _ => self.unknown(readable),
        }
    }

    /// That a list has an item at this index.
    pub fn has_index(&mut self, list: &Expr, index: i64) -> Option<Literal> {
        if index < 0 {
            return None;
        }
        Some(!self.below(&Expr::call("size", [list.clone()]), index as f64, true)?)
    }

    /// The value of a test that cannot fail once its paths are present.
    fn value_of(&mut self, expr: &Expr) -> Option<Literal> {
        match (expr, expr.as_call()) {
            (_, Some(("_<_", [a, b]) | ("_>_", [b, a]))) => self.less(a, b),
            (_, Some(("_>=_", [a, b]) | ("_<=_", [b, a]))) => self.less(a, b).map(|less| !less),
            (_, Some(("_==_", [a, b]))) => self.equal(a, b),
            (_, Some(("@in", [term, Expr::List(members)]))) => {
                let tests = members
                    .iter()
                    .map(|member| self.equal(term, member))
                    .collect::<Option<Vec<_>>>()?;
                self.sort(term).map(|_| self.solver.or(&tests))
            }
            (_, Some(("@in", [Expr::Text(_), whole]))) => {
                self.schema(whole).map(|_| self.test(expr))
            }
            (_, Some(("startsWith" | "endsWith" | "contains", [term, Expr::Text(_)]))) => {
                (self.sort(term)? == Sort::Text).then(|| self.test(expr))
            }
            (_, Some(("matches", [term, Expr::Text(source)])))
                if self.sort(term)? == Sort::Text =>
            {
                let is_declared = self
                    .schema(term)?
                    .pattern
                    .as_deref()
                    .is_some_and(|old| includes(source, old));
                if is_declared {
                    Some(TRUE)
                } else {
                    pattern::get(source).matches("").map(|_| self.test(expr))
                }
            }
            _ => (self.schema(expr)?.kind? == Type::Boolean).then(|| self.test(expr)),
        }
    }

    /// A variable that stands for an expression.
    pub fn test(&mut self, expr: &Expr) -> Literal {
        *self
            .atoms
            .tests
            .entry(expr.clone())
            .or_insert_with(|| self.solver.variable())
    }

    pub fn sort(&self, term: &Expr) -> Option<Sort> {
        if let Some(("size", [path])) = term.as_call() {
            return size_range(self.schema(path)?).map(|_| Sort::Integer);
        }
        let schema = self.schema(term)?;
        match schema.kind? {
            Type::Integer => Some(Sort::Integer),
            Type::Number => Some(Sort::Number),
            _ => is_text(schema).then_some(Sort::Text),
        }
    }

    /// That one term is less than another, which excludes the reverse.
    pub fn precedes(&mut self, a: &Expr, b: &Expr) -> Literal {
        let [less, more] =
            [[a, b], [b, a]].map(|pair| self.test(&Expr::call("_<_", pair.map(Expr::clone))));
        self.solver.require(&[!less, !more]);
        less
    }

    fn less(&mut self, a: &Expr, b: &Expr) -> Option<Literal> {
        match (number(a), number(b)) {
            (None, Some(limit)) => self.below(a, limit, false),
            (Some(limit), None) => self.below(b, limit, true).map(|at_most| !at_most),
            _ => {
                self.sort(a).and(self.sort(b))?;
                Some(self.precedes(a, b))
            }
        }
    }

    pub fn equal(&mut self, a: &Expr, b: &Expr) -> Option<Literal> {
        if let (term, Expr::Text(text)) | (Expr::Text(text), term) = (a, b) {
            return (self.sort(term)? == Sort::Text).then(|| self.is(term, text));
        }
        if a == b
            && self
                .schema(a)
                .is_some_and(|schema| schema.kind == Some(Type::Boolean))
        {
            return Some(TRUE);
        }
        let equal = match self.less(a, b).zip(self.less(b, a)) {
            Some((less, more)) => self.solver.and(&[!less, !more]),
            None if std::ptr::eq(self.schema(a)?, self.schema(b)?) => {
                self.test(&Expr::call("_==_", [a.min(b).clone(), a.max(b).clone()]))
            }
            None => return None,
        };
        // Equal objects have equal fields.
        if let (Expr::Field(a_parent, a_name), Expr::Field(b_parent, b_name)) = (a, b)
            && a_name == b_name
            && let Some(parents_equal) = self.equal(a_parent, b_parent)
        {
            let clause = [!parents_equal, !self.present(a), !self.present(b), equal];
            self.solver.require(&clause);
        }
        Some(equal)
    }

    /// That a number is below `limit`, or with `inclusive` at most that.
    fn below(&mut self, term: &Expr, limit: f64, inclusive: bool) -> Option<Literal> {
        let limit = match (self.sort(term)?, inclusive) {
            (Sort::Text, _) => return None,
            (Sort::Number, _) => (limit, inclusive),
            (Sort::Integer, true) => (limit.floor(), true),
            (Sort::Integer, false) => (limit.ceil() - 1.0, true),
        };
        let is_first = !self.atoms.limits.contains_key(term);
        let literal = self.within(term, limit);
        if is_first {
            self.add_bounds(term);
        }
        Some(literal)
    }

    /// That a term is within a limit, as that bears on its other limits.
    pub fn within(&mut self, term: &Expr, limit: Limit) -> Literal {
        let known = self.atoms.limits.entry(term.clone()).or_default();
        if let Some((_, literal)) = known.iter().find(|(other, _)| *other == limit) {
            return *literal;
        }
        let literal = self.solver.variable();
        for (other, theirs) in known.iter().take(MOST_TESTS) {
            self.solver.require(&if *other < limit {
                [!*theirs, literal]
            } else {
                [!literal, *theirs]
            });
        }
        known.push((limit, literal));
        literal
    }

    /// What the old keywords say of a number or a size.
    fn add_bounds(&mut self, term: &Expr) -> Option<()> {
        let mut facts = Vec::new();
        let [low, high] = if let Some(("size", [path])) = term.as_call() {
            let range = size_range(self.schema(path)?)?;
            [range.min.or(Some(0)), range.max].map(|bound| bound.map(|bound| (bound as f64, false)))
        } else {
            let schema = self.schema(term)?;
            if schema.kind == Some(Type::Integer) && !schema.allowed.is_empty() {
                let members: Option<Vec<_>> = schema
                    .allowed
                    .iter()
                    .map(|member| self.equal(term, &Expr::Int(member.as_i64()?)))
                    .collect();
                facts.extend(members.map(|members| self.solver.or(&members)));
            }
            [
                schema.minimum.zip(Some(schema.exclusive_minimum)),
                schema.maximum.zip(Some(schema.exclusive_maximum)),
            ]
        };
        // Against an integer the server truncates a bound, so only whole ones mean what they say.
        let is_exact = |(bound, _): &(f64, bool)| bound.fract() == 0.0 && bound.abs() < LARGEST;
        facts.extend(
            low.filter(is_exact)
                .and_then(|(low, exclusive)| self.below(term, low, exclusive))
                .map(|is| !is),
        );
        facts.extend(
            high.filter(is_exact)
                .and_then(|(high, exclusive)| self.below(term, high, !exclusive)),
        );
        let present = self.readable(term);
        for fact in facts {
            self.solver.require(&[!present, fact]);
        }
        Some(())
    }

    /// That a string is `text`.
    fn is(&mut self, term: &Expr, text: &str) -> Literal {
        let schema = self.schema(term);
        let allowed = schema.map_or(&[][..], |schema| &schema.allowed);
        let source = schema.and_then(|schema| schema.pattern.as_deref());
        if !(allowed.is_empty() || allowed.iter().any(|member| member == text))
            || source.is_some_and(|source| pattern::get(source).matches(text) == Some(false))
        {
            return FALSE;
        }
        let count = |prover: &Self| prover.atoms.texts.get(term).map_or(0, Vec::len);
        let known = count(self);
        let literal = self.spells(term, text);
        if count(self) == known {
            return literal;
        }
        let is_first = known == 0;
        let present = self.present(term);
        if is_first && (1..=MOST_TESTS).contains(&allowed.len()) {
            let members = allowed
                .iter()
                .filter_map(|member| member.as_str())
                .map(|member| self.is(term, member));
            let clause: Vec<Literal> = members.chain([!present]).collect();
            self.solver.require(&clause);
        }
        if let Some(is_empty) = self.below(&Expr::call("size", [term.clone()]), 0.0, true) {
            self.solver
                .require(&[!literal, if text.is_empty() { is_empty } else { !is_empty }]);
            self.solver
                .require(&[!is_empty, if text.is_empty() { literal } else { TRUE }]);
        }
        literal
    }
}

/// Whether every string that `narrow` matches is matched by `wide`.
fn includes(wide: &str, narrow: &str) -> bool {
    let search = pattern::search(&[wide, narrow], &[], &[]);
    search.complete
        && search
            .samples
            .iter()
            .all(|sample| sample.matches != [false, true])
}
