//! The part of a note that tells users what to run, from the same steps as the script.

use super::blocks::text;
use crate::escape::{markdown_block, terminal};
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdStep, Deployer, Refusal, Step};
use crate::output::steps::{Pasted, Publication, refusal, sentences, to_paste};
use crate::words::all_of;

/// What users have to do beside `helm upgrade`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Work {
    None,
    /// Apply CRDs.
    Apply,
    /// Run a few commands that keep Helm from failing or deleting.
    Prepare,
    /// Take steps that are more than commands to paste.
    ByHand,
}

pub fn paragraphs(comparison: &Comparison, publication: &Publication) -> (Work, Vec<String>) {
    let plan = comparison.plan(Deployer::HELMS);
    if plan.is_plain() {
        return (Work::None, Vec::new());
    }
    let refusals = plan.refusals();
    if !refusals.is_empty() {
        return (Work::ByHand, refusals.into_iter().map(by_hand).collect());
    }
    let others = plan
        .steps()
        .iter()
        .filter(|it| !matches!(it, Step::Crd(..)));
    let others = sentences(others, usize::MAX);
    let migrates = |step: &Step| matches!(step, Step::Crd(_, CrdStep::Migrate(_)));
    let is_long = !others.is_empty() || plan.steps().iter().any(migrates);
    // A guide that people wrote is shorter than commands that have to foresee every cluster.
    if let (true, Some(guide)) = (is_long, &publication.guide) {
        let steps = format!(
            "Follow the [steps for the CRDs](<{guide}>), or run the script that `crdlint plan` writes."
        );
        return (Work::ByHand, vec![steps]);
    }

    // These commands fail for a CRD that the cluster lacks.
    let is_apart = |crd: &str| plan.is_optional(crd) && (plan.prepares(crd) || plan.may_erase(crd));
    let mut apart: Vec<&str> = plan.crds().filter(|crd| is_apart(crd)).collect();
    apart.dedup();
    let for_all = to_paste(&plan, |crd| !is_apart(crd), comparison, publication);
    let mut paragraphs = Vec::from_iter(block("Run this first", &for_all.before, &for_all));
    let mut afterwards = Vec::from_iter(block(
        "Run this after the upgrade",
        &for_all.after,
        &for_all,
    ));
    for crd in apart {
        let own = to_paste(&plan, |other| other == crd, comparison, publication);
        let condition = format!("If your values switch on {}", text(crd));
        paragraphs.extend(block(
            &format!("{condition}, run this first"),
            &own.before,
            &own,
        ));
        afterwards.extend(block(
            &format!("{condition}, run this after the upgrade"),
            &own.after,
            &own,
        ));
    }
    if !others.is_empty() {
        let list: Vec<String> = others.iter().map(|it| format!("- {}", text(it))).collect();
        paragraphs.push(format!(
            "Take these steps by hand, with the names that your release gives:\n\n{}",
            list.join("\n")
        ));
    }
    paragraphs.extend(afterwards);
    if is_long {
        paragraphs.push(
            "`crdlint preflight --format script` writes all of this as a script that checks your cluster first.".into(),
        );
    }
    let work = if is_long {
        Work::ByHand
    } else if plan.crds().any(|crd| plan.prepares(crd)) {
        Work::Prepare
    } else {
        Work::Apply
    };
    (work, paragraphs)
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

fn block(opening: &str, commands: &str, pasted: &Pasted) -> Option<String> {
    let used = pasted
        .variables
        .iter()
        .filter(|it| commands.contains(it.name()));
    let with = match all_of(used.map(|variable| variable.meaning())) {
        none if none.is_empty() => none,
        variables => format!(", with {variables}"),
    };
    let block = markdown_block("sh", commands);
    (!commands.is_empty()).then(|| format!("{opening}{with}:\n\n{}", block.trim_end()))
}
