//! Renders the chart for one installation, and compares it with the live CRDs.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::chart::values::Overrides;
use crate::input::cluster::{Cluster, DryRunRequest, SnapshotRequest};
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::source::File;
use crate::judge::Evaluation;
use crate::judge::chart_diff::VersionLabels;
use crate::model::chart::Operation;
use crate::model::cluster::{Crds, DryRun, InstalledRelease, Snapshot};
use crate::model::inventory::Inventory;
use crate::model::values::{Reuse, UpgradeValues};
use crate::remark::{Remark, RemarkId};
use crate::words;
use crate::yaml::Json;

/// A release that exists, or the place for one.
pub struct Installation<'a> {
    /// It is set to the namespace that stores the release.
    pub cluster: Cluster<'a>,
    pub name: String,
    pub namespace: String,
    pub operation: Operation,
    /// `None` before the first install, and under Argo CD.
    pub release: Option<InstalledRelease>,
    /// Whether Helm writes it with server-side apply.
    pub is_server_side: bool,
}

/// A chart, and how it is to be rendered.
pub struct Rendering<'a> {
    pub chart: &'a Chart,
    /// The chart that the release runs, if the user has named it.
    pub installed_chart: Option<&'a Chart>,
    pub values: &'a UpgradeValues,
    pub settings: &'a RenderSettings,
    pub scope: Scope,
    /// CRDs to read that the chart may not have.
    pub other_crds: &'a [String],
}

impl<'a> Installation<'a> {
    pub fn new(
        cluster: Cluster<'a>,
        name: &str,
        operation: Operation,
        release: Option<InstalledRelease>,
    ) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            namespace: match &release {
                Some(release) => release.content.namespace.clone(),
                None => cluster.namespace()?,
            },
            operation,
            is_server_side: cluster.applies_server_side(release.as_ref())?,
            release,
            cluster,
        })
    }

    /// What the release was given. It may hold secrets.
    pub fn values(&self) -> Result<Json> {
        match &self.release {
            Some(release) => self.cluster.values(&self.name, release.revision, false),
            None => Ok(Json::Null),
        }
    }

    /// For a render with these values and none of the cluster's APIs.
    pub fn settings(&self, given: &RenderSettings, values: &Json) -> RenderSettings {
        let file = File::in_memory("the release's values".into(), values.to_string().into());
        let server = || self.cluster.server_version.clone();
        RenderSettings {
            values: Overrides {
                files: vec![file],
                settings: Vec::new(),
            },
            kube_version: Some(given.kube_version.clone().unwrap_or_else(server)),
            release: self.name.clone(),
            namespace: self.namespace.clone(),
            ..given.clone()
        }
    }

    /// Reads the live CRDs of the release and of `wanted`, which a chart of `new_version` has.
    pub fn snapshot(
        &self,
        named: Crds,
        new_version: &str,
        wanted: &Crds,
        others: &[String],
    ) -> Result<Snapshot> {
        self.cluster.snapshot(SnapshotRequest {
            name: &self.name,
            namespace: &self.namespace,
            operation: self.operation,
            release: self.release.as_ref(),
            named,
            new_version,
            wanted,
            others,
            needs_past: false,
        })
    }

    pub fn render(&self, rendering: &Rendering) -> Result<(Inventory, Snapshot)> {
        let Rendering { values, .. } = rendering;
        let chart = match (&self.release, values.reuse()) {
            (Some(release), Reuse::Reuse) => {
                let defaults = self.cluster.values(&self.name, release.revision, true)?;
                &rendering.chart.with_defaults(&defaults)
            }
            _ => rendering.chart,
        };
        let offline = self.settings(rendering.settings, &values.result());
        let own = enabled_crds(chart, &offline)?;
        let settings = RenderSettings {
            api_versions: self.other_apis(&own)?,
            ..offline
        };
        let named = match rendering.installed_chart {
            Some(installed) => {
                self.require_version_of(installed)?;
                enabled_crds(installed, &self.settings(&settings, &values.own))?
            }
            None => Crds::new(),
        };
        let wanted = enabled_crds(chart, &settings)?;
        let snapshot = self.snapshot(
            named,
            &chart.metadata.version,
            &wanted,
            rendering.other_crds,
        )?;
        let hooks = self.release.as_ref().map(|it| it.content.hooks.clone());
        let state = snapshot.state.clone();
        let inventory = render::of_cluster(
            state,
            hooks.unwrap_or_default(),
            chart,
            &settings,
            rendering.scope,
        )?;
        Ok((inventory, snapshot))
    }

    /// What the cluster serves apart from the chart's `own` CRDs, which a guard in the chart would leave out if it saw them.
    fn other_apis(&self, own: &Crds) -> Result<Vec<String>> {
        let mut apis = self.cluster.api_versions()?;
        let is_own = |api: &&String| {
            let (group, kind) = (api.split('/').next(), api.rsplit('/').next());
            let mut crds = own.values();
            crds.any(|crd| group == Some(&crd.group) && kind == Some(&crd.names.kind))
        };
        let mut hidden = BTreeSet::new();
        for kind in apis.iter().filter(is_own) {
            hidden.insert(kind.clone());
            hidden.extend(kind.rsplit_once('/').map(|(version, _)| version.to_owned()));
        }
        apis.retain(|api| !hidden.contains(api));
        Ok(apis)
    }

    /// Tries the new CRDs on the server too. `version` is that of their chart.
    pub fn evaluate(
        &self,
        inventory: &Inventory,
        snapshot: &Snapshot,
        version: &str,
    ) -> Result<Evaluation> {
        let dry_runs = self.cluster.dry_runs(&DryRunRequest {
            name: &self.name,
            namespace: &self.namespace,
            has_release: self.release.is_some(),
            is_server_side: self.is_server_side,
            snapshot,
            crds: &inventory.new.crds,
            documents: &inventory.documents,
        })?;
        let labels = VersionLabels::of_versions(&[(&snapshot.records.version, version)]);
        let evaluation = Evaluation::of_cluster(inventory, &labels, &snapshot.records, &dry_runs)?;
        if !dry_runs.values().any(|answer| *answer == DryRun::Forbidden) {
            return Ok(evaluation);
        }
        let text = "you may not write CRDs, so the server could not try them in a dry run; conflicts with other field managers were not looked for";
        let forbidden = Remark::new(RemarkId::DryRunForbidden, text);
        Ok(Evaluation {
            remarks: [evaluation.remarks, vec![forbidden]].concat(),
            ..evaluation
        })
    }

    fn require_version_of(&self, named: &Chart) -> Result<()> {
        let claimed = &named.metadata.version;
        match self.release.as_ref().map(|it| &it.content.chart_version) {
            Some(actual) if actual != claimed => Err(Error::Usage(format!(
                "--against names version {claimed}, but the release runs version {actual}"
            ))),
            _ => Ok(()),
        }
    }
}

/// What is not looked into could hold CRDs, and Helm would not install the chart without it.
pub fn require_dependencies(chart: &Chart, remedy: &str) -> Result<()> {
    let missing = chart.package.unvendored();
    if missing.is_empty() {
        return Ok(());
    }
    let names = words::some_of(missing.iter().map(|dependency| &dependency.name), 3);
    let cause = format!("charts/ lacks {names}: {remedy}");
    Err(Error::input(&chart.metadata.file, cause))
}

fn enabled_crds(chart: &Chart, settings: &RenderSettings) -> Result<Crds> {
    let contents = render::contents(chart, settings)?;
    let crds = contents.enabled_crds().map(|shipped| &shipped.crd);
    Ok(crds.map(|crd| (crd.name.clone(), crd.clone())).collect())
}
