//! Every pin of one checkout.

use super::argo::Application;
use super::deployed::FoundPins;
use super::documents::{Documents, FileRole};
use super::flux::HelmRelease;
use super::helmfile::Helmfile;
use super::kustomize::{Build, Kustomizations};
use super::object_index::ObjectIndex;
use super::{dependencies, flux, helm_charts, rancher, variables};

pub fn all(documents: &Documents, kustomizations: &Kustomizations, builds: &[Build]) -> FoundPins {
    let written = ObjectIndex::new(
        builds
            .iter()
            .map(|it| (it.root.as_str(), it.objects.as_slice())),
    );
    let filled = Vec::from_iter(
        builds
            .iter()
            .map(|it| (it.root.as_str(), variables::filled_in(it, &written))),
    );
    let index = &ObjectIndex::new(
        filled
            .iter()
            .map(|(root, objects)| (*root, objects.as_slice())),
    );
    let mut found = FoundPins::default();
    for (root, objects) in &filled {
        for object in objects {
            match (object.api().0, object.kind()) {
                ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") => HelmRelease {
                    object,
                    root,
                    index,
                    documents,
                }
                .add_to(&mut found),
                ("kustomize.toolkit.fluxcd.io", "Kustomization") => found
                    .pins
                    .extend(flux::of_remote_manifests(object, root, index)),
                ("argoproj.io", "Application" | "ApplicationSet") => Application {
                    object,
                    root,
                    documents,
                }
                .add_to(&mut found),
                ("helm.cattle.io", "HelmChart") => found
                    .pins
                    .extend(rancher::of_helm_chart(object, root, index)),
                _ => {}
            }
        }
    }
    for (path, file) in documents.with_role(FileRole::Helmfile) {
        Helmfile::new(path, file, documents).add_to(&mut found);
    }
    for (path, file) in documents.with_role(FileRole::Fleet) {
        for bundle in file.objects() {
            rancher::add_bundle(path, bundle, documents, &mut found);
        }
    }
    let of_folders = [
        helm_charts::pins(documents, kustomizations, &found.folders),
        dependencies::pins(documents, &found.folders),
    ];
    found.pins.extend(of_folders.concat());
    found
}
