use serde_json::json;

use super::*;
use crate::crd::Crd;
use crate::samples::{manifest, version};
use crate::yaml::{self, Json};

/// Each version is `NAME:FIELD,FIELD`, and a `*` after the name marks the storage version.
fn crd(versions: &str, has_webhook: bool) -> Crd {
    let read = |text: &str| {
        let (name, fields) = text.split_once(':').unwrap();
        let fields: Json = fields.split(',').map(|it| (it, json!({}))).collect();
        let spec = json!({"type": "object", "properties": fields});
        version(name.trim_end_matches('*'), name.ends_with('*'), &spec)
    };
    let mut document = manifest("example.com", versions.split(' ').map(read).collect());
    if has_webhook {
        document["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": {}});
    }
    parsed(&document)
}

fn parsed(document: &Json) -> Crd {
    Crd::read(yaml::first_document("a.json", &document.to_string()).unwrap()).0
}

fn erased(replacement: &Replacement, specs: &[(&str, Json)]) -> String {
    let view = |(name, spec): &(&str, Json)| View {
        version: replacement.live.version(name).unwrap(),
        object: json!({"spec": spec}),
    };
    let views: Vec<View> = specs.iter().map(view).collect();
    let all = views.iter().flat_map(|it| replacement.erased(it, &views));
    let words: Vec<String> = all
        .map(|it| format!("{} {:?}", it.path, it.certainty))
        .collect();
    assert!(words.is_empty() || replacement.may_erase());
    words.join(", ")
}

#[test]
fn a_value_goes_where_a_schema_on_its_way_has_no_place_for_it() {
    for (live, stored, new, new_webhook, wanted) in [
        ("v1*:a,b", "v1", "v1*:a,b,c", false, ""),
        ("v1*:a,b", "v1", "v1*:a", false, ".spec.b Sure"),
        ("v1*:a,b", "v1", "v2*:a", false, ".spec.b Sure"),
        ("v1*:a,b", "v1", "v1:a,b v2*:a", false, ".spec.b Sure"),
        ("v1*:a,b", "v1", "v1:a,b v2*:a", true, ".spec.b Unasked"),
        ("v1:a,b v2*:a", "v1 v2", "v2*:a", false, ".spec.b Sure"),
        // The next write would have erased it under the live CRD too.
        ("v1:a,b v2*:a", "v1 v2", "v1:a,b v2*:a,c", false, ""),
    ] {
        let stored: Vec<String> = stored.split(' ').map(Into::into).collect();
        let replacement = Replacement {
            live: &crd(live, false),
            stored: &stored,
            new: &crd(new, new_webhook),
            kube: None,
        };
        let found = erased(&replacement, &[("v1", json!({"a": 1, "b": 2}))]);
        assert_eq!(found, wanted, "{live} to {new}");
    }
}

#[test]
fn a_webhook_has_kept_a_value_only_if_it_turns_up_at_a_new_place() {
    let replacement = Replacement {
        live: &crd("v1*:a,b v2:a,c", true),
        stored: &["v1".into()],
        new: &crd("v2*:a,c", false),
        kube: None,
    };
    for (converted, wanted) in [
        (json!({"a": 3, "c": 3}), ""),
        (json!({"a": 3}), ".spec.b Sure"),
        (json!({"a": 3, "c": "three"}), ".spec.b Recoded"),
        (json!({"c": 3}), ".spec.a Sure, .spec.b Sure"),
    ] {
        let views = [("v1", json!({"a": 3, "b": 3})), ("v2", converted)];
        assert_eq!(erased(&replacement, &views), wanted);
    }
}

#[test]
fn objects_move_while_their_conversion_still_works() {
    for (live, new, webhooks, wanted) in [
        ("v1*:a", "v1:a v2*:a", [false, false], "none"),
        ("v1*:a", "v2*:a", [false, false], "after v2"),
        ("v1*:a", "v2*:a", [false, true], "impossible"),
        ("v1*:a v2:a", "v2:a v3*:a", [true, true], "before v2"),
        ("v1*:a v2:a", "v1:a v2*:a", [true, true], "none"),
        ("v1*:a v2:b", "v1:a v2*:b", [true, true], "before v2"),
    ] {
        let replacement = Replacement {
            live: &crd(live, webhooks[0]),
            stored: &["v1".into()],
            new: &crd(new, webhooks[1]),
            kube: None,
        };
        let found = match replacement.migration() {
            Migration::None => "none".into(),
            Migration::Impossible => "impossible".into(),
            Migration::Before(target) => format!("before {}", target.name),
            Migration::After(target) => format!("after {}", target.name),
        };
        assert_eq!(found, wanted, "{live} to {new}");
    }
}

fn random_schema(random: &mut fastrand::Rng, depth: u8) -> Json {
    let mut schema = match random.u8(..if depth == 0 { 2 } else { 6 }) {
        0 => json!({"type": "integer"}),
        1 => json!({"x-kubernetes-preserve-unknown-fields": true}),
        2 => json!({"type": "array", "items": random_schema(random, depth - 1)}),
        3 => json!({"type": "object", "additionalProperties": random_schema(random, depth - 1)}),
        _ => {
            let key = random.choice(["a", "b"]).unwrap();
            json!({"type": "object", "properties": {key: random_schema(random, depth - 1)}})
        }
    };
    for keyword in ["nullable", "x-kubernetes-preserve-unknown-fields"] {
        if random.u8(..4) == 0 {
            schema[keyword] = true.into();
        }
    }
    schema
}

fn random_value(random: &mut fastrand::Rng, depth: u8) -> Json {
    match random.u8(..if depth == 0 { 2 } else { 5 }) {
        0 => json!(1),
        1 => Json::Null,
        2 => json!([random_value(random, depth - 1)]),
        _ => json!({"a": random_value(random, depth - 1), "b": random_value(random, depth - 1)}),
    }
}

#[test]
fn a_schema_that_is_said_to_keep_everything_erases_nothing() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut tried = 0;
    for _ in 0..3000 {
        let [old, new] = [(); 2].map(|()| {
            let versions = json!([version("v1", true, &random_schema(random, 2))]);
            parsed(&manifest("example.com", versions))
        });
        let [old, new] = [&old, &new].map(|crd| ApiVersion {
            crd,
            version: &crd.versions[0],
        });
        if !new.keeps_all_of(old) {
            continue;
        }
        for _ in 0..20 {
            let object = json!({"metadata": {"name": "a"}, "spec": random_value(random, 3)});
            let write = crate::apiserver::write_object(old.crd, old.version, &object, None, None);
            if write.faults.is_empty() {
                tried += 1;
                assert_eq!(new.erases(&write.stored), [], "{object} in {:?}", new.crd);
            }
        }
    }
    assert!(tried > 2000, "{tried}");
}
