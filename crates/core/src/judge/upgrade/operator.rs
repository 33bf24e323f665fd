//! A hazard and its remedy, in the terms of the deployer at hand.

use super::advice::for_operator;
use super::describe::{describe, located};
use super::forecast::{Forecast, matters};
use super::hazard::{CrdHazard, Hazard, ReleaseHazard, ResourceHazard};
use super::outcome::Deployer;
use super::remedy::remedy;
use super::transition::Transition;
use crate::escape::shell_word;
use crate::judge::kubernetes::ServerHazard;
use crate::model::config::CrdPolicy;
use crate::model::deployment::{Deployment, PinFormat};
use crate::report::{Delivery, DeployerKind, Finding, Level, Outcome};
use crate::rules::Rule;

/// helmfile fills in the actions in a hook's arguments when it runs the hook.
const HELMFILE_HOOK: &str = r#"add to the release in the helmfile (in a .gotmpl file, write each action as {{`{{ ... }}`}}):
  hooks:
  - events: [presync]
    command: sh
    args:
    - -c
    - helm show crds "$0" --version "$1" | kubectl apply --server-side --force-conflicts --field-manager helm -f -
    - "{{ .Release.Chart }}"
    - "{{ .Release.Version }}""#;

/// Whom advice is for.
pub struct Operator {
    pub deployment: Deployment,
    /// The kind of file that deploys the chart. `None` in a cluster.
    pub format: Option<PinFormat>,
    /// Whether `helm show crds` prints exactly the chart's CRDs.
    pub can_show_crds: bool,
    /// The commands that write the script for this release, if they are not the one that is running.
    pub script_commands: Vec<String>,
    /// Whether a release in between has to be deployed first.
    pub has_stopover: bool,
    /// Whether the values change together with the chart.
    pub values_differ: bool,
    /// Whether there is a breaking change that the cluster's objects have not been tried against.
    pub is_breaking: bool,
}

impl Operator {
    /// The operator who runs `preflight`.
    pub fn in_cluster(deployment: Deployment) -> Self {
        Self {
            deployment,
            format: None,
            can_show_crds: false,
            script_commands: Vec::new(),
            has_stopover: false,
            values_differ: false,
            is_breaking: false,
        }
    }

    /// An error for each hazard that the deployer does not get past, and what else is worth knowing. Each message once.
    pub fn findings(&self, forecast: &Forecast) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for (hazard, outcome) in &forecast.hazards {
            let is_told =
                *outcome != Outcome::Ok || is_worth_knowing(hazard, self.deployment.deployer);
            if !is_told || !matters(hazard) {
                continue;
            }
            let Some(finding) = self.finding(hazard, *outcome, forecast) else {
                continue;
            };
            let level = match outcome {
                Outcome::Ok | Outcome::Orphaned => finding.level,
                _ if hazard.is_under_given_values() => Level::Error,
                _ => Level::Warning,
            };
            if findings.iter().all(|told| told.message != finding.message) {
                findings.push(finding.with_level(level));
            }
        }
        findings
    }

    fn finding(&self, hazard: &Hazard, outcome: Outcome, forecast: &Forecast) -> Option<Finding> {
        if let (Hazard::Crd(crd, CrdHazard::Deleted), Some(cause)) = (hazard, forecast.uninstall) {
            let message = format!(
                "the release is uninstalled, since {cause}. That deletes {} and all its objects",
                crd.name
            );
            let help = "first deploy the release as it is, with the chart's value that gives the CRD `keep`; \
                an uninstall does not read an annotation that kubectl has set";
            return Some(located(
                Finding::new(Rule::CrdDeleted, message).help(help),
                crd,
            ));
        }
        if let (Hazard::Crd(crd, CrdHazard::Deleted), true) = (hazard, forecast.prunes) {
            let message = format!(
                "Flux no longer applies {}, and so deletes it with all its objects",
                crd.name
            );
            let help = "first deploy the CRD with the annotation `kustomize.toolkit.fluxcd.io/prune: disabled`";
            return Some(located(
                Finding::new(Rule::CrdDeleted, message).help(help),
                crd,
            ));
        }
        let own = match hazard {
            Hazard::Crd(crd, hazard) => self
                .of_crd(crd, hazard, outcome)
                .map(|finding| located(finding, crd)),
            Hazard::Resource(resource, ResourceHazard::ImmutableField { field, .. })
                if self.is(DeployerKind::Argocd) =>
            {
                let message = format!(
                    "the sync fails on {}: {field} cannot change",
                    resource.label
                );
                Some(Finding::new(Rule::ImmutableFieldChanged, message).about(&resource.label))
            }
            _ => None,
        };
        let setting = match hazard {
            Hazard::Crd(crd, hazard) => self.setting(crd, hazard, outcome, forecast.may_replace),
            Hazard::Release(ReleaseHazard::ValuesRefused(_)) if self.format.is_some() => {
                Some("correct that value, or remove it".into())
            }
            _ => None,
        };
        Some(
            own.or_else(|| describe(hazard))?
                .help(setting.unwrap_or_else(|| self.by_script(hazard))),
        )
    }

    fn is(&self, deployer: DeployerKind) -> bool {
        self.deployment.deployer == deployer
    }

    fn is_kustomize(&self) -> bool {
        self.is(DeployerKind::Argocd) && self.format == Some(PinFormat::HelmCharts)
    }

    /// `None` where what is true of Helm is true here.
    fn of_crd(&self, crd: &Transition, hazard: &CrdHazard, outcome: Outcome) -> Option<Finding> {
        let name = &crd.name;
        let (rule, message) = match (hazard, self.deployment.deployer) {
            (_, DeployerKind::Helm) => return None,
            (_, DeployerKind::Argocd) if outcome == Outcome::Deletes => (
                Rule::CrdUpgradeHook,
                format!(
                    "each sync deletes {name} with all its objects: it is a hook, which Argo CD makes anew"
                ),
            ),
            (CrdHazard::LeavesWithKeep, DeployerKind::Flux) => (
                Rule::CrdDeleted,
                format!(
                    "Flux deletes {name} and all its objects: it moves to crds/, and applying it from there removes its `keep`"
                ),
            ),
            (CrdHazard::Deleted, DeployerKind::Argocd) => (
                Rule::CrdOrphaned,
                format!("{name} is no longer rendered, and stays in the cluster with its objects"),
            ),
            (CrdHazard::TooLarge, _) => (
                Rule::CrdTooLarge,
                format!("the sync fails on {name}: it is too large for client-side apply"),
            ),
            (
                CrdHazard::ObjectNotServed(object)
                | CrdHazard::ObjectRejected(object, _)
                | CrdHazard::ObjectPruned(object, _),
                DeployerKind::Argocd,
            ) => (
                Rule::ResourceNeedsNewCrd,
                format!(
                    "{} needs the new {name}, which is in crds/, and {}",
                    object.label,
                    self.why_skipped()
                ),
            ),
            (CrdHazard::NotApplied | CrdHazard::AlreadyThere, _)
                if crd.delivery() == Some(Delivery::CrdsDir) =>
            {
                match crd.live {
                    Some(_) => (
                        Rule::CrdNotUpgraded,
                        format!(
                            "{name} stays as it was: it is in crds/, and {}",
                            self.why_skipped()
                        ),
                    ),
                    None => (
                        Rule::CrdNotInstalled,
                        format!(
                            "{name} is not created: it is in crds/, and {}",
                            self.why_skipped()
                        ),
                    ),
                }
            }
            _ => return None,
        };
        Some(Finding::new(rule, message))
    }

    fn why_skipped(&self) -> &'static str {
        match (self.deployment.deployer, self.deployment.crds) {
            _ if self.is_kustomize() => "includeCRDs is not set",
            (DeployerKind::Argocd, _) => "skipCrds is set",
            (_, CrdPolicy::Create) => {
                ".spec.upgrade.crds is Create or not set, which only adds CRDs"
            }
            _ => ".spec.upgrade.crds is Skip",
        }
    }

    /// The lines that get the deployer past a hazard, if there are such.
    fn setting(
        &self,
        crd: &Transition,
        hazard: &CrdHazard,
        outcome: Outcome,
        may_replace: bool,
    ) -> Option<String> {
        let is_in_crds_dir = crd.delivery() == Some(Delivery::CrdsDir);
        let skip_once = "for this one upgrade, set in the HelmRelease:\n  spec:\n    upgrade:\n      crds: Skip\nand CreateReplace once it has run";
        Some(match (hazard, self.deployment.deployer) {
            (_, DeployerKind::Argocd) if outcome == Outcome::Deletes => {
                "switch this CRD off in the values, and apply it from a source of its own; `Prune=false` does not guard a hook".into()
            }
            (CrdHazard::Deleted, DeployerKind::Argocd) => for_operator(&Hazard::Crd(crd.clone().into(), CrdHazard::Orphaned)),
            (CrdHazard::LeavesWithKeep, DeployerKind::Flux) => skip_once.into(),
            (CrdHazard::Deleted, DeployerKind::Flux) if is_in_crds_dir => {
                format!("first run `kubectl annotate crd {} helm.sh/resource-policy=keep`; then, {skip_once}", shell_word(&crd.name))
            }
            // A script would not know of values that change together with the version.
            (CrdHazard::Deleted, _) if self.format.is_some() => format!("before you merge, run:\n  kubectl annotate crd {} helm.sh/resource-policy=keep", shell_word(&crd.name)),
            (CrdHazard::StoredVersionDropped(_), _) if self.has_stopover => "upgrade in two steps, as release-skipped says".into(),
            (CrdHazard::TooLarge, _) if self.is_kustomize() => {
                "apply it with `kubectl apply --server-side`, or add to the Application:\n  spec:\n    syncPolicy:\n      syncOptions:\n      - ServerSideApply=true".into()
            }
            (CrdHazard::TooLarge, _) => "add to the Application:\n  spec:\n    syncPolicy:\n      syncOptions:\n      - ServerSideApply=true".into(),
            (CrdHazard::NotOwned, DeployerKind::Flux) => "set in the HelmRelease:\n  spec:\n    upgrade:\n      disableTakeOwnership: false".into(),
            (CrdHazard::NotOwned | CrdHazard::OwnedBy(_), DeployerKind::Helm) if self.format == Some(PinFormat::Helmfile) => {
                "add to the release in the helmfile:\n  takeOwnership: true".into()
            }
            (CrdHazard::NotApplied | CrdHazard::AlreadyThere | CrdHazard::ObjectNotServed(_) | CrdHazard::ObjectRejected(..) | CrdHazard::ObjectPruned(..), _)
                if is_in_crds_dir && may_replace =>
            {
                let lines = self.apply_crds_dir()?;
                if self.is_breaking {
                    format!("{lines}\nthat applies breaking changes, so first let `crdlint preflight` try the objects in the cluster")
                } else {
                    lines.into()
                }
            }
            _ => return None,
        })
    }

    fn apply_crds_dir(&self) -> Option<&'static str> {
        match self.deployment.deployer {
            _ if self.is_kustomize() => {
                Some("add to the chart's entry under helmCharts:\n  includeCRDs: true")
            }
            DeployerKind::Argocd => {
                Some("set in the Application's source:\n  helm:\n    skipCrds: false")
            }
            DeployerKind::Flux => {
                Some("set in the HelmRelease:\n  spec:\n    upgrade:\n      crds: CreateReplace")
            }
            // The hook would apply a breaking change with no look at the objects.
            DeployerKind::Helm
                if self.format == Some(PinFormat::Helmfile)
                    && self.can_show_crds
                    && !self.is_breaking =>
            {
                Some(HELMFILE_HOOK)
            }
            DeployerKind::Helm => None,
        }
    }

    fn by_script(&self, hazard: &Hazard) -> String {
        let advice = for_operator(hazard);
        if self.has_stopover
            || self.script_commands.is_empty()
            || remedy(hazard, Deployer::Helm4).is_empty()
        {
            return advice;
        }
        let values = if self.values_differ {
            "\nthe script keeps the values that the release has now, so change those in a pull request of their own"
        } else {
            ""
        };
        format!("{advice}:\n  {}{values}", self.script_commands.join("\n  "))
    }
}

/// Whether an operator should hear of a hazard although the upgrade succeeds.
fn is_worth_knowing(hazard: &Hazard, deployer: DeployerKind) -> bool {
    match hazard {
        Hazard::Crd(_, CrdHazard::KeepRemoved) => deployer != DeployerKind::Argocd,
        Hazard::Crd(_, hazard) => matches!(
            hazard,
            CrdHazard::FormerVersionDropped(_)
                | CrdHazard::Missing { .. }
                | CrdHazard::Behind { .. }
                | CrdHazard::Ahead { .. }
                | CrdHazard::OwnedElsewhere { .. }
        ),
        Hazard::Server(hazard) => matches!(hazard, ServerHazard::Floor(_)),
        Hazard::Resource(..) | Hazard::Release(_) | Hazard::Invalid(_) | Hazard::Install(_) => {
            false
        }
    }
}
