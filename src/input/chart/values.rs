//! Values, as far as conditions and gates need them. Helm itself gets the user's files and settings as they are.

use serde_json::json;

use crate::error::{Error, Result};
use crate::input::source::File;
use crate::model::values::merge;
use crate::yaml::{self, Json};

/// The values that the user gave.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// From `-f`. Later ones win.
    pub files: Vec<File>,
    /// From `--set`, which wins over files.
    pub settings: Vec<String>,
}

impl Overrides {
    pub fn to_json(&self) -> Result<Json> {
        let mut values = json!({});
        for file in &self.files {
            merge(&mut values, read(file)?);
        }
        for setting in self
            .settings
            .iter()
            .flat_map(|list| split(list, ','))
            .filter(|setting| !setting.is_empty())
        {
            let (key, value) = setting
                .split_once('=')
                .ok_or_else(|| Error::Usage(format!("--set {setting} has no value")))?;
            let value = match value.to_lowercase().as_str() {
                "true" => json!(true),
                "false" => json!(false),
                "null" => Json::Null,
                _ => json!(value),
            };
            let keys = split(key, '.')
                .into_iter()
                .take(crate::limits::YAML_DEPTH)
                .rev();
            merge(
                &mut values,
                keys.fold(value, |inner, key| json!({ key.replace('\\', ""): inner })),
            );
        }
        Ok(values)
    }
}

/// Splits at separators that are not escaped or inside a `{list}`.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut escaped, mut in_list) = (false, false);
    text.split(|c| {
        in_list = (in_list || c == '{') && c != '}';
        let splits = c == separator && !escaped && !in_list;
        escaped = c == '\\' && !escaped;
        splits
    })
    .collect()
}

pub fn read(file: &File) -> Result<Json> {
    let mut values = json!({});
    for document in yaml::documents(&file.name, &file.text()?)? {
        match document.to_json() {
            mapping @ Json::Object(_) => merge(&mut values, mapping),
            _ => {
                return Err(Error::at(
                    &file.name,
                    document.line,
                    "values must be a mapping",
                ));
            }
        }
    }
    Ok(values)
}
