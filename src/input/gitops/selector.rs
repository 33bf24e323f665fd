//! Which objects the `target` of a kustomize patch selects.

use std::sync::LazyLock;

use regex::Regex;

use crate::yaml::Located;

static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(!?)\s*([\w./-]+)(?:\s*(!=|==|=)\s*([\w.-]*)|\s+(in|notin)\s*\(([^)]*)\))?";
    Regex::new(source).expect("the pattern is valid")
});

pub fn selects(target: &Located, object: &Located) -> bool {
    let (group, version) = object.api();
    let fields = [
        ("kind", object.kind()),
        ("group", group),
        ("version", version),
        ("name", object.name()),
        ("namespace", object.namespace().unwrap_or("default")),
    ];
    let selectors = [
        ("labelSelector", "labels"),
        ("annotationSelector", "annotations"),
    ];
    fields.iter().all(|(key, text)| {
        target[key]
            .text()
            .is_none_or(|pattern| matches_whole(pattern, text))
    }) && selectors.iter().all(|(key, part)| {
        target[key]
            .text()
            .is_none_or(|selector| is_met(selector, &object["metadata"][part]))
    })
}

fn matches_whole(pattern: &str, text: &str) -> bool {
    // Nearly all are plain names, and compiling one for each object would take seconds.
    if !pattern.contains(['*', '+', '?', '|', '(', '[', '\\', '^', '$']) {
        return pattern == text;
    }
    Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|pattern| pattern.is_match(text))
}

/// Whether `labels` meet a selector such as `a=b,c notin (d,e),!f`.
fn is_met(selector: &str, labels: &Located) -> bool {
    REQUIREMENT.captures_iter(selector).all(|found| {
        let part = |index| found.get(index).map(|part| part.as_str());
        let value = labels[&found[2]].spelled();
        let listed = part(4).or(part(6)).unwrap_or_default();
        let is_listed = value
            .as_ref()
            .is_some_and(|value| listed.split(',').any(|item| item.trim() == value));
        match part(3).or(part(5)) {
            Some("!=" | "notin") => !is_listed,
            Some(_) => is_listed,
            None => value.is_some() == found[1].is_empty(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_selects_by_name_and_label() {
        let read = |text| Located::objects("a.yaml", text).unwrap().remove(0);
        let object = read(
            "{apiVersion: a.io/v2, kind: K, metadata: {name: web-1, labels: {tier: top, x.io/on: 'true'}}}",
        );
        for (target, is_selected) in [
            ("{kind: K, group: a.io}", true),
            ("{kind: K, version: v1}", false),
            ("{name: 'web-.*'}", true),
            ("{name: web}", false),
            ("{labelSelector: 'tier=top,x.io/on'}", true),
            ("{labelSelector: 'tier in (a, top), !other'}", true),
            ("{labelSelector: 'x.io/on notin (true)'}", false),
            ("{labelSelector: 'other notin (true),tier!=low'}", true),
            ("{annotationSelector: tier}", false),
        ] {
            assert_eq!(selects(&read(target), &object), is_selected, "{target}");
        }
    }
}
