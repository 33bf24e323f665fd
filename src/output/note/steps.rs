//! The part of a note that tells users what to run, from the same steps as the script.

use std::collections::BTreeSet;

use super::blocks::{folded, text};
use crate::escape::{markdown_block, terminal};
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdStep, Deployer, Plan, Refusal, Step};
use crate::output::script::{self, Direction, Publication, ScriptRequest, refusal};
use crate::report::{Delivery, Impact};
use crate::rules::Rule;
use crate::words::all_of;

pub fn paragraphs(comparison: &Comparison, publication: &Publication) -> Vec<String> {
    let plan = comparison.plan(Deployer::HELMS);
    if plan.is_plain() {
        let mut changes = comparison.evaluations.iter().flat_map(|it| &it.changes);
        if changes.any(|change| change.impact > Impact::Cosmetic && change.rule != Rule::CrdRemoved)
        {
            return vec!["`helm upgrade` updates the CRDs; no other step is needed.".into()];
        }
        return Vec::new();
    }
    let refusals = plan.refusals();
    if !refusals.is_empty() {
        return refusals.into_iter().map(by_hand).collect();
    }
    let commands = short_commands(&plan, comparison, publication)
        .unwrap_or_else(|| whole_script(comparison, publication));
    vec![commands, for_controllers(&plan, comparison).into()]
}

fn by_hand(why: &Refusal) -> String {
    let steps: String = refusal::steps(why)
        .iter()
        .map(|step| terminal(step) + "\n")
        .collect();
    let steps = markdown_block("text", &steps);
    format!(
        "This upgrade needs steps by hand, because {}:\n\n{}",
        text(&refusal::reason(why)),
        steps.trim_end()
    )
}

fn short_commands(
    plan: &Plan,
    comparison: &Comparison,
    publication: &Publication,
) -> Option<String> {
    let pasted = script::lines_to_paste(plan, comparison, publication)?;
    let is_stale = |step: &Step| matches!(step, Step::Crd(crd, CrdStep::Apply { .. }) if !plan.has(crd, &CrdStep::Adopt));
    let why = if plan.steps().iter().any(is_stale) {
        "Helm does not update these CRDs. "
    } else {
        ""
    };
    let variables = all_of(
        pasted
            .variables
            .iter()
            .map(|variable| format!("`{}`", variable.name())),
    );
    let with = if variables.is_empty() {
        variables
    } else {
        format!(", with {variables} set to yours")
    };
    // A CRD must not change hands after a step has failed.
    let adopts = plan
        .steps()
        .iter()
        .any(|step| matches!(step, Step::Crd(_, CrdStep::Adopt)));
    let block = markdown_block(
        "sh",
        &pasted.lines.join(if adopts { " &&\n" } else { "\n" }),
    );
    Some(format!(
        "{why}Run this before you upgrade{with}:\n\n{}",
        block.trim_end()
    ))
}

fn whole_script(comparison: &Comparison, publication: &Publication) -> String {
    let script = script::write(&ScriptRequest {
        comparison,
        direction: Direction::Forward,
        deployers: Deployer::HELMS,
        new_version: &publication.version,
        defaults: Vec::from_iter(publication.chart.clone().map(|chart| ("CHART", chart))),
    });
    let script = folded("The upgrade script", &markdown_block("sh", &script));
    format!(
        "Upgrade with this script in place of `helm upgrade`. Its first lines say how to run it.\n\n{script}"
    )
}

fn for_controllers(plan: &Plan, comparison: &Comparison) -> &'static str {
    let crds = comparison.evaluations.iter().flat_map(|it| &it.crds);
    let templated = crds.filter(|crd| crd.enabled && crd.new_delivery != Some(Delivery::CrdsDir));
    let templated: BTreeSet<&String> = templated.map(|crd| &crd.name).collect();
    let only_applies = |step: &Step| match step {
        Step::Crd(crd, _) => {
            !(plan.prepares(crd) || (plan.applies(crd) && templated.contains(crd)))
        }
        _ => true,
    };
    if plan.steps().iter().all(only_applies) && !plan.touches_other_resources() {
        "- Flux: set `.spec.upgrade.crds: CreateReplace` in the HelmRelease, and it updates the CRDs for you.\n\
         - Argo CD: it updates the CRDs unless `skipCrds` is set. Large ones need the sync option `ServerSideApply=true`."
    } else {
        "- Flux: it runs Helm, so the same steps apply. Suspend the HelmRelease until they are done.\n\
         - Argo CD: it needs no Helm labels, but prunes what leaves the chart. Protect that with the sync option `Prune=false`."
    }
}
