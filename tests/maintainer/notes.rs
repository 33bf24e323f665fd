use super::*;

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
        (format!("## Upgrading\n\n{APPLY}"), true, true),
        (format!("## Upgrading from Helm 2\n\n{APPLY}"), false, false),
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

#[test]
fn a_command_that_would_fail_or_miss_a_crd_is_a_warning() {
    let repository = with_two_changed(|_| {});
    repository.write("charts/widgets/.helmignore", "kustomization.yaml\n");
    repository.write(
        "charts/widgets/crds/kustomization.yaml",
        "resources: [widgets.yaml]\n",
    );
    let warning = |command: &str| {
        repository.write(
            UPGRADE,
            format!("## 2.0.0\n\nNew CRDs.\n\n```sh\n{command}\n```\n"),
        );
        let chart = repository.check(&[], 0);
        let mut findings = chart["findings"].as_array().unwrap().iter();
        let found = findings.find(|finding| finding["rule"] == "note-command-fails");
        found.map_or(String::new(), |finding| finding["message"].to_string())
    };
    let forced = "kubectl apply --server-side --force-conflicts -f crds/";
    assert_eq!(warning(forced), "");
    assert_eq!(warning("kubectl apply -f crds/"), "");
    assert_eq!(
        warning("kubectl create -f crds/\nkubectl replace -f crds/"),
        ""
    );
    assert!(warning("kubectl apply --server-side -f crds/").contains("lacks `--force-conflicts`"));
    assert!(warning("kubectl create -f crds/").contains("has already"));
    assert!(
        warning("kubectl apply -k 'example.com/r/charts/widgets/crds?ref=2'")
            .contains("misses gadgets.example.com,")
    );
    assert_eq!(warning("kubectl apply -k example.com/app/config/crds"), "");

    let description = format!(
        "type: string\n                description: {}",
        "a".repeat(140_000)
    );
    repository.edit(CRD, "type: string", &description);
    assert!(warning("kubectl apply -f crds/").contains("widgets.example.com, which is too large"));
    assert_eq!(warning(forced), "");

    let each = "for f in widgets.yaml; do\n  kubectl replace -f \"crds/$f\"\ndone";
    repository.write(
        UPGRADE,
        format!("## 2.0.0\n\nNew CRDs.\n\n```sh\n{each}\n```\n"),
    );
    repository
        .crdlint(&[])
        .exits(1)
        .says("no command for gadgets");
}

#[test]
fn of_several_charts_the_one_whose_crds_changed_is_described() {
    let repository = Sandbox::repository();
    for name in ["widgets", "gadgets"] {
        repository.write(
            &format!("{name}/Chart.yaml"),
            format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"),
        );
        repository.write(&format!("{name}/crds/a.yaml"), crd(name, &["size"]));
    }
    repository.commit("Release");
    for tag in ["widgets-1.0.0", "gadgets-1.0.0"] {
        repository.git(&["tag", tag]);
    }
    repository.write("widgets/crds/a.yaml", crd("widgets", &["size", "colour"]));
    repository
        .crdlint(&["plan"])
        .exits(0)
        .says("widgets.example.com");
    repository.write("gadgets/crds/a.yaml", crd("gadgets", &["size", "colour"]));
    repository
        .crdlint(&["notes"])
        .exits(2)
        .says("name one of gadgets and widgets");
}

#[test]
fn a_heading_with_the_apps_version_is_no_model() {
    let repository = with_two_changed(|_| {});
    repository.write(
        "charts/widgets/README.md",
        "#### Upgrading from widgets v7.1.3\n",
    );
    let note = repository.crdlint(&["notes"]).exits(0).stdout;
    assert!(note.starts_with("## Upgrading to 2.0.0\n"), "{note}");
}
