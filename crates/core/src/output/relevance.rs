//! What a report for people leaves out, so that the reader sees what is theirs to act on.

use crate::remark::RemarkId;
use crate::report::{Change, ChartReport, Finding, Level, Outcome, Purpose};
use crate::rules::Rule;
use crate::words::count;

/// Whether a change is on the target branch already, and does not make the chart fail.
pub fn is_inherited(chart: &ChartReport, change: &Change) -> bool {
    change.introduced == Some(false) && chart.passed()
}

/// Whether a finding has been told before, and does not make the chart fail.
pub fn is_repeated(finding: &Finding) -> bool {
    finding.standing && finding.level < Level::Error
}

/// Whether a finding asks for a bump or a note.
pub fn is_demand(finding: &Finding) -> bool {
    is_about_bump(finding) || finding.rule == Rule::UpgradeNotesMissing
}

fn is_about_bump(finding: &Finding) -> bool {
    matches!(
        finding.rule,
        Rule::MajorBumpMissing | Rule::MinorBumpMissing
    )
}

/// Whether the branch under review has brought nothing that is worth telling.
pub fn is_untouched(chart: &ChartReport) -> bool {
    chart.error.is_none()
        && chart
            .changes
            .iter()
            .all(|change| is_inherited(chart, change))
        && chart.findings.iter().all(is_repeated)
        && (chart.purpose != Purpose::Review || chart.outcome == Some(Outcome::Ok))
        && chart.objects.as_ref().is_none_or(Vec::is_empty)
        && (chart.old_version == chart.new_version
            || is_release(chart)
            || chart.purpose == Purpose::Review)
}

/// Whether there is nothing to tell of a chart, whoever asks.
pub fn is_quiet(chart: &ChartReport) -> bool {
    chart.changes.is_empty() && is_untouched(chart)
}

/// Whether one line says all that there is to say of a chart.
pub fn takes_one_line(chart: &ChartReport) -> bool {
    is_quiet(chart) && (is_release(chart) || chart.purpose == Purpose::Review)
}

/// Whether a policy judged the step from one release to the next.
pub fn is_release(chart: &ChartReport) -> bool {
    chart.purpose == Purpose::Policy && chart.old_version.is_some()
}

/// Counts the changes that [`is_inherited`] leaves out.
pub fn inherited(chart: &ChartReport) -> Option<String> {
    let number = chart
        .changes
        .iter()
        .filter(|change| is_inherited(chart, change))
        .count();
    (number > 0).then(|| {
        format!(
            "{} that the target branch has already",
            count(number, "unreleased change")
        )
    })
}

/// The remarks to show, each with its id.
pub fn remarks(chart: &ChartReport, verbose: bool) -> Vec<(RemarkId, &String)> {
    let all = chart.remark_ids.iter().copied().zip(&chart.remarks);
    let is_shown = |id: RemarkId| verbose || !is_release(chart) || bears_on_verdict(chart, id);
    all.filter(|(id, _)| is_shown(*id)).collect()
}

/// Whether a remark is on something that decides the verdict, went unread or was excused.
fn bears_on_verdict(chart: &ChartReport, id: RemarkId) -> bool {
    let news = || chart.findings.iter().filter(|it| !is_repeated(it));
    let has_new_version = chart.old_version != chart.new_version;
    match id {
        // A tag names itself, but the id of a commit does not say why it is the base.
        RemarkId::Baseline => {
            let against = chart.against.as_deref().unwrap_or_default();
            let base = against.strip_prefix("git:");
            base.is_some_and(|id| id.chars().all(|c| c.is_ascii_hexdigit()))
        }
        RemarkId::ReleaseMode => (!has_new_version || chart.passed()) && news().any(is_demand),
        RemarkId::AlreadyMerged => chart.findings.iter().any(is_demand),
        RemarkId::Versioning => {
            let is_unnumbered = chart.notes.as_ref().is_some_and(|notes| notes.required)
                && chart.bump.iter().all(|it| it.suggested_version.is_none());
            let is_due = has_new_version || !chart.passed();
            is_unnumbered || (is_due && news().any(is_about_bump))
        }
        // Who names the baseline asks about that one step.
        RemarkId::EarlierReleasesUnjudged => {
            !is_untouched(chart)
                && chart
                    .against
                    .as_ref()
                    .is_some_and(|it| it.starts_with("git:"))
        }
        RemarkId::DependencySource => !chart.passed(),
        RemarkId::CrdSource | RemarkId::RenderRepaired => !is_quiet(chart),
        _ => !id.is_routine(),
    }
}

/// Why a chart passes although a plain upgrade is not enough.
pub fn why_it_passes(chart: &ChartReport) -> Option<&'static str> {
    if !chart.passed() || !is_release(chart) || chart.plain_upgrade?.worst() < Outcome::Stale {
        return None;
    }
    let mut findings = chart.findings.iter();
    let on_note = findings.find(|it| it.rule == Rule::UpgradeNotesMissing);
    let is_warning = on_note.is_some_and(|it| it.level == Level::Warning);
    Some(match &chart.notes {
        Some(notes) if notes.found && is_warning => "it has a note, though with gaps",
        _ if on_note.is_some() => {
            "the note is not due before the release, or the configuration lowers its level"
        }
        Some(notes) if notes.required && notes.found => "the upgrade note tells users",
        _ if chart.remark_ids.contains(&RemarkId::Backlog) => {
            "the configuration accepts the backlog"
        }
        _ => "the policy asks no note for that",
    })
}
