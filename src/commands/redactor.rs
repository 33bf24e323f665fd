//! Keeps the values that a user gives, and those of a release, out of what a command prints.

use crate::error::{Error, Result};
use crate::input::chart::values::Overrides;
use crate::input::chart::{Chart, Package};
use crate::report::ChartReport;
use crate::secrets::Secrets;
use crate::yaml::Json;

/// A word that the charts or the public names hold too is no secret.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    secrets: Secrets,
    charts: Vec<Package>,
    names: Vec<String>,
}

impl Redactor {
    pub fn new<'v, 'a>(
        values: impl IntoIterator<Item = &'v Json>,
        charts: impl IntoIterator<Item = &'a Chart>,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        let secrets = Secrets::of(values);
        if secrets.is_empty() {
            return Self::default();
        }
        Self {
            secrets,
            charts: charts.into_iter().map(|it| it.package.clone()).collect(),
            names: names.into_iter().cloned().collect(),
        }
    }

    /// For the values of the command line.
    pub fn of_given<'a>(
        given: &Overrides,
        charts: impl IntoIterator<Item = &'a Chart>,
    ) -> Result<Self> {
        Ok(Self::new([&given.to_json()?], charts, []))
    }

    pub fn text(&self, text: String) -> String {
        self.secrets.hide_in_text(text, &|it| self.is_public(it))
    }

    pub fn report(&self, report: ChartReport) -> ChartReport {
        self.secrets
            .hide_in_report(report, &|it| self.is_public(it))
    }

    pub fn error(&self, error: Error) -> Error {
        self.secrets.hide_in_error(error)
    }

    fn is_public(&self, text: &str) -> bool {
        self.names.iter().any(|name| name.contains(text))
            || self.charts.iter().any(|chart| chart.holds(text))
    }
}
