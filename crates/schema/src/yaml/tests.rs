use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn read(text: &str) -> Json {
    first_document("test.yaml", text).unwrap().to_json()
}

fn refusal(text: &str) -> String {
    let Error { file, line, cause } = documents("test.yaml", text).unwrap_err();
    format!("{file}:{}: {cause}", line.unwrap())
}

#[test]
fn bare_words_and_numbers_resolve_as_in_kubectl() {
    assert_eq!(
        read("[y, No, ON, yEs, 'on', ~, !!str 1]"),
        json!([true, false, true, "yEs", "on", null, "1"])
    );
    assert_eq!(
        read("[014, 0o14, 089, 0x1F, 0b11, 1e3, 1_000, 1.0]"),
        json!([12, 12, 89, 31, 3, 1000, 1000, 1])
    );
    assert_eq!(
        read("[1.10, -.5, +1, =, 1:30, 2024-01-02, 1e]"),
        json!([1.1, -0.5, 1, "=", "1:30", "2024-01-02", "1e"])
    );
    assert_eq!(
        read("{y: 1, off: 2, 014: 3}"),
        json!({"true": 1, "false": 2, "12": 3})
    );
    assert_eq!(read("!!binary aGk="), json!("hi"));
}

#[test]
fn the_last_key_wins_and_a_merge_overrides_earlier_keys() {
    assert_eq!(read("a: {x: 1}\na: {z: 2}"), json!({"a": {"z": 2}}));
    let merged = read("a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc: {p: 0, <<: [*a, *b], q: 3}");
    assert_eq!(merged["c"], json!({"p": 1, "q": 3, "r": 2}));
}

#[test]
fn a_block_at_the_end_of_a_file_keeps_its_line_break() {
    assert_eq!(read("a: |\n  text"), json!({"a": "text\n"}));
}

#[test]
fn a_value_has_the_line_of_its_key() {
    let node = first_document("test.yaml", "# note\na:\n  b:\n  - 1\n").unwrap();
    assert_eq!(node.get("a").unwrap().get("b").unwrap().line, 3);
}

#[test]
fn lists_and_json_streams_are_flattened() {
    assert_eq!(
        objects(
            "f",
            "---\n---\nkind: List\nitems: [{a: 1}, {a: 2}]\n---\na: 3"
        )
        .unwrap()
        .len(),
        3
    );
    assert_eq!(objects("f", "{\"a\": 1}\n{\"a\": 2}").unwrap().len(), 2);
}

#[test]
fn what_kubectl_refuses_is_refused() {
    assert!(
        refusal("a:\n  b: {{ x }}").starts_with("test.yaml:2: a mapping or list is used as a key")
    );
    assert!(refusal("a:\u{a0}1\nb: 2").contains("no-break space"));
    assert!(refusal("```yaml\na: 1\n```").contains("code fence"));
    assert!(refusal("~: 1").contains("null"));
    assert!(refusal("a: .inf").contains("JSON cannot hold"));
    assert!(refusal("a: &a [*a]").contains("itself"));
}

const SAMPLES: [&str; 4] = [
    "base: &base {p: 014, q: [on, ~, 1e3]}\nmore:\n  <<: *base\n  text: |\n    one\n    two\n  y: !!binary aGk=\n",
    "---\nkind: List\nitems:\n- ? a\n  : \"b\\n\"\n- - 0x1F\n  - 'it''s'\n...\n---\n# nothing\n",
    "{\"a\": [1.5, -0, 18446744073709551615, {\"b\": null}]}\n{\"c\": \"\\u00e9\"}\n",
    "a: &a [1]\nb: {<<: [{c: *a}, {d: >-\n    folded\n  }]}\n",
];
const PIECES: &str = "\n|\r\n|\r|  |\t|- |: |? |#|[|]|{|}|,|&a |*a|<<: |!!int |!x |\"|'|\\|---\n|>|é|\u{feff}|\u{85}|0|_|.|e|-|.inf|%";

fn last_line(node: &Node) -> u32 {
    match &node.value {
        Value::List(items) => items.iter().map(last_line).fold(node.line, u32::max),
        Value::Map(entries) => entries
            .iter()
            .map(|(_, node)| last_line(node))
            .fold(node.line, u32::max),
        _ => node.line,
    }
}

/// A sample in which a few short runs of characters are replaced by pieces of YAML syntax.
fn mutant() -> impl Strategy<Value = String> {
    let pieces: Vec<&str> = PIECES.split('|').chain(["|"]).collect();
    let edits = prop::collection::vec((any::<Index>(), 0..4_usize, select(pieces)), 1..5);
    (select(&SAMPLES[..]), edits).prop_map(|(sample, edits)| {
        let mut text: Vec<char> = sample.chars().collect();
        for (start, removed, piece) in edits {
            let start = start.index(text.len() + 1);
            text.splice(start..text.len().min(start + removed), piece.chars());
        }
        String::from_iter(text)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        max_global_rejects: 100_000_000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_refused_or_gives_a_tree_that_survives_as_json(text in mutant()) {
        let nodes = objects("fuzz.yaml", &text).unwrap_or_default();
        prop_assume!(!nodes.is_empty());
        for node in &nodes {
            prop_assert!(last_line(node) as usize <= text.matches(['\n', '\r']).count() + 2);
            let json = json!([node.to_json()]);
            let again = json.to_string();
            prop_assert_eq!(objects("again.json", &again).unwrap()[0].to_json(), json);
        }
    }
}
