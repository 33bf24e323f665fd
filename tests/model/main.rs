//! Holds the model of a write, the verdicts and their witnesses to a real API server, on generated input.
//!
//! `CRDLINT_ROUNDS` repeats it with further seeds, and `CRDLINT_SEED` names the first.
//!
//! Verdicts come from the binary. The model is private to the library, so its modules are compiled in here. This
//! test has its own `main`, since the standard harness would run the unit tests of those modules a second time.

#[allow(unused)]
#[path = "../../src"]
mod library {
    pub mod error;
    pub mod limits;
    pub mod version;
    pub mod yaml;
    pub mod schema {
        pub mod apiserver;
        pub mod crd;
        mod kube_version;
        pub use kube_version::KubeVersion;
    }
}
use library::{error, limits, schema, version, yaml};

#[path = "../common/apiserver.rs"]
#[allow(unused)]
mod apiserver;
mod generate;
mod objects;
#[path = "../common/server.rs"]
#[allow(unused)]
mod server;
mod tables;
mod trial;
mod verdict;

use libtest_mimic::{Arguments, Failed, Trial};

/// What a run has to meet at least five times, to show anything.
const NEEDED: [&str; 6] = [
    "accepted",
    "rejected",
    "updates",
    "ratcheted",
    "witnesses",
    "objects under a compatible edit",
];

fn main() {
    let tests = vec![Trial::test("the_server_agrees", the_server_agrees)];
    libtest_mimic::run(&Arguments::from_args(), tests).exit();
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn the_server_agrees() -> Result<(), Failed> {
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
    Ok(())
}
