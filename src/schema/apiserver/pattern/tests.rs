use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::search::Sample;
use super::*;

/// Patterns, with a text that Go matches and one that it does not. `tests/model` asks a server too.
pub const GO: [(&str, &str, &str); 22] = [
    (r"^\d\w$", "1a", "\u{661}a"),
    (r"^\s$", "\t", "\x0b"),
    (r"\bé", "aé", " é"),
    (r"\B", "ab", "aéb"),
    (r"^[a&&b]$", "&", "c"),
    (r"^[+--]$", ",", "."),
    (r"^\<a\>$", "<a>", "a"),
    (r"^a{1, 2}$", "a{1, 2}", "a"),
    (r"^a{,3}b{01}$", "a{,3}b{01}", "ab"),
    (r"^[a[b]$", "[", "]"),
    (r"^[^][ ]$", "a", "]"),
    (r"^[\w-.]+$", "a-.", ","),
    (r"^\Qa.\E+$", "a..", "a.a."),
    (r"^\101\x41\x{41}\0$", "AAA\0", "AAA0"),
    (r"^\p{^L}\pL\p{Greek}$", "1aα", "aaα"),
    (r"^(?P<n>a)(?<n>b)$", "ab", "a"),
    (r"^(?i)k$", "\u{212a}", "x"),
    (r"^(a(?i)b|c)d$", "Cd", "cD"),
    (r"(?i)^[^a\W]$", "b", "A"),
    (r"^[[:^alpha:][:upper:]]$", "A", "a"),
    (r"(?m)^a$", "b\na\n", "ba"),
    (r"^a.$", "aé", "a\n"),
];

pub const REFUSED: [&str; 14] = [
    r"\u0041",
    "a**",
    "a++",
    "(?x)",
    r"\p{Alphabetic}",
    "a{1001}",
    "(a{40}){40}",
    "(?=a)",
    "(?<!a)",
    r"\1",
    "[b-a]",
    "[a",
    "a)",
    "*",
];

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

const TOKENS: &str = r"\ [ ] [^ ( ) (?: (?i) (?s) (?m) (?-i: (?P< > { } {2} {0} {1,3} {2,} , - | * + ? . ^ $ a B k 0 7 é : _ \d \W \s \b \B \Q \E \x \pL \A \z [:digit:] [: :]";

/// A known pattern with a few random edits.
pub fn mutant() -> impl Strategy<Value = String> {
    let known: Vec<&str> = GO
        .iter()
        .map(|(source, ..)| *source)
        .chain(REFUSED)
        .collect();
    let token = select(Vec::from_iter(TOKENS.split(' ')));
    let edits = prop::collection::vec((any::<Index>(), 0..4, token), 1..5);
    (select(known), edits).prop_map(|(source, edits)| {
        let mut parts: Vec<String> = source.chars().map(String::from).collect();
        for (at, kind, token) in edits {
            let at = at.index(parts.len() + 1);
            match kind {
                0 if at < parts.len() => {
                    parts.remove(at);
                }
                1 => parts.extend_from_within(at..),
                _ => parts.insert(at, token.to_owned()),
            }
        }
        parts.concat()
    })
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
