//! Entries for the annotation `artifacthub.io/changes`. Like the note, they leave out what is ignored.

use std::collections::{BTreeMap, BTreeSet};

use crate::escape::{terminal, yaml_scalar};
use crate::judge::Comparison;
use crate::judge::upgrade::Deployer;
use crate::output::edit::chart_yaml::ENTRY_PREFIX;
use crate::report::{Change, Impact, Status};
use crate::words::{count, some_of};

/// What changed, in one line. `judged` are the changes as the policy left them.
pub fn summary(comparison: &Comparison, judged: &[Change]) -> String {
    let crds = comparison.crds();
    let mut parts = Vec::new();
    for (status, verb) in [
        (Status::Changed, "updated"),
        (Status::Added, "added"),
        (Status::Removed, "removed"),
    ] {
        let names: BTreeSet<&String> = crds
            .iter()
            .filter(|crd| crd.status == status)
            .map(|crd| &crd.name)
            .collect();
        if !names.is_empty() {
            parts.push(format!("{verb} {}", some_of(names, 2)));
        }
    }
    let breaking = judged
        .iter()
        .filter(|change| change.impact == Impact::Breaking && change.ignored.is_none())
        .count();
    if breaking > 0 {
        parts.push(count(breaking, "breaking change"));
    }
    if !comparison.plan(Deployer::HELMS).is_plain() {
        parts.push("see the upgrade notes for steps to run first".into());
    }
    terminal(&format!(
        "{ENTRY_PREFIX}: {}",
        if parts.is_empty() {
            "none".into()
        } else {
            parts.join("; ")
        }
    ))
}

/// The value of the annotation: an entry for each CRD.
pub fn entries(comparison: &Comparison, judged: &[Change]) -> String {
    let plan = comparison.plan(Deployer::HELMS);
    let mut by_crd = BTreeMap::<&str, Vec<&Change>>::new();
    for change in judged.iter().filter(|change| change.ignored.is_none()) {
        by_crd.entry(&change.crd).or_default().push(change);
    }
    let mut entries = String::new();
    for variants in comparison.crds().chunk_by(|a, b| a.name == b.name) {
        let Some(crd) = variants.iter().max_by_key(|crd| crd.impact) else {
            continue;
        };
        let (kind, what) = match (crd.status, by_crd.get(crd.name.as_str())) {
            (Status::Added, _) => ("added", String::new()),
            (Status::Removed, _) => ("removed", String::new()),
            (Status::Changed, Some(changes)) => ("changed", worst_of(changes)),
            _ if crd.old_delivery != crd.new_delivery => {
                ("changed", " is installed in another way".into())
            }
            _ => continue,
        };
        let by_hand = plan.applies(&crd.name) || plan.prepares(&crd.name);
        let step = if by_hand {
            ". It needs a step by hand; see the upgrade notes"
        } else {
            ""
        };
        let description = yaml_scalar(&format!("CRD {}{what}{step}", crd.name));
        entries += &format!("- kind: {kind}\n  description: {description}\n");
    }
    if entries.is_empty() {
        "[]\n".into()
    } else {
        entries
    }
}

fn worst_of(changes: &[&Change]) -> String {
    let impact = Impact::of(changes.iter().copied());
    let worst = changes.iter().filter(|change| change.impact == impact);
    let places: BTreeSet<&str> = worst
        .map(|change| change.path.as_deref().unwrap_or(&change.message))
        .collect();
    format!(" ({impact}): {}", some_of(places, 3))
}
