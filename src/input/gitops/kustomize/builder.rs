//! Runs `kubectl kustomize` on a private copy, once for each distinct one.

use std::collections::{BTreeMap, HashMap};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::input::tools::process::{self, ProcessLimits};
use crate::input::tools::scratch::Scratch;
use crate::limits;
use crate::sync::lock;
use crate::yaml::Json;

const LIMITS: ProcessLimits = ProcessLimits {
    time: Some(Duration::from_secs(limits::RENDER_SECONDS)),
    memory: Some(limits::RENDER_BYTES),
};

/// The files of a copy, by their paths.
pub type Files = BTreeMap<String, Arc<Vec<u8>>>;
/// What kustomize printed, or why it refused. The outer error is for one that did not run to its end.
pub type Reply = Result<std::result::Result<Arc<str>, String>>;

pub struct Builder {
    replies: Mutex<HashMap<Vec<u8>, Arc<OnceLock<Reply>>>>,
    /// Whether kustomizations may be read as they are written where kubectl is missing. That does for a list of bumps.
    pub(super) is_optional: bool,
}

impl Builder {
    pub fn new(is_optional: bool) -> Self {
        Self {
            replies: Mutex::default(),
            is_optional,
        }
    }

    /// Whether a build was asked for, and kubectl was not there.
    pub fn lacked_kubectl(&self) -> bool {
        let replies = lock(&self.replies);
        replies
            .values()
            .any(|it| matches!(it.get(), Some(Err(Error::MissingTool { .. }))))
    }

    /// `own` are written last, so that on no file system a file of the repository takes the place of one.
    pub(super) fn build(&self, folder: &str, of_repository: &Files, own: &Files) -> Reply {
        let mut digest = Sha256::new_with_prefix(folder);
        for (path, bytes) in of_repository.iter().chain(own) {
            digest.update(format!("\0{path}\0{}\0", bytes.len()));
            digest.update(&**bytes);
        }
        let slot = lock(&self.replies)
            .entry(digest.finalize().to_vec())
            .or_default()
            .clone();
        let build = || {
            let scratch = Scratch::new()?;
            for (path, bytes) in of_repository.iter().chain(own) {
                scratch.write(path, bytes)?;
            }
            run(&scratch, folder)
        };
        slot.get_or_init(build).clone()
    }

    /// The objects of `manifests` after a kustomization that names no file.
    pub fn patched(&self, manifests: &str, kustomization: &Json) -> Reply {
        let mut kustomization = kustomization.clone();
        kustomization["resources"] = json!(["./objects.yaml"]);
        self.alone(
            &kustomization,
            [("objects.yaml".into(), Arc::new(manifests.into()))].into(),
        )
    }

    /// The objects in a file on the web. The caller has to allow its host.
    pub fn fetched(&self, address: &str) -> Reply {
        self.alone(&json!({"resources": [address]}), Files::new())
    }

    fn alone(&self, kustomization: &Json, files: Files) -> Reply {
        let own = [(
            "kustomization.yaml".into(),
            Arc::new(kustomization.to_string().into()),
        )];
        self.build("", &files, &own.into())
    }
}

fn run(scratch: &Scratch, folder: &str) -> Reply {
    let mut kubectl = Command::new("kubectl");
    // Flux lets a kustomization read files above its folder too. A kuberc could switch plugins on.
    kubectl
        .args(["kustomize", "--load-restrictor=LoadRestrictionsNone"])
        .arg(scratch.path().join(folder))
        .envs([("KUBERC", "off"), ("GIT_ALLOW_PROTOCOL", "none")]);
    let reply =
        process::run(&mut kubectl, "kubectl kustomize", LIMITS).map_err(|error| match error {
            Error::MissingTool { tool, cause } => Error::MissingTool {
                tool,
                cause: format!("{cause}, and `review` builds kustomizations with it"),
            },
            error => error,
        })?;
    Ok(reply
        .map(|output| String::from_utf8_lossy(&output).into())
        .map_err(|said| {
            // Warnings come before the error, and what that quotes may be a Secret.
            let error = said
                .lines()
                .find(|line| line.starts_with("error:"))
                .unwrap_or(&said);
            let place = format!("{}/", scratch.path().display());
            let error = error.trim_start_matches("error: ").replace(&place, "");
            error
                .split(['{', '[', '`', '"', '\n'])
                .next()
                .unwrap_or_default()
                .trim_end_matches([' ', ':', '.'])
                .to_owned()
        }))
}
