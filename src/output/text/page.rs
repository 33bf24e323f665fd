//! The report for a terminal: each chart's verdict, then its errors and warnings, its changes, and its notes.

use std::collections::{BTreeSet, HashMap};

use anstyle::Style;

use super::word_diff;
use crate::escape;
use crate::input::repo::config::ignore::Ignore;
use crate::output::fold::{self, Group};
use crate::output::paint::{ERROR, FAINT, GOOD, NOTE, STRONG, WARNING};
use crate::output::sentences::{self, clip};
use crate::output::{Look, json, relevance};
use crate::remark::RemarkId;
use crate::report::{Change, ChartReport, Finding, HurtObject, Impact, Level, Purpose, Report};
use crate::words::{all_of, count, location, some_of};

/// How much of a chart is shown, unless the user asks for all.
const MOST_CHANGES: usize = 12;
const MOST_COSMETIC: usize = 2;
const MOST_LIKE_OBJECTS: usize = 5;
const MOST_LIKE_REMARKS: usize = 3;
const LINE_CHARACTERS: usize = 400;

pub fn write(report: &Report, look: Look) -> String {
    let mut page = Page {
        text: String::new(),
        look,
    };
    let fold_quiet = report.charts.len() > 1 && !look.verbose;
    let (quiet, mut told): (Vec<_>, Vec<_>) = report
        .charts
        .iter()
        .partition(|c| fold_quiet && relevance::is_quiet(c));
    told.sort_by_key(|chart| chart.passed());
    if report.charts.len() != 1 && (quiet.is_empty() || !told.is_empty()) {
        page.totals(report);
    }
    for chart in told {
        page.chart(chart);
    }
    if !quiet.is_empty() {
        let names = some_of(
            quiet.iter().map(|chart| sentences::name(chart).to_owned()),
            5,
        );
        page.gap();
        page.heading(
            GOOD,
            "passed",
            &format!(
                "{} with no CRD changes: {names}",
                count(quiet.len(), "chart")
            ),
        );
        page.unread(&quiet);
    }
    page.text
}

struct Page {
    text: String,
    look: Look,
}

impl Page {
    fn totals(&mut self, report: &Report) {
        let unread = report
            .charts
            .iter()
            .filter(|chart| chart.error.is_some())
            .count();
        let unread = if unread > 0 {
            format!(" ({unread} not checked)")
        } else {
            String::new()
        };
        let charts = count(report.charts.len(), "chart");
        match report.charts.iter().filter(|chart| !chart.passed()).count() {
            0 => self.heading(GOOD, "passed", &charts),
            failed => self.heading(ERROR, "failed", &format!("{failed} of {charts}{unread}")),
        }
    }

    fn chart(&mut self, chart: &ChartReport) {
        self.gap();
        if relevance::is_quiet(chart) && relevance::is_release(chart) && !self.look.verbose {
            return self.unchanged(chart);
        }
        self.summary(chart);
        let findings: Vec<Finding> = chart
            .findings
            .iter()
            .filter(|it| !self.folds(it))
            .cloned()
            .collect();
        let findings = fold::findings(&findings, self.look.all);
        let (notes, graver): (Vec<_>, Vec<_>) = findings
            .iter()
            .partition(|group| group.first.level == Level::Note);
        for group in graver {
            self.findings(group);
            // Only a policy reads the configuration's ignores, and `preflight` has none.
            if chart.purpose == Purpose::Policy
                && group.first.level == Level::Error
                && let Some(ignore) = Ignore::of_finding(group.first)
            {
                self.ignore(&ignore);
            }
        }
        self.objects(chart.objects.as_deref().unwrap_or_default());
        self.changes(chart);
        for group in notes {
            self.findings(group);
        }
    }

    fn unchanged(&mut self, chart: &ChartReport) {
        let against = chart
            .against
            .as_ref()
            .map(|it| format!(" against {it}"))
            .unwrap_or_default();
        let line = format!("{} has no CRD changes{against}", sentences::release(chart));
        self.heading(GOOD, "passed", &line);
        self.remarks(chart);
        self.standing(chart);
    }

    /// What went unread in charts that share a line.
    fn unread(&mut self, charts: &[&ChartReport]) {
        let mut lines = Vec::new();
        for chart in charts {
            let remarks = relevance::remarks(chart, false).into_iter();
            lines.extend(
                remarks.map(|(id, text)| (id, format!("{}: {text}", sentences::name(chart)))),
            );
        }
        self.notes(&lines);
    }

    /// What the next release needs is told every time, since it is the answer that was asked for.
    fn folds(&self, finding: &Finding) -> bool {
        !self.look.verbose && relevance::is_repeated(finding) && !relevance::is_demand(finding)
    }

    fn standing(&mut self, chart: &ChartReport) {
        let folded = chart
            .findings
            .iter()
            .filter(|it| self.folds(it) && it.level == Level::Warning);
        let rules: BTreeSet<&str> = folded.map(|finding| finding.rule.id()).collect();
        if !rules.is_empty() {
            self.field(
                "as before",
                &format!("{}; --verbose says more", all_of(rules)),
            );
        }
    }

    fn summary(&mut self, chart: &ChartReport) {
        let style = match chart.passed() {
            false => ERROR,
            true if sentences::is_judged(chart) => GOOD,
            true => impact_style(chart.impact),
        };
        let is_chart = chart.name.is_some() || sentences::is_judged(chart);
        self.heading(
            style,
            &sentences::verdict(chart),
            &if is_chart {
                sentences::headline(chart)
            } else {
                sentences::tally(chart)
            },
        );
        if let (Some(path), Some(against)) = (&chart.path, &chart.against) {
            self.plain(&format!("{path} against {against}"));
        }
        match &chart.error {
            Some(error) => self.field("error", error),
            None if is_chart => self.plain(&sentences::tally(chart)),
            None => {}
        }
        if let Some(outcome) = sentences::plain_upgrade(chart) {
            self.plain(&format!(
                "a plain `{}` {outcome}",
                sentences::helm_command(chart)
            ));
        }
        self.remarks(chart);
        self.standing(chart);
    }

    fn remarks(&mut self, chart: &ChartReport) {
        self.notes(&relevance::remarks(chart, self.look.verbose));
    }

    /// Of the remarks with one id, the first few stand for all.
    fn notes(&mut self, remarks: &[(RemarkId, impl AsRef<str>)]) {
        let mut seen = HashMap::new();
        let mut shown = 0;
        for (id, remark) in remarks {
            let like = seen.entry(id).or_insert(0);
            *like += 1;
            if *like <= self.most(MOST_LIKE_REMARKS) {
                self.field("note", remark.as_ref());
                shown += 1;
            }
        }
        if shown < remarks.len() {
            self.field(
                "note",
                &format!("and {} more; --all shows them", remarks.len() - shown),
            );
        }
    }

    fn findings(&mut self, group: &Group<Finding>) {
        let first = group.first;
        let (style, most) = match first.level {
            Level::Error => (ERROR, 3),
            Level::Warning => (WARNING, 2),
            Level::Note => (NOTE, 1),
        };
        self.gap();
        let mut shown = group.members().take(most).peekable();
        while let Some(finding) = shown.next() {
            self.heading(
                style,
                &format!("{}[{}]", finding.level, finding.rule),
                &finding.message,
            );
            if let Some(file) = &finding.file {
                self.arrow(&location(file, finding.line));
            }
            if shown.peek().is_none_or(|next| next.help != finding.help) {
                self.field("help", &finding.help);
            }
        }
        if group.size() > most {
            let rest = group.members().skip(most);
            let subjects =
                rest.map(|finding| finding.subject.as_ref().unwrap_or(&finding.message).clone());
            self.field("also", &some_of(subjects, 2));
        }
    }

    fn objects(&mut self, objects: &[HurtObject]) {
        for group in fold::groups(objects, false, |object| {
            (&object.crd, object.effect, object.ratcheted, &object.path)
        }) {
            let total = group.size();
            let most = self.most(MOST_LIKE_OBJECTS);
            let message = format!(
                "{} of {}: {}",
                count(total, "object"),
                group.first.crd,
                sentences::fate(group.first)
            );
            self.gap();
            self.heading(WARNING, &format!("live[{}]", group.first.effect), &message);
            for object in group.members().take(most) {
                let value = object
                    .value
                    .as_ref()
                    .map(|value| format!(": {value}"))
                    .unwrap_or_default();
                self.plain(&(sentences::object_name(object) + &value));
            }
            if total > most {
                self.plain(&format!("and {} more; --all shows them", total - most));
            }
        }
    }

    fn changes(&mut self, chart: &ChartReport) {
        let mut groups = fold::changes(&chart.changes, self.look.all);
        groups.retain(|group| self.look.verbose || !relevance::is_inherited(chart, group.first));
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
        let left_out = if self.look.all {
            None
        } else {
            fold::shorten(&mut groups, most)
        };
        for (index, group) in groups.iter().enumerate() {
            if index == 0 || groups[index - 1].first.impact != group.first.impact {
                self.gap();
            }
            self.change(group);
            let change = group.first;
            // A finding's help shows one entry; one for each change would double the report.
            let blocks = chart.purpose == Purpose::Policy
                && !chart.passed()
                && change.impact >= Impact::Risky;
            if blocks
                && change.introduced != Some(false)
                && change.ignored.is_none()
                && self.look.all
            {
                self.ignore(&Ignore::of(change));
            }
        }
        if let Some(left_out) = left_out {
            self.gap();
            self.text += &format!("{left_out}; --all shows them\n");
        }
        if let Some(inherited) = relevance::inherited(chart)
            && !self.look.verbose
        {
            self.gap();
            self.text += &format!("{inherited}; --verbose shows them\n");
        }
    }

    fn change(&mut self, group: &Group<Change>) {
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
                self.heading(style, &label, &format!("{path}: {}", change.message));
                self.arrow(&format!("{location} ({})", sentences::owner(change)));
            }
            None => {
                self.heading(
                    style,
                    &label,
                    &format!("{}: {}", sentences::owner(change), change.message),
                );
                self.arrow(&location);
            }
        }
        if let Some(elsewhere) = fold::elsewhere(group) {
            self.field("also", &elsewhere);
        }
        if let (Some(old), Some(new)) = (change.old.as_str(), change.new.as_str())
            && !(change.message.contains(old) && change.message.contains(new))
            && let Some(diff) = word_diff::line(old, new, self.look)
        {
            self.text += &format!("  {} {diff}\n", self.look.paint(STRONG, "diff:"));
        }
        sentences::asides(change)
            .iter()
            .for_each(|(label, text)| self.field(label, text));
        if self.look.witnesses
            && let Some(witness) = &change.witness
        {
            // JSON, since YAML 1.1 and 1.2 would not agree on what a string such as `on` is.
            self.whole("object", &json::pretty(&witness.object));
            witness
                .updated
                .iter()
                .for_each(|updated| self.whole("updated to", &json::pretty(updated)));
        }
    }

    fn ignore(&mut self, ignore: &Ignore) {
        self.whole(
            "to accept it, give the reason in .crdlint.yaml",
            &format!("ignore: [{}]", ignore.to_yaml()),
        );
    }

    fn most(&self, folded: usize) -> usize {
        if self.look.all { usize::MAX } else { folded }
    }

    fn escaped(&self, text: &str) -> String {
        escape::terminal(&clip(text, self.most(LINE_CHARACTERS)))
    }

    fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    fn heading(&mut self, style: Style, label: &str, message: &str) {
        self.text += &format!(
            "{}: {}\n",
            self.look.paint(style, label),
            self.look.paint(STRONG, self.escaped(message))
        );
    }

    fn arrow(&mut self, location: &str) {
        self.text += &format!(
            "  {} {}\n",
            self.look.paint(NOTE, "-->"),
            escape::terminal(location)
        );
    }

    fn plain(&mut self, text: &str) {
        self.text += &format!("  {}\n", self.escaped(text));
    }

    /// Text after a label. Help may hold a command to paste, so it is never cut.
    fn field(&mut self, label: &str, text: &str) {
        let text = if ["help", "error"].contains(&label) {
            escape::terminal_lines(text)
        } else {
            self.escaped(text)
        };
        let indent = format!("\n{}", " ".repeat(label.len() + 4));
        self.text += &format!(
            "  {} {}\n",
            self.look.paint(STRONG, format!("{label}:")),
            text.replace('\n', &indent)
        );
    }

    /// Lines to copy, below their label.
    fn whole(&mut self, label: &str, text: &str) {
        let text = escape::terminal_lines(text).replace('\n', "\n    ");
        self.text += &format!(
            "  {}\n    {text}\n",
            self.look.paint(STRONG, format!("{label}:"))
        );
    }
}

fn impact_style(impact: Impact) -> Style {
    match impact {
        Impact::Breaking => ERROR,
        Impact::Risky => WARNING,
        Impact::Compatible | Impact::None => GOOD,
        Impact::Cosmetic => NOTE,
    }
}
