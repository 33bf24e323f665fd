//! A CRD and its versions, down to their schemas.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Lines;
use super::root::RootSchema;
use crate::yaml::Json;

/// A CustomResourceDefinition. Two are equal if the server stores the same for both.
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
    pub written: Written,
    pub lines: Lines,
}

/// How a CRD is written. Like its lines, this takes no part in comparisons.
#[derive(Debug, Clone, Default)]
pub struct Written {
    /// Whether it is `apiextensions.k8s.io/v1beta1`.
    pub legacy_api: bool,
    pub(crate) finalizers: Vec<String>,
    /// The names of the versions in the order of the file, which a JSON patch goes by.
    pub version_order: Vec<String>,
}

impl PartialEq for Written {
    fn eq(&self, _: &Self) -> bool {
        true
    }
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

/// An entry of `spec.versions`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Version {
    pub name: String,
    pub served: bool,
    pub storage: bool,
    pub deprecated: bool,
    pub deprecation_warning: Option<String>,
    /// A version without a schema gets one that accepts and keeps everything.
    pub schema: RootSchema,
    pub status: bool,
    pub scale: Option<Scale>,
    pub printer_columns: Vec<Json>,
    pub selectable_fields: Vec<String>,
    pub lines: Lines,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scale {
    pub(crate) spec_replicas: String,
    pub(crate) status_replicas: String,
    pub(crate) label_selector: Option<String>,
}

impl Crd {
    /// The CRD for one piece of work on its schemas. Those that are packed stay so in `self`.
    pub fn unpacked(&self) -> Cow<'_, Self> {
        if !self.versions.iter().any(|it| it.schema.is_packed()) {
            return Cow::Borrowed(self);
        }
        let mut copy = self.clone();
        for version in &mut copy.versions {
            version.schema = RootSchema::Whole(version.schema.unpacked());
        }
        Cow::Owned(copy)
    }

    /// The version of this name.
    pub fn version(&self, name: &str) -> Option<&Version> {
        let found = self
            .versions
            .binary_search_by(|version| version.name.as_str().cmp(name));
        Some(&self.versions[found.ok()?])
    }

    /// The version in which objects are stored. A valid CRD has one.
    pub fn storage_version(&self) -> Option<&Version> {
        self.versions.iter().find(|version| version.storage)
    }

    /// The version of this name, if it is served.
    pub fn served_version(&self, name: &str) -> Option<&Version> {
        self.version(name).filter(|version| version.served)
    }

    /// The versions that are served.
    pub fn served_versions(&self) -> impl Iterator<Item = &Version> {
        self.versions.iter().filter(|version| version.served)
    }

    /// The served version in which objects show the most: the storage version, if that is served.
    pub fn fullest_version(&self) -> Option<&Version> {
        let storage = self.storage_version().filter(|storage| storage.served);
        storage.or(self.preferred_version())
    }

    /// The served version that kubectl uses: GA, then beta, then alpha, and higher numbers first.
    pub fn preferred_version(&self) -> Option<&Version> {
        self.versions
            .iter()
            .filter(|version| version.served)
            .min_by_key(|version| Reverse(Maturity::of(&version.name)))
    }
}

impl Version {
    pub(crate) fn is_alpha(&self) -> bool {
        Maturity::of(&self.name).is_some_and(|maturity| maturity.stability == Stability::Alpha)
    }
}

/// What a version name such as `v2beta1` says, ordered as Kubernetes prefers versions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Maturity {
    stability: Stability,
    major: u64,
    minor: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stability {
    Alpha,
    Beta,
    Stable,
}

impl Maturity {
    fn of(name: &str) -> Option<Self> {
        let numbers = name.strip_prefix('v')?;
        let (stability, major, minor) = if let Some((major, minor)) = numbers.split_once("alpha") {
            (Stability::Alpha, major, minor)
        } else if let Some((major, minor)) = numbers.split_once("beta") {
            (Stability::Beta, major, minor)
        } else {
            (Stability::Stable, numbers, "0")
        };
        Some(Self {
            stability,
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
        })
    }
}
