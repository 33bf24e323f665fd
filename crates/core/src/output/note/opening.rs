//! The first sentences of a note, which say what the reader has to do.

use super::advice::needs_edit;
use super::steps::Work;
use crate::report::{Change, Impact};
use crate::rules::Rule;

const EDIT: &str = "edit any manifest that a breaking change below affects";

/// `has_caveats` tells whether the note has more than changes and steps to heed.
pub fn opening(changes: &[&Change], work: Work, has_caveats: bool) -> String {
    let must_edit = changes.iter().any(|change| needs_edit(change));
    let must_read = has_caveats || changes.iter().any(|change| change.impact >= Impact::Risky);
    let step = match work {
        Work::None => None,
        Work::Apply => Some("apply the new CRDs, since `helm upgrade` will not"),
        Work::Prepare => Some("run the commands below, since `helm upgrade` alone is not safe"),
        Work::ByHand => Some("follow the steps below, since `helm upgrade` alone is not safe"),
    };
    let is_update = |change: &&Change| change.rule != Rule::CrdRemoved;
    let rest = if changes.iter().any(is_update) {
        " `helm upgrade` updates the CRDs."
    } else {
        ""
    };
    match step {
        Some(step) if must_edit => format!("Before you upgrade, {EDIT}, and {step}."),
        Some(step) if must_read => format!("Before you upgrade, {step}."),
        Some(step) => format!("Before you upgrade, {step}. Your manifests need no edit."),
        None if must_edit => format!("Before you upgrade, {EDIT}.{rest}"),
        None if must_read => {
            format!("Before you upgrade, see whether anything below concerns you.{rest}")
        }
        None => format!("There is nothing to do, and your manifests need no edit.{rest}"),
    }
}
