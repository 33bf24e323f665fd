//! The table of the first Kubernetes release in which each feature works.
//!
//! The tests on older servers install them from conda-forge. `CRDLINT_SERVERS="1.24 1.33"` names others.

use std::process::Command;

use serde_json::{Value, json};

use super::crds::{RULES, edited, with_validation, yaml};
use super::differential::{crd_count, seeded};
use super::{create, findings, message_of};
use crate::common::server::Server;
use crate::common::{Run, project};

/// What a server makes of a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Answer {
    Works,
    Dropped,
    Refused,
}

/// The first minor release, and a rule on `every_type` that is refused before it.
const REFUSED_BEFORE: [(u64, &str); 18] = [
    (28, "matches(self.s, 'a')"),
    (29, "self.?s.hasValue()"),
    (29, "size([?self.?s]) > 0"),
    (29, "isQuantity(self.s)"),
    (29, "self.f > 1"),
    (30, "sets.contains(self.ls, ['a'])"),
    (30, "'%d'.format([self.i]) != ''"),
    (30, "strings.quote(self.s) != ''"),
    (31, "isIP(self.s)"),
    (31, "isCIDR(self.s)"),
    (32, "format.dns1123Label().validate(self.s).hasValue()"),
    (32, "self.namespace != ''"),
    (33, "self.ms.all(k, v, k != v)"),
    (33, "size(self.ls.transformList(i, v, v)) > 0"),
    (33, "self.ls.first().hasValue()"),
    (34, "isSemver(self.s)"),
    (35, "self.ls.sort() == self.ls"),
    (35, "size(self.ls.distinct()) == size(self.ls)"),
];

/// The first minor release whose estimate of this rule's cost is within the budget.
const TOO_COSTLY_BEFORE: [(u64, &str); 6] = [
    (29, "self.s.lowerAscii().matches('a')"),
    (33, "dyn(self.s).matches('a')"),
    (29, "self.mode.contains(self.mode)"),
    (30, "self.ls.filter(x, x != '').all(x, true)"),
    (32, "quantity(self.s) == quantity('1')"),
    (34, "self.e.contains(self.e)"),
];

/// The first minor release, and a key of a rule that is dropped before it.
const DROPPED_BEFORE: [(u64, &str); 4] = [
    (25, "{rule: 'true'}"),
    (27, "{rule: 'true', messageExpression: self.s}"),
    (28, "{rule: 'true', reason: FieldValueForbidden}"),
    (28, "{rule: 'true', fieldPath: .s}"),
];

struct Sample {
    since: u64,
    before: Answer,
    crd: Value,
}

impl Sample {
    fn answer_of(&self, minor: u64) -> Answer {
        if minor >= self.since {
            Answer::Works
        } else if minor < 25 {
            // Before CEL, a rule is dropped whole.
            Answer::Dropped
        } else {
            self.before
        }
    }

    fn label(&self) -> String {
        let version = &self.crd["spec"]["versions"][0];
        let rules = &version["schema"]["openAPIV3Schema"]["properties"]["spec"][RULES];
        format!("{rules} {}", version["selectableFields"])
    }
}

fn samples() -> Vec<Sample> {
    let mut samples = Vec::new();
    let mut add = |since, before, crd| samples.push(Sample { since, before, crd });
    for (since, rule) in REFUSED_BEFORE.into_iter().chain(TOO_COSTLY_BEFORE) {
        add(
            since,
            Answer::Refused,
            with_validation(json!({"rule": rule})),
        );
    }
    for (since, validation) in DROPPED_BEFORE {
        add(since, Answer::Dropped, with_validation(yaml(validation)));
    }
    let optional = "{rule: oldSelf.hasValue(), optionalOldSelf: true}";
    add(30, Answer::Refused, with_validation(yaml(optional)));
    let selectable = "/spec/versions/0 {selectableFields: [{jsonPath: .spec.name}]}";
    add(31, Answer::Dropped, edited(&[selectable]));
    samples
}

/// A chart is told only of the highest version that its CRDs need, so each CRD gets a chart of its own.
fn findings_alone(crd: &Value, minor: u64) -> Vec<Value> {
    findings(&[crd.to_string()], &format!("1.{minor}")).remove(0)
}

fn crdlint_answer(findings: &[Value]) -> Answer {
    match message_of(findings, "kubernetes-too-old") {
        _ if message_of(findings, "crd-invalid").is_some() => Answer::Refused,
        Some(message) if message.contains("refuse") => Answer::Refused,
        Some(_) => Answer::Dropped,
        None => Answer::Works,
    }
}

fn server_answer(server: &Server, crd: &Value) -> Answer {
    match create(server, crd, "Ignore") {
        Ok(stored) if stored["spec"]["versions"] == crd["spec"]["versions"] => Answer::Works,
        Ok(_) => Answer::Dropped,
        Err(_) => Answer::Refused,
    }
}

/// Each minor release to test, with its server started.
fn older_servers() -> impl Iterator<Item = (u64, Server)> {
    let versions = std::env::var("CRDLINT_SERVERS").unwrap_or("1.25 1.29 1.31".to_owned());
    let versions: Vec<String> = versions.split(' ').map(str::to_owned).collect();
    versions.into_iter().map(|version| {
        let installed = Command::new(project("tests/older-server"))
            .arg(&version)
            .run()
            .exits(0);
        let path = format!(
            "{}:{}",
            installed.stdout.trim(),
            std::env::var("PATH").unwrap()
        );
        let server = Server::start_from(&path);
        let minor = server.send("GET", "/version", &Value::Null).unwrap()["gitVersion"].take();
        assert!(
            minor.as_str().unwrap().starts_with(&format!("v{version}.")),
            "{minor}"
        );
        (version[2..].parse().unwrap(), server)
    })
}

#[test]
fn crdlint_follows_the_table_for_the_version_given() {
    for sample in samples() {
        for minor in [24, sample.since - 1, sample.since] {
            let found = findings_alone(&sample.crd, minor);
            assert_eq!(
                crdlint_answer(&found),
                sample.answer_of(minor),
                "1.{minor}: {}
{found:#?}",
                sample.label()
            );
        }
    }
}

#[test]
#[ignore = "installs three older API servers"]
fn older_servers_follow_the_table() {
    let mut wrong = Vec::new();
    for (minor, server) in older_servers() {
        for sample in samples() {
            let answer = server_answer(&server, &sample.crd);
            if answer != sample.answer_of(minor) {
                wrong.push(format!("1.{minor}: {answer:?}: {}", sample.label()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// An older server refuses a few more, for faults of its own that are not copied.
#[test]
#[ignore = "installs three older API servers"]
fn older_servers_refuse_what_crdlint_calls_invalid() {
    let mut generator = seeded();
    let crds: Vec<_> = (0..crd_count()).map(|_| generator.crd()).collect();
    let mut false_alarms = Vec::new();
    for (minor, server) in older_servers() {
        let mut missed = 0;
        for (label, crd) in &crds {
            let found = findings_alone(crd, minor);
            let is_said = crdlint_answer(&found) == Answer::Refused;
            match create(&server, crd, "Ignore") {
                Ok(_) if is_said => {
                    let message = message_of(&found, "crd-invalid")
                        .or(message_of(&found, "kubernetes-too-old"))
                        .unwrap();
                    // An unknown key is only refused by a strict client, which 1.24 does not have.
                    if !message.contains("unknown field") {
                        false_alarms.push(format!("1.{minor}: {label}\n  {message}"));
                    }
                }
                Err(cause) if !is_said => {
                    println!("1.{minor} alone refuses {label}\n  {cause}");
                    missed += 1;
                }
                _ => {}
            }
        }
        println!(
            "1.{minor} refuses {missed} of {} CRDs that crdlint passes",
            crds.len()
        );
    }
    assert!(false_alarms.is_empty(), "{}", false_alarms.join("\n"));
}
