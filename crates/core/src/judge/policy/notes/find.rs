//! Which passages of a chart's notes are about one release.

use std::collections::HashSet;

use super::coverage::{self, ManualStep, NotedCrd};
use super::document::{Document, Passage, Section};
use super::faults::faults;
use super::heading::Subject;
use super::pins::{Pins, VERSION};
use super::topic::{Topic, unnamed_breaks};
use crate::model::kubectl::KubectlCall;
use crate::model::notes::{ANNOTATION, NamedText, NotesFiles};
use crate::report::Impact;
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

/// What the note of a release has to do.
#[derive(Debug, Clone, Copy)]
pub struct Needs<'a> {
    pub step: VersionStep<'a>,
    pub crds: &'a [NotedCrd],
    pub topics: &'a [Topic],
    /// Whether a later step sets the version, and with it the version in a standing command.
    pub is_deferred: bool,
}

/// The passages of one section, or the entries of the annotation.
struct Excerpt<'a> {
    file: &'a str,
    section: Option<(&'a Document, &'a Section)>,
    passages: Vec<&'a Passage>,
}

/// A command that applies the CRDs in every upgrade.
struct StandingCommand<'a> {
    document: &'a Document,
    section: &'a Section,
    call: KubectlCall,
}

/// A note that speaks of CRDs, or of what changed in one.
#[derive(Debug, Clone, PartialEq)]
pub struct FoundNote {
    pub file: String,
    pub line: Option<u32>,
    /// The CRDs for which users are not given the command that they need.
    pub uncovered: Vec<String>,
    /// The breaking changes that it does not name.
    pub unnamed: Vec<String>,
    /// Whether the notes have a command for every upgrade, which will do for later changes too.
    pub has_standing_command: bool,
    /// How its commands fail, each as a clause.
    pub faults: Vec<String>,
}

impl VersionStep<'_> {
    /// A pre-release shares the note of the release that it leads to.
    pub fn includes(&self, version: &Version) -> bool {
        self.old < version && *version <= version::stable(self.new)
    }
}

impl Needs<'_> {
    /// Whether applying the CRDs is all that users have to do about these.
    pub fn is_met_by_applying(&self, topics: &[Topic]) -> bool {
        let is_applied = |topic: &Topic| {
            let mut crds = self.crds.iter();
            crds.any(|crd| crd.name == topic.crd && crd.action == Some(ManualStep::Apply))
        };
        topics
            .iter()
            .all(|topic| topic.impact <= Impact::Compatible && is_applied(topic))
    }

    fn are_spoken_of(&self, passages: &[&Passage]) -> bool {
        passages.iter().any(|it| coverage::speaks_of_crds(it))
            || self.topics.iter().any(|topic| topic.is_told_by(passages))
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

    /// The note for a release. `before` are the notes of the last one.
    pub fn find(&self, before: &Notes, needs: Needs) -> Option<FoundNote> {
        let Needs { step, crds, .. } = needs;
        let entries = self.entries();
        let shipped_entries = before.entries();
        let is_past =
            |subject: &Subject| !matches!(subject, Subject::Release(it) if step.includes(it));
        let published = Vec::from_iter(before.passages(is_past).chain(&shipped_entries));
        let undated = before.passages(|subject| !matches!(subject, Subject::Release(_)));
        let excerpts = self.excerpts(&entries, undated.chain(&shipped_entries), needs);
        let own: Vec<&Passage> = excerpts.iter().flat_map(|it| it.passages.clone()).collect();

        let pins = Pins {
            old: step.old,
            new: step.new,
            published: &published,
        };
        let own_calls = coverage::kubectl_calls(&coverage::code_of(&own));
        let has_own_command = own_calls.iter().any(KubectlCall::sends_objects);
        let outdated = |command: &str| {
            let is_pinned_later = needs.is_deferred && !has_own_command;
            pins.outdated(command).filter(|_| !is_pinned_later)
        };
        let standing = self.standing_commands();
        let (working, stale): (Vec<&StandingCommand>, Vec<&StandingCommand>) = standing
            .iter()
            .partition(|command| outdated(&command.call.pipeline).is_none());
        // A release's own commands take the place of the standing ones.
        let [working_lines, stale_lines] = [&working, &stale].map(|commands| {
            let followed = commands.iter().filter(|_| !has_own_command);
            Vec::from_iter(followed.map(|it| Passage::command(&it.call.pipeline)))
        });
        let whole = Vec::from_iter(own.iter().copied().chain(&working_lines));
        let attempted = Vec::from_iter(whole.iter().copied().chain(&stale_lines));

        let best = excerpts
            .iter()
            .min_by_key(|it| coverage::uncovered(&it.passages, crds).len());
        let (file, section) = match (best, standing.first()) {
            (Some(excerpt), _) => (excerpt.file, excerpt.section),
            (None, Some(it))
                if !needs.topics.is_empty() && needs.is_met_by_applying(needs.topics) =>
            {
                (it.document.name.as_str(), Some((it.document, it.section)))
            }
            (None, _) => return None,
        };
        let uncovered = coverage::uncovered(&whole, crds);
        let code = coverage::code_of(&attempted);
        Some(FoundNote {
            file: file.into(),
            line: section.map(|(document, section)| document.line_of(section)),
            uncovered: uncovered.iter().map(|crd| crd.name.clone()).collect(),
            unnamed: unnamed_breaks(&own, is_copy_of(&published), needs.topics),
            has_standing_command: !working.is_empty(),
            faults: faults(&code, crds, &self.kustomizations, outdated),
        })
    }

    /// What the notes say of the CRDs of one release. Text under no version counts only if it is not among `shipped`.
    fn excerpts<'a>(
        &'a self,
        entries: &'a [Passage],
        shipped: impl Iterator<Item = &'a Passage>,
        needs: Needs,
    ) -> Vec<Excerpt<'a>> {
        let shipped: HashSet<_> = shipped.map(Passage::gist).collect();
        let new_ones = |passages: &'a [Passage]| {
            Vec::from_iter(passages.iter().filter(|it| !shipped.contains(&it.gist())))
        };
        let mut excerpts = Vec::new();
        for document in &self.documents {
            for section in &document.sections {
                let passages = document.passages_of(section);
                let counted = match &section.subject {
                    Subject::Release(version) | Subject::After(version)
                        if needs.step.includes(version) =>
                    {
                        Vec::from_iter(passages)
                    }
                    Subject::Release(_) | Subject::Standing => continue,
                    Subject::After(version) if version > needs.step.new => continue,
                    Subject::After(_) | Subject::Unreleased | Subject::Notice => new_ones(passages),
                };
                if needs.are_spoken_of(&counted) {
                    excerpts.push(Excerpt {
                        file: &document.name,
                        section: Some((document, section)),
                        passages: Vec::from_iter(passages),
                    });
                }
            }
        }
        let mut passages = new_ones(entries);
        passages.retain(|entry| needs.are_spoken_of(&[entry]));
        if let Some(annotation) = &self.annotation
            && !passages.is_empty()
        {
            excerpts.push(Excerpt {
                file: &annotation.name,
                section: None,
                passages,
            });
        }
        excerpts
    }

    /// Those under a heading with no version, in a section that speaks of upgrading.
    fn standing_commands(&self) -> Vec<StandingCommand<'_>> {
        let has_any = |text: &str, words: &[&str]| {
            let text = text.to_lowercase();
            words.iter().any(|word| text.contains(word))
        };
        let mut commands = Vec::new();
        for document in &self.documents {
            let sections = document.sections.iter();
            for section in sections.filter(|it| it.subject == Subject::Standing) {
                let passages = Vec::from_iter(document.passages_of(section));
                if !passages
                    .iter()
                    .any(|it| has_any(&it.text, &["upgrad", "updat"]))
                {
                    continue;
                }
                for call in coverage::kubectl_calls(&coverage::code_of(&passages)) {
                    if call.sends_objects() && has_any(&call.pipeline, &["crd", "definitions"]) {
                        commands.push(StandingCommand {
                            document,
                            section,
                            call,
                        });
                    }
                }
            }
        }
        commands
    }

    /// Whether the text for `step` has gained, since `earlier`, a passage on CRDs or on any of `topics`.
    pub fn has_news(&self, earlier: &Notes, step: VersionStep, topics: &[Topic]) -> bool {
        let entries = self.entries();
        let earlier_entries = earlier.entries();
        let known = earlier.passages(|_| true).chain(&earlier_entries);
        let known: HashSet<_> = known.map(Passage::gist).collect();
        let is_for_step = |subject: &Subject| match subject {
            Subject::Release(version) => step.includes(version),
            Subject::After(version) => version <= step.new,
            Subject::Unreleased | Subject::Notice => true,
            Subject::Standing => false,
        };
        let passages = self.passages(is_for_step).chain(&entries);
        let mut news = passages.filter(|passage| !known.contains(&passage.gist()));
        news.any(|passage| {
            coverage::speaks_of_crds(passage) || topics.iter().any(|it| it.is_named_in(passage))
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

/// A test of whether a passage is one of `published`, but for its version numbers.
fn is_copy_of(published: &[&Passage]) -> impl Fn(&Passage) -> bool {
    fn wording(passage: &Passage) -> String {
        let whole = format!("{} {}", passage.text, passage.links.join(" "));
        VERSION.replace_all(&whole, "").into_owned()
    }
    let wordings: HashSet<String> = published.iter().map(|it| wording(it)).collect();
    move |passage| wordings.contains(&wording(passage))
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
