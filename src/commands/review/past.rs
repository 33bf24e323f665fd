//! The versions in which a release has stored its objects, by the history of its pin.

use super::sides::Charts;
use crate::input::gitops::{ChartOrigin, PinnedChart};
use crate::input::render;
use crate::input::source::Folder;
use crate::input::source::remote::Remote;
use crate::input::tools::git::{ObjectId, Repository};
use crate::model::inventory::Inventory;
use crate::version;
use std::sync::Arc;

/// How many commits of the pin's file are read, and how many of the charts that they name.
const COMMITS: usize = 200;
const CHARTS: usize = 5;

pub struct Past<'a> {
    pub repository: &'a Arc<Repository>,
    pub base: &'a ObjectId,
    pub charts: Charts<'a>,
}

impl Past<'_> {
    /// Adds the storage versions of the charts that `pin` has had, if the new chart drops a version.
    pub fn with_stored_versions(&self, mut inventory: Inventory, pin: &PinnedChart) -> Inventory {
        let drops_version = inventory.old.enabled_crds().any(|old| {
            let new = inventory.new.enabled_crd(&old.crd.name);
            new.is_some_and(|new| {
                old.crd
                    .versions
                    .iter()
                    .any(|it| new.crd.version(&it.name).is_none())
            })
        });
        let (Some(state), Some(remote), true) = (
            &mut inventory.state,
            pin.chart.origin.remote(),
            drops_version,
        ) else {
            return inventory;
        };
        let versions = self.versions(pin).unwrap_or_default();
        for version in versions
            .iter()
            .step_by(versions.len().div_ceil(CHARTS).max(1))
        {
            let mut then = pin.clone();
            then.chart.origin = ChartOrigin::Published(Remote {
                version: Some(version.clone()),
                ..remote.clone()
            });
            // A chart that is no longer published tells nothing.
            let chart = self.charts.load(&then, &self.charts.checkouts.old);
            let crds =
                chart.and_then(|it| render::given_crds(&it, &self.charts.settings(&then, &it)?));
            for shipped in crds.unwrap_or_default().enabled_crds() {
                if let Some(live) = state.crds.get_mut(&shipped.crd.name)
                    && let Some(stored) = shipped.crd.storage_version()
                    && live.crd.version(&stored.name).is_some()
                    && !live.stored_versions.contains(&stored.name)
                {
                    live.stored_versions.push(stored.name.clone());
                }
            }
        }
        inventory
    }

    /// The earlier versions on the pin's line, the oldest first. They end where that line can no longer be told.
    fn versions(&self, pin: &PinnedChart) -> Option<Vec<String>> {
        let path = &pin.chart.file;
        let text_at = |commit: &ObjectId| {
            Folder::at_ref(self.repository, commit)
                .ok()?
                .file(path)
                .ok()??
                .lossy_text()
                .ok()
        };
        let now = text_at(self.base)?;
        let line = now.lines().nth((pin.chart.line as usize).checked_sub(1)?)?;
        let (start, _) = line.split_once(&pin.chart.version)?;
        let alike = |text: &str| {
            Vec::from_iter(
                text.lines()
                    .filter_map(|it| Some(it.strip_prefix(start)?.to_owned())),
            )
        };
        let place = now
            .lines()
            .take(pin.chart.line as usize - 1)
            .filter(|it| it.starts_with(start))
            .count();
        let mut versions = Vec::new();
        for entry in self
            .repository
            .log(self.base, std::slice::from_ref(path), COMMITS)
            .ok()?
        {
            let lines = alike(&text_at(&entry.commit).unwrap_or_default());
            let Some(rest) = lines
                .get(place)
                .filter(|_| lines.len() == alike(&now).len())
            else {
                break;
            };
            let word = rest
                .split(|c: char| !c.is_alphanumeric() && !".-+".contains(c))
                .next()?;
            if version::parse(word).is_some_and(|it| Some(it) < version::parse(&pin.chart.version))
            {
                versions.insert(0, word.to_owned());
            }
        }
        versions.dedup();
        Some(versions)
    }
}
