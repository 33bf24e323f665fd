//! Holds the README and the docs to the binary.

use std::collections::HashSet;
use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::snippet;
use crate::common::{BINARY, Ran, Run, Sandbox, assert_current, crdlint, project};

/// The pages whose examples run in the repository that `scripts/demo.sh` makes.
const DEMO_PAGES: &[&str] = &[
    "architecture",
    "ci",
    "configuration",
    "deliver",
    "formats",
    "install",
    "install-checks",
    "limits",
    "local-use",
    "model",
    "paths",
    "release-notes",
    "rendering",
    "upgrading",
    "validity",
    "verdicts",
];

fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .command(project("scripts/demo.sh"))
        .arg("demo")
        .run()
        .exits(0);
    sandbox
}

fn shell(sandbox: &Sandbox, command: &str) -> Ran {
    let script = format!("exec 2>&1\n{command}");
    sandbox
        .command("sh")
        .current_dir(sandbox.path("demo"))
        .args(["-c", &script])
        .run()
}

/// A `console` block with what its commands print today. A command is a line after `$ `, with its here-document.
fn replayed(sandbox: &Sandbox, block: &str) -> String {
    let mut transcript = String::new();
    let mut lines = block.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some(mut command) = line.strip_prefix("$ ").map(String::from) else {
            continue;
        };
        if command.ends_with("<<'EOF'\n") {
            command.extend(lines.by_ref().take_while(|line| *line != "EOF\n"));
            command += "EOF\n";
        }
        transcript += &format!("$ {command}{}", shell(sandbox, &command).stdout);
    }
    transcript
}

#[test]
fn every_page_shows_what_its_commands_print() {
    for name in DEMO_PAGES {
        let file = format!("docs/{name}.md");
        let page = fs::read_to_string(project(&file)).unwrap();
        let sandbox = demo();
        let mut actual = String::new();
        let mut copied = 0;
        for (event, place) in Parser::new(&page).into_offset_iter() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event
                && &*language == "console"
            {
                let (opening, rest) = page[place.clone()].split_once('\n').unwrap();
                let (block, closing) = rest.split_at(rest.rfind('\n').unwrap() + 1);
                actual += &page[copied..place.start];
                actual += &format!("{opening}\n{}{closing}", replayed(&sandbox, block));
                copied = place.end;
            }
        }
        assert!(copied > 0, "{file} has no example");
        assert_current(&file, &(actual + &page[copied..]));
    }
}

#[test]
fn the_readmes_picture_is_current() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .command("python3")
        .arg(project("scripts/screenshot.py"))
        .arg(BINARY)
        .run();
    assert_current("docs/report.svg", &ran.exits(0).stdout);
}

#[test]
fn the_readmes_commands_for_a_maintainer_run() {
    let sandbox = demo();
    let block = snippet("README.md", "crdlint fix");
    for (index, line) in block.lines().enumerate() {
        // Only the first comes before the fix.
        shell(&sandbox, line).exits(i32::from(index == 0));
    }
}

#[test]
fn the_rule_reference_is_current() {
    assert_current(
        "docs/rules.md",
        &crdlint(&["explain", "--format", "markdown"])
            .exits(0)
            .stdout,
    );
}

#[test]
fn every_link_leads_somewhere_and_the_readme_names_every_page() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let pages: Vec<_> = fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    for page in &pages {
        assert!(
            readme.contains(&format!("(docs/{})", page.file_name().unwrap().display())),
            "{}",
            page.display()
        );
    }
    for page in pages.iter().chain([&project("README.md")]) {
        for event in Parser::new(&fs::read_to_string(page).unwrap()) {
            if let Event::Start(Tag::Link { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
                let file = if file.is_empty() {
                    page.clone()
                } else {
                    page.with_file_name(file)
                };
                let is_found = file.exists()
                    && (anchor.is_empty()
                        || anchors(&fs::read_to_string(file).unwrap()).contains(anchor));
                assert!(is_found, "{}: {dest_url}", page.display());
            }
        }
    }
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &str) -> HashSet<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    page.lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn the_librarys_example_is_the_one_in_the_docs() {
    let example = fs::read_to_string(project("examples/check.rs")).unwrap();
    assert!(example.contains(&snippet("docs/install.md", "crdlint::check")));
}
