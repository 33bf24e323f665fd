//! The Action's script, on the checkout that GitHub makes for a pull request, with a stand-in for the comment API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::formats::step_outputs;
use super::{CHART, released, snippet, unannounced, yaml};
use crate::common::http::{self, Request};
use crate::common::{BINARY, Ran, Run, Sandbox, project};

type Comments = Arc<Mutex<Vec<Value>>>;

/// A pull request's comments. The token `write` may change them, and `read` may not.
fn comment_api(comments: Comments) -> String {
    http::serve(
        move |Request {
                  method,
                  path,
                  headers,
                  body,
              }| {
            let mut comments = comments.lock().unwrap();
            let text = || serde_json::from_slice::<Value>(&body).unwrap()["body"].clone();
            let path = path
                .strip_prefix("/repos/example/charts/issues/")
                .unwrap_or_default();
            let page = path
                .strip_prefix("7/comments?per_page=100&page=")
                .map(|page| page.parse::<usize>().unwrap());
            let (status, reply) = match (method.as_str(), headers["authorization"].as_str(), page) {
                ("GET", "Bearer write" | "Bearer read", Some(page)) => (
                    200,
                    json!(comments.chunks(100).nth(page - 1).unwrap_or_default()),
                ),
                ("POST", "Bearer write", _) if path == "7/comments" => {
                    let comment = json!({"id": comments.len(), "body": text(), "user": {"login": "ci[bot]", "type": "Bot"}});
                    comments.push(comment);
                    (201, json!({}))
                }
                ("PATCH", "Bearer write", _) => {
                    comments[path
                        .strip_prefix("comments/")
                        .unwrap()
                        .parse::<usize>()
                        .unwrap()]["body"] = text();
                    (200, json!({}))
                }
                _ => (
                    403,
                    json!({"message": "Resource not accessible by integration"}),
                ),
            };
            (status, reply.to_string().into_bytes())
        },
    )
}

struct Job {
    ran: Ran,
    outputs: HashMap<String, String>,
    runner: Sandbox,
}

/// Commits the branch, and runs the Action on one commit: the branch's merge into `main`.
fn pull_request(origin: &Sandbox, comments: &Comments, with: &[(&str, &str)]) -> Job {
    let head = origin.commit("Work on the chart");
    let merge = origin.git(&[
        "commit-tree",
        "-m",
        "Merge",
        "-p",
        "main",
        "-p",
        &head,
        "HEAD^{tree}",
    ]);
    origin.git(&["update-ref", "refs/pull/7/merge", &merge]);
    let runner = checkout(origin, "refs/pull/7/merge", "refs/remotes/pull/7/merge");
    let event = [
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_REF", "refs/pull/7/merge"),
    ];
    runner.write("../home/event.json", r#"{"pull_request": {"number": 7}}"#);
    run_action(runner, &event, comments, with)
}

/// The one commit `source`, under the name `local`, as `actions/checkout` leaves it.
fn checkout(origin: &Sandbox, source: &str, local: &str) -> Sandbox {
    let runner = Sandbox::repository();
    runner.git(&[
        "remote",
        "add",
        "origin",
        &format!("file://{}", origin.path("").display()),
    ]);
    runner.git(&[
        "fetch",
        "--quiet",
        "--no-tags",
        "--depth=1",
        "origin",
        &format!("+{source}:{local}"),
    ]);
    runner.git(&["checkout", "--quiet", "--detach", local]);
    runner
}

fn run_action(
    runner: Sandbox,
    event: &[(&str, &str)],
    comments: &Comments,
    with: &[(&str, &str)],
) -> Job {
    runner.write("../home/outputs", "");

    let action = yaml(&std::fs::read_to_string(project("action.yml")).unwrap());
    let (step, mut command) = (&action["runs"]["steps"][0], runner.command("bash"));
    let with: HashMap<_, _> = [("binary", BINARY), ("token", "write")]
        .iter()
        .chain(with)
        .copied()
        .collect();
    for (variable, expression) in step["env"].as_object().unwrap() {
        let input = expression
            .as_str()
            .unwrap()
            .trim_matches(['$', '{', '}', ' '])
            .strip_prefix("inputs.");
        let value = input.and_then(|input| {
            with.get(input)
                .copied()
                .or(action["inputs"][input]["default"].as_str())
        });
        command.env(variable, value.unwrap_or_default());
    }
    command.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_REPOSITORY", "example/charts"),
    ]);
    command.envs(event.iter().copied());
    for (variable, file) in [
        ("EVENT_PATH", "event.json"),
        ("OUTPUT", "outputs"),
        ("STEP_SUMMARY", "summary"),
    ] {
        command.env(
            format!("GITHUB_{variable}"),
            runner.path("../home").join(file),
        );
    }
    command
        .env("GITHUB_API_URL", comment_api(comments.clone()))
        .env("GITHUB_ACTION_PATH", project(""));
    let ran = command
        .args(["-e", "-c", step["run"].as_str().unwrap()])
        .run();
    Job {
        ran,
        outputs: step_outputs(&runner.read("../home/outputs")),
        runner,
    }
}

fn bodies(comments: &Comments) -> Vec<String> {
    comments
        .lock()
        .unwrap()
        .iter()
        .map(|comment| comment["body"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn fails_then_passes_after_fix_and_keeps_one_comment() {
    let (origin, comments) = (unannounced(), Comments::default());
    let job = pull_request(&origin, &comments, &[]);
    job.ran
        .exits(1)
        .says("::error file=charts/widgets/Chart.yaml,line=4,title=crdlint major-bump-missing::");
    assert_eq!(
        (
            &*job.outputs["required-bump"],
            &*job.outputs["suggested-version"]
        ),
        ("major", "2.0.0")
    );
    assert!(job.outputs["note"].contains("kubectl apply"));
    assert!(
        job.runner
            .read(&job.outputs["report"])
            .contains("schema_version")
    );
    assert!(
        job.runner
            .read("../home/summary")
            .starts_with("## crdlint: failed")
    );
    assert_eq!(job.runner.git(&["status", "--porcelain"]), "");
    let action = yaml(&std::fs::read_to_string(project("action.yml")).unwrap());
    assert!(
        action["outputs"]
            .as_object()
            .unwrap()
            .keys()
            .all(|name| job.outputs.contains_key(name))
    );
    assert!(matches!(&bodies(&comments)[..], [body] if body.contains("## crdlint: failed")));

    origin.crdlint(&["fix"]).exits(0);
    pull_request(&origin, &comments, &[]).ran.exits(0);
    assert!(matches!(&bodies(&comments)[..], [body] if body.contains("## crdlint: passed")));
}

#[test]
fn finds_its_comment_on_a_later_page_and_leaves_a_quotation_alone() {
    let (origin, comments) = (unannounced(), Comments::default());
    pull_request(&origin, &comments, &[]).ran.exits(1);
    let quoted = bodies(&comments).remove(0);
    let comment = |id| json!({"id": id, "body": quoted, "user": {"login": "a", "type": if id < 120 { "User" } else { "Bot" }}});
    *comments.lock().unwrap() = (0..=120).map(comment).collect();

    pull_request(&origin, &comments, &[("base", "no-such-ref")])
        .ran
        .exits(2);
    let mut after = bodies(&comments);
    assert!(after.pop().unwrap().contains("not checked"));
    assert_eq!(after, vec![quoted; 120]);
}

#[test]
fn a_fork_gets_the_verdict_without_a_comment() {
    let (origin, comments) = (unannounced(), Comments::default());
    let job = pull_request(
        &origin,
        &comments,
        &[("token", "read"), ("base", "main"), ("charts", CHART)],
    );
    job.ran
        .exits(1)
        .says("::error file=")
        .says("left no comment");
    assert!(
        job.runner
            .read("../home/summary")
            .contains("major-bump-missing")
    );
    origin.crdlint(&["fix"]).exits(0);
    pull_request(&origin, &comments, &[("token", "read")])
        .ran
        .exits(0);
    assert!(bodies(&comments).is_empty());
}

#[test]
fn no_comment_without_news_or_when_switched_off() {
    let comments = Comments::default();
    let innocent = released();
    innocent.git(&["switch", "--quiet", "--create", "feature"]);
    innocent.write("README.md", "Charts\n");
    pull_request(&innocent, &comments, &[]).ran.exits(0);
    pull_request(&unannounced(), &comments, &[("comment", "false")])
        .ran
        .exits(1);
    assert!(bodies(&comments).is_empty());
}

#[test]
fn a_branch_that_touches_no_crd_gets_no_comment_on_the_backlog() {
    let (origin, comments) = (unannounced(), Comments::default());
    origin.write(".crdlint.yaml", "releasing: later\n");
    origin.git(&["checkout", "main", "--", &format!("{CHART}/Chart.yaml")]);
    origin.commit("Change the CRD");
    origin.git(&["branch", "--force", "main"]);
    origin.write(&format!("{CHART}/README.md"), "Widgets\n");
    let job = pull_request(&origin, &comments, &[]);
    job.ran.exits(0).says("that the target branch has already");
    assert!(bodies(&comments).is_empty());
}

#[test]
fn the_push_of_an_annotated_tag_gets_its_history_without_a_warning() {
    let origin = unannounced();
    let commit = origin.commit("Release 1.5.0");
    origin.git(&["tag", "--annotate", "--message=Release", "widgets-1.5.0"]);
    let tag = "refs/tags/widgets-1.5.0";
    let runner = checkout(&origin, &commit, tag);
    runner.write("../home/event.json", "{}");
    let event = [("GITHUB_EVENT_NAME", "push"), ("GITHUB_REF", tag)];
    let job = run_action(runner, &event, &Comments::default(), &[]);
    let log = job.ran.exits(1).says("against git:widgets-1.4.2").stdout;
    assert!(!log.contains("could not fetch"), "{log}");
}

#[test]
fn a_review_comments_on_each_bump_and_fails_one_that_leaves_a_crd_old() {
    let charts = super::example();
    for (chart, version) in [("old", "1.4.2"), ("old", "1.4.3"), ("new", "1.5.0")] {
        let package = ["package", chart, "--destination=site", "--version", version];
        charts.command("helm").args(package).run().exits(0);
    }
    let url = http::serve_folder(charts.path("site"));
    charts
        .command("helm")
        .args(["repo", "index", "site", "--url", &url])
        .run()
        .exits(0);
    let origin = Sandbox::repository();
    let deploy = |version: &str| {
        let helmfile = format!(
            "repositories: [{{name: shop, url: '{url}'}}]\nreleases:\n- name: widgets\n  chart: shop/widgets\n  version: {version}\n"
        );
        origin.write("helmfile.yaml", helmfile);
    };
    deploy("1.4.2");
    origin.commit("Deploy widgets");
    origin.git(&["switch", "--quiet", "--create", "bump"]);
    let comments = Comments::default();
    let review = || pull_request(&origin, &comments, &[("command", "review")]).ran;

    origin.write("README.md", "Our cluster\n");
    review().exits(0);
    assert!(bodies(&comments).is_empty());

    deploy("1.4.3");
    review().exits(0);
    let comment = bodies(&comments).remove(0);
    let (_marker, text) = comment.split_once('\n').unwrap();
    assert!(
        text.lines().count() == 1 && text.contains("1.4.3"),
        "{text}"
    );

    deploy("1.5.0");
    review()
        .exits(1)
        .says("::error file=helmfile.yaml,line=5,title=crdlint crd-not-upgraded::");
    assert!(matches!(&bodies(&comments)[..], [body] if body.contains("crdlint: failed")));
}

#[test]
fn only_check_and_review_can_be_run() {
    let job = pull_request(&unannounced(), &Comments::default(), &[("command", "fix")]);
    job.ran.exits(2).says("must be check or review");
}

#[test]
fn inputs_are_only_words() {
    let (origin, odd) = (
        unannounced(),
        "--all $(touch made) `touch made`; touch made",
    );
    for input in ["charts", "base", "policy"] {
        let job = pull_request(&origin, &Comments::default(), &[(input, odd)]);
        job.ran.exits(2).says("touch made");
        assert!(!job.runner.path("made").exists());
    }
}

#[test]
fn the_documented_workflows_pass_actionlint_and_match_the_action() {
    let repository = Sandbox::repository();
    repository.write(
        "crdlint/action.yml",
        std::fs::read(project("action.yml")).unwrap(),
    );
    for (index, (page, text)) in [
        ("docs/ci.md", "pull-requests: write"),
        ("docs/ci.md", "command: review"),
        ("docs/ci.md", "upload-sarif"),
    ]
    .iter()
    .enumerate()
    {
        // For an action in the repository, actionlint checks its definition, inputs and outputs too.
        let workflow = snippet(page, text).replace("OWNER/crdlint@REF", "./crdlint");
        repository.write(&format!(".github/workflows/{index}.yml"), workflow);
    }
    repository.command("actionlint").run().exits(0);
}
