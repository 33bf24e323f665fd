//! Gathers what a chart ships for a release in a live cluster.

use std::collections::BTreeMap;

use super::documents::documents;
use super::of_charts::size_of_release;
use super::renderer::Renderer;
use super::settings::{RenderSettings, Scope};
use super::unrendered::Unrendered;
use super::{install, jobs, unvendored, upgrade, values_schema};
use crate::error::Result;
use crate::input::chart::{Chart, ChartTree, crds_dir};
use crate::model::chart::{Contents, Resource};
use crate::model::cluster::{ClusterState, LiveCrd};
use crate::model::inventory::Inventory;

/// Compares a chart with what a cluster holds. `old_hooks` are those of the installed release.
pub fn of_cluster(
    state: ClusterState,
    old_hooks: Vec<Resource>,
    new: &Chart,
    settings: &RenderSettings,
    scope: Scope,
) -> Result<Inventory> {
    let tree = ChartTree::new(&new.package, &settings.values)?;
    let (_, crds) = crds_dir::contents(None, &tree, &settings.caches.manifests);
    let chart = Unrendered::read(new, &tree, crds?, settings)?;
    let renderer = Renderer::new(chart.chart, &chart.scan, settings);
    let install = install::render(&renderer, &chart.contents, scope == Scope::Crds)?;
    let install = jobs::with_jobs(&renderer, &chart, install, false)?;
    let upgrade = upgrade::render(&renderer, &install, &chart.contents.crds, &state, || {
        Ok(BTreeMap::new())
    })?;
    let mut remarks = [
        unvendored::remarks(None, new),
        install.contents.remarks.clone(),
    ]
    .concat();
    remarks.extend(upgrade.iter().flat_map(|upgrade| upgrade.remarks.clone()));
    let values = values_schema::check(&renderer, &install.repairs)?;
    remarks.extend(values.remarks);
    // Only the release's own values matter in its cluster.
    let enabled = install.contents.enabled_crds();
    let enabled = enabled.map(|it| state.as_applied(it)).collect();
    Ok(Inventory {
        old: Contents {
            crds: state.crds.values().map(LiveCrd::as_shipped).collect(),
            resources: [old_hooks, state.resources.clone()].concat(),
            ..Contents::default()
        },
        release_size: size_of_release(&tree, &install.rendered.text, scope)?,
        shown_by_helm: None,
        elsewhere: BTreeMap::new(),
        reused: None,
        unread_files: Vec::new(),
        documents: documents(&tree, &install.contents.crds, &install.rendered)?,
        manifest: install.rendered.text,
        values_faults: values.faults,
        release: settings.release.clone(),
        namespace: settings.namespace.clone(),
        kube: settings.kube(),
        kube_version_range: None,
        old_kube_version_range: None,
        new: Contents {
            crds: enabled,
            ..install.contents
        },
        state: Some(state),
        upgrade,
        remarks,
    })
}
