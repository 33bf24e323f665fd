//! Gathers what two versions of a chart ship, rendering no more than is needed.

use std::collections::{BTreeMap, BTreeSet};

use super::install::{self, Install};
use super::jobs;
use super::renderer::Renderer;
use super::settings::RenderSettings;
use super::skip::Unrendered;
use super::upgrade::{self, UpgradeManifest};
use super::values_schema::{self, ValuesFault};
use crate::error::{Error, Result};
use crate::input::chart::{Chart, ChartTree, Contents, Form, crds_dir, release_size};
use crate::input::cluster::{ClusterState, LiveCrd};
use crate::input::repo::survey::CrdHome;
use crate::remark::{Remark, RemarkId};
use crate::report::Delivery;
use crate::schema::{KubeVersion, crd};
use crate::words;
use crate::yaml::{self, Json};

/// Which resources matter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only the templates that can yield a CRD are rendered.
    Crds,
    /// Other resources too, if the chart has CRDs. For a chart that was found, and not asked for.
    ChartsWithCrds,
    Everything,
}

/// Everything that is read for one comparison.
#[derive(Debug, Default)]
pub struct Inventory {
    pub old: Contents,
    pub new: Contents,
    /// What the cluster holds before the upgrade. `None` for a first release.
    pub state: Option<ClusterState>,
    /// What the upgrade renders, where that can differ from a fresh install.
    pub upgrade: Option<UpgradeManifest>,
    /// `None` if the new release is surely small.
    pub release_size: Option<ReleaseSize>,
    /// The CRDs that `helm show crds` prints, if that is all of the new chart's and nothing else, in Helm 3 as in Helm 4.
    pub shown_by_helm: Option<BTreeSet<String>>,
    /// For a live cluster: the document of each new CRD, by name.
    pub documents: BTreeMap<String, Json>,
    /// For a live cluster: what `values.schema.json` refuses.
    pub values_faults: Vec<ValuesFault>,
    /// Where the CRDs that the new chart no longer has are now, by name.
    pub elsewhere: BTreeMap<String, Elsewhere>,
    pub release: String,
    pub namespace: String,
    pub kube: Option<KubeVersion>,
    /// The new chart's `kubeVersion`. In a live cluster only its own version counts.
    pub kube_version_range: Option<String>,
    pub old_kube_version_range: Option<String>,
    pub remarks: Vec<Remark>,
}

/// Where a CRD that has left a chart lives on.
#[derive(Debug, Clone, PartialEq)]
pub enum Elsewhere {
    /// Another chart of the repository ships it.
    Chart(CrdHome),
    /// The repository still generates it, or a dependency that was not read may have it.
    Possibly,
    /// The chart has the same kind under this name, in another API group.
    Renamed(String),
}

#[derive(Debug, Clone)]
pub struct ReleaseSize {
    /// Of what Helm can store.
    pub percent: usize,
    /// The chart's `Chart.yaml`.
    pub file: String,
}

fn kube_version_range(chart: &Chart) -> Option<String> {
    let range = chart.metadata.raw["kubeVersion"].as_str();
    range.filter(|range| !range.is_empty()).map(str::to_owned)
}

/// What a chart ships under the given values.
pub fn contents(chart: &Chart, settings: &RenderSettings) -> Result<Contents> {
    Ok(Inventory::of_charts(None, chart, settings, Scope::Crds)?.new)
}

impl Inventory {
    /// Without `old`, the chart is new.
    pub fn of_charts(
        old: Option<&Chart>,
        new: &Chart,
        settings: &RenderSettings,
        scope: Scope,
    ) -> Result<Self> {
        let (old_tree, new_tree) = rayon::join(
            || {
                old.map(|old| ChartTree::new(&old.package, &settings.values))
                    .transpose()
            },
            || ChartTree::new(&new.package, &settings.values),
        );
        let old_tree = old_tree?;
        let new_tree = new_tree?;
        let (old_crds, new_crds) =
            crds_dir::contents(old_tree.as_ref(), &new_tree, &settings.caches.manifests);
        let before = match old.zip(old_tree.as_ref()) {
            Some((old, tree)) => {
                let read = old_crds.and_then(|crds| Unrendered::read(old, tree, crds, settings));
                Some(read.map_err(in_old_chart)?)
            }
            None => None,
        };
        let after = Unrendered::read(new, &new_tree, new_crds?, settings)?;
        let inventory = Self::gather(before.as_ref(), &after, settings, scope)?;
        Ok(Self {
            shown_by_helm: shown_by_helm(new, &inventory.new),
            release: settings.release.clone(),
            namespace: settings.namespace.clone(),
            kube: settings.kube(),
            kube_version_range: kube_version_range(new),
            old_kube_version_range: old.and_then(kube_version_range),
            remarks: [unvendored(old, new), inventory.remarks].concat(),
            ..inventory
        })
    }

    /// Compares a chart with what a cluster holds.
    pub fn of_cluster(
        state: ClusterState,
        new: &Chart,
        settings: &RenderSettings,
        scope: Scope,
    ) -> Result<Self> {
        let tree = ChartTree::new(&new.package, &settings.values)?;
        let (_, crds) = crds_dir::contents(None, &tree, &settings.caches.manifests);
        let chart = Unrendered::read(new, &tree, crds?, settings)?;
        let renderer = Renderer::new(chart.chart, &chart.scan, settings);
        let install = install::render(&renderer, &chart.contents, scope == Scope::Crds)?;
        let install = with_jobs(&renderer, &chart, install, false)?;
        let upgrade = upgrade::render(&renderer, &install, &chart.contents.crds, &state)?;
        let mut remarks = [unvendored(None, new), install.contents.remarks.clone()].concat();
        remarks.extend(upgrade.iter().flat_map(|upgrade| upgrade.remarks.clone()));
        let values = values_schema::check(&renderer, &install)?;
        remarks.extend(values.remarks);
        // Only the release's own values matter in its cluster.
        let enabled = install
            .contents
            .crds
            .iter()
            .filter(|shipped| shipped.enabled)
            .cloned()
            .collect();
        Ok(Self {
            old: Contents {
                crds: state.crds.values().map(LiveCrd::as_shipped).collect(),
                ..Contents::default()
            },
            release_size: size_of(&chart, &install.rendered.text, scope)?,
            shown_by_helm: None,
            elsewhere: BTreeMap::new(),
            documents: documents(&tree, &install.rendered.text)?,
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

    fn gather(
        before: Option<&Unrendered>,
        after: &Unrendered,
        settings: &RenderSettings,
        scope: Scope,
    ) -> Result<Self> {
        let both = || before.into_iter().chain([after]);
        let crd_template = both().rev().find_map(Unrendered::crd_template);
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
            Ok(Self {
                old: before
                    .map(|before| before.contents.clone())
                    .unwrap_or_default(),
                new: after.contents.clone(),
                state: before.map(|before| ClusterState::assumed(&before.contents)),
                upgrade: None,
                release_size: if has_crds && before.is_some() {
                    size_of(after, "", scope)?
                } else {
                    None
                },
                remarks,
                ..Self::default()
            })
        };
        if both().all(|side| side.scan.templates.is_empty())
            || (crd_template.is_none() && !others_matter && !job_matters)
        {
            return unrendered(Vec::new());
        }
        if let Some(before) = before
            && !job_matters
            && before.renders_as(after)?
        {
            let text = "templates were not rendered, since nothing that they read has changed";
            return unrendered(vec![Remark::new(RemarkId::RenderSkipped, text)]);
        }
        match (Self::render(before, after, settings, scope), crd_template) {
            (Err(Error::MissingTool { tool, cause }), Some(file)) => {
                let help =
                    "Install Helm 3 or 4 (https://helm.sh/docs/intro/install/), or set HELM_BIN";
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
    ) -> Result<Self> {
        let crds_only = scope == Scope::Crds;
        let contents_of = |side: &Unrendered| {
            let renderer = Renderer::new(side.chart, &side.scan, settings);
            install::render(&renderer, &side.contents, crds_only).map(|install| install.contents)
        };
        let renderer = Renderer::new(after.chart, &after.scan, settings);
        let (old, install) = rayon::join(
            || before.map(contents_of).transpose(),
            || install::render(&renderer, &after.contents, crds_only),
        );
        let install = install?;
        let Some(old) = old.map_err(in_old_chart)? else {
            return Ok(Self {
                remarks: install.contents.remarks.clone(),
                new: install.contents,
                ..Self::default()
            });
        };
        let state = ClusterState::assumed(&old);
        let crds_differ = before.is_some_and(|before| !before.has_crds_of(after));
        let install = with_jobs(&renderer, after, install, crds_differ)?;
        let upgrade = upgrade::render(&renderer, &install, &after.contents.crds, &state)?;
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
        Ok(Self {
            release_size: size_of(after, &install.rendered.text, scope)?,
            old,
            new: install.contents,
            state: Some(state),
            upgrade,
            remarks,
            ..Self::default()
        })
    }
}

/// The install, with the Job that applies each of its CRDs.
fn with_jobs<'a>(
    renderer: &Renderer,
    chart: &Unrendered,
    install: Install<'a>,
    try_switches: bool,
) -> Result<Install<'a>> {
    if !chart.may_have_crd_job() {
        return Ok(install);
    }
    let crds = jobs::assign(renderer, &install, try_switches)?;
    Ok(Install {
        contents: Contents {
            crds,
            ..install.contents
        },
        ..install
    })
}

fn size_of(chart: &Unrendered, manifest: &str, scope: Scope) -> Result<Option<ReleaseSize>> {
    if scope == Scope::Crds {
        return Ok(None);
    }
    let top = chart.chart.top;
    Ok(
        release_size::percent(top, manifest)?.map(|percent| ReleaseSize {
            percent,
            file: top.metadata.file.clone(),
        }),
    )
}

/// `helm show crds` ignores the conditions of subcharts, and Helm 3 joins files without `---`.
fn shown_by_helm(chart: &Chart, contents: &Contents) -> Option<BTreeSet<String>> {
    let is_exact = chart.metadata.dependencies.is_empty()
        && chart.package.subcharts.is_empty()
        && contents
            .crds
            .iter()
            .all(|shipped| shipped.delivery == Delivery::CrdsDir)
        && !contents.crds_dir_runs_together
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

/// The CRDs in the `crds/` of the subcharts that are on, and in the rendered `manifest`.
fn documents(chart: &ChartTree, manifest: &str) -> Result<BTreeMap<String, Json>> {
    let mut documents = BTreeMap::new();
    let mut add = |name: &str, text: &str| -> Result<()> {
        for document in yaml::objects(name, text)?
            .iter()
            .filter(|document| crd::is_crd(document))
        {
            documents.insert(
                document
                    .text_at(&["metadata", "name"])
                    .unwrap_or_default()
                    .to_owned(),
                document.to_json(),
            );
        }
        Ok(())
    };
    for subchart in chart.subcharts.iter().filter(|subchart| subchart.enabled) {
        for (_, file) in subchart
            .package
            .files
            .iter()
            .filter(|(path, _)| crds_dir::is_in_crds_dir(path))
        {
            add(&file.name, &file.text()?)?;
        }
    }
    for (template, body) in manifest
        .split("---\n# Source: ")
        .filter_map(|piece| piece.split_once('\n'))
    {
        add(template, body)?;
    }
    Ok(documents)
}

/// Both sides often have the same paths, so an error has to say which it means.
fn in_old_chart(error: Error) -> Error {
    match error {
        Error::Input { file, line, cause } => Error::Input {
            file,
            line,
            cause: format!("{cause} (in the old chart)"),
        },
        other => other,
    }
}

fn unvendored(old: Option<&Chart>, new: &Chart) -> Vec<Remark> {
    let mut named = BTreeSet::new();
    for dependency in new.package.unvendored() {
        let mut declared = old.into_iter().flat_map(|old| {
            old.metadata
                .dependencies
                .iter()
                .chain(old.package.unvendored())
        });
        named.insert(match declared.find(|was| was.key() == dependency.key()) {
            Some(was) if was.version != dependency.version => {
                format!(
                    "{} (changed from {} to {})",
                    dependency.name, was.version, dependency.version
                )
            }
            None if old.is_some() => format!("{} (new)", dependency.name),
            _ => dependency.name.clone(),
        });
    }
    if named.is_empty() {
        return Vec::new();
    }
    let text = format!(
        "dependencies that are not vendored were not looked into: {}",
        words::all_of(&named)
    );
    vec![Remark::new(RemarkId::DependencyUnread, text)]
}
