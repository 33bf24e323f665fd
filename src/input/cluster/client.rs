//! Requests to a live cluster, through the user's `kubectl` and `helm`.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::escape::uri_part;
use crate::input::tools::helm::{self, HelmReply};
use crate::input::tools::kubectl::{
    Address, Kubectl, KubectlError, KubectlErrorKind, KubectlReply, REQUEST_LIMITS,
};
use crate::judge::upgrade::ResourceRef;
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::yaml::{self, Json};

/// An older `kubectl get --raw` drops the path in the server's address.
const RAW_KEEPS_PATH: KubeVersion = KubeVersion::v1(34);

#[derive(Clone)]
pub struct Cluster<'a> {
    pub address: &'a Address,
    /// Where Helm looks for releases.
    pub(super) namespace: Option<String>,
    pub kubectl: Arc<Kubectl>,
    /// What has to stand before the path of a raw request.
    root: String,
    /// Such as `1.34.3`.
    pub server_version: String,
    pub kubectl_version: Option<KubeVersion>,
    /// The major and the minor number.
    pub helm_version: (u32, u32),
}

impl<'a> Cluster<'a> {
    pub fn connect(address: &'a Address) -> Result<Self> {
        let kubectl = Kubectl::new(address)?;
        let what = "the server's version";
        let versions = kubectl
            .run(&["version", "--output=json"])?
            .map_err(|said| unreadable("kubectl", what, &said.message))?;
        let versions = parse("kubectl", what, &versions)?;
        let version_of = |side: &str| {
            versions[side]["gitVersion"]
                .as_str()
                .map(|version| version.trim_start_matches('v'))
        };
        let server_version = version_of("serverVersion")
            .ok_or_else(|| unreadable("kubectl", what, "the answer names none"))?;
        let client = version_of("clientVersion").and_then(KubeVersion::parse);
        let root = if client.is_some_and(|client| client < RAW_KEEPS_PATH) {
            kubectl.server_path()?
        } else {
            String::new()
        };
        Ok(Self {
            address,
            namespace: address.namespace.clone(),
            kubectl: Arc::new(kubectl),
            root,
            server_version: server_version.into(),
            kubectl_version: client,
            helm_version: helm::version()?,
        })
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self {
            namespace: Some(namespace.into()),
            ..self.clone()
        }
    }

    pub fn is_helm_3(&self) -> bool {
        self.helm_version.0 == 3
    }

    /// A path of the API as `kubectl --raw` needs it.
    pub fn raw(&self, path: &str) -> String {
        format!("--raw={}{path}", self.root)
    }

    pub fn get(&self, path: &str) -> KubectlReply {
        self.kubectl.run(&["get", &self.raw(path)])
    }

    /// The object at a path of the API, if there is one.
    pub fn object(&self, what: &str, path: &str) -> Result<Option<Json>> {
        let text = found(what, self.get(path)?)?;
        text.map(|text| parse("kubectl", what, &text)).transpose()
    }

    /// The live form of a resource of a release in `namespace`, if it has one.
    pub fn resource(&self, resource: &ResourceRef, namespace: &str) -> Result<Option<Json>> {
        let namespace = resource.namespace.as_deref().unwrap_or(namespace);
        let namespace = format!("--namespace={namespace}");
        let name = resource.for_kubectl();
        let text = match self
            .kubectl
            .run(&["get", &namespace, "--output=json", "--", &name])?
        {
            Err(said) if said.kind == KubectlErrorKind::NoSuchKind => None,
            reply => found(&resource.label, reply)?,
        };
        text.map(|text| parse("kubectl", &resource.label, &text))
            .transpose()
    }

    pub(super) fn helm(&self, arguments: &[&str]) -> HelmReply<String> {
        let mut helm = helm::command();
        helm.args(
            self.address
                .context
                .iter()
                .map(|context| format!("--kube-context={context}")),
        );
        helm.args(
            self.namespace
                .iter()
                .map(|namespace| format!("--namespace={namespace}")),
        );
        helm.envs(
            self.address
                .kubeconfig
                .iter()
                .map(|file| ("KUBECONFIG", file)),
        );
        helm::run(helm.args(arguments), "helm", REQUEST_LIMITS)
    }

    /// The output of a Helm command that has to succeed, to read `what`.
    pub(super) fn read_with_helm(&self, what: &str, arguments: &[&str]) -> Result<String> {
        self.helm(arguments)?
            .map_err(|said| unreadable("helm", what, &said.message))
    }

    /// A CRD as JSON, if the cluster has it.
    pub(super) fn crd(&self, name: &str) -> Result<Option<String>> {
        found(&format!("the CRD {name}"), self.get(&crd_path(name))?)
    }

    pub fn typed_crd(&self, name: &str) -> Result<Option<Crd>> {
        let read = |text: String| Ok(Crd::read(yaml::first_document(name, &text)?).0);
        self.crd(name)?.map(read).transpose()
    }
}

pub fn crd_path(name: &str) -> String {
    let crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    format!("{crds}/{}", uri_part(name))
}

fn found(what: &str, reply: std::result::Result<String, KubectlError>) -> Result<Option<String>> {
    match reply {
        Ok(text) => Ok(Some(text)),
        Err(said) if said.kind == KubectlErrorKind::NoSuchObject => Ok(None),
        Err(said) => Err(unreadable("kubectl", what, &said.message)),
    }
}

pub fn unreadable(tool: &str, what: &str, cause: &str) -> Error {
    Error::tool(tool, format!("cannot read {what}: {cause}"))
}

pub(super) fn parse(tool: &str, what: &str, reply: &str) -> Result<Json> {
    serde_json::from_str(reply)
        .map_err(|error| unreadable(tool, what, &format!("the answer is not JSON: {error}")))
}
