//! A Markdown file, cut into the sections that are about one release each.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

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
    pub fn parse(name: String, text: String, chart: &str) -> Self {
        let (mut sections, mut passages) = (Vec::<Section>::new(), Vec::new());
        let mut passage = Passage::default();
        let (mut images, mut in_code, mut in_diff) = (0_usize, false, false);
        // A byte-order mark would hide a heading on the first line.
        let markdown = text.trim_start_matches('\u{feff}');
        let skipped = text.len() - markdown.len();
        // The parser finds no code fence in a file whose lines end in a bare CR.
        let markdown = if markdown.contains('\n') {
            markdown.into()
        } else {
            markdown.replace('\r', "\n")
        };
        for (event, span) in Parser::new(&markdown).into_offset_iter() {
            let span = span.start + skipped..span.end + skipped;
            match event {
                Event::Start(Tag::Image { .. }) => images += 1,
                Event::End(TagEnd::Image) => images = images.saturating_sub(1),
                Event::Start(Tag::Link { dest_url, .. }) => {
                    passage.links.push(dest_url.into_string())
                }
                Event::Start(
                    tag @ (Tag::Paragraph | Tag::Item | Tag::Heading { .. } | Tag::CodeBlock(_)),
                ) => {
                    passages.push(std::mem::replace(
                        &mut passage,
                        Passage {
                            start: span.start,
                            ..Passage::default()
                        },
                    ));
                    in_code = matches!(tag, Tag::CodeBlock(_));
                    in_diff = matches!(tag, Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Fenced(kind)) if &*kind == "diff");
                }
                Event::End(TagEnd::CodeBlock) => (in_code, in_diff) = (false, false),
                Event::Text(_) | Event::Code(_) if images > 0 || in_diff => {}
                Event::Text(code) if in_code => passage.code += &code,
                Event::Text(words) => passage.text += &words,
                Event::Code(code) => {
                    passage.text += &format!("`{code}`");
                    passage.code += &format!("{code}\n");
                }
                Event::SoftBreak | Event::HardBreak => passage.text.push(' '),
                Event::End(TagEnd::Heading(level)) => {
                    let (level, title) = (level as usize, passage.text.trim());
                    let open = sections
                        .last_mut()
                        .filter(|section| section.body.end == text.len());
                    let is_inside = open.as_ref().is_some_and(|section| section.level < level);
                    let subject = heading::subject(title, chart)
                        .filter(|it| !is_inside || *it != Subject::Notice);
                    if let Some(open) = open.filter(|_| !is_inside || subject.is_some()) {
                        open.body.end = span.start.max(open.body.start);
                    }
                    if let Some(subject) = subject {
                        let body = span.end..text.len();
                        sections.push(Section {
                            subject,
                            title: title.into(),
                            level,
                            heading: span,
                            body,
                        });
                    }
                }
                _ => {}
            }
        }
        passages.push(passage);
        Self {
            name,
            text,
            sections,
            passages,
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

    pub fn body_of(&self, section: &Section) -> &str {
        self.text.get(section.body.clone()).unwrap_or_default()
    }

    pub fn line_of(&self, section: &Section) -> u32 {
        let before = self.text.get(..section.heading.start).unwrap_or_default();
        u32::try_from(before.matches('\n').count() + 1).unwrap_or(u32::MAX)
    }
}

impl Passage {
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
