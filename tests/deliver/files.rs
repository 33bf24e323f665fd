//! The edits to a chart, and what `check` makes of them.

use super::{CRD, released};
use crate::common::{HELMS, Run, Sandbox, crd, rules};

const WAYS: [&str; 3] = ["guard", "job", "templates"];

#[track_caller]
fn assert_untouched(repository: &Sandbox) {
    assert_eq!(repository.git(&["status", "--porcelain"]), "");
}

#[test]
fn each_way_keeps_the_charts_own_lines_and_passes_helm_and_crdlint() {
    for way in WAYS {
        let repository = released();
        let schema = "{\n    \"additionalProperties\": false,\n    \"properties\": {\n        \"replicas\": {}\n    }\n}\n";
        repository.write("widgets/values.schema.json", schema);
        repository.write(
            "widgets/templates/_helpers.tpl",
            "{{- define \"widgets.labels\" -}}\nteam: shop\n{{- end }}\n",
        );
        repository.commit("Add a schema");
        repository
            .crdlint(&["deliver", way, "--dry-run"])
            .exits(0)
            .says("+  enabled: true");
        assert_untouched(&repository);

        repository.crdlint(&["deliver", way]).exits(0);
        assert_eq!(
            repository
                .git(&["diff", "--numstat", "widgets/values*"])
                .matches("\t0\t")
                .count(),
            2
        );
        repository.crdlint(&["fix"]).exits(0);
        let chart = repository.crdlint(&["--format=json"]).exits(0).chart();
        assert!(
            chart["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["level"] == "note"),
            "{chart:#}"
        );
        for helm in HELMS {
            repository
                .command(helm)
                .args(["lint", "--strict", "widgets"])
                .run()
                .exits(0);
            let rendered = repository
                .command(helm)
                .args(["template", "--is-upgrade", "widgets"])
                .run()
                .exits(0);
            assert_eq!(rendered.stdout.contains("team: shop"), way == "job");
        }

        let template = format!("widgets/templates/crd-{way}.yaml");
        repository.write(
            &template,
            repository.read(&template) + "{{- /* Mine. */}}\n",
        );
        repository.commit("Deliver");
        repository.crdlint(&["deliver", way]).exits(0);
        assert_untouched(&repository);
    }
}

#[test]
fn once_crds_are_delivered_a_new_field_needs_a_minor_and_a_break_still_a_major_and_a_note() {
    for (way, file) in [
        ("job", CRD),
        ("templates", "widgets/files/crds/widgets.yaml"),
    ] {
        let repository = released();
        repository.crdlint(&["deliver", way]).exits(0);
        // `check` goes by what is rendered.
        repository.edit(
            &format!("widgets/templates/crd-{way}.yaml"),
            "crdlint deliver",
            "hand",
        );
        repository.edit("widgets/Chart.yaml", "1.0.0", "2.0.0");
        repository.commit("Deliver");
        repository.git(&["tag", "widgets-2.0.0"]);
        repository.edit("widgets/Chart.yaml", "2.0.0", "2.1.0");
        repository.write(file, crd("widgets", &["size", "colour"]));
        repository.crdlint(&[]).exits(0);
        repository.write(file, crd("widgets", &["colour"]));
        let chart = repository.crdlint(&["--format=json"]).exits(1).chart();
        let found = rules(&chart["findings"]);
        assert!(
            found.contains(&"major-bump-missing") && found.contains(&"upgrade-notes-missing"),
            "{found:?}"
        );
    }
}

#[test]
fn a_way_that_does_not_fit_writes_nothing_and_names_one_that_does() {
    let repository = released();
    repository
        .crdlint(&["deliver"])
        .exits(0)
        .says("`crdlint deliver templates` suits widgets");
    repository.write(
        "widgets/templates/main.yaml",
        "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: main}\n",
    );
    repository.commit("Add a widget");
    repository
        .crdlint(&["deliver", "templates"])
        .exits(2)
        .says("first install")
        .says("`crdlint deliver job` fits");
    assert_untouched(&repository);

    let description = format!("                description: {}\n", "a".repeat(1_100_000));
    repository.write(CRD, crd("widgets", &["size"]) + &description);
    repository.commit("Describe");
    repository
        .crdlint(&["deliver", "job"])
        .exits(2)
        .says("`crdlint deliver guard` fits");
    assert_untouched(&repository);

    let with_job = released();
    with_job.crdlint(&["deliver", "job"]).exits(0);
    with_job
        .crdlint(&["deliver", "templates"])
        .exits(2)
        .says("delete templates/crd-job.yaml");

    repository.write("widgets/templates/crd-guard.yaml", "# Mine.\n");
    repository.commit("Guard by hand");
    repository
        .crdlint(&["deliver", "guard"])
        .exits(2)
        .says("exists already");
    assert_untouched(&repository);
}

#[test]
fn the_help_for_a_crd_that_stays_old_names_the_command() {
    let repository = released();
    repository.write(CRD, crd("widgets", &["size", "colour"]));
    repository.crdlint(&[]).exits(1).says("crdlint deliver");
}
