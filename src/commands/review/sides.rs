//! The two charts of a bump, each with its values.

use serde_json::json;

use super::options;
use crate::error::Result;
use crate::input::chart::values::Overrides;
use crate::input::chart::{Chart, ChartTree};
use crate::input::gitops::{
    Builder, ChartOrigin, Checkout, Checkouts, Downloads, PinBump, PinValues, PinnedChart,
    release_change,
};
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::source::{self, ChartFiles, Entry, File, Tree};
use crate::model::chart::Contents;
use crate::model::deployment::{PinFormat, ReleaseChange};
use crate::model::inventory::{Inventory, ValuesFault};
use crate::report::DeployerKind;

/// Where the charts of pins are got from.
#[derive(Clone, Copy)]
pub struct Charts<'a> {
    pub checkouts: &'a Checkouts,
    pub downloads: &'a Downloads,
    pub builder: &'a Builder,
    /// It holds the user's own values, which every chart gets.
    pub given: &'a RenderSettings,
}

pub struct Sides {
    pub old: Chart,
    pub new: Chart,
    pub settings: RenderSettings,
}

impl Charts<'_> {
    /// The chart of a pin. A release that is switched off has one with nothing in it.
    pub fn load(&self, pin: &PinnedChart, checkout: &Checkout) -> Result<Chart> {
        let files = match &pin.chart.origin {
            ChartOrigin::Published(remote) => {
                source::chart_files(&Entry::File(self.downloads.archive(remote)?))?
            }
            ChartOrigin::Folder(folder) => checkout.chart_files(folder)?,
            ChartOrigin::Files(paths) => {
                let files = paths
                    .iter()
                    .filter_map(|path| checkout.file(path).transpose());
                of_crds(&pin.chart.file, files.collect::<Result<_>>()?)
            }
            ChartOrigin::Address(address) => of_crds(
                &pin.chart.file,
                vec![self.downloads.manifests(address, self.builder)?],
            ),
            ChartOrigin::Unresolved(_) => of_crds(&pin.chart.file, Vec::new()),
        };
        let whole = Chart::load(files)?;
        let values = &pin.release.values;
        let keeps_defaults = || {
            values
                .chart_files
                .iter()
                .any(|file| file.trim_start_matches("./") == "values.yaml")
        };
        let mut loaded = whole.files.loaded.clone();
        if pin.is_off {
            loaded = bare(
                &whole.metadata.file,
                &whole.metadata.name,
                &whole.metadata.version,
            );
        } else if values.replaces_defaults && !keeps_defaults() {
            loaded.remove("values.yaml");
        } else {
            return Ok(whole);
        }
        Chart::load(ChartFiles {
            loaded,
            ..whole.files
        })
    }

    /// How the deployer of a pin renders its chart.
    pub fn settings(&self, pin: &PinnedChart, chart: &Chart) -> Result<RenderSettings> {
        let release = &pin.release;
        let given = self.given;
        Ok(RenderSettings {
            values: values(chart, &release.values, &given.values)?,
            release: helm_name(&release.name, "release-name"),
            namespace: helm_name(release.namespace.as_deref().unwrap_or_default(), "default"),
            kube_version: release
                .options
                .kube_version
                .clone()
                .or(given.kube_version.clone()),
            api_versions: release.options.api_versions.clone(),
            // A shared cache would keep the CRDs of every bump in memory.
            caches: Default::default(),
            ..given.clone()
        })
    }

    pub fn sides(&self, bump: &PinBump) -> Result<Sides> {
        let old = self.load(&bump.old, &self.checkouts.old)?;
        let new = self.load(&bump.new, &self.checkouts.new)?;
        let old_values = self.settings(&bump.old, &old)?.values;
        let settings = self.settings(&bump.new, &new)?;
        let new = match bump.new.release.options.reuses_values && !bump.new.is_off {
            true => new.with_defaults(ChartTree::new(&old.package, &old_values)?.values()?),
            false => new,
        };
        let has_post_renderer = |pin: &PinnedChart| !pin.release.options.post_renderers.is_empty();
        let settings = RenderSettings {
            old_values: Some(old_values),
            keeps_documents: has_post_renderer(&bump.old) || has_post_renderer(&bump.new),
            ..settings
        };
        Ok(Sides { old, new, settings })
    }
}

impl Sides {
    pub fn inventory(
        &self,
        bump: &PinBump,
        deployer: DeployerKind,
        builder: &Builder,
    ) -> Result<Inventory> {
        let pin = &bump.new;
        let inventory = render::of_charts(
            Some(&self.old),
            &self.new,
            &self.settings,
            Scope::ChartsWithCrds,
        )?;
        let inventory = options::applied(
            inventory,
            &self.new,
            &self.settings,
            bump,
            deployer,
            builder,
        )?;
        let is_resolved = pin.release.values.unresolved.is_empty();
        let mut values_faults = if pin.release.options.skips_schema {
            Vec::new()
        } else {
            self.new_values_faults()?
        };
        // Values that cannot be read may be what a schema asks for, but make no key valid that it lacks.
        values_faults
            .retain(|fault| is_resolved || fault.cause.starts_with("Additional properties"));
        values_faults.extend(self.lost_files(bump));
        // They may also switch on any CRD.
        let inventory = if is_resolved {
            in_use(inventory)
        } else {
            inventory
        };
        let is_kube_known = self.settings.kube_version.is_some();
        Ok(Inventory {
            values_faults,
            kube_version_range: inventory
                .kube_version_range
                .clone()
                .filter(|_| !is_kube_known),
            ..inventory
        })
    }

    /// The faults that the old chart does not find in its own values. With any such, the deployer does not check.
    fn new_values_faults(&self) -> Result<Vec<ValuesFault>> {
        let mut faults = render::values_faults(&self.new, &self.settings)?;
        if !faults.is_empty() {
            let earlier = render::values_faults(&self.old, &self.settings.for_old_chart())?;
            faults.retain(|fault| {
                earlier
                    .iter()
                    .all(|it| (&it.path, &it.cause) != (&fault.path, &fault.cause))
            });
        }
        Ok(faults)
    }

    /// A values file that the deployer found in the old chart, and will fail for lack of.
    fn lost_files(&self, bump: &PinBump) -> Vec<ValuesFault> {
        let is_lost = |path: &&String| {
            !bump.new.release.options.ignores_missing_files
                && values_file(&self.old, path).is_some()
        };
        let fault = |path: &String| ValuesFault {
            file: self.new.metadata.file.clone(),
            path: path.clone(),
            cause: "the chart no longer has this values file".into(),
        };
        self.missing_files(&bump.new)
            .into_iter()
            .filter(is_lost)
            .map(fault)
            .collect()
    }

    /// The values files that the pin expects in the new chart, and that are not there.
    pub fn missing_files<'a>(&self, pin: &'a PinnedChart) -> Vec<&'a String> {
        let paths = pin.release.values.chart_files.iter();
        paths
            .filter(|path| !pin.is_off && values_file(&self.new, path).is_none())
            .collect()
    }

    pub fn change(&self, bump: &PinBump, deployer: DeployerKind) -> ReleaseChange {
        let is_helm_release =
            bump.new.format == PinFormat::HelmRelease && deployer == DeployerKind::Flux;
        let is_renamed = self.old.metadata.name != self.new.metadata.name;
        if is_helm_release && is_renamed && !bump.new.release.options.renames_in_place {
            ReleaseChange::Uninstall("the chart's name changes")
        } else if deployer == bump.old.release.deployment.deployer {
            release_change(&bump.old, &bump.new)
        } else {
            ReleaseChange::Upgrade
        }
    }
}

/// The files of a chart with nothing in it.
fn bare(file: &str, name: &str, version: &str) -> Tree {
    let metadata = json!({"apiVersion": "v2", "name": name, "version": version});
    [(
        "Chart.yaml".into(),
        File::in_memory(file.into(), metadata.to_string().into()),
    )]
    .into()
}

/// Plain manifests, as the `crds/` of a chart.
pub fn of_crds(place: &str, files: Vec<File>) -> ChartFiles {
    let mut loaded = bare(place, "manifests", "0.0.0");
    loaded.extend(
        files
            .into_iter()
            .enumerate()
            .map(|(at, file)| (format!("crds/{at}.yaml"), file)),
    );
    ChartFiles {
        path: place.into(),
        loaded,
        ..ChartFiles::default()
    }
}

fn values_file<'a>(chart: &'a Chart, path: &str) -> Option<&'a File> {
    chart.files.loaded.get(path.trim_start_matches("./"))
}

/// The chart's own files that the pin names, then the pin's values, then the user's.
fn values(chart: &Chart, own: &PinValues, given: &Overrides) -> Result<Overrides> {
    if let Some(fault) = &own.fault {
        return Err(fault.clone());
    }
    // Argo CD and Flux can be told to pass over a file that is missing.
    let in_chart = own
        .chart_files
        .iter()
        .filter_map(|path| values_file(chart, path));
    let Overrides { files, settings } = own.overrides();
    Ok(Overrides {
        files: in_chart
            .chain(&files)
            .chain(&given.files)
            .cloned()
            .collect(),
        settings: [settings, given.settings.clone()].concat(),
    })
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
