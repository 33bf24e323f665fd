use super::*;

const SOURCE: &str = "config/crd/bases/example.com_widgets.yaml";

/// A repository whose chart has no CRD in git.
fn with_crds_from_the_build() -> Sandbox {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    std::fs::remove_file(repository.path(CRD)).unwrap();
    repository.write(SOURCE, crd("widgets", &["size"]));
    repository.write(
        "config/crd/patches/webhook.yaml",
        "kind: CustomResourceDefinition\nmetadata:\n  name: widgets.example.com\n",
    );
    repository.release("1.4.2");
    repository
}

#[test]
fn a_copy_that_is_behind_its_source_or_missing_is_a_warning() {
    let repository = released("1.4.1");
    repository.write(SOURCE, crd("widgets", &["size"]));
    repository.release("1.4.2");
    repository.write(
        SOURCE,
        crd("widgets", &["size"]).replace(
            "type: string",
            "type: string\n                description: Big",
        ),
    );
    assert_eq!(findings(&repository.check(&[], 0)), NONE);

    repository.write(SOURCE, crd("widgets", &["size", "colour"]));
    repository.write(
        "config/crd/bases/example.com_gadgets.yaml",
        crd("gadgets", &["size"]),
    );
    repository
        .crdlint(&[])
        .exits(0)
        .says("crd-behind-source")
        .says(".spec.colour")
        .says("lacks gadgets.example.com");
    assert!(findings(&repository.check(&[], 0)).contains(&"crd-behind-source"));
    repository.write(".crdlint.yaml", "crd-sources: []\n");
    assert_eq!(findings(&repository.check(&[], 0)), NONE);
}

#[test]
fn the_source_is_judged_where_the_build_adds_the_crds() {
    let repository = with_crds_from_the_build();
    repository.write(SOURCE, crd("widgets", &["colour"]));
    repository.set_version("1.4.3");
    repository
        .crdlint(&[])
        .exits(1)
        .says("field-removed")
        .says(SOURCE)
        .says("assumed");

    // What a build has left in the work tree is not a new CRD.
    repository.write(".gitignore", "charts/widgets/crds/*.yaml\n");
    repository.write(CRD, crd("widgets", &["colour"]));
    repository
        .crdlint(&[])
        .exits(1)
        .says("field-removed")
        .says("as if they were in crds/");
    repository.release("1.4.3");
    repository.crdlint(&["history"]).exits(1).says("breaking");
}

#[test]
fn the_configuration_names_the_source_and_the_delivery() {
    let repository = with_crds_from_the_build();
    repository.git(&["mv", "config/crd/bases", "generated"]);
    repository.write(
        "generated/example.com_widgets.yaml",
        crd("widgets", &["size", "colour"]),
    );
    repository.set_version("1.5.0");
    for (delivery, code) in [("template", 0), ("job", 0), ("crds-dir", 1)] {
        repository.write(
            ".crdlint.yaml",
            format!("crd-sources: [generated]\ncrd-delivery: {delivery}\n"),
        );
        assert_eq!(
            rules(&repository.check(&[], code)["changes"]),
            ["field-added"]
        );
    }
    repository.write(".crdlint.yaml", "crd-sources: [absent]\n");
    repository.crdlint(&[]).exits(2).says("absent");
}

#[test]
fn a_source_does_not_hide_that_a_release_drops_its_crds() {
    let repository = with_crds_from_the_build();
    repository.write(
        "charts/widgets/templates/widgets.yaml",
        crd("widgets", &["size"]),
    );
    repository.release("1.5.0");
    std::fs::remove_dir_all(repository.path("charts/widgets/templates")).unwrap();
    repository.set_version("1.5.1");
    assert!(findings(&repository.check(&[], 1)).contains(&"crd-deleted"));
}

#[test]
fn a_crd_that_moves_to_another_chart_is_handed_over_and_not_deleted() {
    let repository = released("1.4.2");
    std::fs::remove_file(repository.path(CRD)).unwrap();
    repository.set_version("2.0.0");
    repository
        .crdlint(&["notes"])
        .exits(0)
        .says("kubectl delete crd");

    repository.write(
        "charts/widgets-crds/Chart.yaml",
        "apiVersion: v2\nname: widgets-crds\nversion: 1.0.0\n",
    );
    repository.write(
        "charts/widgets-crds/templates/widgets.yaml",
        crd("widgets", &["size"]),
    );
    assert!(findings(&repository.check(&[CHART], 1)).contains(&"crd-handed-over"));
    let note = repository
        .crdlint(&["notes", CHART])
        .exits(0)
        .says("meta.helm.sh/release-name")
        .stdout;
    assert!(!note.contains("kubectl delete"), "{note}");
}

#[test]
fn a_renamed_api_group_gets_a_hint() {
    let repository = released("1.4.2");
    repository.edit(CRD, "example.com", "example.org");
    repository.set_version("2.0.0");
    repository
        .crdlint(&[])
        .exits(1)
        .says("widgets.example.org looks like its new name");
    let note = repository
        .crdlint(&["notes"])
        .exits(0)
        .says("new API group")
        .stdout;
    assert!(!note.contains("kubectl delete"), "{note}");
}

/// The level and the message of each finding on a copy that differs from its source.
fn behind(repository: &Sandbox) -> Vec<String> {
    let report = repository.crdlint(&["--format=json"]).json();
    let charts = report["charts"].as_array().unwrap().iter();
    let findings = charts.flat_map(|chart| chart["findings"].as_array().unwrap());
    findings
        .filter(|finding| finding["rule"] == "crd-behind-source")
        .map(|finding| {
            let [level, file, message] =
                ["level", "file", "message"].map(|key| finding[key].as_str().unwrap());
            format!(
                "{level} {file} {}",
                message.rsplit_once(" at v1 ").unwrap().1
            )
        })
        .collect()
}

#[test]
fn a_copy_is_behind_only_where_its_source_has_moved() {
    let repository = released("1.4.1");
    repository.write(SOURCE, crd("widgets", &["size"]));
    repository.set_fields(&["size", "patched"]);
    repository.release("1.4.2");
    repository.set_version("1.4.3");
    assert_eq!(behind(&repository), [format!("note {CRD} .spec.patched")]);

    repository.write(
        "config/crd/kustomization.yaml",
        "resources: [bases/example.com_widgets.yaml]\npatches: [{path: patches/field.yaml}]\n",
    );
    assert_eq!(behind(&repository), NONE);
    repository.write(SOURCE, crd("widgets", &["size", "colour"]));
    assert_eq!(behind(&repository), [format!("warning {CRD} .spec.colour")]);
}

#[test]
fn the_released_copy_of_a_staged_chart_is_not_behind() {
    let staged = "staging/widgets/crds/widgets.yaml";
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    repository.add_chart("staging/widgets", "1.4.2");
    repository.write(SOURCE, crd("widgets", &["size"]));
    repository.release("1.4.2");
    for file in [SOURCE, staged] {
        repository.write(file, crd("widgets", &["size", "colour"]));
    }
    assert_eq!(behind(&repository), NONE);
    let moved = "staging/widgets/crds/all.yaml";
    repository.git(&["mv", staged, moved]);
    assert_eq!(behind(&repository), NONE);
    repository.git(&["mv", moved, staged]);
    repository.write(SOURCE, crd("widgets", &["size", "colour", "shape"]));
    assert_eq!(
        behind(&repository),
        [format!("warning {staged} .spec.shape")]
    );
}
