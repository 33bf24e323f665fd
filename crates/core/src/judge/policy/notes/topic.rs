//! Whether a note names what changed.

use std::collections::{BTreeMap, BTreeSet};

use super::coverage::{links_to_steps, speaks_of_crds};
use super::document::Passage;
use crate::report::Impact;
use crate::rules::Rule;

/// Of more breaks of one rule than this, a note may speak as a whole.
const MOST_NAMED_EACH: usize = 5;

/// Something that a note has to tell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topic {
    /// `None` for a harm of the upgrade itself, which takes commands and no words.
    pub rule: Option<Rule>,
    pub impact: Impact,
    pub crd: String,
    pub kind: String,
    pub part: Part,
}

/// What changed in a CRD.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Whole,
    ApiVersion(String),
    /// With its path.
    Field(String),
}

/// The last name in a path, which is what users look for in their manifests.
pub fn field_name(path: &str) -> Option<&str> {
    path.rsplit(['.', '[', ']', '*'])
        .find(|part| !part.is_empty())
}

/// Whether `word` stands in `text` by itself, or as a plural.
fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let mut after = text[at + word.len()..].split(|c: char| !c.is_alphanumeric());
        !text[..at].ends_with(char::is_alphanumeric)
            && matches!(after.next(), Some("" | "s" | "es"))
    })
}

impl Topic {
    fn word(&self) -> Option<&str> {
        match &self.part {
            Part::Whole => None,
            Part::ApiVersion(version) => Some(version),
            Part::Field(path) => field_name(path),
        }
    }

    fn label(&self) -> String {
        match &self.part {
            Part::Whole => self.kind.clone(),
            Part::ApiVersion(part) | Part::Field(part) => format!("{} {part}", self.kind),
        }
    }

    /// Whether the passage names the field or the API version, or for a change to the whole CRD its kind.
    pub fn is_named_in(&self, passage: &Passage) -> bool {
        let Some(word) = self.word() else {
            return self.is_crd_named_in(passage);
        };
        let text = passage.text.to_lowercase();
        let lower = word.to_lowercase();
        // `size` and `image` are words of every changelog, so something has to show that a field is meant.
        has_word(&text, &lower)
            && (word.contains(|c: char| !c.is_ascii_lowercase())
                || has_word(&passage.code, word)
                || text.contains(&format!(".{lower}"))
                || has_word(&text, "field")
                || self.has_kind(passage)
                || speaks_of_crds(passage))
    }

    /// In lower case, a kind is as likely the name of the chart.
    fn is_crd_named_in(&self, passage: &Passage) -> bool {
        let group = self.crd.split_once('.').map_or("", |(_, group)| group);
        let mut words = passage.text.split([' ', '`', ',']);
        has_word(&passage.text, &self.kind)
            || passage.text.contains(&self.crd)
            || words.any(|word| word.trim_end_matches('.') == group)
    }

    fn has_kind(&self, passage: &Passage) -> bool {
        let plural = self.crd.split('.').next().unwrap_or_default();
        let text = passage.text.to_lowercase();
        has_word(&text, &self.kind.to_lowercase()) || has_word(&text, plural)
    }

    fn has_path(&self, passage: &Passage) -> bool {
        let Part::Field(path) = &self.part else {
            return false;
        };
        let path = path.trim_start_matches('.');
        path.contains('.') && has_word(&passage.text, path)
    }

    /// Whether readers can tell from these passages alone that they are about this.
    pub fn is_told_by(&self, passages: &[&Passage]) -> bool {
        let is_placed = |it: &&Passage| self.has_kind(it) || self.has_path(it);
        passages.iter().any(|it| self.is_named_in(it)) && passages.iter().any(is_placed)
    }
}

/// The breaking changes that `note` neither names nor links to a guide for.
pub fn unnamed_breaks(
    note: &[&Passage],
    is_boilerplate: impl Fn(&Passage) -> bool,
    topics: &[Topic],
) -> Vec<String> {
    let (copied, fresh): (Vec<&Passage>, Vec<&Passage>) =
        note.iter().partition(|passage| is_boilerplate(passage));
    if fresh.iter().any(|passage| links_to_steps(passage)) {
        return Vec::new();
    }
    let mut by_rule = BTreeMap::<Rule, Vec<&Topic>>::new();
    for topic in topics.iter().filter(|it| it.impact == Impact::Breaking) {
        if let Some(rule) = topic.rule {
            by_rule.entry(rule).or_default().push(topic);
        }
    }
    // The same field can break twice, and be told in the same words.
    let is_named = |topic: &Topic| {
        fresh.iter().any(|it| topic.is_named_in(it)) || copied.iter().any(|it| topic.has_path(it))
    };
    let is_mentioned =
        |topic: &&Topic| is_named(topic) || fresh.iter().any(|it| topic.is_crd_named_in(it));
    let mut unnamed = BTreeSet::new();
    for alike in by_rule.into_values() {
        let names = alike.iter().map(|it| it.word().unwrap_or(&it.kind));
        let is_sweeping = BTreeSet::from_iter(names).len() > MOST_NAMED_EACH;
        if !(is_sweeping && alike.iter().any(is_mentioned)) {
            unnamed.extend(alike.iter().filter(|it| !is_named(it)).map(|it| it.label()));
        }
    }
    Vec::from_iter(unnamed)
}
