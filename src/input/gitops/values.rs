//! The values of one release, as far as the repository shows them.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::checkout::Checkout;
use super::documents::{Documents, is_template_name};
use super::placeholder;
use crate::error::{Error, Result};
use crate::input::chart::values::{self, Overrides};
use crate::input::source::File;
use crate::limits;
use crate::model;
use crate::model::substitution;
use crate::yaml::{Json, Located};

#[derive(Debug, Clone, Default)]
pub struct PinValues {
    /// Files of the chart itself, which come first.
    pub chart_files: Vec<String>,
    /// Whether those take the place of its `values.yaml`.
    pub replaces_defaults: bool,
    /// What files and inline values add up to. It may hold secrets.
    pub merged: serde_json::Map<String, Json>,
    /// Each is the argument of one `--set`.
    pub settings: Vec<String>,
    /// What is left out, in words that hold no value.
    pub unresolved: Vec<String>,
    /// The hash of each file among that, so that an edit to one is noticed.
    unread: Vec<Vec<u8>>,
    /// The files of the repository that were read.
    pub files: Vec<String>,
    /// A file that is malformed.
    pub fault: Option<Error>,
}

impl PinValues {
    /// Adds a mapping, or a string that holds one.
    pub fn add(&mut self, values: &Located) {
        let Some(text) = values.text() else {
            return self.add_json(values.to_json());
        };
        let file = File::in_memory(format!("the values in {}", values.file), text.into());
        match values::read(&file) {
            Ok(json) => self.add_json(json),
            Err(_) if placeholder::is_unresolved(text) => {
                self.leave_out_file(&file.name, "are a template or encrypted", text.as_bytes())
            }
            Err(error) => self.fault = Some(error),
        }
    }

    fn add_json(&mut self, values: Json) {
        if let Json::Object(entries) = values {
            for (key, value) in entries {
                model::values::merge(self.merged.entry(key).or_insert(Json::Null), value);
            }
        }
    }

    /// Adds a file of the repository. `path` is `None` if what is `written` leads out of it.
    pub fn add_file(&mut self, checkout: &Checkout, written: &str, path: Option<String>) {
        if placeholder::is_unresolved(written) {
            return self.leave_out(format!(
                "the path {} is filled in later",
                placeholder::unmasked(written)
            ));
        }
        match path.map(|path| checkout.file(&path)) {
            None => self.leave_out("a file is outside the repository"),
            Some(Ok(None)) => self.leave_out(format!("{written} is not in the repository")),
            Some(found) => {
                if let Err(error) =
                    found.and_then(|file| file.map_or(Ok(()), |file| self.add_content(&file)))
                {
                    self.fault = Some(error);
                }
            }
        }
    }

    fn add_content(&mut self, file: &File) -> Result<()> {
        let bytes = file.bytes()?;
        self.files.push(file.name.clone());
        if bytes.starts_with(b"\0GITCRYPT")
            || memchr::memmem::find(&bytes, b"ENC[AES256_GCM").is_some()
        {
            self.leave_out_file(&file.name, "is encrypted", &bytes);
        } else if is_template_name(&file.name) && file.text()?.contains("{{") {
            self.leave_out_file(&file.name, "is a template", &bytes);
        } else {
            self.add_json(values::read(file)?);
        }
        Ok(())
    }

    /// As `--set`, in which a comma outside a `{list}` would begin the next setting.
    pub fn set(&mut self, key: &str, value: &str) {
        if placeholder::is_unresolved(key) || placeholder::is_unresolved(value) {
            self.leave_out(format!("{} is filled in later", placeholder::unmasked(key)));
        } else if value.starts_with('{') && value.ends_with('}') {
            self.settings.push(format!("{key}={value}"));
        } else {
            self.settings.push(format!(
                "{key}={}",
                value.replace("\\,", ",").replace(',', "\\,")
            ));
        }
    }

    /// As `--set-string`.
    pub fn set_string(&mut self, key: &str, value: &str) {
        if key.contains(['[', '\\']) || placeholder::is_unresolved(value) {
            return self.set(key, value);
        }
        let keys = key.rsplit('.').take(limits::YAML_DEPTH);
        self.add_json(keys.fold(value.into(), |inner, key| json!({ key: inner })));
    }

    pub fn leave_out(&mut self, what: impl Into<String>) {
        self.unresolved.push(what.into());
    }

    fn leave_out_file(&mut self, name: &str, why: &str, content: &[u8]) {
        self.leave_out(format!("{name} {why}"));
        self.unread.push(Sha256::digest(content).to_vec());
    }

    /// Notices an edit to something behind the values that is not read, such as a key of a Secret.
    pub fn watch(&mut self, unread: &Located) {
        self.unread
            .push(Sha256::digest(unread.to_json().to_string()).to_vec());
    }

    /// Whether what is not read differs.
    pub fn differ_unseen(&self, other: &Self) -> bool {
        self.unread != other.unread
    }

    /// Names the file that declares the release, if it is a template that can add or leave out values below `line`.
    pub fn name_template(&mut self, documents: &Documents, path: &str, line: u32) {
        let template = documents.template(path);
        if template.is_some_and(|text| placeholder::has_structural_action(text, line)) {
            self.leave_out(format!(
                "{path} is a template, whose conditions and loops are not run"
            ));
        }
    }

    /// Names each value that is encrypted, or that the deployer fills in.
    pub fn name_placeholders(&mut self, fills_in: fn(&str) -> bool) {
        let mut pending: Vec<(String, &Json)> = self
            .merged
            .iter()
            .map(|(key, value)| (key.clone(), value))
            .collect();
        while let Some((path, value)) = pending.pop() {
            match value {
                Json::Object(entries) => pending.extend(
                    entries
                        .iter()
                        .map(|(key, value)| (format!("{path}.{key}"), value)),
                ),
                Json::Array(items) => {
                    pending.extend(items.iter().map(|item| (format!("{path}[]"), item)))
                }
                Json::String(text) if substitution::is_encrypted(text) => {
                    self.unresolved.push(format!("{path} is encrypted"))
                }
                Json::String(text) if fills_in(text) => {
                    self.unresolved.push(match substitution::variable(text) {
                        Some(name) => format!("{path} holds ${{{name}}}"),
                        None => format!("{path} is a template"),
                    })
                }
                _ => {}
            }
        }
        self.unresolved = self
            .unresolved
            .iter()
            .map(|text| placeholder::unmasked(text))
            .collect();
        self.unresolved.sort();
        self.unresolved.dedup();
    }

    /// What a dependency that goes by `key` gets of these values.
    pub fn of_dependency(&self, key: &str) -> Self {
        let mut scoped = Self {
            merged: Default::default(),
            settings: Vec::new(),
            ..self.clone()
        };
        scoped.add_json(self.merged.get(key).cloned().unwrap_or_default());
        if let Some(global) = self.merged.get("global") {
            scoped.add_json(json!({ "global": global }));
        }
        for setting in &self.settings {
            if let Some(own) = setting.strip_prefix(&format!("{key}.")) {
                scoped.settings.push(own.into());
            } else if setting.starts_with("global.") {
                scoped.settings.push(setting.clone());
            }
        }
        scoped
    }

    /// These values, with `later` over them.
    pub fn under(mut self, later: &Self) -> Self {
        self.add_json(later.merged.clone().into());
        self.settings.extend(later.settings.clone());
        self.unresolved.extend(later.unresolved.clone());
        self.unread.extend(later.unread.clone());
        self.files.extend(later.files.clone());
        self.fault = self.fault.or(later.fault.clone());
        self
    }

    /// For Helm, without the files of the chart.
    pub fn overrides(&self) -> Overrides {
        let text = Json::from(self.merged.clone()).to_string();
        Overrides {
            files: vec![File::in_memory(
                "the release's values".into(),
                text.into_bytes(),
            )],
            settings: self.settings.clone(),
        }
    }
}

impl PartialEq for PinValues {
    fn eq(&self, other: &Self) -> bool {
        let fault = |values: &Self| values.fault.as_ref().map(Error::to_string);
        self.merged == other.merged
            && self.settings == other.settings
            && self.chart_files == other.chart_files
            && self.replaces_defaults == other.replaces_defaults
            && self.unread == other.unread
            && self.unresolved == other.unresolved
            && fault(self) == fault(other)
    }
}
