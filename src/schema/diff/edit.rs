//! A change in the making.

use crate::report::{Change, Impact, Witness};
use crate::rules::Rule;
use crate::schema::witness::Verdict;
use crate::yaml::Json;

/// The longest value that a message quotes whole.
const QUOTED_CHARS: usize = 80;

/// A change with its rule's usual impact. The CRD, version, path and file are filled in on the way up.
pub fn edit(rule: Rule, line: u32, message: impl Into<String>) -> Change {
    Change {
        rule,
        impact: rule.description().impact.unwrap_or(Impact::Risky),
        crd: String::new(),
        version: None,
        path: None,
        old: Json::Null,
        new: Json::Null,
        message: message.into(),
        file: String::new(),
        line: (line > 0).then_some(line),
        witness: None,
        undecided: false,
        hint: None,
        marks: Vec::new(),
        ignored: None,
    }
}

/// A change to one value, where null stands for absence.
pub fn replaced(
    rule: Rule,
    line: u32,
    what: &str,
    old: impl Into<Json>,
    new: impl Into<Json>,
) -> Change {
    let (old, new) = (old.into(), new.into());
    let message = match (&old, &new) {
        (Json::Null, new) => format!("{what} {} added", quoted(new)),
        (old, Json::Null) => format!("{what} {} removed", quoted(old)),
        (old, new) => format!("{what} changed from {} to {}", quoted(old), quoted(new)),
    };
    edit(rule, line, message).values(old, new)
}

/// A value on one line.
pub fn quoted(value: &Json) -> String {
    let text = match value {
        Json::String(text) => format!(
            "`{}`",
            text.trim_end()
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" ")
        ),
        other => other.to_string(),
    };
    if text.chars().count() <= QUOTED_CHARS {
        return text;
    }
    let start: String = text.chars().take(QUOTED_CHARS - 4).collect();
    format!("{start}...{}", if value.is_string() { "`" } else { "" })
}

/// The members of `these` that `those` lacks.
pub fn missing_from<'a, T: Eq + std::hash::Hash>(these: &'a [T], those: &[T]) -> Vec<&'a T> {
    let those: std::collections::HashSet<_> = those.iter().collect();
    these
        .iter()
        .filter(|member| !those.contains(member))
        .collect()
}

impl Change {
    pub(super) fn values(self, old: impl Into<Json>, new: impl Into<Json>) -> Self {
        Self {
            old: old.into(),
            new: new.into(),
            ..self
        }
    }

    pub(super) fn with_impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }

    pub(super) fn at(self, path: String) -> Self {
        Self {
            path: Some(if path.is_empty() {
                ".".to_owned()
            } else {
                path
            }),
            ..self
        }
    }

    /// Sets the impact from a verdict. `least` is the impact if no object is hurt.
    pub(super) fn judged(self, verdict: Verdict, least: Impact) -> Self {
        match verdict {
            Verdict::Safe => self.with_impact(least),
            Verdict::Undecided => Self {
                impact: Impact::Risky,
                undecided: least < Impact::Risky,
                ..self
            },
            Verdict::Harmful(witness) => Self {
                impact: Impact::Breaking,
                witness,
                ..self
            },
        }
    }

    /// Makes the change breaking if there is a witness.
    pub(super) fn shown_by(self, witness: Option<Witness>) -> Self {
        Self {
            impact: if witness.is_some() {
                Impact::Breaking
            } else {
                self.impact
            },
            witness,
            ..self
        }
    }

    /// Takes over the verdict of the worst of some edits that are all part of this one.
    pub(super) fn standing_for(self, parts: Vec<Change>) -> Self {
        match parts
            .into_iter()
            .rev()
            .max_by_key(|part| (part.impact, part.witness.is_some(), !part.undecided))
        {
            Some(worst) if worst.impact > self.impact => Self {
                impact: worst.impact,
                witness: worst.witness,
                undecided: worst.undecided,
                ..self
            },
            _ => self,
        }
    }
}
