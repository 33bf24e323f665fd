//! Random schemas, edits to them, and objects that are mostly valid.

use fastrand::Rng;
use serde_json::json;

use crdlint_schema::apiserver::Format;
use crdlint_schema::yaml::Json;

const RULES: &str = "x-kubernetes-validations";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const NAMES: [&str; 3] = ["a", "b", "c"];
const TEXTS: [&str; 12] = [
    "", "a", "b", "ab", "abc", "A", "é", "1", "10s", "a-b", "abab", "a\n",
];
const PATTERNS: [&str; 8] = [
    "^a",
    "^[a-z]+$",
    "^[a-z]*$",
    r"^\w{1,2}$",
    "b$",
    "^(a|ab)$",
    r"\d",
    "(?i)^a+b?$",
];

pub struct Generator(pub Rng);

/// The type of a schema, with names for the two that have none.
fn kind(schema: &Json) -> &str {
    schema["type"]
        .as_str()
        .unwrap_or(if schema[INT_OR_STRING] == true {
            "either"
        } else {
            "any"
        })
}

impl Generator {
    pub fn pick<T>(
        &mut self,
        options: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    ) -> T {
        self.0.choice(options).unwrap()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.u32(..count) == 0
    }

    pub fn schema(&mut self, depth: u32) -> Json {
        let mut schema = match self.0.u8(if depth == 0 { 0..9 } else { 0..18 }) {
            0..=2 => json!({"type": "string"}),
            3..=4 => json!({"type": "integer"}),
            5 => json!({"type": "number"}),
            6 => json!({"type": "boolean"}),
            7 => json!({INT_OR_STRING: true}),
            8 => self.pick([
                json!({PRESERVE: true}),
                json!({"type": "object", "additionalProperties": true}),
                json!({"type": "object", PRESERVE: true, EMBEDDED: true}),
            ]),
            9..=11 => json!({"type": "array", "items": self.schema(depth - 1)}),
            12 => {
                let mut item = self.object(depth - 1);
                item["properties"]["a"] = json!({"type": "string"});
                item["required"] = json!(["a"]);
                json!({"type": "array", "items": item, LIST_TYPE: "map", "x-kubernetes-list-map-keys": ["a"]})
            }
            13 => json!({"type": "object", "additionalProperties": self.schema(depth - 1)}),
            _ => return self.object(depth - 1),
        };
        (0..self.0.u8(..3)).for_each(|_| self.constrain(&mut schema));
        schema
    }

    pub fn object(&mut self, depth: u32) -> Json {
        let names = &NAMES[..self.0.usize(1..=3)];
        let properties: Json = names
            .iter()
            .map(|name| (*name, self.schema(depth)))
            .collect();
        let mut schema = json!({"type": "object", "properties": properties});
        (0..self.0.u8(..3)).for_each(|_| self.constrain(&mut schema));
        schema
    }

    /// Sets one keyword.
    fn constrain(&mut self, schema: &mut Json) {
        let is_scalar = |schema: &Json| !matches!(kind(schema), "object" | "array" | "any");
        match (self.0.u8(..16), kind(schema)) {
            (0, _) => schema["nullable"] = json!(true),
            (1, _) if is_scalar(schema) => schema["default"] = self.plain(schema),
            (1, "object") if schema[EMBEDDED].is_null() => schema["default"] = json!({}),
            (2, "object") => schema[PRESERVE] = json!(true),
            (2 | 3, "array") if is_scalar(&schema["items"]) => schema[LIST_TYPE] = json!("set"),
            (2 | 3, _) if is_scalar(schema) => {
                schema["enum"] = (0..3).map(|_| self.plain(schema)).collect()
            }
            (4, _) => schema["not"] = self.keyword(schema),
            (5, _) => {
                schema[self.pick(["allOf", "anyOf", "oneOf"])] =
                    json!([self.keyword(schema), self.keyword(schema)])
            }
            (6..=8, _) => schema[RULES] = json!([{"rule": self.rule(schema, "self")}]),
            _ => {
                let keyword = self.keyword(schema);
                schema
                    .as_object_mut()
                    .unwrap()
                    .extend(keyword.as_object().unwrap().clone());
            }
        }
    }

    fn field(&mut self, schema: &Json) -> Option<String> {
        self.0
            .choice(schema["properties"].as_object()?.keys())
            .cloned()
    }

    /// A schema of one keyword, fit for a junctor.
    fn keyword(&mut self, schema: &Json) -> Json {
        let count = self.0.u8(..4);
        match kind(schema) {
            "string" | "either" if self.one_in(2) => json!({"pattern": self.pick(PATTERNS)}),
            "string" if self.one_in(4) => {
                json!({"format": self.pick(["uri", "hostname", "uuid", "uuid4", "unheard-of"])})
            }
            "string" => json!({self.pick(["minLength", "maxLength"]): count}),
            "integer" | "number" | "either" => {
                let bound = if self.one_in(6) {
                    json!(f64::from(count) + 0.5)
                } else {
                    json!(count * 2)
                };
                self.pick([
                    json!({"minimum": bound}),
                    json!({"maximum": bound}),
                    json!({"minimum": bound, "exclusiveMinimum": true}),
                    json!({"maximum": bound, "exclusiveMaximum": true}),
                    json!({"multipleOf": count + 1}),
                ])
            }
            "array" => json!({self.pick(["minItems", "maxItems"]): count}),
            "object" => match self.field(schema) {
                Some(name)
                    if schema["properties"][&name]["type"] == "integer" && self.one_in(3) =>
                {
                    json!({"allOf": [{"properties": {name: self.keyword(&json!({"type": "integer"}))}}]})
                }
                Some(name) if !self.one_in(4) => json!({"required": [name]}),
                _ => json!({self.pick(["minProperties", "maxProperties"]): count}),
            },
            _ => json!({}),
        }
    }

    fn rule(&mut self, schema: &Json, this: &str) -> String {
        let operator = self.pick(["<", "<=", ">", ">=", "!="]);
        let number = self.0.u8(..5);
        match (self.0.u8(..10), kind(schema)) {
            (_, "any") => "true".into(),
            (0, _) if this == "self" => "self == oldSelf".into(),
            (1 | 2, _) => {
                format!(
                    "({} {} {})",
                    self.rule(schema, this),
                    self.pick(["&&", "||"]),
                    self.rule(schema, this)
                )
            }
            (3, "integer") if this == "self" => "self >= oldSelf".into(),
            (_, "integer") => format!("{this} {operator} {number}"),
            (_, "number") => format!("{this} {operator} {number}.5"),
            (_, "boolean") => format!("{}{this}", self.pick(["", "!"])),
            (_, "either") => {
                format!("(type({this}) == int ? {this} {operator} {number} : {this} != 'a')")
            }
            (3..=5, "string") => format!(
                "{this}{}",
                self.pick([" != 'a'", " in ['a', 'ab', '']", ".startsWith('a')"])
            ),
            (3..=6, "array") => {
                format!(
                    "{this}.{}(x, {})",
                    self.pick(["all", "exists"]),
                    self.rule(&schema["items"], "x")
                )
            }
            (_, "string" | "array") => format!("size({this}) {operator} {number}"),
            (shape, _) => match (self.field(schema), self.field(schema)) {
                (Some(a), Some(b)) if shape < 5 => {
                    format!(
                        "(has({this}.{a}) {} has({this}.{b}))",
                        self.pick(["||", "==", "&& !"])
                    )
                }
                (Some(a), _) => {
                    let test = self.rule(&schema["properties"][&a], &format!("{this}.{a}"));
                    if shape == 5 {
                        test
                    } else {
                        format!("(!has({this}.{a}) || {test})")
                    }
                }
                _ if schema["additionalProperties"].is_object() => {
                    format!("size({this}) {operator} {number}")
                }
                _ => "true".into(),
            },
        }
    }

    /// Changes one node.
    pub fn edit(&mut self, schema: &mut Json) {
        let below = match self.field(schema) {
            Some(name) => format!("/properties/{name}"),
            None if schema["items"].is_object() => "/items".into(),
            None => "/additionalProperties".into(),
        };
        if let Some(child) = schema
            .pointer_mut(&below)
            .filter(|child| child.is_object() && !self.one_in(3))
        {
            return self.edit(child);
        }
        let keys = schema
            .as_object()
            .unwrap()
            .keys()
            .filter(|key| !["type", "items", "properties"].contains(&&***key));
        let removable = self.0.choice(keys.cloned().collect::<Vec<_>>());
        match (self.0.u8(..10), self.field(schema), removable) {
            (0, ..) => *schema = self.schema(1),
            (1, Some(name), _) => {
                schema["properties"].as_object_mut().unwrap().remove(&name);
            }
            (2 | 3, Some(_), _) => schema["properties"]["d"] = self.schema(1),
            (2..=4, _, Some(key)) => {
                schema.as_object_mut().unwrap().remove(&key);
            }
            _ => self.constrain(schema),
        }
    }

    fn plain(&mut self, schema: &Json) -> Json {
        match kind(schema) {
            "boolean" => json!(self.0.bool()),
            "number" if self.0.bool() => json!(f64::from(self.0.i8(-1..7)) + 0.5),
            "integer" | "number" => json!(self.0.i8(-1..8)),
            "either" if self.0.bool() => json!(self.0.i8(-1..8)),
            _ => match schema["format"].as_str().and_then(Format::named) {
                Some(format) if !self.one_in(4) => json!(self.pick(format.samples())),
                _ => json!(self.pick(TEXTS)),
            },
        }
    }

    pub fn value(&mut self, schema: &Json) -> Json {
        if self.one_in(25) || kind(schema) == "any" {
            return self.pick([
                Json::Null,
                Json::Null,
                json!(1),
                json!(1.5),
                json!("a"),
                json!([{"z": 1}]),
                json!({"z": 1}),
            ]);
        }
        if let Some(members) = schema["enum"].as_array()
            && !self.one_in(4)
        {
            return self.pick(members).clone();
        }
        match kind(schema) {
            "array" => (0..self.0.u8(..4))
                .map(|_| self.value(&schema["items"]))
                .collect(),
            "object" => {
                let mut object = json!({});
                for name in ["a", "b", "c", "d"] {
                    let field = schema["properties"]
                        .get(name)
                        .or(schema.get("additionalProperties"));
                    let is_required = schema["required"]
                        .as_array()
                        .is_some_and(|names| names.contains(&json!(name)));
                    let is_set = match field {
                        None => self.one_in(20),
                        Some(_) if is_required => !self.one_in(12),
                        Some(_) => !self.one_in(3),
                    };
                    if is_set {
                        object[name] = self.value(field.unwrap_or(&Json::Null));
                    }
                }
                if schema[EMBEDDED] == true && !self.one_in(5) {
                    object["apiVersion"] = json!("v1");
                    object["kind"] = json!(self.pick(["Pod", "Pod", "a b"]));
                    let metadata = [
                        json!({"name": "a", "z": 1}),
                        json!({"name": "a/b"}),
                        json!({"labels": {"a": "b c"}}),
                    ];
                    if self.0.bool() {
                        object["metadata"] = self.pick(metadata);
                    }
                }
                object
            }
            _ => self.plain(schema),
        }
    }

    /// A value that keeps most of `old`, so that ratcheting has something to forgive.
    pub fn update(&mut self, schema: &Json, old: &Json) -> Json {
        let mut new = old.clone();
        match &mut new {
            Json::Object(fields) if !fields.is_empty() && !self.one_in(6) => {
                let (name, field) = self.pick(fields.iter_mut());
                *field = self.update(
                    schema["properties"]
                        .get(name)
                        .unwrap_or(&schema["additionalProperties"]),
                    field,
                );
            }
            Json::Array(items) if self.one_in(4) => items.reverse(),
            Json::Array(items) if !items.is_empty() && !self.one_in(4) => {
                let item = self.pick(items.iter_mut());
                *item = self.update(&schema["items"], item);
            }
            Json::Array(items) => items.push(self.value(&schema["items"])),
            _ => new = self.value(schema),
        }
        new
    }

    /// A text with one small edit.
    pub fn misspell(&mut self, text: &str) -> String {
        let mut letters: Vec<char> = text.chars().collect();
        let at = self.0.usize(..=letters.len());
        let letter = self.pick("0129afgsZT:./-_+@ %#=é".chars().collect::<Vec<_>>());
        match self.0.u8(..3) {
            0 if at < letters.len() => {
                letters.remove(at);
            }
            1 if at < letters.len() => letters[at] = letter,
            _ => letters.insert(at, letter),
        }
        letters.into_iter().collect()
    }
}
