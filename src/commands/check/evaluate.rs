//! Loads both sides of a pair, and evaluates them under the given values and under each profile.

use super::candidate::Candidate;
use super::pair::ChartPair;
use super::session::Session;
use super::sources::{self, RemovedCrdSearch};
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::chart::values::Overrides;
use crate::input::render::{self, Inputs, RenderSettings, Scope};
use crate::input::repo::branch::Branch;
use crate::input::repo::crd_sources::Sourcing;
use crate::input::repo::dependencies::{self, Loader};
use crate::input::repo::layout::RepositoryLayout;
use crate::input::repo::project::Project;
use crate::input::source;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::{Comparison, Evaluation};
use crate::judge::{reuse, source_drift};
use crate::model::config::Profile;
use crate::model::inventory::Inventory;
use crate::remark::Remark;
use crate::version::{self, Version};

/// The two charts, with their dependencies and with the CRDs that their build adds.
pub struct LoadedPair {
    pub old: Option<Chart>,
    pub new: Chart,
    pub remarks: Vec<Remark>,
}

pub fn load(session: &Session, pair: &ChartPair, branch: Option<&Branch>) -> Result<LoadedPair> {
    let loader = Loader {
        branch,
        ..session.reading.loader()
    };
    let files = pair.chart.files.clone();
    let (old, new) = match &pair.old {
        Some(entry) => {
            let (old, new) = loader.load_pair(source::chart_files(entry)?, files)?;
            (Some(old), new)
        }
        None => (None, loader.load(files)?),
    };
    // Where a dependency comes from is worth a line only if that changed.
    let mut remarks = new.remarks;
    remarks.retain(|remark| old.as_ref().is_none_or(|old| !old.remarks.contains(remark)));
    let old = old.map(|old| old.chart);
    let packagings = sources::packagings(old.as_ref(), &pair.sourcing, &pair.chart.config)?;
    remarks.extend(packagings.remark);
    Ok(LoadedPair {
        old: old.map(|old| Chart {
            packaging: packagings.old,
            ..old
        }),
        new: Chart {
            packaging: packagings.new,
            ..new.chart
        },
        remarks,
    })
}

/// `layout` is of the repository that the new chart is in.
pub fn compare(
    session: &Session,
    pair: &ChartPair,
    charts: &LoadedPair,
    layout: Option<&RepositoryLayout>,
) -> Result<Comparison> {
    let LoadedPair { old, new, .. } = charts;
    let old_version = old
        .as_ref()
        .map(|old| version_text(pair.baseline.old_version.as_ref(), old));
    let new_version = version_text(pair.baseline.new_version.as_ref(), new);
    let (labels, unread) = match old.as_ref().zip(old_version.as_deref()) {
        Some((old, old_version)) => (
            VersionLabels::of_charts(
                &old.metadata,
                &new.metadata,
                Some((old_version, &new_version)),
            ),
            dependencies::unread_changes(old, new)?,
        ),
        None => Default::default(),
    };
    let removed_crds = RemovedCrdSearch {
        layout,
        source: pair.sourcing.source(),
        has_unread_dependency: unread
            .iter()
            .any(|dependency| dependency.new_version.is_some()),
        path: &pair.chart.path(),
        package: &new.package,
    };
    let mut evaluations = Vec::new();
    let mut of_reuse = None;
    for (profile, settings) in settings_of(session, &pair.chart)? {
        // Past releases, whose renders are shared, can no longer be mended.
        let settings = RenderSettings {
            tries_other_ways: profile.is_none() && settings.replies.is_none(),
            ..settings
        };
        let inventory = render::of_charts(old.as_ref(), new, &settings, scope(session, pair))?;
        let inventory = Inventory {
            elsewhere: removed_crds.find(&inventory.old, &inventory.new)?,
            ..inventory
        };
        let evaluation = Evaluation::of_release(profile, &inventory, &labels)?;
        if let Some((reused, plain)) = inventory.reused.as_ref().zip(evaluation.upgrade.as_ref()) {
            of_reuse = reuse::finding(reused, plain);
        }
        evaluations.push(evaluation);
    }
    let comparison = Comparison {
        name: new.metadata.name.clone(),
        path: new.files.path.clone(),
        old_name: old
            .iter()
            .map(|it| it.metadata.name.clone())
            .find(|name| *name != new.metadata.name),
        old_version,
        new_version,
        evaluations,
        outside: Vec::new(),
        paths: Vec::new(),
    };
    let drift = match (&pair.sourcing, layout) {
        (Sourcing::Copied(source), Some(layout)) => {
            let settings = &session.reading.render;
            sources::drift(old.as_ref(), new, source, &comparison, layout, settings)?
        }
        _ => Vec::new(),
    };
    let of_dependencies = unread
        .iter()
        .map(|dependency| source_drift::of_dependency(dependency, &new.metadata.file));
    let given = comparison.evaluations.iter().take(1);
    let of_files = given
        .flat_map(|it| &it.unread_files)
        .filter(|file| {
            comparison
                .evaluations
                .iter()
                .all(|it| it.unread_files.contains(file))
        })
        .map(|file| source_drift::of_unread_file(file));
    let outside = drift
        .into_iter()
        .chain(of_dependencies)
        .chain(of_files)
        .chain(of_reuse)
        .collect();
    Ok(Comparison {
        outside,
        ..comparison
    })
}

/// Equal for two charts that ship the same CRDs under every profile. It is of the pair's new chart.
pub fn crd_digest(session: &Session, pair: &ChartPair, branch: &Branch) -> Result<Vec<u8>> {
    let chart = load(session, pair, Some(branch))?.new;
    let mut digest = Vec::new();
    for (_, settings) in settings_of(session, &pair.chart)? {
        digest.extend(Inputs::of_crds(&chart, &settings)?.digest()?);
    }
    Ok(digest)
}

fn scope(session: &Session, pair: &ChartPair) -> Scope {
    if session.options.crds_only {
        Scope::Crds
    } else if pair.chart.target.is_named {
        Scope::Everything
    } else {
        Scope::ChartsWithCrds
    }
}

/// The settings under the given values, and then under each profile, with its name.
fn settings_of<'a>(
    session: &Session,
    chart: &'a Candidate,
) -> Result<Vec<(Option<&'a str>, RenderSettings)>> {
    let given = &session.reading.render;
    let mut all = vec![(None, given.clone())];
    for (name, profile) in &chart.config.profiles {
        all.push((
            Some(name.as_str()),
            with_profile(given, profile, &chart.target.project)?,
        ));
    }
    Ok(all)
}

/// The version as `Chart.yaml` spells it, unless a tag or the user gives another.
fn version_text(given: Option<&Version>, chart: &Chart) -> String {
    match given {
        Some(given) if version::parse(&chart.metadata.version).as_ref() != Some(given) => {
            given.to_string()
        }
        _ => chart.metadata.version.clone(),
    }
}

/// The values of the flags win over those of a profile.
fn with_profile(
    given: &RenderSettings,
    profile: &Profile,
    project: &Project,
) -> Result<RenderSettings> {
    let files = profile
        .values
        .iter()
        .map(|path| project.file(path))
        .collect::<Result<Vec<_>>>()?;
    let values = Overrides {
        files: [files, given.values.files.clone()].concat(),
        settings: [profile.set.clone(), given.values.settings.clone()].concat(),
    };
    Ok(RenderSettings {
        values,
        ..given.clone()
    })
}
