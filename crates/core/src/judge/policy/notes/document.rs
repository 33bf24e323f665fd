//! A Markdown file, cut into the sections that are about one release each.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::heading::{self, Subject};

/// A file that may hold upgrade notes.
#[derive(Debug, Clone)]
pub struct Document {
    /// The name in reports.
    pub name: String,
    pub text: String,
    pub sections: Vec<Section>,
    /// Paragraphs, list items, headings and code blocks, in order.
    passages: Vec<Passage>,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub subject: Subject,
    pub title: String,
    pub level: usize,
    pub heading: Range<usize>,
    /// From the heading to the next one that is no deeper, or that is about a release of its own.
    pub body: Range<usize>,
}

/// A run of text with its markup taken off.
#[derive(Debug, Clone, Default)]
pub struct Passage {
    start: usize,
    pub text: String,
    /// The content of a code block, or the code spans of a paragraph, one on each line.
    pub code: String,
    pub links: Vec<String>,
}

impl Document {
    /// Reads a file in the notes of the chart named `chart`.
    pub fn parse(name: String, text: String, chart: &str) -> Self {
        // A byte-order mark would hide a heading on the first line.
        let markdown = text.trim_start_matches('\u{feff}');
        let skipped = text.len() - markdown.len();
        // The parser finds no code fence in a file whose lines end in a bare CR.
        let markdown = if markdown.contains('\n') {
            markdown.into()
        } else {
            markdown.replace('\r', "\n")
        };
        let mut outline = Outline {
            chart,
            length: text.len(),
            ..Outline::default()
        };
        for (event, span) in Parser::new(&markdown).into_offset_iter() {
            outline.add(event, span.start + skipped..span.end + skipped);
        }
        outline.passages.push(outline.current);
        Self {
            name,
            text,
            sections: outline.sections,
            passages: outline.passages,
        }
    }

    /// The heading and the body of a section.
    pub fn passages_of(&self, section: &Section) -> &[Passage] {
        let at = |offset: usize| {
            self.passages
                .partition_point(|passage| passage.start < offset)
        };
        self.passages
            .get(at(section.heading.start)..at(section.body.end))
            .unwrap_or_default()
    }

    pub fn has_passage_in(&self, span: Range<usize>) -> bool {
        self.passages
            .iter()
            .any(|passage| span.contains(&passage.start) && !passage.text.is_empty())
    }

    /// A section's heading as it is written, with its markup and its line end.
    pub fn heading_of(&self, section: &Section) -> &str {
        self.text.get(section.heading.clone()).unwrap_or_default()
    }

    pub fn body_of(&self, section: &Section) -> &str {
        self.text.get(section.body.clone()).unwrap_or_default()
    }

    pub fn line_of(&self, section: &Section) -> u32 {
        let before = self.text.get(..section.heading.start).unwrap_or_default();
        u32::try_from(before.matches('\n').count() + 1).unwrap_or(u32::MAX)
    }
}

/// The sections and passages of a document, as far as it has been read.
#[derive(Default)]
struct Outline<'a> {
    chart: &'a str,
    /// Of the whole text.
    length: usize,
    sections: Vec<Section>,
    passages: Vec<Passage>,
    current: Passage,
    open_images: usize,
    in_code: bool,
    /// A diff shows what changed, and gives no command.
    in_diff: bool,
}

impl Outline<'_> {
    fn add(&mut self, event: Event, span: Range<usize>) {
        match event {
            Event::Start(Tag::Image { .. }) => self.open_images += 1,
            Event::End(TagEnd::Image) => self.open_images = self.open_images.saturating_sub(1),
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.current.links.push(dest_url.into_string())
            }
            Event::Start(
                tag @ (Tag::Paragraph | Tag::Item | Tag::Heading { .. } | Tag::CodeBlock(_)),
            ) => {
                let next = Passage {
                    start: span.start,
                    ..Passage::default()
                };
                self.passages
                    .push(std::mem::replace(&mut self.current, next));
                self.in_code = matches!(tag, Tag::CodeBlock(_));
                self.in_diff =
                    matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(kind)) if &*kind == "diff");
            }
            Event::End(TagEnd::CodeBlock) => {
                self.in_code = false;
                self.in_diff = false;
            }
            Event::Text(_) | Event::Code(_) if self.open_images > 0 || self.in_diff => {}
            Event::Text(code) if self.in_code => self.current.code += &code,
            Event::Text(words) => self.current.text += &words,
            Event::Code(code) => {
                self.current.text += &format!("`{code}`");
                self.current.code += &format!("{code}\n");
            }
            Event::SoftBreak | Event::HardBreak => self.current.text.push(' '),
            Event::End(TagEnd::Heading(level)) => self.add_heading(level as usize, span),
            _ => {}
        }
    }

    fn add_heading(&mut self, level: usize, span: Range<usize>) {
        let title = self.current.text.trim();
        let open = self
            .sections
            .last_mut()
            .filter(|section| section.body.end == self.length);
        let is_inside = open.as_ref().is_some_and(|section| section.level < level);
        let outer = open.as_ref().filter(|_| is_inside).map(|it| &it.subject);
        // Inside a section, a heading that names no release is a part of it.
        let subject = match (heading::subject(title, self.chart), outer) {
            (Some(Subject::Notice), Some(Subject::Standing)) => Some(Subject::Notice),
            (Some(Subject::Notice | Subject::Standing), Some(_)) => None,
            (subject, _) => subject,
        };
        if let Some(open) = open
            && (!is_inside || subject.is_some())
        {
            open.body.end = span.start.max(open.body.start);
        }
        if let Some(subject) = subject {
            let body = span.end..self.length;
            self.sections.push(Section {
                subject,
                title: title.into(),
                level,
                heading: span,
                body,
            });
        }
    }
}

impl Passage {
    /// One line of shell, with no words around it.
    pub fn command(line: &str) -> Self {
        Self {
            code: line.into(),
            ..Self::default()
        }
    }

    pub fn plain(text: &str) -> Self {
        let commands = text
            .find("helm ")
            .into_iter()
            .chain(text.find("kubectl "))
            .min();
        let code = commands
            .and_then(|start| text.get(start..))
            .unwrap_or_default()
            .replace('`', " ");
        Self {
            text: text.into(),
            code,
            ..Self::default()
        }
    }

    /// What it says, whatever its spaces and line breaks.
    pub fn gist(&self) -> ([Vec<&str>; 2], &[String]) {
        (
            [&self.text, &self.code].map(|text| text.split_whitespace().collect()),
            &self.links,
        )
    }
}
