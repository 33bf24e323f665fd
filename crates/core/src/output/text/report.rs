//! The order of the report: each chart's verdict, then its errors and warnings, its changes, and its notes.

use super::page::Page;
use super::{audit, changes, findings, objects, pins, summary};
use crate::output::paint::{ERROR, GOOD, WARNING};
use crate::output::{Look, fold, relevance, sentences};
use crate::report::{ChartReport, Finding, Level, Purpose, Report};
use crate::words::{count, some_of};

pub fn write(report: &Report, look: Look) -> String {
    let mut page = Page::new(look);
    match report.charts.first().map(|chart| chart.purpose) {
        None if let Some(text) = &report.if_empty => page.heading(GOOD, "passed", text),
        Some(Purpose::PinList) => pins::write(&mut page, report),
        Some(Purpose::Audit) => audit::write(&mut page, report),
        _ => verdicts(&mut page, report),
    }
    if let Some(unjudged) = &report.unjudged {
        page.gap();
        page.heading(WARNING, "warning", unjudged);
    }
    page.into_text()
}

fn verdicts(page: &mut Page, report: &Report) {
    let fold_quiet = report.charts.len() > 1 && !page.look.verbose;
    let (quiet, mut told): (Vec<_>, Vec<_>) = report
        .charts
        .iter()
        .partition(|c| fold_quiet && relevance::is_quiet(c));
    told.sort_by_key(|chart| chart.passed());
    if report.charts.len() != 1 && (quiet.is_empty() || !told.is_empty()) {
        totals(page, report);
    }
    for it in told {
        chart(page, it);
    }
    if !quiet.is_empty() {
        let names = some_of(
            quiet.iter().map(|chart| sentences::name(chart).to_owned()),
            5,
        );
        page.gap();
        page.heading(
            GOOD,
            "passed",
            &format!(
                "{} with no CRD changes: {names}",
                count(quiet.len(), "chart")
            ),
        );
        summary::unread(page, &quiet);
    }
}

fn totals(page: &mut Page, report: &Report) {
    let unread = report
        .charts
        .iter()
        .filter(|chart| chart.error.is_some())
        .count();
    let unread = if unread > 0 {
        format!(" ({unread} not checked)")
    } else {
        String::new()
    };
    let charts = count(report.charts.len(), "chart");
    match report.charts.iter().filter(|chart| !chart.passed()).count() {
        0 => page.heading(GOOD, "passed", &charts),
        failed => page.heading(ERROR, "failed", &format!("{failed} of {charts}{unread}")),
    }
}

fn chart(page: &mut Page, chart: &ChartReport) {
    page.gap();
    if relevance::takes_one_line(chart) && !page.look.verbose {
        return summary::unchanged(page, chart);
    }
    summary::write(page, chart);
    let told = chart
        .findings
        .iter()
        .filter(|it| !summary::folds(page, chart, it));
    let told: Vec<Finding> = told.cloned().collect();
    let (notes, graver): (Vec<_>, Vec<_>) = fold::findings(&told, page.look.all)
        .into_iter()
        .partition(|group| group.first.level == Level::Note);
    findings::write(page, chart, &graver);
    objects::write(page, chart.objects.as_deref().unwrap_or_default());
    changes::write(page, chart);
    findings::write(page, chart, &notes);
}
