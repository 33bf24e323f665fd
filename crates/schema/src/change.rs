//! What a comparison of two CRDs gives.

use serde::Serialize;

use crate::crd::SchemaPath;
use crate::kinds::{Effect, Impact, Mark};
use crate::rules::Rule;
use crate::yaml::Json;

/// One edit to a CRD. A change is a fact; what the release has to do about it is a finding.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// The kind of edit.
    #[cfg_attr(feature = "json-schema", schemars(with = "String"))]
    pub rule: Rule,
    /// Whom it hurts.
    pub impact: Impact,
    /// The CRD's name.
    pub crd: String,
    /// The API version, unless the change is to the CRD as a whole.
    pub version: Option<String>,
    /// The field, with `[]` for the items of a list and `.*` for the values of a map.
    pub path: Option<String>,
    /// The value before, or null.
    pub old: Json,
    /// The value after, or null.
    pub new: Json,
    /// What happened, without the CRD, version and path.
    pub message: String,
    /// The file in the new chart, or for a removed CRD in the old one.
    pub file: String,
    /// The line, or for a removal that of the nearest parent.
    pub line: Option<u32>,
    /// An object that shows the harm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// True where the impact is `risky` only because the question could not be decided.
    pub undecided: bool,
    /// A guess at what was meant, such as a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Why a change may matter less.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
    /// The reason that the configuration gives for leaving it out of the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored: Option<String>,
    /// Whether the branch under review brought it. `None` where there is no such branch.
    pub introduced: Option<bool>,
    /// What the reports for people need beside these.
    #[serde(skip)]
    #[doc(hidden)]
    pub details: Box<Details>,
}

/// The facts of a [`Change`] that its JSON has only as text.
#[derive(Debug, Clone)]
pub struct Details {
    /// The field.
    pub path: Option<SchemaPath>,
    /// The keyword that differs, or the name of the field that came or went.
    pub key: Option<String>,
    /// For a breaking change, where that key is written.
    pub location: Option<KeyLocation>,
    /// How much the message shows of the old and the new value.
    pub quoting: Quoting,
    /// The type of Kubernetes that the change lies in, as a note calls it.
    pub embedded_type: Option<&'static str>,
}

/// How much a message shows of the values that it is about.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quoting {
    /// It describes them in its own words.
    None,
    /// It has them in full.
    Whole,
    /// One was too long.
    Cut,
}

impl Impact {
    /// That of the worst of `changes`.
    #[doc(hidden)]
    pub fn of<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let impacts = changes.into_iter().map(|change| change.impact);
        impacts.max().unwrap_or_default()
    }
}

impl Change {
    /// The change as a release answers for it. A harmless default, or a new field beside unknown ones, can alter or refuse
    /// some object, but leaves users nothing to do.
    #[doc(hidden)]
    pub fn in_practice(self) -> Self {
        let most = if self.marks.contains(&Mark::HarmlessDefault) {
            Impact::Compatible
        } else if !self.marks.contains(&Mark::BesideUnknown) {
            return self;
        } else if self.new.get("default").is_some() {
            Impact::Risky
        } else {
            Impact::Compatible
        };
        Self {
            impact: self.impact.min(most),
            witness: None,
            undecided: false,
            ..self
        }
    }

    /// The same change, with `file` as the file of the old CRD.
    #[doc(hidden)]
    pub fn with_old_file(mut self, file: &str) -> Self {
        if let Some(old) = self
            .details
            .location
            .as_mut()
            .and_then(|it| it.old.as_mut())
        {
            old.file = file.into();
        }
        self
    }
}

/// A complete custom resource that the old CRD stores intact and the new one does not.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Witness {
    /// What the new CRD does to it.
    pub effect: Effect,
    /// The object, ready for `kubectl apply --dry-run=server`.
    pub object: Json,
    /// For a transition rule, what the object is then updated to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated: Option<Json>,
    /// The offending part, in one line.
    pub summary: String,
}

/// Where a key is written in the old chart and in the new one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct KeyLocation {
    /// `None` for the first key of the line.
    pub key: Option<String>,
    pub old: Option<Position>,
    pub new: Option<Position>,
}

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}
