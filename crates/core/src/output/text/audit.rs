//! An audit: a table of the releases, and then what each needs.

use super::page::Page;
use crate::output::audit;
use crate::output::paint::{ERROR, GOOD, NOTE};
use crate::report::{ChartReport, Report};

pub fn write(page: &mut Page, report: &Report) {
    let (style, verdict) = if report.passed() {
        (GOOD, "passed")
    } else {
        (ERROR, "failed")
    };
    page.heading(style, verdict, &audit::headline(report));
    let listed: Vec<&ChartReport> = report
        .charts
        .iter()
        .filter(|chart| page.look.all || audit::is_listed(chart))
        .collect();
    if listed.is_empty() {
        return;
    }
    page.gap();
    let rows: Vec<[String; 4]> = [audit::HEAD.map(String::from)]
        .into_iter()
        .chain(listed.iter().map(|chart| audit::row(chart)))
        .collect();
    let [first, second, third] = [0, 1, 2].map(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    for [release, chart, crds, state] in &rows {
        page.plain(
            format!("{release:first$}  {chart:second$}  {crds:>third$}  {state}").trim_end(),
        );
    }
    for chart in &listed {
        findings(page, chart);
    }
    if listed.iter().any(|chart| !chart.remarks.is_empty()) {
        page.gap();
        let unseen = "Helm stores no crds/ of a subchart; `crdlint preflight CHART --against CHART --release NAME` sees it";
        page.heading(NOTE, "note", unseen);
    }
}

/// None is folded, since each has a command of its own.
fn findings(page: &mut Page, chart: &ChartReport) {
    let release = audit::release(chart);
    if let Some(error) = &chart.error {
        page.gap();
        page.heading(ERROR, "not read", &release);
        page.field("error", error);
    }
    for alike in chart.findings.chunk_by(|one, other| one.help == other.help) {
        page.gap();
        for finding in alike {
            page.finding(finding, &format!("{release}: {}", finding.message));
        }
        page.field("help", &alike[0].help);
    }
}
