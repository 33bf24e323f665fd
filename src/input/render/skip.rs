//! What is known of a chart before Helm runs, and whether it has to.

use std::collections::BTreeSet;

use std::sync::Arc;

use super::scan::{Scan, Template};
use super::settings::RenderSettings;
use crate::error::Result;
use crate::input::chart::crds_dir;
use crate::input::chart::oversized;
use crate::input::chart::{Chart, ChartTree, Package};
use crate::input::source::{Tree, same_files};
use crate::model::chart::{Contents, CrdJob, Shipped};
use crate::model::paths::{is_in_crds_dir, is_manifest};
use crate::report::Delivery;

/// A chart as far as it is known without Helm.
pub struct Unrendered<'a> {
    pub chart: &'a ChartTree<'a>,
    pub scan: Scan<'a>,
    pub contents: Contents,
    /// As the configuration says.
    has_crd_job: Option<bool>,
    /// What `.helmignore` hides.
    ignored: &'a Tree,
}

impl<'a> Unrendered<'a> {
    pub fn read(
        chart: &'a Chart,
        tree: &'a ChartTree<'a>,
        contents: Contents,
        settings: &RenderSettings,
    ) -> Result<Self> {
        let ignored = &chart.files.ignored;
        let contents = Contents {
            oversized_files: oversized::files(chart)?,
            has_unvendored_dependency: !chart.package.unvendored().is_empty(),
            ..contents
        };
        let added = crds_dir::added(chart, &settings.caches.manifests)?;
        let with_stated_job = |shipped: Shipped| match chart.packaging.has_crd_job {
            Some(true) => Shipped {
                job: CrdJob::Runs,
                ..shipped
            },
            _ => shipped,
        };
        let crds = contents
            .crds
            .into_iter()
            .map(with_stated_job)
            .chain(added)
            .collect();
        let contents = Contents { crds, ..contents };
        Ok(Self {
            chart: tree,
            scan: Scan::of(tree, ignored, &settings.caches.texts)?,
            contents,
            ignored,
            has_crd_job: chart.packaging.has_crd_job,
        })
    }

    /// A template that may yield a CRD, or that applies files of them.
    pub fn crd_template(&self) -> Option<&str> {
        let applies_files = self
            .scan
            .data_files
            .iter()
            .any(|data| !is_in_crds_dir(data.path));
        let found =
            self.scan.templates.iter().find(|template| {
                template.may_yield_crd || (applies_files && template.is_crd_job())
            });
        found.map(|template| template.file.name.as_str())
    }

    /// Whether only a render can tell if a Job applies `crds/`.
    pub fn may_have_crd_job(&self) -> bool {
        let has_crds_dir = self
            .contents
            .crds
            .iter()
            .any(|shipped| shipped.delivery == Delivery::CrdsDir);
        has_crds_dir
            && self.has_crd_job.is_none()
            && self.scan.templates.iter().any(Template::may_apply_crds)
    }

    /// Whether `other` has the same CRDs without a render. Equal files are parsed once, so they share their CRDs.
    pub fn has_crds_of(&self, other: &Self) -> bool {
        let addresses = |side: &Self| {
            side.contents
                .crds
                .iter()
                .map(|shipped| Arc::as_ptr(&shipped.crd))
                .collect::<Vec<_>>()
        };
        addresses(self) == addresses(other)
    }

    /// Whether nothing that the templates read differs in `other`.
    pub fn renders_as(&self, other: &Self) -> Result<bool> {
        let either = |test: fn(&Self) -> bool| test(self) || test(other);
        let reads = Reads {
            crds_dir: either(Self::depends_on_crds_dir) || other.needs_more_of_templates(self),
            metadata: either(Self::depends_on_release),
        };
        Ok(same_files(self.ignored, other.ignored, is_manifest)?
            && same_render_inputs(self.chart.top, other.chart.top, reads)?)
    }

    /// Whether a new release of the same templates can fare differently: they read `Chart.yaml`, or ask what is installed.
    fn depends_on_release(&self) -> bool {
        self.scan.templates.iter().any(|template| {
            let traits = &template.traits;
            let asks = traits.asks_operation || traits.looks_up || !traits.asks_apis.is_empty();
            traits.may_read_metadata || traits.random || asks || template.may_yield_crd
        })
    }

    /// Whether `crds/` gains a CRD that a role may have to name, or a webhook that needs a Service.
    fn needs_more_of_templates(&self, old: &Self) -> bool {
        self.contents.enabled_crds().any(|shipped| {
            let before = old.contents.enabled_crd(&shipped.crd.name);
            let names_group = || {
                self.scan
                    .templates
                    .iter()
                    .any(|template| template.text.text.contains(&shipped.crd.group))
            };
            let gains_webhook = shipped.crd.webhook.is_some()
                && before.is_none_or(|before| before.crd.webhook != shipped.crd.webhook);
            gains_webhook || before.is_none() && names_group()
        })
    }

    /// Whether a template reads `crds/`, or may hold an object of a CRD there.
    fn depends_on_crds_dir(&self) -> bool {
        let groups: BTreeSet<&str> = self
            .contents
            .crds
            .iter()
            .map(|shipped| shipped.crd.group.as_str())
            .collect();
        let mut texts = self
            .scan
            .templates
            .iter()
            .map(|template| &template.text)
            .chain(self.scan.defines.values());
        self.scan
            .data_files
            .iter()
            .any(|data| is_in_crds_dir(data.path))
            || texts.any(|text| {
                groups
                    .iter()
                    .any(|group| text.text.contains(&format!("{group}/")))
            })
    }
}

/// What the templates read beside values and each other.
#[derive(Clone, Copy)]
struct Reads {
    crds_dir: bool,
    metadata: bool,
}

fn same_render_inputs(old: &Package, new: &Package, reads: Reads) -> Result<bool> {
    let is_prose =
        |path: &str| !path.contains('/') && (path.ends_with(".md") || path.ends_with(".md.gotmpl"));
    let is_read = |path: &str| match path {
        "Chart.yaml" => reads.metadata,
        _ => !is_prose(path) && (reads.crds_dir || !is_in_crds_dir(path)),
    };
    // Helm itself reads these.
    let same_keys = ["name", "type", "kubeVersion", "dependencies"]
        .iter()
        .all(|key| old.metadata.raw[key] == new.metadata.raw[key]);
    let mut same = same_keys
        && old.subcharts.len() == new.subcharts.len()
        && same_files(&old.files, &new.files, is_read)?;
    for (old, new) in old.subcharts.iter().zip(&new.subcharts) {
        same = same && same_render_inputs(old, new, reads)?;
    }
    Ok(same)
}
