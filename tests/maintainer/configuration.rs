use super::*;

const FILE: &str = ".crdlint.yaml";

fn schema_accepts(text: &str) -> bool {
    let schema =
        std::fs::read_to_string(crate::common::project("schemas/config.schema.json")).unwrap();
    jsonschema::is_valid(
        &serde_json::from_str(&schema).unwrap(),
        &serde_yaml::from_str(text).unwrap(),
    )
}

#[test]
fn the_example_in_the_manual_is_valid_and_has_every_key() {
    let manual = std::fs::read_to_string(crate::common::project("docs/configuration.md")).unwrap();
    let example = manual
        .split("```yaml\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert!(schema_accepts(example));
    let repository = released("1.4.2");
    repository.write(FILE, example);
    repository.crdlint(&[]).exits(0);

    repository.write(FILE, "zzz: 1\n");
    let complaint = repository.crdlint(&[]).exits(2).stderr;
    let keys: Vec<&str> = complaint
        .split_once("expected")
        .unwrap()
        .1
        .split('`')
        .skip(1)
        .step_by(2)
        .collect();
    assert!(
        keys.len() > 10 && keys.iter().all(|key| example.contains(&format!("{key}:"))),
        "{keys:?}"
    );
}

#[test]
fn a_mistake_is_an_error_that_the_schema_sees_too() {
    let repository = released("1.4.2");
    for (text, complaint) in [
        (
            "\npolcy: helm",
            ".crdlint.yaml:2: unknown key `polcy`; did you mean `policy`?",
        ),
        ("policy: SEMVER", "did you mean `semver`?"),
        ("policy: strikt", "did you mean `strict`?"),
        (
            "overrides: {widgets: {notes_file: a.md}}",
            "did you mean `notes-file`?",
        ),
        ("overrides: {widgets: {charts: [a]}}", "top of the file"),
        ("ignore: [{rule: field-removed}]", "reason"),
        ("ignore: [{rule: field-removed, reason: ''}]", "reason"),
        ("ignore: [{reason: everything}]", "needs a rule"),
        ("tag-pattern: 'v{version}-chart'", "must end in"),
        ("lower: {alpha: none}", "risky"),
        (
            "cells: {braking: {notes: true}}",
            "did you mean `breaking`?",
        ),
        ("config-version: 2\nfuture: true", "newer crdlint"),
    ] {
        repository.write(FILE, text);
        repository.crdlint(&[]).exits(2).says(FILE).says(complaint);
        assert!(!schema_accepts(text), "{text}");
    }
    repository.write(FILE, "rules: {major-bump-mising: off}");
    repository
        .crdlint(&[])
        .exits(2)
        .says("did you mean `major-bump-missing`?");
    repository.write(FILE, "policy: helm\n---\npolicy: strict\n");
    repository.crdlint(&[]).exits(2).says(FILE);
    repository
        .crdlint(&["--config=absent.yaml"])
        .exits(2)
        .says("absent.yaml");
}

#[test]
fn cells_levels_and_overrides_change_the_verdict() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.5.0");
    for (text, code, wanted) in [
        ("# Nothing yet\n", 1, &BOTH[..]),
        (
            "cells: {compatible-undelivered: {bump: minor}}",
            1,
            &BOTH[1..],
        ),
        (
            "policy: semver\ncells: {compatible-undelivered: {notes: false}}",
            0,
            &[],
        ),
        (
            "policy: strict\noverrides: {widgets: {policy: semver}}",
            1,
            &BOTH[1..],
        ),
        (
            "rules: {major-bump-missing: warning, upgrade-notes-missing: off}",
            0,
            &BOTH[..1],
        ),
        (
            "overrides: {widget: {policy: semver}}",
            1,
            &[BOTH[0], BOTH[1], "ignore-unused"],
        ),
    ] {
        repository.write(FILE, text);
        assert_eq!(findings(&repository.check(&[], code)), wanted, "{text}");
    }
    repository.write(FILE, "policy: semver");
    assert_eq!(findings(&repository.check(&["--policy=helm"], 1)), BOTH);
}

#[test]
fn the_ignore_that_a_finding_prints_works_and_is_reported_once_unused() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    let chart = repository.check(&[], 1);
    let ignore = chart["findings"][0]["help"]
        .as_str()
        .unwrap()
        .lines()
        .last()
        .unwrap()
        .trim();
    repository.write(
        FILE,
        ignore
            .replace("\"\"", "Nobody sets it yet")
            .replace(".spec.colour", ".spec.c*"),
    );
    let chart = repository.check(&[], 0);
    assert_eq!(
        (findings(&chart), &chart["changes"][0]["ignored"]),
        (vec![], &"Nobody sets it yet".into())
    );

    repository.set_fields(&["size", "colour", "shape"]);
    assert_eq!(findings(&repository.check(&[], 1)), BOTH);
    repository.set_fields(&["size"]);
    assert_eq!(findings(&repository.check(&[], 0)), ["ignore-unused"]);
}

#[test]
fn a_breaking_change_in_status_or_an_alpha_version_can_count_for_less() {
    for (mark, from, to) in [
        ("status", "          spec:", "          status:"),
        ("alpha", "name: v1", "name: v1alpha1"),
    ] {
        let repository = released("1.4.1");
        repository.write(CRD, crd("widgets", &["size", "colour"]).replace(from, to));
        repository.release("1.4.2");
        repository.write(CRD, crd("widgets", &["size"]).replace(from, to));
        assert_eq!(
            repository.check(&["--policy=semver"], 1)["bump"]["required"],
            "major"
        );
        repository.write(FILE, format!("lower: {{{mark}: risky}}"));
        assert_eq!(
            repository.check(&["--policy=semver"], 1)["bump"]["required"],
            "minor"
        );
    }
}

#[test]
fn unusual_tags_and_notes_can_be_named() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    repository.write("site/steps.md", "# Steps\n");
    repository.write(FILE, "tag-pattern: 'ship/{name}/r{version}'\nnotes-file: ../../site/steps.md\nchart-reference: oci://example.com/{name}");
    repository.tag("ship/widgets/r1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.crdlint(&["fix"]).exits(0);
    let chart = repository.check(&[], 0);
    assert_eq!(
        [&chart["against"], &chart["notes"]["file"]],
        ["git:ship/widgets/r1.4.2", "site/steps.md"]
    );
    assert!(
        repository
            .read("site/steps.md")
            .contains("oci://example.com/widgets")
    );
}

#[test]
fn the_worst_profile_decides() {
    let repository = released("1.4.1");
    let template = "charts/widgets/templates/gadgets.yaml";
    repository.write(template, crd("gadgets", &["size"]));
    repository.release("1.4.2");
    repository.write(
        template,
        format!(
            "{{{{ if not .Values.slim }}}}\n{}{{{{ end }}}}\n",
            crd("gadgets", &["size"])
        ),
    );
    repository.check(&[], 0);
    repository.write("slim.yaml", "slim: true\n");
    repository.write(FILE, "profiles: {small: {values: [slim.yaml]}}");
    assert_eq!(
        repository.check(&[], 1)["plain_upgrade"]["helm3"],
        "deletes"
    );
    repository.crdlint(&[]).says("profile small");
}
