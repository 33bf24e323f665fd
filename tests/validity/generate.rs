//! Random CRDs near the edge of what a server takes.

use fastrand::Rng;
use serde_json::{Value, json};

use super::crds::{self, EDITS, RULES, every_type, rows, yaml};
use super::expressions::Writer;

/// Keywords for any node, separated by `;`. Most are right on some nodes and wrong on others.
const KEYWORDS: &str = "nullable: true; description: a; title: a; example: 1; format: date; format: byte; pattern: a+;
    maxLength: 1; minimum: 1; maxItems: 1; minProperties: 1; required: [a]; required: []; enum: [a]; enum: [1];
    default: a; default: 1; default: []; default: [a, a]; default: {}; default: {a: a}; default: {other: 1};
    default: {metadata: {other: 1}}; default: {apiVersion: v1, kind: Pod}; default: [{a: a}];
    additionalProperties: true; additionalProperties: false; x-kubernetes-preserve-unknown-fields: true;
    x-kubernetes-embedded-resource: true; x-kubernetes-int-or-string: true; x-kubernetes-list-type: set;
    x-kubernetes-list-type: atomic; x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a];
    x-kubernetes-map-type: atomic; anyOf: [{type: integer}, {type: string}]; oneOf: [{required: [a]}];
    not: {properties: {a: {maxLength: 0}}}; allOf: [{items: {minimum: 1}}]; anyOf: [{properties: {metadata: {}}}]";

/// Entries of `x-kubernetes-validations` for any node.
const VALIDATIONS: &str = "rule: 'true'; rule: self == oldSelf; rule: self != oldSelf; rule: has(self.a);
    rule: size(self) > 0; rule: has(self.metadata.name); rule: has(self.metadata.a); rule: self.kind != '';
    rule: 'true', fieldPath: .a; rule: 'true', fieldPath: .a.kind; rule: 'true', optionalOldSelf: false;
    rule: oldSelf.hasValue(), optionalOldSelf: true; rule: 'true', messageExpression: self";

pub struct Generator(pub Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.0.usize(..options.len())]
    }

    fn keys(&mut self, table: &str) -> Value {
        let options: Vec<&str> = table.split(';').collect();
        yaml(&format!("{{{}}}", self.pick(&options)))
    }

    /// A CRD, and enough of it to reproduce it.
    pub fn crd(&mut self) -> (String, Value) {
        match self.0.u8(..10) {
            0 => {
                let edits = rows(EDITS);
                let lines = [self.pick(&edits), self.pick(&edits)];
                (lines.join(" + "), crds::edited(&lines))
            }
            1..=4 => {
                let mut crd = crds::with_spec(Value::Null);
                let mut root = self.object(2);
                self.decorate(&mut root);
                crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = root;
                if self.0.bool() {
                    crds::edit(&mut crd, "/spec/versions/0 {subresources: {status: {}}}");
                }
                (crd["spec"]["versions"].to_string(), crd)
            }
            _ => {
                let bounds = [None, Some(3), Some(40), Some(300), Some(2000), Some(50_000)];
                let spec = self.ruled(&bounds, 25);
                (spec.to_string(), crds::with_spec(spec))
            }
        }
    }

    fn object(&mut self, depth: u32) -> Value {
        let mut object = json!({"type": "object", "properties": {"a": self.node(depth)}});
        if self.0.u8(..3) == 0 {
            let name = self.pick(&["b", "metadata", "kind", "name"]);
            object["properties"][name] = self.node(depth);
        }
        object
    }

    fn node(&mut self, depth: u32) -> Value {
        let mut node = match self.0.u8(..if depth == 0 { 5 } else { 11 }) {
            0..=2 => json!({"type": "string"}),
            3 => json!({"type": self.pick(&["integer", "object"])}),
            4 => {
                json!({self.pick(&["x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"]): true})
            }
            5 | 6 => json!({"type": "array", "items": self.node(depth - 1)}),
            7 => json!({"type": "object", "additionalProperties": self.node(depth - 1)}),
            _ => self.object(depth - 1),
        };
        self.decorate(&mut node);
        node
    }

    fn decorate(&mut self, node: &mut Value) {
        while self.0.u8(..3) == 0 {
            for (key, value) in self.keys(KEYWORDS).as_object().unwrap() {
                node[key] = value.clone();
            }
        }
        if self.0.u8(..7) == 0 {
            node[RULES] = json!([self.keys(VALIDATIONS)]);
        }
    }

    /// A schema with one random rule. One value in `mistake_in` of the rule has a wrong type.
    pub fn ruled(&mut self, bounds: &[Option<u64>], mistake_in: u32) -> Value {
        let (field, kind) = self.pick(&[
            ("", "top"),
            ("", "top"),
            ("", "top"),
            ("ls", "texts"),
            ("s", "text"),
            ("ms", "labels"),
        ]);
        let mut schema = every_type();
        if !field.is_empty() {
            schema = schema["properties"][field].take();
        }
        crds::bound_each(&mut schema, &mut || self.pick(bounds));

        let depth = self.0.u32(1..=4);
        let has_message = self.0.u8(..8) == 0;
        let mut scope = vec![("self".to_owned(), kind)];
        if self.0.u8(..8) == 0 {
            scope.push(("oldSelf".to_owned(), kind));
        }
        let mut writer = Writer {
            random: &mut self.0,
            scope,
            mistake_in,
        };
        schema[RULES] = json!([{"rule": writer.value("bool", depth)}]);
        if has_message {
            schema[RULES][0]["messageExpression"] = writer.value("text", 2).into();
        }
        schema
    }
}
