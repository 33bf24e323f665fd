//! A CRD, and the way that a chart ships it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::annotations::{self, HookEvent, Operation};
use super::dropped_keys::{self, DroppedKey};
use super::setting::Setting;
use crate::report::Delivery;
use crate::schema::KubeVersion;
use crate::schema::apiserver::{self, Assessment};
use crate::schema::crd::{Crd, Defect, Holding};
use crate::sync::lock;
use crate::yaml::{Node, RepeatedKey};

/// Stands for an action in a CRD that was read from the text of its template.
pub const COMPUTED: &str = "x-computed";

#[derive(Debug, Clone)]
pub struct Shipped {
    pub crd: Arc<Crd>,
    /// Where it is written.
    pub file: String,
    pub form: Form,
    pub delivery: Delivery,
    pub subchart: Option<String>,
    /// Whether the given values switch it on.
    pub enabled: bool,
    /// The settings that switch it on.
    pub gates: Vec<Setting>,
    pub keep: Keep,
    pub hooks: Vec<HookEvent>,
    pub job: CrdJob,
    /// Whether Helm 3's `show crds` joins it with the next file of `crds/`, which has no `---`, so that kubectl misses it.
    pub runs_into_next: bool,
    /// With the line of a plain file, or of Helm's output.
    pub repeated_key: Option<RepeatedKey>,
    pub source: Arc<SourceFacts>,
}

/// Whether a Job of the chart applies a CRD in an upgrade.
#[derive(Debug, Clone, PartialEq)]
pub enum CrdJob {
    None,
    Runs,
    /// It would with these settings.
    Behind(Vec<Setting>),
    /// This Job has the right to, but its commands do not show it.
    Unread(String),
}

/// What a CRD was read from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// A file that holds only CRDs, which `kubectl apply -f` can take as it is.
    PlainFile,
    /// Helm's output, a cluster, or a file that holds other objects too.
    Extracted,
    /// The text of a template, with placeholders for its actions, because no values render it.
    TemplateText,
}

/// Whether a CRD has `helm.sh/resource-policy: keep`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Keep {
    No,
    /// Under the given values. Others may leave it out.
    Conditional,
    Always,
}

/// What only the YAML of a CRD shows. All copies of a [`Shipped`] share it.
#[derive(Debug, Default)]
pub struct SourceFacts {
    /// Whether it is written as `apiextensions.k8s.io/v1beta1`.
    pub legacy_api: bool,
    /// Its size as compact JSON.
    pub json_bytes: usize,
    pub dropped_keys: Vec<DroppedKey>,
    /// What kept it from being read whole.
    malformed: Vec<Defect>,
    /// A history meets one file in many releases, and validates it once.
    assessments: Mutex<BTreeMap<Option<KubeVersion>, Arc<Assessment>>>,
}

impl Shipped {
    /// Reads a CRD as one that is switched on, in `crds/`.
    pub fn read(document: Node, file: &str) -> Self {
        Self::read_as(document, file, Holding::Whole)
    }

    pub fn read_as(document: Node, file: &str, holding: Holding) -> Self {
        let keep = if annotations::has_keep(&document) {
            Keep::Always
        } else {
            Keep::No
        };
        let hooks = HookEvent::all_of(&document);
        let json_bytes = document.json_bytes();
        let dropped_keys = dropped_keys::find(&document);
        let legacy_api = document
            .text_at(&["apiVersion"])
            .is_some_and(|api| api.ends_with("/v1beta1"));
        let (crd, malformed) = Crd::read_as(document, holding);
        let source = Arc::new(SourceFacts {
            legacy_api,
            json_bytes,
            dropped_keys,
            malformed,
            assessments: Mutex::default(),
        });
        Self {
            keep,
            hooks,
            source,
            ..Self::of(Arc::new(crd), file)
        }
    }

    pub fn of(crd: Arc<Crd>, file: &str) -> Self {
        Self {
            crd,
            file: file.into(),
            form: Form::Extracted,
            delivery: Delivery::CrdsDir,
            subchart: None,
            enabled: true,
            gates: Vec::new(),
            keep: Keep::No,
            hooks: Vec::new(),
            job: CrdJob::None,
            runs_into_next: false,
            repeated_key: None,
            source: Arc::default(),
        }
    }

    /// The same CRD from a template. `keep_is_written_out` tells that no value can take its `keep` away.
    pub fn in_template(self, keep_is_written_out: bool) -> Self {
        let delivery = if self.hooks.is_empty() {
            Delivery::Template
        } else {
            Delivery::Hook
        };
        let keep = if self.is_kept() && !keep_is_written_out {
            Keep::Conditional
        } else {
            self.keep
        };
        Self {
            delivery,
            keep,
            ..self
        }
    }

    pub fn is_kept(&self) -> bool {
        self.keep != Keep::No
    }

    /// Why the server would refuse it.
    pub fn defects(&self, kube: Option<KubeVersion>) -> Vec<Defect> {
        let malformed = &self.source.malformed;
        // Of a CRD that was not read whole, further defects may only be echoes.
        if malformed.iter().any(|defect| !defect.is_unknown_key) {
            return malformed.clone();
        }
        [self.assessment(kube).defects.clone(), malformed.clone()].concat()
    }

    /// What a server makes of it, with no earlier form to compare with.
    pub fn assessment(&self, kube: Option<KubeVersion>) -> Arc<Assessment> {
        if let Some(known) = lock(&self.source.assessments).get(&kube) {
            return known.clone();
        }
        let made = Arc::new(apiserver::assess(&self.crd, None, kube));
        lock(&self.source.assessments).insert(kube, made.clone());
        made
    }

    pub fn is_hook_of(&self, operation: Operation) -> bool {
        self.delivery == Delivery::Hook
            && self.hooks.iter().any(|event| event.is_part_of(operation))
    }
}
