//! The changes to a chart's CRDs, the worst first.

use super::page::{Page, impact_style};
use super::{excerpt, word_diff};
use crate::model::config::ignore::Ignore;
use crate::output::fold::{self, Group};
use crate::output::paint::{FAINT, STRONG};
use crate::output::{json, relevance, sentences};
use crate::report::excerpt::Excerpt;
use crate::report::{Change, ChartReport, Impact, Purpose, Quoting};
use crate::words::{count, location};

/// How many are shown, unless the user asks for all.
const MOST_CHANGES: usize = 12;
/// How many more get a line each, if they break something.
const MOST_LISTED: usize = 12;
const MOST_COSMETIC: usize = 2;
const MOST_EXCERPTS: usize = 3;
/// About how many a change takes without its source.
const LINES_OF_A_CHANGE: usize = 4;

pub fn write(page: &mut Page, chart: &ChartReport) {
    let mut groups = fold::changes(&chart.changes, page.look.all);
    groups.retain(|group| page.look.verbose || !relevance::is_inherited(chart, group.first));
    // In a verdict, reworded descriptions must not push the changes that decide it off the screen.
    let deciding = groups
        .iter()
        .filter(|group| group.first.impact > Impact::Cosmetic)
        .count();
    let most = if chart.purpose == Purpose::Policy {
        MOST_CHANGES.min(deciding + MOST_COSMETIC)
    } else {
        MOST_CHANGES
    };
    // Source lines take the room of other changes, so that the report grows no longer.
    let sources = groups.iter().filter_map(|group| source(chart, group.first));
    let source_lines: usize = sources
        .take(MOST_EXCERPTS)
        .map(|it| excerpt::of_change(it, page.look).lines().count())
        .sum();
    let most = most.min(MOST_CHANGES.saturating_sub(source_lines / LINES_OF_A_CHANGE));
    let mut rest = groups.split_off(page.most(most).min(groups.len()));
    rest.sort_by_key(|group| group.first.impact != Impact::Breaking);
    let mut excerpts_left = page.most(MOST_EXCERPTS);
    for (index, group) in groups.iter().enumerate() {
        if index == 0 || groups[index - 1].first.impact != group.first.impact {
            page.gap();
        }
        match source(chart, group.first) {
            Some(source) if excerpts_left > 0 => {
                excerpts_left -= 1;
                change(page, group, Some(source));
            }
            _ => change(page, group, None),
        }
        let change = group.first;
        // A finding's help shows one entry; one for each change would double the report.
        let blocks =
            chart.purpose == Purpose::Policy && !chart.passed() && change.impact >= Impact::Risky;
        if blocks && change.introduced != Some(false) && change.ignored.is_none() && page.look.all {
            page.ignore(&Ignore::of(change));
        }
    }
    let breaking = rest.iter().filter(|it| it.first.impact == Impact::Breaking);
    let (listed, left_out) = rest.split_at(breaking.count().min(MOST_LISTED));
    if !listed.is_empty() {
        page.gap();
    }
    listed.iter().for_each(|group| in_one_line(page, group));
    if let Some(left_out) = fold::left_out(left_out) {
        page.gap();
        page.lines(&format!("{left_out}; --all shows them"));
    }
    if let Some(inherited) = relevance::inherited(chart)
        && !page.look.verbose
    {
        page.gap();
        page.lines(&format!("{inherited}; --verbose shows them"));
    }
}

/// The lines of a breaking change that counts in the verdict.
fn source<'a>(chart: &'a ChartReport, change: &Change) -> Option<&'a Excerpt> {
    if change.impact != Impact::Breaking || change.ignored.is_some() {
        return None;
    }
    chart.excerpts.get(change.details.location.as_ref()?)
}

fn in_one_line(page: &mut Page, group: &Group<Change>) {
    let change = group.first;
    let label = format!("{}[{}]", change.impact, change.rule);
    let more = match group.rest.len() {
        0 => String::new(),
        more => format!(" (and in {})", count(more, "more place")),
    };
    let text = format!("{}: {}{more}", sentences::subject(change), change.message);
    page.heading(impact_style(change.impact), &label, &text);
}

fn change(page: &mut Page, group: &Group<Change>, source: Option<&Excerpt>) {
    let change = group.first;
    let style = if change.ignored.is_some() {
        FAINT
    } else {
        impact_style(change.impact)
    };
    let label = format!("{}[{}]", change.impact, change.rule);
    let location = location(&change.file, change.line);
    match &change.path {
        Some(path) => {
            page.heading(style, &label, &format!("{path}: {}", change.message));
            page.arrow(&format!("{location} ({})", sentences::owner(change)));
        }
        None => {
            page.heading(
                style,
                &label,
                &format!("{}: {}", sentences::owner(change), change.message),
            );
            page.arrow(&location);
        }
    }
    if let Some(source) = source {
        page.lines(&excerpt::of_change(source, page.look));
    }
    if let Some(elsewhere) = fold::elsewhere(group) {
        page.field("also", &elsewhere);
    }
    if let (Some(old), Some(new)) = (change.old.as_str(), change.new.as_str())
        && change.details.quoting != Quoting::Whole
        && let Some(diff) = word_diff::line(old, new, page.look)
    {
        page.lines(&format!("  {} {diff}", page.look.paint(STRONG, "diff:")));
    }
    sentences::asides(change)
        .iter()
        .for_each(|(label, text)| page.field(label, text));
    if page.look.witnesses
        && let Some(witness) = &change.witness
    {
        // JSON, since YAML 1.1 and 1.2 would not agree on what a string such as `on` is.
        page.whole("object", &json::pretty(&witness.object));
        witness
            .updated
            .iter()
            .for_each(|updated| page.whole("updated to", &json::pretty(updated)));
    }
}
