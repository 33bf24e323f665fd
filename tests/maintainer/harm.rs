//! A release is asked for a bump or a note only where users have to act.

use super::*;
use crate::common::{Run, tool};

const TEMPLATE: &str = "templates/widgets.yaml";
const IN_CRDS: &str = "crds/widgets.yaml";
const MINOR: &str = "minor-bump-missing";
const NOTE: &str = "upgrade-notes-missing";

/// The charts `old` and `new`, a patch apart, whose CRD in `file` has these schemas for `.spec.value`.
fn patch_release(file: &str, schemas: [&str; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    for ((side, version), schema) in [("old", "1.0.0"), ("new", "1.0.1")].iter().zip(schemas) {
        sandbox.write(
            &format!("{side}/Chart.yaml"),
            format!("apiVersion: v2\nname: widgets\nversion: {version}\n"),
        );
        sandbox.write(
            &format!("{side}/{file}"),
            crd("widgets", &["size"]) + &format!("              value: {schema}\n"),
        );
    }
    sandbox
}

fn errors(sandbox: &Sandbox) -> Vec<String> {
    let ran = sandbox.crdlint(&["check", "new", "--against=old", "--format=json"]);
    let chart = ran.chart();
    let findings = chart["findings"].as_array().unwrap().iter();
    let errors = findings.filter(|finding| finding["level"] == "error");
    errors
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_delivered_change_that_adds_nothing_may_be_a_patch() {
    let text = "{type: string}";
    let object = |default: &str, inner: &str| {
        format!(
            "{{type: object, {default} properties: {{on: {{type: boolean, default: {inner}}}}}}}"
        )
    };
    for (old, new, expected) in [
        (
            "{type: string, pattern: '^[sm]$'}",
            "{type: string, pattern: '^[smh]$'}",
            &NONE[..],
        ),
        (
            "{type: string, pattern: '^[smh]$'}",
            "{type: string, pattern: '^[sm]$'}",
            &BOTH,
        ),
        (
            "{type: string, enum: [a]}",
            "{type: string, enum: [a, b]}",
            &NONE,
        ),
        ("{type: string, format: duration}", text, &NONE),
        (text, "{type: string, default: ''}", &NONE),
        (text, "{type: string, default: large}", &[MINOR, NOTE]),
        (
            "{type: string, default: large}",
            "{type: string, default: ''}",
            &[MINOR, NOTE],
        ),
        (
            "{type: integer}",
            "{type: integer, default: 0}",
            &[MINOR, NOTE],
        ),
        (
            &object("", "false"),
            &object("default: {},", "false"),
            &NONE,
        ),
        (
            &object("", "true"),
            &object("default: {},", "true"),
            &[MINOR, NOTE],
        ),
    ] {
        let sandbox = patch_release(TEMPLATE, [old, new]);
        assert_eq!(errors(&sandbox), expected, "{old} to {new}");
    }
}

#[test]
fn a_configured_row_for_compatible_changes_holds_for_fixes_too() {
    let schemas = ["{type: integer, maximum: 5}", "{type: integer}"];
    let sandbox = patch_release(TEMPLATE, schemas);
    for (cells, expected) in [
        ("compatible-delivered: {bump: minor}", &[MINOR][..]),
        ("fix-delivered: {bump: minor}", &[MINOR]),
        (
            "compatible-delivered: {bump: minor}, fix-delivered: {bump: none}",
            &NONE,
        ),
    ] {
        sandbox.write(".crdlint.yaml", format!("cells: {{{cells}}}\n"));
        assert_eq!(errors(&sandbox), expected, "{cells}");
    }
}

#[test]
fn a_new_field_needs_a_note_only_if_users_have_to_act() {
    let closed = "properties: {image: {type: string}, FIELD}";
    let open =
        "x-kubernetes-preserve-unknown-fields: true, properties: {image: {type: string}, FIELD}";
    let free = "x-kubernetes-preserve-unknown-fields: true, properties: {FIELD}";
    for (file, parent, field, expected) in [
        (
            TEMPLATE,
            closed,
            "type: boolean, default: false",
            &[MINOR][..],
        ),
        (
            TEMPLATE,
            closed,
            "type: string, default: Disabled",
            &[MINOR],
        ),
        (
            TEMPLATE,
            closed,
            "type: boolean, default: true",
            &[MINOR, NOTE],
        ),
        (TEMPLATE, closed, "type: string, default: 30s", &[MINOR]),
        (
            TEMPLATE,
            closed,
            "type: string, default: Enabled",
            &[MINOR, NOTE],
        ),
        (IN_CRDS, open, "type: string, default: 30s", &BOTH),
        (IN_CRDS, closed, "type: boolean, default: false", &BOTH),
        (TEMPLATE, open, "type: boolean", &[MINOR]),
        (IN_CRDS, open, "type: boolean", &[MINOR]),
        (TEMPLATE, open, "type: boolean, default: false", &[MINOR]),
        (
            TEMPLATE,
            open,
            "type: boolean, default: true",
            &[MINOR, NOTE],
        ),
        (TEMPLATE, free, "type: boolean", &BOTH),
        (TEMPLATE, free, "type: boolean, default: false", &BOTH),
    ] {
        let [old, new] = [String::new(), format!("shared: {{{field}}}")]
            .map(|field| format!("{{type: object, {}}}", parent.replace("FIELD", &field)));
        let sandbox = patch_release(file, [&old, &new]);
        assert_eq!(errors(&sandbox), expected, "{new} in {file}");
    }
}

#[test]
fn a_default_that_is_only_spelled_out_need_not_be_delivered() {
    let list = "{type: array, items: {type: string}";
    for (old, new, expected) in [
        ("{type: string}", "{type: string, default: ''}", &NONE[..]),
        (
            &format!("{list}}}"),
            &format!("{list}, x-kubernetes-list-type: atomic}}"),
            &NONE,
        ),
        ("{type: integer, maximum: 5}", "{type: integer}", &BOTH),
    ] {
        let sandbox = patch_release(IN_CRDS, [old, new]);
        assert_eq!(errors(&sandbox), expected, "{old} to {new}");
    }
}

#[test]
fn an_empty_default_that_a_constraint_refuses_is_breaking() {
    let [old, new] = ["", ", default: ''"].map(|default| {
        format!("{{type: object, maxProperties: 1, properties: {{a: {{type: string}}, b: {{type: string{default}}}}}}}")
    });
    assert_eq!(errors(&patch_release(TEMPLATE, [&old, &new])), BOTH);
}

#[test]
fn a_long_value_is_shown_from_where_it_differs() {
    let [old, new] = ["sm", "smh"].map(|units| {
        format!(
            "{{type: string, pattern: '^{}[{units}]$'}}",
            "a?".repeat(60)
        )
    });
    patch_release(TEMPLATE, [&old, &new])
        .crdlint(&["check", "new", "--against=old", "--format=markdown"])
        .says("[sm]$` to `...")
        .says("[smh]$`");
}

#[test]
fn a_required_field_may_become_optional_with_a_default() {
    let sandbox = patch_release(
        TEMPLATE,
        [
            "{type: object, required: [mode], properties: {mode: {type: string}}}",
            "{type: object, properties: {mode: {type: string, default: head}}}",
        ],
    );
    assert_eq!(errors(&sandbox), NONE);
}

#[test]
fn declaring_what_every_object_has_adds_nothing() {
    for file in [TEMPLATE, IN_CRDS] {
        let sandbox = patch_release(file, ["{type: string}"; 2]);
        let declared = "\n          kind: {type: string}\n          spec:";
        sandbox.edit(&format!("new/{file}"), "\n          spec:", declared);
        assert_eq!(errors(&sandbox), NONE, "{file}");
    }
}

#[test]
fn fix_writes_no_note_that_makes_helm_refuse_the_chart() {
    for (file, default, code) in [
        ("templates/NOTES.txt", "large", 0),
        ("templates/NOTES.txt", "'{{ name }}'", 2),
        ("templates/UPGRADE.md", "large", 2),
        ("crds/notes.yaml", "large", 2),
        ("UPGRADE.md", "'{{ name }}'", 0),
    ] {
        let repository = released("1.4.2");
        repository.write("charts/widgets/templates/NOTES.txt", "Thanks.\n");
        repository.write(".crdlint.yaml", format!("notes-file: {file}\n"));
        repository.edit(
            CRD,
            "type: string",
            &format!("{{type: string, default: {default}}}"),
        );
        let ran = repository.crdlint(&["fix"]).exits(code);
        if code == 2 {
            ran.says("is read by Helm");
        }
        let mut helm = repository.command(tool("helm"));
        helm.args(["template", CHART]).run().exits(0);
    }
}
