//! Which release or commit a chart is compared with.

use super::*;
use crate::common::Run;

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
