//! The pages that only `review` and `audit` have.

use super::chart::{findings, remarks};
use super::parts::{Detail, cell, cut, prose, release_cell, table};
use crate::escape::markdown_block;
use crate::output::sentences::{self, clip};
use crate::output::{audit, relevance};
use crate::report::{ChartReport, Purpose, Report};
use crate::words::some_of;

/// All that there is to say of a review whose bumps touch no CRD.
pub fn one_line(report: &Report) -> Option<String> {
    if report.charts.is_empty() {
        return report.if_empty.as_ref().map(|text| prose(text) + ".");
    }
    if !report
        .charts
        .iter()
        .all(|chart| chart.purpose == Purpose::Review && relevance::takes_one_line(chart))
    {
        return None;
    }
    let releases = some_of(
        report
            .charts
            .iter()
            .map(|chart| release_cell(&sentences::release(chart))),
        10,
    );
    // Values cannot change the CRDs of a chart that has none.
    let unread = report
        .charts
        .iter()
        .filter(|chart| !chart.crds.is_empty())
        .flat_map(|chart| &chart.remarks);
    let unread: String = unread
        .take(3)
        .map(|text| format!("; {}", prose(text)))
        .collect();
    Some(format!("no CRD changes in {releases}{unread}."))
}

pub fn pin_list(charts: &[&ChartReport], detail: Detail) -> String {
    let item = |chart: &&ChartReport| {
        let facts = sentences::origin(chart)
            .into_iter()
            .chain(chart.error.clone())
            .chain(chart.findings.iter().map(|it| it.message.clone()));
        let facts: String = facts.map(|fact| format!("<br>{}", cell(&fact))).collect();
        format!("- {}{facts}\n", release_cell(&sentences::release(chart)))
    };
    let list: String = charts.iter().take(detail.charts).map(item).collect();
    format!(
        "## crdlint: changed pins\n\n{list}\n{}",
        cut(charts.len(), detail.charts, "pin").unwrap_or_default()
    )
}

pub fn audit_page(report: &Report, listed: &[&ChartReport], detail: Detail) -> String {
    let shown = || listed.iter().take(detail.charts);
    let rows = shown().map(|chart| audit::row(chart).iter().map(|text| cell(text)).collect());
    let mut blocks = vec![
        format!("## crdlint: {}\n", audit::headline(report)),
        table(&audit::HEAD, rows),
    ];
    blocks.extend(cut(listed.len(), detail.charts, "release"));
    for chart in shown().filter(|chart| {
        !chart.findings.is_empty() || !chart.remarks.is_empty() || chart.error.is_some()
    }) {
        blocks.push(format!("### {}\n", cell(&sentences::release(chart))));
        blocks.extend(
            chart
                .error
                .iter()
                .map(|error| markdown_block("text", &clip(error, 2000))),
        );
        blocks.extend(findings(
            &chart.findings,
            Detail {
                apart: true,
                ..detail
            },
        ));
        blocks.extend(remarks(&chart.remarks, detail));
    }
    blocks.join("\n")
}
