//! Getting a chart to render that needs values, a cluster or dependencies which are not at hand.

use std::cmp::Reverse;

use super::renderer::{Job, Rendered, Renderer};
use super::scan::Template;
use super::workspace::Repairs;
use crate::error::{Error, Result};
use crate::input::tools::helm::{HelmError, HelmErrorKind};
use crate::remark::{Remark, RemarkId};

/// How many failing templates are left out one by one before all that yield no CRD are.
const SINGLE_OMISSIONS: usize = 3;
/// How much of Helm's message a remark quotes.
const QUOTED_CHARS: usize = 240;

/// A render, and what it took.
pub struct Repaired {
    pub rendered: Rendered,
    pub repairs: Repairs,
    pub remarks: Vec<Remark>,
    /// What a template said when it refused to render.
    pub refusal: Option<String>,
}

/// Renders, and after each failure changes the copy of the chart in the mildest way that gets past it.
pub fn render(renderer: &Renderer, job: &Job, mut repairs: Repairs) -> Result<Repaired> {
    let mut remarks = Vec::new();
    let mut omissions = 0;
    let mut said = None;
    loop {
        if job
            .wanted
            .iter()
            .all(|file| repairs.left_out.contains(*file))
        {
            return Ok(Repaired {
                rendered: Rendered::default(),
                repairs,
                remarks,
                refusal: said,
            });
        }
        let refusal = match renderer.run(job, &repairs)? {
            Ok(rendered) => {
                return Ok(Repaired {
                    rendered,
                    repairs,
                    remarks,
                    refusal: said,
                });
            }
            Err(refusal) => refusal,
        };
        let brief: String = refusal.message.chars().take(QUOTED_CHARS).collect();
        let may_go = |template: &Template| {
            !template.may_yield_crd && !repairs.left_out.contains(&template.file.name)
        };
        match (refusal.kind, failing_template(renderer, &refusal)) {
            (HelmErrorKind::KubeVersion, _) if !repairs.drop_kube_version => {
                repairs.drop_kube_version = true;
                let text = format!(
                    "kubeVersion was set aside; --kube-version picks another version ({brief})"
                );
                remarks.push(Remark::new(RemarkId::RenderRepaired, text));
            }
            (HelmErrorKind::TemplateRefused, _) if !repairs.lenient => {
                repairs.lenient = true;
                said = Some(refusal.message.clone());
                let text = format!(
                    "required values were given placeholders and `fail` was skipped ({brief})"
                );
                remarks.push(Remark::new(RemarkId::RenderRepaired, text));
            }
            (kind, Some(failing)) if kind != HelmErrorKind::TemplateSyntax && may_go(failing) => {
                omissions += 1;
                let text = if omissions > SINGLE_OMISSIONS {
                    let others = renderer
                        .scan
                        .templates
                        .iter()
                        .filter(|template| !template.may_yield_crd);
                    repairs
                        .left_out
                        .extend(others.map(|template| template.file.name.clone()));
                    "more templates failed, so only those that can yield a CRD were rendered".into()
                } else {
                    repairs.left_out.insert(failing.file.name.clone());
                    format!(
                        "{} was left out, since it does not render ({brief})",
                        failing.file.name
                    )
                };
                remarks.push(Remark::new(RemarkId::TemplateUnread, text));
            }
            (_, failing) => {
                let file = failing.map_or(&renderer.chart.top.metadata.file, |template| {
                    &template.file.name
                });
                return Err(Error::input(
                    file,
                    format!("helm template fails: {}", refusal.message),
                ));
            }
        }
    }
}

/// The template that Helm names first. Of two whose names start alike, that is the longer.
pub fn failing_template<'a>(
    renderer: &Renderer<'a>,
    refusal: &HelmError,
) -> Option<&'a Template<'a>> {
    let named = renderer
        .scan
        .templates
        .iter()
        .filter_map(|template| Some((refusal.message.find(&template.source)?, template)));
    let (_, first) = named.min_by_key(|(at, template)| (*at, Reverse(template.source.len())))?;
    Some(first)
}
