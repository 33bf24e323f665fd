//! The labels that Flux makes invalid, when it adds `+DIGEST` to the version of a chart.

use super::install::Install;
use super::renderer::{Job, Renderer};
use crate::error::Result;
use crate::input::template;
use crate::model::chart::VersionLabel;

/// The first such label. Nothing is rendered for it unless a template prints the version as it is.
pub fn first(renderer: &Renderer, install: &Install) -> Result<Option<VersionLabel>> {
    let prints_version = |text: &str| {
        let mut actions = template::actions(text).into_iter();
        actions.any(|it| it.code.contains("Chart.Version") && !it.code.contains("replace"))
    };
    let mut texts = renderer
        .scan
        .texts()
        .filter(|text| text.contains("Chart.Version"));
    if !texts.any(prints_version) {
        return Ok(None);
    }
    let job = Job {
        has_digest: true,
        ..install.job.clone()
    };
    let Ok(rendered) = renderer.run(&job, &install.repairs)? else {
        return Ok(None);
    };
    let found = |file: &String, key: &String| VersionLabel {
        key: key.clone(),
        file: file.clone(),
    };
    let of_crd = rendered
        .crds
        .iter()
        .map(|it| &it.shipped)
        .find_map(|shipped| {
            let mut labels = shipped.crd.labels.iter();
            let (key, _) = labels.find(|(_, value)| value.contains('+'))?;
            Some(found(&shipped.file, key))
        });
    let of_resource = rendered.resources.iter().find_map(|resource| {
        let holders = [&resource.body, &resource.body["spec"]["template"]];
        let mut labels = holders
            .into_iter()
            .filter_map(|it| it["metadata"]["labels"].as_object())
            .flatten();
        let (key, _) =
            labels.find(|(_, value)| value.as_str().is_some_and(|it| it.contains('+')))?;
        Some(found(&resource.file, key))
    });
    Ok(of_crd.or(of_resource))
}
