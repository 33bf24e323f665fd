//! Valid YAML that Helm reads otherwise. It cuts a file of `crds/` at each line that begins with `---`, and gives the
//! first document of each piece to a parser of YAML 1.1.

use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::schema::crd::Defect;

/// The first place where Helm fails on a file, or leaves out a part of it.
pub fn defect(text: &str) -> Option<Defect> {
    // A file that begins like JSON is read as JSON.
    if text.trim_start().starts_with('{') {
        return None;
    }
    let at = |offset: usize, message: &str| {
        let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1;
        Some(Defect::new(u32::try_from(line).unwrap_or(0), message))
    };
    if let Some(offset) = memmem::find(text.as_bytes(), b"\r---") {
        return at(
            offset,
            "Helm does not split the file where lines end in a bare carriage return, and installs only its first document",
        );
    }
    let mut start = 0;
    for end in lines_beginning(text, "---").chain([text.len()]) {
        if let Some((offset, message)) = of_piece(&text[start..end]) {
            return at(start + offset, &message);
        }
        let separator = text[end..].split_inclusive('\n').next().unwrap_or_default();
        if has_content(separator.get(3..).unwrap_or_default()) {
            return at(
                end,
                "only a comment may follow `---` on its line, so `helm install` fails on the file",
            );
        }
        start = end + separator.len();
    }
    None
}

/// Where the lines start that begin with `marker`.
fn lines_beginning<'a>(text: &'a str, marker: &'a str) -> impl Iterator<Item = usize> {
    memmem::find_iter(text.as_bytes(), marker)
        .filter(|start| *start == 0 || text.as_bytes()[start - 1] == b'\n')
}

fn has_content(text: &str) -> bool {
    text.lines().map(str::trim).any(|line| {
        !line.is_empty() && !line.starts_with('#') && !line.starts_with('%') && line != "..."
    })
}

/// A fault between two separators, with its offset.
fn of_piece(piece: &str) -> Option<(usize, String)> {
    if let Some(offset) = lines_beginning(piece, "%").next()
        && !has_content(piece)
    {
        return Some((
            offset,
            "Helm cuts the directive off from its document, so `helm install` fails on the file"
                .into(),
        ));
    }
    let ends_document = |start: &usize| piece[start + 3..].starts_with(char::is_whitespace);
    if let Some(offset) = lines_beginning(piece, "...").find(ends_document)
        && has_content(&piece[offset + 3..])
    {
        return Some((
            offset,
            "Helm does not install what follows `...`; separate documents with `---`".into(),
        ));
    }
    if !doubtful_offsets(piece).any(|offset| is_doubtful(piece, offset)) {
        return None;
    }
    // `serde_yaml` has the same ancestor as Helm's parser, and has since learnt only the escape `\/`.
    let older = piece.replace("\\/", "\\q");
    let error =
        IgnoredAny::deserialize(serde_yaml::Deserializer::from_str(&older).next()?).err()?;
    let line = error.location()?.line();
    let offset = piece
        .split_inclusive('\n')
        .take(line.saturating_sub(1))
        .map(str::len)
        .sum();
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    Some((
        offset,
        format!("Helm's YAML parser refuses this ({cause}), so `helm install` fails on the file"),
    ))
}

/// Tabs, backslashes, and the first byte of the line breaks that only YAML 1.1 has.
fn doubtful_offsets(piece: &str) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b'\t', b'\\', 0xe2, piece.as_bytes())
}

/// Whether the two parsers may differ at a byte. A second parse is slow, so the usual harmless uses are ruled out.
fn is_doubtful(piece: &str, offset: usize) -> bool {
    let (before, after) = piece.split_at(offset);
    if after.starts_with(['\u{2028}', '\u{2029}'])
        || after.starts_with("\\ud8")
        || after.starts_with("\\uD8")
    {
        return true;
    }
    if after.starts_with("\\/") {
        // A plain or single-quoted pattern is the usual place of this.
        return before
            .bytes()
            .rev()
            .take_while(|byte| *byte != b'\n')
            .take(4096)
            .any(|byte| byte == b'"');
    }
    let earlier = before.trim_end_matches(' ');
    if !after.starts_with('\t') || !(earlier.is_empty() || earlier.ends_with('\n')) {
        return false;
    }
    let opens_block = earlier
        .trim_end()
        .trim_end_matches(['-', '+'])
        .ends_with(['|', '>']);
    let rest = after.trim_start_matches([' ', '\t']);
    opens_block || rest.is_empty() || rest.starts_with(['\n', '\r', '#'])
}
