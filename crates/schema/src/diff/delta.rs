//! One difference between two CRDs, before it is told which CRD and file it belongs to.

use std::collections::HashSet;
use std::hash::Hash;

use super::embedded::embedded_type;
use super::key::Key;
use crate::change::{Change, Details, Quoting, Witness};
use crate::crd::{Crd, SchemaPath, Step, Version};
use crate::kinds::{Impact, Mark};
use crate::rules::Rule;
use crate::witness::Safety;
use crate::yaml::Json;

/// The longest value that a message quotes whole.
const QUOTED_CHARS: usize = 78;
/// How much is shown of what comes before a difference.
const CONTEXT_CHARS: usize = 20;

/// The fields mean what they do in [`Change`].
#[derive(Clone)]
pub struct Delta {
    pub rule: Rule,
    pub impact: Impact,
    pub version: Option<String>,
    pub path: Option<SchemaPath>,
    pub key: Key,
    pub old: Json,
    pub new: Json,
    pub message: String,
    pub quoting: Quoting,
    pub witness: Option<Witness>,
    pub undecided: bool,
    pub hint: Option<String>,
    /// Those that the place of the difference does not show.
    pub marks: Vec<Mark>,
}

impl Delta {
    /// A difference with its rule's usual impact.
    pub fn new(rule: Rule, key: Key, message: impl Into<String>) -> Self {
        Self {
            rule,
            impact: rule.description().impact.unwrap_or(Impact::Risky),
            version: None,
            path: None,
            key,
            old: Json::Null,
            new: Json::Null,
            message: message.into(),
            quoting: Quoting::None,
            witness: None,
            undecided: false,
            hint: None,
            marks: Vec::new(),
        }
    }

    /// A difference in one value, where null stands for absence.
    pub fn replaced(
        rule: Rule,
        key: Key,
        what: &str,
        old: impl Into<Json>,
        new: impl Into<Json>,
    ) -> Self {
        let old = old.into();
        let new = new.into();
        let message = match (&old, &new) {
            (Json::Null, new) => format!("{what} {} added", quoted(new)),
            (old, Json::Null) => format!("{what} {} removed", quoted(old)),
            (old, new) => {
                let [old, new] = quoted_apart(old, new);
                format!("{what} changed from {old} to {new}")
            }
        };
        let quoting = if is_long(&old) || is_long(&new) {
            Quoting::Cut
        } else {
            Quoting::Whole
        };
        Self {
            quoting,
            ..Self::new(rule, key, message).values(old, new)
        }
    }

    pub fn values(self, old: impl Into<Json>, new: impl Into<Json>) -> Self {
        Self {
            old: old.into(),
            new: new.into(),
            ..self
        }
    }

    pub fn with_impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }

    pub fn marked(mut self, mark: Mark) -> Self {
        self.marks.push(mark);
        self
    }

    pub fn with_message(self, message: String) -> Self {
        Self { message, ..self }
    }

    pub fn in_version(self, name: &str) -> Self {
        Self {
            version: Some(name.to_owned()),
            ..self
        }
    }

    pub fn at(self, path: SchemaPath) -> Self {
        Self {
            path: Some(path),
            ..self
        }
    }

    /// Sets the impact from what a search found. `least` is the impact if no object is hurt.
    pub fn judged(self, safety: Safety, least: Impact) -> Self {
        match safety {
            Safety::Safe => self.with_impact(least),
            Safety::Undecided => Self {
                impact: Impact::Risky,
                undecided: least < Impact::Risky,
                ..self
            },
            Safety::Harmful(witness) => Self {
                impact: Impact::Breaking,
                witness,
                ..self
            },
        }
    }

    /// Makes the difference breaking if there is a witness.
    pub fn shown_by(self, witness: Option<Witness>) -> Self {
        if witness.is_none() {
            return self;
        }
        Self {
            impact: Impact::Breaking,
            witness,
            ..self
        }
    }

    /// Lowers the impact to `most`, for a difference that no request can meet.
    pub fn capped(self, most: Impact) -> Self {
        if self.impact <= most {
            return self;
        }
        Self {
            impact: most,
            witness: None,
            undecided: false,
            ..self
        }
    }

    /// Takes the impact and witness of the worst of `parts`, which are consequences of this one edit.
    pub fn with_worst_of(self, parts: Vec<Self>) -> Self {
        // Of equals, `max_by_key` takes the last, and the first is wanted.
        let worst = parts
            .into_iter()
            .rev()
            .max_by_key(|part| (part.impact, part.witness.is_some(), !part.undecided));
        match worst {
            Some(worst) if worst.impact > self.impact => Self {
                impact: worst.impact,
                witness: worst.witness,
                undecided: worst.undecided,
                ..self
            },
            _ => self,
        }
    }

    pub fn into_change(
        self,
        crd: &str,
        file: &str,
        old: Option<&Crd>,
        new: Option<&Crd>,
    ) -> Change {
        let versions = [old, new].map(|crd| crd?.version(self.version.as_deref()?));
        let embedded_type = match (versions, &self.path) {
            ([Some(old), Some(new)], Some(path)) => {
                embedded_type(self.rule, path, &old.schema, &new.schema)
            }
            _ => None,
        };
        let is_breaking = self.impact == Impact::Breaking;
        let first_step = self.path.as_ref().and_then(|path| path.0.first());
        let mut marks = self.marks;
        if is_breaking && matches!(first_step, Some(Step::Field(name)) if name == "status") {
            marks.push(Mark::Status);
        }
        if is_breaking && versions[0].is_some_and(Version::is_alpha) {
            marks.push(Mark::Alpha);
        }
        if embedded_type.is_some() {
            marks.push(Mark::Embedded);
        }
        let location = self.key.location(file).filter(|_| is_breaking);
        Change {
            marks,
            rule: self.rule,
            impact: self.impact,
            crd: crd.to_owned(),
            version: self.version,
            path: self.path.as_ref().map(SchemaPath::to_string),
            old: self.old,
            new: self.new,
            message: self.message,
            file: file.to_owned(),
            line: (self.key.line > 0).then_some(self.key.line),
            witness: self.witness,
            undecided: self.undecided,
            hint: self.hint,
            ignored: None,
            introduced: None,
            details: Box::new(Details {
                path: self.path,
                key: self.key.name,
                location,
                quoting: self.quoting,
                embedded_type,
            }),
        }
    }
}

fn one_line(value: &Json) -> String {
    match value {
        Json::String(text) => {
            let lines: Vec<_> = text.trim_end().lines().map(str::trim).collect();
            lines.join(" ")
        }
        other => other.to_string(),
    }
}

fn is_long(value: &Json) -> bool {
    one_line(value).chars().count() > QUOTED_CHARS
}

/// A value on one line, which is cut if it is long.
pub fn quoted(value: &Json) -> String {
    quoted_part(value, &one_line(value))
}

/// Two values as [`quoted`] has them, but long ones from near their first difference.
fn quoted_apart(old: &Json, new: &Json) -> [String; 2] {
    if !is_long(old) && !is_long(new) {
        return [quoted(old), quoted(new)];
    }
    let [before, after] = from_first_difference(&one_line(old), &one_line(new));
    [quoted_part(old, &before), quoted_part(new, &after)]
}

fn quoted_part(value: &Json, part: &str) -> String {
    let mut shown: String = part.chars().take(QUOTED_CHARS).collect();
    if shown.len() < part.len() {
        shown += "...";
    }
    if value.is_string() {
        format!("`{shown}`")
    } else {
        shown
    }
}

/// Two texts with `...` in place of most of the start that they share.
pub fn from_first_difference(old: &str, new: &str) -> [String; 2] {
    let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b);
    let skipped = shared.count().saturating_sub(CONTEXT_CHARS);
    [old, new].map(|text| match skipped {
        0..=3 => text.to_owned(),
        _ => "...".chars().chain(text.chars().skip(skipped)).collect(),
    })
}

/// The members of `these` that `those` lacks.
pub fn missing_from<'a, T: Eq + Hash>(these: &'a [T], those: &[T]) -> Vec<&'a T> {
    let those: HashSet<_> = those.iter().collect();
    these
        .iter()
        .filter(|member| !those.contains(member))
        .collect()
}
