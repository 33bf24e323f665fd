//! What one version of a chart puts into a cluster.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use crate::report::Delivery;
use crate::schema::apiserver;
use crate::schema::crd::{Crd, Defect};
use crate::yaml::{Json, Node};

#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// Every CRD and variant, whether or not the values switch it on.
    pub crds: Vec<Shipped>,
    /// The text of the templated CRDs that have conditions inside their spec, with every branch taken.
    pub written: Vec<Shipped>,
    /// What else a fresh install renders, hooks included.
    pub resources: Vec<Resource>,
    /// Files in `crds/` that make `helm install` fail, with the reason.
    pub defects: Vec<(String, Defect)>,
    /// Whether Helm 3 would print the files of `crds/` with no `---` between them.
    pub crds_dir_runs_together: bool,
    /// Templates that did not render, so nothing is known of their resources.
    pub left_out: BTreeSet<String>,
    /// The keys of the values that can switch a CRD.
    pub gate_keys: BTreeSet<String>,
    pub remarks: Vec<String>,
}

/// A CRD and the way that a chart ships it.
#[derive(Debug, Clone)]
pub struct Shipped {
    pub crd: Arc<Crd>,
    /// Where it is written.
    pub file: String,
    pub delivery: Delivery,
    pub subchart: Option<String>,
    /// Whether the given values switch it on.
    pub enabled: bool,
    /// The settings that switch it on, each as `key=value`.
    pub gates: Vec<String>,
    pub kept: bool,
    /// Whether its template spells `keep` out, under no condition of its own.
    pub always_kept: bool,
    pub hooks: Vec<String>,
    /// Whether `kubectl apply -f` can take the file as it is, and gets only CRDs from it.
    pub plain_file: bool,
    /// Whether it was read from a template's text, because no values render it.
    pub unrendered: bool,
    /// Whether it is written as `apiextensions.k8s.io/v1beta1`.
    pub legacy_api: bool,
    /// Its size as compact JSON.
    pub json_bytes: usize,
    pub malformed: Vec<Defect>,
    pub refused: Arc<OnceLock<Vec<Defect>>>,
}

impl Shipped {
    /// Reads a CRD as one that is switched on, in `crds/`.
    pub fn read(document: Node, file: &str) -> Self {
        let (kept, hooks) = (is_kept(&document), hooks(&document));
        let json_bytes = document.json_bytes();
        let legacy_api = document
            .text_at(&["apiVersion"])
            .is_some_and(|api| api.ends_with("/v1beta1"));
        let (crd, malformed) = Crd::read(document);
        Self {
            kept,
            legacy_api,
            hooks,
            json_bytes,
            malformed,
            ..Self::of(Arc::new(crd), file)
        }
    }

    pub fn of(crd: Arc<Crd>, file: &str) -> Self {
        Self {
            crd,
            file: file.into(),
            delivery: Delivery::CrdsDir,
            subchart: None,
            enabled: true,
            gates: Vec::new(),
            kept: false,
            always_kept: false,
            hooks: Vec::new(),
            plain_file: false,
            unrendered: false,
            legacy_api: false,
            json_bytes: 0,
            malformed: Vec::new(),
            refused: Arc::default(),
        }
    }

    /// Why the server would refuse it.
    pub fn defects(&self) -> &[Defect] {
        if self.malformed.is_empty() {
            self.refused
                .get_or_init(|| apiserver::defects(&self.crd, None))
        } else {
            &self.malformed
        }
    }

    /// Whether it is a hook of one of Helm's operations: `upgrade`, `rollback` or `install`.
    pub fn is_hook_of(&self, operation: &str) -> bool {
        self.delivery == Delivery::Hook && self.hooks.iter().any(|hook| hook.ends_with(operation))
    }
}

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
    pub hooks: Vec<String>,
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
            kept: is_kept(document),
            hooks: hooks(document),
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

    pub fn runs_at(&self, event: &str) -> bool {
        self.hooks.iter().any(|hook| hook == event)
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

fn is_kept(document: &Node) -> bool {
    document.text_at(&["metadata", "annotations", "helm.sh/resource-policy"]) == Some("keep")
}

fn hooks(document: &Node) -> Vec<String> {
    let hooks = document.text_at(&["metadata", "annotations", "helm.sh/hook"]);
    hooks
        .into_iter()
        .flat_map(|hooks| hooks.split(','))
        .map(|hook| hook.trim().to_lowercase())
        .collect()
}
