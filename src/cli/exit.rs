//! How a command ended.

use crate::report::Report;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    CouldNotCheck = 2,
}

impl Exit {
    pub fn of(report: &Report) -> Self {
        if report.charts.iter().any(|chart| chart.error.is_some()) {
            Self::CouldNotCheck
        } else if report.passed() {
            Self::Passed
        } else {
            Self::Failed
        }
    }
}
