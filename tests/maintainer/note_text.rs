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
fn one_edit_in_many_places_is_one_line_with_every_place_below() {
    let limits = |bound: &str| {
        let fields = (0..40).map(|n| format!("limit{n}: {{type: integer{bound}}}"));
        with_spec(&Vec::from_iter(fields).join(", "))
    };
    let note = note(&pair("crds", &limits(""), &limits(", minimum: 0")));
    let (open, folded) = note.split_once("<details>").unwrap();
    assert!(
        open.contains("40 fields of `Widget`: may no longer be negative")
            && !open.contains("limit7")
    );
    assert!((0..40).all(|n| folded.contains(&format!("`.spec.limit{n}`"))));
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
