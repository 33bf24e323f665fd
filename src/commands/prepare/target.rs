//! What the release is to become: a chart with its values, or an earlier revision.

use std::collections::BTreeMap;

use super::helm_flags::HelmFlags;
use super::post_render;
use super::release::Start;
use super::request::PrepareRequest;
use crate::cluster::{Run, Stop};
use crate::commands::installation::{Installation, Rendering, require_dependencies};
use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::cluster::crd_documents;
use crate::input::render::{self, RenderSettings, Scope};
use crate::input::source::{self, Entry, Opener, Source};
use crate::judge::upgrade::ResourceRef;
use crate::model::chart::{Contents, Operation, Resource};
use crate::model::cluster::{ClusterState, Crds, LiveCrd, Snapshot};
use crate::model::inventory::Inventory;
use crate::model::values::{Reuse, UpgradeValues, merge};
use crate::remark::RemarkId;
use crate::report::Delivery;
use crate::version;
use crate::yaml::Json;

pub struct Target {
    pub inventory: Inventory,
    pub snapshot: Snapshot,
    /// Of its chart.
    pub version: String,
}

/// The chart as Helm finds it: a path, or else what `helm pull` gets.
pub fn load_chart(reference: &str, version: &str, flags: &HelmFlags) -> Result<Chart> {
    let opener = Opener {
        follow_outside_links: true,
        ..Opener::default()
    };
    let entry = match Source::for_helm(reference, version) {
        Source::Remote(remote) => Entry::File(remote.pull_with(&flags.pull)?),
        path => opener.open(&path, None)?,
    };
    let chart = Chart::load(source::chart_files(&entry)?)?;
    if chart.metadata.has_token {
        let cause = "has a token where Helm needs a version; use the chart that the build makes";
        return Err(Error::input(&chart.metadata.file, cause));
    }
    require_dependencies(&chart, "run `helm dependency build`")?;
    Ok(chart)
}

/// The values of the upgrade, and those of them that the script has to hand to Helm before the user's flags.
pub fn values(
    start: &Start,
    request: &PrepareRequest,
    flags: &HelmFlags,
) -> Result<(UpgradeValues, Json)> {
    let Installation { cluster, name, .. } = &start.installation;
    let own = start.revision.map(|it| cluster.values(name, it, false));
    let own = own.transpose()?.unwrap_or_default();
    let given = cluster.values_of_flags(&flags.values)?;
    // A `--set` alone is for one more value, and a controller's values are not on a command line.
    let adds = flags.reuse.is_none() && (!flags.has_values_file() || request.step.is_some());
    if !adds || !own.is_object() {
        let flag = flags.reuse;
        return Ok((
            UpgradeValues { own, given, flag },
            Json::Object(Default::default()),
        ));
    }
    let mut all = own.clone();
    if given.is_object() {
        merge(&mut all, given);
    }
    let values = UpgradeValues {
        own: own.clone(),
        given: all,
        flag: Some(Reuse::Reset),
    };
    Ok((values, own))
}

impl Target {
    pub fn of_chart(
        installation: &Installation,
        request: &PrepareRequest,
        flags: &HelmFlags,
        chart: &Chart,
        values: &UpgradeValues,
    ) -> Run<Self> {
        let (inventory, snapshot) = installation.render(&Rendering {
            chart,
            installed_chart: None,
            values,
            settings: &RenderSettings::default(),
            scope: Scope::Everything,
            other_crds: request.narrowed,
        })?;
        let is_guess = |id| matches!(id, RemarkId::RenderRepaired | RemarkId::TemplateUnread);
        if let Some(remark) = inventory.remarks.iter().find(|it| is_guess(it.id)) {
            let why = format!(
                "the chart does not render with these values as it is: {}",
                remark.text
            );
            return Err(Stop::unchanged(why));
        }
        if let Some(fault) = inventory
            .values_faults
            .first()
            .filter(|_| !flags.skips_schema)
        {
            return Err(Stop::unchanged(format!(
                "{} refuses the value at {}: {}. To drop a key, pass a file without it, and --reset-values.",
                fault.file, fault.path, fault.cause
            )));
        }
        let inventory = post_render::apply(inventory, &flags.post_renderer)?;
        let inventory = match (&installation.release, request.step) {
            (None, Some(_)) => with_live_manifest(inventory, installation, request.templates)?,
            _ => inventory,
        };
        Ok(Self {
            inventory,
            snapshot,
            version: chart.metadata.version.clone(),
        })
    }

    /// `chart` is that of the revision. Only it has the `crds/` of subcharts.
    pub fn of_revision(
        installation: &Installation,
        number: u64,
        chart: Option<&Chart>,
        values: &Json,
    ) -> Run<Self> {
        let old = installation.cluster.revision(&installation.name, number)?;
        let texts = old
            .crd_texts
            .iter()
            .map(|text| ("the release", text.as_str()));
        let mut documents = crd_documents(texts)?;
        let mut crds = old.crds;
        let settings = installation.settings(&RenderSettings::default(), values);
        if let Some(chart) = chart {
            let given = &chart.metadata.version;
            if version::parse(given) != version::parse(&old.chart_version) {
                let why = format!(
                    "CHART has version {given}, and revision {number} {}.",
                    old.chart_version
                );
                return Err(Stop::unchanged(why));
            }
            let nothing = ClusterState {
                operation: Operation::Install,
                crds: BTreeMap::new(),
                resources: Vec::new(),
            };
            let mut shipped =
                render::of_cluster(nothing, Vec::new(), chart, &settings, Scope::Crds)?;
            for crd in shipped.new.crds {
                if crd.delivery == Delivery::CrdsDir && !documents.contains_key(&crd.crd.name) {
                    documents.extend(shipped.documents.remove_entry(&crd.crd.name));
                    crds.push(crd);
                }
            }
        }
        let wanted: Crds = crds
            .iter()
            .map(|it| (it.crd.name.clone(), it.crd.clone()))
            .collect();
        let snapshot = installation.snapshot(Crds::new(), &old.chart_version, &wanted, &[])?;
        let state = snapshot.state.clone();
        let inventory = Inventory {
            old: Contents {
                crds: state.crds.values().map(LiveCrd::as_shipped).collect(),
                ..Contents::default()
            },
            new: Contents {
                crds: crds.iter().map(|it| state.as_applied(it)).collect(),
                resources: [old.resources, old.hooks].concat(),
                ..Contents::default()
            },
            state: Some(state),
            documents,
            release: settings.release.clone(),
            namespace: settings.namespace.clone(),
            kube: settings.kube(),
            ..Inventory::default()
        };
        Ok(Self {
            inventory,
            snapshot,
            version: old.chart_version,
        })
    }
}

/// Argo CD stores no manifest, so the live resources of these `templates` stand for it.
fn with_live_manifest(
    inventory: Inventory,
    installation: &Installation,
    templates: &[String],
) -> Result<Inventory> {
    let mut resources = Vec::new();
    let rendered = inventory.new.resources.iter();
    for resource in rendered.filter(|it| templates.contains(&it.template)) {
        let live = installation
            .cluster
            .resource(&ResourceRef::of(resource), &installation.namespace)?;
        resources.extend(live.map(|body| Resource {
            body,
            hooks: Vec::new(),
            ..resource.clone()
        }));
    }
    Ok(Inventory {
        state: inventory
            .state
            .map(|state| ClusterState { resources, ..state }),
        ..inventory
    })
}
