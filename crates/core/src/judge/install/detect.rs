//! Finds the faults of the new chart, and asks whether the old one had them.

use std::collections::BTreeSet;

use super::fault::{Fault, FaultKind};
use super::{definitions, first_install, jobs, objects, roles, webhooks};
use crate::judge::age::Keys;
use crate::model::chart::Contents;
use crate::model::inventory::Inventory;

/// The faults under the given values. `changed` names the CRDs that this release changes.
pub fn faults(inventory: &Inventory, changed: &BTreeSet<&str>) -> Vec<Fault> {
    let Inventory { old, new, .. } = inventory;
    let mut faults = of_release(new, old, inventory);
    let earlier = if faults.is_empty() {
        Keys::default()
    } else {
        of_release(old, &Contents::default(), inventory)
            .iter()
            .map(Fault::keys)
            .collect()
    };
    faults.extend(definitions::names_left_taken(old, new));
    faults.extend(definitions::legacy_preserving(old, new));
    faults.extend(roles::lacking_new_crds(old, new));
    let aged = |fault: Fault| {
        let age = fault
            .keys()
            .age(&earlier, changed.contains(fault.subject.as_str()));
        Fault { age, ..fault }
    };
    faults.into_iter().map(aged).collect()
}

/// The faults that one release can share with the next.
fn of_release(chart: &Contents, previous: &Contents, inventory: &Inventory) -> Vec<Fault> {
    let too_large =
        |(file, bytes): &(String, u64)| Fault::of_file(FaultKind::FileTooLarge(*bytes), file);
    let mut faults: Vec<Fault> = chart.oversized_files.iter().map(too_large).collect();
    faults.extend(definitions::duplicates(chart));
    faults.extend(definitions::name_clashes(chart));
    faults.extend(definitions::dropped_keys(chart, previous));
    faults.extend(definitions::repeated_keys(chart));
    faults.extend(first_install::faults(chart));
    faults.extend(webhooks::faults(chart, &inventory.release));
    faults.extend(objects::faults(chart, inventory.kube));
    faults.extend(jobs::faults(chart, previous));
    faults
}
