//! Changes and findings that the configuration leaves out of the verdict.

use serde::Deserialize;

use crate::escape::yaml_scalar;
use crate::report::{Change, Finding};
use crate::rules::Rule;

/// One entry under `ignore`. Every key that is given has to match. In `crd`, `version` and `path`, `*` stands for any text.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(extend("minProperties" = 2)))]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    #[cfg_attr(test, schemars(schema_with = "super::schema::rule", default))]
    rule: Option<Rule>,
    crd: Option<String>,
    version: Option<String>,
    path: Option<String>,
    #[cfg_attr(test, schemars(regex(pattern = r"\S")))]
    pub reason: String,
}

impl Ignore {
    pub fn matches_everything(&self) -> bool {
        self.rule.is_none() && self.crd.is_none() && self.version.is_none() && self.path.is_none()
    }

    pub fn matches_change(&self, change: &Change) -> bool {
        self.matches(
            change.rule,
            [
                Some(&change.crd),
                change.version.as_ref(),
                change.path.as_ref(),
            ],
        )
    }

    /// An entry without a rule is for changes only, so that it cannot hide an invalid CRD.
    pub fn matches_finding(&self, finding: &Finding) -> bool {
        self.rule.is_some() && self.matches(finding.rule, [finding.subject.as_ref(), None, None])
    }

    fn matches(&self, rule: Rule, texts: [Option<&String>; 3]) -> bool {
        let fits = |(pattern, text): (&Option<String>, Option<&String>)| {
            pattern
                .as_ref()
                .is_none_or(|pattern| text.is_some_and(|text| glob_matches(pattern, text)))
        };
        self.rule.is_none_or(|own| own == rule)
            && [&self.crd, &self.version, &self.path]
                .into_iter()
                .zip(texts)
                .all(fits)
    }

    /// The entry that would match `change` and little else.
    pub fn of(change: &Change) -> Self {
        Self {
            rule: Some(change.rule),
            crd: Some(change.crd.clone()),
            version: change.version.clone(),
            path: change.path.clone(),
            reason: String::new(),
        }
    }

    /// The entry that would match `finding`, if that is about one thing.
    pub fn of_finding(finding: &Finding) -> Option<Self> {
        let crd = Some(finding.subject.clone()?);
        Some(Self {
            rule: Some(finding.rule),
            crd,
            version: None,
            path: None,
            reason: String::new(),
        })
    }

    pub fn for_any_subject(self) -> Self {
        Self { crd: None, ..self }
    }

    /// The entry that drops `finding`, and those like it if it is about no one thing.
    pub fn accepting(finding: &Finding, reason: &str) -> Self {
        Self {
            rule: Some(finding.rule),
            crd: finding.subject.clone(),
            version: None,
            path: None,
            reason: reason.into(),
        }
    }

    /// The entry as one line of YAML.
    pub fn to_yaml(&self) -> String {
        let texts = [
            ("crd", &self.crd),
            ("version", &self.version),
            ("path", &self.path),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(key, text)| Some(format!("{key}: {}", yaml_scalar(text.as_ref()?))));
        let keys: Vec<String> = self
            .rule
            .iter()
            .map(|rule| format!("rule: {rule}"))
            .chain(texts)
            .collect();
        format!(
            "{{{}, reason: {}}}",
            keys.join(", "),
            yaml_scalar(&self.reason)
        )
    }
}

/// `*` stands for any text. Nothing else is special, since paths are full of brackets.
fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner.is_some_and(|inner| {
        middle
            .split('*')
            .try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
            .is_some()
    })
}
