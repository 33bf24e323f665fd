//! What deploys a release, and how it is set to treat CRDs.

use crate::model::config::{Config, CrdPolicy};
use crate::report::DeployerKind;
use crate::yaml::Located;

/// The sync options with which Argo CD does not copy an object into an annotation.
const SERVER_SIDE_OPTIONS: [&str; 2] = ["ServerSideApply=true", "Replace=true"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Deployment {
    pub deployer: DeployerKind,
    /// What an upgrade does with `crds/`.
    pub crds: CrdPolicy,
    /// Whether it takes over an object that belongs to no release, or to another.
    pub adopts: bool,
    /// Whether it can write an object that is too large for client-side apply. `None` if nothing says.
    pub is_server_side: Option<bool>,
    /// Whether it uninstalls a release whose upgrade has failed.
    pub uninstalls_on_failure: bool,
}

impl Deployment {
    /// The defaults of each deployer.
    pub fn of(deployer: DeployerKind) -> Self {
        let (crds, adopts, is_server_side) = match deployer {
            DeployerKind::Helm => (CrdPolicy::Skip, false, Some(true)),
            // Its docs say Skip, and its source Create.
            DeployerKind::Flux => (CrdPolicy::Create, true, Some(true)),
            DeployerKind::Argocd => (CrdPolicy::CreateReplace, true, None),
        };
        Self {
            deployer,
            crds,
            adopts,
            is_server_side,
            uninstalls_on_failure: false,
        }
    }

    /// From the `spec` of a HelmRelease.
    pub fn of_helm_release(spec: &Located) -> Self {
        let upgrade = &spec["upgrade"];
        let remediation = &upgrade["remediation"];
        let has_retries = remediation["retries"].spelled().is_some_and(|it| it != "0");
        Self {
            crds: serde_json::from_value(upgrade["crds"].to_json()).unwrap_or(CrdPolicy::Create),
            uninstalls_on_failure: remediation["strategy"].text() == Some("uninstall")
                && (has_retries || remediation["remediateLastFailure"].is_true()),
            adopts: !upgrade["disableTakeOwnership"].is_true(),
            ..Self::of(DeployerKind::Flux)
        }
    }

    /// From the `spec` of an Application, and one of its sources.
    pub fn of_application(spec: &Located, source: &Located) -> Self {
        let mut options = spec["syncPolicy"]["syncOptions"].texts();
        let sync = Self {
            is_server_side: Some(options.any(Self::is_server_side_option)),
            ..Self::of(DeployerKind::Argocd)
        };
        sync.with_crds(!source["helm"]["skipCrds"].is_true())
    }

    /// Whether `options`, as an Application or an annotation lists them, lift the limit on size.
    pub fn is_server_side_option(options: &str) -> bool {
        SERVER_SIDE_OPTIONS
            .iter()
            .any(|option| options.contains(option))
    }

    pub fn with_crds(self, applies_them: bool) -> Self {
        let policy = if applies_them {
            CrdPolicy::CreateReplace
        } else {
            CrdPolicy::Skip
        };
        Self {
            crds: policy,
            ..self
        }
    }

    /// What was inferred, under what the command line and the configuration say.
    pub fn overruled(self, given: Option<DeployerKind>, config: &Config) -> Self {
        let base = match given.or(config.deployer) {
            Some(deployer) if deployer != self.deployer => Self::of(deployer),
            _ => self,
        };
        Self {
            crds: config.upgrade_crds.unwrap_or(base.crds),
            is_server_side: config.server_side_apply.or(base.is_server_side),
            ..base
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PinFormat {
    HelmRelease,
    Application,
    Helmfile,
    /// The `helmCharts` of a kustomization.
    HelmCharts,
    /// Of a wrapper chart.
    Dependency,
    Fleet,
    /// The HelmChart of k3s and RKE2.
    K3s,
    /// CRDs or a chart that the repository holds itself, or takes from an address.
    Copy,
}

/// What the deployer does with the release that is there.
#[derive(Debug, Clone, PartialEq)]
pub enum ReleaseChange {
    Upgrade,
    /// With the cause.
    Uninstall(&'static str),
    /// It leaves the release of this name, and installs another beside it.
    SecondRelease(String),
    /// It is plain manifests, and Flux deletes those that are no longer among them.
    Prune,
}
