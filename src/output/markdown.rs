//! The report as a pull request comment or a step summary. It gives up detail until it fits.

use super::sentences::{self, clip};
use super::{Look, fold, relevance};
use crate::escape::{
    markdown, markdown_block, markdown_code, markdown_code_cell, markdown_sentence,
};
use crate::report::{Change, ChartReport, Finding, HurtObject, Impact, Level, Report};
use crate::words::{count, location, some_of};

/// The rows of a table, and the characters of a cell, unless the user asks for all.
const MOST_ROWS: usize = 60;
const CELL_CHARACTERS: usize = 400;

/// How much is shown.
#[derive(Clone, Copy)]
struct Detail {
    /// Of each list and table.
    rows: usize,
    charts: usize,
    notes: bool,
    apart: bool,
    verbose: bool,
}

pub fn write(report: &Report, look: Look) -> String {
    let (quiet, mut told): (Vec<_>, Vec<_>) = report.charts.iter().partition(|chart| {
        !look.verbose && relevance::is_release(chart) && relevance::is_untouched(chart)
    });
    told.sort_by_key(|chart| chart.passed());
    let longest =
        |chart: &&ChartReport| chart.changes.len() + chart.findings.len() + chart.remarks.len();
    let objects = told
        .iter()
        .filter_map(|chart| chart.objects.as_ref())
        .map(Vec::len)
        .sum::<usize>();
    let rows = if look.all {
        told.iter().map(longest).max().unwrap_or(0) + objects
    } else {
        MOST_ROWS
    };
    // Rows are given up before the notes, unless those would crowd everything else out.
    let notes = told
        .iter()
        .filter_map(|chart| chart.suggested_note.as_ref());
    let note_bytes: usize = notes.map(String::len).sum();
    let mut detail = Detail {
        rows,
        charts: told.len(),
        notes: note_bytes <= look.room / 2,
        apart: look.all,
        verbose: look.verbose,
    };
    loop {
        let text = page(report, &told, &quiet, detail);
        match detail {
            _ if text.len() <= look.room => return text,
            Detail { rows: 8.., .. } => detail.rows = detail.rows * 2 / 3,
            Detail { notes: true, .. } => detail.notes = false,
            Detail { rows: 1.., .. } => detail.rows /= 2,
            Detail { charts: 1.., .. } => detail.charts = detail.charts * 2 / 3,
            _ => return String::new(),
        }
    }
}

fn page(report: &Report, told: &[&ChartReport], quiet: &[&ChartReport], detail: Detail) -> String {
    let failed = report.charts.iter().filter(|chart| !chart.passed()).count();
    let verdict = match report.charts.as_slice() {
        [chart] => sentences::verdict(chart),
        _ if failed == 0 => "passed".into(),
        charts => format!("{failed} of {} charts failed", charts.len()),
    };
    let mut blocks = vec![format!("## crdlint: {verdict}\n")];
    blocks.extend(
        told.iter()
            .take(detail.charts)
            .flat_map(|chart| chart_blocks(chart, detail)),
    );
    blocks.extend(cut(told.len(), detail.charts, "chart"));
    blocks.extend(untouched(quiet, detail));
    blocks.join("\n")
}

/// One line for the charts that the branch leaves alone, and below it what went unread in them.
fn untouched(charts: &[&ChartReport], detail: Detail) -> Vec<String> {
    if charts.is_empty() {
        return Vec::new();
    }
    let names = some_of(charts.iter().map(|chart| cell(sentences::name(chart))), 10);
    let mut line = format!(
        "No CRD changes in {}: {names}",
        count(charts.len(), "chart")
    );
    if let inherited @ 1.. = charts.iter().map(|chart| chart.changes.len()).sum() {
        line += &format!(
            ", beside {} on the target branch",
            count(inherited, "unreleased change")
        );
    }
    let mut unread = Vec::new();
    for chart in charts {
        for (_, text) in relevance::remarks(chart, false) {
            unread.push(format!("{}: {text}", sentences::name(chart)));
        }
    }
    [format!("{line}.\n")]
        .into_iter()
        .chain(remarks(&unread, detail))
        .collect()
}

fn remarks(remarks: &[String], detail: Detail) -> Option<String> {
    let shown = remarks.iter().take(detail.rows);
    let list: String = shown.map(|text| format!("- {}\n", prose(text))).collect();
    let more = cut(remarks.len(), detail.rows, "remark").unwrap_or_default();
    (!remarks.is_empty()).then(|| folded("How it was checked", false, &format!("{list}\n{more}")))
}

fn chart_blocks(chart: &ChartReport, detail: Detail) -> Vec<String> {
    let icon = match chart.passed() {
        false => "❌",
        true if !sentences::is_judged(chart) && chart.impact >= Impact::Risky => "⚠️",
        true => "✅",
    };
    let mut blocks = vec![format!(
        "### {icon} {}\n",
        cell(&sentences::headline(chart).replace(" -> ", " → "))
    )];
    match &chart.error {
        Some(error) => blocks.extend([
            "It was not checked:\n".into(),
            markdown_block("text", &clip(error, 2000)),
        ]),
        None => blocks.push(facts(chart)),
    }
    let is_news = |it: &&Finding| detail.verbose || !relevance::is_repeated(it);
    let news: Vec<Finding> = chart.findings.iter().filter(is_news).cloned().collect();
    blocks.extend(findings(&news, detail));
    blocks.extend(objects(
        chart.objects.as_deref().unwrap_or_default(),
        detail,
    ));
    let is_own = |it: &&Change| detail.verbose || !relevance::is_inherited(chart, it);
    let own: Vec<Change> = chart.changes.iter().filter(is_own).cloned().collect();
    blocks.extend(changes(&own, chart.impact >= Impact::Risky, detail));
    if let Some(inherited) = relevance::inherited(chart)
        && !detail.verbose
    {
        blocks.push(format!("Not listed: {inherited}.\n"));
    }
    let lacks_note = chart
        .notes
        .as_ref()
        .is_none_or(|notes| !notes.found || !chart.passed());
    match &chart.suggested_note {
        _ if !lacks_note => {}
        Some(note) if detail.notes => blocks.push(folded(
            "The note to paste",
            false,
            &markdown_block("markdown", note),
        )),
        Some(_) => {
            blocks.push("The upgrade note was cut for room; `crdlint notes` prints it.\n".into())
        }
        None => {}
    }
    let told = relevance::remarks(chart, detail.verbose).into_iter();
    let told: Vec<String> = told.map(|(_, text)| text.clone()).collect();
    blocks.extend(remarks(&told, detail));
    blocks
}

fn facts(chart: &ChartReport) -> String {
    let bump = chart
        .bump
        .as_ref()
        .map(|bump| format!("{} made, {} required", bump.actual, bump.required));
    let note = chart
        .notes
        .as_ref()
        .map(|notes| match (&notes.file, notes.found, notes.required) {
            (Some(file), true, _) => format!("in {}", code(file)),
            (_, true, _) => "found".into(),
            (_, false, true) => "missing".into(),
            (_, false, false) => "not required".into(),
        });
    let plain = format!("A plain `{}`", sentences::helm_command(chart));
    let columns = [
        ("Against", chart.against.as_deref().map(code)),
        ("What changed", Some(sentences::tally(chart))),
        ("Bump", bump),
        ("Upgrade note", note),
        (plain.as_str(), sentences::plain_upgrade(chart)),
    ];
    let (head, row): (Vec<_>, Vec<_>) = columns
        .into_iter()
        .filter_map(|(name, text)| Some((name, text?)))
        .unzip();
    table(&head, std::iter::once(row))
}

fn findings(findings: &[Finding], detail: Detail) -> Vec<String> {
    let groups = fold::findings(findings, detail.apart);
    let shown: Vec<&Finding> = groups
        .iter()
        .flat_map(|group| {
            group.members().take(if group.first.level == Level::Note {
                1
            } else {
                5
            })
        })
        .take(detail.rows)
        .collect();
    let item = |finding: &&Finding| {
        let place = finding
            .file
            .as_ref()
            .map(|file| markdown_code(&location(file, finding.line)));
        let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
        let help: String = finding
            .help
            .lines()
            .map(|line| format!("<br>{}", prose(line)))
            .collect();
        format!(
            "- **{}** `{}`: {}{place}{help}\n",
            finding.level,
            finding.rule,
            prose(&finding.message)
        )
    };
    let list = (!shown.is_empty()).then(|| shown.iter().map(item).collect());
    list.into_iter()
        .chain(cut(findings.len(), shown.len(), "finding"))
        .collect()
}

fn objects(objects: &[HurtObject], detail: Detail) -> Option<String> {
    let row = |object: &HurtObject| {
        vec![
            code(&object.crd),
            code(&sentences::object_name(object)),
            cell(&sentences::fate(object)),
        ]
    };
    let rows = table(
        &["CRD", "Object", "What happens"],
        objects.iter().take(detail.rows).map(row),
    );
    let body = format!(
        "{rows}\n{}",
        cut(objects.len(), detail.rows, "object").unwrap_or_default()
    );
    (!objects.is_empty()).then(|| folded("Live objects that are hurt", true, &body))
}

fn changes(changes: &[Change], grave: bool, detail: Detail) -> Option<String> {
    let mut groups = fold::changes(changes, detail.apart);
    groups.truncate(detail.rows);
    let row = |group: &fold::Group<Change>| {
        let change = group.first;
        let asides = sentences::asides(change)
            .into_iter()
            .chain(fold::elsewhere(group).map(|places| ("also", places)));
        let asides: String = asides
            .map(|(label, text)| format!("<br>{label}: {}", cell(&text)))
            .collect();
        let field = change
            .path
            .as_ref()
            .map(|path| format!("<br>{}", code(path)))
            .unwrap_or_default();
        vec![
            format!("{}<br>`{}`", change.impact, change.rule),
            code(&sentences::owner(change)) + &field,
            markdown_sentence(&clip(&change.message, CELL_CHARACTERS), markdown_code_cell)
                + &asides,
            code(&location(&change.file, change.line)),
        ]
    };
    let shown = groups.iter().map(fold::Group::size).sum();
    let rows = table(
        &["Impact", "Where", "Change", "File"],
        groups.iter().map(row),
    );
    let body = format!(
        "{rows}\n{}",
        cut(changes.len(), shown, "change").unwrap_or_default()
    );
    (!changes.is_empty()).then(|| {
        folded(
            &count(changes.len(), "change"),
            grave && groups.len() <= 10,
            &body,
        )
    })
}

fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows
        .map(|row| format!("| {} |\n", row.join(" | ")))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!(
            "| {} |\n|{}\n{rows}",
            head.join(" | "),
            " --- |".repeat(head.len())
        )
    }
}

fn folded(summary: &str, open: bool, body: &str) -> String {
    let open = if open { " open" } else { "" };
    format!(
        "<details{open}><summary>{summary}</summary>\n\n{}\n\n</details>\n",
        body.trim()
    )
}

fn cut(total: usize, shown: usize, noun: &str) -> Option<String> {
    let more = total.checked_sub(shown).filter(|more| *more > 0)?;
    Some(format!(
        "Cut: {}. `crdlint --all` shows everything.\n",
        count(more, &format!("more {noun}"))
    ))
}

fn cell(text: &str) -> String {
    markdown(&clip(text, CELL_CHARACTERS))
}

fn code(text: &str) -> String {
    markdown_code_cell(&clip(text, CELL_CHARACTERS))
}

/// A line of a finding or a remark. One that is indented is there to be copied.
fn prose(text: &str) -> String {
    let text = clip(text, 4 * CELL_CHARACTERS);
    if text.starts_with("  ") {
        markdown_code(text.trim())
    } else {
        markdown_sentence(&text, markdown_code)
    }
}
