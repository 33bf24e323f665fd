//! What the server answers to a write, and why.

use std::fmt;

use crate::apiserver::Path;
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

/// How the server alters a value.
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
    pub(crate) ratcheted: bool,
}

impl Fault {
    /// Whether the server surely rejects the write for this.
    pub(crate) fn rejects(&self) -> bool {
        self.sure && !self.ratcheted
    }

    /// After such a fault the server skips every CEL rule.
    pub(crate) fn stops_rules(&self) -> bool {
        matches!(
            self.cause,
            Cause::Required(_)
                | Cause::Keyword("type" | "enum" | "maxLength" | "maxItems" | "maxProperties")
        )
    }
}

/// The constraint that a value fails.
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

/// Whether the server takes a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Accepted,
    Rejected,
    /// Every fault is doubtful.
    Unknown,
}

impl Admission {
    pub(super) fn of(faults: &[Fault]) -> Self {
        if faults.iter().any(Fault::rejects) {
            Self::Rejected
        } else if faults.iter().all(|fault| fault.ratcheted) {
            Self::Accepted
        } else {
            Self::Unknown
        }
    }
}

impl Write {
    /// Whether the server takes it.
    pub fn verdict(&self) -> Admission {
        Admission::of(&self.faults)
    }

    /// The first fault for which the server surely rejects the write.
    pub(crate) fn rejection(&self) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.rejects())
    }

    /// Whether the write is accepted and all that was sent is kept. Defaults may have been added.
    pub fn intact(&self) -> bool {
        self.verdict() == Admission::Accepted
            && self
                .edits
                .iter()
                .all(|edit| edit.kind == EditKind::Defaulted)
    }
}
