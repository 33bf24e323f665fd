//! Source lines with their key underlined.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::error::Error;
use crate::escape;
use crate::output::Look;
use crate::output::paint::{ERROR, NOTE};
use crate::report::excerpt::{Excerpt, Quote, SourceLine};

/// Wider than any line that was kept, even with each character spelled out, so that none is cut a second time.
const WIDTH: usize = 2000;

/// The line that an error points at.
pub fn of_error(excerpt: &Excerpt, look: Look) -> String {
    let quotes = excerpt.new.iter();
    let snippets = quotes.flat_map(|quote| snippets(quote, AnnotationKind::Primary, None));
    render(snippets.collect(), look)
}

/// The line that could not be parsed, if the error has it.
pub fn of_failure(error: &Error, look: Look) -> Option<String> {
    let Error::Input {
        line: Some(number),
        text: Some(text),
        ..
    } = error
    else {
        return None;
    };
    let quote = Quote::of_line(SourceLine {
        number: *number,
        text: text.clone(),
    })?;
    Some(render(
        snippets(&quote, AnnotationKind::Primary, None),
        look,
    ))
}

/// The old lines of a change above its new ones.
pub fn of_change(excerpt: &Excerpt, look: Look) -> String {
    let mut all = Vec::new();
    if let Some(old) = &excerpt.old {
        all.extend(snippets(old, AnnotationKind::Context, Some("old")));
    }
    if let Some(new) = &excerpt.new {
        all.extend(snippets(new, AnnotationKind::Primary, Some("new")));
    }
    render(all, look)
}

type LineSnippet = Snippet<'static, Annotation<'static>>;

/// A snippet for each line, since they need not follow each other in the file. Their shared indentation is left out.
fn snippets(quote: &Quote, kind: AnnotationKind, label: Option<&'static str>) -> Vec<LineSnippet> {
    let Quote { line, key, below } = quote;
    let indent = below
        .iter()
        .map(SourceLine::indent)
        .fold(line.indent(), usize::min);
    // Escaping moves the key, so its ends are measured in the escaped text.
    let offset =
        |end: usize| escape::terminal(line.text.get(indent..end).unwrap_or_default()).len();
    let snippet = |line: &SourceLine| {
        Snippet::source(escape::terminal(&line.text[indent..])).line_start(line.number as usize)
    };
    let underline = kind.span(offset(key.start)..offset(key.end)).label(label);
    let mut lines = vec![snippet(line).annotation(underline)];
    lines.extend(below.iter().map(|line| snippet(line).fold(false)));
    lines
}

/// The rows of the snippets, without the empty ones that would double their height.
fn render(snippets: Vec<LineSnippet>, look: Look) -> String {
    let groups = [Group::with_level(Level::ERROR).elements(snippets)];
    let plain = Renderer::plain().term_width(WIDTH).render(&groups);
    let painted = if look.colour {
        let renderer = Renderer::styled().error(ERROR).context(NOTE).line_num(NOTE);
        renderer.term_width(WIDTH).render(&groups)
    } else {
        plain.clone()
    };
    let rows = plain.lines().zip(painted.lines());
    let rows = rows.filter(|(plain, _)| !["", "|", ":::"].contains(&plain.trim()));
    rows.map(|(_, row)| format!("  {row}"))
        .collect::<Vec<_>>()
        .join("\n")
}
