//! The part of a note that tells users what to run, from the same steps as the script.

use std::collections::BTreeSet;
use std::mem::discriminant;

use super::audience::{Audience, condition};
use super::blocks::text;
use crate::escape::{markdown_block, terminal};
use crate::judge::Comparison;
use crate::judge::upgrade::{CrdStep, Deployer, Plan, Refusal, Step};
use crate::output::steps::{Publication, Sources, refusal, sentences, to_paste};
use crate::words::all_of;

/// The variables that commands may have, and what readers put in them.
const VARIABLES: [(&str, &str); 4] = [
    ("$RELEASE", "your release in `RELEASE`"),
    ("$NAMESPACE", "its namespace in `NAMESPACE`"),
    (
        "$CHART",
        "the chart's reference (`REPO/NAME` or `oci://...`) in `CHART`",
    ),
    ("$VERSION", "the new version in `VERSION`"),
];

/// With more audiences than this, they share the commands that go by the reader's values.
const MOST_BLOCKS: usize = 2;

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

pub struct Steps {
    pub work: Work,
    /// What makes a reader one of those who have the work, unless everyone has.
    pub condition: Option<String>,
    pub paragraphs: Vec<String>,
}

/// Readers who run the same commands.
struct Group<'a> {
    audiences: Vec<Audience>,
    crds: BTreeSet<&'a str>,
}

/// `job` is the flag with which a Job of the chart applies the CRDs.
pub fn steps(comparison: &Comparison, publication: &Publication, job: Option<String>) -> Steps {
    let plan = comparison.plan(Deployer::HELMS);
    let for_everyone = |work, paragraphs| Steps {
        work,
        condition: None,
        paragraphs,
    };
    if plan.is_plain() {
        return for_everyone(Work::None, Vec::new());
    }
    let refusals = plan.refusals();
    if !refusals.is_empty() {
        let kinds = refusals.chunk_by(|a, b| discriminant(*a) == discriminant(*b));
        return for_everyone(Work::ByHand, kinds.map(by_hand).collect());
    }
    let others = plan.steps().iter();
    let others = sentences(others.filter(|it| !matches!(it, Step::Crd(..))), usize::MAX);
    let migrates = |step: &Step| matches!(step, Step::Crd(_, CrdStep::Migrate(_)));
    let work = if !others.is_empty() || plan.steps().iter().any(migrates) {
        Work::ByHand
    } else if plan.crds().any(|crd| plan.prepares(crd)) {
        Work::Prepare
    } else {
        Work::Apply
    };
    // A guide that people wrote is shorter than commands that have to foresee every cluster.
    if let (Work::ByHand, Some(guide)) = (work, &publication.guide) {
        let steps = format!(
            "Follow the [steps for the CRDs](<{guide}>), or run the script that `crdlint plan` writes."
        );
        return for_everyone(work, vec![steps]);
    }

    let sources = Sources {
        comparison,
        plan: &plan,
        publication,
    };
    let groups = groups(comparison, &plan);
    // A Job saves no objects.
    let is_only_applying = work == Work::Apply && !plan.crds().any(|crd| plan.may_erase(crd));
    let job = job.filter(|_| is_only_applying && groups.len() == 1);
    let mut paragraphs = Vec::new();
    let mut afterwards = Vec::new();
    for group in &groups {
        let pasted = to_paste(sources, &group.crds, group.audiences.len() == 1);
        let run = match (condition(&group.audiences), &job) {
            (Some(condition), _) => format!("If {condition}, run"),
            (None, Some(flags)) => {
                format!(
                    "Upgrade with {flags}, and a Job of the chart applies the CRDs. Otherwise run"
                )
            }
            (None, None) => "Run".into(),
        };
        let mut then = String::new();
        if pasted.saves_objects {
            then += " It saves your objects to `saved-objects.*`, since the new CRDs erase some values.";
        }
        if pasted.leaves_update_to_helm {
            then += " `helm upgrade` then updates the CRDs; if Helm 4 reports a conflict, add `--force-conflicts`.";
        }
        paragraphs.extend(block(&format!("{run} this first"), &then, &pasted.before));
        afterwards.extend(block(
            &format!("{run} this after the upgrade"),
            "",
            &pasted.after,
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
    if work == Work::ByHand {
        paragraphs.push(
            "`crdlint preflight --format script` writes all of this as a script that checks your cluster first.".into(),
        );
    }
    let audiences = groups.iter().flat_map(|group| &group.audiences);
    Steps {
        work,
        condition: condition(audiences).filter(|_| others.is_empty()),
        paragraphs,
    }
}

fn groups<'a>(comparison: &Comparison, plan: &'a Plan) -> Vec<Group<'a>> {
    let audiences = Audience::of_crds(comparison, plan);
    let are_many = audiences.len() > MOST_BLOCKS;
    let mut shared = Group {
        audiences: Vec::new(),
        crds: BTreeSet::new(),
    };
    let mut groups = Vec::new();
    for (audience, crds) in audiences {
        // These commands fail for a CRD that the cluster lacks.
        let names_its_crds = crds
            .iter()
            .any(|it| plan.prepares(it) || plan.may_erase(it));
        if audience == Audience::Everyone || (are_many && !names_its_crds) {
            shared.audiences.push(audience);
            shared.crds.extend(crds);
        } else {
            let audiences = vec![audience];
            groups.push(Group { audiences, crds });
        }
    }
    if !shared.crds.is_empty() {
        groups.insert(0, shared);
    }
    groups
}

/// For refusals of one kind, whose steps differ only in a name.
fn by_hand(alike: &[&Refusal]) -> String {
    let steps: String = refusal::steps(alike[0])
        .iter()
        .map(|step| terminal(step) + "\n")
        .collect();
    let reasons: Vec<String> = alike.iter().map(|why| refusal::reason(why)).collect();
    let example = match alike {
        [_] => "",
        _ => ". Take these steps for the first, and likewise for the others",
    };
    format!(
        "This upgrade needs steps by hand, because {}{example}:\n\n{}",
        text(&reasons.join("; ")),
        markdown_block("text", &steps).trim_end()
    )
}

/// `then` says more about the commands.
fn block(opening: &str, then: &str, commands: &str) -> Option<String> {
    let used = VARIABLES.iter().filter(|(name, _)| commands.contains(name));
    let with = match all_of(used.map(|(_, meaning)| meaning)) {
        none if none.is_empty() => none,
        variables => format!(", with {variables}"),
    };
    let stop = if then.is_empty() { ":" } else { "." };
    let block = markdown_block("sh", commands);
    (!commands.is_empty()).then(|| format!("{opening}{with}{stop}{then}\n\n{}", block.trim_end()))
}
