//! Gives the values of an object that a tool has made the places at which they are written.

use std::sync::{Arc, OnceLock};

use super::checkout::Checkout;
use crate::yaml::{Located, LocatedValue};

/// The files from which a value may come that its object's own file lacks.
pub struct Places<'a> {
    checkout: &'a Checkout,
    /// The likeliest first.
    files: Vec<(Arc<str>, OnceLock<String>)>,
}

impl<'a> Places<'a> {
    /// A file that has changed is likelier than one that has not.
    pub fn new<'p>(checkout: &'a Checkout, paths: impl IntoIterator<Item = &'p str>) -> Self {
        let mut files = Vec::from_iter(
            paths
                .into_iter()
                .map(|it| (Arc::<str>::from(it), OnceLock::new())),
        );
        files.sort_by_key(|(path, _)| !checkout.changed.contains(&**path));
        Self { checkout, files }
    }

    /// `made`, with the places of the one among `written` that it was made from. Those are the objects of `file`.
    pub fn locate(&self, made: &Located, file: &str, written: &[Located]) -> Located {
        let of_kind = written.iter().filter(|it| it.kind() == made.kind());
        let twin =
            of_kind.min_by_key(|it| (it.name() != made.name(), !made.name().contains(it.name())));
        let start = Located {
            file: file.into(),
            ..Located::default()
        };
        self.value(made, twin.unwrap_or(&start), twin.unwrap_or(&start), "")
    }

    fn value(&self, made: &Located, written: &Located, parent: &Located, key: &str) -> Located {
        let place = written.or(parent);
        match &made.content {
            LocatedValue::Map(_) => {
                let located = |(key, value): (&'_ String, &Located)| {
                    self.value(value, &written[key], place, key)
                };
                place.with_entries(
                    made.entries()
                        .map(|entry| (entry.0.as_str(), located(entry))),
                )
            }
            LocatedValue::List(items) => {
                let nothing = Located::default();
                let twins = written.items().iter().chain(std::iter::repeat(&nothing));
                let located = items
                    .iter()
                    .zip(twins)
                    .map(|(item, twin)| self.value(item, twin, place, key));
                place.with_content(LocatedValue::List(Arc::new(located.collect())))
            }
            content => {
                let spelled = made
                    .spelled()
                    .filter(|it| Some(it) != written.spelled().as_ref());
                let found = spelled.and_then(|it| self.find(key, &it));
                found
                    .as_ref()
                    .unwrap_or(place)
                    .with_content(content.clone())
            }
        }
    }

    /// The first line that ends a word with `value`. One that also has `key` is likelier.
    fn find(&self, key: &str, value: &str) -> Option<Located> {
        let is_in_word = |c: char| c.is_alphanumeric() || ".-_".contains(c);
        let has_value = |line: &str| {
            let mut found = line.match_indices(value);
            found.any(|(at, _)| {
                !line[..at].ends_with(is_in_word)
                    && !line[at + value.len()..].starts_with(is_in_word)
            })
        };
        self.files.iter().find_map(|(path, text)| {
            let text = text.get_or_init(|| self.checkout.text(path));
            let lines = (1..).zip(text.lines()).filter(|(_, line)| has_value(line));
            let (line, _) = lines.min_by_key(|(_, line)| !line.contains(key))?;
            Some(Located {
                file: path.clone(),
                line,
                ..Located::default()
            })
        })
    }
}
