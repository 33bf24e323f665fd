//! How a project releases, as far as its past shows it.

use super::*;
use crate::common::Run;

/// Commits a new field on a branch.
fn propose_a_field(repository: &Sandbox) {
    repository.git(&["switch", "--create", "colour"]);
    repository.set_fields(&["size", "colour"]);
    repository.commit("Add colour");
}

/// A repository that has moved on to `version` after the release 1.4.2.
fn at_snapshot(version: &str) -> Sandbox {
    let repository = released("1.4.2");
    repository.write(".crdlint.yaml", "versioning: app\n");
    repository.set_version(version);
    repository.commit("Begin the next version");
    repository
}

#[test]
fn a_snapshot_is_no_release_and_its_note_is_for_the_real_version() {
    for version in ["1.5-SNAPSHOT", "1.5.0-dev"] {
        let repository = at_snapshot(version);
        propose_a_field(&repository);
        let chart = repository.check(&[], 0);
        assert_eq!(chart["bump"]["suggested_version"], "1.5.0");
        let note = chart["suggested_note"].as_str().unwrap();
        assert!(note.contains("--version 1.5.0 "), "{note}");
        repository.crdlint(&[]).says("`releasing: every-merge`");
        repository.check(&["--new-version=1.5.0"], 1);

        repository.crdlint(&["fix"]).exits(0);
        assert!(repository.read(CHART_YAML).contains(version));
        repository.set_version("1.5.0");
        repository.crdlint(&["fix"]).exits(0);
        repository.check(&[], 0);
    }
}

#[test]
fn a_branch_does_not_answer_for_what_a_snapshot_had_before_it() {
    let repository = at_snapshot("1.5.0-SNAPSHOT");
    repository.set_fields(&["size", "colour"]);
    repository.commit("Add colour");
    repository.git(&["switch", "--create", "words"]);
    repository.write("README.md", "Widgets.\n");
    repository.commit("Describe");
    repository.crdlint(&[]).exits(0).says("on main already");
    repository.set_version("1.5.0");
    repository
        .crdlint(&[])
        .exits(1)
        .says("upgrade-notes-missing");
}

#[test]
fn a_suffix_that_is_tagged_or_configured_as_released_makes_no_snapshot() {
    let tagged = released("1.4.2");
    tagged.release("1.5.0-dev.1");
    tagged.set_version("1.5.0-dev.2");
    let configured = at_snapshot("1.5.0-dev");
    configured.write(".crdlint.yaml", "releasing: every-merge\n");
    for repository in [tagged, configured] {
        propose_a_field(&repository);
        repository
            .crdlint(&[])
            .exits(1)
            .says("upgrade-notes-missing");
    }
}

#[test]
fn a_version_that_was_raised_ahead_does_not_make_each_branch_a_release() {
    let repository = released_later();
    repository.set_version("2.0.0");
    repository.commit("Begin the next version");
    propose_a_field(&repository);
    let chart = repository.check(&[], 0);
    assert_eq!(chart["bump"]["suggested_version"], "2.0.0");

    repository.tag("widgets-2.0.0");
    let mut in_ci = repository.command("crdlint");
    in_ci.env("CI_COMMIT_TAG", "widgets-2.0.0");
    in_ci.run().exits(1).says("upgrade-notes-missing");
}

#[test]
fn a_token_is_a_placeholder() {
    for token in ["{release}", "@project.version@", "${VERSION}"] {
        let repository = Sandbox::repository();
        let metadata =
            format!("apiVersion: v2\nname: widgets\nversion: {token}\nappVersion: {token}\n");
        repository.write(CHART_YAML, &metadata);
        let template = "charts/widgets/templates/widgets.yaml";
        let gated = |fields| {
            format!(
                "{{{{ if .Chart.Version }}}}\n{}\n{{{{ end }}}}\n",
                crd("widgets", fields)
            )
        };
        repository.write(template, gated(&["size", "colour"]));
        repository.tag("v1.0.0");
        repository.write(template, gated(&["size"]));
        let chart = repository.check(&[], 0);
        assert_eq!(chart["old_version"], "1.0.0");
        assert_eq!(rules(&chart["changes"]), ["field-removed"]);
        repository.crdlint(&["fix", "--release"]).exits(0);
        assert_eq!(repository.read(CHART_YAML), metadata);
    }
    let mistyped = released("1.4.2");
    mistyped.set_version("1.4.2.1");
    mistyped
        .crdlint(&[])
        .exits(2)
        .says("not one that Helm accepts");
}

#[test]
fn a_placeholder_takes_no_lower_number_than_the_chart_has_had() {
    for placeholders in [0, 1, 7] {
        let repository = Sandbox::repository();
        repository.add_chart(CHART, "7.0.0");
        for minor in 0..2 {
            repository.set_version(&format!("7.{minor}.0"));
            repository.tag(&format!("v2.{minor}.0"));
        }
        repository.set_version("0.0.0-dev");
        repository.commit("Leave the version to the build");
        for minor in 2..2 + placeholders {
            repository.tag(&format!("v2.{minor}.0"));
        }
        propose_a_field(&repository);
        let chart = repository.check(&[], 0);
        let (suggested, pulled) = match placeholders {
            0 => ("8.0.0".into(), "--version 8.0.0"),
            _ => (Value::Null, "--version \"$VERSION\""),
        };
        assert_eq!(chart["bump"]["suggested_version"], suggested);
        let note = chart["suggested_note"].as_str().unwrap();
        assert!(note.contains(pulled), "{note}");

        repository.tag("v2.9.0");
        let mut in_ci = repository.command("crdlint");
        in_ci.env("CI_COMMIT_TAG", "v2.9.0");
        in_ci.run().exits(1).says("upgrade-notes-missing");
    }
}

#[test]
fn release_commits_do_not_outvote_a_few_features() {
    let repository = released("1.0.0");
    for minor in 1..=12 {
        if minor % 4 == 1 {
            repository.write("charts/widgets/files/feature", minor.to_string());
            repository.commit("Add a feature");
        }
        repository.write("charts/widgets/values.yaml", format!("build: {minor}\n"));
        repository.release(&format!("1.{minor}.0"));
    }
    propose_a_field(&repository);
    repository
        .crdlint(&[])
        .exits(0)
        .says("`releasing: every-merge`");
    repository.write(".crdlint.yaml", "releasing: every-merge\n");
    assert_eq!(findings(&repository.check(&[], 1)), BOTH);
}

#[cfg(unix)]
#[test]
fn commits_to_a_linked_crd_show_when_the_version_is_set() {
    for (is_bumped_at_once, code) in [(false, 0), (true, 1)] {
        let repository = released("1.0.0");
        std::fs::remove_file(repository.path(CRD)).unwrap();
        std::os::unix::fs::symlink("../../../generated/widgets.yaml", repository.path(CRD))
            .unwrap();
        let fields = ["size", "colour", "shape", "weight"];
        for minor in 1..=3 {
            repository.write("generated/widgets.yaml", crd("widgets", &fields[..minor]));
            if !is_bumped_at_once {
                repository.commit("Add a field");
            }
            repository.release(&format!("1.{minor}.0"));
        }
        repository.write("generated/widgets.yaml", crd("widgets", &fields));
        repository.check(&[], code);
    }
}

#[test]
fn an_image_with_the_charts_version_makes_that_the_apps() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - image: a:{{ .Chart.Version }}\n";
    for (app_version, file, text, versioning) in [
        ("", "templates/pod.yaml", pod, "app"),
        (
            "appVersion: 9.9.0\n",
            "values.yaml",
            "tag: vNUMBER\n",
            "app",
        ),
        (
            "appVersion: 9.9.0\n",
            "values.yaml",
            "tag: v1NUMBER\n",
            "own",
        ),
    ] {
        let repository = released("1.4.0");
        repository.write(CHART_YAML, repository.read(CHART_YAML) + app_version);
        for version in ["1.5.0", "1.6.0"] {
            repository.write(&format!("{CHART}/{file}"), text.replace("NUMBER", version));
            repository.release(version);
        }
        repository.set_fields(&["colour"]);
        repository
            .crdlint(&["--verbose"])
            .says(&format!("versioning: {versioning} ("));
    }
}
