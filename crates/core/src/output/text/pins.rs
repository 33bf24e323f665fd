//! The pins that `review --list` names.

use super::page::Page;
use super::summary;
use crate::output::paint::{ERROR, NOTE};
use crate::output::sentences;
use crate::report::Report;

pub fn write(page: &mut Page, report: &Report) {
    for chart in &report.charts {
        match &chart.error {
            Some(error) => page.heading(ERROR, "not read", error),
            None => page.heading(NOTE, "changed", &sentences::release(chart)),
        }
        if let Some(origin) = sentences::origin(chart) {
            page.plain(&origin);
        }
        for finding in &chart.findings {
            page.field("unresolved", &finding.message);
        }
        summary::remarks(page, chart);
    }
}
