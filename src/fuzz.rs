//! The loop of the mutation tests.
//!
//! `CRDLINT_FUZZ_SECONDS` makes each run that long, and `CRDLINT_SEED` picks other inputs.

use std::time::{Duration, Instant};

use fastrand::Rng;

/// A number from the environment, or 0.
pub fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(0, |value| value.parse().unwrap())
}

/// Runs `round` at least `least` times. It returns whether its input got far enough to show anything,
/// which more than one input in `one_in` must.
pub fn run(least: usize, one_in: usize, mut round: impl FnMut(&mut Rng) -> bool) {
    let mut random = Rng::with_seed(setting("CRDLINT_SEED"));
    let end = Instant::now() + Duration::from_secs(setting("CRDLINT_FUZZ_SECONDS"));
    let (mut rounds, mut telling) = (0, 0);
    while rounds < least || Instant::now() < end {
        rounds += 1;
        telling += usize::from(round(&mut random));
    }
    println!("{rounds} inputs, {telling} of them of use");
    assert!(
        telling * one_in > rounds,
        "only {telling} of {rounds} inputs were of use"
    );
}
