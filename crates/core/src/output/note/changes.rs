//! The part of a note that lists what changed: a line for each cause, as far as there is room.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::advice::advice;
use super::crd_index::CrdIndex;
use super::phrases::{general, names_version, phrase};
use super::subjects::Subjects;
use crate::escape::markdown_code;
use crate::report::{Change, Impact, Mark};
use crate::rules::Rule;
use crate::words::{all_of, count};

/// The most lines for changes of one impact that break nothing.
const MOST_OTHER_LINES: usize = 4;
/// Up to this many edits of one rule that share a line are each spelled out, if they break something.
const MOST_SPELLED_OUT: usize = 3;
/// A line tells of this many rules that break nothing, and counts the other changes.
const MOST_RULES: usize = 3;

/// One edit, with every change that makes it.
struct SharedEdit<'a> {
    impact: Impact,
    rule: Rule,
    phrase: String,
    advice: BTreeSet<String>,
    changes: Vec<&'a Change>,
}

/// A list of at most `room` lines, of which the worst changes get the most.
pub fn lines(changes: &[&Change], crds: &CrdIndex, room: usize) -> Vec<String> {
    let (embedded, own): (Vec<&Change>, Vec<&Change>) = changes
        .iter()
        .partition(|change| change.marks.contains(&Mark::Embedded));
    let own = edits(&own, crds);
    let embedded = edits(&embedded, crds);
    let mut lines = Vec::new();
    let by_impact: Vec<&[SharedEdit]> = own.chunk_by(|a, b| a.impact == b.impact).collect();
    let room = room.saturating_sub(usize::from(!embedded.is_empty()));
    for (index, edits) in by_impact.iter().enumerate() {
        let impact = edits[0].impact;
        let kept_for_others = by_impact.len() - index - 1;
        let mut most = room.saturating_sub(lines.len() + kept_for_others).max(1);
        if impact != Impact::Breaking {
            most = most.min(MOST_OTHER_LINES);
        }
        for line in share_lines(edits, most) {
            lines.push((impact, sentences(&line, crds)));
        }
    }
    if let Some(worst) = embedded.first() {
        lines.push((worst.impact, of_embedded(&embedded, crds)));
    }
    lines.sort_by_key(|(impact, _)| Reverse(*impact));
    let item = |(impact, line)| format!("- {}{line}", label(impact));
    lines.into_iter().map(item).collect()
}

/// The worst first, and among those what happens to whole kinds.
fn edits<'a>(changes: &[&'a Change], crds: &CrdIndex) -> Vec<SharedEdit<'a>> {
    let mut by_cause = BTreeMap::<_, Vec<&Change>>::new();
    let mut phrases = Vec::new();
    let mut changes = changes.to_vec();
    changes.sort_by_key(|change| &change.crd);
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
    // The edits of a rule stay together, at the place of their worst.
    let harm = |edit: &SharedEdit| edit.changes.iter().map(|it| it.harm()).max();
    let mut worst = BTreeMap::new();
    for edit in edits.iter().filter(|edit| edit.impact == Impact::Breaking) {
        let known = worst.entry((edit.impact, edit.rule)).or_default();
        *known = harm(edit).max(*known);
    }
    edits.sort_by_cached_key(|edit| {
        let of_rule = worst.get(&(edit.impact, edit.rule)).copied();
        Reverse((
            edit.impact,
            of_rule.map(|worst| (worst, edit.rule, harm(edit))),
        ))
    });
    edits
}

/// Deals `edits` out over at most `most` lines: one each, or else one for each rule and one for the rest.
fn share_lines<'e, 'a>(edits: &'e [SharedEdit<'a>], most: usize) -> Vec<Vec<&'e SharedEdit<'a>>> {
    let is_crowded = edits.len() > most;
    let lines = edits.chunk_by(|a, b| is_crowded && a.rule == b.rule);
    let mut lines: Vec<Vec<&SharedEdit>> = lines.map(Vec::from_iter).collect();
    if lines.len() > most {
        lines.sort_by_key(|line| !is_headline(line[0].rule));
        let rest = lines.split_off(most - 1).concat();
        lines.push(rest);
    }
    lines
}

/// The edits of one line. Every rule that breaks something is told, since each has its own advice.
fn sentences(edits: &[&SharedEdit], crds: &CrdIndex) -> String {
    let mut rules: Vec<&[&SharedEdit]> = edits.chunk_by(|a, b| a.rule == b.rule).collect();
    let rest = if edits[0].impact != Impact::Breaking && rules.len() > MOST_RULES {
        rules.split_off(MOST_RULES - 1).concat()
    } else {
        Vec::new()
    };
    let of_rule = |alike| format!("{}.{}", what_changed(alike, crds), advices(alike));
    let mut sentences: Vec<String> = rules.into_iter().map(of_rule).collect();
    if !rest.is_empty() {
        let kinds = subjects(&rest, crds).kinds();
        sentences.push(format!("{} to {kinds}.", count(rest.len(), "other change")));
    }
    sentences.join(" ")
}

/// For edits of one rule and impact.
fn what_changed(edits: &[&SharedEdit], crds: &CrdIndex) -> String {
    let first = edits[0];
    if edits.len() == 1 || (first.impact == Impact::Breaking && edits.len() <= MOST_SPELLED_OUT) {
        let clause =
            |edit: &SharedEdit| format!("{}: {}", subjects(&[edit], crds).named(), edit.phrase);
        return Vec::from_iter(edits.iter().copied().map(clause)).join("; ");
    }
    let mut what = general(first.changes[0]);
    if names_version(first.rule) {
        let changes = edits.iter().flat_map(|edit| &edit.changes);
        let versions: BTreeSet<&str> = changes.filter_map(|it| it.version.as_deref()).collect();
        let versions = all_of(versions.into_iter().map(markdown_code));
        what += &format!(", namely {versions}");
    }
    format!("{}: {what}", subjects(edits, crds).named())
}

fn of_embedded(edits: &[SharedEdit], crds: &CrdIndex) -> String {
    let mut edits = Vec::from_iter(edits);
    let changes = edits.iter().flat_map(|edit| &edit.changes);
    let types: BTreeSet<_> = changes.filter_map(|it| it.details.embedded_type).collect();
    let line = format!(
        "The types that come from Kubernetes ({}) are updated in {}.",
        Vec::from_iter(types).join(", "),
        subjects(&edits, crds).kinds()
    );
    edits.retain(|edit| edit.impact == Impact::Breaking);
    if edits.is_empty() {
        line
    } else {
        format!("{line} {}", sentences(&edits, crds))
    }
}

fn subjects(edits: &[&SharedEdit], crds: &CrdIndex) -> Subjects {
    let changes: Vec<&Change> = edits.iter().flat_map(|edit| edit.changes.clone()).collect();
    Subjects::of(&changes, crds)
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
