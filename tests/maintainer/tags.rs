//! Which tags are the releases of a chart.

use super::*;
use crate::common::Run;

#[test]
fn every_tag_scheme_is_found_among_other_tags() {
    for prefix in [
        "acme-widgets-",
        "acme-widgets-v",
        "v",
        "",
        "helm-v",
        "chart-",
        "widgets_v",
        "charts/acme-widgets/v",
    ] {
        let repository = Sandbox::repository();
        repository.add_chart("charts/acme-widgets", "1.4.2");
        repository.tag(&format!("{prefix}1.4.2"));
        repository.tag("acme-widgets-crds-1.4.9");
        repository.tag("v7.0.0");
        repository.edit("charts/acme-widgets/Chart.yaml", "1.4.2", "1.5.0");
        assert_eq!(
            repository.check(&[], 0)["against"],
            format!("git:{prefix}1.4.2")
        );
    }
}

#[test]
fn a_placeholder_takes_the_nearest_tag_and_is_never_edited() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "0.1.0");
    repository.tag("v0.6.0");
    repository.tag("v0.7.0");
    repository.set_fields(&["size", "colour"]);
    let chart = repository.check(&[], 0);
    assert_eq!(
        [&chart["against"], &chart["bump"]["suggested_version"]],
        ["git:v0.7.0", "0.8.0"]
    );
    assert_eq!(
        findings(&repository.check(&["--new-version=0.7.1"], 1)),
        BOTH
    );

    repository.crdlint(&["fix", "--release"]).exits(0);
    assert!(repository.read(CHART_YAML).contains("0.1.0"));
    repository.tag("v0.8.0");
    repository
        .command("crdlint")
        .env("CI_COMMIT_TAG", "v0.8.0")
        .run()
        .exits(0)
        .says("0.7.0");
}

#[test]
fn tags_that_count_something_else_leave_the_version_to_chart_yaml() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    repository.tag("v0.0.221");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.4.3");
    let chart = repository.check(&[], 1);
    assert_eq!(
        [&chart["against"], &chart["old_version"]],
        ["git:v0.0.221", "1.4.2"]
    );
}

#[test]
fn the_tags_of_an_app_or_of_another_chart_make_no_placeholder() {
    for has_neighbour in [false, true] {
        let repository = Sandbox::repository();
        repository.add_chart(CHART, if has_neighbour { "1.4.2" } else { "1.4.1" });
        for app in 2..9 {
            if has_neighbour {
                repository.add_chart("charts/main", &format!("{app}.0.0"));
            }
            repository.tag(&format!("v{app}.0.0"));
            repository.set_version("1.4.2");
        }
        repository.set_fields(&["size", "colour"]);
        repository
            .crdlint(&["fix", CHART])
            .exits(0)
            .says("set version to 2.0.0");
    }
}

#[test]
fn the_family_of_tags_that_is_in_use_wins() {
    // Each history is a list of tags, with the version in Chart.yaml there. The last is the baseline.
    for history in [
        "widgets-1.0.0=1.0.0 widgets-1.0.1=1.0.1 helm-v2.0.0=2.0.0 helm-v2.1.0=2.1.0",
        "v0.27.0=0.1.0 v0.27.1=0.2.0 gadgets-0.3.0=0.3.0 gadgets-0.4.0=0.4.0",
        "0.1.0=0.1.0 release-0.2.0=0.2.0",
        "v2.8.0=2.7.0 chart-2.8.0=2.8.0 v2.9.0=2.8.0 chart-2.9.0=2.9.0",
        "acme/prod/0.1.0=0.0.0 acme/prod/0.2.0=0.0.0",
        "26.7.1-edge=0.0.0 26.8.2-edge=0.0.0",
        "helm-v0.1.0=0.1.0 v1.0.0=0.0.0 v1.1.0=0.0.0",
    ] {
        let repository = Sandbox::repository();
        repository.add_chart(CHART, "0.0.0");
        let releases: Vec<_> = history
            .split(' ')
            .map(|it| it.split_once('=').unwrap())
            .collect();
        for (tag, version) in &releases {
            repository.set_version(version);
            repository.tag(tag);
        }
        repository.commit("Work");
        let last = releases.last().unwrap().0;
        assert_eq!(
            repository.check(&[], 0)["against"],
            format!("git:{last}"),
            "{history}"
        );
    }
}

#[test]
fn weak_evidence_is_said_with_the_pattern_that_settles_it() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    repository.tag("v0.0.221");
    repository
        .crdlint(&[])
        .exits(0)
        .says("tag-pattern: \"v{version}\"");
    repository.write(".crdlint.yaml", "tag-pattern: v{version}\n");
    assert!(
        !repository
            .crdlint(&[])
            .exits(0)
            .stdout
            .contains("tag-pattern")
    );
}

#[test]
fn a_version_that_stays_while_the_chart_changes_is_a_placeholder() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "0.1.0");
    repository.tag("0.20.0");
    repository.set_version("0.1.1");
    for tag in ["0.21.0", "1.0.0", "1.2.0"] {
        repository.write("charts/widgets/values.yaml", format!("tag: {tag}\n"));
        repository.tag(tag);
    }
    repository.set_fields(&["size", "colour"]);
    assert_eq!(repository.check(&[], 0)["old_version"], "1.2.0");
}

#[test]
fn releases_on_release_branches_count_for_the_main_branch_only() {
    let repository = released("1.0.0");
    for minor in 1..=2 {
        repository.commit("Work");
        repository.git(&["switch", "--create", &format!("release-1.{minor}")]);
        repository.release(&format!("1.{minor}.0"));
        repository.git(&["switch", "main"]);
    }
    assert_eq!(repository.check(&[], 0)["against"], "git:widgets-1.2.0");
    repository.git(&["switch", "release-1.1"]);
    repository.set_version("1.1.1");
    assert_eq!(repository.check(&[], 0)["against"], "git:widgets-1.1.0");
}
