//! Past releases, as a table.

use std::cmp::Reverse;

use super::{Look, paint};
use crate::escape;
use crate::report::{ChartReport, Impact, Level, Outcome, Report};
use crate::rules::Rule;
use crate::version::Bump;
use crate::words;

const HEADER: [&str; 8] = [
    "Release",
    "After",
    "Bump",
    "Impact",
    "Upgrade",
    "Note",
    "Verdict",
    "Worst change",
];

const VERDICT: usize = 6;

type ReleaseRow = [String; 8];

pub fn text(report: &Report, look: Look) -> String {
    per_chart(report, |name, releases| {
        let rows: Vec<ReleaseRow> = rows(releases, look)
            .map(|row| row.map(|cell| escape::terminal(&cell)))
            .collect();
        let width = |at: usize| {
            rows.iter()
                .map(|row| row[at].chars().count())
                .max()
                .unwrap_or(0)
                .max(HEADER[at].len())
        };
        let widths: Vec<usize> = (0..HEADER.len() - 1).map(width).collect();
        let line = |row: &ReleaseRow, style| {
            let cell = |at: usize| format!("{:width$}  ", row[at], width = widths[at]);
            let start: String = (0..VERDICT).map(cell).collect();
            format!(
                "{start}{}{}\n",
                look.paint(style, cell(VERDICT)),
                row[VERDICT + 1]
            )
        };
        let mut text = format!("{}\n", look.paint(paint::STRONG, escape::terminal(name)));
        if !rows.is_empty() {
            text += &line(&HEADER.map(String::from), anstyle::Style::new());
            text.extend(rows.iter().map(|row| {
                line(
                    row,
                    if row[VERDICT] == "passes" {
                        paint::GOOD
                    } else {
                        paint::ERROR
                    },
                )
            }));
        }
        text + &totals(releases) + "\n"
    })
}

pub fn markdown(report: &Report, look: Look) -> String {
    per_chart(report, |name, releases| {
        let line = |row: ReleaseRow| {
            format!(
                "| {} |\n",
                row.map(|cell| escape::markdown(&cell)).join(" | ")
            )
        };
        let rows: String = rows(releases, look).map(line).collect();
        let header = format!(
            "\n| {} |\n{}|\n",
            HEADER.join(" | "),
            "| --- ".repeat(HEADER.len())
        );
        format!(
            "## {}\n\n{}\n{}{rows}",
            escape::markdown(name),
            totals(releases),
            if rows.is_empty() { "" } else { &header }
        )
    })
}

fn per_chart(report: &Report, write: impl Fn(&str, &[ChartReport]) -> String) -> String {
    let charts = report
        .charts
        .chunk_by(|a, b| a.path == b.path && a.name == b.name);
    let name = |releases: &[ChartReport]| {
        releases
            .first()
            .and_then(|first| first.name.clone())
            .unwrap_or_default()
    };
    charts
        .map(|releases| write(&name(releases), releases))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A chart's first release changes nothing for anyone.
fn impact(release: &ChartReport) -> Impact {
    if release.old_version.is_some() {
        release.impact
    } else {
        Impact::None
    }
}

fn rows(releases: &[ChartReport], look: Look) -> impl Iterator<Item = ReleaseRow> {
    let least = if look.all {
        Impact::Cosmetic
    } else {
        Impact::Compatible
    };
    releases
        .iter()
        .filter(move |release| !release.passed() || impact(release) >= least)
        .map(row)
}

fn row(release: &ChartReport) -> ReleaseRow {
    let version = |version: &Option<String>| version.clone().unwrap_or("-".into());
    let none = || String::from("-");
    if let Some(error) = &release.error {
        let verdict = format!("not read: {}", error.lines().next().unwrap_or_default());
        return [
            version(&release.new_version),
            none(),
            none(),
            none(),
            none(),
            none(),
            verdict,
            none(),
        ];
    }
    let errors = release
        .findings
        .iter()
        .filter(|finding| finding.level == Level::Error);
    let mut rules: Vec<&str> = errors.map(|finding| finding.rule.id()).collect();
    rules.dedup();
    let note = match &release.notes {
        Some(notes) if notes.found && rules.contains(&Rule::UpgradeNotesMissing.id()) => "partial",
        Some(notes) if notes.found => "yes",
        _ => "no",
    };
    [
        version(&release.new_version),
        version(&release.old_version),
        release
            .bump
            .as_ref()
            .map_or_else(none, |bump| bump.actual.to_string()),
        release.impact.to_string(),
        release
            .plain_upgrade
            .map_or(Outcome::Ok, |outcome| outcome.helm3.max(outcome.helm4))
            .to_string(),
        note.into(),
        if rules.is_empty() {
            "passes".into()
        } else {
            rules.join(", ")
        },
        worst_change(release).unwrap_or_else(none),
    ]
}

/// Of the changes with the worst impact, the first that is to a whole kind, or else to the chart's own fields.
fn worst_change(release: &ChartReport) -> Option<String> {
    let counted = release
        .changes
        .iter()
        .filter(|change| change.ignored.is_none());
    let change =
        counted.min_by_key(|it| (Reverse(it.impact), it.path.is_some(), !it.marks.is_empty()))?;
    let plural = change.crd.split('.').next()?;
    let place = change.path.as_ref().or(change.version.as_ref());
    let place = place.map(|place| format!(" {place}")).unwrap_or_default();
    Some(format!("{plural}{place}: {}", change.rule))
}

fn totals(releases: &[ChartReport]) -> String {
    let count = |test: &dyn Fn(&ChartReport) -> bool| {
        releases.iter().filter(|release| test(release)).count()
    };
    let changes = |release: &ChartReport| impact(release) >= Impact::Compatible;
    let is_major = |release: &ChartReport| {
        release
            .bump
            .as_ref()
            .is_some_and(|bump| bump.actual == Bump::Major)
    };
    let mut text = format!(
        "{}: {} changed a CRD, {} of them without a major version; {} changed only wording; {} failed the policy",
        words::count(releases.len(), "release"),
        count(&changes),
        count(&|release| changes(release) && !is_major(release)),
        count(&|release| impact(release) == Impact::Cosmetic),
        count(&|release| release.error.is_none() && !release.passed()),
    );
    if let unread @ 1.. = count(&|release| release.error.is_some()) {
        text += &format!("; {unread} could not be read");
    }
    text + "."
}
