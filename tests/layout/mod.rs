//! The order of the modules inside each crate, which the compiler does not hold.

mod modules;

use std::collections::{BTreeMap, BTreeSet};

use modules::{Crate, ItemPath};

/// Each layer may use those before it. The files beside the layers come before all of them.
const LAYERS: [&str; 7] = [
    "model", "judge", "output", "input", "cluster", "commands", "cli",
];

fn rank(module: &ItemPath) -> Option<usize> {
    LAYERS
        .iter()
        .position(|layer| module.first().is_some_and(|first| first == layer))
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: BTreeSet<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", Vec::from_iter(faults).join("\n"));
}

#[test]
fn a_layer_uses_only_those_before_it() {
    for folder in ["src", "crates/core/src"] {
        assert_layered(&Crate::read(folder));
    }
}

fn assert_layered(source: &Crate) {
    let (mut faults, mut crossings) = (Vec::new(), 0);
    for module in source.0.keys() {
        for used in source.uses(module) {
            crossings += usize::from(rank(&used) < rank(module));
            if rank(&used) > rank(module) {
                faults.push(format!("{} uses {}", module.join("::"), used.join("::")));
            }
        }
    }
    assert!(crossings > 100, "the imports were not understood");
    assert_none(faults);
}

#[test]
fn no_files_use_each_other() {
    for folder in ["src", "crates/core/src", "crates/schema/src"] {
        assert_no_cycle(&Crate::read(folder));
    }
}

fn assert_no_cycle(source: &Crate) {
    let uses: BTreeMap<&ItemPath, _> = source
        .0
        .keys()
        .map(|module| (module, source.uses(module)))
        .collect();
    let reaches = |from: &ItemPath, to: &ItemPath| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(module) = pending.pop() {
            pending.extend(uses[module].iter().filter(|used| seen.insert(*used)));
        }
        seen.contains(to)
    };
    let mut faults = Vec::new();
    for (module, used) in &uses {
        for used in used.iter().filter(|used| reaches(used, module)) {
            faults.push(format!(
                "{} uses {}, which leads back to it",
                module.join("::"),
                used.join("::")
            ));
        }
    }
    assert_none(faults);
}
