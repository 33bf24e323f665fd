//! `tests/validity` holds types and costs to a real server. These are what that server cannot show.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::apiserver::Feature;
use crate::apiserver::tests::schema;
use crate::cel::{Bounds, Shape, cost};
use crate::crd::Schema;

fn fields() -> Schema {
    let text = json!({"type": "string", "maxLength": 5});
    schema(json!({"type": "object", "properties": {
        "i": {"type": "integer"},
        "e": {"x-kubernetes-int-or-string": true},
        "s": text,
        "ls": {"type": "array", "maxItems": 4, "items": text},
        "ms": {"type": "object", "additionalProperties": text},
    }}))
}

fn compiled<'a>(rule: &str, schema: &'a Schema) -> Result<Compiled<'a>, Unreadable> {
    let variables = Variables {
        shape: Shape::of(schema).unwrap(),
        optional_old_self: false,
    };
    compile(rule, variables, &CelType::Bool)
}

/// Worked out from the formulas in cel-go's `ext/lists.go`, since no server that could be measured has them.
#[test]
fn the_list_extension_is_priced() {
    let schema = fields();
    for (list, expected) in [
        ("self.ls.reverse()", 2 + 4 + 11),
        ("self.ls.slice(1, 3)", 2 + 2 + 11),
        ("self.ls.distinct()", 2 + 32 + 11),
        ("self.ls.sort()", 2 + 34 + 11),
        ("[self.ls].flatten()", 12 + 1 + 11),
        ("lists.range(7)", 7 + 11),
        ("self.ls.sortBy(x, x)", 12 + 1 + (12 + 4 * 13) + 34 + 11),
    ] {
        let rule = compiled(&format!("size({list}) > 0"), &schema).unwrap();
        assert_eq!(cost(&rule, &Bounds::default()), expected + 2, "{list}");
        assert_eq!(Vec::from_iter(rule.features), [Feature::ListExtension]);
    }
}

#[test]
fn a_call_that_an_old_overload_can_serve_needs_no_feature() {
    let schema = fields();
    for rule in ["self.e > 1.5", "string(self.e) == ''", "self.e[0] == 1"] {
        assert!(
            compiled(rule, &schema).unwrap().features.is_empty(),
            "{rule}"
        );
    }
}

#[test]
fn what_is_past_a_limit_is_unsupported_and_not_refused() {
    let schema = fields();
    for rule in [
        format!("self.s == '{}'", "a".repeat(40_000)),
        format!("{}1 > 0", "1 + ".repeat(220)),
        format!("self.?s{}.hasValue()", ".optMap(x, x)".repeat(30)),
        format!("size(self.ls{}) > 0", ".map(x, {x: x})".repeat(30)),
        "google.protobuf.Int64Value{value: 1} == 1".to_owned(),
    ] {
        assert_eq!(
            compiled(&rule, &schema).err(),
            Some(Unreadable::Unsupported),
            "{rule:.60}"
        );
    }
}

const SAMPLES: [&str; 4] = [
    "self.ls . all ( x , self.ms [ x ] . matches ( 'a' ) && x in [ 'a' , self.s ] )",
    "self.ms . transformMap ( k , v , [ k , v ] ) . all ( k , v , v . join ( k ) != '' )",
    "( self.i > 0 ? [] : [ {} ] ) + [] == [] . map ( x , x [ 0 ] . a )",
    "self.?s . optMap ( x , '%s' . format ( [ x ] ) ) . orValue ( self.e ) . size ( ) > 1",
];
const TOKENS: &str = "self self.e self.ls x [] {} null 1 -1 'a' '%' dyn type size split replace slice sortBy filter flatten indexOf + == in";

/// A sample with a few of its words replaced.
fn mutant() -> impl Strategy<Value = String> {
    let token = select(Vec::from_iter(TOKENS.split(' ')));
    let edits = prop::collection::vec((any::<Index>(), token), 1..3);
    (select(&SAMPLES[..]), edits).prop_map(|(sample, edits)| {
        let mut words: Vec<&str> = sample.split(' ').collect();
        let is_word = |at: &usize| !"()[].,".contains(words[*at]);
        let places: Vec<usize> = (0..words.len()).filter(is_word).collect();
        for (place, token) in edits {
            words[*place.get(&places)] = token;
        }
        words.join(" ")
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        max_global_rejects: 100_000_000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Nothing panics, and the search for the largest bound that fits can rely on the order.
    #[test]
    fn any_rule_costs_no_less_under_larger_bounds(rule in mutant(), bound in 1..1000_u64) {
        let schema = fields();
        let rule = compiled(&rule, &schema);
        prop_assume!(rule.is_ok());
        let rule = rule.unwrap();
        let nodes: Vec<&Schema> = schema.children().collect();
        let cost_under = |bound| cost(&rule, &Bounds::default().supposing(nodes.iter().map(|node| (*node, bound))));
        prop_assert!(cost_under(bound) <= cost_under(bound * 2));
    }
}
