//! Reads a live cluster through the user's `kubectl` and `helm`. Every request here is a GET.

mod release;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use release::InstalledRelease;
use serde_json::json;

use crate::error::{Error, Result};
use crate::escape;
use crate::input::tools::process::{self, ProcessLimits, Reply, variable};
use crate::input::tools::scratch::Scratch;
use crate::schema::crd::Crd;
use crate::yaml::Json;

/// Twice what the API server allows a request, which leaves time for a login.
const PATIENCE: ProcessLimits = ProcessLimits {
    time: Some(Duration::from_secs(120)),
    memory: None,
};
/// The first page is small, since one object can have 1.5 MiB. Later ones are sized by what came before.
const FIRST_PAGE: usize = 10;
const PAGE_BYTES: usize = 1 << 20;
const LARGEST_PAGE: usize = 1000;

/// Helm's variables, and the flags that mean the same to kubectl.
const HELM_SETTINGS: [(&str, &str); 5] = [
    ("HELM_KUBEAPISERVER", "--server"),
    ("HELM_KUBEASUSER", "--as"),
    ("HELM_KUBECAFILE", "--certificate-authority"),
    (
        "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
        "--insecure-skip-tls-verify",
    ),
    ("HELM_KUBETLS_SERVER_NAME", "--tls-server-name"),
];

/// Which cluster to read. What is `None` is left to the tools.
#[derive(Debug, Default)]
pub struct Address {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
}

pub struct Cluster<'a> {
    address: &'a Address,
    /// Flags that make kubectl reach the cluster that Helm reaches, as the same user.
    kubectl_flags: Vec<String>,
    kubectl_config: Option<OsString>,
    _token_folder: Option<Scratch>,
}

/// Some objects of a kind.
pub struct Page {
    pub objects: Vec<Json>,
    pub remaining: u64,
}

/// One part of a URL.
fn encode(text: &str) -> String {
    escape::uri(text).replace('/', "%2F")
}

impl<'a> Cluster<'a> {
    pub fn new(address: &'a Address) -> Result<Self> {
        // The tools would take a missing file for an empty one, and try localhost.
        if let Some(file) = address.kubeconfig.as_ref().filter(|file| !file.exists()) {
            return Err(Error::input(file.display(), "no such file"));
        }
        let settings = HELM_SETTINGS
            .iter()
            .filter_map(|(name, flag)| Some((*flag, variable(name)?)));
        // Helm gives a plugin `false` when nothing was said, which must not override the kubeconfig.
        let settings = settings.filter(|(_, value)| value != "false");
        let mut flags: Vec<String> = settings
            .map(|(flag, value)| format!("{flag}={value}"))
            .collect();
        flags.extend(
            address
                .context
                .iter()
                .map(|context| format!("--context={context}")),
        );
        let groups = variable("HELM_KUBEASGROUPS");
        flags.extend(
            groups
                .iter()
                .flat_map(|groups| groups.split(','))
                .map(|group| format!("--as-group={group}")),
        );
        let mut config = address.kubeconfig.clone().map(OsString::from);
        let mut token_folder = None;
        if let Some(token) = variable("HELM_KUBETOKEN") {
            let folder = Scratch::new()?;
            config = Some(with_token(config, &token, &folder)?);
            flags.push("--user=crdlint-token".into());
            token_folder = Some(folder);
        }
        Ok(Self {
            address,
            kubectl_flags: flags,
            kubectl_config: config,
            _token_folder: token_folder,
        })
    }

    fn get(&self, path: &str) -> Result<Reply> {
        let mut kubectl = Command::new("kubectl");
        kubectl
            .args(&self.kubectl_flags)
            .args(["get", &format!("--raw={path}")]);
        kubectl.envs(
            self.kubectl_config
                .iter()
                .map(|config| ("KUBECONFIG", config)),
        );
        process::run(&mut kubectl, "kubectl", PATIENCE)
    }

    fn helm(&self, what: &str, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut helm = process::helm();
        helm.args(
            self.address
                .context
                .iter()
                .map(|context| format!("--kube-context={context}")),
        );
        helm.args(
            self.address
                .namespace
                .iter()
                .map(|namespace| format!("--namespace={namespace}")),
        );
        helm.envs(
            self.address
                .kubeconfig
                .iter()
                .map(|file| ("KUBECONFIG", file)),
        )
        .env_remove("HELM_DEBUG");
        process::run(helm.args(arguments), "helm", PATIENCE)?
            .map_err(|said| failure("helm", what, &said))
    }

    /// The server's version, such as `1.34.3`.
    pub fn kube_version(&self) -> Result<String> {
        let what = "the server's version";
        let reply = self
            .get("/version")?
            .map_err(|said| failure("kubectl", what, &said))?;
        let version = parse("kubectl", what, &reply)?["gitVersion"]
            .as_str()
            .map(|v| v.trim_start_matches('v').into());
        version.ok_or_else(|| failure("kubectl", what, "the answer names none"))
    }

    /// A CRD as JSON, if the cluster has it.
    pub fn crd(&self, name: &str) -> Result<Option<String>> {
        match self.get(&format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
            encode(name)
        ))? {
            Ok(json) => Ok(Some(String::from_utf8_lossy(&json).into_owned())),
            Err(said)
                if said.contains("(NotFound)")
                    && said.contains(&format!("\"{name}\" not found")) =>
            {
                Ok(None)
            }
            Err(said) => Err(failure("kubectl", &format!("the CRD {name}"), &said)),
        }
    }

    /// Hands over the objects of a kind in all namespaces, a page at a time.
    pub fn objects(&self, crd: &Crd, version: &str, mut take: impl FnMut(Page)) -> Result<()> {
        let what = format!("the objects of {} {version}", crd.name);
        let list = [
            "/apis",
            &encode(&crd.group),
            &encode(version),
            &encode(&crd.names.plural),
        ]
        .join("/");
        let (mut limit, mut token) = (FIRST_PAGE, String::new());
        loop {
            let reply = self.get(&format!("{list}?limit={limit}&continue={}", encode(&token)))?;
            let reply = reply.map_err(|said| failure("kubectl", &what, &said))?;
            let mut page = parse("kubectl", &what, &reply)?;
            let Some(Json::Array(objects)) = page.get_mut("items").map(Json::take) else {
                return Err(failure("kubectl", &what, "the answer is not a list"));
            };
            limit = (objects.len() * PAGE_BYTES / reply.len().max(1)).clamp(1, LARGEST_PAGE);
            take(Page {
                objects,
                remaining: page["metadata"]["remainingItemCount"].as_u64().unwrap_or(0),
            });
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(()),
                Some(next) if next == token => {
                    return Err(failure("kubectl", &what, "the server repeats a page"));
                }
                Some(next) => next.clone_into(&mut token),
            }
        }
    }
}

/// Adds a kubeconfig with a user for the token, which on a command line every local user could read.
fn with_token(given: Option<OsString>, token: &str, folder: &Scratch) -> Result<OsString> {
    let users = json!([{"name": "crdlint-token", "user": {"token": token}}]);
    let file = folder.write(
        "token.json",
        json!({"apiVersion": "v1", "kind": "Config", "users": users})
            .to_string()
            .as_bytes(),
    )?;
    let default = || env::home_dir().map(|home| home.join(Path::new(".kube/config")).into());
    let others = given
        .or_else(|| variable("KUBECONFIG").map(Into::into))
        .or_else(default)
        .unwrap_or_default();
    env::join_paths(env::split_paths(&others).chain([file]))
        .map_err(|error| Error::tool("kubectl", error))
}

fn failure(tool: &str, what: &str, said: &str) -> Error {
    // Warnings and log lines come before the cause.
    let cause = said
        .lines()
        .rev()
        .find(|line| line.starts_with("Error") || line.starts_with("error"))
        .unwrap_or(said);
    Error::tool(
        tool,
        format!(
            "cannot read {what}: {}",
            cause.trim_start_matches("Error: ")
        ),
    )
}

fn parse(tool: &str, what: &str, reply: &[u8]) -> Result<Json> {
    serde_json::from_slice(reply)
        .map_err(|error| failure(tool, what, &format!("the answer is not JSON: {error}")))
}
