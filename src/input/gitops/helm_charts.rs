//! The `helmCharts` of a kustomization. Kustomize only renders them, so they fare as under Argo CD.

use std::collections::BTreeSet;

use super::checkout::resolve;
use super::deployed::{DeployedFolder, rollouts_of};
use super::documents::{Documents, FileRole};
use super::kustomize::Kustomizations;
use super::pin::{HelmOptions, PinnedChart, PinnedVersion, Rollout};
use super::post_render;
use super::values::PinValues;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::parent;
use crate::report::DeployerKind;
use crate::yaml::Located;

pub fn pins(
    documents: &Documents,
    kustomizations: &Kustomizations,
    deployed: &[DeployedFolder],
) -> Vec<PinnedChart> {
    let mut pins = Vec::new();
    for (path, file) in &documents.files {
        for object in file.objects() {
            let entries = match file.role {
                FileRole::Kustomization => object["helmCharts"].items(),
                _ if object.kind() == "HelmChartInflationGenerator" => std::slice::from_ref(object),
                _ => continue,
            };
            if entries.is_empty() {
                continue;
            }
            let sync = sync_of(documents, kustomizations, path, deployed);
            pins.extend(
                entries
                    .iter()
                    .filter_map(|entry| pin(documents, path, entry, object, sync)),
            );
        }
    }
    pins
}

/// An entry without `repo` is a chart in a folder beside it.
fn pin(
    documents: &Documents,
    path: &str,
    entry: &Located,
    kustomization: &Located,
    sync: Option<Deployment>,
) -> Option<PinnedChart> {
    let name = entry["name"].text()?;
    Some(PinnedChart {
        format: PinFormat::HelmCharts,
        root: path.into(),
        file: path.into(),
        chart: PinnedVersion::new(name, Ok(entry["repo"].text()?), &entry["version"], entry),
        release: Rollout {
            name: entry["releaseName"].text().unwrap_or("release-name").into(),
            namespace: entry["namespace"]
                .or(&kustomization["namespace"])
                .text()
                .map(Into::into),
            options: HelmOptions {
                skips_hooks: entry["skipHooks"].is_true(),
                kube_version: entry["kubeVersion"].spelled(),
                api_versions: entry["apiVersions"].texts().map(Into::into).collect(),
                post_renderers: Vec::from_iter(post_render::of_kustomization(
                    kustomization,
                    Some((documents.checkout, parent(path))),
                )),
                ..HelmOptions::default()
            },
            values: values(documents, parent(path), entry),
            deployment: sync
                .unwrap_or(Deployment::of(DeployerKind::Argocd))
                .with_crds(entry["includeCRDs"].is_true()),
        },
        is_off: false,
        helm_release: None,
        is_deployer_assumed: sync.is_none(),
    })
}

fn values(documents: &Documents, folder: &str, entry: &Located) -> PinValues {
    let of_files = |files: Vec<&str>| {
        let mut values = PinValues::default();
        for written in files {
            values.add_file(documents.checkout, written, resolve(folder, written));
        }
        values
    };
    let file = of_files(Vec::from_iter(entry["valuesFile"].text()));
    let mut inline = PinValues::default();
    inline.add(&entry["valuesInline"]);
    let merged = match entry["valuesMerge"].text() {
        Some("merge") => inline.under(&file),
        Some("replace") if !entry["valuesInline"].is_null() => inline,
        _ => file.under(&inline),
    };
    merged.under(&of_files(entry["additionalValuesFiles"].texts().collect()))
}

/// How the kustomization at `path` is applied: by an Application for it, or for one that builds on it.
pub fn sync_of(
    documents: &Documents,
    kustomizations: &Kustomizations,
    path: &str,
    deployed: &[DeployedFolder],
) -> Option<Deployment> {
    let mut seen = BTreeSet::from([path]);
    let mut pending = vec![path];
    while let Some(inner) = pending.pop() {
        // An overlay may give the CRDs a sync option of their own.
        let written = documents
            .files
            .get(inner)
            .and_then(|it| it.objects().first())
            .filter(|_| inner != path);
        let overlay = written.and_then(|it| {
            post_render::of_kustomization(it, Some((documents.checkout, parent(inner))))
        });
        if overlay.is_some_and(|it| Deployment::is_server_side_option(&it.to_string())) {
            return Some(Deployment {
                is_server_side: Some(true),
                ..Deployment::of(DeployerKind::Argocd)
            });
        }
        let mut rollouts = rollouts_of(parent(inner), deployed).into_iter();
        if let Some(rollout) = rollouts.find(|it| it.deployment.deployer == DeployerKind::Argocd) {
            return Some(rollout.deployment);
        }
        for (outer, safe) in &kustomizations.0 {
            if safe.resources.iter().any(|it| it == inner) && seen.insert(outer) {
                pending.push(outer);
            }
        }
    }
    None
}
