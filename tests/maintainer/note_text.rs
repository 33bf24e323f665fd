//! What a note says.

use super::*;

/// A CRD whose `.spec` has these properties, written on one line.
fn with_spec(properties: &str) -> String {
    crd("widgets", &[]).trim_end().to_owned() + &format!(" {{{properties}}}\n")
}

/// Two versions of a chart whose CRD is in `folder`.
fn pair(folder: &str, old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (side, version, text) in [("old", "1.0.0", old), ("new", "2.0.0", new)] {
        let metadata = format!("apiVersion: v2\nname: widgets\nversion: {version}\n");
        sandbox.write(&format!("{side}/Chart.yaml"), metadata);
        sandbox.write(&format!("{side}/{folder}/widgets.yaml"), text);
    }
    sandbox
}

fn note(sandbox: &Sandbox) -> String {
    sandbox
        .crdlint(&["notes", "new", "--against=old"])
        .exits(0)
        .stdout
}

#[test]
fn changes_are_told_in_users_words_with_what_to_do() {
    let long = "self.startsWith('a-rather-long-prefix') || self.endsWith('and-an-equally-long-suffix-too')";
    let rule =
        |rule: &str| format!("type: string, maxLength: 99, x-kubernetes-validations: [{{{rule}}}]");
    let text = "type: string, maxLength: 99";
    for (old, new, wanted) in [
        (
            text,
            rule("rule: self == oldSelf"),
            "now immutable. Give it its final value",
        ),
        (
            text,
            rule("rule: self != 'x', message: x is reserved"),
            "new rule, \"x is reserved\"",
        ),
        (text, rule(&format!("rule: \"{long}\"")), long),
        (
            "type: integer",
            "type: integer, minimum: 0".into(),
            "may no longer be negative. Correct",
        ),
        (
            "type: string",
            "type: string, default: ''".into(),
            "now defaults to `\"\"`",
        ),
        (
            "type: string",
            "type: string, enum: [a, b, c, d, e, f, g]".into(),
            "`e`, `f` and `g`. Switch",
        ),
        (
            "type: string, description: Size.",
            "type: string, description: 'Size. Deprecated: use b. More.'".into(),
            "now deprecated, \"Deprecated: use b\".",
        ),
        (
            "type: string, description: Size.",
            "type: string, description: Replaces the deprecated b.".into(),
            "Only the wording",
        ),
        (
            "type: object",
            "type: object, properties: {b: {type: string, description: How many. Zero is none.}}"
                .into(),
            "`.spec.a.b` in `Widget`: new field, \"How many\".",
        ),
    ] {
        let [old, new] = [old, &new].map(|schema| with_spec(&format!("a: {{{schema}}}")));
        let note = note(&pair("crds", &old, &new));
        assert!(note.contains(wanted), "no {wanted} in:\n{note}");
    }
}

#[test]
fn it_opens_with_what_the_reader_has_to_do() {
    let old = crd("widgets", &["size"]);
    for (folder, fields, wanted) in [
        (
            "templates",
            &["size", "colour"][..],
            "There is nothing to do",
        ),
        (
            "crds",
            &["size", "colour"],
            "Before you upgrade, apply the new CRDs",
        ),
        (
            "templates",
            &["colour"],
            "Before you upgrade, edit any manifest that a breaking change below affects.",
        ),
        (
            "crds",
            &["colour"],
            "Before you upgrade, edit any manifest that a breaking change below affects, and apply",
        ),
    ] {
        let note = note(&pair(folder, &old, &crd("widgets", fields)));
        assert!(note.lines().nth(2).unwrap().starts_with(wanted), "{note}");
        assert_eq!(
            note.contains("size:.spec.size"),
            !fields.contains(&"size"),
            "{note}"
        );
    }
}

#[test]
fn one_edit_in_many_places_is_one_line_that_names_them() {
    let limits = |bound: &str| {
        let fields = (0..40).map(|n| format!("limit{n}: {{type: integer{bound}}}"));
        with_spec(&Vec::from_iter(fields).join(", "))
    };
    let note = note(&pair("crds", &limits(""), &limits(", minimum: 0")));
    let line = note
        .lines()
        .find(|it| it.contains("may no longer be negative"));
    assert!(
        (0..40).all(|n| line.unwrap().contains(&format!("`limit{n}`"))),
        "{note}"
    );
}

/// The length of the file that `fix` starts. Its note has to pass without a word.
fn lines_written(sandbox: &Sandbox) -> usize {
    let chart = sandbox
        .crdlint(&["fix", "new", "--against=old", "--format=json"])
        .chart();
    assert!(
        !findings(&chart).iter().any(|rule| rule.contains("note")),
        "{chart:#}"
    );
    sandbox.read("new/UPGRADE.md").lines().count()
}

#[test]
fn a_note_takes_30_lines_however_much_changes() {
    let edits = [
        ("type: integer", "type: integer, maximum: N"),
        ("type: integer", "type: string"),
        ("type: string", "type: string, enum: [aN]"),
        ("type: string", "type: string, pattern: aN"),
        ("type: string", "type: string, default: aN"),
        ("type: string, nullable: true", "type: string"),
        ("type: string, maxLength: N", "type: string"),
        (
            "type: object",
            "type: object, properties: {aN: {type: string}}",
        ),
        (
            "type: object, properties: {bN: {type: string}}",
            "type: object",
        ),
    ];
    let mut sides = [Vec::new(), Vec::new()];
    for (n, (old, new)) in edits.iter().cycle().take(90).enumerate() {
        for (side, schema) in sides.iter_mut().zip([old, new]) {
            side.push(format!("fieldN: {{{schema}}}").replace('N', &n.to_string()));
        }
    }
    let [old, new] = sides.map(|fields| with_spec(&fields.join(", ")));
    for folder in ["crds", "templates"] {
        let sandbox = pair(folder, &old, &new);
        assert!(lines_written(&sandbox) <= 30, "{}", note(&sandbox));
    }
}

#[test]
fn a_removed_api_version_takes_100_lines_and_no_script() {
    for case in [
        "crds-stored-version-dropped",
        "template-stored-version-dropped",
    ] {
        let sandbox = Sandbox::new();
        sandbox.copy(format!("fixtures/lifecycle/{case}"), ".");
        assert!(lines_written(&sandbox) <= 100 && !note(&sandbox).contains("#!"));
    }
}

#[test]
fn crds_that_need_the_same_steps_by_hand_share_them() {
    let plurals = ["anvils", "gadgets", "widgets"];
    let old = plurals.map(|plural| crd(plural, &["size"])).join("---\n");
    let note = note(&pair("crds", &old, &old.replace("Namespaced", "Cluster")));
    assert_eq!(note.matches("```text").count(), 1, "{note}");
    for plural in plurals {
        assert!(note.contains(&format!("the scope of {plural}.example.com")));
    }
}

#[test]
fn a_move_to_templates_takes_four_short_commands() {
    for fields in [&["size"][..], &["size", "colour"]] {
        let sandbox = pair("crds", &crd("widgets", &["size"]), "");
        std::fs::remove_dir_all(sandbox.path("new/crds")).unwrap();
        sandbox.write("new/templates/widgets.yaml", crd("widgets", fields));
        let note = note(&sandbox);
        let commands = note.split("```").nth(1).unwrap();
        assert!(
            commands.len() <= 400 && commands.contains("release-name"),
            "{note}"
        );
        assert_eq!(note.contains("add `--force-conflicts`"), fields.len() == 2);
    }
}

#[test]
fn it_names_the_value_of_those_who_have_to_act() {
    let sandbox = Sandbox::new();
    for (side, version, fields) in [("old", 1, &["size"][..]), ("new", 2, &["size", "colour"])] {
        let write = |file: &str, text: &str| sandbox.write(&format!("{side}/{file}"), text);
        let dependency = "{name: crds, version: 0.0.0, condition: crds.plain}";
        write(
            "Chart.yaml",
            &format!(
                "apiVersion: v2\nname: widgets\nversion: {version}.0.0\ndependencies: [{dependency}]\n"
            ),
        );
        write("values.yaml", "crds: {plain: false}\n");
        write(
            "charts/crds/Chart.yaml",
            "apiVersion: v2\nname: crds\nversion: 0.0.0\n",
        );
        let text = crd("widgets", fields);
        write("charts/crds/crds/widgets.yaml", &text);
        write(
            "templates/crd.yaml",
            &format!("{{{{ if not .Values.crds.plain }}}}\n{text}{{{{ end }}}}\n"),
        );
    }
    let note = note(&sandbox);
    assert!(
        note.contains("\nIf you set `crds.plain=true`, first apply the new CRDs"),
        "{note}"
    );
    assert!(
        note.contains("\"$dir\"/widgets/charts/crds/crds\n"),
        "{note}"
    );
    lines_written(&sandbox);
}

#[test]
fn a_crd_that_the_chart_still_uses_is_to_be_kept() {
    let object = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: a}\n";
    let gated = format!("{{{{ if .Values.gadget }}}}\n{object}{{{{ end }}}}\n");
    for (template, is_used) in [(object, true), (&gated, true), ("", false)] {
        let widgets = crd("widgets", &["size"]);
        let sandbox = pair("crds", &widgets, &widgets);
        sandbox.write("old/crds/gadgets.yaml", crd("gadgets", &["size"]));
        sandbox.write("new/templates/gadget.yaml", template);
        let note = note(&sandbox);
        assert_eq!(note.contains("kubectl delete crd"), !is_used, "{note}");
        assert_eq!(
            note.contains("Keep `gadgets.example.com`"),
            is_used,
            "{note}"
        );
        let report = sandbox.crdlint(&["check", "new", "--against=old"]).stdout;
        assert_eq!(
            report.contains("warning[crd-orphaned]"),
            is_used,
            "{report}"
        );
    }
}

#[test]
fn the_note_of_a_report_is_for_the_version_that_the_report_asks_for() {
    let sandbox = pair(
        "crds",
        &crd("widgets", &["size"]),
        &crd("widgets", &["colour"]),
    );
    sandbox.edit("new/Chart.yaml", "2.0.0", "1.1.0");
    for (level, version) in [("error", "2.0.0"), ("warning", "1.1.0")] {
        sandbox.write(
            ".crdlint.yaml",
            format!("rules: {{major-bump-missing: {level}}}\n"),
        );
        let chart = sandbox
            .crdlint(&["check", "new", "--against=old", "--format=json"])
            .chart();
        let suggested = chart["suggested_note"].as_str().unwrap();
        assert!(suggested.starts_with(&format!("## Upgrading to {version}\n")));
        assert!(suggested.contains(&format!("--version {version} ")));
        let printed = sandbox
            .crdlint(&["notes", "new", "--against=old"])
            .says("--version 1.1.0");
        assert_eq!(
            printed.stderr.contains("`--new-version 2.0.0`"),
            level == "error"
        );
    }
}

#[test]
fn types_of_kubernetes_are_marked_folded_and_can_be_lowered() {
    let spec = |required: &str| {
        let text = "{type: string}";
        with_spec(&format!(
            "secret: {{type: object, required: [{required}], \
               properties: {{key: {text}, name: {text}, optional: {{type: boolean}}}}}}, \
             own: {{type: object, required: [{required}], properties: {{key: {text}, name: {text}}}}}"
        ))
    };
    let sandbox = pair("templates", &spec("key"), &spec("key, name"));
    let check = |code| {
        let arguments = [
            "check",
            "new",
            "--against=old",
            "--new-version=1.1.0",
            "--format=json",
        ];
        sandbox.crdlint(&arguments).exits(code).chart()
    };
    let changes = &check(1)["changes"];
    assert_eq!(
        (&changes[0]["path"], &changes[0]["marks"]),
        (&".spec.own.name".into(), &Value::Null)
    );
    assert_eq!(
        (&changes[1]["impact"], &changes[1]["marks"][0]),
        (&"breaking".into(), &"embedded".into())
    );
    assert!(note(&sandbox).contains("The types that come from Kubernetes (references)"));

    let own = "ignore: [{path: .spec.own.*, reason: Unused}]\n";
    sandbox.write(".crdlint.yaml", own);
    check(1);
    sandbox.write(
        ".crdlint.yaml",
        format!("{own}lower: {{embedded: compatible}}\n"),
    );
    check(0);
}

#[test]
fn controllers_are_told_what_they_do_unless_the_configuration_drops_them() {
    let old = crd("widgets", &["size"]);
    let new = crd("widgets", &["size", "colour"]);
    let hook = |text: &str| {
        text.replace(
            "metadata:",
            "metadata:\n  annotations: {helm.sh/hook: pre-install}",
        )
    };
    let hooked = note(&pair("templates", &hook(&old), &hook(&new)));
    assert!(
        hooked.contains("Argo CD: **each sync deletes") && !hooked.contains("CreateReplace"),
        "{hooked}"
    );
    // As `review` says, that holds for a release that leaves the CRD as it is, too.
    assert!(note(&pair("templates", &hook(&old), &hook(&old))).contains("each sync deletes"));

    let sandbox = pair("crds", &old, &new);
    assert!(note(&sandbox).contains("CreateReplace") && note(&sandbox).contains("skipCrds"));
    sandbox.write(".crdlint.yaml", "notes-controllers: [argocd]\n");
    assert!(!note(&sandbox).contains("Flux") && note(&sandbox).contains("skipCrds"));
    sandbox.write(".crdlint.yaml", "notes-controllers: [helm]\n");
    sandbox
        .crdlint(&["notes", "new", "--against=old"])
        .exits(2)
        .says("flux and argocd");
}

#[test]
fn a_guide_takes_the_place_of_a_migration() {
    let sandbox = Sandbox::new();
    sandbox.copy("fixtures/lifecycle/crds-stored-version-dropped", ".");
    assert!(note(&sandbox).contains("storedVersions"));
    sandbox.write(
        ".crdlint.yaml",
        "upgrade-guide: https://example.com/{version}/\n",
    );
    sandbox.crdlint(&["fix", "new", "--against=old"]).exits(0);
    let note = sandbox.read("new/UPGRADE.md");
    assert!(
        note.contains("https://example.com/2.0.0/") && !note.contains("storedVersions"),
        "{note}"
    );
}
