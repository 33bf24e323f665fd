//! The CRDs, edits and expressions of `fixtures/validity`.

use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use super::crds::{EDITS, EXPRESSIONS, edited, rows, with_validation, yaml};
use super::{NEWEST, assert_agreement, findings, findings_of, message_of, refusal};
use crate::common::server::Server;
use crate::common::{assert_current, project};

/// The name and text of each CRD. Its first line says what the server does with it.
fn fixtures() -> Vec<(String, String)> {
    let mut fixtures = Vec::new();
    for entry in fs::read_dir(project("fixtures/validity")).unwrap() {
        let path = entry.unwrap().path();
        if let Some(name) = path
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .strip_suffix(".yaml")
        {
            fixtures.push((name.to_owned(), fs::read_to_string(&path).unwrap()));
        }
    }
    fixtures.sort();
    assert!(fixtures.len() > 100);
    fixtures
}

fn tables() -> Vec<(String, Value)> {
    let edits = rows(EDITS)
        .into_iter()
        .map(|line| (line.to_owned(), edited(&[line])));
    let rules = rows(EXPRESSIONS)
        .into_iter()
        .map(|rule| (rule.to_owned(), with_validation(json!({"rule": rule}))));
    edits.chain(rules).collect()
}

/// The message without its start, which is the same for all.
fn cause(message: &str) -> &str {
    message.split_once(": ").unwrap().1
}

#[test]
fn each_refusal_names_its_cause() {
    let fixtures = fixtures();
    let renamed = |(index, (_, text)): (usize, &(String, String))| {
        text.replace("widgets", &format!("widgets{index}"))
    };
    let files: Vec<String> = fixtures.iter().enumerate().map(renamed).collect();
    let mut messages = String::new();
    for ((name, text), found) in fixtures.iter().zip(findings(&files, NEWEST)) {
        let message = message_of(&found, "crd-invalid");
        assert_eq!(
            message.is_some(),
            text.starts_with("# refused"),
            "{name}: {message:?}"
        );
        if let Some(message) = message {
            writeln!(messages, "{name}\n  {}", cause(&message)).unwrap();
        }
    }
    let (labels, crds): (Vec<_>, Vec<_>) = tables().into_iter().unzip();
    for (label, found) in labels.iter().zip(findings_of(&crds, NEWEST)) {
        if let Some(message) = message_of(&found, "crd-invalid") {
            let cause = cause(&message).rsplit("is not valid CEL: ").next().unwrap();
            writeln!(messages, "{label}\n  {cause}").unwrap();
        }
    }
    assert_current("fixtures/validity/messages.txt", &messages);
}

#[test]
fn the_server_gives_the_same_answers() {
    let server = Server::start();
    for (name, text) in fixtures() {
        let refusal = refusal(&server, &yaml(&text));
        assert_eq!(
            refusal.is_some(),
            text.starts_with("# refused"),
            "{name}: {refusal:?}"
        );
    }
    let tables = tables();
    let refused = assert_agreement(&server, &tables);
    let quarter = tables.len() / 4;
    assert!(
        (quarter..3 * quarter).contains(&refused),
        "the rows should fall on both sides, but {refused} were refused"
    );
}
