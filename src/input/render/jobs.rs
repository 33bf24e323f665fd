//! Which CRDs of `crds/` a hook Job applies, under the given values or behind a switch.

use super::gates::Gates;
use super::install::Install;
use super::renderer::{Job, Renderer};
use super::scan::Template;
use super::unrendered::Unrendered;
use super::workspace::Repairs;
use crate::error::Result;
use crate::model::chart::{self, CrdJob, Operation, Resource, Setting, Shipped};
use crate::report::Delivery;

/// The most renders that are spent on Jobs that are switched off.
const ATTEMPTS: usize = 3;

/// For each of `crds`, whether a Job among `resources` updates it in an upgrade. `None` if there is no such Job.
fn updated(renderer: &Renderer, resources: &[Resource], crds: &[Shipped]) -> Option<Vec<bool>> {
    let mut jobs = Vec::new();
    for hook in resources
        .iter()
        .filter(|it| it.is_hook_of(Operation::Upgrade))
    {
        let mut templates = renderer.scan.templates.iter();
        if let Some(job) = chart::Job::read(hook, resources).filter(chart::Job::updates_crds)
            && let Some(template) = templates.find(|template| template.source == hook.template)
        {
            jobs.push((job, template.subchart.alias_path()));
        }
    }
    // A Job is for the CRDs of its own chart, and if that has none, for those of the subcharts.
    let is_updated = |shipped: &Shipped| {
        jobs.iter().any(|(job, subchart)| {
            let has_own = crds.iter().any(|other| other.subchart == *subchart);
            job.covers(shipped, !has_own || *subchart == shipped.subchart)
        })
    };
    (!jobs.is_empty()).then(|| crds.iter().map(is_updated).collect())
}

/// The Job that the first switch to yield one turns on, with the CRDs that it updates.
fn behind_switches(renderer: &Renderer, install: &Install) -> Result<Option<(CrdJob, Vec<bool>)>> {
    let templates = &renderer.scan.templates;
    let is_off = |template: &&Template| {
        let is_rendered = install
            .rendered
            .resources
            .iter()
            .any(|resource| resource.template == template.source);
        template.subchart.enabled && template.may_apply_crds() && !is_rendered
    };
    let repairs = Repairs {
        lenient: true,
        ..install.repairs.clone()
    };
    for template in templates.iter().filter(is_off).take(ATTEMPTS) {
        let settings: Vec<Setting> =
            Gates::of_job(template, renderer.scan, renderer.chart.values()?).off;
        if settings.is_empty() {
            continue;
        }
        let job = Job {
            wanted: [template.file.name.as_str()].into(),
            settings,
            ..install.job.clone()
        };
        // Settings that the chart cannot render with are not ones to recommend.
        if let Ok(rendered) = renderer.run(&job, &repairs)?
            && let Some(updated) = updated(renderer, &rendered.resources, &install.contents.crds)
        {
            return Ok(Some((CrdJob::Behind(job.settings), updated)));
        }
    }
    Ok(None)
}

/// The install, with the Job that applies each of its CRDs. Switches are tried only if `try_switches`.
pub fn with_jobs<'a>(
    renderer: &Renderer,
    chart: &Unrendered,
    mut install: Install<'a>,
    try_switches: bool,
) -> Result<Install<'a>> {
    if !chart.may_have_crd_job() {
        return Ok(install);
    }
    let found = match updated(
        renderer,
        &install.rendered.resources,
        &install.contents.crds,
    ) {
        Some(updated) => Some((CrdJob::Runs, updated)),
        None if try_switches => behind_switches(renderer, &install)?,
        None => None,
    };
    let resources = &install.rendered.resources;
    let hooks = resources
        .iter()
        .filter(|it| it.is_hook_of(Operation::Upgrade));
    let hooks: Vec<_> = hooks
        .filter_map(|hook| chart::Job::read(hook, resources))
        .collect();
    for (index, shipped) in install.contents.crds.iter_mut().enumerate() {
        if shipped.delivery != Delivery::CrdsDir {
            continue;
        }
        if let Some((job, updated)) = &found
            && updated[index]
        {
            shipped.job = job.clone();
        } else if let Some(hook) = hooks.iter().find(|it| it.might_update(&shipped.crd.name)) {
            shipped.job = CrdJob::Unread(hook.resource.label());
        }
    }
    Ok(install)
}
