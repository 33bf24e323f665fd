//! The typed, normalised CRD: `apiextensions` v1 and v1beta1 in one model, with the server's defaults filled in.

mod fields;
mod read;
mod read_schema;
mod schema;
mod structure;
mod validate;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use read_schema::{
    EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, VALIDATIONS,
};
pub use schema::{Additional, Lines, ListType, Range, Schema, Type, Validation};

use crate::yaml::{Json, Node};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Crd {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub group: String,
    pub names: Names,
    pub namespaced: bool,
    /// Sorted by name.
    pub versions: Vec<Version>,
    /// `spec.conversion.webhook` in its v1 layout, if the strategy is `Webhook`.
    pub webhook: Option<Json>,
    /// Whether nothing is pruned, as is the default in v1beta1.
    pub preserve_unknown_fields: bool,
    /// Keys that the model does not know, by their path.
    pub unknown: BTreeMap<String, Json>,
    pub lines: Lines,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Names {
    pub kind: String,
    pub list_kind: String,
    pub plural: String,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Version {
    pub name: String,
    pub served: bool,
    pub storage: bool,
    pub deprecated: bool,
    pub deprecation_warning: Option<String>,
    /// A version without a schema gets one that accepts and keeps everything.
    pub schema: Arc<Schema>,
    pub status: bool,
    pub scale: Option<Scale>,
    pub printer_columns: Vec<Json>,
    pub selectable_fields: Vec<String>,
    /// Stage, major and minor number, for a name such as `v2beta1`.
    maturity: Option<(u8, u64, u64)>,
    pub lines: Lines,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scale {
    pub spec_replicas: String,
    pub status_replicas: String,
    pub label_selector: Option<String>,
}

/// A reason for the API server to refuse a CRD.
#[derive(Debug, Clone, PartialEq)]
pub struct Defect {
    pub line: u32,
    pub message: String,
    /// Whether it is only a key that the API lacks, which a client that does not ask for strictness gets away with.
    pub is_unknown_key: bool,
}

impl Defect {
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
            is_unknown_key: false,
        }
    }
}

/// Whether a document claims to be a CRD.
pub fn is_crd(document: &Node) -> bool {
    document.text_at(&["kind"]) == Some("CustomResourceDefinition")
}

impl Crd {
    /// Reads as much of a CRD as makes sense, and lists what is wrong with the form of the rest.
    pub fn read(document: Node) -> (Self, Vec<Defect>) {
        let legacy = document.text_at(&["apiVersion"]) == Some("apiextensions.k8s.io/v1beta1");
        let mut reader = fields::Reader {
            legacy,
            defects: Vec::new(),
        };
        let crd = reader.crd(document);
        reader.validate(&crd);
        reader
            .defects
            .sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
        reader.defects.dedup();
        (crd, reader.defects)
    }

    pub fn version(&self, name: &str) -> Option<&Version> {
        self.versions.get(
            self.versions
                .binary_search_by(|version| version.name.as_str().cmp(name))
                .ok()?,
        )
    }

    pub fn storage_version(&self) -> Option<&Version> {
        self.versions.iter().find(|version| version.storage)
    }

    /// The served version that kubectl uses: GA, then beta, then alpha, and higher numbers first.
    pub fn preferred_version(&self) -> Option<&Version> {
        self.versions
            .iter()
            .filter(|version| version.served)
            .min_by_key(|version| Reverse(version.maturity))
    }
}

impl Version {
    pub fn is_alpha(&self) -> bool {
        matches!(self.maturity, Some((0, ..)))
    }
}

fn maturity(name: &str) -> Option<(u8, u64, u64)> {
    let name = name.strip_prefix('v')?;
    let staged = [(0, "alpha"), (1, "beta")]
        .into_iter()
        .find_map(|(rank, word)| Some((rank, name.split_once(word)?)));
    let (stage, (major, minor)) = staged.unwrap_or((2, (name, "0")));
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}
