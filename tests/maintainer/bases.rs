use super::*;
use crate::common::Run;

/// Makes the present commit the tip of `origin/main`.
fn push(repository: &Sandbox) {
    repository.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
}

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
fn a_shipped_fault_is_judged_only_on_request() {
    let repository = released("1.4.1");
    repository.set_fields(&["size", "colour"]);
    repository.release("1.4.2");
    assert_eq!(findings(&repository.check(&[], 0)), NONE);
    repository.write("charts/widgets/values.yaml", "a: 1\n");
    assert_eq!(findings(&repository.check(&[], 0)), NONE);

    assert_eq!(
        findings(&repository.check(&["--against=widgets-1.4.1"], 1)),
        BOTH
    );
    repository
        .command("crdlint")
        .env("GITHUB_REF", "refs/tags/widgets-1.4.2")
        .run()
        .exits(1);
    repository
        .command("crdlint")
        .env("CI_COMMIT_TAG", "gadgets-1.4.2")
        .run()
        .exits(0);
    repository
        .crdlint(&["notes"])
        .exits(0)
        .says("colour")
        .says("1.4.2");
    repository
        .crdlint(&["plan"])
        .exits(0)
        .says("Apply widgets.example.com.");
}

#[test]
fn a_pre_release_is_judged_against_the_last_stable_release() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.release("1.5.0-rc.1");
    repository.check(&[], 0);
    repository.set_version("1.5.0-rc.2");
    let chart = repository.check(&[], 1);
    assert_eq!(
        [&chart["old_version"], &chart["bump"]["suggested_version"]],
        ["1.4.2", "2.0.0-rc.2"]
    );
}

#[test]
fn a_backport_is_compared_with_its_own_series_and_needs_a_waiver() {
    let repository = released("1.4.2");
    repository.release("2.0.0");
    repository.git(&["checkout", "-b", "release-1", "widgets-1.4.2"]);
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.4.3");
    let chart = repository.check(&[], 1);
    assert_eq!(
        (&chart["old_version"], &chart["bump"]["suggested_version"]),
        (&"1.4.2".into(), &Value::Null)
    );

    let waiver = chart["findings"][0]["help"]
        .as_str()
        .unwrap()
        .lines()
        .nth(1)
        .unwrap();
    repository.write(
        ".crdlint.yaml",
        waiver.trim().replace("\"\"", "A security fix"),
    );
    assert_eq!(
        findings(&repository.check(&[], 1)),
        ["upgrade-notes-missing"]
    );
    repository.crdlint(&["fix"]).exits(0);
    assert!(repository.read(CHART_YAML).contains("1.4.3"));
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
fn with_no_tags_or_stale_ones_the_merge_base_is_used() {
    for stale_tag in [false, true] {
        let repository = Sandbox::repository();
        repository.add_chart(CHART, "1.0.0");
        repository.tag(if stale_tag { "widgets-1.0.0" } else { "start" });
        repository.set_fields(&["size", "colour"]);
        repository.set_version("1.4.2");
        repository.commit("Upstream work");
        push(&repository);
        repository.git(&["checkout", "-b", "feature"]);
        repository
            .crdlint(&[])
            .exits(0)
            .says("no commit of its own");
        repository.set_fields(&["size", "colour", "shape"]);
        repository.commit("Add shape");
        let chart = repository.check(&[], 1);
        assert_eq!(
            (&chart["old_version"], rules(&chart["changes"])),
            (&"1.4.2".into(), vec!["field-added"])
        );
        repository
            .crdlint(&["--target-branch=nowhere"])
            .exits(2)
            .says("nowhere");
    }
}

#[test]
fn an_unreleased_change_on_the_target_branch_is_not_this_branchs_fault() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.commit("Merged with no bump");
    push(&repository);
    repository
        .crdlint(&[])
        .exits(0)
        .says("on origin/main already");
    repository.check(&[CHART], 1);
    repository.set_version("1.4.3");
    assert_eq!(findings(&repository.check(&[], 1)), BOTH);
}

#[test]
fn work_committed_to_a_branch_with_no_remote_is_still_checked() {
    let repository = released("1.4.2");
    repository.set_fields(&["size", "colour"]);
    repository.set_version("1.4.3");
    repository.commit("Add colour");
    assert_eq!(findings(&repository.check(&[], 1)), BOTH);
}

#[test]
fn a_shallow_clone_without_the_base_says_how_to_fetch_it() {
    let repository = released("1.4.2");
    repository.set_fields(&["colour"]);
    repository.commit("Drop size");
    repository.git(&[
        "clone",
        "--depth=1",
        &format!("file://{}", repository.path(".").display()),
        "../shallow",
    ]);
    for args in [&[][..], &["--against=widgets-1.4.2"], &["history"]] {
        repository
            .command("crdlint")
            .args(args)
            .current_dir(repository.path("../shallow"))
            .run()
            .exits(2)
            .says("fetch-depth: 0");
    }
}

#[test]
fn outside_git_the_base_has_to_be_named() {
    let sandbox = Sandbox::new();
    sandbox.crdlint(&[]).exits(2).says("no chart");
    sandbox.add_chart(CHART, "1.4.2");
    sandbox.crdlint(&[]).exits(2).says("--against");
    sandbox.check(&["--against", CHART], 0);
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
    assert_eq!(names(&repository), ["fresh", "widgets", "other", "old"]);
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

#[test]
fn a_version_that_was_raised_ahead_of_its_release_keeps_the_last_tag() {
    for next in ["3.6.0", "3.5.2"] {
        let repository = released("3.5.0");
        repository.set_version(next);
        repository.commit("Raise the version");
        push(&repository);
        repository.git(&["switch", "--create", "feature"]);
        assert_eq!(repository.check(&[], 0)["against"], "git:widgets-3.5.0");
    }
}

#[test]
fn a_push_to_the_default_branch_is_not_compared_with_itself() {
    for first_tag in ["widgets-1.0.0", "start"] {
        let repository = Sandbox::repository();
        repository.add_chart(CHART, "1.0.0");
        repository.tag(first_tag);
        let before = repository.git(&["rev-parse", "HEAD"]);
        repository.set_fields(&["colour"]);
        repository.set_version("1.0.1");
        repository.commit("Drop size");
        push(&repository);
        repository.crdlint(&[]).exits(1).says("field-removed");

        repository.commit("A second commit of the same push");
        push(&repository);
        repository.write("../event.json", format!("{{\"before\": \"{before}\"}}"));
        for event in ["../event.json", "../absent.json"] {
            let mut crdlint = repository.command("crdlint");
            crdlint
                .env("GITHUB_EVENT_NAME", "push")
                .env("GITHUB_EVENT_PATH", event);
            crdlint.run().exits(1).says("field-removed");
        }
    }
}

#[test]
fn the_target_branch_may_have_any_name_or_else_has_to_be_named() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.0.0");
    repository.commit("Start");
    repository.git(&["branch", "--move", "stable"]);
    repository.git(&["switch", "--detach"]);
    repository.set_fields(&["colour"]);
    repository.set_version("1.0.1");
    repository.commit("Drop size");
    repository.commit("More");
    repository
        .crdlint(&[])
        .exits(1)
        .says("merge base with stable");

    repository.git(&["branch", "other", "HEAD~"]);
    repository.crdlint(&[]).exits(2).says("--target-branch");
    let mut in_queue = repository.command("crdlint");
    in_queue.env(
        "GITHUB_REF",
        "refs/heads/gh-readonly-queue/stable/pr-7-0123abc",
    );
    in_queue.run().exits(1).says("merge base with stable");
}

#[test]
fn pull_request_target_needs_the_pull_request_checked_out() {
    let repository = released("1.4.2");
    push(&repository);
    let mut crdlint = repository.command("crdlint");
    crdlint
        .env("GITHUB_EVENT_NAME", "pull_request_target")
        .env("GITHUB_BASE_REF", "main");
    crdlint.run().exits(2).says("pull_request.head.sha");
    repository.commit("The pull request");
    crdlint.run().exits(0);
}

#[test]
fn a_partial_clone_says_how_to_complete_it() {
    let repository = released("1.4.2");
    repository.set_fields(&["colour"]);
    repository.set_version("1.4.3");
    repository.commit("Drop size");
    repository.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", repository.path(".").display());
    for (filter, clone) in [
        ("--filter=blob:none", "../blobless"),
        ("--filter=tree:0", "../treeless"),
    ] {
        repository.git(&["clone", filter, &origin, clone]);
        let mut crdlint = repository.command("crdlint");
        crdlint.current_dir(repository.path(clone));
        crdlint
            .run()
            .exits(2)
            .says("git fetch --refetch --no-filter --tags");
        repository.git(&["-C", clone, "fetch", "--refetch", "--no-filter", "--tags"]);
        crdlint.run().exits(1).says("field-removed");
    }
}

#[test]
fn a_file_in_git_lfs_is_read_from_its_store_or_named() {
    let repository = Sandbox::repository();
    repository.add_chart(CHART, "1.4.2");
    let hash = "ab".repeat(32);
    repository.write(
        CRD,
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 9\n"),
    );
    repository.release("1.4.2");
    repository.set_version("1.4.3");
    repository.crdlint(&[]).exits(2).says("git lfs");
    repository.set_fields(&["colour"]);
    repository.crdlint(&[]).exits(2).says("git lfs fetch");
    repository.write(
        &format!(".git/lfs/objects/ab/ab/{hash}"),
        crd("widgets", &["size"]),
    );
    repository.crdlint(&[]).exits(1).says("field-removed");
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
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let repository = released("1.4.1");
    repository.add_chart("charts/gadgets", "1.0.0");
    repository.release("1.4.2");
    repository.git(&["sparse-checkout", "set", "--no-cone", CHART_YAML]);
    repository.set_version("1.4.3");
    let chart = repository.check(&[], 0);
    assert_eq!(chart["crds"][0]["status"], "unchanged");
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

#[test]
fn a_push_answers_for_an_unreleased_change_that_it_brings() {
    let repository = released("1.4.2");
    repository.set_fields(&["colour"]);
    repository.commit("Drop size");
    push(&repository);
    let mut in_ci = repository.command("crdlint");
    in_ci.env("CI", "true").run().exits(1).says("field-removed");
    repository.release("1.4.3");
    push(&repository);
    in_ci
        .arg("--verbose")
        .run()
        .exits(1)
        .says("the release before this one");
}
