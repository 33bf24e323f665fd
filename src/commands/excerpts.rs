//! Reads the few source lines that the text report shows. It does so last, and holds one file at a time.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::input::chart::{Chart, Package};
use crate::input::source::File;
use crate::report::excerpt::{Excerpt, Excerpts, KeyLocation, Position, Quote, SourceLine};
use crate::report::{Change, Finding};

/// The lines of a key's value that are compared with the other side's, and those that are shown.
const MOST_COMPARED: usize = 200;
const MOST_SHOWN: usize = 2;

/// The files of one side, by their names in the report.
#[derive(Debug, Default)]
pub struct Quotable(HashMap<String, File>);

/// The line of a key, and the lines of its value below it.
struct KeyText {
    quote: Quote,
    value: Vec<SourceLine>,
}

impl Quotable {
    pub fn of_files(files: impl IntoIterator<Item = File>) -> Self {
        Self(
            files
                .into_iter()
                .map(|file| (file.name.clone(), file))
                .collect(),
        )
    }

    pub fn of_chart(chart: &Chart) -> Self {
        let added = chart.packaging.added.iter();
        let mut files: Vec<File> = added.flat_map(|(tree, _)| tree.values().cloned()).collect();
        let mut packages: Vec<&Package> = vec![&chart.package];
        while let Some(package) = packages.pop() {
            // Values may be secrets.
            let own = package
                .files
                .iter()
                .filter(|(path, _)| *path != "values.yaml");
            files.extend(own.map(|(_, file)| file.clone()));
            packages.extend(&package.subcharts);
        }
        Self::of_files(files)
    }

    /// The text at each of the `wanted` lines that can be read and has its key.
    fn texts<'a>(
        &self,
        wanted: impl Iterator<Item = (&'a KeyLocation, &'a Position)>,
    ) -> HashMap<&'a KeyLocation, KeyText> {
        let mut by_file = BTreeMap::<&str, BTreeMap<u32, Vec<&KeyLocation>>>::new();
        for (location, place) in wanted {
            let by_line = by_file.entry(&place.file).or_default();
            by_line.entry(place.line).or_default().push(location);
        }
        let mut texts = HashMap::new();
        for (name, by_line) in by_file {
            // The verdict stands without its illustration.
            let Some(Ok(text)) = self.0.get(name).map(File::lossy_text) else {
                continue;
            };
            let mut lines = (1..).zip(text.lines()).peekable();
            for (number, locations) in by_line {
                while lines.next_if(|(at, _)| *at < number).is_some() {}
                for location in locations {
                    texts.extend(
                        key_text(lines.clone(), location.key.as_deref()).map(|it| (location, it)),
                    );
                }
            }
        }
        texts
    }
}

/// The excerpts for the breaking ones among `changes` and the errors among `findings`.
pub fn read(changes: &[Change], findings: &[Finding], old: &Quotable, new: &Quotable) -> Excerpts {
    let of_changes = changes.iter().filter_map(|it| it.details.location.clone());
    let locations: HashSet<KeyLocation> = of_changes
        .chain(findings.iter().filter_map(Finding::key_location))
        .collect();
    let before = old.texts(
        locations
            .iter()
            .filter_map(|it| Some((it, it.old.as_ref()?))),
    );
    let after = new.texts(
        locations
            .iter()
            .filter_map(|it| Some((it, it.new.as_ref()?))),
    );
    let mut excerpts = Excerpts::new();
    for location in &locations {
        // A cluster's CRDs are in no file.
        let has_old = location.old.is_some() && !old.0.is_empty();
        let old = before.get(location);
        let new = after.get(location);
        // With one side unread, the other would pass for a key that was added or removed.
        if old.is_some() == has_old && new.is_some() == location.new.is_some() {
            excerpts.insert(location.clone(), excerpt(old, new));
        }
    }
    excerpts
}

/// The text of `key`, which is on the first of the numbered `lines`.
fn key_text<'a>(
    mut lines: impl Iterator<Item = (u32, &'a str)>,
    key: Option<&str>,
) -> Option<KeyText> {
    let (number, line) = lines.next()?;
    let line = SourceLine::new(number, line);
    let Some(key) = key else {
        return Some(KeyText {
            quote: Quote::of_line(line)?,
            value: Vec::new(),
        });
    };
    let quote = Quote::of_key(line, key)?;
    // YAML lets the items of a list stand in the column of their key.
    let column = quote.key.start;
    let is_inside = |line: &SourceLine| {
        line.indent() > column || (line.indent() == column && line.text[column..].starts_with("- "))
    };
    let value = lines
        .take(MOST_COMPARED)
        .map(|(number, line)| SourceLine::new(number, line))
        .take_while(is_inside)
        .collect();
    Some(KeyText { quote, value })
}

fn excerpt(old: Option<&KeyText>, new: Option<&KeyText>) -> Excerpt {
    let (Some(old), Some(new)) = (old, new) else {
        return Excerpt {
            old: old.map(alone),
            new: new.map(alone),
        };
    };
    let before = without(old, new);
    let after = without(new, old);
    let is_line_equal = before.line.text.trim() == after.line.text.trim();
    let old_tells = !is_line_equal || !before.below.is_empty();
    let new_tells = !is_line_equal || !after.below.is_empty();
    Excerpt {
        old: old_tells.then_some(before),
        new: (new_tells || !old_tells).then_some(after),
    }
}

/// A key that only one side has. Its value is shown if it is a list or a text, and not if it is a whole schema.
fn alone(key_text: &KeyText) -> Quote {
    let is_list = key_text
        .value
        .first()
        .is_some_and(|it| it.text.trim_start().starts_with("- "));
    let is_text = key_text.quote.line.text.ends_with(['|', '>', '-']);
    let most = if is_list || is_text { MOST_SHOWN } else { 0 };
    Quote {
        below: key_text.value.iter().take(most).cloned().collect(),
        ..key_text.quote.clone()
    }
}

/// The quote of `one`, with the first lines of its value that `other` lacks.
fn without(one: &KeyText, other: &KeyText) -> Quote {
    let theirs: HashSet<&str> = other.value.iter().map(|it| it.text.trim()).collect();
    let own = one
        .value
        .iter()
        .filter(|it| !theirs.contains(it.text.trim()));
    Quote {
        below: own.take(MOST_SHOWN).cloned().collect(),
        ..one.quote.clone()
    }
}
