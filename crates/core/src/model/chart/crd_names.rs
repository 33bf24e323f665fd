//! The names of the CRDs in a text, found without parsing its YAML. That also works on a template.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::yaml::Json;

static KIND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^kind: *["']?CustomResourceDefinition\b"#).expect("the pattern is valid")
});
/// A CRD's name has at least two dots, and is the first such name near the left margin.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^(?: {1,4}|metadata: *\{ *)name: *["']?([a-z0-9-]+(?:\.[a-z0-9-]+){2,})"#)
        .expect("the pattern is valid")
});

/// The name of each CRD that the text defines.
pub fn crd_names(text: &str) -> BTreeSet<String> {
    if text.starts_with("{\"")
        && let Ok(Json::Object(object)) = serde_json::from_str(text)
        && object
            .get("kind")
            .is_some_and(|kind| kind == "CustomResourceDefinition")
    {
        let name = object.get("metadata").and_then(|it| it["name"].as_str());
        return name.map(str::to_owned).into_iter().collect();
    }
    let documents = text
        .split("\n---")
        .filter(|document| KIND.is_match(document));
    documents
        .filter_map(|document| Some(NAME.captures(document)?[1].to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_definitions_count_and_not_references_to_them() {
        let text = "{{- if .Values.crds }}\nkind: CustomResourceDefinition\nmetadata:\n  name: a.example.com\n{{- end }}\n---\n\
                    kind: Kustomization\npatches:\n- target:\n    kind: CustomResourceDefinition\n    name: b.example.com\n---\n\
                    metadata: {name: 'c.example.com'}\nkind: \"CustomResourceDefinition\"\n";
        assert_eq!(
            Vec::from_iter(super::crd_names(text)),
            ["a.example.com", "c.example.com"]
        );
    }
}
