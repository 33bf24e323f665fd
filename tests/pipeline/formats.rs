//! Each format, held to its schema or its documented rules, on text that is awkward for all of them.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use super::{add_fields, example};
use crate::common::{self, BINARY, Ran, Run, Sandbox};

const ODD: &str = "5%0A|<b>`x` @team\n::error::a ##[group]&\u{1b}[2J](y)";
const FOLDER: &str = "new %0A,::|<b>`@team";

/// The example, with awkward text in a folder, a chart's name, a field and a value.
fn awkward() -> Sandbox {
    let sandbox = example();
    add_fields(
        &sandbox,
        "old/crds/widgets.yaml",
        [(ODD.into(), json!({"type": "string"}))],
    );
    add_fields(
        &sandbox,
        "old/crds/widgets.yaml",
        [("mode".into(), json!({"type": "string", "enum": ["a", ODD]}))],
    );
    add_fields(
        &sandbox,
        "new/crds/widgets.yaml",
        [("mode".into(), json!({"type": "string", "enum": ["a"]}))],
    );
    for side in ["old", "new"] {
        sandbox.edit(
            &format!("{side}/Chart.yaml"),
            "name: widgets",
            "name: 'w%|<b>`@team::'",
        );
    }
    std::fs::rename(sandbox.path("new"), sandbox.path(FOLDER)).unwrap();
    sandbox
}

fn check(sandbox: &Sandbox, chart: &str, format: &str) -> Ran {
    let ran = sandbox
        .crdlint(&[chart, "--against", "old", "--crds-only", "--format", format])
        .exits(1);
    assert!(!ran.stdout.contains('\u{1b}'), "{}", ran.stdout);
    ran
}

/// The example with 3,000 unlike changes.
fn huge() -> Sandbox {
    let sandbox = example();
    let fields = (0..3000).map(|n| {
        (
            format!("aFieldWithQuiteALongName{n}"),
            json!({"type": "string"}),
        )
    });
    add_fields(&sandbox, "new/crds/widgets.yaml", fields);
    sandbox
}

/// Reads `$GITHUB_OUTPUT` as the runner does.
pub fn step_outputs(text: &str) -> HashMap<String, String> {
    let (mut outputs, mut lines) = (HashMap::new(), text.lines());
    while let Some(line) = lines.next() {
        let (name, value) = match line.split_once("<<") {
            Some((name, end)) => (
                name,
                lines
                    .by_ref()
                    .take_while(|line| *line != end)
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            None => line
                .split_once('=')
                .map(|(name, value)| (name, value.into()))
                .unwrap(),
        };
        outputs.insert(name.to_owned(), value);
    }
    outputs
}

#[test]
fn json_holds_to_its_schema_and_the_schema_names_every_key() {
    let mut schema: Value =
        serde_json::from_str(include_str!("../../schemas/report.schema.json")).unwrap();
    let definitions = schema["$defs"].as_object_mut().unwrap().values_mut();
    definitions
        .filter(|part| part["properties"].is_object())
        .for_each(|part| part["additionalProperties"] = json!(false));
    let validator = jsonschema::validator_for(&schema).unwrap();
    let (sandbox, repository) = (awkward(), super::unannounced());
    repository.commit("Release 1.5.0");
    repository.git(&["tag", "widgets-1.5.0"]);
    let reports = [
        check(&sandbox, FOLDER, "json"),
        sandbox.crdlint(&[
            "diff",
            "old/crds",
            &format!("{FOLDER}/crds"),
            "--format=json",
        ]),
        repository.crdlint(&["history", "--format=json"]),
        broken().crdlint(&["--format=json"]),
    ];
    for report in reports.iter().map(Ran::json) {
        assert!(!report["charts"][0].is_null());
        validator
            .validate(&report)
            .unwrap_or_else(|error| panic!("{error} at {}", error.instance_path()));
    }
    assert!(
        reports[0].chart()["changes"]
            .to_string()
            .contains(json!(ODD).to_string().trim_matches('"'))
    );
    assert!(!validator.is_valid(&json!({"schema_version": 1, "charts": [{}]})));
}

#[test]
fn annotations_are_one_line_each_and_verdicts_come_first() {
    let sandbox = awkward();
    let log = check(&sandbox, FOLDER, "github").stdout;
    let commands: Vec<&str> = log
        .lines()
        .filter(|line| line.trim_start().starts_with("::"))
        .collect();
    assert!(
        log.lines()
            .all(|line| commands.contains(&line) || !line.contains("##["))
    );
    let mut read = Vec::new();
    for command in commands {
        let (head, message) = command[2..].split_once("::").unwrap();
        let (level, properties) = head.split_once(' ').unwrap();
        let properties: HashMap<_, _> = properties
            .split(',')
            .map(|pair| pair.split_once('=').unwrap())
            .collect();
        let file = properties["file"]
            .replace("%3A", ":")
            .replace("%2C", ",")
            .replace("%25", "%");
        let line = sandbox
            .read(&file)
            .lines()
            .nth(properties["line"].parse::<usize>().unwrap() - 1)
            .unwrap()
            .to_owned();
        read.push((
            level,
            properties["title"],
            line,
            message.replace("%0A", "\n").replace("%25", "%"),
        ));
    }
    assert_eq!(
        (read[0].0, read[0].1, &*read[0].2),
        ("error", "crdlint major-bump-missing", "version: 1.5.0")
    );
    assert!(
        read.iter()
            .any(|(level, _, line, _)| *level == "warning" && line.contains("maximum: 5"))
    );
    assert!(
        read.iter()
            .any(|(.., message)| message.contains("5%0A|<b>`x` @team\n::error::a"))
    );
}

#[test]
fn under_actions_the_format_is_github_and_keeps_within_its_limits() {
    let sandbox = huge();
    sandbox.write("summary", "x".repeat(1_000_000));
    let mut command = sandbox.command(BINARY);
    command
        .envs([
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ])
        .args(["new", "--against=old"]);
    let log = command.arg("--all").run().exits(1).stdout;
    assert_eq!(
        log.lines()
            .filter(|line| line.starts_with("::notice "))
            .count(),
        10
    );
    let summary = sandbox.read("summary");
    assert!(summary.len() <= 1 << 20 && summary.contains("## crdlint: failed"));
    assert!(
        command
            .arg("--format=json")
            .run()
            .exits(1)
            .json()
            .is_object()
    );
}

#[test]
fn a_path_in_a_variable_need_not_be_utf_8() {
    let (sandbox, name) = (example(), OsStr::from_bytes(b"summary\xff"));
    let mut command = sandbox.command(BINARY);
    command
        .env("GITHUB_STEP_SUMMARY", name)
        .args(["new", "--against=old", "--format=github"])
        .run()
        .exits(1);
    assert!(
        std::fs::read_to_string(sandbox.path(".").join(name))
            .unwrap()
            .contains("## crdlint: failed")
    );
}

#[test]
fn markdown_keeps_text_as_text() {
    let comment = check(&awkward(), FOLDER, "markdown").stdout;
    assert!(comment.starts_with("## crdlint: failed\n"));
    let (mut in_block, mut spans, mut rows) = (false, String::new(), 0);
    for event in
        pulldown_cmark::TextMergeStream::new(Parser::new_ext(&comment, Options::ENABLE_TABLES))
    {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Start(Tag::TableRow) => rows += 1,
            Event::Start(Tag::Table(_)) => spans.clear(),
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {comment}"),
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(!html.contains("<b>"), "{comment}")
            }
            Event::Text(text) => {
                assert!(in_block || !text.contains("@team"), "a mention in {text}")
            }
            Event::Code(code) => spans += &code,
            _ => {}
        }
    }
    // A bar that split a cell would push the file, which is last, out of its row.
    assert_eq!(
        spans
            .matches(&format!("{FOLDER}/crds/widgets.yaml:"))
            .count(),
        rows - 1,
        "{comment}"
    );
    assert!(spans.contains(r"5%0A|<b>`x` @team\n::error::a"));
    assert!(comment.contains("<summary>The note to paste</summary>"));
}

#[test]
fn markdown_is_cut_to_a_comment_and_counts_what_it_cut() {
    let comment = huge()
        .crdlint(&["new", "--against=old", "--format=markdown", "--all"])
        .exits(1)
        .stdout;
    assert!(
        (30_000..65_536).contains(&comment.len()),
        "{}",
        comment.len()
    );
    let shown = comment
        .lines()
        .filter(|line| line.starts_with("| compatible") || line.starts_with("| breaking"))
        .count();
    assert!(comment.contains(&format!("Cut: {} more changes.", 3002 - shown)));
    assert_eq!(
        comment.matches("<details").count(),
        comment.matches("</details>").count()
    );
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let sarif = check(&awkward(), FOLDER, "sarif").json();
    let filled =
        |value: &Value, most| (1..=most).contains(&value.as_str().unwrap().chars().count());
    assert!(filled(&sarif["$schema"], 200) && sarif["version"] == "2.1.0");
    let (driver, results) = (
        &sarif["runs"][0]["tool"]["driver"],
        sarif["runs"][0]["results"].as_array().unwrap(),
    );
    assert!(
        results[0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains("[{{rule: ")
    );
    assert!(driver["name"] == "crdlint" && results.len() >= 6);
    for result in results {
        let rule = driver["rules"]
            .as_array()
            .unwrap()
            .iter()
            .find(|rule| rule["id"] == result["ruleId"])
            .unwrap();
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|key| filled(&rule[key]["text"], 1024))
        );
        assert!(["note", "warning", "error"].contains(&result["level"].as_str().unwrap()));
        assert!(filled(&result["message"]["text"], usize::MAX));
        let place = &result["locations"][0]["physicalLocation"];
        let uri = place["artifactLocation"]["uri"].as_str().unwrap();
        assert!(
            uri.starts_with("new%20%250A%2C%3A%3A%7C%3Cb%3E%60%40team/"),
            "{uri}"
        );
        let region = ["startLine", "startColumn", "endLine", "endColumn"];
        assert!(
            region
                .iter()
                .all(|key| place["region"][key].as_u64().unwrap() > 0)
        );
        let fingerprints = &result["partialFingerprints"];
        assert!(filled(&fingerprints["crdlint/v1"], 64));
        assert!(fingerprints["primaryLocationLineHash"].is_null());
    }
}

#[test]
fn sarif_keeps_the_gravest_5000_results_and_counts_the_rest() {
    let sandbox = super::example();
    let fields = (0..5100).map(|n| (format!("added{n}"), json!({"type": "integer"})));
    super::add_fields(&sandbox, "new/crds/widgets.yaml", fields);
    let all = check(&sandbox, "new", "gitlab")
        .json()
        .as_array()
        .unwrap()
        .len();
    let sarif = check(&sandbox, "new", "sarif").json();
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(
        (results.len(), &results[0]["level"]),
        (5000, &json!("error"))
    );
    let last = &results[4999];
    let message = last["message"]["text"].as_str().unwrap();
    assert!(
        message.contains(&format!("leaves out {} notes", all - 4999)),
        "{message}"
    );
    assert_eq!(
        run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"],
        message
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().any(|rule| rule["id"] == last["ruleId"]));
}

#[test]
fn gitlab_fingerprints_are_unique_and_survive_moved_lines() {
    let sandbox = awkward();
    let read = || -> (HashSet<String>, Vec<u64>) {
        let report = check(&sandbox, FOLDER, "gitlab").json();
        let entry = |entry: &Value| {
            assert!(entry["description"].is_string() && entry["check_name"].is_string());
            assert!(
                ["info", "minor", "major", "critical", "blocker"]
                    .contains(&entry["severity"].as_str().unwrap())
            );
            let path = entry["location"]["path"].as_str().unwrap();
            assert!(
                path.starts_with(FOLDER) && sandbox.path(path).is_file(),
                "{path}"
            );
            (
                entry["fingerprint"].to_string(),
                entry["location"]["lines"]["begin"].as_u64().unwrap(),
            )
        };
        report.as_array().unwrap().iter().map(entry).unzip()
    };
    let (fingerprints, lines) = read();
    assert!(fingerprints.len() == lines.len() && lines.len() >= 6);
    for file in ["Chart.yaml", "crds/widgets.yaml"].map(|file| format!("{FOLDER}/{file}")) {
        sandbox.write(&file, format!("# Moved\n{}", sandbox.read(&file)));
    }
    let (after, moved) = read();
    assert_eq!(
        (after, moved[0], moved.last()),
        (
            fingerprints,
            lines[0] + 1,
            lines.last().map(|line| line + 1).as_ref()
        )
    );
}

#[test]
fn junit_is_well_formed_and_its_counts_are_true() {
    let xml = check(&awkward(), FOLDER, "junit").stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let named = |name| {
        document
            .descendants()
            .filter(|node| node.has_tag_name(name))
            .collect::<Vec<_>>()
    };
    let (suite, cases, failures) = (named("testsuite")[0], named("testcase"), named("failure"));
    assert_eq!(suite.attribute("tests").unwrap(), cases.len().to_string());
    assert_eq!(
        (suite.attribute("failures"), failures.len()),
        (Some("2"), 2)
    );
    assert_eq!(
        cases
            .iter()
            .map(|case| case.attribute("name").unwrap())
            .collect::<HashSet<_>>()
            .len(),
        cases.len()
    );
    assert!(
        cases
            .iter()
            .all(|case| case.attribute("classname").unwrap().contains(FOLDER))
    );
    assert!(failures[0].text().unwrap().contains("2.0.0"));
    assert!(
        named("system-out")[0]
            .text()
            .unwrap()
            .contains("5%0A|<b>`x` @team")
    );
}

#[test]
fn one_run_writes_each_format_to_its_file_and_text_to_the_terminal() {
    let (sandbox, formats) = (
        example(),
        [
            "text", "json", "markdown", "sarif", "gitlab", "junit", "github",
        ],
    );
    let mut command = sandbox.command(BINARY);
    command
        .args(["new", "--against=old", "--crds-only"])
        .args(formats.map(|name| format!("--format={name}={name}.out")));
    assert_eq!(command.run().exits(1).stdout, sandbox.read("text.out"));
    for format in formats {
        assert_eq!(
            sandbox.read(&format!("{format}.out")),
            check(&sandbox, "new", format).stdout
        );
    }
    sandbox
        .crdlint(&["new", "--against=old", "--format=json", "--format=text"])
        .exits(2)
        .says("only one format");
    sandbox
        .crdlint(&["new", "--against=old", "--format=json=no/such"])
        .exits(2)
        .says("no/such: cannot write");
    common::crdlint(&["explain", "--format=sarif"])
        .exits(2)
        .says("only text, json, markdown");
}

/// A repository with a chart that cannot be read, beside one that can.
fn broken() -> Sandbox {
    let repository = super::released();
    repository.copy("fixtures/example/old", "charts/gadgets");
    repository.edit(
        "charts/gadgets/Chart.yaml",
        "name: widgets",
        "name: gadgets",
    );
    repository.commit("Release gadgets");
    repository.git(&["tag", "gadgets-1.4.2"]);
    repository.write(super::CRD, "kind: [CustomResourceDefinition\n");
    repository
}

#[test]
fn no_format_lets_an_unread_chart_pass() {
    let repository = broken();
    for (format, sign) in [
        ("text", "not checked: widgets"),
        ("json", "\"error\": "),
        ("markdown", "It was not checked"),
        (
            "github",
            "::error file=charts/widgets/Chart.yaml,line=1,title=crdlint not-checked::",
        ),
        ("sarif", "\"executionSuccessful\": false"),
        ("gitlab", "\"check_name\": \"not-checked\""),
        ("junit", "<error message="),
    ] {
        repository
            .crdlint(&["--format", format])
            .exits(2)
            .says(sign)
            .says("crds/widgets.yaml");
    }
}
