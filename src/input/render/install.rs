//! What a fresh install of a chart renders.

use super::documents::documents;
use super::renderer::{Job, Rendered, Renderer, api_versions};
use super::scan::Template;
use super::workspace::{self, Repairs};
use super::{repair, variants};
use crate::error::Result;
use crate::model::chart::Contents;
use crate::remark::{Remark, RemarkId};
use crate::words;

pub struct Install<'a> {
    /// With the CRDs of `crds/`, and those behind other values.
    pub contents: Contents,
    pub rendered: Rendered,
    pub job: Job<'a>,
    pub repairs: Repairs,
}

/// Renders a fresh install of a chart whose `crds/` holds `crds_dir`.
pub fn render<'a>(
    renderer: &Renderer<'a>,
    crds_dir: &Contents,
    crds_only: bool,
) -> Result<Install<'a>> {
    let has_job = renderer.scan.templates.iter().any(Template::may_apply_crds);
    let job = job(renderer, crds_dir, |template| {
        let is_for_job =
            has_job && (template.may_apply_crds() || !template.traits.reads.is_empty());
        !crds_only || template.may_yield_crd || is_for_job
    });
    let mut remarks = Vec::new();
    let stubbed = workspace::stubbed_names(renderer.chart, renderer.scan);
    if !stubbed.is_empty() && !job.wanted.is_empty() {
        let names = words::some_of(stubbed, 3);
        let text = format!("rendered as empty, since no vendored chart defines them: {names}");
        remarks.push(Remark::new(RemarkId::RenderRepaired, text));
    }
    let repaired = repair::render(renderer, &job, Repairs::default())?;
    let variants = variants::find(renderer, &job, &repaired, &crds_dir.crds)?;
    let contents = Contents {
        documents: match renderer.settings.keeps_documents {
            true => documents(renderer.chart, &variants.crds, &repaired.rendered)?,
            false => Default::default(),
        },
        crds: variants.crds,
        written: variants.written,
        resources: if crds_only {
            Vec::new()
        } else {
            repaired.rendered.resources.clone()
        },
        left_out: renderer.sources(|file| repaired.repairs.left_out.contains(file)),
        gate_keys: variants.gate_keys,
        remarks: [remarks, repaired.remarks, variants.remarks].concat(),
        ..crds_dir.clone()
    };
    Ok(Install {
        contents,
        rendered: repaired.rendered,
        job,
        repairs: repaired.repairs,
    })
}

/// The chosen templates, in a fresh install.
pub fn job<'a>(
    renderer: &Renderer<'a>,
    crds_dir: &Contents,
    is_chosen: impl Fn(&Template) -> bool,
) -> Job<'a> {
    let chosen = renderer.scan.templates.iter().filter(|it| is_chosen(it));
    // Helm installs `crds/` before it renders.
    let installed = crds_dir.enabled_crds();
    Job {
        wanted: chosen.map(|template| template.file.name.as_str()).collect(),
        api_versions: installed.flat_map(|it| api_versions(&it.crd)).collect(),
        ..Job::default()
    }
}
