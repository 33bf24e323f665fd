//! What an upgrade with `--reuse-values` renders: the new templates, with the old chart's defaults.

use super::install::Install;
use super::renderer::{Job, Renderer};
use super::repair::failing_template;
use super::scan::Scan;
use super::unrendered::Unrendered;
use crate::error::Result;
use crate::input::chart::ChartTree;
use crate::model::inventory::Reused;
use crate::yaml::Json;

/// `None` if the new chart has no value that the old one lacks.
pub fn render(
    before: &Unrendered,
    after: &Unrendered,
    plain: &Renderer,
    install: &Install,
) -> Result<Option<Reused>> {
    let old_values = before.chart.values()?;
    if !has_new_key(after.chart.values()?, old_values) {
        return Ok(None);
    }
    let settings = plain.settings;
    let chart = after.loaded.with_defaults(old_values);
    let tree = ChartTree::new(&chart.package, &settings.values)?;
    let scan = Scan::of(&tree, &chart.files.ignored, &settings.caches.texts)?;
    let renderer = Renderer::new(&tree, &scan, settings);
    let job = Job {
        wanted: install.job.wanted.clone(),
        api_versions: install.job.api_versions.clone(),
        ..Job::default()
    };
    Ok(Some(match renderer.run(&job, &install.repairs)? {
        Ok(rendered) => Reused::Renders(
            rendered
                .crds
                .iter()
                .map(|it| it.shipped.crd.name.clone())
                .collect(),
        ),
        Err(refusal) => {
            let template = failing_template(&renderer, &refusal);
            Reused::Fails {
                file: template
                    .map_or(&chart.metadata.file, |it| &it.file.name)
                    .clone(),
                is_for_crds: template.is_some_and(|it| it.may_yield_crd || it.may_apply_crds()),
                cause: refusal.message,
            }
        }
    }))
}

fn has_new_key(new: &Json, old: &Json) -> bool {
    let mut entries = new.as_object().into_iter().flatten();
    entries.any(|(key, value)| old.get(key).is_none_or(|was| has_new_key(value, was)))
}
