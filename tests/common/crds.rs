//! CRDs of `example.com`, written in a line.

/// A CRD whose spec has these string fields.
pub fn crd(plural: &str, fields: &[&str]) -> String {
    let fields: String = fields
        .iter()
        .map(|field| format!("              {field}:\n                type: string\n"))
        .collect();
    let spec = format!("\n            type: object\n            properties:\n{fields}");
    head(plural) + &version("v1", true, &spec)
}

/// The CRD of widgets, whose spec has these `properties`, in YAML's flow style.
pub fn widgets_with(properties: &str) -> String {
    versioned(&["v1"], properties)
}

/// The CRD of widgets in these versions. The last one is stored.
pub fn versioned(versions: &[&str], properties: &str) -> String {
    let spec = format!(" {{type: object, properties: {{{properties} }} }}\n");
    let each = |name: &&str| version(name, Some(name) == versions.last(), &spec);
    head("widgets") + &String::from_iter(versions.iter().map(each))
}

pub fn annotated(crd: &str, annotation: &str) -> String {
    crd.replacen(
        "metadata:\n",
        &format!("metadata:\n  annotations:\n    {annotation}\n"),
        1,
    )
}

pub fn kept(crd: &str) -> String {
    annotated(crd, "helm.sh/resource-policy: keep")
}

/// A template that renders `text` under a condition.
pub fn only_if(condition: &str, text: &str) -> String {
    format!("{{{{- if {condition} }}}}\n{text}{{{{- end }}}}\n")
}

fn head(plural: &str) -> String {
    let kind = plural[..1].to_uppercase() + &plural[1..plural.len() - 1];
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {plural}.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: {kind}
    plural: {plural}
  versions:
"
    )
}

fn version(name: &str, is_stored: bool, spec: &str) -> String {
    format!(
        "  - name: {name}
    served: true
    storage: {is_stored}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:{spec}"
    )
}
