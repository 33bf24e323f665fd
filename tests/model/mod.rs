//! Holds the model of a write, the verdicts and their witnesses to a real API server, on generated input.
//!
//! `CRDLINT_ROUNDS` repeats it with further seeds, and `CRDLINT_SEED` names the first.

mod generate;
mod objects;
mod rules;
#[path = "../../crates/schema/src/samples.rs"]
mod samples;
mod tables;
mod trial;
mod verdict;

use crate::common::setting;

/// What a run has to meet at least five times, to show anything.
const NEEDED: [&str; 6] = [
    "accepted",
    "rejected",
    "updates",
    "ratcheted",
    "witnesses",
    "objects under a compatible edit",
];

#[test]
fn the_server_agrees() {
    let mut tally = trial::Tally::default();
    let first = setting("CRDLINT_SEED", 0);
    for seed in first..first + setting("CRDLINT_ROUNDS", 1) {
        let before = tally.disagreements.len();
        trial::round(seed, &mut tally);
        for disagreement in &tally.disagreements[before..] {
            println!("seed {seed}: {disagreement}\n");
        }
    }
    println!("{:#?}", tally.counts);
    assert_eq!(tally.disagreements.len(), 0);
    for needed in NEEDED {
        let count = tally.counts.get(needed).copied().unwrap_or(0);
        assert!(count >= 5, "too few {needed}");
    }
}
