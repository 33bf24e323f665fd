//! Whether the commands that a person wrote do what they are meant to.

use std::collections::BTreeMap;

use super::coverage::{ManualStep, NotedCrd, kubectl_calls, reached};
use crate::model::kubectl::{KubectlCall, Refusal};
use crate::model::notes::NamedText;
use crate::model::paths::{base_name, parent};
use crate::words::some_of;
use crate::yaml::{self, Json};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum CommandFault<'a> {
    Refused(Refusal),
    NotShown,
    /// The kustomization of this name lacks it.
    NotListed(&'a str),
}

/// A clause for each way in which the note fails for some CRDs. One command that works is enough for a CRD.
pub fn faults(code: &str, crds: &[NotedCrd], kustomizations: &[NamedText]) -> Vec<String> {
    let mut attempts = BTreeMap::<&str, Vec<Option<CommandFault>>>::new();
    for command in kubectl_calls(code)
        .into_iter()
        .filter(KubectlCall::sends_objects)
    {
        let names = reached(&[&command], crds);
        let kustomization = kustomizations.iter().find(|file| builds(&command, file));
        for crd in crds
            .iter()
            .filter(|crd| crd.action == Some(ManualStep::Apply))
        {
            if names
                .as_ref()
                .is_none_or(|names| names.contains(crd.name.as_str()))
            {
                attempts
                    .entry(&crd.name)
                    .or_default()
                    .push(fault(&command, kustomization, crd));
            }
        }
    }
    let mut by_fault = BTreeMap::<CommandFault, Vec<&str>>::new();
    for (crd, faults) in attempts {
        if let Some(faults) = faults.into_iter().collect::<Option<Vec<_>>>() {
            by_fault.entry(faults[0].clone()).or_default().push(crd);
        }
    }
    by_fault
        .iter()
        .map(|(fault, crds)| fault.clause(&some_of(crds, 3)))
        .collect()
}

fn fault<'a>(
    command: &KubectlCall,
    kustomization: Option<&'a NamedText>,
    crd: &NotedCrd,
) -> Option<CommandFault<'a>> {
    if let Some(kustomization) = kustomization
        && lacks(kustomization, &crd.file)
    {
        return Some(CommandFault::NotListed(&kustomization.name));
    }
    if crd.is_templated && command.pipeline.contains("helm show crds") {
        Some(CommandFault::NotShown)
    } else {
        command.refusal(crd.facts).map(CommandFault::Refused)
    }
}

/// Whether the command builds the folder of this kustomization. An address counts by its last two folders.
fn builds(command: &KubectlCall, kustomization: &NamedText) -> bool {
    if !(command.has("-k") || command.has("--kustomize") || command.pipeline.contains("kustomize "))
    {
        return false;
    }
    let folder = parent(&kustomization.name);
    let own: Vec<&str> = folder.rsplit('/').take(2).collect();
    command.pipeline.split_whitespace().any(|word| {
        let path = word.split('?').next().unwrap_or_default();
        let parts = path.rsplit('/').filter(|part| !["", "."].contains(part));
        let parts: Vec<&str> = parts.take(2).collect();
        word.contains('/') && !parts.is_empty() && own.starts_with(&parts)
    })
}

/// Whether `file` lies below the kustomization, and none of its resources is that file or a folder of it.
fn lacks(kustomization: &NamedText, file: &str) -> bool {
    let Some(relative) = file.strip_prefix(&format!("{}/", parent(&kustomization.name))) else {
        return false;
    };
    let Ok(content) = yaml::first_document(&kustomization.name, &kustomization.text) else {
        return false;
    };
    let content = content.to_json();
    let lists = ["resources", "bases"]
        .into_iter()
        .filter_map(|key| content.get(key)?.as_array());
    !lists.flatten().filter_map(Json::as_str).any(|resource| {
        let resource = resource.trim_start_matches("./").trim_end_matches('/');
        base_name(resource) == base_name(relative) || relative.starts_with(&format!("{resource}/"))
    })
}

impl CommandFault<'_> {
    fn clause(&self, crds: &str) -> String {
        match self {
            Self::Refused(Refusal::Conflicts) => format!(
                "`kubectl apply --server-side` fails on {crds} with a conflict, since it lacks `--force-conflicts`"
            ),
            Self::Refused(Refusal::TooLarge) => format!(
                "`kubectl apply` fails on {crds}, which is too large without `--server-side`"
            ),
            Self::Refused(Refusal::ExistsAlready) => {
                format!("`kubectl create` fails on {crds}, which the cluster has already")
            }
            Self::Refused(Refusal::DoesNotExist) => {
                format!("`kubectl replace` fails on {crds}, which the cluster does not have yet")
            }
            Self::NotShown => {
                format!("`helm show crds` misses {crds}, since it prints no template")
            }
            Self::NotListed(file) => {
                format!("the command misses {crds}, which {file} does not list")
            }
        }
    }
}
