//! Reads an entry of `spec.versions`.

use std::collections::BTreeMap;

use super::fields::Reader;
use super::root::RootSchema;
use super::{Scale, Version};
use crate::yaml::{Json, Node};

/// Keys that the API does not have, by their path.
type UnknownKeys = BTreeMap<String, Json>;

/// The keys whose lines are kept.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "name", "served", "storage", "deprecated", "deprecationWarning", "schema", "subresources", "status", "scale",
    "additionalPrinterColumns", "selectableFields",
];

impl Reader {
    /// `shared` has what a v1beta1 CRD says for all of its versions.
    pub fn version(&mut self, node: Node, shared: &Version, unknown: &mut UnknownKeys) -> Version {
        let schema = node.get("schema").and_then(|it| it.get("openAPIV3Schema"));
        if !self.legacy && schema.is_none_or(Node::is_null) {
            self.defect(node.line, "a version needs `schema.openAPIV3Schema`");
        }
        let mut version = Version {
            name: String::new(),
            ..shared.clone()
        };
        version.lines.start = node.get("name").map_or(node.line, |name| name.line);
        for (key, value) in self.entries("versions[]", node) {
            self.version_key(&mut version, &key, value, unknown);
        }
        version
    }

    pub fn version_key(
        &mut self,
        version: &mut Version,
        key: &str,
        value: Node,
        unknown: &mut UnknownKeys,
    ) {
        version.lines.note(KEYS, key, value.line);
        match key {
            "name" => version.name = self.name(key, value),
            "served" => version.served = self.flag(key, value),
            "storage" => version.storage = self.flag(key, value),
            "deprecated" => version.deprecated = self.flag(key, value),
            "deprecationWarning" => version.deprecation_warning = self.text(key, value),
            "schema" | "subresources" => self.section(version, key, value, unknown),
            "additionalPrinterColumns" => {
                let columns = self.list(key, value).into_iter();
                version.printer_columns = columns.map(|column| self.column(column)).collect();
            }
            "selectableFields" => {
                version.selectable_fields = self.selectable_fields(value, unknown)
            }
            _ => {
                let path = format!("spec.versions[{}].{key}", version.name);
                self.unknown(path, &value, unknown);
            }
        }
    }

    /// Reads `schema` or `subresources`.
    fn section(
        &mut self,
        version: &mut Version,
        section: &str,
        node: Node,
        unknown: &mut UnknownKeys,
    ) {
        for (key, value) in self.entries(section, node) {
            version.lines.note(KEYS, &key, value.line);
            match (section, key.as_ref()) {
                ("schema", "openAPIV3Schema") => version.schema = RootSchema::read(self, value),
                ("subresources", "scale") => version.scale = Some(self.scale(value, unknown)),
                ("subresources", "status") => {
                    version.status = true;
                    for (name, value) in self.entries(&key, value) {
                        self.unknown(format!("subresources.status.{name}"), &value, unknown);
                    }
                }
                _ => {
                    let path = format!("spec.versions[{}].{section}.{key}", version.name);
                    self.unknown(path, &value, unknown);
                }
            }
        }
    }

    fn selectable_fields(&mut self, node: Node, unknown: &mut UnknownKeys) -> Vec<String> {
        let mut paths = Vec::new();
        for field in self.list("selectableFields", node) {
            let mut path = String::new();
            for (key, value) in self.entries("selectableFields", field) {
                match key.as_ref() {
                    "jsonPath" => path = self.name(&key, value),
                    _ => self.unknown(format!("selectableFields[].{key}"), &value, unknown),
                }
            }
            paths.push(path);
        }
        paths
    }

    fn scale(&mut self, node: Node, unknown: &mut UnknownKeys) -> Scale {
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
            let key = match key.as_ref() {
                "JSONPath" if self.legacy => "jsonPath",
                key => key,
            };
            match key {
                "name" | "type" | "format" | "description" | "jsonPath" => {
                    if let Some(text) = self.text(key, value) {
                        column.insert(key.to_owned(), text.into());
                    }
                }
                "priority" => {
                    if let Some(priority) = self.count(key, value)
                        && priority != 0
                    {
                        column.insert(key.to_owned(), priority.into());
                    }
                }
                _ => self.unknown(key.to_owned(), &value, &mut column),
            }
        }
        column.into_iter().collect()
    }
}
