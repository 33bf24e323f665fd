//! Holds each `compatible` on a generated CEL rule to a real API server, through create, update and update of `/status`.
//!
//! `CRDLINT_RULES` says how many rules are generated, and `CRDLINT_SEED` from which seed.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::objects::{address, collection, widget};
use super::samples::{manifest, version};
use super::trial::{CRDS, DRY, ROOT};
use super::verdict::{self, Impact};
use crate::common::server::{Server, wait_until};
use crate::common::setting;
use crdlint_schema::yaml::Json;

/// So many pairs of CRDs are on a server at a time.
const BATCH: usize = 30;
const OBJECTS: usize = 5;
/// Each field, with a value to read in its absence, and others.
const FIELDS: [(&str, &str, [&str; 3]); 5] = [
    ("spec.count", "0", ["1", "2", "4"]),
    ("spec.mode", "''", ["'A'", "'B'", "'C'"]),
    ("spec.title", "''", ["'a'", "'a.b'", "' '"]),
    ("status.count", "0", ["1", "2", "4"]),
    ("status.phase", "''", ["'A'", "'B'", "'C'"]),
];

struct Pair {
    old: Json,
    new: Json,
}

/// A comparison of fields below `place`, which is the root, `spec` or `status`.
fn atom(random: &mut Rng, place: &str) -> String {
    let below = |(path, absent, values): (&'static str, _, _)| {
        Some((
            path.strip_prefix(place)?.trim_start_matches('.'),
            absent,
            values,
        ))
    };
    let fields = Vec::from_iter(FIELDS.into_iter().filter_map(below));
    let (path, absent, values) = random.choice(fields).unwrap();
    let (steps, value) = (path.replace('.', ".?"), random.choice(values).unwrap());
    let subject = random.choice(["self", "self", "oldSelf"]).unwrap();
    let read = |subject: &str| format!("{subject}.?{steps}.orValue({absent})");
    let sign = random.choice(["==", "!=", "<", ">=", "<="]).unwrap();
    let first = path.split('.').next().unwrap();
    match random.u8(..9) {
        0 => format!("has({subject}.{first})"),
        1 => format!("!has({subject}.{first})"),
        2 => format!("(!has(oldSelf.{first}) || has(self.{first}))"),
        3 => format!("{} {sign} {}", read("self"), read("oldSelf")),
        4 => format!("{subject}.{path} {sign} {value}"),
        5 if absent != "0" => format!("{}.trim() {sign} {value}", read(subject)),
        6 if absent != "0" => format!("{}.split('.').size() {sign} 2", read(subject)),
        _ => format!("{} {sign} {value}", read(subject)),
    }
}

fn pair(random: &mut Rng, index: usize) -> Pair {
    let place = random.choice(["", "", "spec", "status"]).unwrap();
    let [a, b, c] = [(); 3].map(|()| atom(random, place));
    let (old, new) = match random.u8(..8) {
        0 => (vec![], vec![format!("{a} || {b}")]),
        1 => (vec![a.clone()], vec![format!("{a} || {b}")]),
        2 => (vec![format!("{a} && {b}")], vec![a]),
        3 => (
            vec![format!("{a} && {b}")],
            vec![format!("{b} && ({c} || {a})")],
        ),
        4 => (vec![a.clone()], vec![a.clone(), format!("{b} || {a}")]),
        5 => (vec![a.clone()], vec![a, format!("!({b}) || {c}")]),
        6 => (
            vec![a.clone(), b.clone()],
            vec![format!("{a} && {b} || {c}")],
        ),
        _ => (vec![a], vec![b]),
    };
    let crd = |rules: Vec<String>| {
        let count = json!({"type": "integer", "minimum": 0, "maximum": 4});
        let word = json!({"type": "string", "enum": ["A", "B", "C"], "maxLength": 1});
        let title = json!({"type": "string", "maxLength": 4});
        let spec =
            json!({"type": "object", "properties": {"count": count, "mode": word, "title": title}});
        let mut crd = manifest(
            &format!("r{index}.example.com"),
            json!([version("v1", true, &spec)]),
        );
        crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        let mut node = crd.pointer_mut(ROOT).unwrap();
        node["properties"]["status"] =
            json!({"type": "object", "properties": {"count": count, "phase": word}});
        if !place.is_empty() {
            node = &mut node["properties"][place];
        }
        node["x-kubernetes-validations"] = rules.iter().map(|rule| json!({"rule": rule})).collect();
        crd
    };
    Pair {
        old: crd(old),
        new: crd(new),
    }
}

/// A spec and a status, each of which may be absent.
fn state(random: &mut Rng) -> Json {
    let mut state = json!({"spec": {}, "status": {}});
    for (path, _, values) in FIELDS {
        let (part, field) = path.split_once('.').unwrap();
        if random.u8(..4) > 0 {
            let value = random.choice(values).unwrap().replace('\'', "\"");
            state[part][field] = value.parse().unwrap();
        }
    }
    state
        .as_object_mut()
        .unwrap()
        .retain(|_, _| random.u8(..5) > 0);
    state
}

fn with_state(object: &Json, state: &Json) -> Json {
    let mut object = object.as_object().unwrap().clone();
    object.retain(|key, _| key != "spec" && key != "status");
    object.extend(state.as_object().unwrap().clone());
    object.into()
}

/// Whatever the old CRD takes, the new one has to take.
fn try_writes(server: &Server, pair: &Pair, random: &mut Rng, counts: &mut BTreeMap<&str, usize>) {
    let states = [(); OBJECTS].map(|()| state(random));
    let mut write = |way, [old, new]: &[Json; 2], state: &Json, query: &str| {
        let send = |object: &Json| {
            let (method, url) = match way {
                "creates" => ("POST", collection(object)),
                "updates" => ("PUT", address(object)),
                _ => ("PUT", address(object) + "/status"),
            };
            server.send(method, &(url + query), &with_state(object, state))
        };
        let before = send(old).ok()?;
        *counts.entry(way).or_default() += 1;
        let after = send(new).unwrap_or_else(|reason| {
            panic!(
                "called compatible:\n{}\n{}\nfrom {old}\nto {state}\n{reason}",
                pair.old, pair.new
            )
        });
        Some([before, after])
    };
    for (index, first) in states.iter().enumerate() {
        let objects = [&pair.old, &pair.new].map(|crd| widget(crd, index, Json::Null));
        let Some(created) = write("creates", &objects, first, "") else {
            continue;
        };
        let stored = write("updates of /status", &created, first, "").unwrap_or(created);
        for second in states.iter().filter(|it| *it != first) {
            write("updates", &stored, second, DRY);
            write("updates of /status", &stored, second, DRY);
        }
    }
}

#[test]
fn a_rule_that_is_called_compatible_refuses_no_write_that_worked() {
    let mut random = Rng::with_seed(setting("CRDLINT_SEED", 0));
    let mut counts = BTreeMap::new();
    let mut compatible = Vec::new();
    for index in 0..setting("CRDLINT_RULES", 60) as usize {
        let Pair { old, new } = pair(&mut random, index);
        let impact = verdict::changes(&old, &new)
            .iter()
            .map(|it| it.impact)
            .max();
        *counts.entry("rules").or_default() += 1;
        if impact <= Some(Impact::Compatible) {
            // Both are on the server at once.
            let new = new.to_string().replace(".example.com", ".new.example.com");
            compatible.push(Pair {
                old,
                new: new.parse().unwrap(),
            });
        }
    }
    for batch in compatible.chunks(BATCH) {
        let server = Server::start();
        let is_taken = |pair: &&Pair| {
            [&pair.old, &pair.new]
                .iter()
                .all(|crd| server.send("POST", CRDS, crd).is_ok())
        };
        let taken = Vec::from_iter(batch.iter().filter(is_taken));
        // For its first five seconds, the server delays every create of a new kind.
        std::thread::sleep(Duration::from_secs(5));
        for pair in taken {
            let url = collection(&widget(&pair.new, 0, Json::Null));
            wait_until(&url, || server.send("GET", &url, &Json::Null).is_ok());
            *counts.entry("compatible rules").or_default() += 1;
            try_writes(&server, pair, &mut random, &mut counts);
        }
    }
    println!("{counts:#?}");
    assert!(
        counts.len() == 5 && counts.values().all(|count| *count >= 10),
        "{counts:?}"
    );
}
