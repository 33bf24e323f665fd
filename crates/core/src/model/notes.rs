//! The texts in which a chart speaks to its users.

/// The annotation in which Artifact Hub looks for the changes of a release.
pub const ANNOTATION: &str = "artifacthub.io/changes";

/// Everything in which one version of a chart may tell users of an upgrade.
#[derive(Debug, Clone, Default)]
pub struct NotesFiles {
    /// The Markdown files.
    pub files: Vec<NamedText>,
    /// The value of [`ANNOTATION`], under the name of `Chart.yaml`.
    pub annotation: Option<NamedText>,
    /// The chart's kustomizations, which a note may tell users to apply.
    pub kustomizations: Vec<NamedText>,
}

/// A text, and the name of its file in reports.
#[derive(Debug, Clone)]
pub struct NamedText {
    pub name: String,
    pub text: String,
}
