//! Every pin of one checkout.

use super::argo::Application;
use super::deployed::FoundPins;
use super::documents::{Documents, FileRole};
use super::flux::HelmRelease;
use super::helmfile::Helmfile;
use super::object_index::ObjectIndex;
use super::pin::PinnedChart;
use super::{dependencies, helm_charts, kustomize};
use crate::error::Result;

pub fn all(documents: &Documents) -> Result<Vec<PinnedChart>> {
    let builds = kustomize::builds(documents)?;
    let index = ObjectIndex::new(&builds);
    let mut found = FoundPins::default();
    for build in &builds {
        let root = &build.root;
        for object in &build.objects {
            match (object.api().0, object.kind()) {
                ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") => HelmRelease {
                    object,
                    root,
                    index: &index,
                    documents,
                }
                .add_to(&mut found),
                ("argoproj.io", "Application" | "ApplicationSet") => Application {
                    object,
                    root,
                    documents,
                }
                .add_to(&mut found),
                _ => {}
            }
        }
    }
    for (path, file) in documents.with_role(FileRole::Helmfile) {
        Helmfile::new(path, file, documents).add_to(&mut found);
    }
    let FoundPins { pins, folders } = found;
    Ok([
        pins,
        helm_charts::pins(documents, &folders),
        dependencies::pins(documents, &folders),
    ]
    .concat())
}
