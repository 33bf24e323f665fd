//! Entries for the annotation `artifacthub.io/changes`.

use std::collections::BTreeSet;

use crate::escape::{terminal, yaml_scalar};
use crate::judge::chart_diff::Comparison;
use crate::output::edit::chart_yaml::ENTRY_PREFIX;
use crate::report::{Impact, Status};
use crate::words::{count, some_of};

/// What changed, in one line.
pub fn summary(comparison: &Comparison) -> String {
    let named = |status: Status| -> BTreeSet<&str> {
        comparison
            .crds
            .iter()
            .filter(|crd| crd.status == status)
            .map(|crd| crd.name.as_str())
            .collect()
    };
    let parts = [
        (Status::Changed, "updated"),
        (Status::Added, "added"),
        (Status::Removed, "removed"),
    ];
    let parts = parts
        .into_iter()
        .filter(|(status, _)| !named(*status).is_empty())
        .map(|(status, verb)| format!("{verb} {}", some_of(named(status), 2)));
    let mut parts: Vec<String> = parts.collect();
    let breaking = comparison
        .changes
        .iter()
        .filter(|change| change.impact == Impact::Breaking)
        .count();
    parts.extend((breaking > 0).then(|| count(breaking, "breaking change")));
    parts.extend(
        (!comparison.plan.is_plain())
            .then(|| "see the upgrade notes for steps to run first".into()),
    );
    terminal(&format!(
        "{ENTRY_PREFIX}: {}",
        if parts.is_empty() {
            "none".into()
        } else {
            parts.join("; ")
        }
    ))
}

/// The value of the annotation `artifacthub.io/changes`: an entry for each CRD.
pub fn entries(comparison: &Comparison) -> String {
    let (mut entries, by_crd) = (Vec::new(), comparison.changes_by_crd());
    for variants in comparison.crds.chunk_by(|a, b| a.name == b.name) {
        let Some(crd) = variants.iter().max_by_key(|crd| crd.impact) else {
            continue;
        };
        let changes = by_crd
            .get(crd.name.as_str())
            .copied()
            .unwrap_or_default()
            .iter()
            .filter(|change| change.impact == crd.impact);
        let places: BTreeSet<&str> = changes
            .map(|change| change.path.as_deref().unwrap_or(&change.message))
            .collect();
        let (kind, what) = match crd.status {
            Status::Added => ("added", String::new()),
            Status::Removed => ("removed", String::new()),
            Status::Changed => (
                "changed",
                format!(" ({}): {}", crd.impact, some_of(places, 3)),
            ),
            Status::Unchanged if crd.old_delivery != crd.new_delivery => {
                ("changed", " is installed in another way".into())
            }
            Status::Unchanged => continue,
        };
        let by_hand = comparison
            .needs
            .get(&crd.name)
            .is_some_and(|need| need.must_apply || need.must_prepare);
        let description = format!(
            "CRD {}{what}{}",
            crd.name,
            if by_hand {
                ". It needs a step by hand; see the upgrade notes"
            } else {
                ""
            }
        );
        entries.push(format!(
            "- kind: {kind}\n  description: {}\n",
            yaml_scalar(&description)
        ));
    }
    if entries.is_empty() {
        "[]\n".into()
    } else {
        entries.concat()
    }
}
