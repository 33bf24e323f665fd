use super::*;
use crate::common::Run;

/// A repository in which each version has been released on its day, with this `appVersion`.
fn with_releases(releases: &[(&str, &str, &str)]) -> Sandbox {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "0.0.0");
    for (version, app, day) in releases {
        repository.write(
            CHART_YAML,
            format!("apiVersion: v2\nname: widgets\nversion: {version}\nappVersion: {app}\n"),
        );
        repository.git(&["add", "--all"]);
        let mut git = repository.command("git");
        git.env("GIT_COMMITTER_DATE", format!("{day}T12:00:00Z"));
        git.args(["commit", "--message", version]).run().exits(0);
        repository.git(&["tag", &format!("widgets-{version}")]);
    }
    repository
}

fn following_the_app() -> Sandbox {
    with_releases(&[
        ("1.19.0", "1.19.0", "2024-01-10"),
        ("1.20.1", "v1.20.0", "2024-03-10"),
    ])
}

fn level_of(chart: &Value, rule: &str) -> Value {
    let mut findings = chart["findings"].as_array().unwrap().iter();
    findings
        .find(|finding| finding["rule"] == rule)
        .map_or(Value::Null, |finding| finding["level"].clone())
}

#[test]
fn past_releases_tell_whose_number_the_version_is() {
    let misplaced = with_releases(&[
        ("1.4.0", "1.4.0", "2023-01-10"),
        ("1.5.0", "1.5.0", "2023-06-10"),
        ("1.6.0", "1.6.0", "2024-01-10"),
    ]);
    misplaced.git(&["tag", "widgets-1.4.1", "widgets-1.5.0"]);
    for (repository, versioning) in [
        (following_the_app(), "app"),
        (misplaced, "app"),
        (
            with_releases(&[
                ("24.10.0", "1.0.0", "2024-10-20"),
                ("25.3.0", "1.0.0", "2025-03-02"),
            ]),
            "calendar",
        ),
        (
            with_releases(&[
                ("23.1.0", "2.9.0", "2023-06-06"),
                ("24.0.0", "2.10.0", "2024-01-10"),
            ]),
            "own",
        ),
        (with_releases(&[("0.1.0", "0.1.0", "2024-01-10")]), "own"),
    ] {
        repository.set_fields(&["colour"]);
        repository
            .crdlint(&[])
            .exits(1)
            .says(&format!("versioning: {versioning} ("));
    }
}

#[test]
fn without_app_version_the_values_show_that_the_version_is_the_apps() {
    for (image, versioning) in [("{}", "app"), ("7.0.0", "own")] {
        let repository = released("1.4.0");
        for version in ["1.5.0", "1.6.0"] {
            let values = format!("tag: {}\n", image.replace("{}", version));
            repository.write("charts/widgets/values.yaml", values);
            repository.release(version);
        }
        repository.set_fields(&["colour"]);
        repository
            .crdlint(&["--verbose"])
            .says(&format!("versioning: {versioning} ("));
    }
}

#[test]
fn the_apps_version_needs_its_note_and_is_never_raised() {
    let repository = following_the_app();
    repository.set_fields(&["colour"]);
    repository.set_version("1.21.0");
    let chart = repository.check(&[], 1);
    assert_eq!(level_of(&chart, "major-bump-missing"), "note");
    assert_eq!(level_of(&chart, "upgrade-notes-missing"), "error");
    assert_eq!(chart["bump"]["suggested_version"], "1.21.0");
    repository.crdlint(&["fix"]).exits(0);
    assert!(repository.read(CHART_YAML).contains("\nversion: 1.21.0\n"));

    assert_eq!(
        repository.check(&["--policy=helm"], 1)["bump"]["suggested_version"],
        "2.0.0"
    );
    repository.write(".crdlint.yaml", "versioning: own\n");
    assert_eq!(
        level_of(&repository.check(&[], 1), "major-bump-missing"),
        "error"
    );
}

#[test]
fn the_apps_version_still_needs_a_minor_bump() {
    let repository = following_the_app();
    repository.write(".crdlint.yaml", "crd-delivery: job\n");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.20.2");
    assert_eq!(
        level_of(&repository.check(&[], 1), "minor-bump-missing"),
        "error"
    );
}

#[test]
fn a_note_can_wait_for_a_version_that_is_not_set_here() {
    for config in ["versioning: app\n", "policy: notes\n"] {
        let repository = released("1.4.2");
        repository.write(".crdlint.yaml", config);
        repository.set_fields(&["size", "colour"]);
        repository
            .crdlint(&[])
            .exits(1)
            .says("needs an upgrade note");
        repository.crdlint(&["fix"]).exits(0);
        assert!(repository.read(CHART_YAML).contains("1.4.2"));
        repository.set_version("1.4.3");
        repository.crdlint(&["fix"]).exits(0);
        assert!(repository.read(CHART_YAML).contains("1.4.3"));
    }
}

#[test]
fn a_placeholder_is_not_judged_against_a_named_branch() {
    for tags in [&["v1.0.0", "v1.1.0"][..], &["start"]] {
        let repository = Sandbox::repository();
        repository.add_chart(CHART, "0.0.0");
        tags.iter().for_each(|tag| repository.tag(tag));
        repository.commit("Work");
        repository.git(&["switch", "--create", "change"]);
        repository.set_fields(&["colour"]);
        let chart = repository.check(&["--against=main"], 1);
        let next = if tags.len() > 1 {
            "1.2.0".into()
        } else {
            Value::Null
        };
        assert_eq!(chart["bump"]["suggested_version"], next);
        assert!(
            !chart["suggested_note"]
                .as_str()
                .unwrap()
                .contains("--version 0.")
        );
        repository.crdlint(&["fix", "--against=main"]).exits(0);
        assert!(repository.read(CHART_YAML).contains("version: 0.0.0"));
    }
}
