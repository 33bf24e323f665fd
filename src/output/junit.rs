//! JUnit XML: a suite for each chart, with a case for its verdict and one for each finding.

use super::{Look, items, sentences, text};
use crate::escape::xml;
use crate::report::{ChartReport, Level, Report};

pub fn write(report: &Report) -> String {
    let suites: String = report.charts.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"crdlint\">\n{suites}</testsuites>\n"
    )
}

fn suite(chart: &ChartReport) -> String {
    let alone = Report::new(vec![chart.clone()]);
    // GitLab takes the class for the suite, and drops cases whose names repeat.
    let class = xml(&format!(
        "{} ({})",
        sentences::release(chart),
        chart.path.as_deref().unwrap_or("-")
    ));
    let summary = xml(&text::write(&alone, Look::default()));
    let mut cases = vec![match &chart.error {
        Some(error) => case(
            &class,
            "checked",
            "",
            &format!("<error message=\"{}\">{summary}</error>", xml(error)),
        ),
        None => case(
            &class,
            "checked",
            "",
            &format!("<system-out>{summary}</system-out>"),
        ),
    }];
    let errors = usize::from(chart.error.is_some());
    for item in items::all(&alone, true)
        .iter()
        .skip(errors)
        .take(chart.findings.len())
    {
        let (headline, body) = (
            xml(item.message.lines().next().unwrap_or_default()),
            xml(&item.message),
        );
        let content = match item.level {
            Level::Error => format!("<failure message=\"{headline}\">{body}</failure>"),
            level => format!("<system-out>{level}: {body}</system-out>"),
        };
        let name = format!("{} {:.8}", item.kind.id(), item.fingerprint);
        cases.push(case(
            &class,
            &name,
            &format!(" file=\"{}\"", xml(&item.file)),
            &content,
        ));
    }
    let (tests, failures) = (
        cases.len(),
        chart
            .findings
            .iter()
            .filter(|f| f.level == Level::Error)
            .count(),
    );
    let counts = format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\"");
    format!(
        "  <testsuite name=\"{class}\" {counts}>\n{}  </testsuite>\n",
        cases.concat()
    )
}

fn case(class: &str, name: &str, attributes: &str, content: &str) -> String {
    format!(
        "    <testcase classname=\"{class}\" name=\"{name}\"{attributes}>{content}</testcase>\n"
    )
}
