//! The catalogue of rules, for `crdlint explain` and for the reference in the docs.

use std::collections::BTreeMap;

use serde_json::json;

use super::Look;
use super::paint::STRONG;
use super::sentences::weight;
use crate::rules::{Group, Rule};
use crate::yaml::Json;

const WIDTH: usize = 100;

/// Each group that has one of `rules`, with its title and what its rules are measured by.
fn by_group(rules: &[Rule]) -> impl Iterator<Item = (&'static str, &'static str, Vec<Rule>)> {
    let mut groups = BTreeMap::<Group, Vec<Rule>>::new();
    for rule in rules {
        groups
            .entry(rule.description().group)
            .or_default()
            .push(*rule);
    }
    groups.into_iter().map(|(group, rules)| {
        let (title, measure) = match group {
            Group::Release => ("Findings about a release's version and notes", "Level"),
            Group::Upgrade => ("Findings about an upgrade", "Level"),
            Group::Install => ("Findings about an install", "Level"),
            Group::Cluster => ("Findings about a cluster or a version bump", "Level"),
            Group::Versions => ("Changes to kinds and API versions", "Usual impact"),
            Group::Fields => ("Changes to fields", "Usual impact"),
            Group::Constraints => ("Changes to constraints", "Usual impact"),
            Group::Other => ("Other changes", "Usual impact"),
        };
        (title, measure, rules)
    })
}

pub fn list(look: Look) -> String {
    let width = Rule::ALL
        .iter()
        .map(|rule| rule.id().len())
        .max()
        .unwrap_or(0);
    let row = |rule: &Rule| {
        format!(
            "  {rule:width$}  {:10}  {}\n",
            weight(*rule),
            rule.description().summary
        )
    };
    let parts = by_group(Rule::ALL).map(|(title, _, rules)| {
        format!(
            "{}\n{}\n",
            look.paint(STRONG, title),
            rules.iter().map(row).collect::<String>()
        )
    });
    parts.collect::<String>() + "`crdlint explain RULE` says more about one.\n"
}

pub fn one(rule: Rule, look: Look) -> String {
    let about = rule.description();
    let mut text = format!(
        "{} ({})\n\n{}\n",
        look.paint(STRONG, rule),
        weight(rule),
        wrap(&about.summary, "")
    );
    let mirror = about.mirror.map(|mirror| mirror.to_string());
    let parts = [
        ("Why it matters", Some(&about.reason)),
        ("What to do", Some(&about.remedy)),
    ];
    for (title, part) in parts.into_iter().chain([
        ("The opposite edit", mirror.as_ref()),
        ("See", about.link.as_ref()),
    ]) {
        text.extend(
            part.map(|part| format!("\n{}\n{}\n", look.paint(STRONG, title), wrap(part, "  "))),
        );
    }
    text
}

pub fn json(rules: &[Rule]) -> String {
    let entry = |rule: &Rule| {
        let about = rule.description();
        json!({
            "id": about.id, "impact": about.impact, "level": about.level, "summary": about.summary,
            "reason": about.reason, "remedy": about.remedy, "link": about.link, "mirror": about.mirror,
        })
    };
    super::json::pretty(&rules.iter().map(entry).collect::<Vec<Json>>())
}

pub fn markdown(rules: &[Rule]) -> String {
    let mut text = String::from(
        "# Rules\n\n\
         A report names a rule in brackets, as in `breaking[field-removed]`. `crdlint explain field-removed` prints its \
         entry below.\n\n\
         A *change* is a difference between two CRDs, and has an [impact](verdicts.md). A *finding* is a problem with a \
         release or a cluster, and has a level: an `error` fails the check. A *plain upgrade* is `helm upgrade` with no \
         other step.\n\n\
         `crdlint explain --format markdown` writes this page from `rules/`.\n",
    );
    for (title, measure, rules) in by_group(rules) {
        text += &format!("\n## {title}\n\n| Rule | {measure} | Meaning |\n| --- | --- | --- |\n");
        for &rule in &rules {
            let summary = rule.description().summary.replace('|', r"\|");
            text += &format!("| [`{rule}`](#{rule}) | {} | {summary} |\n", weight(rule));
        }
        for rule in rules {
            let about = rule.description();
            text += &format!(
                "\n### {rule}\n\n{} {}\n\n**What to do:** {}\n",
                about.summary, about.reason, about.remedy
            );
            text.extend(
                about
                    .mirror
                    .map(|mirror| format!("\nThe opposite edit is [`{mirror}`](#{mirror}).\n")),
            );
            text.extend(about.link.as_ref().map(|link| format!("\nSee <{link}>.\n")));
        }
    }
    text
}

fn wrap(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(indent)
        .subsequent_indent(indent);
    // An address or a flag has to stay in one piece.
    textwrap::fill(
        text,
        options
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}
