//! Reads everything of a CRD but its schemas.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;

use super::fields::Reader;
use super::{Crd, Lines, Scale, Schema, Type, Version};
use crate::yaml::{Json, Node};

/// Metadata that the server or a client sets, and that says nothing of the API.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers", "generateName", "generation",
    "managedFields", "namespace", "ownerReferences", "resourceVersion", "selfLink", "uid",
];

/// The keys whose lines are kept.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "name", "labels", "annotations", "group", "names", "scope", "versions", "conversion", "preserveUnknownFields",
    "kind", "listKind", "plural", "singular", "shortNames", "categories", "served", "storage", "deprecated",
    "deprecationWarning", "schema", "subresources", "status", "scale", "additionalPrinterColumns", "selectableFields",
];

fn note(lines: &mut Lines, key: &str, node: &Node) {
    lines.keys.extend(
        KEYS.iter()
            .find(|known| **known == key)
            .map(|known| (*known, node.line)),
    );
}

impl Reader {
    pub fn crd(&mut self, document: Node) -> Crd {
        let mut crd = Crd {
            preserve_unknown_fields: self.legacy,
            namespaced: true,
            ..Crd::default()
        };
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
            note(&mut crd.lines, &key, &value);
            match key.as_ref() {
                "name" => crd.name = self.name(&key, value),
                "labels" => crd.labels = self.texts(&key, value),
                "annotations" => crd.annotations = self.texts(&key, value),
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
            schema: Arc::new(schema),
            ..Version::default()
        };
        shared.lines.start = node.line;
        let mut versions = Vec::new();
        for (key, value) in self.entries("spec", node) {
            note(&mut crd.lines, &key, &value);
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
            if !self.legacy
                && node
                    .get("schema")
                    .and_then(|it| it.get("openAPIV3Schema"))
                    .is_none_or(Node::is_null)
            {
                self.defect(node.line, "a version needs `schema.openAPIV3Schema`");
            }
            let mut version = Version {
                name: String::new(),
                ..shared.clone()
            };
            version.lines.start = node.get("name").map_or(node.line, |name| name.line);
            for (key, value) in self.entries("versions[]", node) {
                self.version_key(&mut version, &key, value, &mut crd.unknown);
            }
            crd.versions.push(version);
        }
        crd.versions
            .iter_mut()
            .for_each(|version| version.maturity = super::maturity(&version.name));
        crd.versions.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn resource_names(&mut self, crd: &mut Crd, node: Node) {
        let names = &mut crd.names;
        for (key, value) in self.entries("names", node) {
            note(&mut crd.lines, &key, &value);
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

    fn conversion(&mut self, crd: &mut Crd, node: Node) {
        let line = node.line;
        let (mut strategy, mut webhook) = (None, serde_json::Map::new());
        for (key, value) in self.entries("conversion", node) {
            match key.as_ref() {
                "strategy" => strategy = self.text(&key, value),
                "webhook" if !self.legacy => {
                    webhook = self
                        .entries(&key, value)
                        .into_iter()
                        .map(|(k, v)| (k.into_owned(), v.to_json()))
                        .collect();
                }
                "webhookClientConfig" if self.legacy => {
                    drop(webhook.insert("clientConfig".into(), value.to_json()))
                }
                "conversionReviewVersions" if self.legacy => {
                    drop(webhook.insert(key.into_owned(), value.to_json()))
                }
                _ => self.unknown(format!("spec.conversion.{key}"), &value, &mut crd.unknown),
            }
        }
        match strategy.as_deref() {
            Some("Webhook") => {
                if self.legacy {
                    webhook
                        .entry("conversionReviewVersions")
                        .or_insert(json!(["v1beta1"]));
                }
                if let Some(Json::Object(client)) = webhook.get_mut("clientConfig") {
                    client.retain(|_, value| !value.is_null() && value != "");
                    if let Some(Json::Object(service)) = client.get_mut("service") {
                        service.retain(|_, value| !value.is_null());
                        service.entry("port").or_insert(json!(443));
                    }
                }
                crd.webhook = Some(webhook.into());
            }
            Some("None") | None if webhook.is_empty() || self.legacy => {}
            Some("None") | None => {
                self.defect(line, "a conversion webhook needs `strategy: Webhook`")
            }
            Some(_) => self.defect(line, "the conversion strategy must be None or Webhook"),
        }
    }

    fn version_key(
        &mut self,
        version: &mut Version,
        key: &str,
        value: Node,
        unknown: &mut BTreeMap<String, Json>,
    ) {
        note(&mut version.lines, key, &value);
        match key {
            "name" => version.name = self.name(key, value),
            "served" => version.served = self.flag(key, value),
            "storage" => version.storage = self.flag(key, value),
            "deprecated" => version.deprecated = self.flag(key, value),
            "deprecationWarning" => version.deprecation_warning = self.text(key, value),
            "schema" | "subresources" => {
                for (inner, value) in self.entries(key, value) {
                    note(&mut version.lines, &inner, &value);
                    match (key, inner.as_ref()) {
                        ("schema", "openAPIV3Schema") => {
                            version.schema = Arc::new(self.schema(&inner, value))
                        }
                        ("subresources", "scale") => {
                            version.scale = Some(self.scale(value, unknown))
                        }
                        ("subresources", "status") => {
                            version.status = true;
                            for (name, value) in self.entries(&inner, value) {
                                self.unknown(
                                    format!("subresources.status.{name}"),
                                    &value,
                                    unknown,
                                );
                            }
                        }
                        _ => self.unknown(
                            format!("spec.versions[{}].{key}.{inner}", version.name),
                            &value,
                            unknown,
                        ),
                    }
                }
            }
            "additionalPrinterColumns" => {
                version.printer_columns = self
                    .list(key, value)
                    .into_iter()
                    .map(|it| self.column(it))
                    .collect();
            }
            "selectableFields" => {
                for field in self.list(key, value) {
                    for (name, value) in self.entries(key, field) {
                        match name.as_ref() {
                            "jsonPath" => version.selectable_fields.push(self.name(&name, value)),
                            _ => {
                                self.unknown(format!("selectableFields[].{name}"), &value, unknown)
                            }
                        }
                    }
                }
            }
            _ => self.unknown(
                format!("spec.versions[{}].{key}", version.name),
                &value,
                unknown,
            ),
        }
    }

    fn scale(&mut self, node: Node, unknown: &mut BTreeMap<String, Json>) -> Scale {
        let mut scale = Scale::default();
        for (key, value) in self.entries("scale", node) {
            match key.as_ref() {
                "specReplicasPath" => scale.spec_replicas = self.name(&key, value),
                "statusReplicasPath" => scale.status_replicas = self.name(&key, value),
                "labelSelectorPath" => scale.label_selector = self.text(&key, value),
                _ => self.unknown(format!("subresources.scale.{key}"), &value, unknown),
            }
        }
        scale
    }

    fn column(&mut self, node: Node) -> Json {
        let mut column = BTreeMap::<String, Json>::new();
        for (key, value) in self.entries("additionalPrinterColumns[]", node) {
            match if self.legacy && key == "JSONPath" {
                "jsonPath"
            } else {
                key.as_ref()
            } {
                key @ ("name" | "type" | "format" | "description" | "jsonPath") => {
                    column.extend(
                        self.text(key, value)
                            .map(|text| (key.to_owned(), text.into())),
                    );
                }
                "priority" => {
                    let priority = self.count(&key, value).filter(|priority| *priority != 0);
                    column.extend(priority.map(|priority| (key.into_owned(), priority.into())));
                }
                key => self.unknown(key.to_owned(), &value, &mut column),
            }
        }
        column.into_iter().collect()
    }
}
