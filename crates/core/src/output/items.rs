//! A report as a flat list, for the formats that pin each message to a line.

use std::collections::HashMap;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{fold, relevance, sentences};
use crate::model::paths::join;
use crate::report::{Change, ChartReport, Finding, HurtObject, Impact, Level, Purpose, Report};
use crate::rules::Rule;
use crate::yaml::Json;

/// What an item is. Not all are rules, but these formats need an id for everything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ItemKind {
    Rule(Rule),
    NotChecked,
    LiveObject,
    /// Stands for the items that a format has no room for.
    LeftOut,
}

impl ItemKind {
    pub fn id(self) -> &'static str {
        match self {
            Self::Rule(rule) => rule.id(),
            Self::NotChecked => "not-checked",
            Self::LiveObject => "live-object",
            Self::LeftOut => "results-left-out",
        }
    }
}

pub struct Item {
    pub kind: ItemKind,
    pub level: Level,
    pub message: String,
    /// A file in the repository, if the chart is in one.
    pub file: String,
    pub line: u32,
    /// The same for as long as the item is, wherever its line moves and however it is worded.
    pub fingerprint: String,
}

/// Every chart's verdicts, then the changes that are more than cosmetic, the worst first.
///
/// A `folded` list is for people: it tells like changes once, and leaves out what the target branch has already.
pub fn all(report: &Report, folded: bool) -> Vec<Item> {
    let mut list = ItemList::default();
    for chart in &report.charts {
        if let Some(error) = &chart.error {
            let message = format!("{} was not checked: {error}", sentences::name(chart));
            list.add(
                chart,
                ItemKind::NotChecked,
                Level::Error,
                message,
                None,
                Json::Null,
            );
        }
        for finding in &chart.findings {
            if !(folded && relevance::is_repeated(finding)) {
                list.finding(chart, finding);
            }
        }
    }
    for chart in &report.charts {
        for object in chart.objects.iter().flatten() {
            list.object(chart, object);
        }
        let groups = fold::changes(&chart.changes, !folded);
        for group in groups
            .iter()
            .filter(|group| group.first.impact > Impact::Cosmetic)
            .filter(|group| !(folded && relevance::is_inherited(chart, group.first)))
        {
            list.change(chart, group.first, fold::elsewhere(group));
        }
    }
    list.items
}

/// The findings of one chart.
pub fn of_findings(chart: &ChartReport) -> Vec<Item> {
    let mut list = ItemList::default();
    for finding in &chart.findings {
        list.finding(chart, finding);
    }
    list.items
}

#[derive(Default)]
struct ItemList {
    items: Vec<Item>,
    /// How often each identity has come, so that twins get fingerprints of their own.
    seen: HashMap<String, usize>,
}

impl ItemList {
    fn finding(&mut self, chart: &ChartReport, finding: &Finding) {
        let message = format!("{}\n{}", finding.message, finding.help);
        let place = finding.file.as_deref().map(|file| (file, finding.line));
        self.add(
            chart,
            ItemKind::Rule(finding.rule),
            finding.level,
            message,
            place,
            json!(finding.subject),
        );
    }

    fn change(&mut self, chart: &ChartReport, change: &Change, elsewhere: Option<String>) {
        let level = if change.impact >= Impact::Risky && change.ignored.is_none() {
            Level::Warning
        } else {
            Level::Note
        };
        let mut message = format!(
            "{}: {}: {}",
            change.impact,
            sentences::subject(change),
            change.message
        );
        for (label, text) in sentences::asides(change)
            .into_iter()
            .chain(elsewhere.map(|places| ("also", places)))
        {
            message += &format!("\n{label}: {text}");
        }
        let identity = json!([
            change.crd,
            change.version,
            change.path,
            change.old,
            change.new
        ]);
        self.add(
            chart,
            ItemKind::Rule(change.rule),
            level,
            message,
            Some((&change.file, change.line)),
            identity,
        );
    }

    fn object(&mut self, chart: &ChartReport, object: &HurtObject) {
        let message = format!(
            "{} {}: {}",
            object.crd,
            sentences::object_name(object),
            sentences::fate(object)
        );
        let identity = json!([
            object.crd,
            object.namespace,
            object.name,
            object.effect,
            object.path
        ]);
        self.add(
            chart,
            ItemKind::LiveObject,
            Level::Warning,
            message,
            object.file.as_deref().map(|file| (file, object.line)),
            identity,
        );
    }

    fn add(
        &mut self,
        chart: &ChartReport,
        kind: ItemKind,
        level: Level,
        message: String,
        place: FileLine,
        identity: Json,
    ) {
        let identity = json!([sentences::name(chart), kind.id(), identity]).to_string();
        let twins = self.seen.entry(identity.clone()).or_default();
        *twins += 1;
        let fingerprint = hash(&format!("{identity}{twins}"));
        let (file, line) = locate(chart, place);
        self.items.push(Item {
            kind,
            level,
            message,
            file,
            line,
            fingerprint,
        });
    }
}

type FileLine<'a> = Option<(&'a str, Option<u32>)>;

/// A line that a forge can show. It cannot look into an archive or an old commit.
fn locate(chart: &ChartReport, place: FileLine) -> (String, u32) {
    let chart_file = || join(chart.path.as_deref().unwrap_or_default(), "Chart.yaml");
    let in_repository = place.filter(|(file, _)| !file.contains(".tgz/"));
    if let Some(pin) = &chart.pin
        && in_repository.is_none()
    {
        return (pin.file.clone(), pin.line.max(1));
    }
    let (file, line) = match place {
        None if chart.purpose == Purpose::Review => (chart.path.clone().unwrap_or_default(), None),
        Some((file, line)) if !file.starts_with("git:") => (file.to_owned(), line),
        _ => (chart_file(), None),
    };
    match file.split_once(".tgz/") {
        Some((archive, _)) => (format!("{archive}.tgz"), 1),
        None => (file, line.unwrap_or(1).max(1)),
    }
}

/// 128 bits of SHA-256, in hexadecimal.
pub fn hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}
