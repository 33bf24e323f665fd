//! The head of a chart's report: its verdict, and the remarks on what was read.

use std::collections::{BTreeSet, HashMap};

use super::page::{Page, impact_style};
use crate::output::paint::{ERROR, GOOD};
use crate::output::{relevance, sentences};
use crate::remark::RemarkId;
use crate::report::{ChartReport, Finding, Level};
use crate::rules::Rule;
use crate::version::Bump;
use crate::words::all_of;

/// How many are shown, unless the user asks for all.
const MOST_LIKE_REMARKS: usize = 3;

pub fn write(page: &mut Page, chart: &ChartReport) {
    let style = if !chart.passed() {
        ERROR
    } else if sentences::is_judged(chart) {
        GOOD
    } else {
        impact_style(chart.impact)
    };
    let is_chart = chart.name.is_some() || sentences::is_judged(chart);
    page.heading(
        style,
        &sentences::verdict(chart),
        &if is_chart {
            sentences::headline(chart)
        } else {
            sentences::tally(chart)
        },
    );
    if let Some(origin) = sentences::origin(chart) {
        page.plain(&origin);
    }
    match &chart.error {
        Some(error) => page.field("error", error),
        None if is_chart => page.plain(&sentences::tally(chart)),
        None => {}
    }
    if let Some(outcome) = sentences::plain_upgrade(chart) {
        page.plain(&format!("{} {outcome}", sentences::upgrader(chart)));
    }
    remarks(page, chart);
    standing(page, chart);
}

pub fn unchanged(page: &mut Page, chart: &ChartReport) {
    let against = chart
        .against
        .as_ref()
        .map(|it| format!(" against {it}"))
        .unwrap_or_default();
    let line = format!("{} has no CRD changes{against}", sentences::release(chart));
    page.heading(GOOD, "passed", &line);
    remarks(page, chart);
    standing(page, chart);
}

/// What went unread in charts that share a line.
pub fn unread(page: &mut Page, charts: &[&ChartReport]) {
    let mut lines = Vec::new();
    for chart in charts {
        let remarks = relevance::remarks(chart, false).into_iter();
        let unread = remarks.filter(|(id, _)| !id.is_routine());
        lines.extend(unread.map(|(id, text)| (id, format!("{}: {text}", sentences::name(chart)))));
    }
    notes(page, &lines);
}

/// What the next release needs is told every time, since it is the answer that was asked for.
pub fn folds(page: &Page, chart: &ChartReport, finding: &Finding) -> bool {
    let needs_bump = chart.bump.iter().any(|bump| bump.required > Bump::None);
    let is_needed =
        finding.rule == Rule::UpgradeNotesMissing || (needs_bump && relevance::is_demand(finding));
    !page.look.verbose && relevance::is_repeated(finding) && !is_needed
}

fn standing(page: &mut Page, chart: &ChartReport) {
    let folded = chart
        .findings
        .iter()
        .filter(|it| folds(page, chart, it) && it.level == Level::Warning);
    let rules: BTreeSet<&str> = folded.map(|finding| finding.rule.id()).collect();
    if !rules.is_empty() {
        page.field(
            "as before",
            &format!("{}; --verbose says more", all_of(rules)),
        );
    }
}

pub fn remarks(page: &mut Page, chart: &ChartReport) {
    notes(page, &relevance::remarks(chart, page.look.verbose));
}

/// Of the remarks with one id, the first few stand for all.
fn notes(page: &mut Page, remarks: &[(RemarkId, impl AsRef<str>)]) {
    let mut seen = HashMap::new();
    let mut shown = 0;
    for (id, remark) in remarks {
        let like = seen.entry(id).or_insert(0);
        *like += 1;
        if *like <= page.most(MOST_LIKE_REMARKS) {
            page.field("note", remark.as_ref());
            shown += 1;
        }
    }
    if shown < remarks.len() {
        page.field(
            "note",
            &format!("and {} more; --all shows them", remarks.len() - shown),
        );
    }
}
