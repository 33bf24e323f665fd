//! Mutation tests of the tree builder.

use super::{Node, Value, objects};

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

#[test]
fn any_text_is_refused_or_gives_a_tree_that_survives_as_json() {
    let pieces: Vec<&str> = PIECES.split('|').chain(["|"]).collect();
    crate::fuzz::run(3000, 10, |random| {
        let mut text: Vec<char> = random.choice(SAMPLES).unwrap().chars().collect();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=text.len());
            let gone = start
                ..text
                    .len()
                    .min(start + random.usize(..3) * random.usize(..4));
            text.splice(gone, random.choice(&pieces).unwrap().chars());
        }
        let text = String::from_iter(text);
        let nodes = objects("fuzz.yaml", &text).unwrap_or_default();
        for node in &nodes {
            assert!(
                last_line(node) as usize <= text.matches(['\n', '\r']).count() + 2,
                "{text:?}"
            );
            let json = serde_json::json!([node.to_json()]);
            assert_eq!(
                objects("again.json", &json.to_string()).unwrap()[0].to_json(),
                json,
                "{text:?}"
            );
        }
        !nodes.is_empty()
    });
}
