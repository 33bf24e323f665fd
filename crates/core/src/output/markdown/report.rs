//! The whole page. It gives up detail until it fits.

use super::chart::{chart_blocks, remarks};
use super::deployed::{audit_page, one_line, pin_list};
use super::parts::{Detail, cell, cut, prose};
use crate::output::{Look, audit, relevance, sentences};
use crate::report::{ChartReport, Purpose, Report};
use crate::words::{count, some_of};

/// The rows of a table, unless the user asks for all.
const MOST_ROWS: usize = 60;

pub fn write(report: &Report, look: Look) -> String {
    let unjudged = report
        .unjudged
        .as_ref()
        .map(|text| format!("\n⚠️ {}.\n", prose(text)))
        .unwrap_or_default();
    let room = look.room.saturating_sub(unjudged.len());
    fitted(report, Look { room, ..look }) + &unjudged
}

fn fitted(report: &Report, look: Look) -> String {
    if let Some(line) = one_line(report).filter(|_| !look.verbose || report.charts.is_empty()) {
        return format!("✅ crdlint: {line}\n");
    }
    let (quiet, mut told): (Vec<_>, Vec<_>) = report.charts.iter().partition(|chart| {
        let is_plain_release = relevance::is_release(chart) && relevance::is_untouched(chart);
        let has_no_crd = chart.purpose == Purpose::Audit && !audit::is_listed(chart);
        has_no_crd || !look.verbose && (is_plain_release || relevance::takes_one_line(chart))
    });
    told.sort_by_key(|chart| chart.passed());
    let longest =
        |chart: &&ChartReport| chart.changes.len() + chart.findings.len() + chart.remarks.len();
    let objects = told
        .iter()
        .filter_map(|chart| chart.objects.as_ref())
        .map(Vec::len)
        .sum::<usize>();
    let rows = if look.all {
        told.iter().map(longest).max().unwrap_or(0) + objects
    } else {
        MOST_ROWS
    };
    // Rows are given up before the notes, unless those would crowd everything else out.
    let notes = told
        .iter()
        .filter_map(|chart| chart.suggested_note.as_ref());
    let note_bytes: usize = notes.map(String::len).sum();
    let mut detail = Detail {
        rows,
        charts: told.len(),
        notes: note_bytes <= look.room / 2,
        apart: look.all,
        verbose: look.verbose,
    };
    loop {
        let text = page(report, &told, &quiet, detail);
        match detail {
            _ if text.len() <= look.room => return text,
            Detail { rows: 8.., .. } => detail.rows = detail.rows * 2 / 3,
            Detail { notes: true, .. } => detail.notes = false,
            Detail { rows: 1.., .. } => detail.rows /= 2,
            Detail { charts: 1.., .. } => detail.charts = detail.charts * 2 / 3,
            _ => return String::new(),
        }
    }
}

fn page(report: &Report, told: &[&ChartReport], quiet: &[&ChartReport], detail: Detail) -> String {
    let failed = report.charts.iter().filter(|chart| !chart.passed()).count();
    let verdict = match report.charts.as_slice() {
        [chart] => sentences::verdict(chart),
        _ if failed == 0 => "passed".into(),
        charts => format!("{failed} of {} charts failed", charts.len()),
    };
    let purpose = report.charts.first().map(|chart| chart.purpose);
    if purpose == Some(Purpose::PinList) {
        return pin_list(told, detail);
    }
    if purpose == Some(Purpose::Audit) {
        return audit_page(report, told, detail);
    }
    let mut blocks = vec![format!("## crdlint: {verdict}\n")];
    blocks.extend(
        told.iter()
            .take(detail.charts)
            .flat_map(|chart| chart_blocks(chart, detail)),
    );
    blocks.extend(cut(told.len(), detail.charts, "chart"));
    blocks.extend(untouched(quiet, detail));
    blocks.join("\n")
}

/// One line for the charts that the branch leaves alone, and below it what went unread in them.
fn untouched(charts: &[&ChartReport], detail: Detail) -> Vec<String> {
    if charts.is_empty() {
        return Vec::new();
    }
    let names = some_of(charts.iter().map(|chart| cell(sentences::name(chart))), 10);
    let mut line = format!(
        "No CRD changes in {}: {names}",
        count(charts.len(), "chart")
    );
    if let inherited @ 1.. = charts.iter().map(|chart| chart.changes.len()).sum() {
        line += &format!(
            ", beside {} on the target branch",
            count(inherited, "unreleased change")
        );
    }
    let mut unread = Vec::new();
    for chart in charts {
        for (_, text) in relevance::remarks(chart, false) {
            unread.push(format!("{}: {text}", sentences::name(chart)));
        }
    }
    [format!("{line}.\n")]
        .into_iter()
        .chain(remarks(&unread, detail))
        .collect()
}
