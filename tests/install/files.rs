//! Files that Helm does not load, or reads otherwise.

use super::{check, widgets};
use crate::common::crd;

/// Files of widgets and gadgets, and words of the finding if Helm does not install both.
pub fn yaml_forms() -> Vec<(String, Option<&'static str>)> {
    let gadgets = crd("gadgets", &["size"]);
    let joined = |separator: &str| format!("{}{separator}{gadgets}", widgets());
    let described = |text: &str| joined(&format!("                description: {text}\n---\n"));
    let indent = " ".repeat(18);
    vec![
        (joined("...\n"), Some("what follows `...`")),
        (joined("...\n---\n"), None),
        (joined("--- # gadgets\n"), None),
        (joined("--- !!map\n"), Some("only a comment may follow")),
        (
            format!("%YAML 1.1\n---\n{}", joined("---\n")),
            Some("directive"),
        ),
        (joined("---\n").replace('\n', "\r"), Some("carriage return")),
        (joined("---\n").replace('\n', "\r\n"), None),
        (described(&format!("|\n{indent}\ta")), Some("tab character")),
        (
            described(&format!("|\n{indent}a\n{indent}\tb\n{indent}\t# c")),
            None,
        ),
        (described("\"a\"\n\t# b"), Some("cannot start any token")),
        (described(r#""a\/b""#), Some("unknown escape")),
        (described(r#"a "\/" b"#), None),
        (described(r#""a\\/b""#), None),
        (described(r#""\ud83d\ude00""#), Some("Unicode")),
        (described("a\u{2028}b"), Some("YAML parser refuses")),
    ]
}

#[test]
fn yaml_that_helm_reads_otherwise_is_invalid() {
    let old = vec![("crds/a.yaml", widgets())];
    for (text, words) in yaml_forms() {
        let checked = check(&old, &vec![("crds/a.yaml", text)]);
        match words {
            Some(words) => {
                checked.finds("crd-invalid", "error", words);
            }
            None => checked.lacks("crd-invalid"),
        }
    }
}

#[test]
fn a_file_of_more_than_five_mebibytes_fails_the_release_that_brings_it() {
    let with = |bytes| {
        let subchart = "apiVersion: v2\nname: inner\nversion: 1.0.0\n".to_owned();
        vec![
            ("crds/a.yaml", widgets()),
            ("charts/inner/Chart.yaml", subchart),
            ("charts/inner/data.txt", "a".repeat(bytes)),
        ]
    };
    let limit = 5 << 20;
    let rule = "chart-file-too-large";
    check(&with(1), &with(limit)).lacks(rule);
    check(&with(limit), &with(limit + 1))
        .finds(rule, "error", "data.txt")
        .upgrades("fails", "fails");
    check(&with(limit + 1), &with(limit + 2)).finds(rule, "warning", "as in the last release");
}
