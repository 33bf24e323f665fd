use serde_json::json;

use super::*;
use crate::apiserver::tests::schema;
use crate::apiserver::{Admission, write};
use crate::crd::{Schema, Step, Validation};
use crate::yaml::Json;

fn object(rules: &[&str], extra: Json) -> Json {
    let item =
        json!({"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}});
    let mut object = json!({"type": "object", "required": ["n"], "properties": {
        "a": {"type": "integer"},
        "b": {"type": "integer"},
        "n": {"type": "integer", "minimum": 1, "maximum": 9},
        "mode": {"type": "string", "enum": ["Fast", "Safe"]},
        "word": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 5},
        "list": {"type": "array", "items": item},
    }});
    object["x-kubernetes-validations"] = rules.iter().map(|rule| json!({"rule": rule})).collect();
    object["properties"]
        .as_object_mut()
        .unwrap()
        .extend(extra.as_object().cloned().unwrap_or_default());
    object
}

fn rule(text: &str) -> Validation {
    Validation {
        rule: text.into(),
        ..Validation::default()
    }
}

fn implied(
    rule: &Validation,
    old: &Schema,
    new: &Schema,
    ancestors: &[(&Schema, Step<&str>)],
) -> bool {
    proves(Claim::Passes, rule, old, new, ancestors)
}

fn follows(old: &[&str], new: &str) -> bool {
    let item = json!({"type": "object", "properties": {"id": {"type": "integer"}, "fresh": {"type": "string"}}});
    let added = json!({
        "fresh": {"type": "integer"},
        "flag": {"type": "boolean", "default": false},
        "list": {"type": "array", "items": item},
    });
    implied(
        &rule(new),
        &schema(object(old, json!({}))),
        &schema(object(&[], added)),
        &[],
    )
}

#[test]
fn layout_and_variable_names_do_not_count() {
    assert_eq!(
        get("self.all(x, (x == 'a'))").tree().unwrap(),
        get("self.all(y,y==\"a\")").tree().unwrap()
    );
    assert_ne!(get("self == 'a b'").tree(), get("self == 'ab'").tree());
    assert!(!get("self.all(oldSelf, oldSelf > 0)").is_transition());
}

#[test]
fn rules_that_follow_are_proved() {
    for (old, new) in [
        (&["self.a >= 1 && self.a <= 9"][..], "self.a > 0"),
        (
            &["self.a >= 1", "self.a <= 9"],
            "self.a >= 1 && self.a <= 10",
        ),
        (&["self.a < self.b"], "self.b >= self.a"),
        (
            &["!(has(self.a) && has(self.b))"],
            "(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) <= 1",
        ),
        (
            &["has(self.a) != has(self.b)"],
            "[has(self.a), has(self.b), has(self.fresh)].exists_one(x, x)",
        ),
        (
            &["self.list.all(x, x.id > 1)"],
            "self.list.all(y, y.id > 0)",
        ),
        (
            &["self.list.exists(x, x.id > 1)"],
            "self.list.exists(y, y.id > 0)",
        ),
        (&["self.n == oldSelf.n"], "self.n >= oldSelf.n"),
        (&["self.a + self.b <= 10"], "self.a + self.b < 20"),
        (
            &["duration(self.word) > duration('1m')"],
            "duration(self.word) >= duration('60s')",
        ),
        (
            &["quantity(self.word).isGreaterThan(quantity('1Gi'))"],
            "isQuantity(self.word) && quantity(self.word).compareTo(quantity('1G')) >= 0",
        ),
        (
            &["url(self.word).getScheme() == 'https'"],
            "url(self.word).getScheme() in ['http', 'https']",
        ),
        (
            &["cidr(self.word).prefixLength() == 24"],
            "cidr(self.word).prefixLength() <= 28",
        ),
        (
            &["self.list.all(x, self.list.exists_one(y, x.id == y.id))"],
            "self.list.all(x, self.list.filter(y, y.id == x.id).size() == 1)",
        ),
        (&["self == oldSelf"], "has(self.a) == has(oldSelf.a)"),
        (&[], "self.n * 2 + self.n <= 27"),
        (&[], "self.n < 10"),
        (
            &[],
            "!has(self.mode) || self.mode in ['Fast', 'Safe', 'Slow']",
        ),
        (
            &[],
            "!has(self.word) || (self.word.matches('^[a-z0-9]*$') && size(self.word) < 6 && self.word != '')",
        ),
        (&[], "!has(self.fresh) || self.fresh.unheardOf() > self.a"),
        (&[], "self.?fresh.orValue(0) == 0"),
        (&[], "!self.flag || has(self.a)"),
        (
            &[],
            "!has(self.list) || self.list.all(x, !has(x.fresh) || x.id > 0)",
        ),
    ] {
        assert!(follows(old, new), "{old:?} should imply {new}");
    }
}

#[test]
fn rules_that_do_not_follow_are_not_proved() {
    for (old, new) in [
        (&["self.a >= 1"][..], "self.a > 1"),
        (&["self.a <= self.b"], "self.a < self.b"),
        (&["self.n == oldSelf.n && self.n > 5"], "self.n > 5"),
        (
            &["self.list.exists(x, x.id > 1)"],
            "self.list.all(x, x.id > 1)",
        ),
        (
            &["self.list.all(x, x.id > 1)"],
            "self.list.exists(x, x.id > 1)",
        ),
        (&[], "self.a > 0 || self.a <= 0"),
        (&["self.a + self.b <= 10"], "self.a + self.b < 10"),
        (
            &["duration(self.word) >= duration('1m')"],
            "duration(self.word) > duration('60s')",
        ),
        (
            &["isURL(self.word)"],
            "url(self.word).getScheme() != 'a' || url(self.word).getScheme() != 'b'",
        ),
        (
            &[],
            "self.list.all(x, self.list.exists_one(y, x.id == y.id))",
        ),
        (&[], "self.n * 2 + self.n < 27"),
        (&[], "self.list[0].id >= 0 || self.list[0].id < 0"),
        (&[], "self.fresh > 0"),
        (&[], "!has(self.flag)"),
        (&[], "self == oldSelf"),
        (&[], "self.list.all(x, !has(x.fresh))"),
    ] {
        assert!(!follows(old, new), "{old:?} should not imply {new}");
    }
}

#[test]
fn a_rule_may_move_between_parent_and_child() {
    let child =
        json!({"c": {"type": "integer", "x-kubernetes-validations": [{"rule": "self > 0"}]}});
    let below = schema(object(&[], child));
    assert!(implied(
        &rule("!has(self.c) || self.c > 0"),
        &below,
        &below,
        &[]
    ));
    assert!(!implied(&rule("self.c > 0"), &below, &below, &[]));

    let above = schema(object(
        &["self.list.all(x, x.id > 0)", "self == oldSelf"],
        json!({}),
    ));
    let (list, a) = (
        above.property("list").unwrap(),
        above.property("a").unwrap(),
    );
    let item = list.items.as_deref().unwrap();
    let route = [(&above, Step::Field("list")), (list, Step::Item)];
    assert!(implied(&rule("self.id > 0"), item, item, &route));
    assert!(!implied(&rule("self.id > 1"), item, item, &route));
    assert!(implied(
        &rule("self == oldSelf"),
        a,
        a,
        &[(&above, Step::Field("a"))]
    ));
}

#[test]
fn a_changed_default_voids_a_proof() {
    let with = |default| {
        schema(object(
            &["self.c > 0"],
            json!({"c": {"type": "integer", "default": default}}),
        ))
    };
    assert!(!implied(&rule("self.c >= 1"), &with(1), &with(0), &[]));
}

fn random_rule(random: &mut fastrand::Rng, depth: u32) -> String {
    let mut part = || random_rule(random, depth.saturating_sub(1));
    let [x, y, z] = if depth == 0 {
        Default::default()
    } else {
        [part(), part(), part()]
    };
    let field = random.choice(["self.a", "self.b", "self.n"]).unwrap();
    let (operator, number) = (
        random.choice(["<", "<=", "==", "!=", ">", ">="]).unwrap(),
        random.i32(0..3),
    );
    match random.u8(if depth == 0 { 7..19 } else { 0..19 }) {
        0 => format!("!({x})"),
        1 => format!("({x} && {y})"),
        2 => format!("({x} ? {y} : {z})"),
        3 => format!("(({x}) == ({y}))"),
        4 => format!("(({x}) ? 1 : 0) + (({y}) ? 1 : 0) + (({z}) ? 1 : 0) {operator} {number}"),
        5 | 6 => format!("({x} || {y})"),
        7..=9 => format!("has({field})"),
        10 => format!("{field} {operator} {number}"),
        11 => format!("{field} {operator} self.b"),
        12 => format!("self.?a.orValue(1) {operator} {number}"),
        13 => format!(
            "self.list.{}(i, i.id {operator} {number})",
            random.choice(["all", "exists"]).unwrap()
        ),
        14 => format!("size(self.list) {operator} {number}"),
        15 => format!("{field} + self.n {operator} {number}"),
        16 => format!("4 / {field} {operator} {number}"),
        17 => format!("self.list[{number}].id {operator} 1"),
        _ => format!("self.list.all(i, self.list.exists_one(j, i.id {operator} j.id))"),
    }
}

#[test]
fn no_proof_has_a_counterexample() {
    let mut objects = vec![json!({"n": 1}), json!({"n": 2}), json!({"n": 3})];
    let numbers = vec![json!(-1), json!(0), json!(1), json!(2), json!(3)];
    let lists = vec![
        json!([]),
        json!([{"id": 0}]),
        json!([{"id": 2}]),
        json!([{"id": 2}, {"id": 2}]),
        json!([{"id": 1}, {"id": 3}]),
    ];
    for (field, values) in [("a", &numbers), ("b", &numbers), ("list", &lists)] {
        for (mut object, value) in objects
            .clone()
            .iter()
            .flat_map(|o| values.iter().map(|v| (o.clone(), v.clone())))
        {
            object[field] = value;
            objects.push(object);
        }
    }
    let (mut random, mut proofs) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..800 {
        let [old_rule, new_rule] = [0; 2].map(|_| random_rule(&mut random, 2));
        let [old, new] = [&old_rule, &new_rule].map(|rule| schema(object(&[rule], json!({}))));
        if implied(&rule(&new_rule), &old, &new, &[]) {
            proofs += 1;
            let accepts =
                |schema, object| write(schema, object, None, None).verdict() == Admission::Accepted;
            let counterexample = objects
                .iter()
                .find(|object| accepts(&old, object) && !accepts(&new, object));
            assert_eq!(
                counterexample, None,
                "{old_rule} was said to imply {new_rule}"
            );
        }
    }
    assert!(proofs > 50, "only {proofs} proofs were checked");
}

#[test]
fn oversized_rules_are_not_trusted() {
    let doubling = format!("[self.word]{}.size() > 0", ".map(x, x + x)".repeat(40));
    for text in [
        format!("{}true{}", "(".repeat(200), ")".repeat(200)),
        "1 + ".repeat(5000) + "1 > 0",
        doubling,
    ] {
        let written = write(
            &schema(object(&[&text], json!({}))),
            &json!({"n": 1, "word": "a"}),
            None,
            None,
        );
        assert_eq!(written.verdict(), Admission::Unknown);
    }
}

#[test]
fn a_rule_is_priced_on_the_values_of_the_old_schema() {
    let pairs = rule("self.list.all(a, self.list.exists(b, a <= b))");
    let with_list = |most: u64| {
        let list = json!({"type": "array", "maxItems": most, "items": {"type": "integer"}});
        schema(json!({"type": "object", "properties": {"list": list}}))
    };
    let with_rule = Schema {
        validations: vec![pairs.clone()],
        ..with_list(1000)
    };
    for (what, old, exceeds) in [
        ("a long list", with_list(1000), true),
        ("a short list", with_list(100), false),
        ("as dear a rule", with_rule, false),
        ("pruned", schema(json!({"type": "object"})), false),
        (
            "kept",
            schema(json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})),
            true,
        ),
    ] {
        assert_eq!(
            may_exceed_call_limit(&pairs, &old, &with_list(1000), false),
            exceeds,
            "{what}"
        );
    }
}
