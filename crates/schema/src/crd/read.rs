//! Reads a CRD, down to its versions.

use std::collections::BTreeMap;

use super::fields::Reader;
use super::{Crd, Defect, Holding, Schema, Type, Version};
use crate::yaml::Node;

/// Metadata that the server or a client sets, and that says nothing of the API.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generateName", "generation",
    "managedFields", "namespace", "ownerReferences", "resourceVersion", "selfLink", "uid",
];

/// The keys whose lines are kept.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "name", "labels", "annotations", "finalizers", "group", "names", "scope", "versions", "conversion", "preserveUnknownFields",
    "kind", "listKind", "plural", "singular", "shortNames", "categories",
];

/// Whether a document claims to be a CRD.
pub fn is_crd(document: &Node) -> bool {
    document.text_at(&["kind"]) == Some("CustomResourceDefinition")
}

impl Crd {
    /// Reads as much of a CRD as makes sense, and lists the keys and values that do not. What is wrong with the
    /// CRD that it returns is for `apiserver::assess` to say.
    pub fn read(document: Node) -> (Self, Vec<Defect>) {
        Self::read_as(document, Holding::Whole)
    }

    /// As [`Self::read`], with a choice of how the schemas are kept.
    pub fn read_as(document: Node, holding: Holding) -> (Self, Vec<Defect>) {
        let legacy = document.text_at(&["apiVersion"]) == Some("apiextensions.k8s.io/v1beta1");
        let mut reader = Reader::new(legacy, holding);
        let crd = reader.crd(document);
        reader.defects.sort();
        reader.defects.dedup();
        (crd, reader.defects)
    }
}

impl Reader {
    fn crd(&mut self, document: Node) -> Crd {
        let mut crd = Crd {
            preserve_unknown_fields: self.legacy,
            namespaced: true,
            ..Crd::default()
        };
        crd.written.legacy_api = self.legacy;
        crd.lines.start = document.line;
        if !self.legacy && document.text_at(&["apiVersion"]) != Some("apiextensions.k8s.io/v1") {
            self.defect(
                document.line,
                "`apiVersion` must be apiextensions.k8s.io/v1",
            );
        }
        for (key, value) in self.entries("the document", document) {
            match key.as_ref() {
                "apiVersion" | "kind" | "status" => {}
                "metadata" => self.metadata(&mut crd, value),
                "spec" => self.spec(&mut crd, value),
                _ => self.unknown(key.into_owned(), &value, &mut crd.unknown),
            }
        }
        crd
    }

    fn metadata(&mut self, crd: &mut Crd, node: Node) {
        for (key, value) in self.entries("metadata", node) {
            crd.lines.note(KEYS, &key, value.line);
            match key.as_ref() {
                "name" => crd.name = self.name(&key, value),
                "labels" => crd.labels = self.texts(&key, value),
                "annotations" => crd.annotations = self.texts(&key, value),
                "finalizers" => crd.written.finalizers = self.names(&key, value),
                "creationTimestamp"
                    if !value
                        .text()
                        .is_some_and(|text| text.starts_with(char::is_numeric)) =>
                {
                    self.defect(
                        value.line,
                        "`creationTimestamp` must be a time, or null without quotes",
                    );
                }
                key if BOOKKEEPING.contains(&key) => {}
                _ => self.unknown(format!("metadata.{key}"), &value, &mut crd.unknown),
            }
        }
    }

    fn texts(&mut self, key: &str, node: Node) -> BTreeMap<String, String> {
        self.map(key, node)
            .into_iter()
            .map(|(name, value)| (name.to_string(), self.name(&name, value)))
            .collect()
    }

    fn spec(&mut self, crd: &mut Crd, node: Node) {
        if !self.legacy && node.get("scope").is_none_or(Node::is_null) {
            self.defect(node.line, "`scope` is required");
        }
        // In v1beta1, what the spec says applies to every version that does not say it itself.
        let schema = Schema {
            kind: Some(Type::Object),
            preserve_unknown: true,
            ..Schema::default()
        };
        let mut shared = Version {
            schema: schema.into(),
            ..Version::default()
        };
        shared.lines.start = node.line;
        let mut versions = Vec::new();
        for (key, value) in self.entries("spec", node) {
            crd.lines.note(KEYS, &key, value.line);
            match (key.as_ref(), value.text()) {
                ("group", _) => crd.group = self.name(&key, value),
                ("names", _) => self.resource_names(crd, value),
                ("scope", Some(scope @ ("Namespaced" | "Cluster"))) => {
                    crd.namespaced = scope == "Namespaced"
                }
                ("scope", _) => self.defect(value.line, "`scope` must be Namespaced or Cluster"),
                ("versions", _) => versions = self.list(&key, value),
                ("conversion", _) => self.conversion(crd, value),
                ("preserveUnknownFields", _) => {
                    crd.preserve_unknown_fields = self.flag(&key, value)
                }
                ("version", _) if self.legacy => shared.name = self.name(&key, value),
                ("validation", _) if self.legacy => {
                    self.version_key(&mut shared, "schema", value, &mut crd.unknown)
                }
                ("subresources" | "additionalPrinterColumns" | "selectableFields", _)
                    if self.legacy =>
                {
                    self.version_key(&mut shared, &key, value, &mut crd.unknown);
                }
                _ => self.unknown(format!("spec.{key}"), &value, &mut crd.unknown),
            }
        }
        if versions.is_empty() && !shared.name.is_empty() {
            crd.versions.push(Version {
                served: true,
                storage: true,
                ..shared.clone()
            });
        }
        for node in versions {
            let version = self.version(node, &shared, &mut crd.unknown);
            crd.versions.push(version);
        }
        crd.written.version_order = crd.versions.iter().map(|it| it.name.clone()).collect();
        crd.versions.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn resource_names(&mut self, crd: &mut Crd, node: Node) {
        let names = &mut crd.names;
        for (key, value) in self.entries("names", node) {
            crd.lines.note(KEYS, &key, value.line);
            match key.as_ref() {
                "kind" => names.kind = self.name(&key, value),
                "listKind" => names.list_kind = self.name(&key, value),
                "plural" => names.plural = self.name(&key, value),
                "singular" => names.singular = self.name(&key, value),
                "shortNames" => names.short_names = self.names(&key, value),
                "categories" => names.categories = self.names(&key, value),
                _ => self.unknown(format!("spec.names.{key}"), &value, &mut crd.unknown),
            }
        }
        if names.singular.is_empty() {
            names.singular = names.kind.to_lowercase();
        }
        if names.list_kind.is_empty() {
            names.list_kind = format!("{}List", names.kind);
        }
    }
}
