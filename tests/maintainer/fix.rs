use super::*;
use crate::common::Run;

/// Runs `fix`, and sees that a second run changes nothing.
#[track_caller]
fn fix(repository: &Sandbox, args: &[&str]) {
    repository.crdlint(&[&["fix"], args].concat()).exits(0);
    assert_eq!(
        repository
            .crdlint(&[&["fix", "--dry-run"], args].concat())
            .exits(0)
            .stdout,
        ""
    );
}

#[test]
fn it_sets_the_version_and_starts_a_notes_file() {
    let repository = released("1.4.1");
    let metadata = "\u{feff}# Ours\r\napiVersion: v2\r\nappVersion: 1.4.2\r\nname: widgets\r\nversion: 'v1.4.2' # by hand\r\n";
    repository.write(CHART_YAML, metadata);
    repository.tag("widgets-1.4.2");
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    assert_eq!(
        repository.read(CHART_YAML),
        metadata.replace("v1.4.2", "v2.0.0")
    );
    assert!(
        repository
            .read(UPGRADE)
            .starts_with("# Upgrading\n\n## Upgrading to 2.0.0\n")
    );
    assert_eq!(findings(&repository.check(&[], 0)), NONE);
}

#[test]
fn a_dry_run_writes_nothing_and_prints_the_same_edits_as_a_patch() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    let patch = repository.crdlint(&["fix", "--dry-run"]).exits(0).stdout;
    assert_eq!(
        repository.git(&["status", "--porcelain"]).lines().count(),
        1
    );
    repository.write("../fix.patch", patch);
    repository
        .command("git")
        .args(["apply", "../fix.patch"])
        .run()
        .exits(0);
    repository
        .crdlint(&["fix"])
        .exits(0)
        .says("nothing to write");
}

#[test]
fn it_follows_the_style_of_the_file_and_keeps_what_a_person_added() {
    let repository = released("1.4.1");
    let history = "## From 0.x to 1.x\r\n\r\nOld news.\r\n";
    repository.write(UPGRADE, format!("# Upgrade\r\n\r\n{history}"));
    repository.write(".crdlint.yaml", "policy: semver\n");
    repository.release("1.4.2");
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    assert!(
        repository
            .read(UPGRADE)
            .starts_with("# Upgrade\r\n\r\n## From 1.4.x to 1.5.x\r\n")
    );

    repository.edit(UPGRADE, "## From 0.x", "Mind the gap.\r\n\r\n## From 0.x");
    repository.set_fields(&["shape"]);
    fix(&repository, &[]);
    let notes = repository.read(UPGRADE);
    assert!(
        notes.starts_with("# Upgrade\r\n\r\n## From 1.4.x to 2.0.x\r\n"),
        "{notes}"
    );
    assert!(
        notes.ends_with(&format!("Mind the gap.\r\n\r\n{history}")),
        "{notes}"
    );
    assert!(
        notes.contains("shape") && !notes.contains("colour"),
        "{notes}"
    );
    assert_eq!(notes.matches('\n').count(), notes.matches("\r\n").count());
}

#[test]
fn a_note_goes_when_its_change_is_taken_back_but_not_once_released() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    repository.tag("widgets-2.0.0");
    let shipped = repository.read(UPGRADE);
    repository.set_fields(&["size", "colour", "shape"]);
    fix(&repository, &[]);
    assert_eq!(repository.read(UPGRADE).matches("crdlint:begin").count(), 2);
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    assert_eq!(repository.read(UPGRADE), shipped);
}

#[test]
fn a_persons_complete_note_only_moves_with_the_version() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.4.3");
    repository.write(UPGRADE, format!("## 1.4.3\n\n{APPLY}"));
    fix(&repository, &[]);
    assert_eq!(repository.read(UPGRADE), format!("## 2.0.0\n\n{APPLY}"));
}

#[test]
fn it_writes_to_the_template_of_a_generated_readme() {
    let repository = released("1.4.1");
    let readme = "# Widgets\n\n## Changelog\n\n### 1.0.0\n\nFirst.\n\n## Values\n";
    repository.write("charts/widgets/README.md", readme);
    repository.write("charts/widgets/README.md.gotmpl", readme);
    repository.release("1.4.2");
    repository.set_fields(&["size", "'{{x}}'"]);
    repository.crdlint(&["fix"]).exits(0).says("helm-docs");
    assert_eq!(repository.read("charts/widgets/README.md"), readme);
    let template = repository.read("charts/widgets/README.md.gotmpl");
    assert!(
        template.contains("## Changelog\n\n### 2.0.0\n") && template.contains("{{ \"{{\" }}x}}"),
        "{template}"
    );
}

#[test]
fn it_starts_no_release_where_a_later_pull_request_does() {
    for standing in [true, false] {
        let repository = released_later();
        let changelog = "charts/widgets/CHANGELOG.md";
        let waiting = if standing {
            "## Next release\n\n- A fix\n\n"
        } else {
            ""
        };
        repository.write(changelog, format!("{waiting}## 1.4.2\n\nOld.\n"));
        repository.release("1.4.3");
        repository.set_fields(&["size", "colour"]);
        fix(&repository, &[]);
        assert!(repository.read(CHART_YAML).contains("1.4.3"));
        let headings = || {
            repository
                .read(changelog)
                .lines()
                .filter(|it| it.starts_with("## "))
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(
            headings(),
            if standing {
                "## Next release ## 1.4.2"
            } else {
                "## Unreleased ## 1.4.2"
            }
        );
        assert_eq!(findings(&repository.check(&[], 0)), ["major-bump-missing"]);

        fix(&repository, &["--release"]);
        assert!(repository.read(CHART_YAML).contains("2.0.0"));
        assert_eq!(
            headings(),
            if standing {
                "## Next release ## 1.4.2"
            } else {
                "## 2.0.0 ## 1.4.2"
            }
        );
    }
}

#[test]
fn artifact_hub_changes_describe_this_release_only() {
    let entry = |text: &str| format!("    - kind: fixed\n      description: {text}\n");
    for (shipped, edited, wanted) in [(1, 0, 1), (2, 0, 1), (1, 1, 1), (2, 1, 2)] {
        let repository = released("1.4.1");
        let head = "apiVersion: v2\nname: widgets\nversion: 1.4.2\nannotations:\n  artifacthub.io/changes: |\n";
        repository.write(
            CHART_YAML,
            format!("{head}{}  other: x # kept\n", entry("Old").repeat(shipped)),
        );
        repository.tag("widgets-1.4.2");
        if edited > 0 {
            repository.edit(CHART_YAML, &entry("Old").repeat(shipped), &entry("Mine"));
        }
        for fields in [&["size", "colour"][..], &["shape"]] {
            repository.set_fields(fields);
            fix(&repository, &[]);
            let text = repository.read(CHART_YAML);
            assert_eq!(
                (
                    text.matches("- kind:").count(),
                    text.matches("Mine").count()
                ),
                (wanted, edited),
                "{text}"
            );
            assert!(
                !text.contains("Old") && text.ends_with("  other: x # kept\n"),
                "{text}"
            );
        }
    }
}

#[test]
fn artifact_hub_changes_in_a_quoted_string_become_a_block() {
    let repository = released("1.4.2");
    repository.write(
        CHART_YAML,
        repository.read(CHART_YAML) + "annotations:\n  artifacthub.io/changes: \"- Mine\"\n",
    );
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    assert!(
        repository
            .read(CHART_YAML)
            .contains("changes: |\n    - \"Mine\"\n    - \"CRD changes")
    );
}

#[test]
fn lines_that_end_in_a_bare_carriage_return_stay_so() {
    let repository = released("1.4.2");
    let metadata =
        repository.read(CHART_YAML) + "annotations:\n  artifacthub.io/changes: |\n    - Mine\n";
    repository.write(CHART_YAML, metadata.replace('\n', "\r"));
    repository.write(UPGRADE, "# Upgrade\r\r## 1.0.0\r\rFirst.\r");
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    let both = repository.read(CHART_YAML) + &repository.read(UPGRADE);
    assert!(
        both.contains("- Mine\r    - \"CRD")
            && both.contains("\r## 2.0.0\r")
            && !both.contains('\n'),
        "{both:?}"
    );
}

#[test]
fn if_one_file_cannot_be_edited_none_is() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    for (content, cause) in [
        (&b"# Caf\xe9\n"[..], "UTF-8"),
        (b"```\nnever closed\n", "fence"),
    ] {
        repository.write(UPGRADE, content);
        repository
            .crdlint(&["fix"])
            .exits(2)
            .says(UPGRADE)
            .says(cause);
        assert!(repository.read(CHART_YAML).contains("1.4.2"));
    }
    repository.write(".crdlint.yaml", "notes-file: ../../../UPGRADE.md\n");
    repository
        .crdlint(&["fix"])
        .exits(2)
        .says("out of the repository");
}

#[test]
fn what_it_cannot_mend_still_fails() {
    let repository = released("1.4.2");
    repository.edit(CRD, "storage: true", "storage: false");
    repository.crdlint(&["fix"]).exits(1).says("crd-invalid");
}

#[test]
#[ignore = "slow"]
fn every_kind_of_upgrade_passes_after_it() {
    for case in crate::common::fixtures("lifecycle") {
        let sandbox = Sandbox::new();
        sandbox.copy(&case, ".");
        let ran = sandbox.crdlint(&["fix", "new", "--against=old", "--format=json"]);
        let left = ran.chart();
        let is_fixable = |rule: &&str| {
            rule.ends_with("-missing") && (rule.contains("bump") || rule.contains("notes"))
        };
        assert!(
            !findings(&left).iter().any(is_fixable),
            "{}: {}",
            case.display(),
            left["findings"]
        );
    }
}

#[test]
fn after_a_release_candidate_the_note_tells_all_since_the_last_stable_release() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.release("2.0.0-rc.1");
    repository.set_fields(&["size", "colour", "shape"]);
    fix(&repository, &["--release"]);
    assert!(
        [".spec.colour", ".spec.shape"]
            .iter()
            .all(|field| repository.read(UPGRADE).contains(field))
    );
}

#[test]
fn its_entry_for_artifact_hub_does_not_outlive_the_change() {
    let repository = released("1.4.1");
    let annotation = "annotations:\n  artifacthub.io/changes: |\n    - Something\n";
    repository.write(
        CHART_YAML,
        repository.read(CHART_YAML).replace("1.4.1", "1.4.2") + annotation,
    );
    repository.tag("widgets-1.4.2");
    let before = repository.read(CRD);
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    assert!(repository.read(CHART_YAML).contains("CRD changes: updated"));
    repository.write(CRD, before);
    fix(&repository, &[]);
    assert!(repository.read(CHART_YAML).contains("CRD changes: none"));
}

#[test]
fn a_file_that_held_only_the_note_goes_with_it() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    fix(&repository, &[]);
    repository.set_fields(&["size"]);
    fix(&repository, &[]);
    assert!(!repository.path(UPGRADE).exists());
}

#[test]
fn charts_that_pin_it_by_path_follow() {
    let repository = released("1.4.2");
    for (name, version) in [("exact", "1.4.2"), ("range", "1.x")] {
        let dependency =
            format!("{{name: widgets, version: '{version}', repository: 'file://../widgets'}}");
        let metadata =
            format!("apiVersion: v2\nname: {name}\nversion: 1.4.2\ndependencies: [{dependency}]\n");
        repository.write(&format!("charts/{name}/Chart.yaml"), metadata);
    }
    repository.write("charts/exact/Chart.lock", "dependencies: []\n");
    repository.set_fields(&["colour"]);
    repository
        .crdlint(&["fix", CHART])
        .exits(0)
        .says("widen the range `1.x`")
        .says("helm dependency update charts/exact");
    let exact = repository.read("charts/exact/Chart.yaml");
    assert!(
        exact.contains("version: 1.4.2\n") && exact.contains("version: '2.0.0'"),
        "{exact}"
    );
}

#[test]
fn the_version_is_left_to_release_please() {
    let repository = released("1.4.2");
    repository.write(
        ".release-please-manifest.json",
        r#"{"charts/widgets": "1.5.0"}"#,
    );
    repository.set_version("1.5.0");
    repository.set_fields(&["colour"]);
    repository
        .crdlint(&["fix"])
        .exits(1)
        .says("`Release-As: 2.0.0`");
    assert!(repository.read(CHART_YAML).contains("1.5.0"));
    repository.set_version("2.0.0");
    repository.check(&[], 0);
}

#[test]
fn a_file_keeps_its_owner_and_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let repository = released("1.4.2");
    let path = repository.path(CHART_YAML);
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o664)).unwrap();
    // Only root can give a file away. For anyone else, this holds the mode.
    let _ = chown(&path, Some(1234), Some(1234));
    let state = || {
        path.metadata()
            .map(|it| (it.uid(), it.gid(), it.mode()))
            .unwrap()
    };
    let before = state();
    repository.set_fields(&["colour"]);
    fix(&repository, &[]);
    assert!(repository.read(CHART_YAML).contains("2.0.0"));
    assert_eq!(state(), before);
}
