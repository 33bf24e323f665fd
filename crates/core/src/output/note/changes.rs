//! The part of a note that lists what changed: a line for each cause, and below them every place.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::advice::advice;
use super::blocks::folded;
use super::crd_index::CrdIndex;
use super::phrases::{general, names_version, phrase};
use super::subjects::Subjects;
use crate::escape::markdown_code;
use crate::report::{Change, Impact, Mark};
use crate::rules::Rule;
use crate::words::{all_of, count};

/// With more causes of one impact than this, those of one rule share a line.
const MOST_GRAVE_LINES: usize = 6;
const MOST_OTHER_LINES: usize = 4;

/// One edit, with every change that makes it.
struct SharedEdit<'a> {
    impact: Impact,
    rule: Rule,
    phrase: String,
    advice: BTreeSet<String>,
    changes: Vec<&'a Change>,
}

struct ChangeList<'a> {
    crds: &'a CrdIndex<'a>,
    open: Vec<String>,
    /// What the open lines leave out.
    details: Vec<String>,
}

pub fn paragraphs(changes: &[&Change], crds: &CrdIndex) -> Vec<String> {
    let (embedded, own): (Vec<&Change>, Vec<&Change>) = changes
        .iter()
        .partition(|change| change.marks.contains(&Mark::Embedded));
    let own = edits(&own, crds);
    let embedded = edits(&embedded, crds);
    let mut list = ChangeList {
        crds,
        open: Vec::new(),
        details: Vec::new(),
    };
    for impact in [Impact::Breaking, Impact::Risky, Impact::Compatible] {
        let of_impact: Vec<&SharedEdit> = own.iter().filter(|edit| edit.impact == impact).collect();
        list.add_all(impact, &of_impact);
        if embedded.first().is_some_and(|worst| worst.impact == impact) {
            list.add_embedded(impact, &Vec::from_iter(&embedded));
        }
    }
    let mut paragraphs = Vec::new();
    if !list.open.is_empty() {
        paragraphs.push(list.open.join("\n"));
    }
    if !list.details.is_empty() {
        paragraphs.push(folded("Every field and kind", &list.details.join("\n")));
    }
    paragraphs
}

/// The worst first, and among those what happens to whole kinds.
fn edits<'a>(changes: &[&'a Change], crds: &CrdIndex) -> Vec<SharedEdit<'a>> {
    let mut by_cause = BTreeMap::<_, Vec<&Change>>::new();
    let mut phrases = Vec::new();
    for of_crd in changes.chunk_by(|a, b| a.crd == b.crd) {
        let schemas = crds.schemas(&of_crd[0].crd);
        phrases.extend(of_crd.iter().map(|change| phrase(change, &schemas)));
    }
    for (&change, phrase) in changes.iter().zip(phrases) {
        let Some(phrase) = phrase else {
            continue;
        };
        // The only wording that is told is a deprecation, which is worth a look.
        let impact = match change.impact {
            Impact::Cosmetic => Impact::Risky,
            impact => impact,
        };
        let order = (Reverse(impact), change.path.is_some(), change.rule);
        by_cause.entry((order, phrase)).or_default().push(change);
    }
    let mut edits = Vec::new();
    for (((Reverse(impact), _, rule), phrase), changes) in by_cause {
        edits.push(SharedEdit {
            impact,
            rule,
            phrase,
            advice: changes.iter().filter_map(|it| advice(it, crds)).collect(),
            changes,
        });
    }
    edits
}

impl ChangeList<'_> {
    fn add_all(&mut self, impact: Impact, edits: &[&SharedEdit]) {
        let most = match impact {
            Impact::Breaking => MOST_GRAVE_LINES,
            _ => MOST_OTHER_LINES,
        };
        let is_crowded = edits.len() > most;
        let mut lines: Vec<&[&SharedEdit]> = edits
            .chunk_by(|a, b| is_crowded && a.rule == b.rule)
            .collect();
        // Every rule that breaks something keeps its line, since each has its own advice.
        let rest = if impact != Impact::Breaking && lines.len() > most {
            lines.sort_by_key(|line| !is_headline(line[0].rule));
            lines.split_off(most - 1).concat()
        } else {
            Vec::new()
        };
        for line in lines {
            match line {
                [edit] => self.add_one(edit),
                _ => self.add_alike(line),
            }
        }
        if !rest.is_empty() {
            let kinds = self.subjects(&rest).kinds();
            let line = format!(
                "{} to {kinds}, listed below.",
                count(rest.len(), "other change")
            );
            self.add_line(impact, &line, &rest);
        }
    }

    fn add_one(&mut self, edit: &SharedEdit) {
        let subjects = self.subjects(&[edit]);
        let line = format!("{}: {}.{}", subjects.brief(), edit.phrase, advices(&[edit]));
        let detailed = if subjects.is_short() {
            &[][..]
        } else {
            &[edit]
        };
        self.add_line(edit.impact, &line, detailed);
    }

    /// Different edits of one rule.
    fn add_alike(&mut self, edits: &[&SharedEdit]) {
        let first = edits[0];
        let subjects = self.subjects(edits).brief();
        let mut what = general(first.changes[0]);
        if names_version(first.rule) {
            let changes = edits.iter().flat_map(|edit| &edit.changes);
            let versions: BTreeSet<&str> = changes.filter_map(|it| it.version.as_deref()).collect();
            what += &format!(
                ", namely {}",
                all_of(versions.into_iter().map(markdown_code))
            );
        }
        let line = format!("{subjects}: {what}.{}", advices(edits));
        self.add_line(first.impact, &line, edits);
    }

    fn add_embedded(&mut self, impact: Impact, edits: &[&SharedEdit]) {
        let changes = edits.iter().flat_map(|edit| &edit.changes);
        let types: BTreeSet<_> = changes.filter_map(|it| it.details.embedded_type).collect();
        let mut line = format!(
            "The types that come from Kubernetes ({}) are updated in {}.",
            Vec::from_iter(types).join(", "),
            self.subjects(edits).kinds()
        );
        let breaking: Vec<&SharedEdit> = edits
            .iter()
            .copied()
            .filter(|it| it.impact == Impact::Breaking)
            .collect();
        let mut effects = Vec::new();
        for alike in breaking.chunk_by(|a, b| a.rule == b.rule) {
            let what = match alike {
                [edit] => edit.phrase.clone(),
                _ => general(alike[0].changes[0]),
            };
            effects.push(format!("{what} ({})", self.subjects(alike).brief()));
        }
        if !effects.is_empty() {
            line += &format!(" What breaks: {}.{}", all_of(effects), advices(&breaking));
        }
        self.add_line(impact, &line, edits);
    }

    fn add_line(&mut self, impact: Impact, line: &str, detailed: &[&SharedEdit]) {
        self.open.push(format!("- {}{line}", label(impact)));
        for edit in detailed {
            let subjects = self.subjects(&[edit]).full();
            self.details.push(format!(
                "- {}{subjects}: {}.",
                label(edit.impact),
                edit.phrase
            ));
        }
    }

    fn subjects(&self, edits: &[&SharedEdit]) -> Subjects {
        let changes: Vec<&Change> = edits.iter().flat_map(|edit| edit.changes.clone()).collect();
        Subjects::of(&changes, self.crds)
    }
}

/// What users most want to hear of, where not everything gets a line.
fn is_headline(rule: Rule) -> bool {
    matches!(
        rule,
        Rule::CrdAdded
            | Rule::VersionAdded
            | Rule::VersionDeprecated
            | Rule::StorageVersionChanged
            | Rule::FieldAdded
            | Rule::DescriptionChanged
    )
}

fn label(impact: Impact) -> &'static str {
    match impact {
        Impact::Breaking => "**Breaking:** ",
        Impact::Risky => "**Review:** ",
        _ => "",
    }
}

/// Each piece of advice once, after a space.
fn advices(edits: &[&SharedEdit]) -> String {
    let all: BTreeSet<&String> = edits.iter().flat_map(|edit| &edit.advice).collect();
    all.into_iter().map(|advice| format!(" {advice}")).collect()
}
