use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::search::Sample;
use super::*;
use crate::samples::{GO, REFUSED, mutant};

#[test]
fn patterns_mean_what_they_mean_in_go() {
    for (source, yes, no) in GO {
        assert_eq!(
            (get(source).matches(yes), get(source).matches(no)),
            (Some(true), Some(false)),
            "{source}"
        );
    }
    REFUSED
        .iter()
        .for_each(|source| assert!(get(source).refusal().is_some(), "{source}"));
}

fn only_in_first(patterns: &[&str], avoid: &[&str], cuts: &[usize]) -> Vec<String> {
    let search = search(patterns, avoid, cuts);
    assert!(search.complete);
    let is_wanted = |sample: &Sample| sample.matches[0] && !sample.matches[1..].contains(&true);
    search
        .samples
        .into_iter()
        .filter(is_wanted)
        .map(|sample| sample.text)
        .collect()
}

#[test]
fn the_search_finds_shortest_readable_strings() {
    assert_eq!(
        only_in_first(&["^[0-9]+(s|m|d)$", "^[0-9]+[sm]$"], &[], &[]),
        ["0d"]
    );
    assert!(only_in_first(&["^(http|https)$", "^https?$"], &[], &[]).is_empty());
    assert_eq!(only_in_first(&["^[a-c]$"], &["a", "b"], &[]), ["c"]);
    assert_eq!(
        only_in_first(&["^(éa)+$"], &[], &[3, 4, 5]),
        ["éa", "éaéa", "éaéaéa"]
    );
    assert_eq!(
        only_in_first(&["^(abc)*$"], &[], &[100_000, usize::MAX])[1],
        "abc".repeat(33_334)
    );
}

#[test]
fn past_its_limits_the_search_says_so() {
    assert!(!search(&["a[ab]{20}$"], &[], &[]).complete);
    assert!(!search(&["("], &[], &[]).complete);
    let deep = format!("{}a{}", "(".repeat(999), ")".repeat(999));
    assert_eq!(
        (get(&deep).refusal(), get(&deep).matches("a")),
        (None, None)
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        max_global_rejects: 100_000_000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Nothing panics, and the search and the matcher, which use different engines, agree.
    #[test]
    fn any_pattern_is_handled_alike_by_matcher_and_search(source in mutant(), cut in 0..6_usize) {
        let pattern = get(&source);
        let found = search(&[&source], &[], &[cut]);
        for sample in &found.samples {
            let text = &sample.text;
            prop_assert_eq!(pattern.matches(text), Some(sample.matches[0]), "on {:?}", text);
        }
        prop_assume!(found.complete);
        for text in GO.iter().flat_map(|(_, yes, no)| [*yes, *no, ""]) {
            let length = text.chars().count();
            let is_like = |sample: &Sample| {
                let sample_length = sample.text.chars().count();
                Some(sample.matches[0]) == pattern.matches(text)
                    && (sample_length < cut) == (length < cut)
                    && sample_length <= length
            };
            prop_assert!(found.samples.iter().any(is_like), "no sample is like {:?}", text);
        }
    }
}
