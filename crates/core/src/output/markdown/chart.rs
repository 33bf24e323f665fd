//! The part of the report for one chart.

use super::parts::{CELL_CHARACTERS, Detail, cell, code, cut, folded, prose, release_cell, table};
use crate::escape::{markdown_block, markdown_code, markdown_code_cell, markdown_sentence};
use crate::output::sentences::{self, clip};
use crate::output::{fold, relevance};
use crate::report::{Change, ChartReport, Finding, HurtObject, Impact, Level};
use crate::words::{count, location};

pub fn remarks(remarks: &[String], detail: Detail) -> Option<String> {
    let shown = remarks.iter().take(detail.rows);
    let list: String = shown.map(|text| format!("- {}\n", prose(text))).collect();
    let more = cut(remarks.len(), detail.rows, "remark").unwrap_or_default();
    (!remarks.is_empty()).then(|| folded("How it was checked", false, &format!("{list}\n{more}")))
}

pub fn chart_blocks(chart: &ChartReport, detail: Detail) -> Vec<String> {
    let icon = match chart.passed() {
        false => "❌",
        true if !sentences::is_judged(chart) && chart.impact >= Impact::Risky => "⚠️",
        true => "✅",
    };
    let mut blocks = vec![format!(
        "### {icon} {}\n",
        release_cell(&sentences::headline(chart))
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
    let upgrader = sentences::upgrader(chart);
    let plain = upgrader[..1].to_uppercase() + &upgrader[1..];
    let columns = [
        (
            "Pinned in",
            chart
                .pin
                .as_ref()
                .map(|pin| code(&location(&pin.file, Some(pin.line)))),
        ),
        (
            "Release",
            chart
                .release
                .as_ref()
                .map(|release| code(&release.to_string())),
        ),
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

pub fn findings(findings: &[Finding], detail: Detail) -> Vec<String> {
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
        let help = help(&finding.help);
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

/// Help inside an item of a list. Several lines to copy become a block, which keeps their indentation.
fn help(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let mut written = String::new();
    for run in lines.chunk_by(|one, other| one.starts_with("  ") && other.starts_with("  ")) {
        match run {
            [line] if written.ends_with('\n') => written += &format!("  {}", prose(line)),
            [line] => written += &format!("<br>{}", prose(line)),
            _ => {
                let code: Vec<&str> = run.iter().map(|line| &line[2..]).collect();
                written += "\n";
                written.extend(
                    markdown_block("", &code.join("\n"))
                        .lines()
                        .map(|line| format!("  {line}\n")),
                );
            }
        }
    }
    written.trim_end().into()
}

fn objects(objects: &[HurtObject], detail: Detail) -> Option<String> {
    let row = |object: &HurtObject| {
        vec![
            code(&object.crd),
            code(&(sentences::object_name(object) + &sentences::object_place(object))),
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
    let are_live = objects.iter().all(|object| object.file.is_none());
    let title = if are_live {
        "Live objects that are hurt"
    } else {
        "Objects that are hurt"
    };
    (!objects.is_empty()).then(|| folded(title, true, &body))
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
