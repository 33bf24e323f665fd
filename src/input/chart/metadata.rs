//! `Chart.yaml`, and the `requirements.yaml` of older charts.

use super::tokens;
use crate::error::{Error, Result};
use crate::input::source::Tree;
use crate::model::chart::{Dependency, Metadata};
use crate::model::paths::join;
use crate::version;
use crate::yaml::{self, Node, Value};

pub fn read_metadata(files: &Tree, place: &str) -> Result<Metadata> {
    let missing = || {
        Error::input(
            join(place, "Chart.yaml"),
            "is missing, so this is not a chart",
        )
    };
    let file = files.get("Chart.yaml").ok_or_else(missing)?;
    let written = file.text()?;
    let text = tokens::as_placeholders(&written);
    let node = yaml::first_document(&file.name, &text)?;
    let name = text_of(&node, "name");
    let version = text_of(&node, "version");
    let version_line = node.get("version").map_or(1, |version| version.line);
    if node.is_null() {
        return Err(Error::input(&file.name, "is empty"));
    }
    if name.is_empty() || name.contains(['/', '\\']) {
        return Err(Error::input(&file.name, "needs a name, without slashes"));
    }
    if version::parse(&version).is_none() {
        return Err(Error::at(
            &file.name,
            version_line,
            format!("the version {version:?} is not one that Helm accepts"),
        ));
    }
    let dependencies = match files.get("requirements.yaml") {
        Some(file) => dependencies(
            &yaml::first_document(&file.name, &file.text()?)?,
            &file.name,
        )?,
        None => dependencies(&node, &file.name)?,
    };
    let app_version = text_of(&node, "appVersion");
    let is_library = text_of(&node, "type") == "library";
    Ok(Metadata {
        name,
        version,
        app_version,
        file: file.name.clone(),
        version_line,
        has_token: text != written,
        is_library,
        dependencies,
        raw: node.to_json(),
    })
}

fn text_of(node: &Node, key: &str) -> String {
    node.get(key).map(Node::to_text).unwrap_or_default()
}

fn dependencies(node: &Node, file: &str) -> Result<Vec<Dependency>> {
    let entries = match node.get("dependencies") {
        Some(Node {
            value: Value::List(entries),
            ..
        }) => entries.as_slice(),
        Some(other) if !other.is_null() => {
            return Err(Error::at(file, other.line, "dependencies must be a list"));
        }
        _ => &[],
    };
    let read = |entry: &Node| {
        let dependency = Dependency {
            name: text_of(entry, "name"),
            version: text_of(entry, "version"),
            repository: text_of(entry, "repository"),
            alias: Some(text_of(entry, "alias")).filter(|alias| !alias.is_empty()),
            conditions: Dependency::conditions_in(&text_of(entry, "condition")),
            tags: match entry.get("tags").map(|tags| &tags.value) {
                Some(Value::List(tags)) => tags.iter().map(Node::to_text).collect(),
                _ => Vec::new(),
            },
            raw: entry.to_json(),
        };
        if dependency.name.is_empty() {
            Err(Error::at(file, entry.line, "a dependency needs a name"))
        } else {
            Ok(dependency)
        }
    };
    entries.iter().map(read).collect()
}
