//! Mutation tests of the code that reads and edits maintainers' files.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::chart_yaml;
use super::note::NoteTarget;
use crate::judge::policy::notes::{
    self, Document, ManualStep, Needs, NotedCrd, Notes, VersionStep,
};
use crate::model::config::Config;
use crate::model::notes::ANNOTATION;
use crate::version::Version;
use crate::yaml::{self, Json};

const NOTES: [&str; 3] = [
    "# Upgrade\n\n## From 1.x to 2.x\n\nApply the CRDs:\n\n```sh\n# 9.0.0\nkubectl apply -f https://example.com/a_widgets.yaml\n```\n\n## From 0.x to 1.x\n\nNothing.\n",
    "## Next release\n\n- TODO\n\n## [1.4.2] - 2022-10-10 ![v3](x.svg)\n\n### CRDs\n\nSee [the guide](https://example.com/upgrade).\n",
    "Changelog\n=========\n\n1.0.0\n-----\n\nFirst.\n\nUpgrading from v1.4.0 or earlier\n---\n\n* `kubectl label crd widgets.example.com a=b`\n",
];
const CHARTS: [&str; 3] = [
    "apiVersion: v2\nname: widgets # ours\ndependencies:\n  - name: a\n    version: 1.4.2\nversion: \"1.4.2\" # bumped by hand\nappVersion: 1.4.2\nannotations:\n  artifacthub.io/changes: |\n    - kind: fixed\n      description: A thing\n    # later\n    - kind: added\n      description: Another\n  other: x\n",
    "name: widgets\nannotations:\n  \"artifacthub.io/changes\": |-\n    - \"One\"\nversion: v1.4.2",
    "{\"name\": \"widgets\", \"dependencies\": [{\"version\": \"1.4.2\"}], \"version\": \"1.4.2\"}\n",
];
#[rustfmt::skip]
const PIECES: [&str; 30] = [
    "\n", "\r\n", "\r", "\n\n", " ", "    ", "\t", "#", "## ", "```\n", "> ", "- ", "'", "\"", ": ", "&a ", "*a", "|",
    "é", "→", "\u{feff}", "{{", "<!--", "-->", "<!-- crdlint:begin -->\n", "<!-- crdlint:end -->\n",
    "99999999999999999999.1", "2.0.0", "version: ", "## Unreleased\n",
];

const CONFIGURATION: &str = "config-version: 1\npolicy: semver\ncharts: ['charts/*']\nrules: {crd-invalid: off}\n\
    overrides:\n  a:\n    ignore:\n      - {rule: field-removed, path: '.spec.*', reason: unused}\n";

/// Where it starts, its length, its kind, and the piece to put in.
type Mutation = (Index, usize, u8, &'static str);

/// One of `samples`, with a few spans dropped, doubled or put behind a piece.
fn mutant(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), 0..30_usize, 0..4_u8, select(&PIECES[..]));
    let mutate = |(sample, edits, crlf): (&str, Vec<Mutation>, bool)| {
        let mut text: Vec<char> = sample.chars().collect();
        for (start, length, kind, piece) in edits {
            let start = start.index(text.len() + 1);
            let span = start..text.len().min(start + length);
            let new: Vec<char> = match kind {
                0 => Vec::new(),
                1 => text[span.clone()].repeat(2),
                _ => piece
                    .chars()
                    .chain(text[span.clone()].iter().copied())
                    .collect(),
            };
            text.splice(span, new);
        }
        let text = String::from_iter(text);
        if crlf {
            text.replace('\n', "\r\n")
        } else {
            text
        }
    };
    (
        select(samples),
        prop::collection::vec(edit, 0..5),
        prop::bool::weighted(0.2),
    )
        .prop_map(mutate)
}

fn parse(text: &str) -> Document {
    Document::parse("UPGRADE.md".into(), text.into(), "widgets")
}

fn read(text: &str) -> Json {
    yaml::first_document("Chart.yaml", text.trim_start_matches('\u{feff}'))
        .unwrap()
        .to_json()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        max_global_rejects: 100_000_000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_written_note_is_found_and_is_written_once(text in mutant(&NOTES)) {
        let step = VersionStep { old: &Version::new(1, 4, 2), new: &Version::new(2, 0, 0) };
        let before = Notes::default();
        let crds = [NotedCrd {
            name: "widgets.example.com".into(),
            file: "crds/w.yaml".into(),
            action: Some(ManualStep::Apply),
            facts: Default::default(),
            is_templated: false,
            runs_into_next: false,
        }];
        let needs = Needs { step, crds: &crds, topics: &[], is_deferred: false };
        let find = |text: &str| Notes { documents: vec![parse(text)], ..Notes::default() }.find(&before, needs);
        find(&text);

        let note = "Apply the CRDs:\n\n```sh\nhelm show crds w | kubectl apply -f -\n```";
        let target = NoteTarget { chart: "widgets", step, current: step.new, is_release: true, before: &before };
        let once = target.write(&parse(&text), note).map_err(|_| TestCaseError::reject("not written"))?;
        prop_assert!(find(&once).is_some_and(|found| found.uncovered.is_empty()), "{once:?}");
        prop_assert_eq!(target.write(&parse(&once), note), Ok(once.clone()));
        let edited = once.replace("```sh\nhelm show crds w", "Mine.\n```sh\nhelm show crds w");
        for later in [note, "Other CRDs.", ""] {
            if let Ok(text) = target.write(&parse(&edited), later) {
                prop_assert_eq!(text.contains("Mine."), edited != once, "{:?}", text);
            }
        }
        if !text.contains("<!-- crdlint") {
            let mut rest = once.bytes();
            prop_assert!(text.bytes().all(|byte| rest.any(|other| other == byte)), "text is lost in {once:?}");
        }
    }

    #[test]
    fn any_edit_to_chart_yaml_changes_one_value(text in mutant(&CHARTS)) {
        let edited = chart_yaml::set_version("Chart.yaml", &text, "2.0.0");
        let edited = edited.map_err(|_| TestCaseError::reject("not edited"))?;
        let mut wanted = read(&text);
        wanted["version"] = "2.0.0".into();
        prop_assert_eq!(read(&edited), wanted);
        prop_assert_eq!(text.lines().zip(edited.lines()).filter(|(a, b)| a != b).count(), 1);

        let entry = "CRD changes: [a] \"b\" # c";
        let once = chart_yaml::set_change("Chart.yaml", &edited, None, entry);
        let once = once.map_err(|_| TestCaseError::reject("not listed"))?;
        prop_assert_eq!(&chart_yaml::set_change("Chart.yaml", &once, None, entry).unwrap(), &once);
        if let Json::String(list) = &read(&once)["annotations"][ANNOTATION] {
            let entries = notes::entries(list);
            prop_assert_eq!(entries.last().map(notes::description), Some(entry));
        }
    }

    #[test]
    fn any_configuration_is_read_or_refused_by_name(text in mutant(&[CONFIGURATION])) {
        match Config::parse("own.yaml", &text) {
            Ok(config) => prop_assume!(!config.for_chart("a").ignore.is_empty()),
            Err(error) => prop_assert!(error.to_string().starts_with("own.yaml"), "{error}"),
        }
    }
}

#[test]
fn a_version_in_a_comment_is_not_the_charts() {
    assert!(
        chart_yaml::set_version("Chart.yaml", "name: widgets # version: 1.4.2\n", "2.0.0").is_err()
    );
}
