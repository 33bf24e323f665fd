//! The dependencies of a wrapper chart. Each is a pin, with its part of the wrapper's values.

use super::checkout::resolve;
use super::deployed::{DeployedFolder, rollouts_of};
use super::documents::{Documents, FileRole};
use super::pin::{PinnedChart, PinnedVersion, Rollout};
use super::values::PinValues;
use crate::model::chart::{Dependency, VersionRange, lock_fits};
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::paths::{base_name, join, parent};
use crate::model::values;
use crate::report::DeployerKind;
use crate::yaml::Located;

pub fn pins(documents: &Documents, deployed: &[DeployedFolder]) -> Vec<PinnedChart> {
    let mut pins = Vec::new();
    for (path, file) in documents.with_role(FileRole::Chart) {
        let folder = parent(path);
        let Some(chart) = file.objects().first() else {
            continue;
        };
        let is_published = |entry: &&Located| {
            entry["repository"]
                .text()
                .is_some_and(|address| !address.starts_with("file://"))
        };
        let entries: Vec<&Located> = chart["dependencies"]
            .items()
            .iter()
            .filter(is_published)
            .collect();
        if entries.is_empty() || is_vendored(documents, folder) {
            continue;
        }
        let name = chart["name"].text().unwrap_or(base_name(folder));
        let by_hand = Rollout::plain(name, Deployment::of(DeployerKind::Helm));
        let mut rollouts = rollouts_of(folder, deployed);
        let is_deployer_assumed = rollouts.is_empty();
        if is_deployer_assumed {
            rollouts.push(by_hand);
        }
        for rollout in &rollouts {
            let values = of_wrapper(documents, folder, &rollout.values);
            let found = entries
                .iter()
                .filter_map(|entry| pin(documents, path, entry, rollout, &values));
            pins.extend(found.map(|pin| PinnedChart {
                is_deployer_assumed,
                ..pin
            }));
        }
    }
    pins
}

/// Whether `folder` is a subchart that another chart carries.
fn is_vendored(documents: &Documents, folder: &str) -> bool {
    let charts = parent(folder);
    base_name(charts) == "charts"
        && documents
            .files
            .contains_key(&join(parent(charts), "Chart.yaml"))
}

/// The wrapper's own defaults, under what its deployer gives it.
fn of_wrapper(documents: &Documents, folder: &str, given: &PinValues) -> PinValues {
    let mut values = PinValues::default();
    let has_defaults = documents
        .checkout
        .paths
        .contains(&join(folder, "values.yaml"));
    let defaults = has_defaults.then_some("values.yaml");
    for file in defaults
        .into_iter()
        .chain(given.chart_files.iter().map(String::as_str))
    {
        values.add_file(documents.checkout, file, resolve(folder, file));
    }
    values.under(given)
}

fn pin(
    documents: &Documents,
    path: &str,
    entry: &Located,
    rollout: &Rollout,
    values: &PinValues,
) -> Option<PinnedChart> {
    let name = entry["name"].text()?;
    let key = entry["alias"].text().unwrap_or(name);
    let lock = path.replace(".yaml", ".lock");
    let version =
        locked(documents, &lock, name, &entry["version"]).unwrap_or(entry["version"].clone());
    Some(PinnedChart {
        format: PinFormat::Dependency,
        root: format!("{}#{key}", parent(path)),
        file: path.into(),
        chart: PinnedVersion::new(name, Ok(entry["repository"].text()?), &version, entry),
        release: Rollout {
            values: values.of_dependency(key),
            ..rollout.clone()
        },
        is_off: is_off(entry, values),
        helm_release: None,
        is_deployer_assumed: false,
    })
}

fn is_off(entry: &Located, values: &PinValues) -> bool {
    let dependency = Dependency {
        conditions: Dependency::conditions_in(entry["condition"].text().unwrap_or_default()),
        tags: entry["tags"].texts().map(Into::into).collect(),
        ..Dependency::default()
    };
    let all = values.overrides().to_json().unwrap_or_default();
    let value = |path: &str| Ok(values::at(&all, path).as_bool());
    let tag = |name: &str| Ok(all["tags"][name].as_bool());
    matches!(dependency.switch("", value, tag), Ok((false, _)))
}

/// The version that a lock file gives the chart `name`, where `wanted` is a range.
pub fn locked(documents: &Documents, lock: &str, name: &str, wanted: &Located) -> Option<Located> {
    let wanted = wanted.spelled().unwrap_or_default();
    if !wanted.is_empty() && VersionRange::parse(&wanted).is_exact() {
        return None;
    }
    // Without a lock that can be read, the range is named as unresolved.
    let lock = documents.read(lock).ok()??;
    let entries = lock.first()?["dependencies"].items().iter();
    entries
        .filter(|entry| entry["name"].text() == Some(name))
        .map(|entry| &entry["version"])
        .find(|locked| locked.text().is_some_and(|it| lock_fits(it, &wanted)))
        .cloned()
}
