//! Generated CRDs, sent to a real server and to crdlint.
//!
//! `CRDLINT_CRDS` is their number, and `CRDLINT_SEED` picks others.

use serde_json::{Value, json};

use super::crds::{RULES, with_spec};
use super::generate::Generator;
use super::{NEWEST, assert_agreement, findings_of, message_of, refusal};
use crate::common::server::Server;
use crate::common::setting;

/// For this many CRDs, the cost limit of one further rule is searched for.
const BISECTED_ONE_IN: u64 = 10;
const TOO_MANY_ITEMS: u64 = 3 << 20;

pub fn crd_count() -> u64 {
    setting("CRDLINT_CRDS", 300)
}

pub fn seeded() -> Generator {
    Generator(fastrand::Rng::with_seed(setting("CRDLINT_SEED", 0)))
}

/// A CRD in which a rule runs for each of this many items.
pub fn repeated(item: &Value, max_items: u64) -> Value {
    with_spec(json!({"type": "array", "maxItems": max_items, "items": item}))
}

/// The largest `maxItems` that the server takes, if cost alone sets a limit.
fn bisect(server: &Server, item: &Value) -> Option<u64> {
    let is_taken = |max_items| refusal(server, &repeated(item, max_items)).is_none();
    let mut taken = 1;
    let mut refused = TOO_MANY_ITEMS;
    if !is_taken(taken) || is_taken(refused) {
        return None;
    }
    while taken + 1 < refused {
        let middle = taken.midpoint(refused);
        if is_taken(middle) {
            taken = middle;
        } else {
            refused = middle;
        }
    }
    Some(taken)
}

#[test]
fn cost_limits_are_those_that_bisection_finds_on_the_server() {
    let server = Server::start();
    let mut generator = seeded();
    let count = (crd_count() / BISECTED_ONE_IN) as usize;
    let mut limits = Vec::new();
    while limits.len() < count {
        let item = generator.ruled(&[Some(2), Some(7), Some(19), Some(64)], u32::MAX);
        if let Some(limit) = bisect(&server, &item) {
            limits.push((item, limit));
        }
    }
    let around = limits
        .iter()
        .flat_map(|(item, limit)| [repeated(item, *limit), repeated(item, limit + 1)]);
    let found = findings_of(&Vec::from_iter(around), NEWEST);
    let mut disagreements = Vec::new();
    for ((item, limit), pair) in limits.iter().zip(found.chunks(2)) {
        let at_limit = message_of(&pair[0], "crd-invalid");
        let above = message_of(&pair[1], "crd-invalid").unwrap_or_default();
        let advice = format!(
            "`maxItems` on .spec is {}, and at most {limit} fits",
            limit + 1
        );
        // Only three bounds are named, the largest first.
        let is_named = above.contains(&advice) || above.matches(" fits").count() == 3;
        if at_limit.is_some() || !is_named {
            disagreements.push(format!(
                "{}\n  server  {limit}\n  crdlint {at_limit:?} {above}",
                item[RULES]
            ));
        }
    }
    assert!(
        disagreements.is_empty(),
        "{} of {count}:\n{}",
        disagreements.len(),
        disagreements.join("\n")
    );
}

#[test]
fn a_generated_crd_is_reported_exactly_if_the_server_refuses_it() {
    let count = crd_count();
    let mut generator = seeded();
    let crds: Vec<_> = (0..count).map(|_| generator.crd()).collect();
    let refused = assert_agreement(&Server::start(), &crds) as u64;
    println!("{count} CRDs, of which the server refused {refused}");
    assert!(
        (count / 4..count * 3 / 4).contains(&refused),
        "the CRDs should fall on both sides"
    );
}
