//! Keeps a release's values out of its report. A template can put any of them into a CRD, a name or an error.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::error::{Error, Result};
use crate::input::chart::values::{self, Overrides, without_secrets};
use crate::input::chart::{Chart, Package};
use crate::remark::RemarkId;
use crate::report::{Change, ChartReport, Finding, Witness};
use crate::yaml::Json;

pub struct Secrets(Json);

impl Secrets {
    pub fn of(values: &[&Overrides]) -> Result<Self> {
        values
            .iter()
            .map(|values| values.to_json())
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn hide_in_error(&self, error: Error) -> Error {
        values::error_without_values(error, &self.0)
    }

    /// A word that the published charts hold too is no secret, and hiding it would garble the report.
    pub fn hide_in_report(&self, report: ChartReport, charts: &[&Chart]) -> ChartReport {
        let written = serde_json::to_string(&report).unwrap_or_default();
        let is_written = |secret: &String| {
            let quoted = Json::from(secret.as_str()).to_string();
            written.contains(quoted.trim_matches('"'))
        };
        let is_public = |secret: &String| charts.iter().any(|chart| holds(&chart.package, secret));
        let plain = values::possible_secrets(&self.0);
        let encoded: Vec<String> = plain.iter().map(|secret| STANDARD.encode(secret)).collect();
        let secrets: Vec<String> = plain
            .into_iter()
            .chain(encoded)
            .filter(|it| is_written(it) && !is_public(it))
            .collect();
        let text = |text: String| without_secrets(text, &secrets);
        let finding = |it: Finding| Finding {
            message: text(it.message),
            subject: it.subject.map(text),
            ..it
        };
        let witness = |it: Witness| Witness {
            object: hidden(it.object, &secrets),
            updated: it.updated.map(|updated| hidden(updated, &secrets)),
            summary: text(it.summary),
            ..it
        };
        let change = |it: Change| Change {
            path: it.path.map(text),
            old: hidden(it.old, &secrets),
            new: hidden(it.new, &secrets),
            message: text(it.message),
            hint: it.hint.map(text),
            witness: it.witness.map(witness),
            ..it
        };
        // That remark is made of keys and the names of files.
        let remark = |(remark, id): (String, &RemarkId)| {
            if *id == RemarkId::ValuesUnresolved {
                remark
            } else {
                text(remark)
            }
        };
        ChartReport {
            findings: report.findings.into_iter().map(finding).collect(),
            changes: report.changes.into_iter().map(change).collect(),
            remarks: report
                .remarks
                .into_iter()
                .zip(&report.remark_ids)
                .map(remark)
                .collect(),
            ..report
        }
    }
}

fn holds(package: &Package, text: &str) -> bool {
    let finder = memchr::memmem::Finder::new(text);
    let mut files = package.files.values();
    files.any(|file| {
        file.bytes()
            .is_ok_and(|bytes| finder.find(&bytes).is_some())
    }) || package
        .subcharts
        .iter()
        .any(|subchart| holds(subchart, text))
}

fn hidden(value: Json, secrets: &[String]) -> Json {
    match value {
        Json::String(text) => without_secrets(text, secrets).into(),
        Json::Number(number) if secrets.contains(&number.to_string()) => {
            without_secrets(number.to_string(), secrets).into()
        }
        Json::Array(items) => items
            .into_iter()
            .map(|item| hidden(item, secrets))
            .collect(),
        Json::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (without_secrets(key, secrets), hidden(value, secrets)))
            .collect(),
        other => other,
    }
}
