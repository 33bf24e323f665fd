use crate::*;

/// 1.4.2 has two CRDs, and both have changed in 2.0.0.
fn with_two_changed(before: impl Fn(&Sandbox)) -> Sandbox {
    let repository = released("1.4.1");
    repository.write(
        "charts/widgets/crds/gadgets.yaml",
        crd("gadgets", &["size"]),
    );
    repository.write("charts/widgets/.helmignore", "*.md\n");
    before(&repository);
    repository.release("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.write(
        "charts/widgets/crds/gadgets.yaml",
        crd("gadgets", &["size", "colour"]),
    );
    repository.set_version("2.0.0");
    repository
}

#[test]
fn a_note_has_to_be_for_this_version_speak_of_crds_and_cover_them_all() {
    let repository = with_two_changed(|_| {});
    let apply = |file: &str| {
        format!("\n```\nkubectl apply -f https://example.com/v2/example.com_{file}.yaml\n```\n")
    };
    for (text, found, passes) in [
        (format!("## From 1.x to 2.x\n\n{APPLY}"), true, true),
        (
            format!("## 2.0.0-rc1\n\n### Kubernetes 1.30\n\n{APPLY}"),
            true,
            true,
        ),
        (
            format!("## Upgrading from v1.4.2 or earlier\n\n{APPLY}"),
            true,
            true,
        ),
        (format!("## Next release\n\n{APPLY}"), true, true),
        (
            format!(
                "## 2.0.0\n\nNew CRDs.\n{}{}",
                apply("widgets"),
                apply("gadgets")
            ),
            true,
            true,
        ),
        (
            format!("## 2.0.0\n\nNew CRDs.\n{}", apply("all-crds")),
            true,
            true,
        ),
        (
            "## 2.0.0\n\nTo update the CRDs, see [the guide](https://example.com/guide).\n".into(),
            true,
            true,
        ),
        (
            format!("## 2.0.0\n\nNew CRDs.\n{}", apply("widgets")),
            true,
            false,
        ),
        (
            "## 2.0.0\n\n* update CRDs ([#1](https://example.com/pull/1))\n".into(),
            true,
            false,
        ),
        (
            "## 2.0.0\n\nRenames `kubernetesCRD` and `crds.enabled`.\n\n```diff\n+ # CRDs\n```\n"
                .into(),
            false,
            false,
        ),
        (format!("## Upgrading\n\n{APPLY}"), false, false),
        (format!("## From 0.x to 1.x\n\n{APPLY}"), false, false),
        (
            format!("## 2.0.0\n\nFaster.\n\n## 1.4.2\n\n{APPLY}"),
            false,
            false,
        ),
        (format!("```\n## 2.0.0\n```\n\n{APPLY}"), false, false),
    ] {
        repository.write(UPGRADE, &text);
        let ran = repository.crdlint(&["--format=json"]);
        assert_eq!(
            (&ran.chart()["notes"]["found"], ran.code == 0),
            (&found.into(), passes),
            "{text}"
        );
    }
}

#[test]
fn notes_are_found_wherever_charts_keep_them() {
    for file in [
        "charts/widgets/README.md.gotmpl",
        "charts/widgets/Changelog.md",
        "README.md",
        "docs/upgrading.md",
    ] {
        let repository = with_two_changed(|_| {});
        repository.write(file, format!("## 2.0.0\n\n{APPLY}"));
        assert_eq!(repository.check(&[], 0)["notes"]["file"], file);
    }
}

#[test]
fn the_last_releases_undated_note_does_not_count() {
    let annotation = "annotations:\n  artifacthub.io/changes: |\n    - 'Update the CRDs: kubectl apply -k example.com/crds'\n";
    let repository = with_two_changed(|repository| {
        repository.write(UPGRADE, format!("## Unreleased\n\n{APPLY}"));
        repository.write(CHART_YAML, repository.read(CHART_YAML) + annotation);
    });
    repository.edit(UPGRADE, "Update", "Faster.\n\nUpdate");
    assert_eq!(repository.check(&[], 1)["notes"]["found"], false);
    repository.edit(CHART_YAML, "example.com/crds", "example.com/crds?ref=2.0.0");
    assert_eq!(repository.check(&[], 0)["notes"]["file"], CHART_YAML);
}

#[test]
fn commands_use_the_repository_that_the_chart_names_and_never_origin() {
    let repository = with_two_changed(|_| {});
    repository.git(&[
        "remote",
        "add",
        "origin",
        "https://github.com/fork/helm-charts",
    ]);
    repository.write(
        CHART_YAML,
        repository.read(CHART_YAML) + "sources:\n  - https://github.com/acme/operator\n",
    );
    repository.write(
        "charts/widgets/README.md",
        "    helm install mine acme/widgets\n",
    );
    let note = repository
        .crdlint(&["notes"])
        .exits(0)
        .says("acme/widgets")
        .says("2.0.0")
        .stdout;
    assert!(!note.contains("github"), "{note}");

    repository.write(
        CHART_YAML,
        repository.read(CHART_YAML) + "  - https://github.com/acme/helm-charts\n",
    );
    repository
        .crdlint(&["notes"])
        .says("for file in gadgets.yaml widgets.yaml; do")
        .says(
            "https://raw.githubusercontent.com/acme/helm-charts/widgets-2.0.0/charts/widgets/crds/",
        );
}

#[test]
fn across_several_releases_there_is_one_note() {
    let repository = released("1.0.0");
    repository.write(UPGRADE, "### From 0.x to 1.x\n");
    repository.set_fields(&["size", "colour"]);
    repository.release("2.0.0");
    repository.set_fields(&["size", "colour", "shape"]);
    repository.release("3.0.0");
    let note = repository
        .crdlint(&["notes", "--against=widgets-1.0.0"])
        .exits(0)
        .says("colour")
        .says("shape")
        .stdout;
    assert!(note.starts_with("### From 1.x to 3.x\n"), "{note}");
    let changes = repository
        .crdlint(&["notes", "--format=artifacthub"])
        .exits(0)
        .stdout;
    assert!(
        serde_yaml::from_str::<Value>(&changes).unwrap()[0]["description"].is_string(),
        "{changes}"
    );
}
