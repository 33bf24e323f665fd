//! Which passages of a chart's notes are about one release.

use std::collections::HashSet;

use super::coverage::{self, NotedCrd};
use super::document::{Document, Passage};
use super::faults::faults;
use super::heading::Subject;
use crate::model::notes::{ANNOTATION, NamedText, NotesFiles};
use crate::version::{self, Version};
use crate::yaml::Json;

/// Everything in which one version of a chart may tell users of an upgrade.
#[derive(Debug, Clone, Default)]
pub struct Notes {
    pub documents: Vec<Document>,
    /// The value of [`ANNOTATION`].
    pub annotation: Option<NamedText>,
    pub kustomizations: Vec<NamedText>,
}

/// The step from one release to another.
#[derive(Debug, Clone, Copy)]
pub struct VersionStep<'a> {
    pub old: &'a Version,
    pub new: &'a Version,
}

/// A note that speaks of CRDs.
#[derive(Debug, Clone, PartialEq)]
pub struct FoundNote {
    pub file: String,
    pub line: Option<u32>,
    /// The CRDs for which users are not given the command that they need.
    pub uncovered: Vec<String>,
    /// How its commands fail, each as a clause.
    pub faults: Vec<String>,
}

impl VersionStep<'_> {
    /// A pre-release shares the note of the release that it leads to.
    pub fn includes(&self, version: &Version) -> bool {
        self.old < version && *version <= version::stable(self.new)
    }
}

impl Notes {
    /// Cuts the notes of the chart named `chart` into sections.
    pub fn parse(read: &NotesFiles, chart: &str) -> Self {
        let parse = |file: &NamedText| Document::parse(file.name.clone(), file.text.clone(), chart);
        Self {
            documents: read.files.iter().map(parse).collect(),
            annotation: read.annotation.clone(),
            kustomizations: read.kustomizations.clone(),
        }
    }

    /// The note for `step`. Text that names no version counts only if `before`, the last release, lacks it.
    pub fn find(&self, before: &Notes, step: VersionStep, crds: &[NotedCrd]) -> Option<FoundNote> {
        let entries = self.entries();
        let shipped_entries = before.entries();
        let shipped = before.passages(|subject| !matches!(subject, Subject::Release(_)));
        let shipped: HashSet<_> = shipped.chain(&shipped_entries).map(Passage::gist).collect();
        let is_new = |passage: &&Passage| !shipped.contains(&passage.gist());

        let mut parts = Vec::new();
        for document in &self.documents {
            for section in &document.sections {
                let passages = document.passages_of(section);
                let speaks = match &section.subject {
                    subject
                        if subject
                            .version()
                            .is_some_and(|version| step.includes(version)) =>
                    {
                        passages.iter().any(coverage::speaks_of_crds)
                    }
                    Subject::Release(_) => false,
                    Subject::After(version) if version > step.new => false,
                    _ => passages.iter().filter(is_new).any(coverage::speaks_of_crds),
                };
                if speaks {
                    parts.push((
                        &document.name,
                        Some((document, section)),
                        Vec::from_iter(passages),
                    ));
                }
            }
        }
        let entries: Vec<&Passage> = entries
            .iter()
            .filter(is_new)
            .filter(|it| coverage::speaks_of_crds(it))
            .collect();
        if let Some(NamedText { name: file, .. }) = &self.annotation
            && !entries.is_empty()
        {
            parts.push((file, None, entries));
        }

        let (file, place, _) = parts
            .iter()
            .min_by_key(|(.., passages)| coverage::uncovered(passages, crds).len())?;
        let whole: Vec<&Passage> = parts
            .iter()
            .flat_map(|(.., passages)| passages)
            .copied()
            .collect();
        let uncovered = coverage::uncovered(&whole, crds)
            .iter()
            .map(|crd| crd.name.clone())
            .collect();
        Some(FoundNote {
            file: file.to_string(),
            line: place.map(|(document, section)| document.line_of(section)),
            uncovered,
            faults: faults(&coverage::code_of(&whole), crds, &self.kustomizations),
        })
    }

    /// Whether the text for `step` has gained, since `earlier`, a passage on CRDs or one that has any of `words`.
    pub fn has_news(&self, earlier: &Notes, step: VersionStep, words: &[String]) -> bool {
        let entries = self.entries();
        let earlier_entries = earlier.entries();
        let known = earlier.passages(|_| true).chain(&earlier_entries);
        let known: HashSet<_> = known.map(Passage::gist).collect();
        let is_for_step = |subject: &Subject| match subject {
            Subject::Release(version) => step.includes(version),
            Subject::After(version) => version <= step.new,
            Subject::Unreleased | Subject::Notice => true,
        };
        let mut passages = self.passages(is_for_step).chain(&entries);
        passages.any(|passage| {
            let text = passage.text.to_lowercase();
            let is_relevant =
                coverage::speaks_of_crds(passage) || words.iter().any(|word| text.contains(word));
            is_relevant && !known.contains(&passage.gist())
        })
    }

    fn passages(
        &self,
        is_wanted: impl Fn(&Subject) -> bool + Copy,
    ) -> impl Iterator<Item = &Passage> {
        self.documents.iter().flat_map(move |document| {
            let sections = document
                .sections
                .iter()
                .filter(move |it| is_wanted(&it.subject));
            sections.flat_map(|section| document.passages_of(section))
        })
    }

    fn entries(&self) -> Vec<Passage> {
        let entries = self.annotation.iter().flat_map(|list| entries(&list.text));
        let passage = |entry: Json| {
            let mut passage = Passage::plain(description(&entry));
            let links = entry
                .get("links")
                .and_then(Json::as_array)
                .into_iter()
                .flatten();
            passage.links = links
                .filter_map(|link| link.get("url")?.as_str())
                .map(Into::into)
                .collect();
            passage
        };
        entries.map(passage).collect()
    }
}

/// The list inside [`ANNOTATION`]. Artifact Hub shows nothing of one that is malformed.
pub fn entries(annotation: &str) -> Vec<Json> {
    match crate::yaml::first_document(ANNOTATION, annotation).map(|list| list.to_json()) {
        Ok(Json::Array(entries)) => entries,
        _ => Vec::new(),
    }
}

/// The words of an entry, which is a string or a mapping.
pub fn description(entry: &Json) -> &str {
    entry
        .get("description")
        .unwrap_or(entry)
        .as_str()
        .unwrap_or_default()
}
