//! A write as the API server does it: prune, default, validate. `docs/model.md` says how far it can be trusted.

pub mod cel;
mod coerce;
mod defects;
#[cfg(test)]
mod differential;
mod format;
mod memo;
mod number;
mod path;
pub mod pattern;
pub mod quantity;
mod resource;
#[cfg(test)]
mod tests;
mod validate;

use std::fmt;

pub use defects::defects;
pub use format::Format;
pub use path::{Hop, Path, PathStep};
pub use resource::{write_object, write_status};

use crate::schema::crd::Schema;
use crate::yaml::Json;

/// What became of a value that was sent to the server.
#[derive(Debug, Clone)]
pub struct Write {
    /// The value as it would be read back, had it been accepted.
    pub stored: Json,
    pub edits: Vec<Edit>,
    pub faults: Vec<Fault>,
}

/// Something that the server changes without an error.
#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    pub path: Path,
    pub kind: EditKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    /// The field is not declared, in this version or in the storage version.
    Pruned,
    NullDropped,
    /// A null gave way to the default.
    NullReplaced,
    Defaulted,
    /// With the status subresource, only `/status` writes `.status`.
    StatusIgnored,
}

/// A reason to reject a value.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub path: Path,
    pub cause: Cause,
    /// False if the model cannot tell, or if the answer depends on the Kubernetes version.
    pub sure: bool,
    /// Whether ratcheting lets an update pass, because it leaves the value unchanged.
    pub ratcheted: bool,
}

impl Fault {
    /// After such a fault the server skips every CEL rule.
    pub fn stops_rules(&self) -> bool {
        matches!(
            self.cause,
            Cause::Required(_)
                | Cause::Keyword("type" | "enum" | "maxLength" | "maxItems" | "maxProperties")
        )
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// A keyword as the schema spells it, or `scale` or `metadata`.
    Keyword(&'static str),
    /// The object at the fault's path lacks this field.
    Required(String),
    /// A CEL rule that is false, or that cannot be evaluated.
    Rule(String),
    /// A CEL rule that ends in an error.
    RuleError(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let one_line = |rule: &str| rule.split_whitespace().collect::<Vec<_>>().join(" ");
        match self {
            Self::Keyword(keyword) => write!(f, "fails `{keyword}`"),
            Self::Required(name) => write!(f, "lacks the required field `{name}`"),
            Self::Rule(rule) => write!(f, "fails the rule `{}`", one_line(rule)),
            Self::RuleError(rule) => {
                write!(f, "makes the rule `{}` end in an error", one_line(rule))
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    Rejected,
    /// Every fault is doubtful.
    Unknown,
}

impl Verdict {
    fn of(faults: &[Fault]) -> Self {
        match faults
            .iter()
            .filter(|fault| !fault.ratcheted)
            .map(|fault| fault.sure)
            .max()
        {
            None => Self::Accepted,
            Some(true) => Self::Rejected,
            Some(false) => Self::Unknown,
        }
    }
}

impl Write {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.faults)
    }

    /// The first fault for which the server surely rejects the write.
    pub fn rejection(&self) -> Option<&Fault> {
        self.faults
            .iter()
            .find(|fault| fault.sure && !fault.ratcheted)
    }

    /// Whether the write is accepted and all that was sent is kept. Defaults may have been added.
    pub fn intact(&self) -> bool {
        self.verdict() == Verdict::Accepted
            && self
                .edits
                .iter()
                .all(|edit| edit.kind == EditKind::Defaulted)
    }
}

/// Writes a value to one node of a schema: a create, or an update of `old`.
pub fn write(schema: &Schema, value: &Json, old: Option<&Json>) -> Write {
    let (mut stored, mut edits) = (value.clone(), Vec::new());
    coerce::decode(schema, &mut stored, coerce::Place::Inner, &mut edits);
    let mut old = old.cloned();
    if let Some(old) = &mut old {
        coerce::decode(schema, old, coerce::Place::Inner, &mut Vec::new());
    }
    let faults = validate::faults(schema, &stored, old.as_ref(), false);
    Write {
        stored,
        edits,
        faults,
    }
}

/// Holds a value to the keywords alone, as a branch of `oneOf` does: no pruning, defaults, list types or CEL.
pub fn check(schema: &Schema, value: &Json) -> Verdict {
    Verdict::of(&validate::keyword_faults(schema, value))
}
