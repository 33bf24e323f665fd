//! Finds the faults of the new chart, and asks whether the old one had them.

use std::collections::BTreeSet;

use super::fault::{Flaw, FlawKind, InstallFault};
use super::{definitions, jobs, objects, roles, webhooks};
use crate::judge::age::Keys;
use crate::model::chart::Contents;
use crate::model::inventory::Inventory;

/// The faults under the given values. `changed` names the CRDs that this release changes.
pub fn faults(inventory: &Inventory, changed: &BTreeSet<&str>) -> Vec<InstallFault> {
    let Inventory { old, new, .. } = inventory;
    let mut flaws = of_release(new, old, inventory);
    let earlier = if flaws.is_empty() {
        Keys::default()
    } else {
        of_release(old, &Contents::default(), inventory)
            .iter()
            .map(Flaw::keys)
            .collect()
    };
    flaws.extend(definitions::names_left_taken(old, new));
    flaws.extend(definitions::legacy_preserving(old, new));
    flaws.extend(roles::lacking_new_crds(old, new));
    let aged = |flaw: Flaw| {
        let age = flaw
            .keys()
            .age(&earlier, changed.contains(flaw.subject.as_str()));
        InstallFault { flaw, age }
    };
    flaws.into_iter().map(aged).collect()
}

/// The flaws that one release can share with the next.
fn of_release(chart: &Contents, previous: &Contents, inventory: &Inventory) -> Vec<Flaw> {
    let too_large =
        |(file, bytes): &(String, u64)| Flaw::of_file(FlawKind::FileTooLarge(*bytes), file);
    let mut flaws: Vec<Flaw> = chart.oversized_files.iter().map(too_large).collect();
    flaws.extend(definitions::duplicates(chart));
    flaws.extend(definitions::name_clashes(chart));
    flaws.extend(definitions::dropped_keys(chart, previous));
    flaws.extend(webhooks::flaws(chart, &inventory.release));
    flaws.extend(objects::flaws(chart, inventory.kube));
    flaws.extend(jobs::flaws(chart, previous));
    flaws
}
