//! What `Chart.yaml` says.

use crate::yaml::Json;

#[derive(Debug, Clone, Default)]
pub struct Metadata {
    pub name: String,
    /// As written. [`version::parse`] takes it.
    pub version: String,
    pub app_version: String,
    /// The name of `Chart.yaml` in reports.
    pub file: String,
    pub version_line: u32,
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
}
