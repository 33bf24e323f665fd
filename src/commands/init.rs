//! What a repository holds, and what a first configuration has to accept for it to pass today.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::check::{self, ChartPair, CheckedChart, Options, Session, Target, Targets};
use super::history::{self, Span};
use super::progress::Progress;
use crate::error::{Error, Result};
use crate::input::repo::history::GitHistory;
use crate::input::source::{Folder, disk};
use crate::model::config::ignore::Ignore;
use crate::model::config::presets::Preset;
use crate::model::releases::{Baseline, Numbering};
use crate::output::init::{DiscoveredChart, Discovery, PastVerdicts};
use crate::report::{ChartReport, Level};
use crate::rules::Rule;

/// How many of a chart's last releases each policy is tried on.
const PAST_RELEASES: usize = 20;
const POLICIES: [(&str, Preset); 4] = [
    ("helm", Preset::Helm),
    ("strict", Preset::Strict),
    ("semver", Preset::Semver),
    ("notes", Preset::Notes),
];
const REASON: &str = "It was there when crdlint was set up.";

/// The file to write, and what is to go into it.
pub fn discover(options: &Options, progress: &dyn Progress) -> Result<(PathBuf, Discovery)> {
    let session = Session::new(options)?;
    let existing = &session.project(Path::new("."))?.config_file;
    if !existing.is_empty() {
        return Err(Error::input(
            existing,
            "exists already, and `init` never overwrites it",
        ));
    }
    let targets = Targets::find(&session)?.present;
    let repository = session.reading.opener.repository_of(None)?;
    let file = repository.folder.join(".crdlint.yaml");
    let head = repository.commit("HEAD")?;
    if repository.bare || disk::exists(&file) {
        return Err(Error::input(file.display(), "cannot be created"));
    }

    let mut found = Discovery {
        uses_gitlab: disk::exists(&repository.folder.join(".gitlab-ci.yml")),
        ..Discovery::default()
    };
    for target in &targets {
        let (chart, report) = match examine(&session, target, progress) {
            Ok(examined) => examined,
            // An unreadable chart is excluded in the configuration, unless it is the only one or the fault is not its own.
            Err(error @ (Error::MissingTool { .. } | Error::Stopped { .. })) => return Err(error),
            Err(error) if targets.len() == 1 => return Err(error),
            Err(error) => {
                let path = target.entry.folder().and_then(Folder::path_in_repository);
                found
                    .unreadable
                    .insert(path.unwrap_or_default(), error.to_string());
                continue;
            }
        };
        for finding in report.iter().flat_map(|report| &report.findings) {
            match finding.rule {
                Rule::MajorBumpMissing | Rule::MinorBumpMissing | Rule::UpgradeNotesMissing => {
                    found.backlog = head.as_ref().map(ToString::to_string);
                }
                _ if finding.level == Level::Error => {
                    let ignores = found.ignores.entry(chart.name.clone()).or_default();
                    let ignore = Ignore::accepting(finding, REASON);
                    if !ignores.contains(&ignore) {
                        ignores.push(ignore);
                    }
                }
                _ => {}
            }
        }
        found.charts.push(chart);
    }
    Ok((file, found))
}

/// A chart, and today's report on it unless it is as it was released.
fn examine(
    session: &Session,
    target: &Target,
    progress: &dyn Progress,
) -> Result<(DiscoveredChart, Option<ChartReport>)> {
    let pair = ChartPair::find(session, target)?;
    let report = match pair.report_if_unchanged()? {
        Some(_) => None,
        None => Some(CheckedChart::new(session, &pair)?.into_report()),
    };
    // With no baseline every CRD is listed, also those that a comparison would not render.
    let alone = ChartPair {
        baseline: Baseline::default(),
        old: None,
        ..pair.clone()
    };
    let mut entries = match CheckedChart::new(session, &alone) {
        Ok(checked) => checked.comparison.crds(),
        Err(_) => report
            .iter()
            .flat_map(|report| report.crds.clone())
            .collect(),
    };
    entries.dedup_by(|a, b| a.name == b.name);
    let mut crds = BTreeMap::new();
    for delivery in entries.iter().filter_map(|crd| crd.new_delivery) {
        *crds.entry(delivery).or_default() += 1;
    }
    let history = pair.history.as_ref();
    let tags = history
        .map(|history| history.releases.tags.as_slice())
        .unwrap_or_default();
    let versioning = check::versioning(&pair.chart, history);
    let chart = DiscoveredChart {
        name: pair.chart.metadata.name.clone(),
        path: pair.chart.files.path.clone(),
        sources: pair
            .sourcing
            .source()
            .map(|it| it.places.clone())
            .unwrap_or_default(),
        tags: tags.last().map(|last| (tags.len(), last.name.clone())),
        baseline: pair.baseline.label.clone(),
        versioning: versioning.map(|(versioning, evidence)| format!("{versioning} ({evidence})")),
        past: match history {
            Some(history) if !crds.is_empty() => past(session.options, &pair, history, progress),
            _ => None,
        },
        crds,
    };
    Ok((chart, report))
}

/// `None` if there is no past that can be read. The figures only inform the choice of a policy.
fn past(
    options: &Options,
    pair: &ChartPair,
    history: &GitHistory,
    progress: &dyn Progress,
) -> Option<PastVerdicts> {
    let stable = history.releases.tags.iter().filter(|tag| tag.is_stable());
    let first = stable.rev().take(PAST_RELEASES).last()?;
    let from = match history.releases.numbering {
        Numbering::Independent => history.releases.locator.at_tag(first).ok()??.declared?,
        Numbering::Agrees | Numbering::Placeholder => first.version.clone(),
    };
    let from = from.to_string();
    let options = Options {
        charts: vec![pair.chart.files.path.clone()],
        ..options.clone()
    };
    let span = Span {
        from: Some(&from),
        to: None,
    };
    let mut releases =
        history::judge(&options, span, &POLICIES.map(|(_, it)| it), progress).ok()?;
    releases.retain(|release| release.report.error.is_none());
    let failures = POLICIES.map(|(name, preset)| {
        let failed = releases
            .iter()
            .filter(|it| it.failed_policies.contains(&preset));
        (name, failed.count())
    });
    Some(PastVerdicts {
        releases: releases.len(),
        failed: failures.into(),
    })
}
