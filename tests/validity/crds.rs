//! The CRDs that the tests start from.

use serde_json::{Value, json};

pub const ROOT: &str = "/spec/versions/0/schema/openAPIV3Schema";
pub const RULES: &str = "x-kubernetes-validations";

pub fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// A valid CRD, but for what is in the schema of its `spec`.
pub fn with_spec(spec: Value) -> Value {
    let root = json!({"type": "object", "properties": {"spec": spec}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "names": {"kind": "Widget", "plural": "widgets"},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}}],
        },
    })
}

/// An object with a field of each type. Every bound is `BOUND`, for `bound_each` to replace.
pub fn every_type() -> Value {
    let text = "{type: string, maxLength: BOUND}";
    let list = |items: &str| format!("{{type: array, maxItems: BOUND, items: {items}}}");
    let map = |values: &str| {
        format!("{{type: object, maxProperties: BOUND, additionalProperties: {values}}}")
    };
    let texts = list(text);
    let labels = map(text);
    let item = format!(
        "{{type: object, required: [s], properties: {{i: {{type: integer}}, s: {text}, ls: {texts}, ms: {labels}}}}}"
    );
    let items = list(&item);
    let mut object = yaml(&format!(
        "
        type: object
        properties:
          b: {{type: boolean}}
          i: {{type: integer, nullable: true}}
          f: {{type: number}}
          s: {text}
          mode: {{type: string, enum: [Fast, Thorough and slow]}}
          e: {{x-kubernetes-int-or-string: true, maxLength: BOUND}}
          d: {{type: string, format: duration}}
          at: {{type: string, format: date-time}}
          raw: {{type: string, format: byte, maxLength: BOUND}}
          any: {{x-kubernetes-preserve-unknown-fields: true}}
          a-b: {text}
          namespace: {text}
          ls: {texts}
          ms: {labels}
          o: {item}
          lo: {items}
          deep: {{type: object, properties: {{lo: {items}, ls: {texts}, ms: {labels}}}}}
        "
    ));
    object["properties"]["li"] = yaml(&list("{type: integer}"));
    object["properties"]["mo"] = yaml(&map(&item));
    object
}

/// Gives each `BOUND` a number, or removes it.
pub fn bound_each(schema: &mut Value, bound: &mut impl FnMut() -> Option<u64>) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    keywords.retain(|_, value| {
        if value == "BOUND" {
            *value = bound().into();
        }
        bound_each(value, bound);
        !value.is_null()
    });
}

/// A CRD with one entry of `x-kubernetes-validations`, over small fields of every type.
pub fn with_validation(validation: Value) -> Value {
    let mut spec = every_type();
    bound_each(&mut spec, &mut || Some(10));
    spec[RULES] = json!([validation]);
    with_spec(spec)
}

/// Sets keys in a CRD. An edit is a place, a space, and the keys in YAML. The place is a JSON pointer, `root` for
/// the schema, `field` for a field of `spec`, or `webhook` for the `clientConfig` of a new conversion webhook.
pub fn edit(crd: &mut Value, line: &str) {
    let (place, keys) = line.split_once(' ').unwrap();
    let target = match place {
        "root" => crd.pointer_mut(ROOT),
        "field" => crd
            .pointer_mut(ROOT)
            .map(|root| &mut root["properties"]["spec"]["properties"]["value"]),
        "webhook" => {
            crd["spec"]["conversion"] =
                yaml("{strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}");
            Some(&mut crd["spec"]["conversion"]["webhook"]["clientConfig"])
        }
        pointer => crd.pointer_mut(pointer),
    };
    // An earlier edit may have removed the place.
    let Some(target) = target else { return };
    for (key, value) in yaml(keys).as_object().unwrap() {
        target[key] = value.clone();
    }
}

pub fn edited(lines: &[&str]) -> Value {
    let mut crd = with_spec(yaml("{type: object, properties: {name: {type: string}}}"));
    for line in lines {
        edit(&mut crd, line);
    }
    crd
}

/// The lines of a table that are no comments.
pub fn rows(table: &str) -> Vec<&str> {
    let lines = table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.collect()
}

pub const EDITS: &str = include_str!("../../fixtures/validity/edits.txt");
pub const EXPRESSIONS: &str = include_str!("../../fixtures/validity/expressions.txt");
