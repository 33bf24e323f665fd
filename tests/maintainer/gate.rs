//! A branch answers for its own changes, and is not told of others'.

use serde_json::json;

use super::*;

/// `colour` has gone on the main branch since 1.0.0, and a branch is checked out.
fn with_backlog(configuration: &str) -> Sandbox {
    let repository = released("0.9.0");
    repository.write(
        ".crdlint.yaml",
        format!("releasing: later\n{configuration}"),
    );
    repository.set_fields(&["size", "colour", "shape"]);
    repository.release("1.0.0");
    repository.set_fields(&["size", "shape"]);
    repository.commit("Drop colour");
    repository.git(&["checkout", "-b", "change"]);
    repository
}

fn introduced(chart: &Value) -> Value {
    let changes = chart["changes"].as_array().unwrap().iter();
    changes
        .map(|it| json!([it["path"], it["introduced"]]))
        .collect()
}

#[test]
fn each_change_says_whether_the_branch_brought_it() {
    let repository = with_backlog("");
    repository.write("charts/widgets/README.md", "Widgets.\n");
    repository.commit("Describe");
    let comment = repository.crdlint(&["--format=markdown"]).exits(0).stdout;
    assert!(
        comment.contains("beside 1 unreleased change") && !comment.contains("colour"),
        "{comment}"
    );
    assert!(
        !repository
            .crdlint(&["--format=github"])
            .stdout
            .contains("\n::")
    );

    repository.set_fields(&["size"]);
    let chart = repository.check(&[], 0);
    assert_eq!(
        introduced(&chart),
        json!([[".spec.colour", false], [".spec.shape", true]])
    );
    let text = repository
        .crdlint(&["--format=github"])
        .says("::warning")
        .says(".spec.shape")
        .stdout;
    assert!(
        !text.contains("colour") && !text.contains("ignore:"),
        "{text}"
    );
    repository.crdlint(&["--verbose"]).says("colour");

    repository.git(&["checkout", "--force", "main"]);
    assert_eq!(
        introduced(&repository.check(&[], 0)),
        json!([[".spec.colour", null]])
    );
}

#[test]
fn an_error_level_holds_a_branch_to_its_own_changes() {
    let repository = with_backlog("rules: {upgrade-notes-missing: error}\n");
    repository.write("charts/widgets/values.yaml", "replicas: 2\n");
    repository.check(&[], 0);

    repository.write(UPGRADE, format!("## Unreleased\n\n{APPLY}"));
    repository.commit("Tell of colour");
    repository.git(&["branch", "--force", "main"]);
    repository.set_fields(&["size"]);
    repository
        .crdlint(&[])
        .exits(1)
        .says("older than its last changes");
    repository.write(
        UPGRADE,
        repository.read(UPGRADE) + "\nThe field `shape` is gone.\n",
    );
    repository.check(&[], 0);
}

#[test]
fn what_a_pre_release_has_published_is_no_note_for_a_later_change() {
    let repository = released("1.0.0");
    repository.set_fields(&["size", "shape"]);
    repository.write(UPGRADE, format!("## 2.0.0-rc.1\n\n{APPLY}"));
    repository.release("2.0.0-rc.1");
    repository.set_version("2.0.0");
    repository.check(&[], 0);
    repository.set_fields(&["shape"]);
    assert_eq!(
        findings(&repository.check(&[], 1)),
        ["upgrade-notes-missing"]
    );
    repository.crdlint(&["fix"]).exits(0);
}

#[test]
fn a_report_is_quiet_unless_asked() {
    let repository = released("1.0.0");
    let line = "passed: widgets 1.0.0 has no CRD changes against git:widgets-1.0.0\n";
    assert_eq!(repository.crdlint(&[]).exits(0).stdout, line);
    repository
        .crdlint(&["--verbose"])
        .says("compared with the tag");

    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData: {token: {{ randAlpha 8 }} }\n";
    repository.write("charts/widgets/templates/secret.yaml", secret);
    repository.release("1.1.0");
    repository.write("charts/widgets/values.yaml", "replicas: 2\n");
    repository.set_version("1.2.0");
    let text = repository
        .crdlint(&[])
        .exits(0)
        .says("as before: secret-regenerated")
        .stdout;
    assert!(!text.contains("warning"), "{text}");
    repository
        .crdlint(&["--verbose"])
        .says("warning[secret-regenerated]");

    repository.set_fields(&["size", "colour"]);
    repository.crdlint(&["fix"]).exits(0);
    repository
        .crdlint(&[])
        .says("old or missing; it passes because the upgrade note tells users");
}

#[test]
fn only_the_branch_that_makes_an_upgrade_delete_a_crd_fails_for_it() {
    let template = "charts/widgets/templates/gadgets.yaml";
    let repository = released("0.9.0");
    repository.write(".crdlint.yaml", "releasing: later\n");
    repository.write(template, crd("gadgets", &["size"]));
    repository.release("1.0.0");
    repository.git(&["checkout", "-b", "drop"]);
    repository.git(&["rm", template]);
    repository.commit("Drop gadgets");
    repository.check(&[], 1);

    repository.git(&["branch", "--force", "main"]);
    repository.git(&["checkout", "-b", "other"]);
    repository.set_fields(&["size", "colour"]);
    repository.commit("Add colour");
    assert!(findings(&repository.check(&[], 0)).contains(&"crd-deleted"));
    repository.set_version("1.1.0");
    repository.check(&[], 1);
}
