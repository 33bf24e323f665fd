//! The variables that a Flux Kustomization fills into the objects that it has built.

use std::collections::BTreeSet;

use super::checkout::Checkouts;
use super::kustomize::Kustomizations;
use crate::model::paths::is_manifest;
use std::sync::Arc;

use super::kustomize::{Build, POST_BUILD};
use super::object_index::{ObjectIndex, ObjectReference};
use crate::model::substitution;
use crate::yaml::{Located, LocatedValue};

/// The key under which an object has the encrypted or secret values of the variables that stay in it.
pub const UNREAD_VARIABLES: &str = "crdlint unreadVariables";

/// The kustomizations whose patches hold a variable that a changed line names. Only a build shows where it ends up.
pub fn readers_of_changed(checkouts: &Checkouts, kustomizations: &Kustomizations) -> Vec<String> {
    let manifests = checkouts.changed.iter().filter(|path| is_manifest(path));
    let lines = Vec::from_iter(manifests.flat_map(|path| checkouts.new_lines(path)));
    let words = lines
        .iter()
        .flat_map(|(_, line)| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let words = BTreeSet::from_iter(words);
    let reads_one = |text: String| substitution::variables(&text).any(|it| words.contains(it));
    let readers = kustomizations.0.iter().filter(|(_, safe)| {
        let parts = safe.parts.iter().map(|path| checkouts.new.text(path));
        reads_one(safe.kustomization.to_string())
            || parts.chain(safe.written.values().cloned()).any(reads_one)
    });
    readers.map(|(path, _)| path.clone()).collect()
}

/// The objects of a build, with each variable that the repository shows filled in.
pub fn filled_in(build: &Build, index: &ObjectIndex) -> Vec<Located> {
    let fill = |object: &Located| {
        let settings = &object[POST_BUILD];
        let metadata = &object["metadata"];
        let key = "kustomize.toolkit.fluxcd.io/substitute";
        if settings.is_null()
            || metadata["annotations"][key]
                .or(&metadata["labels"][key])
                .text()
                == Some("disabled")
        {
            return object.clone();
        }
        let sources = settings["substituteFrom"]
            .items()
            .iter()
            .rev()
            .filter_map(|source| {
                // The namespace is that of the Kustomization, which its objects do not show.
                let reference = ObjectReference {
                    root: &build.root,
                    from: source,
                    kind: source.kind(),
                    name: source["name"].text()?,
                    namespace: None,
                };
                index.find(&reference).ok()
            });
        let variables = Variables {
            inline: &settings["substitute"],
            sources: sources.collect(),
        };
        let filled = variables.fill(&object.with_entry(POST_BUILD, None));
        let text = filled.to_json().to_string();
        let unread = substitution::variables(&text)
            .filter_map(|name| Some((name, variables.find(name)?.0.clone())));
        filled.with_entry(UNREAD_VARIABLES, Some(filled.with_entries(unread)))
    };
    build.objects.iter().map(fill).collect()
}

struct Variables<'a> {
    inline: &'a Located,
    /// ConfigMaps and Secrets, the one that wins first.
    sources: Vec<&'a Located>,
}

impl<'a> Variables<'a> {
    /// The value, and whether it may be read.
    fn find(&self, name: &str) -> Option<(&'a Located, bool)> {
        let of_sources = self.sources.iter().map(|it| {
            (
                it["stringData"][name].or(&it["data"][name]),
                it.kind() == "ConfigMap",
            )
        });
        let mut values = [(&self.inline[name], true)].into_iter().chain(of_sources);
        values.find(|(value, _)| !value.is_null())
    }

    fn readable(&self, name: &str) -> Option<&'a Located> {
        let (value, is_open) = self.find(name)?;
        (is_open && !value.text().is_some_and(substitution::is_substituted)).then_some(value)
    }

    fn fill(&self, value: &Located) -> Located {
        match &value.content {
            LocatedValue::Map(_) => value.with_entries(
                value
                    .entries()
                    .map(|(key, it)| (key.as_str(), self.fill(it))),
            ),
            LocatedValue::List(items) => {
                let filled = items.iter().map(|it| self.fill(it));
                value.with_content(LocatedValue::List(Arc::new(filled.collect())))
            }
            _ => value
                .text()
                .and_then(|text| self.fill_text(value, text))
                .unwrap_or_else(|| value.clone()),
        }
    }

    fn fill_text(&self, value: &Located, text: &str) -> Option<Located> {
        let name = substitution::variable(text)?;
        let filled = substitution::substituted(text, |name| self.readable(name)?.text());
        let is_whole = text.starts_with("${") && text.find('}') == Some(text.len() - 1);
        let Some(source) = self.readable(name).filter(|_| is_whole) else {
            return Some(value.with_text(&filled));
        };
        // Flux fills variables into YAML, where `true` is then no string.
        Some(match source.text() {
            Some(word @ ("true" | "false")) => {
                source.with_content(LocatedValue::Scalar((word == "true").into()))
            }
            Some(word) if let Ok(number) = word.parse::<i64>() => {
                source.with_content(LocatedValue::Scalar(number.into()))
            }
            Some(_) => source.with_text(&filled),
            None => source.clone(),
        })
    }
}
