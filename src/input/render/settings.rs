//! How charts are rendered.

use std::sync::Arc;

use super::replies::Replies;
use super::scan::Text;
use crate::input::chart::cache::Cache;
use crate::input::chart::crds_dir::Manifest;
use crate::input::chart::values::Overrides;
use crate::limits;
use crate::model::inventory::DEFAULT_KUBE_VERSION;
use crate::schema::KubeVersion;

#[derive(Debug, Clone)]
pub struct RenderSettings {
    pub values: Overrides,
    /// The values of the old chart, where they are others.
    pub old_values: Option<Overrides>,
    /// As the user or the server wrote it, since templates see all of it.
    pub kube_version: Option<String>,
    /// What a live cluster serves, beside the chart's own CRDs.
    pub api_versions: Vec<String>,
    pub release: String,
    pub namespace: String,
    pub timeout_seconds: u64,
    /// Whether to render also as `--reuse-values` and as Flux would, which tells a maintainer more.
    pub tries_other_ways: bool,
    /// Whether `Contents::documents` is filled.
    pub keeps_documents: bool,
    /// Shared by clones, so that each distinct file is parsed once.
    pub caches: Arc<Caches>,
    /// Set where the same version of a chart is rendered for several comparisons, but never on both sides of one.
    pub replies: Option<Arc<Replies>>,
}

#[derive(Debug, Default)]
pub struct Caches {
    pub manifests: Cache<Manifest>,
    pub texts: Cache<Text>,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            values: Overrides::default(),
            old_values: None,
            kube_version: None,
            api_versions: Vec::new(),
            release: "release-name".into(),
            namespace: "default".into(),
            timeout_seconds: limits::RENDER_SECONDS,
            tries_other_ways: false,
            keeps_documents: false,
            caches: Arc::default(),
            replies: None,
        }
    }
}

impl RenderSettings {
    pub fn for_old_chart(&self) -> Self {
        Self {
            values: self.old_values.as_ref().unwrap_or(&self.values).clone(),
            ..self.clone()
        }
    }

    /// The version of Kubernetes that verdicts are for, if one was given.
    pub fn kube(&self) -> Option<KubeVersion> {
        self.kube_version.as_deref().and_then(KubeVersion::parse)
    }

    pub fn kube_version_for_helm(&self) -> &str {
        self.kube_version.as_deref().unwrap_or(DEFAULT_KUBE_VERSION)
    }
}

/// Which resources matter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only the templates that can yield a CRD are rendered.
    Crds,
    /// Other resources too, if the chart has CRDs. For a chart that was found, and not asked for.
    ChartsWithCrds,
    Everything,
}
