//! The parts of a kustomization, or of a HelmRelease's post-renderers, that act on the CRDs of a chart.

use serde_json::json;

use super::checkout::{Checkout, resolve};
use crate::yaml::{Json, Located};

const CRD: &str = "CustomResourceDefinition";

/// A kustomization that names no file, or `None` if it would leave CRDs alone. `folder` has the files of patches.
pub fn of_kustomization(written: &Located, folder: Option<(&Checkout, &str)>) -> Option<Json> {
    let keys = ["patchesStrategicMerge", "patches", "patchesJson6902"];
    let mut patches = Vec::new();
    for entry in keys.iter().flat_map(|key| written[key].items()) {
        let of_file = folder.and_then(|(checkout, folder)| {
            let path = resolve(folder, entry["path"].or(entry).text()?)?;
            checkout.paths.contains(&path).then(|| checkout.text(&path))
        });
        let inline = entry["patch"].or(entry);
        let text = of_file
            .or(inline.text().map(str::to_owned))
            .unwrap_or_else(|| inline.to_json().to_string());
        let target = &entry["target"];
        if target.is_null() {
            // With a target, a patch for an object that is not at hand is no error.
            let objects = Located::objects("", &text).unwrap_or_default();
            let of_crds = objects.iter().filter(|it| it.kind() == CRD);
            patches.extend(of_crds.map(|it| json!({"patch": it.to_json().to_string(), "target": {"kind": CRD, "name": it.name()}})));
        } else if target["kind"]
            .text()
            .is_none_or(|kind| kind == CRD || !kind.chars().all(char::is_alphanumeric))
        {
            patches.push(json!({"patch": text, "target": target.to_json()}));
        }
    }
    let annotations = written["commonAnnotations"].or(&written["annotations"]);
    (!patches.is_empty() || !annotations.is_null())
        .then(|| json!({"patches": patches, "commonAnnotations": annotations.to_json()}))
}

/// For the `spec` of a HelmRelease.
pub fn of_helm_release(spec: &Located) -> Vec<Json> {
    let renderers = spec["postRenderers"]
        .items()
        .iter()
        .map(|it| &it["kustomize"]);
    renderers
        .chain([&spec["commonMetadata"]])
        .filter_map(|it| of_kustomization(it, None))
        .collect()
}
