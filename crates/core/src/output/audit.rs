//! The table of an audit, which the formats for people share. Nothing here is escaped.

use super::sentences;
use crate::report::{ChartReport, Level, Report, Status};
use crate::rules::Rule;
use crate::words::count;

pub const HEAD: [&str; 4] = ["RELEASE", "CHART", "CRDS", "STATE"];

/// `1 of 3 releases has a CRD that is behind or missing; 2 ship no CRD`.
pub fn headline(report: &Report) -> String {
    let releases: Vec<&ChartReport> = report
        .charts
        .iter()
        .filter(|chart| chart.release.is_some())
        .collect();
    let number =
        |test: fn(&ChartReport) -> bool| releases.iter().filter(|chart| test(chart)).count();
    let is_behind = |chart: &ChartReport| fails_on(chart, Rule::CrdBehind);
    let mut parts = vec![match number(is_behind) {
        0 => format!(
            "no CRD is behind or missing in {}",
            count(number(is_fully_seen), "release")
        ),
        failed => format!(
            "a CRD is behind or missing in {failed} of {}",
            count(releases.len(), "release")
        ),
    }];
    if let stranded @ 1.. = number(|chart| fails_on(chart, Rule::ReleaseStranded)) {
        parts.push(format!("{stranded} that Helm cannot upgrade"));
    }
    if let partly @ 1.. = number(|chart| chart.error.is_none() && !is_fully_seen(chart)) {
        parts.push(format!("{partly} with subcharts that were not seen"));
    }
    if let unread @ 1.. = number(|chart| chart.error.is_some()) {
        parts.push(format!("{unread} not read"));
    }
    if let hidden @ 1.. = number(|chart| !is_listed(chart)) {
        parts.push(format!("{hidden} without CRDs"));
    }
    parts.join("; ")
}

fn fails_on(chart: &ChartReport, rule: Rule) -> bool {
    let mut findings = chart.findings.iter();
    findings.any(|finding| finding.rule == rule && finding.level == Level::Error)
}

fn is_fully_seen(chart: &ChartReport) -> bool {
    chart.error.is_none() && chart.remarks.is_empty()
}

/// Whether a release has, or may have, CRDs or a fault.
pub fn is_listed(chart: &ChartReport) -> bool {
    !chart.crds.is_empty() || !chart.findings.is_empty() || !is_fully_seen(chart)
}

/// `NAMESPACE/NAME`, or what stands for releases that could not be listed.
pub fn release(chart: &ChartReport) -> String {
    match &chart.release {
        Some(release) => release.to_string(),
        None => sentences::name(chart).into(),
    }
}

pub fn row(chart: &ChartReport) -> [String; 4] {
    let release = release(chart);
    if chart.error.is_some() {
        return [release, "-".into(), "-".into(), "not read".into()];
    }
    let version = chart.new_version.as_deref().unwrap_or_default();
    [
        release,
        format!("{} {version}", sentences::name(chart)),
        chart.crds.len().to_string(),
        state(chart),
    ]
}

fn state(chart: &ChartReport) -> String {
    let found = |rule| {
        chart
            .findings
            .iter()
            .filter(|finding| finding.rule == rule)
            .count()
    };
    let missing = chart
        .crds
        .iter()
        .filter(|crd| crd.status == Status::Added)
        .count();
    let counts = [
        (found(Rule::CrdBehind).saturating_sub(missing), "behind"),
        (missing, "missing"),
        (found(Rule::CrdAhead), "ahead"),
        (
            found(Rule::CrdShared).max(found(Rule::CrdOwnedElsewhere)),
            "shared",
        ),
        (found(Rule::StoredVersionOld), "with old stored versions"),
        (found(Rule::ObjectsLeftBehind), "abandoned"),
        (found(Rule::ResourceFieldMissing), "with missing fields"),
        (found(Rule::ReleaseStranded), "not served"),
    ];
    let mut states: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, state)| format!("{number} {state}"))
        .collect();
    if found(Rule::CrdKeepMissing) > 0 {
        states.push("without keep".into());
    }
    if states.is_empty() && !chart.crds.is_empty() {
        states.push("ok".into());
    }
    if !chart.remarks.is_empty() {
        states.push("subcharts not seen".into());
    }
    states.join(", ")
}
