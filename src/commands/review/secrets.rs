//! Keeps a release's values out of its report. A template can put any of them into a CRD, a name or an error.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::error::{Error, Result};
use crate::input::chart::values::{self, Overrides, without_secrets};
use crate::input::chart::{Chart, Package};
use crate::remark::RemarkId;
use crate::report::{Change, ChartReport, CrdEntry, Finding, HurtObject, Witness};
use crate::yaml::Json;

/// With no mark of a cut after it, a shorter start of a secret is likely to be an ordinary word.
const SHORTEST_UNMARKED: usize = 10;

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

    /// A word that the published charts or the `public` names hold too is no secret, and hiding it would garble the report.
    pub fn hide_in_report(
        &self,
        report: ChartReport,
        charts: &[&Chart],
        public: &[&String],
    ) -> ChartReport {
        let mut written = String::new();
        add_texts(
            &serde_json::to_value(&report).unwrap_or_default(),
            &mut written,
        );
        let is_public = |secret: &String| {
            public.iter().any(|name| name.contains(secret))
                || charts.iter().any(|chart| holds(&chart.package, secret))
        };
        let mut secrets: Vec<String> = values::possible_secrets(&self.0)
            .iter()
            .flat_map(|secret| forms_in(&written, secret))
            .collect();
        secrets.retain(|secret| !is_public(secret));
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        let text = |text: String| without_secrets(text, &secrets);
        let finding = |it: Finding| Finding {
            message: text(it.message),
            help: text(it.help),
            subject: it.subject.map(text),
            ..it
        };
        let crd = |it: CrdEntry| CrdEntry {
            name: text(it.name),
            ..it
        };
        let object = |it: HurtObject| HurtObject {
            crd: text(it.crd),
            ..it
        };
        let witness = |mut it: Witness| {
            it.object = hidden(it.object, &secrets);
            it.updated = it.updated.map(|updated| hidden(updated, &secrets));
            it.summary = text(it.summary);
            it
        };
        let change = |mut it: Change| {
            it.crd = text(it.crd);
            it.version = it.version.map(text);
            it.path = it.path.map(text);
            it.old = hidden(it.old, &secrets);
            it.new = hidden(it.new, &secrets);
            it.message = text(it.message);
            it.hint = it.hint.map(text);
            it.witness = it.witness.map(witness);
            it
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
            crds: report.crds.into_iter().map(crd).collect(),
            objects: report
                .objects
                .map(|objects| objects.into_iter().map(object).collect()),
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

fn add_texts(value: &Json, texts: &mut String) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Json::Object(entries) => {
            for (key, value) in entries {
                *texts += &format!("{key}\n");
                add_texts(value, texts);
            }
        }
        Json::String(text) => *texts += &format!("{text}\n"),
        other => *texts += &format!("{other}\n"),
    }
}

/// The forms in which `written` holds a secret: as it is, quoted or encoded, and each whole or cut short.
fn forms_in(written: &str, secret: &str) -> Vec<String> {
    let quoted = Json::from(secret).to_string();
    let mut found = Vec::new();
    for form in [
        secret,
        &quoted[1..quoted.len() - 1],
        &STANDARD.encode(secret),
    ] {
        let start: String = form.chars().take(values::SHORTEST_SECRET).collect();
        for (at, _) in written.match_indices(&start) {
            let rest = &written[at..];
            let shared: usize = form
                .chars()
                .zip(rest.chars())
                .take_while(|(one, other)| one == other)
                .map(|(c, _)| c.len_utf8())
                .sum();
            let part = form[..shared].trim_end_matches('.');
            let is_marked = ["...", "…"]
                .iter()
                .any(|mark| rest[part.len()..].starts_with(mark));
            let shortest = if is_marked {
                values::SHORTEST_SECRET
            } else {
                SHORTEST_UNMARKED
            };
            if shared == form.len() {
                found.push(form.to_owned());
            } else if part.len() >= shortest {
                found.push(part.to_owned());
            }
        }
    }
    found.sort();
    found.dedup();
    found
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
