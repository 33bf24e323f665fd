//! The verdict on one bump.

use std::collections::BTreeSet;

use super::sides::Sides;
use super::{entry, script};
use crate::commands::excerpts::{self, Quotable};
use crate::commands::reading::Reading;
use crate::commands::redactor::Redactor;
use crate::commands::stopover;
use crate::error::{Error, Result};
use crate::input::gitops::{self, Bumps, Checkouts, Downloads, PinBump, PinnedChart};
use crate::input::render::RenderSettings;
use crate::input::source::remote::Remote;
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
use crate::report::{ChartReport, DeployerKind, Finding, Impact, Level, Outcome, Purpose};
use crate::rules::Rule;
use crate::words;

pub struct Reviewer<'a> {
    pub reading: &'a Reading,
    pub config: &'a Config,
    pub deployer: Option<DeployerKind>,
    pub base: &'a ReviewStart,
    pub checkouts: &'a Checkouts,
    pub bumps: &'a Bumps,
    /// Whether the configuration lets a file of the repository count.
    pub is_included: &'a (dyn Fn(&str) -> bool + Sync),
    pub given_objects: &'a Manifests,
    pub downloads: &'a Downloads,
}

/// A bump whose two charts are published.
struct PublishedBump<'a> {
    bump: &'a PinBump,
    old: &'a Remote,
    new: &'a Remote,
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
        self.entry(bump, Purpose::Review, |published| self.judge(published))
    }

    fn entry(
        &self,
        bump: &PinBump,
        purpose: Purpose,
        judge: impl Fn(&PublishedBump) -> Result<ChartReport>,
    ) -> ChartReport {
        let config = &self.config.for_chart(&bump.new.chart.name);
        let deployment = bump.new.release.deployment.overruled(self.deployer, config);
        let own = match bump.remotes() {
            Ok([old, new]) => {
                let judged = judge(&PublishedBump {
                    bump,
                    old,
                    new,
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
            Err(why) => {
                let finding = Finding::new(Rule::PinUnresolved, why)
                    .near(&bump.new.chart.file, bump.new.chart.line);
                entry::unresolved(finding, bump.version_differs, config, purpose)
            }
        };
        entry::named(bump, deployment, self.base, own)
    }

    fn judge(&self, published: &PublishedBump) -> Result<ChartReport> {
        let PinBump { old, new, .. } = published.bump;
        let sides = Sides::load(
            published.bump,
            [published.old, published.new],
            self.downloads,
            &self.reading.render,
        )?;
        let values = [
            old.release.values.overrides().to_json()?,
            new.release.values.overrides().to_json()?,
            self.reading.render.values.to_json()?,
        ];
        let names = [&new.release.name, &new.chart.name, &published.new.chart]
            .into_iter()
            .chain(&new.release.namespace)
            .chain(&published.new.repository);
        let names = names.chain(&self.checkouts.new.paths);
        let redactor = Redactor::new(&values, [&sides.old, &sides.new], names);
        let report = self.compare(published, &sides);
        Ok(redactor.report(report.map_err(|error| redactor.error(error))?))
    }

    fn compare(&self, published: &PublishedBump, sides: &Sides) -> Result<ChartReport> {
        let Sides { old, new, settings } = sides;
        let pin = &published.bump.new;
        let inventory = sides.inventory(pin)?;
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
        let stop = stopover::finding(
            &evaluation.hazards,
            published.new,
            [&old.metadata.version, &new.metadata.version],
            settings,
        );
        let operator = Operator {
            deployment: published.deployment,
            format: Some(pin.format),
            // For a registry, Helm 4 prints messages among the CRDs, and helmfile has its own name for it.
            can_show_crds: evaluation.shown_by_helm.is_some() && published.new.repository.is_some(),
            script_commands: script::commands(
                pin,
                published.new,
                new,
                published.deployment.deployer,
            ),
            change: sides.change(published.bump, published.deployment.deployer),
            is_breaking: upgrade.given().any(|crd| crd.impact == Impact::Breaking),
            has_stopover: stop.is_some(),
            values_differ: published.bump.old.release.values != pin.release.values,
        };
        let forecast = Forecast::new(
            upgrade,
            &evaluation.hazards,
            operator.deployment,
            &operator.change,
        );
        let tried = self.try_objects(&CrdFate::in_upgrade(upgrade, &forecast.deleted), settings);
        let at_pin = stop
            .into_iter()
            .chain(operator.findings(&forecast))
            .chain(refusal(pin, &inventory))
            .map(|it| it.near(&pin.chart.file, pin.chart.line));
        let findings =
            with_levels(at_pin.chain(tried.findings).collect(), published.config).findings;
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
                unresolved_values(published.bump, &sides.missing_files(pin))
                    .into_iter()
                    .chain(assumed_deployer(published, forecast.outcome))
                    .chain(forecast.remarks)
                    .chain(tried.remark)
                    .chain(remarks),
            )
        })
    }

    fn try_objects(&self, fates: &[CrdFate], settings: &RenderSettings) -> TriedManifests {
        let groups: BTreeSet<&str> = fates.iter().map(|fate| fate.crd().group.as_str()).collect();
        let own = gitops::manifests::of_repository(
            self.checkouts,
            &groups,
            &self.bumps.patch_files,
            self.is_included,
        );
        let given = if fates.is_empty() {
            &Manifests::default()
        } else {
            self.given_objects
        };
        objects::manifests::check(fates, &own.with(given), settings.kube())
    }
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
fn assumed_deployer(published: &PublishedBump, outcome: Outcome) -> Option<Remark> {
    let deployer = published.deployment.deployer.title();
    let text = format!(
        "nothing that was read deploys this folder, so {deployer} is assumed; --deployer or `deployer` in .crdlint.yaml names another"
    );
    let matters = published.bump.new.is_deployer_assumed
        && !published.is_deployer_given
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
