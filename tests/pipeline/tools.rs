//! pre-commit, GitLab, chart-testing and the Helm plugin, each set up as the docs say.

use super::{CRD, released, snippet, unannounced, yaml};
use crate::common::{BINARY, HELMS, Run, Sandbox, project};

/// Points the documented pre-commit configuration at a repository of hooks.
pub fn use_hook(repository: &Sandbox, hooks: &Sandbox, id: &str) {
    let config = snippet("docs/ci.md", "repos:").replace("id: crdlint", &format!("id: {id}"));
    let config = config.replace(
        "https://github.com/OWNER/crdlint",
        hooks.path("").to_str().unwrap(),
    );
    repository.write(
        ".pre-commit-config.yaml",
        config.replace("REF", &hooks.git(&["rev-parse", "HEAD"])),
    );
    repository
        .command("pre-commit")
        .arg("install")
        .run()
        .exits(0);
    repository.git(&["add", "--all"]);
}

fn hooks() -> Sandbox {
    let hooks = Sandbox::repository();
    hooks.write(
        ".pre-commit-hooks.yaml",
        std::fs::read(project(".pre-commit-hooks.yaml")).unwrap(),
    );
    hooks.commit("Offer the hooks");
    hooks
}

#[test]
fn pre_commit_stops_the_commit_until_fix() {
    let (repository, hooks) = (unannounced(), hooks());
    use_hook(&repository, &hooks, "crdlint-system");
    repository
        .command("git")
        .args(["commit", "--all", "--message=Lower the limit"])
        .run()
        .exits(1)
        .says("major-bump-missing");
    repository.crdlint(&["fix"]).exits(0);
    repository.commit("Lower the limit");
}

#[test]
fn pre_commit_sees_a_commit_that_only_deletes_a_crd() {
    let (repository, hooks) = (released(), hooks());
    use_hook(&repository, &hooks, "crdlint-system");
    repository.commit("Use the hook");
    repository.git(&["rm", "--quiet", CRD]);
    repository
        .command("git")
        .args(["commit", "--message=Drop the CRD"])
        .run()
        .exits(1)
        .says("crd-removed");
}

/// A full clone of `origin`, at its branch's new commit.
fn clone(origin: &Sandbox) -> Sandbox {
    origin.commit("Work on the chart");
    let clone = Sandbox::new();
    clone.git(&["clone", "--quiet", origin.path("").to_str().unwrap(), "."]);
    clone.git(&["remote", "set-head", "origin", "main"]);
    clone
}

#[test]
fn the_gitlab_job_fails_until_fix_and_leaves_its_reports() {
    let (origin, job) = (
        unannounced(),
        yaml(&snippet("docs/ci.md", "codequality"))["crdlint"].clone(),
    );
    assert_eq!(job["variables"]["GIT_DEPTH"], 0);
    let pipeline = |code| {
        let runner = clone(&origin);
        runner.git(&["checkout", "--quiet", "--detach"]);
        let mut command = runner.command("sh");
        command.envs([
            ("GITLAB_CI", "true"),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ]);
        command.env(
            "CI_MERGE_REQUEST_DIFF_BASE_SHA",
            origin.git(&["rev-parse", "main"]),
        );
        command
            .args(["-c", job["script"][0].as_str().unwrap()])
            .run()
            .exits(code);
        ["codequality", "junit"]
            .map(|kind| runner.read(job["artifacts"]["reports"][kind].as_str().unwrap()))
    };
    assert!(
        pipeline(1)
            .iter()
            .all(|report| report.contains("major-bump-missing"))
    );
    origin.crdlint(&["fix"]).exits(0);
    assert!(
        pipeline(0)
            .iter()
            .all(|report| !report.contains("major-bump-missing"))
    );

    // GitLab shows a merge request only what the report of its target branch lacks, so that needs one too.
    assert_eq!(
        job["rules"][1]["if"],
        "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"
    );
    let target = clone(&super::released());
    let mut command = target.command("sh");
    command.envs([
        ("GITLAB_CI", "true"),
        ("CI_COMMIT_BRANCH", "main"),
        ("CI_DEFAULT_BRANCH", "main"),
    ]);
    command
        .args(["-c", job["script"][0].as_str().unwrap()])
        .run()
        .exits(0);
    assert!(yaml(&target.read("crdlint.json")).is_array());
}

#[test]
fn chart_testing_fails_until_fix() {
    let origin = unannounced();
    origin.write("ct.yaml", snippet("docs/ci.md", "additional-commands"));
    // These three need yamale, yamllint and a forge.
    let flags = [
        "--validate-chart-schema=false",
        "--validate-yaml=false",
        "--validate-maintainers=false",
    ];
    let lint = || clone(&origin).command("ct").arg("lint").args(flags).run();
    lint().exits(1).says("major-bump-missing");
    origin.crdlint(&["fix"]).exits(0);
    lint().exits(0).says("passed: widgets");
}

/// A repository with what the plugin needs of this one.
pub fn plugin_source() -> Sandbox {
    let source = Sandbox::repository();
    for file in ["plugin.yaml", "Cargo.toml", "scripts/install.sh"] {
        source.write(file, std::fs::read(project(file)).unwrap());
    }
    source.commit("Offer the plugin");
    source
}

#[test]
fn the_plugin_fails_until_fix_with_both_helms() {
    let source = plugin_source();
    let url = format!(
        "file://{}",
        source.path("").canonicalize().unwrap().display()
    );
    for (helm, flag) in HELMS.into_iter().zip([None, Some("--verify=false")]) {
        let repository = unannounced();
        // A user's home may have a space in its path.
        let helm = || {
            let mut helm = repository.command(helm);
            helm.env("HELM_DATA_HOME", repository.path("../home/Helm data"))
                .env("CRDLINT_BINARY", BINARY);
            helm
        };
        helm()
            .args(["plugin", "install", &url])
            .args(flag)
            .run()
            .exits(0);
        let run = |args: &[&str]| helm().args(args).run();
        run(&["plugin", "list"]).says(env!("CARGO_PKG_VERSION"));
        run(&["crdlint"]).exits(1).says("major-bump-missing");
        run(&["crdlint", "fix"]).exits(0);
        run(&["crdlint"]).exits(0);
    }
}
