//! Renders the chart for one installation, and compares it with the live CRDs.

use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::chart::values::Overrides;
use crate::input::cluster::{Cluster, DryRunRequest, SnapshotRequest};
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::source::File;
use crate::judge::Evaluation;
use crate::judge::chart_diff::VersionLabels;
use crate::model::cluster::{Crds, DryRun, InstalledRelease};
use crate::remark::{Remark, RemarkId};
use crate::yaml::Json;

/// A release that exists or is about to, and the chart for it.
pub struct Installation<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// `None` before the first install.
    pub release: Option<&'a InstalledRelease>,
    /// The release's own. They may hold secrets.
    pub values: &'a Json,
    pub chart: &'a Chart,
    pub installed_chart: Option<&'a Chart>,
}

pub fn evaluate(
    cluster: &Cluster,
    installation: &Installation,
    given: &RenderSettings,
    scope: Scope,
) -> Result<Evaluation> {
    let &Installation {
        name,
        namespace,
        release,
        chart,
        ..
    } = installation;
    let own_values = release.map(|_| {
        File::in_memory(
            "the release's values".into(),
            installation.values.to_string().into_bytes(),
        )
    });
    let as_installed = RenderSettings {
        values: Overrides {
            files: Vec::from_iter(own_values),
            settings: Vec::new(),
        },
        kube_version: given
            .kube_version
            .clone()
            .or_else(|| Some(cluster.server_version.clone())),
        release: name.into(),
        namespace: namespace.into(),
        ..given.clone()
    };
    let values = Overrides {
        files: [
            as_installed.values.files.clone(),
            given.values.files.clone(),
        ]
        .concat(),
        settings: given.values.settings.clone(),
    };
    let settings = RenderSettings {
        values,
        ..as_installed.clone()
    };

    let named = match installation.installed_chart {
        Some(installed) => {
            require_version_of(release, installed)?;
            enabled_crds(installed, &as_installed)?
        }
        None => Crds::new(),
    };
    let wanted = &enabled_crds(chart, &settings)?;
    let snapshot = cluster.snapshot(SnapshotRequest {
        name,
        namespace,
        release,
        named,
        new_chart: &chart.metadata,
        wanted,
    })?;
    let inventory = render::of_cluster(snapshot.state.clone(), chart, &settings, scope)?;
    let dry_runs = cluster.dry_runs(&DryRunRequest {
        name,
        namespace,
        release,
        snapshot: &snapshot,
        crds: &inventory.new.crds,
        documents: &inventory.documents,
    })?;
    let labels =
        VersionLabels::of_versions(&[(&snapshot.records.version, &chart.metadata.version)]);
    let evaluation = Evaluation::of_cluster(&inventory, &labels, &snapshot.records, &dry_runs)?;
    if !dry_runs.values().any(|answer| *answer == DryRun::Forbidden) {
        return Ok(evaluation);
    }
    let text = "you may not write CRDs, so the server could not try them in a dry run; conflicts with other field managers were not looked for";
    Ok(Evaluation {
        remarks: [
            evaluation.remarks,
            vec![Remark::new(RemarkId::DryRunForbidden, text)],
        ]
        .concat(),
        ..evaluation
    })
}

fn require_version_of(release: Option<&InstalledRelease>, named: &Chart) -> Result<()> {
    let claimed = &named.metadata.version;
    match release.map(|release| &release.content.chart_version) {
        Some(actual) if actual != claimed => Err(Error::Usage(format!(
            "--against names version {claimed}, but the release runs version {actual}"
        ))),
        _ => Ok(()),
    }
}

fn enabled_crds(chart: &Chart, settings: &RenderSettings) -> Result<Crds> {
    let enabled = render::contents(chart, settings)?
        .crds
        .into_iter()
        .filter(|shipped| shipped.enabled);
    Ok(enabled
        .map(|shipped| (shipped.crd.name.clone(), shipped.crd))
        .collect())
}
