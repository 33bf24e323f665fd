use super::*;
use crate::common::Run;

fn with_a_past() -> Sandbox {
    let repository = released("1.0.0");
    repository.release("1.1.0");
    repository.set_fields(&["size", "colour"]);
    repository.release("1.1.1");
    repository.write(CRD, "kind: [");
    repository.release("1.2.0");
    repository.set_fields(&["colour"]);
    repository.release("2.0.0-rc.1");
    repository.write(UPGRADE, format!("## 2.0.0\n\n`size` is gone. {APPLY}"));
    repository.release("2.0.0");
    repository
}

#[test]
fn each_release_is_judged_and_an_unreadable_one_stepped_over() {
    let report = with_a_past()
        .crdlint(&["history", "--format=json"])
        .exits(2)
        .json();
    let line = |it: &Value| {
        format!(
            "{} {} {} {:?}",
            it["old_version"],
            it["new_version"],
            it["error"].is_string(),
            findings(it)
        )
    };
    let lines: Vec<String> = report["charts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| line(it).replace('"', ""))
        .collect();
    let wanted = [
        "null 1.0.0 false []",
        "1.0.0 1.1.0 false []",
        "1.1.0 1.1.1 false [major-bump-missing, upgrade-notes-missing]",
        "null 1.2.0 true []",
        "1.1.1 2.0.0 false []",
    ];
    assert_eq!(lines, wanted);
}

#[test]
fn the_table_has_the_releases_that_changed_crds_and_the_totals() {
    let repository = with_a_past();
    let totals = "5 releases: 2 changed a CRD, 1 of them without a major version";
    repository
        .crdlint(&["history"])
        .says("2.0.0    1.1.1  major  breaking")
        .says("not read")
        .says("widgets .spec.size: field-removed")
        .says(totals);
    repository
        .crdlint(&["history", "--format=markdown"])
        .says("| 1.1.1 | 1.1.0 | patch | compatible | stale | no |");
    repository
        .crdlint(&["history", "--from=1.1.1", "--to=1.1.1"])
        .exits(1)
        .says("1 release: 1 changed");
    repository
        .crdlint(&["history", "--from=2.0.0"])
        .exits(0)
        .says("2.0.0    1.1.1");
    repository
        .crdlint(&["history", "--to=soon"])
        .exits(2)
        .says("soon");
}

#[test]
fn it_works_in_a_bare_repository_and_follows_a_chart_that_moved() {
    let repository = Sandbox::repository();
    repository.write(
        "Chart.yaml",
        "apiVersion: v2\nname: widgets\nversion: 0.9.0\n",
    );
    repository.tag("v0.9.0");
    repository.git(&["rm", "Chart.yaml"]);
    repository.add_chart("widgets", "1.0.0");
    repository.tag("v1.0.0");
    repository.git(&["rm", "-r", "widgets"]);
    repository.add_chart(CHART, "1.0.1");
    repository.set_fields(&["colour"]);
    repository.tag("v1.0.1");
    repository.git(&["clone", "--bare", ".", "../bare"]);
    repository
        .command("crdlint")
        .arg("history")
        .current_dir(repository.path("../bare"))
        .run()
        .exits(1)
        .says("3 releases");
}

#[test]
fn a_change_that_comes_with_a_sibling_dependency_is_seen() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.release("1.4.3");
    for (stack, widgets) in [("3.0.0", "1.4.2"), ("3.0.1", "1.4.3")] {
        let dependency = format!(
            "[{{name: widgets, version: {widgets}, repository: 'https://charts.invalid'}}]"
        );
        repository.write(
            "charts/stack/Chart.yaml",
            format!("apiVersion: v2\nname: stack\nversion: {stack}\ndependencies: {dependency}\n"),
        );
        repository.tag(&format!("stack-{stack}"));
    }
    repository
        .crdlint(&["history", "charts/stack"])
        .exits(1)
        .says("3.0.1    3.0.0  patch  compatible");
}

#[test]
fn a_default_that_switches_a_crd_off_is_seen() {
    let repository = released("1.0.0");
    let gated = format!(
        "{{{{ if .Values.install }}}}\n{}{{{{ end }}}}\n",
        crd("gadgets", &["size"])
    );
    repository.write("charts/widgets/templates/gadgets.yaml", gated);
    repository.write("charts/widgets/values.yaml", "install: true\n");
    repository.release("1.1.0");
    repository.write("charts/widgets/values.yaml", "install: false\n");
    repository.release("1.1.1");
    repository
        .crdlint(&["history", "--from=1.1.1"])
        .exits(1)
        .says("deletes");
}

/// Each release, with its baseline and whether it could be read.
fn steps(repository: &Sandbox, code: i32) -> Vec<String> {
    let report = repository
        .crdlint(&["history", "--format=json"])
        .exits(code)
        .json();
    let step = |it: &Value| {
        format!(
            "{}>{}",
            it["old_version"].as_str().unwrap_or(""),
            it["new_version"].as_str().unwrap()
        )
    };
    let read = report["charts"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["error"].is_null());
    read.map(step).collect()
}

#[test]
fn a_later_backport_is_no_baseline() {
    let repository = released("1.0.0");
    repository.release("1.1.0");
    repository.git(&["switch", "--create", "release-1.0", "widgets-1.0.0"]);
    repository.set_version("1.0.1");
    let mut git = repository.command("git");
    git.env("GIT_COMMITTER_DATE", "2090-01-01T12:00:00Z");
    git.args(["commit", "--all", "--message", "Backport"])
        .run()
        .exits(0);
    repository.git(&["tag", "widgets-1.0.1"]);
    assert_eq!(
        steps(&repository, 0),
        [">1.0.0", "1.0.0>1.0.1", "1.0.0>1.1.0"]
    );
}

#[test]
fn a_tag_on_the_wrong_commit_is_named_and_stepped_over() {
    let repository = released("0.9.0");
    repository.release("1.0.0");
    repository.release("2.0.0");
    repository.git(&["tag", "widgets-1.0.1"]);
    assert_eq!(
        steps(&repository, 2),
        [">0.9.0", "0.9.0>1.0.0", "1.0.0>2.0.0"]
    );
    repository.crdlint(&["history"]).says("wrong commit");
}

#[test]
fn tags_of_an_earlier_form_are_part_of_the_history() {
    let repository = released("1.0.0");
    for version in ["2.0.0", "2.1.0"] {
        repository.set_version(version);
        repository.tag(&format!("helm-v{version}"));
    }
    assert_eq!(
        steps(&repository, 0),
        [">1.0.0", "1.0.0>2.0.0", "2.0.0>2.1.0"]
    );
}
