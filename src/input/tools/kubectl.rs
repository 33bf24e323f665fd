//! The user's kubectl. What its messages mean is decided here, and nowhere else.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::process::{self, ProcessLimits, variable};
use super::scratch::Scratch;
use crate::error::{Error, Result};

/// Twice what the API server allows a request, which leaves time for a login.
pub const REQUEST_LIMITS: ProcessLimits = ProcessLimits {
    time: Some(Duration::from_secs(120)),
    memory: None,
};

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

/// kubectl ran, and it or the server refused.
#[derive(Debug, Clone)]
pub struct KubectlError {
    pub kind: KubectlErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KubectlErrorKind {
    /// The server has the kind, and no object of that name.
    NoSuchObject,
    /// The server does not serve the kind in that version.
    NoSuchKind,
    /// The user lacks the right.
    Forbidden,
    /// Another field manager owns a field that the request would change.
    Conflict,
    /// The server's validation, or an admission policy, refuses the object.
    Invalid,
    Other,
}

/// What kubectl printed, or why it failed. The outer error is for a kubectl that did not run to its end.
pub type KubectlReply = Result<std::result::Result<String, KubectlError>>;

impl KubectlError {
    /// Whether the server refuses an update because a field can never change.
    pub fn is_immutable(&self) -> bool {
        let words = [
            "immutable",
            "cannot change roleRef",
            "may not be changed",
            "may not change",
            "updates to ",
        ];
        words.iter().any(|words| self.message.contains(words))
    }

    pub(super) fn read(stderr: &str) -> Self {
        // Warnings and log lines come before the cause, and advice after it.
        let is_cause = |line: &&str| {
            ["Error", "error", "The "]
                .iter()
                .any(|start| line.starts_with(start))
        };
        let lines: Vec<&str> = stderr.lines().collect();
        let cause = lines.iter().rposition(is_cause).unwrap_or(0);
        let lines = lines
            .iter()
            .skip(cause)
            .take_while(|line| !line.starts_with("Please review"));
        let message = lines.copied().collect::<Vec<_>>().join(" ");
        let message = message
            .trim_start_matches("error: ")
            .trim_start_matches("Error: ");
        Self {
            kind: kind_of(message),
            message: message.into(),
        }
    }
}

fn kind_of(message: &str) -> KubectlErrorKind {
    if message.contains("(NotFound)") && message.ends_with("\" not found") {
        KubectlErrorKind::NoSuchObject
    } else if message.contains("could not find the requested resource")
        || message.contains("doesn't have a resource type")
    {
        KubectlErrorKind::NoSuchKind
    } else if message.contains("Apply failed with ") {
        KubectlErrorKind::Conflict
    } else if message.contains(" is invalid: ")
        || message.contains("(BadRequest)")
        || message.contains("failed to create typed patch")
        || message.contains("no matches for kind")
        || message.contains("denied request")
        || message.contains("denied the request")
    {
        KubectlErrorKind::Invalid
    } else if message.contains("(Forbidden)") {
        KubectlErrorKind::Forbidden
    } else {
        KubectlErrorKind::Other
    }
}

/// A kubectl that reaches the cluster that Helm reaches, as the same user.
pub struct Kubectl {
    flags: Vec<String>,
    kubeconfig: Option<OsString>,
    _token_folder: Option<Scratch>,
}

impl Kubectl {
    pub fn new(address: &Address) -> Result<Self> {
        // The tools would take a missing file for an empty one, and try localhost.
        if let Some(file) = &address.kubeconfig
            && !file.exists()
        {
            return Err(Error::input(file.display(), "no such file"));
        }
        let mut flags = Vec::new();
        for (name, flag) in HELM_SETTINGS {
            // Helm gives a plugin `false` when nothing was said, which must not override the kubeconfig.
            if let Some(value) = variable(name)
                && value != "false"
            {
                flags.push(format!("{flag}={value}"));
            }
        }
        if let Some(context) = &address.context {
            flags.push(format!("--context={context}"));
        }
        if let Some(groups) = variable("HELM_KUBEASGROUPS") {
            flags.extend(groups.split(',').map(|group| format!("--as-group={group}")));
        }
        let kubeconfig = address.kubeconfig.clone().map(OsString::from);
        let Some(token) = variable("HELM_KUBETOKEN") else {
            return Ok(Self {
                flags,
                kubeconfig,
                _token_folder: None,
            });
        };
        let folder = Scratch::new()?;
        flags.push("--user=crdlint-token".into());
        Ok(Self {
            flags,
            kubeconfig: Some(with_token(kubeconfig, &token, &folder)?),
            _token_folder: Some(folder),
        })
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut kubectl = Command::new("kubectl");
        kubectl.args(&self.flags).args(arguments);
        // A kuberc can give any command default flags.
        kubectl.env("KUBERC", "off");
        if let Some(files) = &self.kubeconfig {
            kubectl.env("KUBECONFIG", files);
        }
        kubectl
    }

    pub fn run(&self, arguments: &[&str]) -> KubectlReply {
        let reply = process::run(&mut self.command(arguments), "kubectl", REQUEST_LIMITS)?;
        Ok(match reply {
            Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
            Err(stderr) => Err(KubectlError::read(&stderr)),
        })
    }

    /// Runs a command on `document`, which it gets as a file.
    pub fn send(&self, arguments: &[&str], document: &Json) -> KubectlReply {
        let scratch = Scratch::new()?;
        let file = scratch.write("object.json", document.to_string().as_bytes())?;
        self.run(&[arguments, &[&format!("--filename={}", file.display())]].concat())
    }

    /// Gives each object that `file` names a JSON patch, and returns what went wrong. One that is gone needs no patch.
    pub fn patch_each(&self, file: &Path, patch: &str) -> Result<Vec<String>> {
        let file = format!("--filename={}", file.display());
        let arguments = [
            "patch",
            &file,
            "--type=json",
            "--patch",
            patch,
            "--output=name",
        ];
        let Err(stderr) = process::run(
            &mut self.command(&arguments),
            "kubectl",
            ProcessLimits::default(),
        )?
        else {
            return Ok(Vec::new());
        };
        let is_gone = |line: &&str| kind_of(line) == KubectlErrorKind::NoSuchObject;
        let lines = stderr.lines().filter(|line| !line.starts_with("Warning: "));
        let (gone, rest): (Vec<&str>, Vec<&str>) = lines.partition(is_gone);
        if gone.is_empty() && rest.is_empty() {
            return Ok(vec!["kubectl patch failed".into()]);
        }
        Ok(rest.into_iter().map(Into::into).collect())
    }

    /// One setting of the context in use. In a pod there is no kubeconfig, and it is empty.
    fn setting(&self, path: &str) -> Result<String> {
        let output = format!("--output=jsonpath={{{path}}}");
        let setting = self.run(&["config", "view", "--minify", &output])?;
        Ok(setting.unwrap_or_default())
    }

    /// The name of the context in use.
    pub fn context(&self) -> Result<String> {
        self.setting(".current-context")
    }

    /// The address of the server.
    pub fn server(&self) -> Result<String> {
        match variable("HELM_KUBEAPISERVER") {
            Some(address) => Ok(address),
            None => self.setting(".clusters[0].cluster.server"),
        }
    }

    /// The path in the server's address, as behind Rancher. Most have none.
    pub fn server_path(&self) -> Result<String> {
        let address = self.server()?;
        let host_and_path = address
            .split_once("://")
            .map_or(address.as_str(), |(_, rest)| rest);
        let path = host_and_path.trim_start_matches(|c| c != '/');
        Ok(path.trim_end().trim_end_matches('/').into())
    }
}

/// Adds a kubeconfig with a user for the token, which on a command line every local user could read.
fn with_token(given: Option<OsString>, token: &str, folder: &Scratch) -> Result<OsString> {
    let users = json!([{"name": "crdlint-token", "user": {"token": token}}]);
    let config = json!({"apiVersion": "v1", "kind": "Config", "users": users});
    let file = folder.write("token.json", config.to_string().as_bytes())?;
    let default = || env::home_dir().map(|home| home.join(Path::new(".kube/config")).into());
    let others = given
        .or_else(|| variable("KUBECONFIG").map(Into::into))
        .or_else(default)
        .unwrap_or_default();
    env::join_paths(env::split_paths(&others).chain([file]))
        .map_err(|error| Error::tool("kubectl", error))
}

#[cfg(test)]
mod tests {
    use super::KubectlErrorKind::*;
    use super::*;

    #[test]
    fn messages_are_told_apart() {
        for (stderr, kind) in [
            (
                r#"Error from server (NotFound): customresourcedefinitions.apiextensions.k8s.io "a" not found"#,
                NoSuchObject,
            ),
            (
                "Error from server (NotFound): the server could not find the requested resource",
                NoSuchKind,
            ),
            (
                r#"Error from server (Forbidden): widgets.example.com is forbidden: User "a" cannot list"#,
                Forbidden,
            ),
            (
                "error: Apply failed with 1 conflict: conflict with \"kubectl\": .spec.versions\nPlease review the fields",
                Conflict,
            ),
            (
                "Warning: old\nThe CustomResourceDefinition \"a\" is invalid: spec.scope: field is immutable",
                Invalid,
            ),
            (
                "Error from server: conversion webhook for example.com/v1, Kind=Widget failed: refused",
                Other,
            ),
        ] {
            assert_eq!(KubectlError::read(stderr).kind, kind, "{stderr}");
        }
    }
}
