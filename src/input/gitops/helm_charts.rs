//! The `helmCharts` of a kustomization. Kustomize only renders them, so they fare as under Argo CD.

use std::collections::BTreeSet;

use super::checkout::resolve;
use super::deployed::{DeployedFolder, rollouts_of};
use super::documents::{Documents, FileRole};
use super::kustomize;
use super::pin::{PinnedChart, PinnedVersion, Rollout};
use super::values::PinValues;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::parent;
use crate::report::DeployerKind;
use crate::yaml::Located;

pub fn pins(documents: &Documents, deployed: &[DeployedFolder]) -> Vec<PinnedChart> {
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
            let sync = sync_of(documents, path, object, deployed);
            pins.extend(
                entries
                    .iter()
                    .filter_map(|entry| pin(documents, path, entry, &object["namespace"], sync)),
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
    namespace: &Located,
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
            namespace: entry["namespace"].or(namespace).text().map(Into::into),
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
fn sync_of(
    documents: &Documents,
    path: &str,
    kustomization: &Located,
    deployed: &[DeployedFolder],
) -> Option<Deployment> {
    // A patch or a common annotation may give the CRDs a sync option of their own.
    if Deployment::is_server_side_option(&kustomization.to_json().to_string()) {
        return Some(Deployment {
            is_server_side: Some(true),
            ..Deployment::of(DeployerKind::Argocd)
        });
    }
    let mut seen = BTreeSet::from([path.to_owned()]);
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        let mut rollouts = rollouts_of(parent(&path), deployed).into_iter();
        if let Some(rollout) = rollouts.find(|it| it.deployment.deployer == DeployerKind::Argocd) {
            return Some(rollout.deployment);
        }
        for (outer, file) in documents.with_role(FileRole::Kustomization) {
            let builds_on_it =
                |it: &Located| kustomize::includes(documents, outer, it).contains(&path);
            if file.objects().iter().any(builds_on_it) && seen.insert(outer.clone()) {
                pending.push(outer.clone());
            }
        }
    }
    None
}
