//! What the settings of a deployer make of what Helm renders.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::gitops::{Builder, PinBump, PinnedChart};
use crate::input::render::{self, RenderSettings};
use crate::model::chart::{Contents, CrdJob, Shipped};
use crate::model::cluster::ClusterState;
use crate::model::deployment::PinFormat;
use crate::model::inventory::{Inventory, UpgradeManifest};
use crate::report::{Delivery, DeployerKind};
use crate::schema::crd;
use crate::yaml;

pub fn applied(
    inventory: Inventory,
    chart: &Chart,
    settings: &RenderSettings,
    bump: &PinBump,
    deployer: DeployerKind,
    builder: &Builder,
) -> Result<Inventory> {
    let new = match deployer {
        DeployerKind::Argocd if bump.new.format != PinFormat::HelmCharts => {
            with_served_apis(&inventory, chart, settings)?
        }
        _ => inventory.new,
    };
    let old = post_rendered(inventory.old, &bump.old, builder)?;
    let new = without_hooks(post_rendered(new, &bump.new, builder)?, &bump.new);
    let upgrade = inventory.upgrade.map(|upgrade| UpgradeManifest {
        crds: upgrade
            .crds
            .into_iter()
            .filter(|it| new.enabled_crd(it).is_some())
            .collect(),
        ..upgrade
    });
    // How plain manifests are applied is no matter of Helm's.
    let is_chart =
        |contents: &Contents| bump.new.chart.origin.is_chart() || contents.defects.is_empty();
    Ok(Inventory {
        state: Some(ClusterState::assumed(&old)),
        release_size: inventory
            .release_size
            .filter(|_| bump.new.chart.origin.is_chart()),
        old,
        new: if is_chart(&new) {
            new
        } else {
            Contents {
                defects: Vec::new(),
                ..new
            }
        },
        upgrade,
        ..inventory
    })
}

/// Argo CD renders as for an install, but with the APIs that the cluster has by then.
fn with_served_apis(
    inventory: &Inventory,
    chart: &Chart,
    settings: &RenderSettings,
) -> Result<Contents> {
    let mut new = inventory.new.clone();
    let is_in_doubt = |it: &Shipped| {
        it.enabled
            && it.delivery == Delivery::Template
            && inventory
                .upgrade
                .iter()
                .any(|upgrade| !upgrade.crds.contains(&it.crd.name))
    };
    if !new.crds.iter().any(is_in_doubt) {
        return Ok(new);
    }
    let served = inventory
        .old
        .enabled_crds()
        .flat_map(|it| render::api_versions(&it.crd));
    let settings = RenderSettings {
        api_versions: served.chain(settings.api_versions.clone()).collect(),
        ..settings.clone()
    };
    let rendered = render::given_crds(chart, &settings)?;
    for shipped in new.crds.iter_mut().filter(|it| is_in_doubt(it)) {
        shipped.enabled = rendered.enabled_crd(&shipped.crd.name).is_some();
    }
    Ok(new)
}

fn post_rendered(contents: Contents, pin: &PinnedChart, builder: &Builder) -> Result<Contents> {
    // Helm hands a post-renderer its templates alone. kustomize patches all that Helm has printed.
    let is_seen = |it: &Shipped| {
        it.enabled && (it.delivery == Delivery::Template || pin.format == PinFormat::HelmCharts)
    };
    let seen = contents.crds.iter().filter(|it| is_seen(it));
    let documents: BTreeMap<_, _> = seen
        .filter_map(|it| contents.documents.get_key_value(&it.crd.name))
        .collect();
    let renderers = &pin.release.options.post_renderers;
    if documents.is_empty() || renderers.is_empty() {
        return Ok(contents);
    }
    let mut text: String = documents
        .values()
        .map(|it| format!("---\n{it}\n"))
        .collect();
    for kustomization in renderers {
        let refused = |said| {
            Error::input(
                &pin.file,
                format!("kustomize refuses the patches for the chart's CRDs: {said}"),
            )
        };
        text = builder
            .patched(&text, kustomization)?
            .map_err(refused)?
            .to_string();
    }
    let mut crds = Vec::from_iter(contents.crds.iter().filter(|it| !is_seen(it)).cloned());
    for mut document in yaml::objects(&pin.file, &text)?
        .into_iter()
        .filter(crd::is_crd)
    {
        // The lines are those of kustomize's output, which no file has.
        document.take_lines_from(None, 0);
        let patched = Shipped::read(document, &pin.file);
        let shipped = match contents.enabled_crd(&patched.crd.name) {
            Some(was) => Shipped {
                crd: patched.crd,
                keep: patched.keep,
                source: patched.source,
                ..was.clone()
            },
            None => patched.in_template(true),
        };
        crds.push(shipped);
    }
    Ok(Contents { crds, ..contents })
}

fn without_hooks(mut contents: Contents, pin: &PinnedChart) -> Contents {
    if pin.release.options.skips_hooks {
        contents.resources.retain(|it| !it.is_hook());
        for shipped in &mut contents.crds {
            shipped.hooks.clear();
            shipped.job = CrdJob::None;
        }
    }
    contents
}
