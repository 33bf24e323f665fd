//! Runs the stages on two versions of a chart: contents, pairs, changes, forecast. No policy is applied here.

pub mod invalid;
pub mod match_crds;
pub mod version_labels;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::Result;
use crate::input::chart::cache::Cache;
use crate::input::chart::crds_dir::Manifest;
use crate::input::chart::{Chart, Contents, Shipped};
use crate::input::cluster::ClusterState;
use crate::input::render;
use crate::input::render::inventory::Inventory;
use crate::input::render::scan::Text;
use crate::judge::upgrade::{self, Need, Plan, Situation};
use crate::report::{Change, ChartReport, CrdEntry, Finding, PlainUpgrade};
use match_crds::Pair;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub render: render::Settings,
    /// Skip other resources, and render only the templates that can yield a CRD.
    pub crds_only: bool,
    /// Whether the chart was found and not named, so that it is rendered only if it has CRDs.
    pub discovered: bool,
    /// In place of the version in the old `Chart.yaml`.
    pub old_version: Option<String>,
    pub new_version: Option<String>,
    /// Shared by clones, so that comparisons with one `Settings` parse each distinct file once.
    pub caches: Arc<Caches>,
}

#[derive(Debug, Default)]
pub struct Caches {
    pub manifests: Cache<Manifest>,
    pub texts: Cache<Text>,
}

/// The facts about two versions of a chart.
#[derive(Debug, Clone, Default)]
pub struct Comparison {
    pub name: String,
    pub path: String,
    /// `None` for a new chart.
    pub old_version: Option<String>,
    pub new_version: String,
    pub crds: Vec<CrdEntry>,
    pub changes: Vec<Change>,
    /// Invalid CRDs, and the hazards of a plain upgrade.
    pub findings: Vec<Finding>,
    pub remarks: Vec<String>,
    pub plain_upgrade: Option<PlainUpgrade>,
    /// By the CRD's name.
    pub needs: BTreeMap<String, Need>,
    pub plan: Plan,
    /// What the plan was made from. It also gives the plan for a rollback.
    pub situation: Situation,
}

/// Compares two versions of a chart. Without `old`, the chart is new.
pub fn charts(old: Option<&Chart>, new: &Chart, settings: &Settings) -> Result<Comparison> {
    let sides = Inventory::of_charts(old, new, settings)?;
    let old_version = old.map(|old| {
        settings
            .old_version
            .clone()
            .unwrap_or_else(|| old.metadata.version.clone())
    });
    let stamps = old
        .map(|old| version_labels::VersionLabels::new(&old.metadata, &new.metadata, settings))
        .unwrap_or_default();
    finish(sides, old_version, new, &stamps, settings)
}

/// What a chart ships under the given values.
pub fn contents(chart: &Chart, settings: &Settings) -> Result<Contents> {
    Ok(Inventory::of_charts(None, chart, settings)?.new)
}

/// Compares a chart with what a cluster holds of a release whose chart has the version `installed`.
pub fn with_cluster(
    state: ClusterState,
    installed: &str,
    new: &Chart,
    settings: &Settings,
) -> Result<Comparison> {
    let stamps = version_labels::VersionLabels::of_versions(&[(installed, &new.metadata.version)]);
    finish(
        Inventory::of_cluster(state, new, settings)?,
        Some(installed.into()),
        new,
        &stamps,
        settings,
    )
}

fn finish(
    sides: Inventory,
    old_version: Option<String>,
    new: &Chart,
    stamps: &version_labels::VersionLabels,
    settings: &Settings,
) -> Result<Comparison> {
    let (pairs, mut findings) = rayon::join(
        || match_crds::compare(&sides.old.crds, &sides.new.crds, stamps),
        || invalid::findings(&sides.new),
    );
    let mut pairs = pairs?;
    match_crds::add_written(&mut pairs, &sides.old.written, &sides.new.written);
    findings.extend(
        pairs
            .iter()
            .filter_map(|pair| invalid::back_to_legacy_api(pair, &settings.render.kube_version)),
    );
    let mut comparison = Comparison {
        name: new.metadata.name.clone(),
        path: new.files.path.clone(),
        new_version: settings
            .new_version
            .clone()
            .unwrap_or_else(|| new.metadata.version.clone()),
        old_version,
        crds: pairs.iter().map(Pair::entry).collect(),
        changes: match_crds::changes(&pairs),
        findings,
        remarks: sides.remarks.clone(),
        ..Comparison::default()
    };
    if comparison.old_version.is_none() {
        return Ok(comparison);
    }
    let situation = sides.situation(&pairs, &settings.render.namespace);
    let mut forecast = situation.forecast();
    let ships_anything = !comparison.crds.is_empty() || !sides.manifest.is_empty();
    if ships_anything && !settings.crds_only {
        upgrade::size::foresee(&new.package, &sides.manifest, &mut forecast)?;
    }
    forecast.refuse_invalid(
        std::mem::take(&mut comparison.findings),
        invalid::outcomes(&sides.new),
    );
    forecast.plan.applies_whole_crds_dir = applies_whole_crds_dir(&forecast.plan, new, &sides.new);
    let mut needs = situation.needs(&forecast);
    for (name, changes) in comparison.changes_by_crd() {
        if let Some(need) = needs.get_mut(name) {
            need.only_version_stamps = changes.iter().all(|change| stamps.explain(change));
        }
    }
    let (plain_upgrade, findings) = (Some(forecast.plain_upgrade()), forecast.findings());
    Ok(Comparison {
        plain_upgrade,
        findings,
        needs,
        plan: forecast.plan,
        situation,
        ..comparison
    })
}

/// `helm show crds` ignores the conditions of subcharts, and Helm 3 joins files without `---`.
fn applies_whole_crds_dir(plan: &Plan, chart: &Chart, contents: &Contents) -> bool {
    let is_applied = |shipped: &Shipped| {
        shipped.plain_file
            && plan
                .crds
                .get(&shipped.crd.name)
                .is_some_and(|steps| steps.apply)
    };
    chart.metadata.dependencies.is_empty()
        && chart.package.subcharts.is_empty()
        && !contents.crds_dir_runs_together
        && contents.crds.iter().all(is_applied)
}

impl Comparison {
    /// The changes of each CRD that has any.
    pub fn changes_by_crd(&self) -> BTreeMap<&str, &[Change]> {
        let runs = self.changes.chunk_by(|a, b| a.crd == b.crd);
        runs.filter_map(|run| Some((run.first()?.crd.as_str(), run)))
            .collect()
    }

    /// The report, without what the policy adds to it.
    pub fn report(&self) -> ChartReport {
        ChartReport {
            name: Some(self.name.clone()),
            path: Some(self.path.clone()),
            old_version: self.old_version.clone(),
            new_version: Some(self.new_version.clone()),
            impact: self
                .changes
                .iter()
                .map(|change| change.impact)
                .max()
                .unwrap_or_default(),
            plain_upgrade: self.plain_upgrade,
            crds: self.crds.clone(),
            changes: self.changes.clone(),
            findings: self.findings.clone(),
            remarks: self.remarks.clone(),
            ..ChartReport::default()
        }
    }
}
