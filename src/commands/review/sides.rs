//! The two charts of a bump, each with its values.

use serde_json::json;

use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::chart::values::Overrides;
use crate::input::gitops::release_change;
use crate::input::gitops::{Downloads, PinBump, PinValues, PinnedChart};
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::source::remote::Remote;
use crate::input::source::{self, ChartFiles, Entry, File};
use crate::model::chart::Contents;
use crate::model::deployment::{PinFormat, ReleaseChange};
use crate::model::inventory::{Inventory, ValuesFault};
use crate::report::DeployerKind;

pub struct Sides {
    pub old: Chart,
    pub new: Chart,
    pub settings: RenderSettings,
}

impl Sides {
    /// `given` holds the user's own values, which both sides get.
    pub fn load(
        bump: &PinBump,
        remotes: [&Remote; 2],
        downloads: &Downloads,
        given: &RenderSettings,
    ) -> Result<Self> {
        let old = chart(downloads.archive(remotes[0])?, &bump.old)?;
        let new = chart(downloads.archive(remotes[1])?, &bump.new)?;
        let release = &bump.new.release;
        let settings = RenderSettings {
            values: values(&new, &release.values, &given.values)?,
            old_values: Some(values(&old, &bump.old.release.values, &given.values)?),
            release: helm_name(&release.name, "release-name"),
            namespace: helm_name(release.namespace.as_deref().unwrap_or_default(), "default"),
            // A shared cache would keep the CRDs of every bump in memory.
            caches: Default::default(),
            ..given.clone()
        };
        Ok(Self { old, new, settings })
    }

    pub fn inventory(&self, pin: &PinnedChart) -> Result<Inventory> {
        let inventory = render::of_charts(
            Some(&self.old),
            &self.new,
            &self.settings,
            Scope::ChartsWithCrds,
        )?;
        // Values that cannot be read may switch on any CRD, and may be what a schema asks for.
        if !pin.release.values.unresolved.is_empty() {
            return Ok(inventory);
        }
        Ok(Inventory {
            values_faults: self.new_values_faults()?,
            ..in_use(inventory)
        })
    }

    /// If the old chart refuses its values too, the deployer does not check them.
    fn new_values_faults(&self) -> Result<Vec<ValuesFault>> {
        let faults = render::values_faults(&self.new, &self.settings)?;
        if faults.is_empty()
            || render::values_faults(&self.old, &self.settings.for_old_chart())?.is_empty()
        {
            return Ok(faults);
        }
        Ok(Vec::new())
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
        if is_helm_release && self.old.metadata.name != self.new.metadata.name {
            ReleaseChange::Uninstall("the chart's name changes")
        } else if deployer == bump.old.release.deployment.deployer {
            release_change(&bump.old, &bump.new)
        } else {
            ReleaseChange::Upgrade
        }
    }
}

/// A release that is switched off has a chart with nothing in it.
fn chart(archive: File, pin: &PinnedChart) -> Result<Chart> {
    let whole = Chart::load(source::chart_files(&Entry::File(archive))?)?;
    let values = &pin.release.values;
    let mut loaded = whole.files.loaded.clone();
    if pin.is_off {
        let bare = json!({"apiVersion": "v2", "name": whole.metadata.name, "version": whole.metadata.version});
        loaded = [(
            "Chart.yaml".into(),
            File::in_memory(whole.metadata.file, bare.to_string().into()),
        )]
        .into();
    } else if values.replaces_defaults
        && !values
            .chart_files
            .iter()
            .any(|file| file.trim_start_matches("./") == "values.yaml")
    {
        loaded.remove("values.yaml");
    } else {
        return Ok(whole);
    }
    Chart::load(ChartFiles {
        loaded,
        ..whole.files
    })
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
