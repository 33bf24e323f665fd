//! Which charts are checked, and where they and their dependencies are found.

use super::*;
use crate::common::Run;

fn names(repository: &Sandbox) -> Vec<String> {
    let report = repository.crdlint(&["--format=json"]).exits(0).json();
    report["charts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|chart| chart["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn fixtures_and_subcharts_are_set_aside_and_new_and_deleted_charts_reported() {
    let repository = released("1.4.2");
    for path in [
        "charts/old",
        "charts/widgets/charts/inner",
        "tests/broken",
        ".cache/hidden",
        "stable/other",
    ] {
        repository.add_chart(path, "1.0.0");
    }
    repository.release("1.4.3");
    std::fs::remove_dir_all(repository.path("charts/old")).unwrap();
    repository.add_chart("charts/fresh", "0.1.0");
    assert_eq!(
        names(&repository),
        ["hidden", "fresh", "widgets", "other", "old"]
    );
    repository
        .crdlint(&[])
        .says("the chart is new")
        .says("has been deleted");

    repository.write(
        "ct.yaml",
        "chart-dirs: [charts]\nexcluded-charts: [fresh, old]\n",
    );
    assert_eq!(names(&repository), ["widgets"]);
    repository.write(
        ".crdlint.yaml",
        "charts: ['stable/*', 'tests/*']\nexclude: [tests/broken]\n",
    );
    assert_eq!(names(&repository), ["other"]);
}

#[test]
fn from_inside_a_chart_it_is_that_chart() {
    let repository = released("1.4.2");
    repository.set_fields(&["colour"]);
    for folder in [CHART, "charts/widgets/crds"] {
        repository
            .command("crdlint")
            .current_dir(repository.path(folder))
            .run()
            .exits(1)
            .says(CHART_YAML);
    }
}

#[test]
fn an_unreadable_chart_does_not_hide_the_others() {
    let repository = released("1.4.2");
    repository.write("charts/broken/Chart.yaml", "name: [");
    repository.set_fields(&["colour"]);
    repository
        .crdlint(&[])
        .exits(2)
        .says("charts/broken/Chart.yaml")
        .says("major-bump-missing");
}

#[test]
fn a_sibling_dependency_is_read_at_its_own_tag() {
    let repository = released("1.4.2");
    let stack = |version: &str, range: &str| {
        let dependency = format!(
            "[{{name: widgets, version: '{range}', repository: 'https://charts.invalid'}}]"
        );
        let text = format!(
            "apiVersion: v2\nname: stack\nversion: {version}\ndependencies: {dependency}\n"
        );
        repository.write("charts/stack/Chart.yaml", text);
    };
    stack("3.0.0", "1.4.*");
    repository.tag("stack-3.0.0");
    repository.set_fields(&["size", "colour"]);
    repository.release("1.4.3");
    repository.set_fields(&["colour"]);
    repository.release("2.0.0");

    stack("3.0.1", "1.4.*");
    assert_eq!(
        rules(&repository.check(&["charts/stack"], 1)["changes"]),
        ["field-added"]
    );
    repository.write(
        "charts/stack/Chart.lock",
        "dependencies: [{name: widgets, version: 1.4.2}]\n",
    );
    assert_eq!(
        rules(&repository.check(&["charts/stack"], 0)["changes"]),
        NONE
    );
}

#[test]
fn a_dependency_that_only_the_work_tree_has_built_is_no_change() {
    let repository = released("1.4.1");
    let dependency =
        "dependencies: [{name: parts, version: 1.0.0, repository: 'https://charts.invalid'}]\n";
    repository.write(CHART_YAML, repository.read(CHART_YAML) + dependency);
    repository.release("1.4.2");
    repository.add_chart("../parts", "1.0.0");
    repository.write("../parts/crds/widgets.yaml", crd("parts", &["size"]));
    repository
        .command("helm")
        .args(["package", "../parts", "--destination=charts/widgets/charts"])
        .run()
        .exits(0);
    assert_eq!(rules(&repository.check(&[], 0)["changes"]), NONE);
}

#[test]
fn a_chart_in_a_renamed_folder_is_not_also_deleted() {
    let repository = released("1.4.2");
    repository.git(&["switch", "--quiet", "--create", "move"]);
    repository.git(&["mv", CHART, "charts/renamed"]);
    assert_eq!(findings(&repository.check(&[], 0)), NONE);
}

#[test]
fn a_chart_is_followed_to_a_new_folder_and_a_new_name() {
    for (folder, name) in [
        ("deploy/helm/operator", "widgets"),
        (CHART, "gizmos"),
        ("charts/gizmos", "gizmos"),
    ] {
        let repository = released("1.4.2");
        std::fs::remove_dir_all(repository.path(CHART)).unwrap();
        repository.write(
            &format!("{folder}/Chart.yaml"),
            format!("apiVersion: v2\nname: {name}\nversion: 1.4.3\n"),
        );
        repository.write(
            &format!("{folder}/crds/all.yaml"),
            crd("widgets", &["colour"]),
        );
        let chart = repository.check(&[folder], 1);
        assert_eq!(chart["against"], "git:widgets-1.4.2");
        assert!(rules(&chart["changes"]).contains(&"field-removed"));
    }
}

#[test]
fn chart_testing_s_file_may_end_in_yml() {
    let repository = released("1.4.2");
    repository.add_chart("charts/gadgets", "1.0.0");
    repository.write("ct.yml", "excluded-charts: [gadgets]\n");
    assert_eq!(names(&repository), ["widgets"]);
}

#[test]
fn a_lock_that_no_longer_fits_gives_way_to_chart_yaml() {
    let repository = released("1.0.0");
    let stack = |version: &str, range: &str| {
        let dependency =
            format!("{{name: widgets, version: '{range}', repository: 'https://charts.invalid'}}");
        let text = format!(
            "apiVersion: v2\nname: stack\nversion: {version}\ndependencies: [{dependency}]\n"
        );
        repository.write("charts/stack/Chart.yaml", text);
    };
    stack("3.0.0", "1.x.x-0");
    repository.write(
        "charts/stack/Chart.lock",
        "dependencies: [{name: widgets, version: 1.0.0}]\n",
    );
    repository.tag("stack-3.0.0");
    repository.set_fields(&["colour"]);
    repository.release("2.0.0");
    stack("3.0.1", "~>2.0");
    repository
        .crdlint(&["check", "charts/stack"])
        .exits(1)
        .says("field-removed")
        .says("no longer fits");
}

#[test]
fn a_moved_chart_is_found_at_a_named_baseline_and_is_not_deleted() {
    let repository = Sandbox::repository();
    repository.add_chart("deploy/helm/widgets", "1.4.2");
    repository.tag("widgets-1.4.2");
    repository.git(&["rm", "-r", "deploy"]);
    repository.add_chart("charts/gizmos", "1.4.3");
    repository.write(
        "charts/gizmos/crds/widgets.yaml",
        crd("widgets", &["colour"]),
    );
    assert_eq!(
        repository.check(&["--against=widgets-1.4.2"], 1)["old_version"],
        "1.4.2"
    );
}
