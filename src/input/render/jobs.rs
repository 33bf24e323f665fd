//! Which CRDs of `crds/` a hook Job applies, under the given values or behind a switch.

use super::gates::Gates;
use super::install::Install;
use super::renderer::{Job, Renderer};
use super::scan::Template;
use super::unrendered::Unrendered;
use super::workspace::Repairs;
use crate::error::Result;
use crate::input::chart::crd_jobs::AppliedCrds;
use crate::model::chart::{Contents, CrdJob, Resource, Setting, Shipped};
use crate::report::Delivery;

/// The most renders that are spent on Jobs that are switched off.
const ATTEMPTS: usize = 3;

/// A Job that applies CRDs.
struct Applier {
    crds: AppliedCrds,
    /// The subchart that it is in.
    subchart: Option<String>,
    job: CrdJob,
}

/// The CRDs of `install`, each with the Job that applies it. Switches are tried only if `try_switches`.
fn assign(renderer: &Renderer, install: &Install, try_switches: bool) -> Result<Vec<Shipped>> {
    let crds = &install.contents.crds;
    let mut appliers = appliers(renderer, &install.rendered.resources, &CrdJob::Runs);
    if appliers.is_empty() && try_switches {
        appliers = behind_switches(renderer, install)?;
    }
    let assigned = |shipped: &Shipped| {
        // A Job is for the CRDs of its own chart, and if that has none, for those of the subcharts.
        let is_for = |applier: &&Applier| {
            let has_own = crds.iter().any(|other| other.subchart == applier.subchart);
            applier
                .crds
                .covers(shipped, !has_own || applier.subchart == shipped.subchart)
        };
        match appliers.iter().find(is_for) {
            Some(applier) if shipped.delivery == Delivery::CrdsDir => Shipped {
                job: applier.job.clone(),
                ..shipped.clone()
            },
            _ => shipped.clone(),
        }
    };
    Ok(crds.iter().map(assigned).collect())
}

fn appliers(renderer: &Renderer, resources: &[Resource], job: &CrdJob) -> Vec<Applier> {
    let applier = |resource: &Resource| {
        let crds = AppliedCrds::by(resource, resources)?;
        let template = renderer
            .scan
            .templates
            .iter()
            .find(|template| template.source == resource.template)?;
        Some(Applier {
            crds,
            subchart: template.subchart.alias_path(),
            job: job.clone(),
        })
    };
    resources.iter().filter_map(applier).collect()
}

fn behind_switches(renderer: &Renderer, install: &Install) -> Result<Vec<Applier>> {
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
        if let Ok(rendered) = renderer.run(&job, &repairs)? {
            let found = appliers(renderer, &rendered.resources, &CrdJob::Behind(job.settings));
            if !found.is_empty() {
                return Ok(found);
            }
        }
    }
    Ok(Vec::new())
}

/// The install, with the Job that applies each of its CRDs.
pub fn with_jobs<'a>(
    renderer: &Renderer,
    chart: &Unrendered,
    install: Install<'a>,
    try_switches: bool,
) -> Result<Install<'a>> {
    if !chart.may_have_crd_job() {
        return Ok(install);
    }
    let crds = assign(renderer, &install, try_switches)?;
    Ok(Install {
        contents: Contents {
            crds,
            ..install.contents
        },
        ..install
    })
}
