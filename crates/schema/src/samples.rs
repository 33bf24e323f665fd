//! Input for the tests of this crate. `tests/model` compiles this file too, and puts the same input to a real server.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value as Json, json};

pub fn manifest(group: &str, versions: Json) -> Json {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "names": {"kind": "Widget", "plural": "widgets"}, "scope": "Cluster", "versions": versions},
    })
}

pub fn version(name: &str, storage: bool, spec: &Json) -> Json {
    let root = json!({"type": "object", "properties": {"spec": spec}});
    json!({"name": name, "served": true, "storage": storage, "schema": {"openAPIV3Schema": root}})
}

/// Patterns, with a text that Go matches and one that it does not.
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
