//! How Flux or Argo CD is set to deploy a release, as its own object in the cluster says.

use super::client::Cluster;
use crate::error::Result;
use crate::input::gitops;
use crate::model::deployment::Deployment;
use crate::report::DeployerKind;
use crate::yaml::Located;

impl Cluster<'_> {
    /// `None` if the cluster has no HelmRelease or Application for it, or the user may not list them.
    pub fn deployment(
        &self,
        deployer: DeployerKind,
        name: &str,
        namespace: &str,
    ) -> Result<Option<Deployment>> {
        let (kind, read): (_, DeploymentReader) = match deployer {
            DeployerKind::Helm => return Ok(Some(Deployment::of(deployer))),
            DeployerKind::Flux => ("helmreleases.helm.toolkit.fluxcd.io", of_helm_release),
            DeployerKind::Argocd => ("applications.argoproj.io", of_application),
        };
        let arguments = ["get", kind, "--all-namespaces", "--output=json"];
        let Ok(listed) = self.kubectl.run(&arguments)? else {
            return Ok(None);
        };
        let objects = Located::objects(kind, &listed)?;
        Ok(objects.iter().find_map(|it| read(it, name, namespace)))
    }
}

/// Gives `None` for an object that deploys another release than that of this name and namespace.
type DeploymentReader = fn(&Located, &str, &str) -> Option<Deployment>;

fn of_helm_release(object: &Located, name: &str, namespace: &str) -> Option<Deployment> {
    let is_meant = gitops::release_of(object) == (name.into(), Some(namespace));
    is_meant.then(|| Deployment::of_helm_release(&object["spec"]))
}

fn of_application(object: &Located, name: &str, namespace: &str) -> Option<Deployment> {
    let spec = &object["spec"];
    let destination = spec["destination"]["namespace"].text();
    if destination.is_some_and(|it| it != namespace) {
        return None;
    }
    let is_meant =
        |source: &&Located| source["ref"].is_null() && gitops::release_name(object, source) == name;
    let source = gitops::sources(spec).iter().find(is_meant)?;
    Some(Deployment::of_application(spec, source))
}
