//! What `Chart.yaml` says.

use super::range::VersionRange;
use crate::error::Result;
use crate::version;
use crate::yaml::Json;

#[derive(Debug, Clone, Default)]
pub struct Metadata {
    pub name: String,
    /// As written, or 0.0.0 for a token. [`version::parse`] takes it.
    pub version: String,
    pub app_version: String,
    /// The name of `Chart.yaml` in reports.
    pub file: String,
    pub version_line: u32,
    /// Whether a build has yet to replace a token such as `${VERSION}`, without which Helm refuses the chart.
    pub has_token: bool,
    pub is_library: bool,
    pub dependencies: Vec<Dependency>,
    /// The whole file.
    pub raw: Json,
}

#[derive(Debug, Clone, Default)]
pub struct Dependency {
    pub name: String,
    /// A version or a range.
    pub version: String,
    pub repository: String,
    pub alias: Option<String>,
    /// Paths into the values. The first that holds a boolean decides.
    pub conditions: Vec<String>,
    pub tags: Vec<String>,
    pub raw: Json,
}

impl Dependency {
    /// The name that it has in the values and in the paths of its templates.
    pub fn key(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.name)
    }

    /// The paths in a `condition`. As in Helm, a space after a comma is part of the path.
    pub fn conditions_in(condition: &str) -> Vec<String> {
        let paths = condition.trim().split(',');
        paths
            .filter(|path| !path.is_empty())
            .map(Into::into)
            .collect()
    }

    /// Whether it is on, and the key that decides it. A condition wins over tags.
    ///
    /// `prefix` leads to the values of its parent. `value` looks up a path, and `tag` the name of a tag.
    pub fn switch(
        &self,
        prefix: &str,
        value: impl Fn(&str) -> Result<Option<bool>>,
        tag: impl Fn(&str) -> Result<Option<bool>>,
    ) -> Result<(bool, Option<String>)> {
        for condition in &self.conditions {
            let own = format!("{prefix}{condition}");
            // Globals are copied into every subchart.
            let global = condition.starts_with("global.").then_some(condition);
            for path in global.into_iter().chain([&own]) {
                if let Some(on) = value(path)? {
                    return Ok((on, Some(path.clone())));
                }
            }
        }
        let mut tagged = (true, None);
        for name in &self.tags {
            if let Some(on) = tag(name)?
                && (on || tagged.1.is_none())
            {
                tagged = (on, Some(format!("tags.{name}")));
            }
        }
        Ok(tagged)
    }
}

/// Whether the version in a lock file still stands for the version or the range that is `wanted`.
pub fn lock_fits(locked: &str, wanted: &str) -> bool {
    // For a `file://` dependency, the lock file may repeat the range.
    locked == wanted
        || wanted.is_empty()
        || version::parse(locked).is_some_and(|it| VersionRange::parse(wanted).matches(&it))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::values::at;

    #[test]
    fn the_first_condition_that_is_set_decides_and_else_any_tag_that_is_on() {
        let values = json!({"on": true, "off": false, "tags": {"on": true, "off": false}});
        for (condition, tags, is_on) in [
            ("", &[][..], true),
            ("unset,off,on", &["on"], false),
            ("unset, off", &[], true),
            ("unset", &["off"], false),
            ("", &["off", "on"], true),
        ] {
            let dependency = Dependency {
                conditions: Dependency::conditions_in(condition),
                tags: tags.iter().map(ToString::to_string).collect(),
                ..Dependency::default()
            };
            let value = |path: &str| Ok(at(&values, path).as_bool());
            let tag = |name: &str| Ok(values["tags"][name].as_bool());
            assert_eq!(
                dependency.switch("", value, tag).unwrap().0,
                is_on,
                "{condition} {tags:?}"
            );
        }
    }
}
