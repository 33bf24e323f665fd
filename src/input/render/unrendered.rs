//! What is known of a chart before Helm runs.

use std::sync::Arc;

use super::inputs::Inputs;
use super::scan::{Scan, Template};
use super::settings::RenderSettings;
use crate::error::Result;
use crate::input::chart::{Chart, ChartTree, crds_dir, oversized};
use crate::model::chart::{Contents, CrdJob, Shipped};
use crate::report::Delivery;

/// A chart as far as it is known without Helm.
pub struct Unrendered<'a> {
    pub chart: &'a ChartTree<'a>,
    pub scan: Scan<'a>,
    pub contents: Contents,
    /// As it was loaded, under no values.
    pub loaded: &'a Chart,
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
            loaded: chart,
        })
    }

    /// Whether only a render can tell if a Job applies `crds/`.
    pub fn may_have_crd_job(&self) -> bool {
        let has_crds_dir = self
            .contents
            .crds
            .iter()
            .any(|shipped| shipped.delivery == Delivery::CrdsDir);
        has_crds_dir
            && self.loaded.packaging.has_crd_job.is_none()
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

    pub fn inputs(&self) -> Inputs {
        Inputs::of_templates(self.loaded, &self.scan, &self.contents)
    }
}
