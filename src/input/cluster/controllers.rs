//! How Flux or Argo CD is set to deploy a release, as its own object in the cluster says.

use super::client::Cluster;
use crate::error::Result;
use crate::input::gitops::{self, Deployment, Placed};
use crate::report::DeployerKind;

impl Cluster<'_> {
    /// `None` if the cluster has no HelmRelease or Application for it, or the user may not list them.
    pub fn deployment(
        &self,
        deployer: DeployerKind,
        name: &str,
        namespace: &str,
    ) -> Result<Option<Deployment>> {
        let kind = match deployer {
            DeployerKind::Helm => return Ok(Some(Deployment::of(deployer))),
            DeployerKind::Flux => "helmreleases.helm.toolkit.fluxcd.io",
            DeployerKind::Argocd => "applications.argoproj.io",
        };
        let Ok(listed) = self
            .kubectl
            .run(&["get", kind, "--all-namespaces", "--output=json"])?
        else {
            return Ok(None);
        };
        let deploys_it = |object: &Placed| {
            let spec = &object["spec"];
            if deployer == DeployerKind::Flux {
                let is_meant = gitops::release_of(object) == (name.into(), Some(namespace));
                return is_meant.then(|| Deployment::of_helm_release(spec));
            }
            let is_there = spec["destination"]["namespace"]
                .text()
                .is_none_or(|it| it == namespace);
            let charts = gitops::sources(spec)
                .iter()
                .filter(|source| source["ref"].is_null());
            let mut sources = charts.filter(|source| {
                is_there
                    && source["helm"]["releaseName"]
                        .text()
                        .unwrap_or(object.name())
                        == name
            });
            sources
                .next()
                .map(|source| Deployment::of_application(spec, source))
        };
        Ok(Placed::objects(kind, &listed)?.iter().find_map(deploys_it))
    }
}
