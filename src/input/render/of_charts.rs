//! Gathers what two versions of a chart ship, rendering no more than is needed.

use std::collections::BTreeSet;

use super::documents::documents;
use super::install::{self, Install};
use super::renderer::{Rendered, Renderer};
use super::scan::{Scan, Template};
use super::settings::{RenderSettings, Scope};
use super::unrendered::Unrendered;
use super::workspace::Repairs;
use super::{jobs, repair, reuse, unread, unvendored, upgrade, version_labels};
use crate::error::{Error, Result};
use crate::input::chart::release_size;
use crate::input::chart::{Chart, ChartTree, crds_dir};
use crate::model::chart::{Contents, Form, Resource, VersionLabel};
use crate::model::cluster::ClusterState;
use crate::model::inventory::{Inventory, ReleaseSize};
use crate::remark::{Remark, RemarkId};
use crate::report::Delivery;

fn kube_version_range(chart: &Chart) -> Option<String> {
    let range = chart.metadata.raw["kubeVersion"].as_str();
    range.filter(|range| !range.is_empty()).map(str::to_owned)
}

/// What a chart ships under the given values.
pub fn contents(chart: &Chart, settings: &RenderSettings) -> Result<Contents> {
    Ok(of_charts(None, chart, settings, Scope::Crds)?.new)
}

/// As [`contents`], without the search for what other values give.
pub fn given_crds(chart: &Chart, settings: &RenderSettings) -> Result<Contents> {
    let tree = ChartTree::new(&chart.package, &settings.values)?;
    let (_, crds) = crds_dir::contents(None, &tree, &settings.caches.manifests);
    let side = Unrendered::read(chart, &tree, crds?, settings)?;
    if side.scan.crd_template().is_some() && side.scan.templates.iter().any(Template::is_crd_job) {
        return contents(chart, settings);
    }
    let renderer = Renderer::new(&tree, &side.scan, settings);
    let job = install::job(&renderer, &side.contents, |it| it.may_yield_crd);
    let rendered = repair::render(&renderer, &job, Repairs::default())?.rendered;
    let mut crds = side.contents.crds.clone();
    crds.extend(rendered.crds.into_iter().map(|it| it.shipped));
    Ok(Contents {
        crds,
        ..Contents::default()
    })
}

/// What a first install renders beside CRDs. `None` if Helm refuses the chart as it is.
pub fn resources(chart: &Chart, settings: &RenderSettings) -> Result<Option<Vec<Resource>>> {
    let tree = ChartTree::new(&chart.package, &settings.values)?;
    let scan = Scan::of(&tree, &chart.files.ignored, &settings.caches.texts)?;
    let renderer = Renderer::new(&tree, &scan, settings);
    let job = install::job(&renderer, &Contents::default(), |_| true);
    let rendered = renderer.run(&job, &Repairs::default())?;
    Ok(rendered.ok().map(|it| it.resources))
}

/// Without `old`, the chart is new.
pub fn of_charts(
    old: Option<&Chart>,
    new: &Chart,
    settings: &RenderSettings,
    scope: Scope,
) -> Result<Inventory> {
    let old_settings = settings.for_old_chart();
    let (old_tree, new_tree) = rayon::join(
        || {
            old.map(|old| ChartTree::new(&old.package, &old_settings.values))
                .transpose()
        },
        || ChartTree::new(&new.package, &settings.values),
    );
    let old_tree = old_tree?;
    let new_tree = new_tree?;
    let (old_crds, new_crds) =
        crds_dir::contents(old_tree.as_ref(), &new_tree, &settings.caches.manifests);
    let (before, after) = rayon::join(
        || {
            let read = |(old, tree)| Unrendered::read(old, tree, old_crds?, settings);
            old.zip(old_tree.as_ref()).map(read).transpose()
        },
        || Unrendered::read(new, &new_tree, new_crds?, settings),
    );
    let before = before.map_err(in_old_chart)?;
    let after = after?;
    let inventory = gather(before.as_ref(), &after, settings, scope)?;
    let unread_files = match &before {
        Some(before) => unread::files(before, &after, &inventory)?,
        None => Vec::new(),
    };
    Ok(Inventory {
        unread_files,
        shown_by_helm: shown_by_helm(new, &inventory.new),
        release: settings.release.clone(),
        namespace: settings.namespace.clone(),
        kube: settings.kube(),
        kube_version_range: kube_version_range(new),
        old_kube_version_range: old.and_then(kube_version_range),
        remarks: [unvendored::remarks(old, new), inventory.remarks].concat(),
        ..inventory
    })
}

fn gather(
    before: Option<&Unrendered>,
    after: &Unrendered,
    settings: &RenderSettings,
    scope: Scope,
) -> Result<Inventory> {
    let both = || before.into_iter().chain([after]);
    let crd_template = both().rev().find_map(|side| side.scan.crd_template());
    let has_crds = both().any(|side| !side.contents.crds.is_empty());
    let others_matter = before.is_some()
        && match scope {
            Scope::Crds => false,
            Scope::ChartsWithCrds => has_crds,
            Scope::Everything => true,
        };
    let job_matters =
        after.may_have_crd_job() && before.is_some_and(|before| !before.has_crds_of(after));
    let unrendered = |remarks| {
        Ok(Inventory {
            old: before
                .map(|before| before.contents.clone())
                .unwrap_or_default(),
            new: after.contents.clone(),
            state: before.map(|before| ClusterState::assumed(&before.contents)),
            upgrade: None,
            release_size: if has_crds && before.is_some() {
                size_of_release(after.chart, "", scope)?
            } else {
                None
            },
            remarks,
            ..Inventory::default()
        })
    };
    let has_nothing_to_render = both().all(|side| side.scan.templates.is_empty())
        || (crd_template.is_none() && !others_matter && !job_matters);
    if has_nothing_to_render && !(settings.keeps_documents && has_crds) {
        return unrendered(Vec::new());
    }
    if let Some(before) = before
        && !job_matters
        && settings.old_values.is_none()
        && before.inputs().are_same(&after.inputs())?
    {
        let text = "templates were not rendered, since nothing that they read has changed";
        return unrendered(vec![Remark::new(RemarkId::RenderSkipped, text)]);
    }
    match (render(before, after, settings, scope), crd_template) {
        (Err(Error::MissingTool { tool, cause }), Some(file)) => {
            let help = "Install Helm 3 or 4 (https://helm.sh/docs/intro/install/), or set HELM_BIN";
            Err(Error::MissingTool {
                tool,
                cause: format!("{cause}, and {file} may hold a CRD. {help}"),
            })
        }
        (Err(Error::MissingTool { .. }), None) => {
            let text = "helm was not found, so resources other than CRDs were not checked";
            unrendered(vec![Remark::new(RemarkId::TemplateUnread, text)])
        }
        (rendered, _) => rendered,
    }
}

fn render(
    before: Option<&Unrendered>,
    after: &Unrendered,
    settings: &RenderSettings,
    scope: Scope,
) -> Result<Inventory> {
    let crds_only = scope == Scope::Crds;
    let contents_of = |side: &Unrendered| {
        let settings = settings.for_old_chart();
        let renderer = Renderer::new(side.chart, &side.scan, &settings);
        let install = install::render(&renderer, &side.contents, crds_only)?;
        Ok(Contents {
            version_label: version_label(&renderer, &install)?,
            ..install.contents
        })
    };
    let renderer = Renderer::new(after.chart, &after.scan, settings);
    let (old, install) = rayon::join(
        || before.map(contents_of).transpose(),
        || install::render(&renderer, &after.contents, crds_only),
    );
    let install = install?;
    let Some(old) = old.map_err(in_old_chart)? else {
        return Ok(Inventory {
            remarks: install.contents.remarks.clone(),
            new: install.contents,
            ..Inventory::default()
        });
    };
    let state = ClusterState::assumed(&old);
    let crds_differ = before.is_some_and(|before| !before.has_crds_of(after));
    let install = jobs::with_jobs(&renderer, after, install, crds_differ)?;
    let upgrade = upgrade::render(&renderer, &install, &after.contents.crds, &state, || {
        let of_old = |before: &Unrendered| documents(before.chart, &[], &Rendered::default());
        before.map_or(Ok(Default::default()), of_old)
    })?;
    let tries_reuse = settings.tries_other_ways && !install.contents.crds.is_empty();
    let (reused, version_label) = rayon::join(
        || match before.filter(|_| tries_reuse) {
            Some(before) => reuse::render(before, after, &renderer, &install),
            None => Ok(None),
        },
        || version_label(&renderer, &install),
    );
    let mut remarks = install.contents.remarks.clone();
    remarks.extend(upgrade.iter().flat_map(|upgrade| upgrade.remarks.clone()));
    for remark in &old.remarks {
        if !remarks.contains(remark) {
            remarks.push(Remark::new(
                remark.id,
                format!("in the old chart, {}", remark.text),
            ));
        }
    }
    Ok(Inventory {
        release_size: size_of_release(after.chart, &install.rendered.text, scope)?,
        old,
        new: Contents {
            version_label: version_label?,
            ..install.contents
        },
        reused: reused?,
        state: Some(state),
        upgrade,
        remarks,
        ..Inventory::default()
    })
}

fn version_label(renderer: &Renderer, install: &Install) -> Result<Option<VersionLabel>> {
    if !renderer.settings.tries_other_ways || install.contents.crds.is_empty() {
        return Ok(None);
    }
    version_labels::first(renderer, install)
}

/// `helm show crds` ignores the conditions of subcharts, and Helm 3 joins files without `---`.
fn shown_by_helm(chart: &Chart, contents: &Contents) -> Option<BTreeSet<String>> {
    let is_exact = chart.metadata.dependencies.is_empty()
        && chart.package.subcharts.is_empty()
        && contents
            .crds
            .iter()
            .all(|shipped| shipped.delivery == Delivery::CrdsDir)
        && !contents.crds.iter().any(|shipped| shipped.runs_into_next)
        && contents
            .crds
            .iter()
            .all(|shipped| shipped.form == Form::PlainFile);
    is_exact.then(|| {
        contents
            .crds
            .iter()
            .map(|shipped| shipped.crd.name.clone())
            .collect()
    })
}

/// Both sides often have the same paths, so an error has to say which it means.
fn in_old_chart(error: Error) -> Error {
    error.with_cause(|cause| format!("{cause} (in the old chart)"))
}

pub(super) fn size_of_release(
    chart: &ChartTree,
    manifest: &str,
    scope: Scope,
) -> Result<Option<ReleaseSize>> {
    if scope == Scope::Crds {
        return Ok(None);
    }
    let percent = release_size::percent(chart.top, manifest)?;
    Ok(percent.map(|percent| ReleaseSize {
        percent,
        file: chart.top.metadata.file.clone(),
    }))
}
