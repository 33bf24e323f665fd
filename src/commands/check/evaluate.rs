//! Loads both sides of a pair, and evaluates them under the given values and under each profile.

use super::pair::ChartPair;
use super::session::Session;
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::chart::values::Overrides;
use crate::input::render::{Inventory, RenderSettings, Scope};
use crate::input::repo::branch::Branch;
use crate::input::repo::config::Profile;
use crate::input::repo::dependencies::Loader;
use crate::input::repo::project::Project;
use crate::input::source;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::{Comparison, Evaluation};
use crate::remark::Remark;
use crate::version::{self, Version};

/// The two charts, with their dependencies.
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
    let Some(entry) = &pair.baseline.entry else {
        let new = loader.load(files)?;
        return Ok(LoadedPair {
            old: None,
            new: new.chart,
            remarks: new.remarks,
        });
    };
    let (old, new) = loader.load_pair(source::chart_files(entry)?, files)?;
    // Where a dependency comes from is worth a line only if that changed.
    let remarks = new
        .remarks
        .into_iter()
        .filter(|remark| !old.remarks.contains(remark))
        .collect();
    Ok(LoadedPair {
        old: Some(old.chart),
        new: new.chart,
        remarks,
    })
}

pub fn compare(session: &Session, pair: &ChartPair, charts: &LoadedPair) -> Result<Comparison> {
    let LoadedPair { old, new, .. } = charts;
    let target = &pair.chart.target;
    let old_version = old
        .as_ref()
        .map(|old| version_text(pair.baseline.old_version.as_ref(), old));
    let new_version = version_text(pair.baseline.new_version.as_ref(), new);
    let labels = match old.as_ref().zip(old_version.as_deref()) {
        Some((old, old_version)) => VersionLabels::of_charts(
            &old.metadata,
            &new.metadata,
            Some((old_version, &new_version)),
        ),
        None => VersionLabels::default(),
    };
    let scope = if session.options.crds_only {
        Scope::Crds
    } else if target.is_named {
        Scope::Everything
    } else {
        Scope::ChartsWithCrds
    };
    let evaluate = |profile: Option<&str>, settings: &RenderSettings| {
        Evaluation::new(
            profile,
            &Inventory::of_charts(old.as_ref(), new, settings, scope)?,
            &labels,
        )
    };
    let given = &session.reading.render;
    let mut evaluations = vec![evaluate(None, given)?];
    for (name, profile) in &pair.chart.config.profiles {
        evaluations.push(evaluate(
            Some(name),
            &with_profile(given, profile, &target.project)?,
        )?);
    }
    Ok(Comparison {
        name: new.metadata.name.clone(),
        path: new.files.path.clone(),
        old_version,
        new_version,
        evaluations,
    })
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
