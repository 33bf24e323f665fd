//! The source lines below errors and breaking changes.

use std::fs;

use super::example;
use crate::common::{Run, Sandbox, crdlint, project};

const OLD: &str = "old/crds/widgets.yaml";
const NEW: &str = "new/crds/widgets.yaml";
const TIGHTENED: &str = "  \
  24 | maximum: 10
     | ------- old
  24 | maximum: 5
     | ^^^^^^^ new
";

/// The example with `old` and `new` as the lines below `type: integer` of `.spec.replicas`.
fn with_keywords(old: &str, new: &str) -> Sandbox {
    let sandbox = example();
    let crd = sandbox.read(OLD);
    let (head, _) = crd.split_once("maximum: 10").unwrap();
    let indent = head.rsplit_once('\n').unwrap().1;
    for (file, lines) in [(OLD, old), (NEW, new)] {
        sandbox.write(
            file,
            format!("{head}{}\n", lines.replace('\n', &format!("\n{indent}"))),
        );
    }
    sandbox
}

/// The rows of the excerpts in a report, without their line numbers.
fn rows(report: &str) -> Vec<&str> {
    let rows = report.lines().filter_map(|row| row.split_once(" | "));
    let rows = rows.filter(|(gutter, _)| gutter.trim().chars().all(|c| c.is_ascii_digit()));
    rows.map(|(_, text)| text).collect()
}

#[test]
fn a_breaking_change_shows_both_sides_from_git_and_from_an_archive() {
    let repository = super::unannounced();
    repository.crdlint(&[]).exits(1).says(TIGHTENED);
    let sandbox = example();
    sandbox
        .command("tar")
        .args(["czf", "old.tgz", "old"])
        .run()
        .exits(0);
    sandbox.crdlint(&["diff", "old.tgz", "new"]).says(TIGHTENED);
    sandbox.write(NEW, sandbox.read(NEW).replace('\n', "\r\n"));
    sandbox.crdlint(&["diff", OLD, NEW]).says(TIGHTENED);
}

#[test]
fn errors_that_share_a_line_show_it_once() {
    let report = example().crdlint(&["new", "--against=old"]).exits(1).stdout;
    assert_eq!(
        report
            .matches("4 | version: 1.5.0\n    | ^^^^^^^\n")
            .count(),
        1,
        "{report}"
    );
}

#[test]
fn only_what_differs_is_shown() {
    for (old, new, expected) in [
        (
            "enum:\n- 1\n- 2\n- 3",
            "enum:\n- 1\n- 3",
            &["enum:", "---- old", "- 2"][..],
        ),
        (
            "minimum: 1",
            "minimum: 1\nmaximum: 3",
            &["maximum: 3", "^^^^^^^ new"],
        ),
        (
            "nullable: true",
            "title: x",
            &["nullable: true", "-------- old"],
        ),
    ] {
        let report = with_keywords(old, new).crdlint(&["diff", OLD, NEW]).stdout;
        assert_eq!(rows(&report), expected, "{report}");
    }
}

#[test]
fn a_removed_field_is_shown_from_the_old_file() {
    let sandbox = example();
    let report = sandbox
        .crdlint(&["diff", NEW, OLD])
        .says("25 | colour:")
        .stdout;
    assert_eq!(rows(&report), ["colour:", "------ old"]);
}

#[test]
fn three_changes_show_their_source_and_all_do_on_request() {
    let sandbox = example();
    let fields = (0..6).map(|n| (format!("gone{n}"), serde_json::json!({"type": "string"})));
    super::add_fields(&sandbox, OLD, fields);
    let shown = |flag| {
        sandbox
            .crdlint(&["diff", OLD, NEW, flag])
            .stdout
            .matches("- old\n")
            .count()
    };
    assert_eq!((shown("--verbose"), shown("--all")), (3, 7));
}

#[test]
fn a_template_is_shown_as_it_is_written() {
    let sandbox = with_keywords("maximum: 10", "maximum: {{ .Values.most }}");
    for side in ["old", "new"] {
        let file = format!("{side}/crds/widgets.yaml");
        sandbox.write(
            &format!("{side}/templates/widgets.yaml"),
            sandbox.read(&file),
        );
        fs::remove_file(sandbox.path(&file)).unwrap();
    }
    let report = sandbox
        .crdlint(&["diff", "old", "new", "--set=most=7"])
        .stdout;
    assert_eq!(
        rows(&report),
        [
            "maximum: 10",
            "------- old",
            "maximum: {{ .Values.most }}",
            "^^^^^^^ new"
        ]
    );
}

#[test]
fn a_line_is_cut_short_and_holds_no_control_characters() {
    let comment = format!("maximum: 5 #\t\u{202e}{}", "é".repeat(100_000));
    let report = with_keywords("maximum: 10", &comment)
        .crdlint(&["diff", OLD, NEW])
        .stdout;
    let row = rows(&report)[2];
    assert!(
        row.starts_with(r"maximum: 5 #\t\u{202e}éé") && row.ends_with("é..."),
        "{row}"
    );
    assert!(row.chars().count() < 120, "{row}");
}

#[test]
fn a_syntax_error_shows_its_line_unless_the_file_may_hold_a_secret() {
    let sandbox = with_keywords("maximum: 10", "maximum: a: b");
    sandbox
        .crdlint(&["diff", OLD, NEW])
        .exits(2)
        .says("24 | maximum: a: b\n");
    sandbox.write(NEW, "kind: Secret\nstringData:\n  password: hunter2: x\n");
    let ran = sandbox.crdlint(&["diff", OLD, NEW]).exits(2);
    assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
}

#[test]
fn every_row_of_the_schema_cases_is_the_line_of_its_side() {
    let mut shown = 0;
    for case in fs::read_dir(project("fixtures/schema")).unwrap() {
        let case = case.unwrap().path();
        let [old, new] = ["old.yaml", "new.yaml"].map(|side| case.join(side));
        if !old.exists() {
            continue;
        }
        let report = crdlint(&["diff", old.to_str().unwrap(), new.to_str().unwrap()]).stdout;
        let lines: Vec<&str> = report.lines().collect();
        for pair in lines.windows(2) {
            let file = match pair[1].rsplit_once(' ') {
                Some((head, "old")) if head.ends_with('-') => &old,
                Some((head, "new")) if head.ends_with('^') => &new,
                _ => continue,
            };
            let (number, text) = pair[0].split_once(" | ").unwrap();
            let source = fs::read_to_string(file).unwrap();
            let line = source
                .lines()
                .nth(number.trim().parse::<usize>().unwrap() - 1);
            assert!(
                line.unwrap().contains(text.trim_end_matches("...")),
                "{report}"
            );
            shown += 1;
        }
    }
    assert!(shown > 80, "{shown}");
}
