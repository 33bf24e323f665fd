//! The verdict on one bump.

use std::collections::BTreeSet;

use std::sync::Arc;

use super::neighbours::Neighbours;
use super::past::Past;
use super::sides::{Charts, Sides};
use super::{entry, script};
use crate::commands::excerpts::{self, Quotable};
use crate::commands::reading::Reading;
use crate::commands::redactor::Redactor;
use crate::commands::stopover;
use crate::error::{Error, Result};
use crate::input::gitops::{Bumps, Cluster, PinBump, PinnedChart};
use crate::input::render::{self, RenderSettings};
use crate::input::tools::git::Repository;
use crate::judge::Evaluation;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::objects::manifests::TriedManifests;
use crate::judge::objects::{self, CrdFate};
use crate::judge::policy::with_levels;
use crate::judge::upgrade::{Forecast, Operator};
use crate::model::config::Config;
use crate::model::deployment::Deployment;
use crate::model::inventory::Inventory;
use crate::model::manifests::Manifests;
use crate::model::releases::ReviewStart;
use crate::remark::{Remark, RemarkId};
use crate::report::excerpt::Excerpts;
use crate::report::{
    Change, ChartReport, Delivery, DeployerKind, Finding, Impact, Level, Mark, Outcome, Purpose,
};
use crate::rules::Rule;
use crate::words;

/// The changes that objects which nobody reviews are likely to meet.
const LOSSES: [Rule; 4] = [
    Rule::VersionRemoved,
    Rule::VersionUnserved,
    Rule::FieldRemoved,
    Rule::RequiredAdded,
];

pub struct Reviewer<'a> {
    pub reading: &'a Reading,
    pub config: &'a Config,
    pub deployer: Option<DeployerKind>,
    pub base: &'a ReviewStart,
    pub repository: &'a Arc<Repository>,
    pub charts: Charts<'a>,
    pub bumps: &'a Bumps<'a>,
    /// Whether the configuration lets a file of the repository count.
    pub is_included: &'a (dyn Fn(&str) -> bool + Sync),
    pub given_objects: &'a Manifests,
}

/// A bump whose two charts can be had.
struct ResolvedBump<'a> {
    bump: &'a PinBump,
    deployment: Deployment,
    /// Whether the command line or the configuration names the deployer.
    is_deployer_given: bool,
    config: &'a Config,
}

impl Reviewer<'_> {
    pub fn list(&self, bump: &PinBump) -> ChartReport {
        self.entry(bump, Purpose::PinList, |_| {
            Ok(ChartReport::with_remarks(unresolved_values(bump, &[])))
        })
    }

    pub fn review(&self, bump: &PinBump) -> ChartReport {
        self.entry(bump, Purpose::Review, |resolved| self.judge(resolved))
    }

    fn entry(
        &self,
        bump: &PinBump,
        purpose: Purpose,
        judge: impl Fn(&ResolvedBump) -> Result<ChartReport>,
    ) -> ChartReport {
        let config = &self.config.for_chart(&bump.new.chart.name);
        let deployment = bump.new.release.deployment.overruled(self.deployer, config);
        let own = match bump.unresolved() {
            None => {
                let judged = judge(&ResolvedBump {
                    bump,
                    deployment,
                    is_deployer_given: self.deployer.or(config.deployer).is_some(),
                    config,
                });
                let judged = judged.unwrap_or_else(|error| ChartReport {
                    error: Some(error.to_string()),
                    ..ChartReport::default()
                });
                ChartReport { purpose, ..judged }
            }
            Some(why) => {
                let finding = Finding::new(Rule::PinUnresolved, why)
                    .near(&bump.new.chart.file, bump.new.chart.line);
                entry::unresolved(finding, bump.version_differs, config, purpose)
            }
        };
        entry::named(bump, deployment, self.base, own)
    }

    fn judge(&self, resolved: &ResolvedBump) -> Result<ChartReport> {
        let PinBump { old, new, .. } = resolved.bump;
        let sides = self.charts.sides(resolved.bump)?;
        let values = [
            old.release.values.overrides().to_json()?,
            new.release.values.overrides().to_json()?,
            self.reading.render.values.to_json()?,
        ];
        let remote = new.chart.origin.remote();
        let names = [&new.release.name, &new.chart.name]
            .into_iter()
            .chain(&new.release.namespace)
            .chain(
                remote
                    .into_iter()
                    .flat_map(|it| it.repository.iter().chain([&it.chart])),
            )
            .chain(&self.charts.checkouts.new.paths);
        let redactor = Redactor::new(&values, [&sides.old, &sides.new], names);
        let report = self.compare(resolved, &sides);
        Ok(redactor.report(report.map_err(|error| redactor.error(error))?))
    }

    fn compare(&self, resolved: &ResolvedBump, sides: &Sides) -> Result<ChartReport> {
        let Sides { old, new, settings } = sides;
        let pin = &resolved.bump.new;
        let deployer = resolved.deployment.deployer;
        let remote = pin.chart.origin.remote();
        let neighbours = Neighbours {
            cluster: &Cluster::of(pin, self.bumps),
            bumps: self.bumps,
            charts: self.charts,
        };
        let past = Past {
            repository: self.repository,
            base: &self.base.commit,
            charts: self.charts,
        };
        let inventory = sides.inventory(resolved.bump, deployer, self.charts.builder)?;
        let inventory = neighbours.with_deliveries(inventory, resolved.deployment);
        let inventory = past.with_stored_versions(inventory, &resolved.bump.old);
        let evaluation = Evaluation::new(
            &inventory,
            &VersionLabels::of_charts(&old.metadata, &new.metadata, None),
        )?;
        let Some(upgrade) = &evaluation.upgrade else {
            return Err(Error::input(
                &old.files.path,
                "was not read as an installed chart",
            ));
        };
        let versions = [old, new].map(|chart| chart.metadata.version.as_str());
        let stop =
            remote.and_then(|it| stopover::finding(&evaluation.hazards, it, versions, settings));
        let operator = Operator {
            deployment: resolved.deployment,
            format: Some(pin.format),
            // For a registry, Helm 4 prints messages among the CRDs, and helmfile has its own name for it.
            can_show_crds: evaluation.shown_by_helm.is_some()
                && remote.is_some_and(|it| it.repository.is_some()),
            script_commands: remote
                .map(|it| script::commands(pin, it, new, deployer))
                .unwrap_or_default(),
            is_breaking: upgrade.given().any(|crd| crd.impact == Impact::Breaking),
            has_stopover: stop.is_some(),
            values_differ: resolved.bump.old.release.values != pin.release.values,
        };
        let forecast = Forecast::new(
            upgrade,
            &evaluation.hazards,
            operator.deployment,
            &sides.change(resolved.bump, deployer),
        );
        // Only a loss is worth downloading every other chart of the cluster for.
        let is_loss = |it: &Change| {
            it.impact == Impact::Breaking
                && !it.marks.contains(&Mark::Status)
                && LOSSES.contains(&it.rule)
        };
        let asks_neighbours =
            !forecast.deleted.is_empty() || evaluation.changes.iter().any(is_loss);
        let fates = CrdFate::in_upgrade(upgrade, &forecast.deleted);
        let (tried, untried) = self.try_objects(&fates, &neighbours, asks_neighbours, settings)?;
        let at_pin = stop
            .into_iter()
            .chain(operator.findings(&forecast))
            .chain(refusal(pin, &inventory))
            .chain(unseen_values(resolved.bump, &inventory))
            .map(|it| it.near(&pin.chart.file, pin.chart.line));
        let findings =
            with_levels(at_pin.chain(tried.findings).collect(), resolved.config).findings;
        let excerpts = if self.reading.excerpts {
            excerpts::read(
                &evaluation.changes,
                &findings,
                &Quotable::of_chart(old),
                &Quotable::of_chart(new),
            )
        } else {
            Excerpts::new()
        };
        let remarks = evaluation
            .remarks
            .iter()
            .filter(|remark| !remark.id.is_routine())
            .cloned();
        Ok(ChartReport {
            path: Some(new.files.path.clone()),
            impact: Impact::of(&evaluation.changes),
            plain_upgrade: evaluation.plain_upgrade(),
            outcome: Some(forecast.outcome),
            crds: evaluation.crds.clone(),
            changes: evaluation.changes.clone(),
            findings,
            objects: Some(tried.hurt),
            excerpts,
            ..ChartReport::with_remarks(
                unresolved_values(resolved.bump, &sides.missing_files(pin))
                    .into_iter()
                    .chain(assumed_deployer(resolved, forecast.outcome))
                    .chain(forecast.remarks)
                    .chain(tried.remark)
                    .chain(untried)
                    .chain(unread_keys(pin).filter(|_| !evaluation.crds.is_empty()))
                    .chain(remarks),
            )
        })
    }

    fn try_objects(
        &self,
        fates: &[CrdFate],
        neighbours: &Neighbours,
        asks_neighbours: bool,
        settings: &RenderSettings,
    ) -> Result<(TriedManifests, Option<Remark>)> {
        if fates.is_empty() {
            return Ok(Default::default());
        }
        let groups: BTreeSet<&str> = fates.iter().map(|fate| fate.crd().group.as_str()).collect();
        let mut manifests = neighbours
            .cluster
            .manifests(&groups, self.is_included)?
            .with(self.given_objects);
        let mut untried = None;
        if asks_neighbours {
            let served = Vec::from_iter(fates.iter().flat_map(|it| render::api_versions(it.crd())));
            let (rendered, remark) = neighbours.objects(&groups, &served);
            manifests.objects.extend(rendered);
            untried = remark;
        }
        Ok((
            objects::manifests::check(fates, &manifests, settings.kube()),
            untried,
        ))
    }
}

/// For a release with CRDs, whose values have changed where they cannot be read.
fn unseen_values(bump: &PinBump, inventory: &Inventory) -> Option<Finding> {
    let [old, new] = [&bump.old, &bump.new].map(|pin| &pin.release.values);
    let is_switchable = inventory
        .old
        .crds
        .iter()
        .any(|it| it.delivery != Delivery::CrdsDir || !it.gates.is_empty());
    let message = "values that cannot be read have changed, and what that does to the chart's CRDs is not judged";
    let help = "make sure that they do not switch a CRD off; `crdlint preflight` reads a release's values in its cluster";
    (new.differ_unseen(old) && is_switchable)
        .then(|| Finding::new(Rule::PinUnresolved, message).help(help))
}

fn unread_keys(pin: &PinnedChart) -> Option<Remark> {
    let keys = &pin.release.options.unread_keys;
    let text = format!(
        "the release sets {}, whose effect is not judged",
        words::some_of(keys, 5)
    );
    (!keys.is_empty()).then(|| Remark::new(RemarkId::DeployerAssumed, text))
}

fn unresolved_values(bump: &PinBump, missing_files: &[&String]) -> Option<Remark> {
    let missing = missing_files
        .iter()
        .map(|path| format!("the chart has no {path}"));
    let unresolved: Vec<String> = missing
        .chain(bump.new.release.values.unresolved.clone())
        .collect();
    let text = format!(
        "some values are not resolved: {}",
        words::some_of(&unresolved, 5)
    );
    (!unresolved.is_empty()).then(|| Remark::new(RemarkId::ValuesUnresolved, text))
}

/// It is told only where it decides that a bump fails.
fn assumed_deployer(resolved: &ResolvedBump, outcome: Outcome) -> Option<Remark> {
    let deployer = resolved.deployment.deployer.title();
    let text = format!(
        "nothing that was read deploys this folder, so {deployer} is assumed; --deployer or `deployer` in .crdlint.yaml names another"
    );
    let matters = resolved.bump.new.is_deployer_assumed
        && !resolved.is_deployer_given
        && outcome >= Outcome::Stale;
    matters.then(|| Remark::new(RemarkId::DeployerAssumed, text))
}

/// A template may also stop for want of a cluster, so this is no error.
fn refusal(pin: &PinnedChart, inventory: &Inventory) -> Option<Finding> {
    let is_news = inventory.new.has_placeholders() && !inventory.old.has_placeholders();
    let finding = Finding::new(
        Rule::ValuesRefused,
        "`helm template` fails on the new chart with these values, and did not on the old one",
    );
    let finding = finding.help("the note above has Helm's message; unless the cluster supplies what is missing, the upgrade fails too");
    (is_news && pin.release.values.unresolved.is_empty())
        .then(|| finding.with_level(Level::Warning))
}
