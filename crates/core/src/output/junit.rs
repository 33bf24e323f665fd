//! JUnit XML: a suite for each chart, with a case for its verdict and one for each finding.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::items::{self, Item};
use super::{Look, sentences, text};
use crate::escape::terminal_lines;
use crate::report::{ChartReport, Level, Report};

pub fn write(report: &Report) -> String {
    let mut suites = quick_junit::Report::new("crdlint");
    suites.add_test_suites(report.charts.iter().map(suite));
    suites.to_string().expect("writing to memory cannot fail")
}

/// XML cannot hold most control characters, so all text goes through `terminal_lines`, which spells them out.
fn suite(chart: &ChartReport) -> TestSuite {
    // GitLab takes the class for the suite, and drops cases whose names repeat.
    let class = terminal_lines(&format!(
        "{} ({})",
        sentences::release(chart),
        chart.path.as_deref().unwrap_or("-")
    ));
    let summary = terminal_lines(&text::write(
        &Report::new(vec![chart.clone()]),
        Look::default(),
    ));
    let verdict = match &chart.error {
        Some(error) => failed(
            "checked",
            NonSuccessKind::Error,
            &terminal_lines(error),
            &summary,
        ),
        None => passed("checked", &summary),
    };
    let mut suite = TestSuite::new(&class);
    for mut case in [verdict]
        .into_iter()
        .chain(items::of_findings(chart).iter().map(case))
    {
        case.set_classname(&class);
        suite.add_test_case(case);
    }
    suite
}

fn case(item: &Item) -> TestCase {
    let name = format!("{} {:.8}", item.kind.id(), item.fingerprint);
    let body = terminal_lines(&item.message);
    let mut case = match item.level {
        Level::Error => failed(
            &name,
            NonSuccessKind::Failure,
            body.lines().next().unwrap_or_default(),
            &body,
        ),
        level => passed(&name, &format!("{level}: {body}")),
    };
    case.extra
        .insert("file".into(), terminal_lines(&item.file).into());
    case
}

fn passed(name: &str, output: &str) -> TestCase {
    let mut case = TestCase::new(name, TestCaseStatus::success());
    case.set_system_out(output);
    case
}

fn failed(name: &str, kind: NonSuccessKind, message: &str, description: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(message).set_description(description);
    TestCase::new(name, status)
}
