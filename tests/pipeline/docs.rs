//! Holds the README and the docs to the binary.

use std::fs;

use pulldown_cmark::{Event, Parser, Tag};

use crate::common::{BINARY, Run, Sandbox, assert_current, crdlint, project};
use crate::snippet;

#[test]
fn the_readme_shows_what_its_command_prints() {
    let block = snippet("README.md", "$ cargo run");
    let command = block.lines().next().unwrap();
    let arguments: Vec<&str> = command
        .strip_prefix("$ cargo run -q -- ")
        .unwrap()
        .split(' ')
        .collect();
    // It needs no other tool.
    let ran = Sandbox::new()
        .command(BINARY)
        .current_dir(project(""))
        .env("PATH", "")
        .args(arguments)
        .run();
    let actual = format!("{command}\n{}", ran.exits(1).stdout);
    assert_current(
        "README.md",
        &fs::read_to_string(project("README.md"))
            .unwrap()
            .replace(&block, &actual),
    );
}

#[test]
fn the_readmes_commands_run() {
    let repository = crate::unannounced();
    let block = snippet("README.md", "crdlint history");
    for (index, line) in block.lines().enumerate() {
        let arguments: Vec<&str> = line
            .split('#')
            .next()
            .unwrap()
            .split_whitespace()
            .skip(1)
            .collect();
        // Only the first comes before the fix.
        repository.crdlint(&arguments).exits(i32::from(index == 0));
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
fn every_link_leads_to_a_file_and_the_readme_names_every_page() {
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
            if let Event::Start(Tag::Link { dest_url, .. }) = event {
                let file = page
                    .parent()
                    .unwrap()
                    .join(dest_url.split('#').next().unwrap());
                assert!(
                    dest_url.contains("://") || file.exists(),
                    "{}: {dest_url}",
                    page.display()
                );
            }
        }
    }
}

#[test]
fn the_librarys_example_is_the_one_in_the_docs() {
    let example = fs::read_to_string(project("examples/check.rs")).unwrap();
    assert!(example.contains(&snippet("docs/install.md", "crdlint::check")));
}
