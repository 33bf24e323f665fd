use serde_json::json;

use super::*;
use crate::apiserver::write;
use crate::crd::Holding;
use crate::kinds::Impact;
use crate::samples::manifest;
use crate::yaml::{self, Json};

fn crd(spec: Json) -> Crd {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    let text = manifest("example.com", versions).to_string();
    Crd::read(yaml::first_document("crd.json", &text).unwrap()).0
}

#[test]
fn the_kubernetes_version_decides_on_formats_that_recent_releases_check() {
    for (kind, format, since) in [
        ("integer", "int32", 36),
        ("number", "float", 36),
        ("string", "k8s-short-name", 35),
        ("string", "k8s-long-name", 35),
    ] {
        let old = crd(json!({"type": kind}));
        let new = crd(json!({"type": kind, "format": format}));
        for (minor, impact) in [
            (None, Impact::Risky),
            (Some(since - 1), Impact::Compatible),
            (Some(since), Impact::Breaking),
        ] {
            let changes = compare(
                Some(&old),
                Some(&new),
                "crd.json",
                minor.map(KubeVersion::v1),
            );
            assert_eq!(changes[0].impact, impact, "{format} on {minor:?}");
            assert_eq!(
                changes[0].witness.is_some(),
                impact == Impact::Breaking,
                "{format}"
            );
        }
    }
}

#[test]
fn a_rule_that_the_given_server_drops_is_no_change() {
    let old = crd(json!({"type": "integer"}));
    let new = crd(json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self > 0"}]}));
    let changes = |minor| {
        compare(
            Some(&old),
            Some(&new),
            "crd.json",
            Some(KubeVersion::v1(minor)),
        )
    };
    assert!(changes(24).is_empty());
    assert_eq!(changes(25)[0].impact, Impact::Breaking);
}

/// Keywords to choose from, for each node of a small schema by its JSON pointer.
fn keywords() -> [(&'static str, Json); 5] {
    let rules =
        |rules: &[&str]| -> Json { rules.iter().map(|rule| json!([{"rule": rule}])).collect() };
    let each = |names: &[&str]| -> Json {
        names
            .iter()
            .map(|name| json!({"required": [name]}))
            .collect()
    };
    let of_object = json!({
        "required": [["a"], ["b"], ["c"], ["a", "b"]],
        "minProperties": [1, 2, 3],
        "maxProperties": [1, 2],
        "oneOf": [each(&["a", "b"]), each(&["a", "b", "c"])],
        "anyOf": [each(&["a", "c"]), [{"properties": {"a": {"minimum": 1}}}, {"required": ["b"]}]],
        "not": [{"required": ["a", "c"]}, {"properties": {"b": {"enum": ["x"]}}}, {"minProperties": 3}],
        "allOf": [[{"minProperties": 2}], [{"properties": {"c": {"minItems": 1}}}]],
        "x-kubernetes-preserve-unknown-fields": [true],
        "x-kubernetes-validations": rules(&[
            "has(self.a) || has(self.c)", "!has(self.b) || self.a > 0", "self.b != 'x'", "has(self.a) == has(self.b)",
            "!has(self.c) || size(self.c) > self.?a.orValue(0)", "!has(self.c) || self.c.all(i, i > 0)",
        ]),
    });
    let of_integer = json!({"minimum": [0, 1], "maximum": [0, 1], "multipleOf": [2], "enum": [[0, 1], [1, 2]], "not": [{"enum": [1]}], "nullable": [true]});
    let of_text = json!({"minLength": [1, 2], "maxLength": [0, 1], "pattern": ["^x", "y$"], "enum": [["x"], ["", "xy"]]});
    let of_list = json!({
        "minItems": [1, 2, 3],
        "maxItems": [0, 1, 2],
        "x-kubernetes-list-type": ["set"],
        "not": [{"items": {"minimum": 1}}],
        "x-kubernetes-validations": rules(&["1 in self", "self.exists(i, i > 1) || size(self) < 2", "!(0 in self && 2 in self)"]),
    });
    [
        ("", of_object),
        ("/properties/a", of_integer.clone()),
        ("/properties/b", of_text),
        ("/properties/c", of_list),
        ("/properties/c/items", of_integer),
    ]
}

fn with_random_keyword(schema: &Json, random: &mut fastrand::Rng) -> Json {
    let keywords = keywords();
    // Half of the edits go to the object, which has the most keywords.
    let (pointer, choices) = &keywords[random.usize(..8).saturating_sub(3)];
    let (keyword, values) = random.choice(choices.as_object().unwrap()).unwrap();
    let mut schema = schema.clone();
    schema.pointer_mut(pointer).unwrap()[keyword] =
        random.choice(values.as_array().unwrap()).unwrap().clone();
    schema
}

/// `CRDLINT_ROUNDS` makes it try more pairs.
#[test]
fn no_object_is_hurt_by_an_edit_that_is_called_compatible() {
    let mut objects = vec![json!({})];
    for (field, values) in [
        ("a", json!([-1, 0, 1, 2, null])),
        ("b", json!(["", "x", "xy"])),
        ("c", json!([[], [0], [1], [1, 1], [0, 2], [2, 1, 0]])),
        ("other", json!([1])),
    ] {
        for object in objects.clone() {
            for value in values.as_array().unwrap() {
                let mut object = object.clone();
                object[field] = value.clone();
                objects.push(object);
            }
        }
    }
    let plain = json!({"type": "object", "properties": {
        "a": {"type": "integer"}, "b": {"type": "string"}, "c": {"type": "array", "items": {"type": "integer"}},
    }});
    let rounds = std::env::var("CRDLINT_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let mut proofs = 0;
    let mut wrong = Vec::new();
    for _ in 0..300 * rounds {
        let before = (0..4).fold(plain.clone(), |schema, _| {
            with_random_keyword(&schema, &mut random)
        });
        let after = with_random_keyword(&before, &mut random);
        let [old, new] = [&before, &after].map(|spec| crd(spec.clone()));
        let changes = compare(Some(&old), Some(&new), "crd.json", None);
        if changes.iter().map(|change| change.impact).max() != Some(Impact::Compatible) {
            continue;
        }
        proofs += 1;
        let keeps = |crd: &Crd, object| {
            write(
                crd.versions[0].schema.property("spec").unwrap(),
                object,
                None,
                None,
            )
            .intact()
        };
        if let Some(hurt) = objects
            .iter()
            .find(|object| keeps(&old, object) && !keeps(&new, object))
        {
            wrong.push(format!("{hurt} under {before}\n and {after}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(proofs > 30, "only {proofs} proofs were checked");
}

#[test]
fn a_packed_crd_has_the_defects_the_lines_and_the_changes_of_a_whole_one() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/schema");
    let mut compared = 0;
    for case in std::fs::read_dir(folder).unwrap() {
        let case = case.unwrap().path();
        if !case.is_dir() {
            continue;
        }
        let read = |side: &str, holding| {
            let text = std::fs::read_to_string(case.join(side)).unwrap();
            Crd::read_as(yaml::first_document(side, &text).unwrap(), holding)
        };
        let [old, new] = ["old.yaml", "new.yaml"].map(|side| {
            let (whole, defects) = read(side, Holding::Whole);
            let (packed, packed_defects) = read(side, Holding::Packed);
            assert_eq!(packed_defects, defects, "{case:?}");
            assert_eq!(packed, whole, "{case:?}");
            // Unlike `==`, this shows the lines.
            assert_eq!(format!("{:?}", packed.unpacked()), format!("{whole:?}"));
            (whole, packed)
        });
        assert_eq!(old.1 == new.1, old.0 == new.0, "{case:?}");
        let changes = |old, new| json!(compare(Some(old), Some(new), "new.yaml", None));
        assert_eq!(changes(&old.1, &new.1), changes(&old.0, &new.0), "{case:?}");
        compared += usize::from(new.1.versions.iter().any(|it| it.schema.is_packed()));
    }
    assert!(compared > 100);
}

#[test]
fn a_path_leads_to_its_field_whatever_the_name_holds() {
    let names = ["", ".a", "*", "a", "a.b", "a.z", "a[]"];
    let with_type = |kind: &str| {
        let field = |name: &str| {
            let inner = json!({"z": {"type": kind, "title": name}});
            (
                name.to_owned(),
                json!({"type": "object", "properties": inner}),
            )
        };
        let fields: serde_json::Map<_, _> = names.into_iter().map(field).collect();
        crd(json!({"type": "object", "properties": fields}))
    };
    let (old, new) = (with_type("string"), with_type("integer"));
    let mut found = Vec::new();
    for change in compare(Some(&old), Some(&new), "new.yaml", None) {
        let field = change
            .details
            .path
            .unwrap()
            .get(&new.versions[0].schema)
            .unwrap();
        let name = field
            .other
            .get("title")
            .and_then(Json::as_str)
            .unwrap_or_default();
        assert_eq!(change.path.unwrap(), format!(".spec.{name}.z"));
        found.push(name);
    }
    found.sort_by_key(|name| names.iter().position(|it| it == name));
    assert_eq!(found, names);
}
