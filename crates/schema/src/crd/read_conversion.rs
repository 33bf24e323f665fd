//! Reads `spec.conversion`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Map, json};

use super::Crd;
use super::fields::Reader;
use crate::yaml::{Json, Node};

/// Go does not ask that the unused bits at the end are zero.
const GO_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

impl Reader {
    pub fn conversion(&mut self, crd: &mut Crd, node: Node) {
        let line = node.line;
        let mut strategy = None;
        let mut webhook = Map::new();
        for (key, value) in self.entries("conversion", node) {
            match key.as_ref() {
                "strategy" => strategy = self.text(&key, value),
                "webhook" if !self.legacy => {
                    for (key, value) in self.entries(&key, value) {
                        self.webhook_key(&mut webhook, &key, value);
                    }
                }
                "webhookClientConfig" if self.legacy => {
                    self.webhook_key(&mut webhook, "clientConfig", value)
                }
                "conversionReviewVersions" if self.legacy => {
                    self.webhook_key(&mut webhook, &key, value)
                }
                _ => self.unknown(format!("spec.conversion.{key}"), &value, &mut crd.unknown),
            }
        }
        let has_reviews = webhook
            .get("conversionReviewVersions")
            .is_some_and(|reviews| *reviews != json!([]));
        match strategy.as_deref() {
            Some("Webhook") => {
                if self.legacy {
                    webhook
                        .entry("conversionReviewVersions")
                        .or_insert(json!(["v1beta1"]));
                }
                crd.webhook = Some(webhook.into());
            }
            Some("None") | None if self.legacy => {}
            Some("None") | None if has_reviews || webhook.contains_key("clientConfig") => {
                self.defect(line, "a conversion webhook needs `strategy: Webhook`");
            }
            Some("None") => {}
            _ => self.defect(line, "the conversion strategy must be None or Webhook"),
        }
    }

    fn webhook_key(&mut self, webhook: &mut Map<String, Json>, key: &str, node: Node) {
        let value = match key {
            "clientConfig" => self.client(node),
            "conversionReviewVersions" => self.names(key, node).into(),
            _ => self.unknown_in("webhook", key, &node),
        };
        webhook.insert(key.to_owned(), value);
    }

    /// An empty `caBundle` is none.
    fn client(&mut self, node: Node) -> Json {
        let mut client = Map::new();
        for (key, node) in self.entries("clientConfig", node) {
            let line = node.line;
            let value = match key.as_ref() {
                "url" => self.name(&key, node).into(),
                "service" => self.service(node),
                "caBundle" => {
                    let Some(text) = self.text(&key, node) else {
                        continue;
                    };
                    if GO_BASE64.decode(text.replace(['\r', '\n'], "")).is_err() {
                        self.defect(line, "`caBundle` must be base64");
                    }
                    text.into()
                }
                _ => self.unknown_in("clientConfig", &key, &node),
            };
            client.insert(key.into_owned(), value);
        }
        client.into()
    }

    fn service(&mut self, node: Node) -> Json {
        let mut service = Map::new();
        for (key, node) in self.entries("service", node) {
            let value = match key.as_ref() {
                "name" | "namespace" | "path" => self.name(&key, node).into(),
                "port" => self.count(&key, node).into(),
                _ => self.unknown_in("service", &key, &node),
            };
            service.insert(key.into_owned(), value);
        }
        service.entry("port").or_insert(json!(443));
        service.into()
    }

    /// Records an unknown key, and returns its value to be kept in the webhook.
    fn unknown_in(&mut self, parent: &str, key: &str, node: &Node) -> Json {
        self.unknown(format!("{parent}.{key}"), node, &mut BTreeMap::new());
        node.to_json()
    }
}
