//! What a person sees: the text report, `diff`, `explain` and the manual.

use std::process::Stdio;

use serde_json::json;

use super::{add_fields, example};
use crate::common::{BINARY, Run, Sandbox, crdlint};

const OLD: &str = "old/crds/widgets.yaml";
const NEW: &str = "new/crds/widgets.yaml";

#[test]
fn five_hundred_changes_fit_a_screen_or_two() {
    let sandbox = example();
    add_fields(
        &sandbox,
        OLD,
        (0..250).map(|n| (format!("gone{n}"), json!({"type": "string"}))),
    );
    add_fields(
        &sandbox,
        NEW,
        (0..248).map(|n| (format!("added{n}"), json!({"type": "integer"}))),
    );
    let folded = sandbox
        .crdlint(&["new", "--against", "old"])
        .exits(1)
        .stdout;
    // Nothing milder takes the room of a breaking change.
    assert!(!folded.contains("compatible["), "{folded}");
    assert!(
        folded.starts_with("failed: widgets 1.4.2 -> 1.5.0") && folded.lines().count() < 90,
        "{folded}"
    );
    let changes = |text: &str| {
        text.lines()
            .filter(|line| line.starts_with("breaking[") || line.starts_with("compatible["))
            .count()
    };
    assert!(
        folded.contains(&format!("\n{} more changes: ", 500 - changes(&folded))),
        "{folded}"
    );
    assert_eq!(
        changes(
            &sandbox
                .crdlint(&["new", "--against", "old", "--all"])
                .stdout
        ),
        500
    );
}

#[test]
fn a_change_that_repeats_across_crds_is_told_once() {
    let sandbox = example();
    for (side, n) in ["old", "new"]
        .into_iter()
        .flat_map(|side| (0..5).map(move |n| (side, n)))
    {
        let crd = sandbox
            .read(&format!("{side}/crds/widgets.yaml"))
            .replace("example.com", &format!("e{n}.example"));
        sandbox.write(&format!("{side}/crds/{n}.yaml"), crd);
    }
    let text = sandbox
        .crdlint(&["diff", "old", "new"])
        .exits(0)
        .says("widgets.e4.example and widgets.example.com")
        .stdout;
    assert_eq!(text.matches("breaking[").count(), 1, "{text}");
}

#[test]
fn charts_with_nothing_to_tell_share_a_line() {
    let repository = super::released();
    for name in ["a", "b", "c", "d"] {
        repository.write(
            &format!("charts/{name}/Chart.yaml"),
            format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"),
        );
        repository.commit("Release");
        repository.git(&["tag", &format!("{name}-1.0.0")]);
    }
    assert!(
        repository
            .crdlint(&[])
            .exits(0)
            .stdout
            .starts_with("passed: 5 charts with no CRD changes")
    );
    repository.copy("fixtures/example/new", super::CHART);
    let text = repository
        .crdlint(&[])
        .exits(1)
        .says("passed: 4 charts with no CRD changes: a, b, c and d")
        .stdout;
    assert!(
        text.starts_with("failed: 1 of 5 charts\n\nfailed: widgets"),
        "{text}"
    );
    repository
        .crdlint(&["--all"])
        .says("charts/d against git:d-1.0.0");
}

#[test]
fn the_ignore_entries_work_as_printed() {
    let sandbox = example();
    let text = sandbox
        .crdlint(&["new", "--against=old", "--all"])
        .exits(1)
        .stdout;
    let entry = text
        .lines()
        .rfind(|line| line.contains("ignore: ["))
        .unwrap();
    sandbox.write(
        ".crdlint.yaml",
        entry.trim().replace(r#""""#, "nobody runs so many"),
    );
    sandbox
        .crdlint(&["new", "--against=old"])
        .says("ignored: nobody runs so many")
        .says("1 ignored");
}

#[test]
fn diff_fails_only_on_request() {
    let sandbox = example();
    sandbox
        .crdlint(&["diff", OLD, NEW])
        .exits(0)
        .says("breaking[");
    sandbox
        .crdlint(&["diff", OLD, NEW, "--fail-on", "risky"])
        .exits(1);
    sandbox
        .crdlint(&["diff", OLD, OLD, "--fail-on", "cosmetic"])
        .exits(0)
        .says("unchanged");
    sandbox
        .crdlint(&["diff", OLD, "absent.yaml"])
        .exits(2)
        .says("absent.yaml");
    sandbox
        .crdlint(&["diff", "-", "-"])
        .exits(2)
        .says("standard input");
    let piped = sandbox
        .command(BINARY)
        .args(["diff", "-", NEW, "--format=json"])
        .feed(&sandbox.read(OLD))
        .chart();
    assert_eq!(
        (&piped["impact"], &piped["name"], &piped["findings"]),
        (&json!("breaking"), &json!(null), &json!([]))
    );
}

#[test]
fn diff_reads_a_git_ref_beside_either_side() {
    let repository = super::unannounced();
    let impact = |old, new| {
        repository
            .crdlint(&["diff", old, new, "--format=json"])
            .exits(0)
            .chart()["impact"]
            .clone()
    };
    assert_eq!(impact("git:main", super::CHART), "breaking");
    assert_eq!(impact(super::CHART, "git:main"), "breaking");
    assert_eq!(impact("git:main", super::CRD), "breaking");
    assert_eq!(
        impact("git:main:charts/widgets", "git:widgets-1.4.2"),
        "none"
    );
}

#[test]
fn diff_shows_the_words_that_changed() {
    let sandbox = example();
    for (file, unit) in [(OLD, "seconds"), (NEW, "minutes")] {
        add_fields(
            &sandbox,
            file,
            [(
                "wait".into(),
                json!({"type": "integer", "description": format!("In {unit} only")}),
            )],
        );
    }
    sandbox
        .crdlint(&["diff", OLD, NEW])
        .says("diff: In [-seconds-]{+minutes+} only");
}

#[test]
fn a_witness_is_a_line_or_on_request_the_whole_object() {
    let sandbox = example();
    assert!(
        !sandbox
            .crdlint(&["diff", OLD, NEW])
            .says("example: ")
            .stdout
            .contains("apiVersion")
    );
    sandbox
        .crdlint(&["diff", OLD, NEW, "--witnesses"])
        .says(r#""apiVersion": "example.com/v1""#);
}

#[test]
fn colour_is_for_a_terminal_or_on_request() {
    let sandbox = example();
    let coloured = |flags: &[&str], variables: &[(&str, &str)]| {
        let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
        let mut command = sandbox.command("python3");
        command
            .args(["-c", on_terminal, BINARY, "diff", OLD, NEW])
            .args(flags)
            .env("TERM", "xterm");
        command
            .envs(variables.iter().copied())
            .run()
            .says("breaking")
            .stdout
            .contains('\u{1b}')
    };
    assert!(coloured(&[], &[]));
    assert!(!coloured(&[], &[("NO_COLOR", "1")]) && !coloured(&["--color=never"], &[]));
    assert!(!coloured(&["--format=json", "--color=always"], &[]));
    assert!(
        !sandbox
            .crdlint(&["diff", OLD, NEW])
            .stdout
            .contains('\u{1b}')
    );
    assert!(
        sandbox
            .crdlint(&["diff", OLD, NEW, "--color=always"])
            .stdout
            .contains('\u{1b}')
    );
}

#[test]
fn slow_work_shows_progress_on_a_terminal_and_takes_it_away() {
    let url = crate::common::http::serve(|_| {
        std::thread::sleep(std::time::Duration::from_millis(1500));
        (404, Vec::new())
    });
    let sandbox = example();
    let arguments = ["diff", &format!("{url}/a.tgz"), "new"];
    let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    let mut command = sandbox.command("python3");
    command
        .args(["-c", on_terminal, BINARY])
        .args(arguments)
        .env("TERM", "xterm");
    let screen = command.run().says("comparing CRDs").stdout;
    let (_, after_last_erase) = screen.rsplit_once("\u{1b}[2K").unwrap();
    assert!(
        after_last_erase.contains("error") && !after_last_erase.contains("comparing"),
        "{screen:?}"
    );
    let piped = sandbox.crdlint(&arguments).exits(2);
    assert!(piped.stderr.starts_with("error: "), "{}", piped.stderr);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = example();
    let output = sandbox
        .command(BINARY)
        .args(["new", "--against=old"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn an_interrupt_leaves_no_temporary_files() {
    let (asked, waiting) = std::sync::mpsc::channel();
    let (_hold, held) = std::sync::mpsc::channel::<()>();
    let url = crate::common::http::serve(move |_| {
        let _ = (asked.send(()), held.recv());
        (404, Vec::new())
    });
    let sandbox = example();
    let temporary = || std::fs::read_dir(sandbox.path("../tmp")).unwrap().count();
    let mut command = sandbox.command(BINARY);
    let mut child = command
        .args(["diff", &format!("{url}/a.tgz"), "new"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    waiting
        .recv_timeout(std::time::Duration::from_secs(60))
        .unwrap();
    assert!(temporary() > 0);
    sandbox
        .command("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .run()
        .exits(0);
    assert_eq!((child.wait().unwrap().code(), temporary()), (Some(130), 0));
}

#[test]
fn an_error_holds_no_control_characters() {
    let ran = crdlint(&["diff", "a\u{1b}[2J", "b\u{1b}[2J"])
        .exits(2)
        .says(r"\u{1b}[2J");
    assert!(ran.stdout.is_empty() && !ran.stderr.contains('\u{1b}'));
}

#[test]
fn explain_knows_every_rule_and_guesses_at_a_slip() {
    let (list, rules) = (
        crdlint(&["explain"]).exits(0).stdout,
        crdlint(&["explain", "--format=json"]).json(),
    );
    assert_eq!(
        rules.as_array().unwrap().len(),
        std::fs::read_dir(crate::common::project("rules"))
            .unwrap()
            .count()
    );
    assert!(
        rules
            .as_array()
            .unwrap()
            .iter()
            .all(|rule| list.contains(rule["summary"].as_str().unwrap()))
    );
    crdlint(&["explain", "crd-invalid"])
        .exits(0)
        .says("crd-invalid (error)")
        .says("What to do");
    crdlint(&["explain", "crd-invalud"])
        .exits(2)
        .says("did you mean crd-invalid?");
}

#[test]
fn bash_completes_and_the_manual_has_every_command() {
    let complete = r#"eval "$(crdlint completions bash)"; COMP_WORDS=(crdlint diff --fa); COMP_CWORD=2
        _crdlint crdlint --fa diff; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        Sandbox::new()
            .command("bash")
            .args(["-c", complete])
            .run()
            .exits(0)
            .stdout,
        "--fail-on\n"
    );
    crdlint(&["man"])
        .exits(0)
        .says(".TH crdlint 1")
        .says("CRDLINT PREFLIGHT")
        .says(r"\-\-fail\-on")
        .says(r"\-\-format");
}

#[test]
fn a_flag_that_a_command_does_not_use_is_named() {
    let sandbox = super::example();
    let diff = sandbox.crdlint(&[
        "--config=missing.yaml",
        "diff",
        "old",
        "new",
        "--old-version=banana",
        "--all",
    ]);
    assert_eq!(
        diff.exits(0).stderr,
        "warning: --config has no effect on `crdlint diff`\nwarning: --old-version has no effect on `crdlint diff`\n"
    );
    sandbox
        .crdlint(&["man", "--format=json"])
        .exits(0)
        .says("--format has no effect");
    let check = sandbox.crdlint(&["new", "--against=old", "--old-version=1.4.2", "--verbose"]);
    assert_eq!(check.exits(1).stderr, "");
}

#[test]
fn a_mistyped_command_gets_a_suggestion_unless_it_is_a_chart() {
    let sandbox = super::example();
    sandbox
        .crdlint(&["chek"])
        .exits(2)
        .says("did you mean `crdlint check`?");
    sandbox
        .crdlint(&["--all", "prefligth", "new", "--release=a"])
        .exits(2)
        .says("`crdlint preflight`");
    sandbox.copy("fixtures/example/old", "plans");
    sandbox.crdlint(&["plans", "--against=old"]).exits(0);
}
