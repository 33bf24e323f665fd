//! What is said beside a refusal. `tests/validity` holds the refusals themselves to a real server.

use serde_json::json;

use super::*;
use crate::apiserver::tests::read;
use crate::apiserver::{Feature, as_stored};
use crate::samples::{manifest, version};
use crate::yaml::Json;

fn crd(spec: Json) -> Crd {
    read(&manifest(
        "example.com",
        json!([version("v1", true, &spec)]),
    ))
    .0
}

fn ruled(mut schema: Json, validations: Json) -> Crd {
    schema["x-kubernetes-validations"] = validations;
    crd(schema)
}

/// Its rule costs 5 for each item, and 2 more.
fn positives(max_items: Option<u64>) -> Crd {
    let list = json!({"type": "array", "maxItems": max_items, "items": {"type": "integer"}});
    ruled(list, json!([{"rule": "self.all(a, a > 0)"}]))
}

#[test]
fn a_warning_starts_at_four_fifths_of_the_budget() {
    assert_eq!(assess(&positives(Some(1_599_999)), None, None).cautions, []);
    let found = assess(&positives(Some(1_600_000)), None, None);
    assert_eq!(found.defects, []);
    assert_eq!(found.cautions[0].kind, CautionKind::NearBudget(8_000_002));
    assert_eq!(
        found.cautions[0].message,
        "the rule `self.all(a, a > 0)` has an estimated cost of 8,000,002, 80% of the budget of 10,000,000: \
         `maxItems` on .spec is 1600000, and at most 1999999 fits"
    );
}

#[test]
fn the_bound_that_was_raised_or_removed_is_named_first() {
    let pairs = |max_items: Option<u64>, max_length: Option<u64>| {
        let items = json!({"type": "string", "maxLength": max_length});
        let list = json!({"type": "array", "maxItems": max_items, "items": items});
        ruled(
            list,
            json!([{"rule": "self.all(a, self.exists_one(b, a == b))"}]),
        )
    };
    let old = pairs(Some(100), Some(20));
    for (new, advice) in [
        (
            pairs(Some(100), Some(5000)),
            "000: `maxLength` on .spec[] was raised from 20 to 5000, and at most 2487 fits; or",
        ),
        (
            pairs(None, Some(20)),
            "000: `maxItems: 100` was removed from .spec, and at most 912 fits",
        ),
        (
            pairs(None, None),
            "000: `maxItems: 100` was removed from .spec, and at most 5 fits",
        ),
    ] {
        let message = &assess(&new, Some(&old), None).defects[0].message;
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn the_largest_bound_also_fits_the_other_rules() {
    let list = json!({"type": "array", "maxItems": 3_000_000, "items": {"type": "integer"}});
    let rules = json!([{"rule": "self.all(a, a > 0)"}, {"rule": "self.all(a, a > 0 && a < 9)"}]);
    let found = assess(&ruled(list, rules), None, None).defects;
    assert_eq!(found.len(), 2);
    assert!(
        found
            .iter()
            .all(|it| it.message.ends_with("at most 1428571 fits")),
        "{found:?}"
    );
}

#[test]
fn bounds_that_are_only_enough_together_are_named_together() {
    let list = |items| json!({"type": "array", "items": items});
    let text = json!({"type": "string", "x-kubernetes-validations": [{"rule": "self.matches('^[a-z]+(-[a-z]+)*(/[0-9a-z]+)*(:[0-9]+)?$')"}]});
    let message = &assess(&crd(list(list(text))), None, None).defects[0].message;
    let advice = "it fits with `maxLength` on .spec[][] and `maxItems` on .spec and `maxItems` on .spec[], each at most";
    assert!(message.contains(advice), "{message}");
}

#[test]
fn a_rule_that_cannot_be_checked_is_a_caution_and_no_defect() {
    let rule = format!("self == '{}'", "a".repeat(40_000));
    let found = assess(
        &ruled(json!({"type": "string"}), json!([{"rule": rule}])),
        None,
        None,
    );
    assert_eq!(found.defects, []);
    assert_eq!(found.cautions[0].kind, CautionKind::Unchecked);
    assert!(found.cautions[0].message.len() < 250);
}

#[test]
fn a_server_does_not_see_the_faults_in_what_it_drops() {
    let validation = json!({"rule": "true", "messageExpression": "1", "reason": "None", "optionalOldSelf": true});
    let crd = ruled(json!({"type": "string"}), json!([validation]));
    for (minor, faults, keys_kept) in [(26, 0, 0), (27, 1, 1), (28, 2, 2), (30, 3, 2)] {
        let kube = Some(KubeVersion::v1(minor));
        assert_eq!(assess(&crd, None, kube).defects.len(), faults, "1.{minor}");
        let stored = as_stored(&crd, kube);
        let kept = &stored.versions[0]
            .schema
            .property("spec")
            .unwrap()
            .validations[0];
        assert_eq!(kept.wording.len(), keys_kept, "1.{minor}");
        assert_eq!(kept.optional_old_self, minor >= 30);
    }
}

#[test]
fn the_newest_requirement_comes_first() {
    let rules =
        json!([{"rule": "isQuantity(self)"}, {"rule": "isIP(self)"}, {"rule": "isCIDR(self)"}]);
    let found = assess(&ruled(json!({"type": "string"}), rules), None, None);
    let features: Vec<Feature> = found.requirements.iter().map(|it| it.feature).collect();
    assert_eq!(
        features,
        [Feature::Addresses, Feature::Quantities, Feature::Rules]
    );
}
