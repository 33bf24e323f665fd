//! Writing a note into the file where a chart keeps them, and leaving every other byte as it is.

use std::cmp::Reverse;
use std::ops::Range;

use super::block;
use super::line_end::line_end;
use crate::judge::policy::notes::heading::{self, Subject};
use crate::judge::policy::notes::{Document, Section};
use crate::judge::policy::notes::{Notes, VersionStep};
use crate::model::paths::base_name;
use crate::version::{self, Version};

/// The title of a section in a file that has no other to follow, before the version.
const PLAIN_TITLE: &str = "Upgrading to";
const UNRELEASED: &str = "Unreleased";

/// Why a note is not written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Obstacle {
    /// The block has to change, and a person has written in it.
    Edited,
    /// The note would not be read as one, as after a code fence or a comment that is never closed.
    Hidden,
}

/// The release that a note is written for.
#[derive(Debug, Clone, Copy)]
pub struct NoteTarget<'a> {
    pub chart: &'a str,
    pub step: VersionStep<'a>,
    /// The version in `Chart.yaml` before the fix, under which a note may have been started.
    pub current: &'a Version,
    /// False while the version is left to a later pull request.
    pub is_release: bool,
    /// The notes of the last release.
    pub before: &'a Notes,
}

impl NoteTarget<'_> {
    /// The section of `document` in which this release's note belongs, if there is one already.
    fn section<'d>(&self, document: &'d Document) -> Option<&'d Section> {
        let widest = VersionStep {
            old: self.step.old,
            new: self.step.new.max(self.current),
        };
        let open = document
            .sections
            .iter()
            .filter(|section| match &section.subject {
                Subject::Release(version) => widest.includes(version) && !self.has_shipped(section),
                Subject::Unreleased => true,
                Subject::After(_) | Subject::Notice | Subject::Standing => false,
            });
        open.min_by_key(|section| {
            (
                self.own_block(document, section).is_none(),
                Reverse(section.subject.version()),
            )
        })
    }

    /// The section of an earlier pre-release is closed.
    fn has_shipped(&self, section: &Section) -> bool {
        let is_closed = |version: &Version| !version.pre.is_empty() && version < self.current;
        section.subject.version().is_some_and(is_closed)
    }

    /// The block that an earlier `fix` wrote for this release. One that has been released is history.
    fn own_block(&self, document: &Document, section: &Section) -> Option<Range<usize>> {
        let body = document.body_of(section);
        block::spans(body).find_map(|Range { start, end }| {
            let block = body[start..end].replace("\r\n", "\n");
            let shipped = section.subject == Subject::Unreleased
                && self
                    .before
                    .documents
                    .iter()
                    .any(|old| old.text.replace("\r\n", "\n").contains(&block));
            (!shipped).then_some(section.body.start + start..section.body.start + end)
        })
    }

    pub fn has_own_block(&self, document: &Document) -> bool {
        self.section(document)
            .is_some_and(|section| self.own_block(document, section).is_some())
    }

    /// This release's block, if nothing proves that all of its words are those of `fix`.
    pub fn unsealed_block<'d>(&self, document: &'d Document) -> Option<&'d str> {
        let span = self.own_block(document, self.section(document)?)?;
        Some(&document.text[span]).filter(|it| !block::is_sealed(it))
    }

    /// The file, among `documents`, in which the chart keeps its notes.
    pub fn choose<'d>(&self, documents: &[&'d Document]) -> Option<&'d Document> {
        let is_generated = |document: &Document| {
            documents
                .iter()
                .any(|other| other.name.strip_suffix(".gotmpl") == Some(&document.name))
        };
        let ranked = documents
            .iter()
            .filter(|document| !is_generated(document))
            .filter_map(|&document| {
                let name = base_name(&document.name).to_lowercase();
                let is_dedicated = name.starts_with("upgrad") || name.starts_with("migrat");
                let is_unreleased = self
                    .section(document)
                    .is_some_and(|it| it.subject == Subject::Unreleased);
                let latest = self
                    .latest(document)
                    .and_then(|section| section.subject.version());
                let rank = (
                    self.has_own_block(document),
                    is_unreleased,
                    is_dedicated,
                    latest,
                );
                (is_dedicated || is_unreleased || latest.is_some()).then_some((rank, document))
            });
        ranked
            .min_by_key(|(rank, _)| Reverse(*rank))
            .map(|(_, document)| document)
    }

    /// The heading for this release, with its `#` signs, in the style of `document`.
    pub fn heading(&self, document: Option<&Document>) -> String {
        let model = document.and_then(|it| self.latest(it));
        let level = model.map_or(2, |model| model.level);
        let title = if self.is_release {
            self.title(model)
        } else {
            UNRELEASED.into()
        };
        format!("{} {title}", "#".repeat(level))
    }

    /// The section of the newest release. A higher version than this one's may be that of the app, or of another chart.
    fn latest<'d>(&self, document: &'d Document) -> Option<&'d Section> {
        let highest = version::stable(self.step.new.max(self.current));
        let sections = document.sections.iter();
        let dated = sections.filter(|it| it.subject.version().is_some_and(|it| *it <= highest));
        dated.min_by_key(|section| Reverse(section.subject.version()))
    }

    fn title(&self, model: Option<&Section>) -> String {
        let VersionStep { old, new } = self.step;
        model
            .and_then(|model| heading::in_style_of(&model.title, self.chart, old, new))
            .unwrap_or_else(|| format!("{PLAIN_TITLE} {new}"))
    }

    /// The text of `document` with `note` in it. An empty note takes out what an earlier `fix` wrote.
    pub fn write(&self, document: &Document, note: &str) -> Result<String, Obstacle> {
        let written = Document::parse(
            document.name.clone(),
            self.with_note(document, note)?,
            self.chart,
        );
        let is_visible = |section: &Section| {
            self.own_block(&written, section)
                .is_some_and(|block| written.has_passage_in(block))
        };
        let is_sound = self.section(&written).is_some_and(is_visible)
            && self.with_note(&written, note).as_ref() == Ok(&written.text);
        if is_sound || note.trim().is_empty() {
            Ok(written.text)
        } else {
            Err(Obstacle::Hidden)
        }
    }

    fn with_note(&self, document: &Document, note: &str) -> Result<String, Obstacle> {
        let text = &document.text;
        let newline = line_end(&document.text);
        let mut note = note.trim().to_owned();
        if document.name.ends_with(".gotmpl") {
            note = note.replace("{{", "{{ \"{{\" }}");
        }
        let block = block::around(&note).replace('\n', newline);
        let Some(section) = self.section(document) else {
            let section = format!("{}{newline}{newline}{block}", self.heading(Some(document)));
            return Ok(if note.is_empty() {
                text.clone()
            } else {
                insert(text, self.place(document), &section)
            });
        };
        let written = match self.own_block(document, section) {
            Some(own) if block::began_alike(&text[own.clone()], &block) => text.clone(),
            Some(own) if block::is_edited(&text[own.clone()]) => return Err(Obstacle::Edited),
            Some(own) if note.is_empty() => return Ok(self.remove(document, section, own)),
            Some(own) => splice(text, own, &block),
            None if note.is_empty() => return Ok(text.clone()),
            None => insert(text, section.body.start, &block),
        };
        Ok(self.with_heading(written, document, section))
    }

    /// Takes out a block, and with it a heading that has nothing else below it and no words of a person in it.
    fn remove(&self, document: &Document, section: &Section, block: Range<usize>) -> String {
        let text = &document.text;
        let is_alone = document.body_of(section).trim().len() == block.len();
        let start = if is_alone && self.is_own_heading(document, section) {
            section.heading.start
        } else {
            block.start
        };
        let before = text.get(..start).unwrap_or_default();
        let after = text.get(block.end..).unwrap_or_default();
        match after.trim_start_matches(['\r', '\n']) {
            "" => format!("{}{}", before.trim_end(), line_end(text)),
            rest => [before, rest].concat(),
        }
    }

    /// Whether `fix` would write this heading, but for its numbers.
    fn is_own_heading(&self, document: &Document, section: &Section) -> bool {
        let form = |title: &str| title.replace(|c| "0123456789.xX*# \r\n".contains(c), "");
        let others = document.sections.iter();
        let others = others.filter(|other| other.heading != section.heading);
        let mut models = others.map(Some).chain([None]);
        models.any(|model| form(&self.title(model)) == form(document.heading_of(section)))
    }

    /// The text of `document`, with the heading of a note that a person wrote moved to the new version.
    pub fn retitle(&self, document: &Document) -> String {
        let text = document.text.clone();
        self.section(document).map_or(text.clone(), |section| {
            self.with_heading(text, document, section)
        })
    }

    fn with_heading(&self, text: String, document: &Document, section: &Section) -> String {
        match self.new_heading(document, section) {
            Some(heading) => splice(&text, section.heading.clone(), &heading),
            None => text,
        }
    }

    /// A section follows the version when that changes. A standing `Unreleased` belongs to the release tooling.
    fn new_heading(&self, document: &Document, section: &Section) -> Option<String> {
        let is_unreleased = |section: &Section| section.subject == Subject::Unreleased;
        let written = document.heading_of(section);
        match section.subject.version() {
            Some(version) if version == self.current && self.current != self.step.new => {}
            Some(_) if self.own_block(document, section).is_some() => {}
            Some(_) => return None,
            None => {
                let standing = self
                    .before
                    .documents
                    .iter()
                    .any(|old| old.sections.iter().any(is_unreleased));
                let ours =
                    self.own_block(document, section).is_some() && section.title == UNRELEASED;
                return (self.is_release && ours && !standing)
                    .then(|| written.replacen(UNRELEASED, &self.title(self.latest(document)), 1));
            }
        }
        let title = heading::in_style_of(&section.title, self.chart, self.step.old, self.step.new)?;
        if heading::subject(&title, self.chart).as_ref() == Some(&section.subject) {
            return None;
        }
        let VersionStep { old, new } = self.step;
        heading::renumbered(written, &section.title, self.chart, old, new)
    }

    /// Where a new section goes: before the newest, or in a file that runs oldest first, after it.
    fn place(&self, document: &Document) -> usize {
        let dated: Vec<&Section> = document
            .sections
            .iter()
            .filter(|it| it.subject.version().is_some())
            .collect();
        match (dated.first(), dated.last()) {
            (Some(first), Some(last)) if first.subject.version() < last.subject.version() => {
                last.body.end
            }
            (Some(_), Some(last)) => {
                let older = dated
                    .iter()
                    .find(|section| section.subject.version() <= Some(self.step.new));
                older.map_or(last.body.end, |section| section.heading.start)
            }
            _ => document.text.len(),
        }
    }
}

fn splice(text: &str, span: Range<usize>, new: &str) -> String {
    [
        text.get(..span.start).unwrap_or_default(),
        new,
        text.get(span.end..).unwrap_or_default(),
    ]
    .concat()
}

/// Puts `block` at `offset`, with an empty line on either side.
fn insert(text: &str, offset: usize, block: &str) -> String {
    let newline = line_end(text);
    let (before, after) = text.split_at_checked(offset).unwrap_or((text, ""));
    let breaks_before = before
        .chars()
        .rev()
        .take_while(|c| c.is_whitespace())
        .filter(|&c| newline.ends_with(c))
        .count();
    let at_start = before.trim_start_matches('\u{feff}').is_empty();
    let lead = newline.repeat(if at_start {
        0
    } else {
        2_usize.saturating_sub(breaks_before)
    });
    let trail = newline.repeat(if after.is_empty() || after.starts_with(['\r', '\n']) {
        1
    } else {
        2
    });
    [before, &lead, block, &trail, after].concat()
}
