//! An expression as the server's checker sees it: every macro is expanded, and nothing is simplified.

use std::collections::BTreeSet;

use crate::apiserver::Feature;

/// A position in `TermTree::terms`.
pub type TermId = usize;

#[derive(Debug, Default)]
pub struct TermTree {
    /// Each term comes after its parts, so the last is the whole expression.
    pub terms: Vec<Term>,
    /// What the syntax needs of a server.
    pub features: BTreeSet<Feature>,
}

impl TermTree {
    pub fn add(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        self.root()
    }

    pub fn add_call(
        &mut self,
        function: &str,
        is_method: bool,
        arguments: impl Into<Vec<TermId>>,
    ) -> TermId {
        self.add(Term::Call(Call {
            function: function.to_owned(),
            is_method,
            arguments: arguments.into(),
        }))
    }

    pub fn add_name(&mut self, name: &str) -> TermId {
        self.add(Term::Name(name.to_owned()))
    }

    pub fn add_constant(&mut self, constant: Constant) -> TermId {
        self.add(Term::Constant(constant))
    }

    pub fn root(&self) -> TermId {
        self.terms.len().saturating_sub(1)
    }
}

#[derive(Debug)]
pub enum Term {
    Constant(Constant),
    Name(String),
    Select(TermId, String, Access),
    Call(Call),
    List(Vec<Member>, Mixing),
    /// Each key with its value.
    Map(Vec<(TermId, Member)>, Mixing),
    Fold(Fold),
    /// Gives `value` a name within `body`.
    Bind {
        name: String,
        value: TermId,
        body: TermId,
    },
}

/// A value is kept only where a check or a cost depends on it.
#[derive(Debug)]
pub enum Constant {
    Null,
    Bool,
    Int(i64),
    Uint,
    Double,
    Text(String),
    /// With their number.
    Bytes(usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// `a.b`
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}

/// A function or an operator, by CEL's name for it.
#[derive(Debug)]
pub struct Call {
    pub function: String,
    /// Whether the first argument stands before the dot.
    pub is_method: bool,
    pub arguments: Vec<TermId>,
}

/// An item of a list literal, or a value of a map literal.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    pub term: TermId,
    /// Written with `?`: an optional that is left out if it is empty.
    pub is_optional: bool,
}

/// Whether the members of a literal may differ in type, as they may only within a call of `format`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mixing {
    Forbidden,
    Allowed,
}

/// The name under which a loop keeps its result so far. A rule cannot write it.
pub const ACCUMULATOR: &str = "@result";

/// What `all`, `map` and the other loops expand to.
#[derive(Debug)]
pub struct Fold {
    pub range: TermId,
    /// An item or a key; or an index or a key, and its value.
    pub variables: Vec<String>,
    /// The first value of the accumulator.
    pub start: TermId,
    pub condition: TermId,
    /// The next value of the accumulator.
    pub step: TermId,
    pub result: TermId,
}
