//! The verdict on one bump.

use std::collections::BTreeSet;

use super::secrets::Secrets;
use super::{entry, stopover};
use crate::commands::excerpts::{self, Quotable};
use crate::commands::reading::Reading;
use crate::error::{Error, Result};
use crate::escape::shell_word;
use crate::input::chart::values::Overrides;
use crate::input::chart::{Chart, Contents};
use crate::input::gitops::{
    Bumps, ChartOrigin, Checkouts, Deployment, Downloads, Manifests, PinBump, PinFormat, PinValues,
    PinnedChart, ReviewBase,
};
use crate::input::render::{Inventory, RenderSettings, Scope};
use crate::input::repo::config::Config;
use crate::input::source::remote::{Remote, without_credentials};
use crate::input::source::{self, ChartFiles, Entry, parent};
use crate::judge::Evaluation;
use crate::judge::chart_diff::VersionLabels;
use crate::judge::manifest_objects::{self, CrdFate, TriedManifests};
use crate::judge::policy::with_levels;
use crate::judge::upgrade::{Forecast, Operator};
use crate::remark::{Remark, RemarkId};
use crate::report::excerpt::Excerpts;
use crate::report::{ChartReport, DeployerKind, Finding, Purpose};
use crate::rules::Rule;
use crate::words;

pub struct Reviewer<'a> {
    pub reading: &'a Reading,
    pub config: &'a Config,
    pub deployer: Option<DeployerKind>,
    pub base: &'a ReviewBase,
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
    config: &'a Config,
}

impl Reviewer<'_> {
    pub fn list(&self, bump: &PinBump) -> ChartReport {
        self.entry(bump, Purpose::PinList, |_| {
            Ok(ChartReport::with_remarks(unresolved_values(bump)))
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
        let own = match (&bump.old.chart.origin, &bump.new.chart.origin) {
            (ChartOrigin::Published(old), ChartOrigin::Published(new)) => {
                let judged = judge(&PublishedBump {
                    bump,
                    old,
                    new,
                    deployment,
                    config,
                });
                let judged = judged.unwrap_or_else(|error| ChartReport {
                    error: Some(error.to_string()),
                    ..ChartReport::default()
                });
                ChartReport { purpose, ..judged }
            }
            (_, ChartOrigin::Unresolved(why)) | (ChartOrigin::Unresolved(why), _) => {
                let finding = Finding::new(Rule::PinUnresolved, why)
                    .near(&bump.new.chart.file, bump.new.chart.line);
                entry::unresolved(finding, bump.version_differs, config, purpose)
            }
        };
        entry::named(bump, deployment, self.base, own)
    }

    fn judge(&self, published: &PublishedBump) -> Result<ChartReport> {
        let PinBump { old, new, .. } = published.bump;
        if let Some(fault) = new
            .release
            .values
            .fault
            .as_ref()
            .or(old.release.values.fault.as_ref())
        {
            return Err(fault.clone());
        }
        let old_chart = self.chart(published.old, old)?;
        let new_chart = self.chart(published.new, new)?;
        let settings = RenderSettings {
            values: self.values(&new_chart, &new.release.values),
            old_values: Some(self.values(&old_chart, &old.release.values)),
            release: helm_name(&new.release.name, "release-name"),
            namespace: helm_name(
                new.release.namespace.as_deref().unwrap_or_default(),
                "default",
            ),
            // A cache would keep the CRDs of every bump in memory.
            caches: Default::default(),
            ..self.reading.render.clone()
        };
        let secrets = Secrets::of(&[
            &old.release.values.overrides(),
            &new.release.values.overrides(),
            &self.reading.render.values,
        ])?;
        let report = self
            .compare(published, &old_chart, &new_chart, &settings)
            .map_err(|error| secrets.hide_in_error(error))?;
        Ok(secrets.hide_in_report(report, &[&old_chart, &new_chart]))
    }

    /// A release that is switched off has a chart with nothing in it.
    fn chart(&self, remote: &Remote, pin: &PinnedChart) -> Result<Chart> {
        let files = source::chart_files(&Entry::File(self.downloads.archive(remote)?))?;
        let metadata = Chart::load(files.clone())?.metadata;
        let mut loaded = files.loaded;
        if pin.is_off {
            let bare = serde_json::json!({"apiVersion": "v2", "name": metadata.name, "version": metadata.version});
            loaded = [(
                "Chart.yaml".into(),
                source::File::in_memory(metadata.file, bare.to_string().into()),
            )]
            .into();
        } else if pin.release.values.replaces_defaults
            && !pin
                .release
                .values
                .chart_files
                .iter()
                .any(|file| file == "values.yaml")
        {
            loaded.remove("values.yaml");
        }
        Chart::load(ChartFiles { loaded, ..files })
    }

    /// The chart's own files that the pin names, then the pin's values, then the user's.
    fn values(&self, chart: &Chart, own: &PinValues) -> Overrides {
        let mut files = Vec::new();
        for path in &own.chart_files {
            // Argo CD and Flux can be told to pass over a file that is missing.
            files.extend(
                chart
                    .files
                    .loaded
                    .get(path.trim_start_matches("./"))
                    .cloned(),
            );
        }
        let Overrides {
            files: inline,
            settings,
        } = own.overrides();
        let given = &self.reading.render.values;
        Overrides {
            files: [files, inline, given.files.clone()].concat(),
            settings: [settings, given.settings.clone()].concat(),
        }
    }

    fn compare(
        &self,
        published: &PublishedBump,
        old: &Chart,
        new: &Chart,
        settings: &RenderSettings,
    ) -> Result<ChartReport> {
        let pin = &published.bump.new;
        let inventory = Inventory::of_charts(Some(old), new, settings, Scope::ChartsWithCrds)?;
        // Values that cannot be read may switch on any CRD.
        let inventory = if pin.release.values.unresolved.is_empty() {
            in_use(inventory)
        } else {
            inventory
        };
        let evaluation = Evaluation::new(
            None,
            &inventory,
            &VersionLabels::of_charts(&old.metadata, &new.metadata, None),
        )?;
        let Some(upgrade) = &evaluation.upgrade else {
            return Err(Error::input(
                &old.files.path,
                "was not read as an installed chart",
            ));
        };
        let operator = Operator {
            deployment: published.deployment,
            format: Some(pin.format),
            // For a registry, Helm 4 prints messages among the CRDs, and helmfile has its own name for it.
            can_show_crds: evaluation.shown_by_helm.is_some() && published.new.repository.is_some(),
            script_commands: script_commands(published, new),
        };
        let forecast = Forecast::new(upgrade, &evaluation.hazards, &operator);
        let stop = stopover::finding(
            &evaluation.hazards,
            [(published.old, old), (published.new, new)],
            settings,
        );
        let tried = self.try_objects(&CrdFate::in_upgrade(upgrade, &forecast.deleted), settings);
        let at_pin = stop
            .into_iter()
            .chain(forecast.findings)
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
            impact: evaluation
                .changes
                .iter()
                .map(|change| change.impact)
                .max()
                .unwrap_or_default(),
            plain_upgrade: evaluation.plain_upgrade(),
            outcome: Some(forecast.outcome),
            crds: evaluation.crds.clone(),
            changes: evaluation.changes.clone(),
            findings,
            objects: Some(tried.hurt),
            excerpts,
            ..ChartReport::with_remarks(
                unresolved_values(published.bump)
                    .into_iter()
                    .chain(forecast.remarks)
                    .chain(tried.remark)
                    .chain(remarks),
            )
        })
    }

    fn try_objects(&self, fates: &[CrdFate], settings: &RenderSettings) -> TriedManifests {
        let groups: BTreeSet<&str> = fates.iter().map(|fate| fate.crd().group.as_str()).collect();
        let own = Manifests::of_repository(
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
        manifest_objects::check(fates, &own.with(given), settings.kube())
    }
}

/// Without the CRDs that take other values. One that the new values switch off stays, so that its gate can be named.
fn in_use(inventory: Inventory) -> Inventory {
    let Inventory { old, new, .. } = &inventory;
    let is_switched_off =
        |name: &str| old.enabled_crd(name).is_some() && new.enabled_crd(name).is_none();
    let new_crds = new
        .crds
        .iter()
        .filter(|it| it.enabled || is_switched_off(&it.crd.name))
        .cloned()
        .collect();
    let old_crds = old.enabled_crds().cloned().collect();
    Inventory {
        old: Contents {
            crds: old_crds,
            written: Vec::new(),
            ..inventory.old
        },
        new: Contents {
            crds: new_crds,
            written: Vec::new(),
            ..inventory.new
        },
        ..inventory
    }
}

/// `name`, if Helm takes it for a release or a namespace. One that is filled in later is not.
fn helm_name(name: &str, otherwise: &str) -> String {
    let is_valid = (1..=53).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.'));
    if is_valid { name } else { otherwise }.into()
}

fn unresolved_values(bump: &PinBump) -> Option<Remark> {
    let unresolved = &bump.new.release.values.unresolved;
    let text = format!(
        "some values are not resolved: {}",
        words::some_of(unresolved, 5)
    );
    (!unresolved.is_empty()).then(|| Remark::new(RemarkId::ValuesUnresolved, text))
}

/// The commands with which an operator writes the script for this release in its cluster.
fn script_commands(published: &PublishedBump, chart: &Chart) -> Vec<String> {
    let pin = &published.bump.new;
    let Remote {
        chart: name,
        repository,
        version,
    } = published.new;
    let mut commands = Vec::new();
    let source = if pin.format == PinFormat::Dependency {
        format!(
            "{} --fetch-dependencies",
            shell_word(&format!("./{}", parent(&pin.chart.file)))
        )
    } else {
        let flag = |flag: &str, value: &Option<String>| {
            value
                .as_ref()
                .map(|it| format!(" {flag} {}", shell_word(&without_credentials(it))))
                .unwrap_or_default()
        };
        commands.push(format!(
            "helm pull {}{}{}",
            shell_word(&without_credentials(name)),
            flag("--repo", repository),
            flag("--version", version)
        ));
        shell_word(&chart.files.path)
    };
    let namespace = pin
        .release
        .namespace
        .as_ref()
        .map(|it| format!(" -n {}", shell_word(it)))
        .unwrap_or_default();
    let deployer = match published.deployment.deployer {
        DeployerKind::Helm => "",
        DeployerKind::Flux => " --deployer flux",
        DeployerKind::Argocd => " --deployer argocd --values YOUR-VALUES.yaml",
    };
    commands.push(format!(
        "crdlint preflight {source} --release {}{namespace}{deployer} --format script=upgrade.sh",
        shell_word(&pin.release.name)
    ));
    commands
}
