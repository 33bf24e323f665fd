//! Whether the commands that a person wrote do what they are meant to.

use std::collections::BTreeMap;

use super::coverage::{ManualStep, NotedCrd, reached};
use super::pins::VERSION;
use crate::model::kubectl::{KubectlCall, Refusal};
use crate::model::notes::NamedText;
use crate::model::paths::{base_name, parent};
use crate::model::shell;
use crate::words::some_of;
use crate::yaml::{self, Json};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum CommandFault<'a> {
    Refused(Refusal),
    /// It is pinned to this version.
    Outdated(String),
    NotShown,
    RunsIntoNext,
    /// The kustomization of this name lacks it.
    NotListed(&'a str),
}

/// A clause for each way in which the note fails for some CRDs. One command that works is enough for a CRD.
pub fn faults(
    code: &str,
    crds: &[NotedCrd],
    kustomizations: &[NamedText],
    outdated: impl Fn(&str) -> Option<String>,
) -> Vec<String> {
    let mut attempts = BTreeMap::<&str, Vec<Option<CommandFault>>>::new();
    for (command, source) in applies(code) {
        let names = reached(&[&command], crds);
        let outdated = outdated(&source).map(CommandFault::Outdated);
        let kustomization = kustomizations.iter().find(|file| builds(&command, file));
        for crd in crds
            .iter()
            .filter(|crd| crd.action == Some(ManualStep::Apply))
        {
            if names
                .as_ref()
                .is_none_or(|names| names.contains(crd.name.as_str()))
            {
                let fault = outdated.clone().or(fault(&command, kustomization, crd));
                attempts.entry(&crd.name).or_default().push(fault);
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

/// Each call that sends objects, and the command that says which version it gets: itself, or a download before it.
fn applies(code: &str) -> Vec<(KubectlCall, String)> {
    const DOWNLOADS: [&str; 7] = [
        "helm pull",
        "helm fetch",
        "show crds",
        "git ",
        "curl ",
        "wget ",
        "VERSION=",
    ];
    let mut applies = Vec::new();
    let mut download = String::new();
    for pipeline in shell::pipelines(code) {
        let text = pipeline.text();
        match KubectlCall::read(&pipeline).filter(KubectlCall::sends_objects) {
            Some(call) if VERSION.is_match(&text) => applies.push((call, text)),
            Some(call) => applies.push((call, download.clone())),
            None if DOWNLOADS.iter().any(|it| text.contains(it)) => download = text,
            None => {}
        }
    }
    applies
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
    let shows = command.pipeline.contains("show crds") || command.pipeline.contains("inspect crds");
    // A filter between Helm and kubectl may put the `---` in.
    let is_filtered = ["sed ", "awk "]
        .iter()
        .any(|it| command.pipeline.contains(it));
    if shows && crd.is_templated {
        Some(CommandFault::NotShown)
    } else if shows && crd.runs_into_next && !is_filtered {
        Some(CommandFault::RunsIntoNext)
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
            Self::Outdated(version) => format!(
                "the command for {crds} is pinned to {version}, so it applies the CRDs of an earlier release"
            ),
            Self::RunsIntoNext => format!(
                "`helm show crds` skips {crds} with Helm 3, since the next file in crds/ does not begin with `---`"
            ),
            Self::NotShown => {
                format!("`helm show crds` misses {crds}, since it prints no template")
            }
            Self::NotListed(file) => {
                format!("the command misses {crds}, which {file} does not list")
            }
        }
    }
}
