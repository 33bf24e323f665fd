//! What the other releases of a cluster have to do with a bump: they may deliver its CRDs, or have objects of them.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::sides::{Charts, of_crds};
use crate::error::Result;
use crate::input::chart::Chart;
use crate::input::gitops::{Bumps, Cluster, PinnedChart};
use crate::input::render;
use crate::model::chart::{CrdJob, Shipped};
use crate::model::config::CrdPolicy;
use crate::model::deployment::{Deployment, PinFormat};
use crate::model::inventory::Inventory;
use crate::remark::{Remark, RemarkId};
use crate::report::{Delivery, DeployerKind};
use crate::words::some_of;
use crate::yaml::Located;

/// The most other charts that are downloaded for their objects.
const MOST_CHARTS: usize = 200;

pub struct Neighbours<'a> {
    pub cluster: &'a Cluster<'a>,
    pub bumps: &'a Bumps<'a>,
    pub charts: Charts<'a>,
}

impl Neighbours<'_> {
    /// Counts a CRD of `crds/` as delivered where something else in the cluster brings the same.
    pub fn with_deliveries(&self, mut inventory: Inventory, deployment: Deployment) -> Inventory {
        let is_left_old = |it: &&Shipped| {
            let old = inventory.old.enabled_crd(&it.crd.name);
            it.delivery == Delivery::CrdsDir
                && old.is_none_or(|old| old.crd.versions != it.crd.versions)
        };
        let names: BTreeSet<&str> = inventory
            .new
            .enabled_crds()
            .filter(is_left_old)
            .map(|it| it.crd.name.as_str())
            .collect();
        if names.is_empty() || deployment.crds == CrdPolicy::CreateReplace {
            return inventory;
        }
        let copies = Chart::load(of_crds("", self.cluster.copies_of(&names)));
        let copies = copies.and_then(|it| render::given_crds(&it, self.charts.given));
        let mut delivered = copies.map(|it| it.crds).unwrap_or_default();
        for pin in self
            .cluster
            .releases()
            .into_iter()
            .filter(|it| self.may_deliver(it))
        {
            // A chart that cannot be had delivers nothing that is known.
            delivered.extend(self.delivered_by(pin).unwrap_or_default());
        }
        for shipped in &mut inventory.new.crds {
            let is_same = |it: &Shipped| {
                it.crd.name == shipped.crd.name && it.crd.versions == shipped.crd.versions
            };
            if shipped.delivery == Delivery::CrdsDir && delivered.iter().any(is_same) {
                shipped.job = CrdJob::Runs;
            }
        }
        inventory
    }

    fn may_deliver(&self, pin: &PinnedChart) -> bool {
        // A helmfile that is only rendered sets a new cluster up, and is not run again.
        let is_bootstrap = pin.format == PinFormat::Helmfile
            && pin.release.deployment.deployer == DeployerKind::Argocd;
        let is_bumped = self
            .bumps
            .changed
            .iter()
            .any(|it| it.new.chart == pin.chart);
        !is_bootstrap
            && (is_bumped
                || [&pin.chart.name, &pin.release.name]
                    .iter()
                    .any(|it| it.contains("crd")))
    }

    fn delivered_by(&self, pin: &PinnedChart) -> Result<Vec<Shipped>> {
        let chart = self.charts.load(pin, &self.charts.checkouts.new)?;
        let mut crds = render::given_crds(&chart, &self.charts.settings(pin, &chart)?)?.crds;
        let applies_crds_dir = pin.release.deployment.crds == CrdPolicy::CreateReplace;
        crds.retain(|it| it.enabled && (it.delivery == Delivery::Template || applies_crds_dir));
        Ok(crds)
    }

    /// The objects of these API groups that the other charts render, each at the place of its pin. A chart may ask
    /// whether their APIs are `served`.
    pub fn objects(
        &self,
        groups: &BTreeSet<&str>,
        served: &[String],
    ) -> (Vec<Located>, Option<Remark>) {
        let mut pins = self.cluster.releases();
        pins.retain(|it| it.chart.origin.is_chart() && it.format != PinFormat::Copy);
        let mut unread = pins.split_off(pins.len().min(MOST_CHARTS));
        let remotes = Vec::from_iter(pins.iter().filter_map(|it| it.chart.origin.remote()));
        self.charts.downloads.fetch_all(&remotes, &|| {});
        let rendered: Vec<_> = pins
            .par_iter()
            .map(|pin| self.objects_of(pin, groups, served))
            .collect();
        let mut objects = Vec::new();
        for (pin, found) in pins.into_iter().zip(rendered) {
            match found {
                Some(found) => objects.extend(found),
                None => unread.push(pin),
            }
        }
        let names = some_of(
            BTreeSet::from_iter(unread.iter().map(|it| &it.chart.name)),
            3,
        );
        let text = format!("the objects that these charts may make were not tried: {names}");
        (
            objects,
            (!unread.is_empty()).then(|| Remark::new(RemarkId::TemplateUnread, text)),
        )
    }

    fn objects_of(
        &self,
        pin: &PinnedChart,
        groups: &BTreeSet<&str>,
        served: &[String],
    ) -> Option<Vec<Located>> {
        pin.chart.origin.remote()?;
        let chart = self.charts.load(pin, &self.charts.checkouts.new).ok()?;
        let mut settings = self.charts.settings(pin, &chart).ok()?;
        let values = settings.values.to_json().ok()?.to_string();
        if !groups
            .iter()
            .any(|it| chart.package.holds(it) || values.contains(it))
        {
            return Some(Vec::new());
        }
        settings.api_versions.extend_from_slice(served);
        let resources = render::resources(&chart, &settings).ok()??;
        let own = resources.iter().filter(|it| groups.contains(it.api().0));
        Some(
            own.map(|it| Located::at(&it.body, &pin.chart.file, pin.chart.line))
                .collect(),
        )
    }
}
