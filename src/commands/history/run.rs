//! `history` on every chart.

use super::past::{ChartPast, JudgedRelease};
use super::releases;
use crate::commands::check::{Options, Session, Targets};
use crate::commands::progress::Progress;
use crate::commands::reading::parse_version;
use crate::error::Result;
use crate::model::config::presets::Preset;
use crate::report::Report;

/// The releases to judge, both ends included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span<'a> {
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
}

pub fn run(options: &Options, span: Span, progress: &dyn Progress) -> Result<Report> {
    let releases = judge(options, span, &[], progress)?;
    Ok(Report::new(
        releases.into_iter().map(|it| it.report).collect(),
    ))
}

/// Each release is compared once, and judged under the configured policy and under each of `policies`.
pub fn judge(
    options: &Options,
    span: Span,
    policies: &[Preset],
    progress: &dyn Progress,
) -> Result<Vec<JudgedRelease>> {
    let options = Options {
        crds_only: true,
        ..options.clone()
    };
    let mut session = Session::new(&options)?;
    // Two releases with the same files have one digest, and are not compared.
    session.reading.render.replies = Some(Default::default());
    let from = span.from.map(parse_version).transpose()?;
    let to = span.to.map(parse_version).transpose()?;
    let targets = Targets::find(&session)?.present;
    let mut reports = Vec::new();
    for target in &targets {
        let past = ChartPast::new(&session, target, policies)?;
        reports.extend(releases::judge(
            &past,
            from.as_ref(),
            to.as_ref(),
            progress,
        )?);
    }
    if reports.is_empty() {
        let what = "found no release tags to judge; if they have an unusual form, set `tag-pattern` in .crdlint.yaml";
        let folder = targets.first().and_then(|target| target.entry.folder());
        return Err(session.reading.opener.repository_of(folder)?.missing(what));
    }
    Ok(reports)
}
