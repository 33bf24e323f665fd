//! `check` on every chart, and the report on them all.

use rayon::prelude::*;

use super::checked::CheckedChart;
use super::options::Options;
use super::pair::ChartPair;
use super::session::Session;
use super::targets::{Target, Targets};
use crate::commands::pool;
use crate::commands::progress::Progress;
use crate::error::Result;
use crate::input::repo::project::Project;
use crate::judge::policy;
use crate::model::config::ignore::Ignore;
use crate::report::{ChartReport, Finding, Report};
use crate::rules::Rule;

/// Checks that the version and the notes of each chart announce its CRD changes.
///
/// It runs `git` and `helm` where it needs them, and writes only to temporary folders.
///
/// ```no_run
/// let mut options = crdlint::Options::default();
/// options.charts.push("charts/widgets".into());
/// options.against = Some("origin/main".into());
/// assert!(crdlint::check(&options)?.passed());
/// # Ok::<(), crdlint::Error>(())
/// ```
///
/// # Errors
///
/// If the check cannot be made. Among several charts, one that cannot be read has its [`ChartReport::error`] set instead.
pub fn check(options: &Options) -> Result<Report> {
    pool::run(|| run(options, &()))
}

/// What is kept of one chart until all are judged.
struct ChartResult {
    report: ChartReport,
    used_ignores: Vec<Ignore>,
}

/// [`check`], for a caller that is in the pool already.
pub fn run(options: &Options, progress: &dyn Progress) -> Result<Report> {
    let session = Session::new(options)?;
    let Targets { present, deleted } = Targets::find(&session)?;
    progress.add(present.len());
    let attempts: Vec<_> = present
        .par_iter()
        .map(|target| check_one(&session, target))
        .inspect(|_| progress.step())
        .collect();
    session
        .reading
        .render
        .caches
        .manifests
        .clear_in_background();
    let mut results = Vec::new();
    for (target, attempt) in present.iter().zip(attempts) {
        results.push(match attempt {
            Ok(result) => result,
            Err(error) if present.len() == 1 => return Err(error),
            Err(error) => ChartResult {
                report: target.unreadable(&error),
                used_ignores: Vec::new(),
            },
        });
    }

    // A setting for all charts is unused only if all were checked. That is reported once, on the first chart.
    let saw_all =
        options.charts.is_empty() && results.iter().all(|result| result.report.error.is_none());
    let mut general = match present.first() {
        Some(first) if saw_all && first.project.is_here() => {
            unused_general(&first.project, &results)
        }
        _ => Vec::new(),
    };
    let mut charts = Vec::new();
    for (target, result) in present.iter().zip(results) {
        charts.push(with_unused(
            &session,
            &target.project,
            result,
            std::mem::take(&mut general),
        ));
    }
    charts.extend(deleted);
    Ok(Report::new(charts))
}

fn check_one(session: &Session, target: &Target) -> Result<ChartResult> {
    let pair = ChartPair::find(session, target)?;
    if let Some(report) = pair.report_if_unchanged()? {
        return Ok(ChartResult {
            report,
            used_ignores: Vec::new(),
        });
    }
    let checked = CheckedChart::new(session, &pair)?;
    Ok(ChartResult {
        used_ignores: checked.verdict.used_ignores.clone(),
        report: checked.into_report(),
    })
}

fn matches_nothing(ignore: &Ignore) -> String {
    format!("this ignore matches nothing: {}", ignore.to_yaml())
}

/// A message for each entry of the configuration that did nothing for any chart.
fn unused_general(project: &Project, results: &[ChartResult]) -> Vec<String> {
    let mut messages = Vec::new();
    for name in project.config.overrides.keys() {
        if !results
            .iter()
            .any(|result| result.report.name.as_ref() == Some(name))
        {
            messages.push(format!(
                "`overrides` has an entry for {name}, but no chart has that name"
            ));
        }
    }
    let is_used = |ignore: &Ignore| {
        results
            .iter()
            .any(|result| result.used_ignores.contains(ignore))
    };
    messages.extend(
        project
            .config
            .ignore
            .iter()
            .filter(|ignore| !is_used(ignore))
            .map(matches_nothing),
    );
    messages
}

/// The chart's report, with a finding for each of the `general` messages and for each of its own unused ignores.
fn with_unused(
    session: &Session,
    project: &Project,
    result: ChartResult,
    general: Vec<String>,
) -> ChartReport {
    let ChartResult {
        report,
        used_ignores,
    } = result;
    let (Some(name), None) = (&report.name, &report.error) else {
        return report;
    };
    let own = project
        .config
        .overrides
        .get(name)
        .into_iter()
        .flat_map(|own| &own.ignore);
    let messages = general.into_iter().chain(
        own.filter(|ignore| !used_ignores.contains(ignore))
            .map(matches_nothing),
    );
    let findings = messages
        .map(|message| Finding::new(Rule::IgnoreUnused, message).at(&project.config_file, None));
    let unused = policy::with_levels(findings.collect(), &session.config(project, name)).findings;
    ChartReport {
        findings: [report.findings, unused].concat(),
        ..report
    }
}
