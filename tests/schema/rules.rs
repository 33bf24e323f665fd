//! Verdicts on CEL rules and other edits that take a search, and the order in which a report shows changes.

use serde_json::Value;

use crate::common::{Ran, Sandbox, crd, widgets_with};

fn diff(old: &str, new: &str, flags: &[&str]) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", old);
    sandbox.write("new.yaml", new);
    sandbox.crdlint(&[&["diff", "old.yaml", "new.yaml"], flags].concat())
}

fn changes(old: &str, new: &str) -> Vec<Value> {
    let chart = diff(old, new, &["--format=json"]).exits(0).chart();
    chart["changes"].as_array().unwrap().clone()
}

fn impacts(old: &str, new: &str) -> Vec<Value> {
    Vec::from_iter(changes(old, new).iter().map(|it| it["impact"].clone()))
}

fn ruled(rule: &str) -> String {
    format!("x-kubernetes-validations: [{{rule: \"{rule}\"}}]")
}

fn at_root(crd: &str, lines: &str) -> String {
    format!("{crd}        {lines}\n")
}

#[test]
fn a_transition_rule_is_judged_whatever_another_new_rule_refuses() {
    let lock = "lock: {type: object, required: [mode], properties: {mode: {type: string, enum: [Open, Shut]}, key: {type: string}}";
    let needs_key = ruled("self.mode != 'Shut' || has(self.key)");
    let stays_shut = ruled(
        "oldSelf.?spec.?lock.?mode.orValue('') != 'Shut' || self.?spec.?lock.?mode.orValue('') == 'Shut'",
    );
    let new = at_root(
        &widgets_with(&format!("{lock}, {needs_key}}}")),
        &stays_shut,
    );
    assert_eq!(
        impacts(&widgets_with(&format!("{lock}}}")), &new),
        ["breaking", "breaking"]
    );
}

#[test]
fn a_rule_against_removing_the_status_breaks_a_write_to_the_subresource() {
    let old = widgets_with("size: {type: integer}").replace(
        "    schema:\n",
        "    subresources: {status: {}}\n    schema:\n",
    ) + "          status: {type: object, properties: {phase: {type: string}}}\n";
    let new = at_root(&old, &ruled("!has(oldSelf.status) || has(self.status)"));
    let impacts = impacts(&old, &new);
    assert!(
        impacts == ["breaking"] || impacts == ["risky"],
        "{impacts:?}"
    );
}

#[test]
fn an_edited_rule_is_paired_with_its_own_new_form() {
    let with = |rules: &[String]| {
        let rules = Vec::from_iter(rules.iter().map(|it| format!("{{rule: \"{it}\"}}")));
        let fields = "a: {type: boolean}, b: {type: boolean}, to: {type: string, maxLength: 9}";
        let rules = rules.join(", ");
        widgets_with(&format!(
            "o: {{type: object, properties: {{{fields}}}, x-kubernetes-validations: [{rules}]}}"
        ))
    };
    let rule = |field, list| format!("!has(self.{field}) || !has(self.to) || self.to in {list}");
    let old = with(&[rule("a", "['x', 'y']")]);
    let new = with(&[rule("b", "['x', 'z']"), rule("a", "['v', 'w', 'x', 'y']")]);
    let edited = changes(&old, &new)
        .into_iter()
        .find(|it| !it["old"].is_null());
    let edited = edited.unwrap();
    assert!(edited["new"].to_string().contains("self.a"), "{edited}");
    assert_eq!(edited["impact"], "compatible");
}

#[test]
fn rules_that_take_a_string_apart_get_an_example() {
    let field = "type: string, minLength: 1, maxLength: 60";
    for rule in [
        "self.trim() != ''",
        "self.split('.').size() <= 3",
        "self.split('/').filter(s, s == '..').size() == 0",
        "self.find('[0-9]+') == ''",
    ] {
        let new = widgets_with(&format!("a: {{{field}, {}}}", ruled(rule)));
        let old = widgets_with(&format!("a: {{{field}}}"));
        assert_eq!(impacts(&old, &new), ["breaking"], "{rule}");
    }
}

#[test]
fn a_string_that_loses_its_format_is_compatible() {
    let old = widgets_with("a: {type: string, format: duration}");
    assert_eq!(
        impacts(&old, &widgets_with("a: {type: string}")),
        ["compatible"]
    );
}

#[test]
#[ignore = "slow"]
fn a_verdict_does_not_depend_on_how_many_others_there_are() {
    let with = |list: &str, last: &str| {
        let lists =
            (0..130).map(|at| format!("l{at}: {{type: array, items: {{type: string}}{list}}}, "));
        widgets_with(&format!(
            "{}z: {{type: integer{last}}}",
            String::from_iter(lists)
        ))
    };
    let changes = changes(&with("", ""), &with(", maxItems: 9000", ", minimum: 1"));
    assert_eq!(changes.len(), 131);
    assert!(changes.iter().all(|it| it["impact"] == "breaking"));
}

#[test]
fn manifests_are_tried_as_a_new_cluster_would_take_them() {
    let text = "type: string, maxLength: 60";
    let fields = |size: &str, url: &str, key: &str| {
        widgets_with(&format!(
            "size: {{type: integer, {size}}}, url: {{{text}, {url}}}, key: {{{text}, format: byte, {key}}}"
        ))
    };
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", fields("", "", ""));
    let spares_stored = "x-kubernetes-validations: [{rule: 'self < 4 || oldSelf.hasValue()', optionalOldSelf: true}]";
    let (url, key) = (
        ruled("self.find('@(.+)$') == ''"),
        ruled("string(self).startsWith('k')"),
    );
    sandbox.write("new.yaml", fields(spares_stored, &url, &key));
    let widget = |name, spec| {
        format!(
            "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n"
        )
    };
    sandbox.write(
        "mine.yaml",
        widget("large", "size: 8") + &widget("plain", "url: home, key: a2V5"),
    );
    let chart = sandbox
        .crdlint(&[
            "diff",
            "old.yaml",
            "new.yaml",
            "--objects=mine.yaml",
            "--format=json",
        ])
        .exits(1)
        .chart();
    let objects = chart["objects"].as_array().unwrap().iter();
    let hurt = Vec::from_iter(objects.map(|it| [&it["name"], &it["effect"]]));
    assert_eq!(hurt, [["large", "rejected"]]);
}

#[test]
fn a_report_leads_with_what_costs_most() {
    let with = |name: &str, size: &str, more: &str, count: &str| {
        widgets_with(&format!(
            "a: {{type: string, {name}}}, b: {{type: integer, maximum: {size}}}, {more}"
        )) + &format!(
            "          status: {{type: object, properties: {{count: {{type: integer, maximum: {count}}}}}}}\n"
        )
    };
    let old = with("description: One", "100", "c: {type: string}", "100")
        + "---\n"
        + &crd("zebras", &["size"]);
    let new = with("description: Two, maxLength: 4096", "3", "", "3");
    let report = diff(&old, &new, &[]).exits(0).stdout;
    let places = ["zebras.example.com", ".spec.c:", ".spec.b:", ".spec.a: max"].map(|text| {
        report
            .find(text)
            .unwrap_or_else(|| panic!("no {text} in {report}"))
    });
    assert!(places.is_sorted(), "{report}");
    assert!(report.find(".status.count") > Some(places[2]), "{report}");
}

#[test]
fn one_edit_to_a_shared_type_is_shown_once() {
    let with = |more: &str| {
        let names = [
            "connect", "drain", "idle", "lease", "probe", "read", "retry", "write",
        ];
        widgets_with(
            &names
                .map(|name| format!("{name}: {{type: string{more}}}"))
                .join(", "),
        )
    };
    let ran = diff(&with(""), &with(", pattern: '^[0-9]+s$'"), &[]).says("drain");
    assert_eq!(ran.stdout.matches("breaking[").count(), 1, "{}", ran.stdout);
}

#[test]
fn a_witness_is_found_where_rules_on_two_levels_tie_the_fields_around_it() {
    let text = "{type: string, maxLength: 63}";
    let pairs = ruled(
        "self.all(r, (r.kind == 'Service' && r.group == '') || (r.kind in ['Gateway', 'Route'] && r.group == 'gateway'))",
    );
    let targets = format!(
        "{{type: array, minItems: 1, maxItems: 16, {pairs}, items: {{type: object, required: [group, kind], properties: {{group: {text}, kind: {text}}}}}}}"
    );
    let rules = [
        "has(self.refs) != has(self.selectors)",
        "has(self.size) && has(self.refs) ? self.refs.all(t, t.kind in ['Gateway', 'Route']) : true",
        "has(self.size) && has(self.selectors) ? self.selectors.all(t, t.kind in ['Gateway', 'Route']) : true",
    ]
    .map(|rule| format!("{{rule: \"{rule}\"}}"))
    .join(", ");
    let with = |size: &str| {
        widgets_with(&format!(
            "policy: {{type: object, x-kubernetes-validations: [{rules}], properties: {{refs: {targets}, selectors: {targets}, size: {{type: integer{size}}}}}}}"
        ))
    };
    let changes = changes(&with(""), &with(", maximum: 5"));
    let policy = &changes[0]["witness"]["object"]["spec"]["policy"];
    let target = policy.get("refs").unwrap_or(&policy["selectors"]);
    assert_eq!(target[0]["group"], "gateway", "{policy}");
}
