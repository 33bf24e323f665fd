//! Keeps a release's values out of its report. A template can put any of them into a CRD, a name or an error.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::error::Error;
use crate::escape::uri_part;
use crate::remark::RemarkId;
use crate::report::{Change, ChartReport, CrdEntry, Finding, HurtObject, Witness};
use crate::yaml::Json;

/// A value that is shorter is hardly a secret, and is likely to be an ordinary word of a message too.
const SHORTEST: usize = 6;
/// With no mark of a cut after it, a shorter start of a secret is likely to be an ordinary word.
const SHORTEST_UNMARKED: usize = 10;
/// Base64, base32 and hexadecimal, as templates write them. A Secret inside a Secret is encoded twice.
const ALPHABETS: [&[u8]; 3] = [
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
    b"0123456789abcdef",
];
const ENCODINGS_DEEP: u8 = 2;

/// The parts of some values that may be secrets.
#[derive(Debug, Clone, Default)]
pub struct Secrets(BTreeSet<String>);

/// Whether a text is known to everyone who can read the report. Hiding it would only garble that.
pub type IsPublic<'a> = &'a dyn Fn(&str) -> bool;

impl Secrets {
    pub fn of<'a>(values: impl IntoIterator<Item = &'a Json>) -> Self {
        let mut parts = BTreeSet::new();
        let mut pending = Vec::from_iter(values);
        while let Some(value) = pending.pop() {
            match value {
                Json::Object(entries) => pending.extend(entries.values()),
                Json::Array(items) => pending.extend(items),
                // Helm's messages are put on one line, so a value is looked for word by word as well.
                Json::String(text) => {
                    let words = text.split(|c: char| c.is_whitespace() || ",{}\"".contains(c));
                    parts.extend(words.chain([text.as_str()]).map(String::from));
                }
                Json::Number(number) => drop(parts.insert(number.to_string())),
                Json::Null | Json::Bool(_) => {}
            }
        }
        parts.retain(|part| part.len() >= SHORTEST);
        Self(parts)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hide_in_text(&self, text: String, is_public: IsPublic) -> String {
        let found = self.found_in(&text, is_public);
        without_secrets(text, &found)
    }

    /// A template can put any value into the error that it fails with.
    pub fn hide_in_error(&self, error: Error) -> Error {
        error.with_cause(|cause| self.hide_in_text(cause, &|_| false))
    }

    /// The pieces of `written` that give a secret away, the longest first.
    fn found_in(&self, written: &str, is_public: IsPublic) -> Vec<String> {
        let mut found = BTreeSet::new();
        let mut by_start = HashMap::<&[u8], Vec<&String>>::new();
        for secret in &self.0 {
            let forms = forms_in(written, secret);
            if !forms.is_empty() && !is_public(secret) {
                found.extend(forms);
            }
            let start = secret.as_bytes().get(..SHORTEST).unwrap_or_default();
            by_start.entry(start).or_default().push(secret);
        }
        let is_secret = |bytes: &[u8]| {
            let secrets = bytes.windows(SHORTEST).filter_map(|it| by_start.get(it));
            secrets.flatten().any(|secret| !is_public(secret))
        };
        if !self.0.is_empty() {
            let runs = encoding(written.as_bytes(), &is_secret, ENCODINGS_DEEP);
            found.extend(
                runs.into_iter()
                    .map(|run| String::from_utf8_lossy(run).into()),
            );
        }
        let mut found: Vec<String> = found.into_iter().filter(|it| !is_public(it)).collect();
        found.sort_by_key(|piece| Reverse(piece.len()));
        found
    }

    pub fn hide_in_report(&self, report: ChartReport, is_public: IsPublic) -> ChartReport {
        if self.0.is_empty() {
            return report;
        }
        let mut written = String::new();
        add_texts(
            &serde_json::to_value(&report).unwrap_or_default(),
            &mut written,
        );
        let secrets = self.found_in(&written, is_public);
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
        // Those remarks are made of keys and the names of files.
        let remark = |(remark, id): (String, &RemarkId)| {
            if matches!(id, RemarkId::ValuesUnresolved | RemarkId::ValuesForgotten) {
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
            suggested_note: report.suggested_note.map(text),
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

/// The forms in which `written` holds a secret: as it is, quoted or in another case, and each whole or cut short.
fn forms_in(written: &str, secret: &str) -> Vec<String> {
    let quoted = Json::from(secret).to_string();
    let mut found = Vec::new();
    let forms = [
        secret.into(),
        quoted[1..quoted.len() - 1].into(),
        uri_part(secret),
        secret.to_uppercase(),
        secret.to_lowercase(),
    ];
    for form in &BTreeSet::from(forms) {
        let start: String = form.chars().take(SHORTEST).collect();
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
                SHORTEST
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
    found
}

/// The runs of digits in `text` that decode to a secret. The secret may stand anywhere in what was encoded, and the
/// run may have been cut at either end.
fn encoding<'a>(text: &'a [u8], is_secret: &dyn Fn(&[u8]) -> bool, depth: u8) -> Vec<&'a [u8]> {
    let mut found = Vec::new();
    for alphabet in ALPHABETS {
        let runs = text.split(|digit| !alphabet.contains(digit));
        for run in BTreeSet::from_iter(runs.filter(|run| run.len() > SHORTEST)) {
            let mut readings = (0..8).map(|skipped| decoded(run.iter().skip(skipped), alphabet));
            if readings.any(|bytes| {
                is_secret(&bytes) || depth > 1 && !encoding(&bytes, is_secret, depth - 1).is_empty()
            }) {
                found.push(run);
            }
        }
    }
    found
}

/// Unlike a library's decoder, this takes a run that ends anywhere.
fn decoded<'a>(digits: impl Iterator<Item = &'a u8>, alphabet: &[u8]) -> Vec<u8> {
    let width = alphabet.len().ilog2();
    let mut bytes = Vec::new();
    let (mut bits, mut count) = (0, 0);
    for value in digits.filter_map(|digit| alphabet.iter().position(|it| it == digit)) {
        bits = (bits & 0xff) << width | value;
        count += width;
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    bytes
}

fn without_secrets(text: String, secrets: &[String]) -> String {
    let hide = |text: String, secret: &String| text.replace(secret, "(hidden)");
    secrets.iter().fold(text, hide)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_however_a_template_writes_it() {
        let secrets = Secrets::of([&serde_json::json!({"password": "correct/horse"})]);
        for (written, shown) in [
            ("a correct/horse b", "a (hidden) b"),
            ("CORRECT/HORSE", "(hidden)"),
            ("correct%2Fhorse", "(hidden)"),
            ("\"correct/...", "\"(hidden)..."),
            ("Y29ycmVjdC9ob3JzZQ==", "(hidden)=="),
            // With `user:` before it, whole and cut short.
            ("dXNlcjpjb3JyZWN0L2hvcnNl", "(hidden)"),
            ("dXNlcjpjb3JyZWN0L...", "(hidden)..."),
            ("WTI5eWNtVmpkQzlvYjNKelpRPT0=", "(hidden)="),
            ("MNXXE4TFMN2C62DPOJZWK===", "(hidden)==="),
            ("636f72726563742f686f727365", "(hidden)"),
            ("a correction of minReplicas", "a correction of minReplicas"),
        ] {
            assert_eq!(secrets.hide_in_text(written.into(), &|_| false), shown);
        }
    }
}
