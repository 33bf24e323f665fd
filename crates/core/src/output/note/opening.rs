//! The first sentences of a note, which say who has to do what, and why.

use super::advice::needs_edit;
use super::steps::{Steps, Work};
use crate::report::{Change, Impact};
use crate::rules::Rule;

const EDIT: &str = "edit any manifest that a breaking change below affects";

/// `danger` tells what happens without the steps, and `has_caveats` whether the note has more to heed.
pub fn opening(
    changes: &[&Change],
    steps: &Steps,
    danger: Option<String>,
    has_caveats: bool,
) -> String {
    let must_edit = changes.iter().any(|change| needs_edit(change));
    let must_read = has_caveats || changes.iter().any(|change| change.impact >= Impact::Risky);
    let step = match (steps.work, &danger) {
        (Work::None, _) => None,
        (Work::Apply, _) => Some("apply the new CRDs, since `helm upgrade` will not"),
        (Work::Prepare, Some(_)) => Some("run the commands below"),
        (Work::Prepare, None) => {
            Some("run the commands below, since `helm upgrade` alone is not safe")
        }
        (Work::ByHand, Some(_)) => Some("follow the steps below"),
        (Work::ByHand, None) => {
            Some("follow the steps below, since `helm upgrade` alone is not safe")
        }
    };
    let task = match (step, &steps.condition) {
        (Some(step), Some(condition)) if must_edit => {
            format!("Before you upgrade, {EDIT}. If {condition}, also {step}.")
        }
        (Some(step), Some(condition)) => {
            format!("If {condition}, first {step}. With other values, there is nothing to run.")
        }
        (Some(step), None) if must_edit => format!("Before you upgrade, {EDIT}, and {step}."),
        (Some(step), None) => format!("Before you upgrade, {step}."),
        (None, _) if must_edit => format!("Before you upgrade, {EDIT}."),
        (None, _) if must_read => {
            "Before you upgrade, see whether anything below concerns you.".into()
        }
        (None, _) => "There is nothing to do, and your manifests need no edit.".into(),
    };
    let mut sentences = vec![task];
    sentences.extend(danger);
    if step.is_some() && !must_read {
        sentences.push("Your manifests need no edit.".into());
    }
    if step.is_none() && changes.iter().any(|change| change.rule != Rule::CrdRemoved) {
        sentences.push("`helm upgrade` updates the CRDs.".into());
    }
    sentences.join(" ")
}
