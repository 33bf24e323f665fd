//! Tests on terms whose value is not known, such as `duration(self) >= duration('1m')`. All that a proof can use is
//! that a term has one value or none, and that this has one place among the constants.

use super::atoms::{MOST_TESTS, Sort, number};
use super::prover::{Prover, Truth};
use super::sat::{Literal, TRUE};
use crate::cel::eval::interpreter;
use crate::cel::eval::stop::Stop;
use crate::cel::eval::value::CelValue;
use crate::cel::syntax::expr::Expr;
use crate::crd::Type;

/// Methods that have a value whenever their receiver has one.
const TOTAL: [&str; 13] = [
    "family",
    "getEscapedPath",
    "getHost",
    "getHostname",
    "getPort",
    "getScheme",
    "lowerAscii",
    "major",
    "masked",
    "minor",
    "patch",
    "prefixLength",
    "upperAscii",
];
/// Functions whose result is an integer.
const COUNTING: [&str; 8] = [
    "asInteger",
    "family",
    "int",
    "major",
    "minor",
    "patch",
    "prefixLength",
    "size",
];
/// Functions whose result has one type, which can be ordered.
const ORDERED: [&str; 5] = ["double", "duration", "quantity", "semver", "timestamp"];

/// Where a constant lies among the others of its type, if a float can say that exactly.
fn position(expr: &Expr) -> Option<f64> {
    if let Some(number) = number(expr) {
        return Some(number);
    }
    let whole = match interpreter::run(expr, Err(Stop::Unknown), Err(Stop::Unknown)).ok()? {
        CelValue::Duration(whole)
        | CelValue::Timestamp(whole)
        | CelValue::Quantity {
            billionths: whole, ..
        } => whole,
        CelValue::Semver(version) if version.pre.is_empty() => {
            let part = |number: u64| u16::try_from(number).ok().map(i128::from);
            part(version.major)? << 32 | part(version.minor)? << 16 | part(version.patch)?
        }
        _ => return None,
    };
    (whole as f64 as i128 == whole).then_some(whole as f64)
}

fn function(term: &Expr) -> &str {
    term.as_call().map_or("", |(name, _)| name)
}

impl Prover<'_> {
    pub fn computed_test(&mut self, expr: &Expr) -> Option<Truth> {
        match expr.as_call()? {
            ("_<_", [a, b]) | ("_>_", [b, a]) => Some(self.ordering(a, b)),
            ("_>=_", [a, b]) | ("_<=_", [b, a]) => Some(self.ordering(a, b).negated()),
            ("_==_", [constant @ (Expr::Text(_) | Expr::Int(_)), term] | [term, constant]) => {
                self.membership(term, std::slice::from_ref(constant))
            }
            ("@in", [term, Expr::List(members)]) => self.membership(term, members),
            (name @ ("isCIDR" | "isIP" | "isQuantity" | "isSemver"), [text])
                if self.sort(text) == Some(Sort::Text) =>
            {
                let parsed = self.defined(&Expr::call(&name[2..].to_lowercase(), [text.clone()]));
                let present = self.readable(text);
                Some(self.when(present, parsed))
            }
            _ => None,
        }
    }

    /// That a field can be read. Some valid `byte` and `date-time` strings cannot.
    pub fn parses(&mut self, path: &Expr) -> Literal {
        let may_fail = self.schema(path).is_some_and(|schema| {
            schema.kind == Some(Type::String)
                && matches!(schema.format.as_deref(), Some("byte" | "date-time"))
        });
        if may_fail {
            self.test(&Expr::call("@parses", [path.clone()]))
        } else {
            TRUE
        }
    }

    /// That a term has a value.
    fn defined(&mut self, term: &Expr) -> Literal {
        let succeeds = match term.as_call() {
            _ if self.schema(term).is_some() => self.parses(term),
            _ if self.sort(term).is_some() || position(term).is_some() => TRUE,
            Some((name, [receiver])) if TOTAL.contains(&name) && self.has_one_type(receiver) => {
                return self.defined(receiver);
            }
            Some(("ip", [range])) if function(range) == "cidr" => return self.defined(range),
            _ => self.test(&Expr::call("@defined", [term.clone()])),
        };
        let readable = self.readable(term);
        self.solver.and(&[readable, succeeds])
    }

    /// False where a term may be an int-or-string or a null, which the type checker lets meet a value of another type.
    fn has_one_type(&self, term: &Expr) -> bool {
        let name = function(term);
        match self.schema(term) {
            Some(schema) => !schema.int_or_string,
            None => {
                [&TOTAL[..], &COUNTING, &ORDERED, &["cidr", "ip", "url"]]
                    .iter()
                    .any(|names| names.contains(&name))
                    || position(term).is_some()
            }
        }
    }

    /// `a < b`.
    fn ordering(&mut self, a: &Expr, b: &Expr) -> Truth {
        let (less, operands) = match (position(a), position(b)) {
            (None, Some(limit)) => (self.within(a, (limit, false)), vec![a.clone()]),
            (Some(limit), None) => (!self.within(b, (limit, true)), vec![b.clone()]),
            _ => {
                let less = self.precedes(a, b);
                if let Some(equal) = self.equal(a, b) {
                    self.solver.require(&[!equal, !less]);
                }
                (less, vec![a.min(b).clone(), a.max(b).clone()])
            }
        };
        let mut needed: Vec<_> = operands.iter().map(|term| self.defined(term)).collect();
        if !operands.iter().all(|term| self.has_one_type(term)) {
            needed.push(self.test(&Expr::call("@comparable", operands)));
        }
        let defined = self.solver.and(&needed);
        self.when(defined, less)
    }

    /// That a term equals one of some strings or integers. Equality never fails on a value.
    fn membership(&mut self, term: &Expr, members: &[Expr]) -> Option<Truth> {
        let mut tests = Vec::new();
        for member in members {
            tests.push(match member {
                Expr::Text(text) => self.spells(term, text),
                Expr::Int(_) if COUNTING.contains(&function(term)) => {
                    let value = number(member)?;
                    let bounds = [
                        self.within(term, (value, true)),
                        !self.within(term, (value, false)),
                    ];
                    self.solver.and(&bounds)
                }
                _ => return None,
            });
        }
        let defined = self.defined(term);
        let any = self.solver.or(&tests);
        Some(self.when(defined, any))
    }

    /// That a term is this string, and so no other.
    pub fn spells(&mut self, term: &Expr, text: &str) -> Literal {
        let known = self.atoms.texts.entry(term.clone()).or_default();
        if let Some((_, literal)) = known.iter().find(|(other, _)| other == text) {
            return *literal;
        }
        let literal = self.solver.variable();
        for (_, other) in known.iter().take(MOST_TESTS) {
            self.solver.require(&[!literal, !*other]);
        }
        known.push((text.to_owned(), literal));
        literal
    }
}
