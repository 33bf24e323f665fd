//! Requests to a live cluster, through the user's `kubectl` and `helm`.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::escape::uri_part;
use crate::input::tools::helm::{self, HelmReply};
use crate::input::tools::kubectl::{
    Address, Kubectl, KubectlError, KubectlErrorKind, KubectlReply, REQUEST_LIMITS,
};
use crate::schema::KubeVersion;
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// The first page is small, since one object can have 1.5 MiB. Later ones are sized by what came before.
const FIRST_PAGE: usize = 10;
const PAGE_BYTES: usize = 1 << 20;
const LARGEST_PAGE: usize = 1000;
/// An older `kubectl get --raw` drops the path in the server's address.
const RAW_KEEPS_PATH: KubeVersion = KubeVersion::v1(34);

#[derive(Clone)]
pub struct Cluster<'a> {
    address: &'a Address,
    /// Where Helm looks for releases.
    pub(super) namespace: Option<String>,
    pub(super) kubectl: Arc<Kubectl>,
    /// What has to stand before the path of a raw request.
    root: String,
    /// Such as `1.34.3`.
    pub server_version: String,
}

/// Some objects of a kind.
pub struct ObjectPage {
    pub objects: Vec<Json>,
    pub remaining: u64,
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
        })
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self {
            namespace: Some(namespace.into()),
            ..self.clone()
        }
    }

    fn get(&self, path: &str) -> KubectlReply {
        self.kubectl
            .run(&["get", &format!("--raw={}{path}", self.root)])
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
        match self.get(&format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
            uri_part(name)
        ))? {
            Ok(json) => Ok(Some(json)),
            Err(said) if said.kind == KubectlErrorKind::NoSuchObject => Ok(None),
            Err(said) => Err(unreadable(
                "kubectl",
                &format!("the CRD {name}"),
                &said.message,
            )),
        }
    }

    /// Hands over the objects of a kind in all namespaces, a page at a time.
    ///
    /// If the CRD's conversion webhook may be why the server stops listing, that is no error, and is returned.
    pub fn objects(
        &self,
        crd: &Crd,
        version: &str,
        mut take: impl FnMut(ObjectPage),
    ) -> Result<Option<KubectlError>> {
        let what = format!("the objects of {} {version}", crd.name);
        let list = format!(
            "/apis/{}/{}/{}",
            uri_part(&crd.group),
            uri_part(version),
            uri_part(&crd.names.plural)
        );
        let mut limit = FIRST_PAGE;
        let mut token = String::new();
        loop {
            let reply = match self.get(&format!(
                "{list}?limit={limit}&continue={}",
                uri_part(&token)
            ))? {
                Ok(reply) => reply,
                // While its cache cannot be filled, the server answers with other errors than the webhook's.
                Err(said) if crd.webhook.is_some() && said.kind != KubectlErrorKind::Forbidden => {
                    return Ok(Some(said));
                }
                Err(said) => return Err(unreadable("kubectl", &what, &said.message)),
            };
            let mut page = parse("kubectl", &what, &reply)?;
            let Some(Json::Array(objects)) = page.get_mut("items").map(Json::take) else {
                return Err(unreadable("kubectl", &what, "the answer is not a list"));
            };
            limit = (objects.len() * PAGE_BYTES / reply.len().max(1)).clamp(1, LARGEST_PAGE);
            take(ObjectPage {
                objects,
                remaining: page["metadata"]["remainingItemCount"].as_u64().unwrap_or(0),
            });
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(None),
                Some(next) if next == token => {
                    return Err(unreadable("kubectl", &what, "the server repeats a page"));
                }
                Some(next) => next.clone_into(&mut token),
            }
        }
    }
}

pub(super) fn unreadable(tool: &str, what: &str, cause: &str) -> Error {
    Error::tool(tool, format!("cannot read {what}: {cause}"))
}

pub(super) fn parse(tool: &str, what: &str, reply: &str) -> Result<Json> {
    serde_json::from_str(reply)
        .map_err(|error| unreadable(tool, what, &format!("the answer is not JSON: {error}")))
}
