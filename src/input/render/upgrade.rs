//! What an upgrade renders, where templates can tell it from a fresh install.

use std::collections::{BTreeMap, BTreeSet};

use super::install::Install;
use super::renderer::{Job, Renderer, api_versions};
use super::scan::Template;
use super::{lookup, repair};
use crate::error::Result;
use crate::model::chart::Shipped;
use crate::model::cluster::ClusterState;
use crate::model::inventory::UpgradeManifest;
use crate::remark::RemarkId;
use crate::report::Delivery;
use crate::yaml::Json;

/// What an upgrade from `state` renders, if that can differ from `install`. `given` are the CRDs that take no render,
/// and `documents` gives those of `state` in full, as far as they are known.
pub fn render(
    renderer: &Renderer,
    install: &Install,
    given: &[Shipped],
    state: &ClusterState,
    documents: impl Fn() -> Result<BTreeMap<String, Json>>,
) -> Result<Option<UpgradeManifest>> {
    let served: Vec<String> = state
        .crds
        .values()
        .flat_map(|live| api_versions(&live.crd))
        .collect();
    let templates = renderer.scan.templates.iter();
    let chosen: Vec<&Template> = templates
        .filter(|template| may_differ(template, install, &served))
        .collect();
    let files = chosen.iter().map(|template| template.file.name.as_str());
    let was_rendered = |file: &&str| {
        install.job.wanted.contains(file) && !install.repairs.left_out.contains(*file)
    };
    let wanted: BTreeSet<&str> = files.filter(was_rendered).collect();
    if wanted.is_empty() {
        return Ok(None);
    }
    let settings = renderer.settings;
    let looks_up = chosen.iter().any(|template| template.traits.looks_up);
    // Only a template that reads the chart's files has schemas to compare with.
    let compares = chosen
        .iter()
        .any(|it| it.traits.looks_up && !it.traits.reads.is_empty());
    let documents = if compares {
        documents()?
    } else {
        BTreeMap::new()
    };
    let job = Job {
        wanted,
        api_versions: served,
        is_upgrade: true,
        lookup: looks_up.then(|| {
            lookup::definitions(state, &documents, &settings.release, &settings.namespace)
        }),
        ..Job::default()
    };
    let again = repair::render(renderer, &job, install.repairs.clone())?;

    // Every other template gives what it gave for the install.
    let replaced = renderer
        .sources(|file| job.wanted.contains(file) && !again.repairs.left_out.contains(file));
    let other_crds = install
        .rendered
        .crds
        .iter()
        .filter(|crd| !replaced.contains(&crd.template));
    let crds = again
        .rendered
        .crds
        .iter()
        .chain(other_crds)
        .map(|crd| &crd.shipped)
        .chain(given);
    let others = install
        .rendered
        .resources
        .iter()
        .filter(|resource| !replaced.contains(&resource.template));
    let names = given.iter().map(|it| it.crd.name.clone());
    let guarded: BTreeSet<String> = names
        .filter(|name| again.refusal.iter().any(|it| it.contains(name)))
        .collect();
    let mut remarks = again.remarks.clone();
    remarks.retain(|it| guarded.is_empty() || it.id != RemarkId::RenderRepaired);
    Ok(Some(UpgradeManifest {
        guarded,
        crds: crds
            .filter(|crd| crd.delivery == Delivery::Template)
            .map(|shipped| shipped.crd.name.clone())
            .collect(),
        resources: again
            .rendered
            .resources
            .iter()
            .chain(others)
            .cloned()
            .collect(),
        remarks,
    }))
}

/// Whether a template may render otherwise in an upgrade of a cluster that serves `served`.
fn may_differ(template: &Template, install: &Install, served: &[String]) -> bool {
    let traits = &template.traits;
    let asks_for_own_api = traits.asks_apis.iter().any(|api| match api {
        Some(api) => served.contains(api) && !install.job.api_versions.contains(api),
        None => template.may_yield_crd,
    });
    let has_output = || {
        install
            .rendered
            .crds
            .iter()
            .any(|crd| crd.template == template.source)
            || install
                .rendered
                .resources
                .iter()
                .any(|resource| resource.template == template.source)
    };
    let has_random_secret = traits.random && traits.holds_secret && has_output();
    template.subchart.enabled
        && (traits.asks_operation || traits.looks_up || asks_for_own_api || has_random_secret)
}
