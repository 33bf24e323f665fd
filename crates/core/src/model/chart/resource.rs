//! An object of a release that is not a CRD.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::annotations::{self, HookEvent, Operation};
use crate::schema::crd::Crd;
use crate::yaml::{Json, Node};

/// A rendered object that is not a CRD.
#[derive(Debug, Clone)]
pub struct Resource {
    /// The template, as Helm names it after `# Source:`.
    pub template: String,
    /// The template, as reports name it.
    pub file: String,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    pub kept: bool,
    pub hooks: Vec<HookEvent>,
    pub body: Json,
}

impl Resource {
    pub fn read(document: &Node, template: &str, file: &str) -> Self {
        let text = |path: &[&str]| document.text_at(path).unwrap_or_default().to_owned();
        Self {
            template: template.into(),
            file: file.into(),
            api_version: text(&["apiVersion"]),
            kind: text(&["kind"]),
            name: text(&["metadata", "name"]),
            namespace: Some(text(&["metadata", "namespace"]))
                .filter(|namespace| !namespace.is_empty()),
            kept: annotations::has_keep(document),
            hooks: HookEvent::all_of(document),
            body: document.to_json(),
        }
    }

    /// The API group and version.
    pub fn api(&self) -> (&str, &str) {
        self.api_version
            .split_once('/')
            .unwrap_or(("", &self.api_version))
    }

    pub fn is_of(&self, crd: &Crd) -> bool {
        self.api().0 == crd.group && self.kind == crd.names.kind
    }

    /// What tells it apart from other objects of a release in `namespace`.
    pub fn identity<'a>(&'a self, namespace: &'a str) -> [&'a str; 4] {
        [
            self.api().0,
            &self.kind,
            self.namespace.as_deref().unwrap_or(namespace),
            &self.name,
        ]
    }

    pub fn is_hook(&self) -> bool {
        !self.hooks.is_empty()
    }

    pub fn runs_at(&self, event: HookEvent) -> bool {
        self.hooks.contains(&event)
    }

    pub fn is_hook_of(&self, operation: Operation) -> bool {
        self.hooks.iter().any(|event| event.is_part_of(operation))
    }

    /// Whether an upgrade has written this by the time that it waits for `job`.
    pub fn is_written_before(&self, job: &Self) -> bool {
        let (pre, post) = (
            HookEvent::Pre(Operation::Upgrade),
            HookEvent::Post(Operation::Upgrade),
        );
        // Hooks of one weight go by name, and those of one name by kind, which has a Job last.
        let is_earlier =
            |event| self.runs_at(event) && (self.weight(), &self.name) <= (job.weight(), &job.name);
        if job.runs_at(pre) {
            is_earlier(pre)
        } else {
            !self.is_hook() || self.runs_at(pre) || is_earlier(post)
        }
    }

    /// Whether it is in the cluster once its release is installed.
    pub fn stays(&self) -> bool {
        let has_run = self.is_hook_of(Operation::Install) || self.is_hook_of(Operation::Upgrade);
        !self.is_hook() || (has_run && !self.delete_policy().contains("hook-succeeded"))
    }

    pub fn delete_policy(&self) -> &str {
        let policy = &self.body["metadata"]["annotations"]["helm.sh/hook-delete-policy"];
        policy.as_str().unwrap_or("before-hook-creation")
    }

    fn weight(&self) -> i64 {
        let weight = &self.body["metadata"]["annotations"]["helm.sh/hook-weight"];
        weight
            .as_str()
            .and_then(|it| it.parse().ok())
            .or(weight.as_i64())
            .unwrap_or(0)
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    /// The files of a ConfigMap under `data` or `binaryData`, each with its name.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = (&str, &str)> {
        let files = self.body[key].as_object().into_iter().flatten();
        files.filter_map(|(name, text)| Some((name.as_str(), text.as_str()?)))
    }
}

/// The items of a list in a manifest, which may be absent.
pub fn members(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// A Secret's `data` as the server stores it, with `stringData` folded in.
pub fn secret_data(secret: &Json) -> serde_json::Map<String, Json> {
    let mut data = secret["data"].as_object().cloned().unwrap_or_default();
    let written = secret["stringData"].as_object().into_iter().flatten();
    data.extend(written.map(|(key, text)| {
        (
            key.clone(),
            json!(BASE64_STANDARD.encode(text.as_str().unwrap_or_default())),
        )
    }));
    data
}
