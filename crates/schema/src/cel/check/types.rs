//! CEL's types, and the unification by which its checker matches them.

use std::collections::BTreeMap;
use std::fmt;

use super::shape::Shape;
use crate::crd::Type;

#[derive(Debug, Clone, PartialEq)]
pub enum CelType<'a> {
    /// Known only when the rule runs.
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    /// A type that a Kubernetes library adds, by its name.
    Library(&'static str),
    Object(Shape<'a>),
    Generic(Constructor, Vec<CelType<'a>>),
    /// Stands for the type that a `Substitution` gives it.
    Variable(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constructor {
    List,
    Map,
    Optional,
    /// The type of a type, as in `type(self) == string`.
    Type,
}

impl<'a> CelType<'a> {
    pub fn of(shape: Shape<'a>) -> Self {
        let schema = shape.schema;
        match (schema.kind, schema.format.as_deref(), shape.element()) {
            _ if schema.int_or_string => Self::Dyn,
            (Some(Type::Array), _, Some(items)) => Self::list(Self::of(items)),
            (_, _, Some(values)) => Self::map(Self::String, Self::of(values)),
            (Some(Type::String), Some("byte"), _) => Self::Bytes,
            (Some(Type::String), Some("duration"), _) => Self::Duration,
            (Some(Type::String), Some("date" | "date-time"), _) => Self::Timestamp,
            (Some(Type::String), ..) => Self::String,
            (Some(Type::Boolean), ..) => Self::Bool,
            (Some(Type::Integer), ..) => Self::Int,
            (Some(Type::Number), ..) => Self::Double,
            _ => Self::Object(shape),
        }
    }

    pub fn list(items: Self) -> Self {
        Self::Generic(Constructor::List, vec![items])
    }

    pub fn map(keys: Self, values: Self) -> Self {
        Self::Generic(Constructor::Map, vec![keys, values])
    }

    pub fn optional(inner: Self) -> Self {
        Self::Generic(Constructor::Optional, vec![inner])
    }

    pub fn constructor(&self) -> Option<Constructor> {
        match self {
            Self::Generic(constructor, _) => Some(*constructor),
            _ => None,
        }
    }

    pub fn parameters(&self) -> &[Self] {
        match self {
            Self::Generic(_, parameters) => parameters,
            _ => &[],
        }
    }

    /// The type inside, if this is an optional.
    pub fn inside_optional(&self) -> Option<&Self> {
        match self {
            Self::Generic(Constructor::Optional, inner) => inner.first(),
            _ => None,
        }
    }

    /// Whether every value has the same size.
    pub fn is_scalar(&self) -> bool {
        let is_plain = matches!(
            self,
            Self::Bool | Self::Int | Self::Uint | Self::Double | Self::Duration | Self::Timestamp
        );
        is_plain || self.inside_optional().is_some_and(Self::is_scalar)
    }

    /// The number of types that it is made of.
    pub fn parts(&self) -> usize {
        1 + self.parameters().iter().map(Self::parts).sum::<usize>()
    }

    /// A copy in which each variable is replaced.
    pub fn replace_variables(&self, replace: &impl Fn(usize) -> Self) -> Self {
        match self {
            Self::Variable(number) => replace(*number),
            Self::Generic(constructor, parameters) => {
                let replaced = parameters.iter().map(|it| it.replace_variables(replace));
                Self::Generic(*constructor, replaced.collect())
            }
            _ => self.clone(),
        }
    }

    /// Whether it can be compared with `null`. A schema's `nullable` has no say in this.
    fn takes_null(&self) -> bool {
        matches!(
            self,
            Self::Null
                | Self::Duration
                | Self::Timestamp
                | Self::Library(_)
                | Self::Object(_)
                | Self::Generic(Constructor::Optional, _)
        )
    }

    /// Whether every value of `other` is also one of this type.
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dyn | Self::Variable(_), _) => true,
            (Self::Generic(Constructor::Type, _), Self::Generic(Constructor::Type, _)) => true,
            (Self::Generic(own, wide), Self::Generic(others, narrow)) => {
                own == others
                    && wide
                        .iter()
                        .zip(narrow)
                        .all(|(wide, narrow)| wide.covers(narrow))
            }
            _ => self == other,
        }
    }

    /// The wider of two types that unify.
    pub fn wider(self, other: Self) -> Self {
        if self.covers(&other) { self } else { other }
    }
}

impl fmt::Display for CelType<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Dyn | Self::Variable(_) => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Duration => "duration",
            Self::Timestamp => "timestamp",
            Self::Library(name) => name,
            Self::Object(_) => "object",
            Self::Generic(Constructor::List, _) => "list",
            Self::Generic(Constructor::Map, _) => "map",
            Self::Generic(Constructor::Optional, _) => "optional",
            Self::Generic(Constructor::Type, _) => "type",
        })?;
        let parameters: Vec<String> = self.parameters().iter().map(Self::to_string).collect();
        if parameters.is_empty() {
            Ok(())
        } else {
            write!(out, "({})", parameters.join(", "))
        }
    }
}

/// What the type variables of one expression stand for so far.
#[derive(Default)]
pub struct Substitution<'a> {
    bound: BTreeMap<usize, CelType<'a>>,
    /// What each change of the running `unify` replaced, so that a failure can be undone.
    undo: Vec<(usize, Option<CelType<'a>>)>,
    variables: usize,
}

impl<'a> Substitution<'a> {
    /// The first of `count` new variables.
    pub fn reserve(&mut self, count: usize) -> usize {
        self.variables += count;
        self.variables - count
    }

    pub fn fresh(&mut self) -> CelType<'a> {
        CelType::Variable(self.reserve(1))
    }

    pub fn resolve(&self, known: &CelType<'a>) -> CelType<'a> {
        known.replace_variables(&|number| match self.bound.get(&number) {
            Some(bound) => self.resolve(bound),
            None => CelType::Variable(number),
        })
    }

    /// Binds variables so that each given type fits the wanted one. If that cannot be done, nothing is bound.
    pub fn unify(&mut self, given: &[CelType<'a>], wanted: &[CelType<'a>]) -> bool {
        self.undo.clear();
        if self.all_fit(given, wanted) {
            return true;
        }
        while let Some((variable, before)) = self.undo.pop() {
            match before {
                Some(before) => self.bound.insert(variable, before),
                None => self.bound.remove(&variable),
            };
        }
        false
    }

    pub fn unify_one(&mut self, given: &CelType<'a>, wanted: &CelType<'a>) -> bool {
        self.unify(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    fn all_fit(&mut self, given: &[CelType<'a>], wanted: &[CelType<'a>]) -> bool {
        given.len() == wanted.len()
            && given
                .iter()
                .zip(wanted)
                .all(|(given, wanted)| self.fits(given, wanted))
    }

    fn fits(&mut self, given: &CelType<'a>, wanted: &CelType<'a>) -> bool {
        use CelType::{Dyn, Generic, Null, Variable};
        match (given, wanted) {
            _ if given == wanted => true,
            (Variable(own), Variable(other)) if !self.bound.contains_key(other) => {
                self.assign(*other, given) || self.assign(*own, wanted)
            }
            (other, Variable(variable)) | (Variable(variable), other) => {
                self.assign(*variable, other)
            }
            (Dyn, _) | (_, Dyn) => true,
            (Null, other) | (other, Null) => other.takes_null(),
            (Generic(Constructor::Type, _), Generic(Constructor::Type, _)) => true,
            (Generic(own, given), Generic(other, wanted)) => {
                own == other && self.all_fit(given, wanted)
            }
            _ => false,
        }
    }

    /// A variable that is bound already is widened to cover both types.
    fn assign(&mut self, variable: usize, given: &CelType<'a>) -> bool {
        match self.bound.get(&variable).cloned() {
            Some(bound) => {
                let fits = self.fits(given, &bound);
                if fits {
                    self.bind(variable, given.clone().wider(bound));
                }
                fits
            }
            None => self.bind(variable, given.clone()),
        }
    }

    /// Refuses a type that would contain itself.
    fn bind(&mut self, variable: usize, to: CelType<'a>) -> bool {
        if self.occurs(variable, &to) {
            return false;
        }
        let before = self.bound.insert(variable, to);
        self.undo.push((variable, before));
        true
    }

    fn occurs(&self, variable: usize, within: &CelType<'a>) -> bool {
        match within {
            CelType::Variable(number) => {
                *number == variable
                    || self
                        .bound
                        .get(number)
                        .is_some_and(|bound| self.occurs(variable, bound))
            }
            _ => within
                .parameters()
                .iter()
                .any(|it| self.occurs(variable, it)),
        }
    }
}
