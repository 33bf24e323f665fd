//! The three ways, and the text of each.

use std::fmt;

use serde_json::json;

use crate::escape::template_string;
use crate::yaml::Json;

/// The version of the templates, which each of them states.
pub const FORMAT: u32 = 1;
/// Where [`Way::Templates`] has the files that were in `crds/`.
pub const MOVED_CRDS: &str = "files/crds";

/// How a chart spares its users the commands for its CRDs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Way {
    /// The CRDs become templates.
    Templates,
    /// A hook applies them.
    Job,
    /// A template refuses an upgrade onto old ones.
    Guard,
}

const GUARD_VALUES: &str = "\
crdGuard:
  # Refuse an upgrade while the cluster's CRDs are missing or older than the chart's. It needs the right to read CRDs.
  enabled: true
";

const JOB_VALUES: &str = "\
crdJob:
  # Apply the chart's CRDs in a Job before each upgrade.
  enabled: true
  image:
    repository: registry.k8s.io/kubectl
    # By default, the version of the cluster.
    tag: \"\"
  imagePullSecrets: []
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65534
  resources: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
";

const TEMPLATES_VALUES: &str = "\
crdTemplates:
  # Install and upgrade the CRDs with the release. If this is switched off, they stay in the cluster.
  enabled: true
";

impl Way {
    /// The one that leaves users least to do comes first.
    pub const ALL: [Self; 3] = [Self::Templates, Self::Job, Self::Guard];

    /// Its template, in the chart.
    pub fn file(self) -> &'static str {
        match self {
            Self::Templates => "templates/crd-templates.yaml",
            Self::Job => "templates/crd-job.yaml",
            Self::Guard => "templates/crd-guard.yaml",
        }
    }

    /// Its key in the values.
    pub fn key(self) -> &'static str {
        match self {
            Self::Templates => "crdTemplates",
            Self::Job => "crdJob",
            Self::Guard => "crdGuard",
        }
    }

    /// What users get, and what it costs them.
    pub fn effect(self) -> &'static str {
        match self {
            Self::Templates => {
                "Helm itself upgrades the CRDs; it takes one major release, in which users hand theirs to Helm"
            }
            Self::Job => {
                "a hook applies the CRDs before each upgrade; it needs the kubectl image, and makes a ClusterRole"
            }
            Self::Guard => {
                "an upgrade onto old CRDs stops and says what to run; users still apply them"
            }
        }
    }

    /// `labels` is the named template that gives the chart's objects their labels.
    pub fn template(self, chart: &str, labels: Option<&str>) -> String {
        let text = match self {
            Self::Templates => include_str!("templates.tpl"),
            Self::Job => include_str!("job.tpl"),
            Self::Guard => include_str!("guard.tpl"),
        };
        let labels = labels.map(|name| {
            format!(
                "  labels: {{{{- include \"{}\" $ | nindent 4 }}}}\n",
                template_string(name)
            )
        });
        text.replace("%LABELS%\n", &labels.unwrap_or_default())
            .replace("%CHART%", &template_string(chart))
    }

    pub(super) fn values(self) -> &'static str {
        match self {
            Self::Templates => TEMPLATES_VALUES,
            Self::Job => JOB_VALUES,
            Self::Guard => GUARD_VALUES,
        }
    }

    pub(super) fn schema(self) -> Json {
        json!({"type": "object", "properties": {"enabled": {"type": "boolean"}}})
    }
}

impl fmt::Display for Way {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Templates => "templates",
            Self::Job => "job",
            Self::Guard => "guard",
        })
    }
}

/// The format that a template states, if `deliver` wrote it for this way.
pub fn format_of(way: Way, template: &str) -> Option<u32> {
    let (_, rest) = template.split_once(&format!("`crdlint deliver {way}`, format "))?;
    rest.split('.').next()?.parse().ok()
}
