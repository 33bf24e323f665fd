//! The part of a note that tells users what to run, from the same steps as the script.

use super::blocks::{folded, text};
use crate::escape::{markdown_block, terminal};
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdStep, Deployer, Plan, Refusal, Step};
use crate::output::script::{self, Direction, Publication, ScriptRequest, refusal};
use crate::words::all_of;

/// What users have to do beside `helm upgrade`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Work {
    None,
    /// Apply CRDs.
    Apply,
    /// Run a few commands that keep Helm from failing or deleting.
    Prepare,
    /// Run a script in place of Helm, or take steps by hand.
    Script,
}

pub fn paragraphs(comparison: &Comparison, publication: &Publication) -> (Work, Vec<String>) {
    let plan = comparison.plan(Deployer::HELMS);
    if plan.is_plain() {
        return (Work::None, Vec::new());
    }
    let refusals = plan.refusals();
    if !refusals.is_empty() {
        return (Work::Script, refusals.into_iter().map(by_hand).collect());
    }
    let Some(commands) = short_commands(&plan, comparison, publication) else {
        // A guide that people wrote is shorter than a script that has to foresee every cluster.
        let steps = match &publication.guide {
            Some(guide) => format!(
                "Follow the [steps for the CRDs](<{guide}>), or run the script that `crdlint plan` writes."
            ),
            None => whole_script(comparison, publication),
        };
        return (Work::Script, vec![steps]);
    };
    let is_prepared = |step: &Step| matches!(step, Step::Crd(crd, _) if plan.prepares(crd));
    let work = if plan.steps().iter().any(is_prepared) {
        Work::Prepare
    } else {
        Work::Apply
    };
    (work, vec![commands])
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
    let variables = all_of(pasted.variables.iter().map(|variable| variable.meaning()));
    let with = if variables.is_empty() {
        variables
    } else {
        format!(", with {variables}")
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
    Some(format!("Run this first{with}:\n\n{}", block.trim_end()))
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
