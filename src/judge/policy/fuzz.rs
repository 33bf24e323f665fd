//! Mutation tests of the code that reads and edits maintainers' files.

use fastrand::Rng;

use super::Config;
use super::notes::{self, Action, Crd, Document, Notes, VersionStep};
use crate::output::edit::chart_yaml;
use crate::output::edit::note::NoteTarget;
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

fn mutate(rng: &mut Rng, samples: &[&str]) -> String {
    let mut text: Vec<char> = rng.choice(samples).unwrap().chars().collect();
    for _ in 0..rng.usize(0..5) {
        let start = rng.usize(..=text.len());
        let span = start..text.len().min(start + rng.usize(..30));
        let new: Vec<char> = match rng.u8(..4) {
            0 => Vec::new(),
            1 => text[span.clone()].repeat(2),
            _ => rng
                .choice(PIECES)
                .unwrap()
                .chars()
                .chain(text[span.clone()].iter().copied())
                .collect(),
        };
        text.splice(span, new);
    }
    let text = String::from_iter(text);
    if rng.u8(..5) == 0 {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

fn fuzz(samples: &[&str], test: impl Fn(&str) -> bool) {
    crate::fuzz::run(1500, 4, |random| test(&mutate(random, samples)));
}

#[test]
fn a_written_note_is_found_and_is_written_once() {
    let (old, new) = (Version::new(1, 4, 2), Version::new(2, 0, 0));
    let (step, before) = (
        VersionStep {
            old: &old,
            new: &new,
        },
        Notes::default(),
    );
    let crds = [Crd {
        name: "widgets.example.com".into(),
        file: "crds/w.yaml".into(),
        action: Some(Action::Apply),
    }];
    let note = "Apply the CRDs:\n\n```sh\nhelm show crds w | kubectl apply -f -\n```";
    let parse = |text: &str| Document::parse("UPGRADE.md".into(), text.into(), "widgets");
    let find = |text: &str| {
        Notes {
            documents: vec![parse(text)],
            annotation: None,
        }
        .find(&before, step, &crds)
    };
    fuzz(&NOTES, |text| {
        find(text);
        let target = NoteTarget {
            chart: "widgets",
            step,
            current: &new,
            is_release: true,
            before: &before,
        };
        let Some(once) = target.write(&parse(text), note) else {
            return false;
        };
        assert!(
            find(&once).is_some_and(|found| found.uncovered.is_empty()),
            "{text:?} became {once:?}"
        );
        assert_eq!(
            target.write(&parse(&once), note).as_ref(),
            Some(&once),
            "from {text:?}"
        );
        if !text.contains("<!-- crdlint") {
            let mut rest = once.bytes();
            assert!(
                text.bytes().all(|byte| rest.any(|other| other == byte)),
                "{text:?} lost text as {once:?}"
            );
        }
        true
    });
}

#[test]
fn an_edit_to_chart_yaml_changes_one_value() {
    let read = |text: &str| {
        yaml::first_document("Chart.yaml", text.trim_start_matches('\u{feff}'))
            .unwrap()
            .to_json()
    };
    fuzz(&CHARTS, |text| {
        let Ok(edited) = chart_yaml::set_version("Chart.yaml", text, "2.0.0") else {
            return false;
        };
        let (mut before, mut after) = (read(text), read(&edited));
        assert_eq!(after["version"].take(), "2.0.0", "{text:?}");
        before["version"].take();
        assert_eq!(before, after, "{text:?}");
        assert_eq!(
            text.lines()
                .zip(edited.lines())
                .filter(|(a, b)| a != b)
                .count(),
            1,
            "{text:?}"
        );

        let entry = "CRD changes: [a] \"b\" # c";
        let Ok(once) = chart_yaml::set_change("Chart.yaml", &edited, None, entry) else {
            return false;
        };
        assert_eq!(
            chart_yaml::set_change("Chart.yaml", &once, None, entry).unwrap(),
            once
        );
        if let Json::String(list) =
            &read(&once)["annotations"][crate::input::repo::notes_files::ANNOTATION]
        {
            assert_eq!(
                notes::entries(list).last().map(notes::description),
                Some(entry),
                "{text:?}"
            );
        }
        true
    });
}

#[test]
fn a_version_in_a_comment_is_not_the_charts() {
    assert!(
        chart_yaml::set_version("Chart.yaml", "name: widgets # version: 1.4.2\n", "2.0.0").is_err()
    );
}

#[test]
fn any_configuration_is_read_or_refused_by_name() {
    let sample = "config-version: 1\npolicy: semver\ncharts: ['charts/*']\nrules: {crd-invalid: off}\n\
                  overrides:\n  a:\n    ignore:\n      - {rule: field-removed, path: '.spec.*', reason: unused}\n";
    fuzz(&[sample], |text| match Config::parse("own.yaml", text) {
        Ok(config) => !config.for_chart("a").ignore.is_empty(),
        Err(error) => {
            assert!(
                error.to_string().starts_with("own.yaml"),
                "{text:?}: {error}"
            );
            true
        }
    });
}
